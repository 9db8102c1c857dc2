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
	"github.com/ballast-storage/ballast/internal/operation"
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
	return p.now.Sub(ended) > max(p.settings.CoolDown, p.maxAge())
}

// remember updates the recent moves, and returns the migrations that are new among them. A failed
// one counts too, so that it is not tried again at once.
func (p *pass) remember() []*v1alpha1.VolumeMigration {
	moves := slices.DeleteFunc(p.status.RecentMoves, func(move v1alpha1.RecentMove) bool { return p.forgettable(move.EndedAt.Time) })
	var ended []*v1alpha1.VolumeMigration
	for i := range p.migrations {
		m := &p.migrations[i]
		ours := p.owns(m) || m.Status.ClusterUUID == p.cluster.Status.UUID
		if !ours || m.Status.CompletedAt == nil || p.forgettable(endOf(m)) || slices.ContainsFunc(moves, func(move v1alpha1.RecentMove) bool { return move.UID == m.UID }) {
			continue
		}
		target, _ := storage.ParseUUID(m.Spec.TargetNodeUUID)
		moves = append(moves, v1alpha1.RecentMove{
			UID: m.UID, SubsystemNQN: m.Status.SubsystemNQN, SourceNodeUUID: m.Status.SourceNodeUUID, TargetNodeUUID: target, EndedAt: metav1.NewTime(endOf(m)),
		})
		ended = append(ended, m)
	}
	p.status.RecentMoves = moves
	return ended
}

// cooling returns the subsystems that must stay where they are.
func (p *pass) cooling() map[string]bool {
	subsystems := map[string]bool{}
	for _, move := range p.status.RecentMoves {
		if p.now.Sub(move.EndedAt.Time) < p.settings.CoolDown {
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
			p.Events.Emit(operation.Event{Warning: true, Reason: v1alpha1.EventRebalancingFailed, Message: "cannot create a VolumeMigration: " + err.Error()}, p.cluster)
			return fmt.Errorf("creating %s: %w", migration.Name, err)
		}
		migrations.WithLabelValues(p.cluster.Name, move.Source, move.Target).Inc()
		p.Events.Emit(operation.Event{Reason: v1alpha1.EventRebalancingStarted, Message: "moving " + describe(v.state, move)}, p.cluster)
	}
	return nil
}

// tidy deletes our migrations that ended long ago, and those not yet begun whose plan no longer holds.
func (p *pass) tidy(ctx context.Context) error {
	withdrawn := !p.settings.Enabled || p.settings.DryRun || len(maintenance(p.cluster)) > 0
	for _, m := range p.own() {
		waiting := m.Status.Phase == "" || m.Status.Phase == v1alpha1.MigrationPending
		outdated := waiting && (withdrawn || p.now.Sub(m.CreationTimestamp.Time) > p.maxAge())
		if m.DeletionTimestamp == nil && (outdated || m.Status.CompletedAt != nil && p.forgettable(endOf(&m))) {
			if err := p.Client.Delete(ctx, &m, client.Preconditions{ResourceVersion: &m.ResourceVersion}); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("deleting %s: %w", m.Name, err)
			}
		}
	}
	return nil
}
