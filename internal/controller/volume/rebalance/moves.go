package rebalance

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

func (p *pass) owns(m *v1alpha1.VolumeMigration) bool {
	return m.Labels[v1alpha1.LabelRebalancer] == "true" && metav1.IsControlledBy(m, p.cluster)
}

func (p *pass) own() []v1alpha1.VolumeMigration {
	return slices.DeleteFunc(slices.Clone(p.migrations), func(m v1alpha1.VolumeMigration) bool { return !p.owns(&m) })
}

// endOf rounds up, since Kubernetes stores whole seconds.
func endOf(m *v1alpha1.VolumeMigration) time.Time { return m.Status.CompletedAt.Add(time.Second) }

// forgettable reports whether a move has outlived its cool-down and every probe from before it.
func (p *pass) forgettable(ended time.Time) bool {
	return p.now.Sub(ended) > max(p.settings.CoolDown, p.settings.StaleAfter())
}

// suspect reports whether a move may have carried the load along, and would only do so again.
// Counting volumes cannot tell which one is busy, so just a cool target clears the one that moved.
func (p *pass) suspect(move v1alpha1.RecentMove, nodes []v1alpha1.NodeLoad, allMeasured bool) bool {
	if !move.Rebalanced || !p.settings.Enabled || p.settings.Backend != v1alpha1.MetricsUniform {
		return false
	}
	if i := slices.IndexFunc(nodes, func(node v1alpha1.NodeLoad) bool { return node.NodeUUID == move.TargetNodeUUID }); i >= 0 {
		return p.hot(nodes[i])
	}
	return !allMeasured // Otherwise the target has left the cluster.
}

// remember updates the recent moves, and returns the migrations that are new among them. A failed
// one counts too, so that it is not tried again at once.
func (p *pass) remember() []*v1alpha1.VolumeMigration {
	last := p.status.Cycle
	allMeasured := last != nil &&
		!slices.Contains([]v1alpha1.CycleOutcome{v1alpha1.CyclePaused, v1alpha1.CycleUnmeasured, v1alpha1.CycleInvalidSpec}, last.Outcome)
	moves := slices.DeleteFunc(p.status.RecentMoves, func(move v1alpha1.RecentMove) bool {
		// The last cycle tells nothing of a move that ended after it.
		nodes, complete := p.status.NodeMetrics, allMeasured
		if last == nil || !last.At.After(move.EndedAt.Time) {
			nodes, complete = nil, false
		}
		return p.forgettable(move.EndedAt.Time) && !p.suspect(move, nodes, complete)
	})
	var ended []*v1alpha1.VolumeMigration
	for i := range p.migrations {
		m := &p.migrations[i]
		ours := p.owns(m) || m.Status.ClusterUUID == p.cluster.Status.UUID
		if !ours || m.Status.CompletedAt == nil || p.forgettable(endOf(m)) ||
			slices.ContainsFunc(moves, func(move v1alpha1.RecentMove) bool { return move.UID == m.UID }) {
			continue
		}
		target, _ := storage.ParseUUID(m.Spec.TargetNodeUUID)
		moves = append(moves, v1alpha1.RecentMove{
			UID:            m.UID,
			SubsystemNQN:   m.Status.SubsystemNQN,
			SourceNodeUUID: m.Status.SourceNodeUUID,
			TargetNodeUUID: target,
			EndedAt:        metav1.NewTime(endOf(m)),
			Rebalanced:     p.owns(m) && m.Status.Phase == v1alpha1.MigrationCompleted,
		})
		ended = append(ended, m)
	}
	p.status.RecentMoves = moves
	return ended
}

// cooling returns the subsystems that must stay where they are.
func (p *pass) cooling(v verdict) map[string]bool {
	subsystems := map[string]bool{}
	for _, move := range p.status.RecentMoves {
		onTarget := func(volume storage.Volume) bool { return volume.NodeID == move.TargetNodeUUID }
		if p.now.Sub(move.EndedAt.Time) < p.settings.CoolDown ||
			p.suspect(move, v.nodes, false) && slices.ContainsFunc(v.state.Subsystem(move.SubsystemNQN), onTarget) {
			subsystems[move.SubsystemNQN] = true
		}
	}
	return subsystems
}

func (p *pass) movedSince(node string, when time.Time) bool {
	return slices.ContainsFunc(p.status.RecentMoves, func(move v1alpha1.RecentMove) bool {
		return (move.SourceNodeUUID == node || move.TargetNodeUUID == node) && move.EndedAt.After(when)
	})
}

// launch creates the plan's migrations. If it is cut short, the next cycle plans from what came of it.
func (p *pass) launch(ctx context.Context, v verdict) error {
	for _, move := range v.plan.Moves {
		migration := manifest.Rebalancing(p.cluster, p.now, move.VolumeID, move.Binding.PV, move.Target)
		if err := p.Client.Create(ctx, migration); err != nil {
			p.Events.Emit(
				status.Event{Warning: true, Reason: v1alpha1.EventRebalancingFailed, Message: "cannot create a VolumeMigration: " + err.Error()},
				p.cluster,
			)
			return fmt.Errorf("creating %s: %w", migration.Name, err)
		}
		migrations.WithLabelValues(p.cluster.Name, move.Source, move.Target).Inc()
		p.Events.Emit(status.Event{Reason: v1alpha1.EventRebalancingStarted, Message: "moving " + describe(v.state, move)}, p.cluster)
	}
	return nil
}

// tidy deletes our migrations that ended long ago, and those not yet begun whose plan no longer holds.
func (p *pass) tidy(ctx context.Context) error {
	withdrawn := !p.settings.Enabled || p.settings.DryRun || len(maintenance(p.cluster)) > 0
	for _, m := range p.own() {
		waiting := m.Status.Phase == "" || m.Status.Phase == v1alpha1.MigrationPending
		outdated := waiting && (withdrawn || p.now.Sub(m.CreationTimestamp.Time) > p.settings.StaleAfter())
		if m.DeletionTimestamp == nil && (outdated || m.Status.CompletedAt != nil && p.forgettable(endOf(&m))) {
			if err := p.Client.Delete(ctx, &m, client.Preconditions{ResourceVersion: &m.ResourceVersion}); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("deleting %s: %w", m.Name, err)
			}
		}
	}
	return nil
}
