package rebalance

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

func (s *clusterScope) owns(m *v1alpha1.VolumeMigration) bool {
	return m.Labels[v1alpha1.LabelRebalancer] == "true" && metav1.IsControlledBy(m, s.cluster)
}

func (s *clusterScope) own() []v1alpha1.VolumeMigration {
	return slices.DeleteFunc(slices.Clone(s.migrations), func(m v1alpha1.VolumeMigration) bool { return !s.owns(&m) })
}

// endOf returns when a migration ended. It rounds up, since Kubernetes stores whole seconds.
func endOf(m *v1alpha1.VolumeMigration) time.Time { return m.Status.CompletedAt.Add(time.Second) }

// expired reports whether a migration that ended at that time can be forgotten: its cool-down is over, and every probe
// from before it is stale.
func (s *clusterScope) expired(ended time.Time) bool {
	return s.now.Sub(ended) > max(s.settings.CoolDown, s.settings.StaleAfter())
}

// mayHaveCarriedLoad reports whether a migration may have taken the load along to its target, so that migrating the
// volume again would not help. Counting volumes cannot tell which one is busy, so only a cool target clears the
// volume.
func (s *clusterScope) mayHaveCarriedLoad(migration v1alpha1.RecentMove, nodes []v1alpha1.NodeLoad, allMeasured bool) bool {
	if !migration.Rebalanced || !s.settings.Enabled || s.settings.Backend != v1alpha1.MetricsUniform {
		return false
	}
	if i := slices.IndexFunc(nodes, func(node v1alpha1.NodeLoad) bool { return node.NodeUUID == migration.TargetNodeUUID }); i >= 0 {
		return s.hot(nodes[i])
	}
	return !allMeasured // Otherwise the target has left the cluster.
}

// recordEnded updates status.recentMoves, and returns the migrations that are new in it. A failed one counts too, so
// that it is not tried again at once.
func (s *clusterScope) recordEnded() []*v1alpha1.VolumeMigration {
	last := s.status.Cycle
	allMeasured := last != nil &&
		!slices.Contains([]v1alpha1.CycleOutcome{v1alpha1.CyclePaused, v1alpha1.CycleUnmeasured, v1alpha1.CycleInvalidSpec}, last.Outcome)
	recent := slices.DeleteFunc(s.status.RecentMoves, func(migration v1alpha1.RecentMove) bool {
		// The last cycle's measurements say nothing about a migration that ended after it.
		nodes, complete := s.status.NodeMetrics, allMeasured
		if last == nil || !last.At.After(migration.EndedAt.Time) {
			nodes, complete = nil, false
		}
		return s.expired(migration.EndedAt.Time) && !s.mayHaveCarriedLoad(migration, nodes, complete)
	})
	var ended []*v1alpha1.VolumeMigration
	for i := range s.migrations {
		m := &s.migrations[i]
		ours := s.owns(m) || m.Status.ClusterUUID == s.cluster.Status.UUID
		if !ours || m.Status.CompletedAt == nil || s.expired(endOf(m)) ||
			slices.ContainsFunc(recent, func(migration v1alpha1.RecentMove) bool { return migration.UID == m.UID }) {
			continue
		}
		target, _ := storage.ParseUUID(m.Spec.TargetNodeUUID)
		recent = append(recent, v1alpha1.RecentMove{
			UID:            m.UID,
			SubsystemNQN:   m.Status.SubsystemNQN,
			SourceNodeUUID: m.Status.SourceNodeUUID,
			TargetNodeUUID: target,
			EndedAt:        metav1.NewTime(endOf(m)),
			Rebalanced:     s.owns(m) && m.Status.Phase == v1alpha1.MigrationCompleted,
		})
		ended = append(ended, m)
	}
	s.status.RecentMoves = recent
	return ended
}

// cooling returns the subsystems that must stay where they are.
func (s *clusterScope) cooling(v verdict) map[string]bool {
	subsystems := map[string]bool{}
	for _, migration := range s.status.RecentMoves {
		onTarget := func(volume storage.Volume) bool { return volume.NodeID == migration.TargetNodeUUID }
		recent := s.now.Sub(migration.EndedAt.Time) < s.settings.CoolDown
		suspected := s.mayHaveCarriedLoad(migration, v.nodes, false) && slices.ContainsFunc(v.state.Subsystem(migration.SubsystemNQN), onTarget)
		if recent || suspected {
			subsystems[migration.SubsystemNQN] = true
		}
	}
	return subsystems
}

func (s *clusterScope) migratedSince(node string, when time.Time) bool {
	return slices.ContainsFunc(s.status.RecentMoves, func(migration v1alpha1.RecentMove) bool {
		involved := migration.SourceNodeUUID == node || migration.TargetNodeUUID == node
		return involved && migration.EndedAt.After(when)
	})
}

// createMigrations creates the plan's migrations. If that fails part of the way, the next cycle plans from the result.
func (s *clusterScope) createMigrations(ctx context.Context, v verdict) error {
	for _, migration := range v.plan.Migrations {
		object := manifest.Rebalancing(s.cluster, s.now, migration.VolumeID, migration.Binding.PV, migration.Target)
		if err := s.Client.Create(ctx, object); err != nil {
			s.writer.Event(
				status.Event{Warning: true, Reason: v1alpha1.EventRebalancingFailed, Message: "cannot create a VolumeMigration: " + err.Error()})
			return fmt.Errorf("creating %s: %w", object.Name, err)
		}
		migrations.WithLabelValues(s.cluster.Name, migration.Source, migration.Target).Inc()
		s.writer.Event(status.Event{Reason: v1alpha1.EventRebalancingStarted, Message: "moving " + describe(v.state, migration)})
	}
	return nil
}

// deleteObsolete deletes the rebalancer's migrations that ended long ago, and those not yet begun whose plan is out of
// date.
func (s *clusterScope) deleteObsolete(ctx context.Context) error {
	for _, m := range s.own() {
		reason := s.whyObsolete(&m)
		if reason == "" || m.DeletionTimestamp != nil {
			continue
		}
		if err := s.Client.Delete(ctx, &m, client.Preconditions{ResourceVersion: &m.ResourceVersion}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting %s: %w", m.Name, err)
		}
		log.FromContext(ctx).Info("Deleted a VolumeMigration", "migration", m.Name, "reason", reason)
	}
	return nil
}

// whyObsolete says why one of the rebalancer's migrations should be deleted, or returns "".
func (s *clusterScope) whyObsolete(m *v1alpha1.VolumeMigration) string {
	waiting := m.Status.Phase == "" || m.Status.Phase == v1alpha1.MigrationPending
	switch {
	case m.Status.CompletedAt != nil && s.expired(endOf(m)):
		return "it ended, and its cool-down is over"
	case !waiting:
		return ""
	case !s.settings.Enabled || s.settings.DryRun:
		return "rebalancing was switched off before it began"
	case len(maintenance(s.cluster)) > 0:
		return "maintenance started before it began"
	case s.now.Sub(m.CreationTimestamp.Time) > s.settings.StaleAfter():
		return "the measurements behind it are stale"
	}
	return ""
}
