package nodepower

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Suspender is the part of the control plane that suspends nodes.
type Suspender interface {
	SuspendNode(ctx context.Context, cluster, node string, force bool) error
}

// CheckSuspend says why a holder must not suspend a node yet: that would cut a volume off, or stall a migration.
func CheckSuspend(budget v1alpha1.Budget, holder types.UID, state *storage.State, node string) []string {
	blockers := safety.MaySuspend(state, node, ledger.Granted(budget, holder))
	for _, migration := range budget.Migrations {
		if placement.MigrationNeedsNode(state, migration.Source, migration.Target, node) {
			blockers = append(blockers, fmt.Sprintf("VolumeMigration/%s would stall without this node; wait for it", migration.Name))
		}
	}
	return blockers
}

// Suspend asks the backend to suspend an online node. The state must just have been read, with its volumes.
func Suspend(ctx context.Context, seq *operation.Sequence, backend Suspender, state *storage.State, node string, force bool) error {
	if blockers := CheckSuspend(seq.Cluster.Status.Budget, seq.Holder.UID, state, node); len(blockers) > 0 {
		seq.Await(observer.Nodes)
		return status.Blocked("waiting to suspend the node", blockers...)
	}
	seq.Disrupt(node)
	return seq.CallFor(ctx, node, "suspend request", func(ctx context.Context) error {
		return backend.SuspendNode(ctx, seq.Cluster.Status.UUID, node, force)
	})
}
