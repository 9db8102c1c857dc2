package operation

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Suspender is the part of the backend that suspends nodes.
type Suspender interface {
	SuspendNode(ctx context.Context, cluster, node string, force bool) error
}

// Suspend asks to suspend an online node, if that cuts no volume off and stalls no copy. The reading must be fresh
// and cover the volumes.
func (r *Run) Suspend(ctx context.Context, backend Suspender, state *storage.State, node string, force bool) (*Wait, error) {
	if blockers := MaySuspend(r.Cluster.Status.Budget, r.Holder.UID, state, node); len(blockers) > 0 {
		r.Await(observer.Nodes)
		return Blocked("waiting to suspend the node", blockers...), nil
	}
	r.Disrupt(node)
	return r.CallFor(ctx, node, "suspend request", func(ctx context.Context) error {
		return backend.SuspendNode(ctx, r.Cluster.Status.UUID, node, force)
	})
}

// MaySuspend says why a holder must not suspend a node yet.
func MaySuspend(budget v1alpha1.Budget, holder types.UID, state *storage.State, node string) []string {
	blockers := safety.MaySuspend(state, node, ledger.Granted(budget, holder))
	for _, migration := range budget.Migrations {
		if placement.MigrationNeedsNode(state, migration.Source, migration.Target, node) {
			blockers = append(blockers, fmt.Sprintf("VolumeMigration/%s would stall without this node; wait for it", migration.Name))
		}
	}
	return blockers
}
