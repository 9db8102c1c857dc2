package nodepower

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Suspender is the part of the control plane that suspends nodes.
type Suspender interface {
	SuspendNode(ctx context.Context, cluster, node string, force bool) error
}

// CheckSuspend says why a holder must not suspend a node yet: that would cut a volume off, stall a migration, or upset a removal.
func CheckSuspend(budget v1alpha1.Budget, holder types.UID, state *storage.State, node string) []string {
	outage := safety.Outage{Granted: ledger.Granted(budget, holder), Connected: ledger.Connected(budget, state)}
	blockers := safety.MaySuspend(state, node, outage)
	// The backend hands a removed node's roles only to nodes that are online, and tries once.
	const rolesAtStake = "which can leave volumes without a standby if another node is suspended; wait for it to end"
	for _, claim := range budget.Claims {
		if claim.Granted && claim.Intent == v1alpha1.IntentRemove && claim.Holder.UID != holder {
			blockers = append(blockers, fmt.Sprintf("%s is removing a node, %s", claim.Holder, rolesAtStake))
		}
	}
	if state.ClusterUnreadable && len(blockers) == 0 {
		blockers = append(blockers, "the backend does not report the cluster's state, as during a node removal, "+rolesAtStake)
	}
	for _, migration := range budget.Migrations {
		if placement.MigrationNeedsNode(state, migration.Source, migration.Target, node) {
			blockers = append(blockers, fmt.Sprintf("VolumeMigration/%s would stall without this node; wait for it", migration.Name))
		}
	}
	return blockers
}

// Suspend asks the backend to suspend an online node. The state must just have been read, with its volumes.
//
// A suspension has no claim. It is ordered against stops like this: it records its call and then reads the stored ledger, while a stop
// has its grant stored and then looks for recorded calls, in AwaitUngrantedCalls. So at least one of them sees the other.
func Suspend(ctx context.Context, seq *operation.Sequence, backend Suspender, state *storage.State, node string, force bool) error {
	if blockers := CheckSuspend(seq.Cluster.Status.Budget, seq.Holder.UID, state, node); len(blockers) > 0 {
		seq.Await(observer.Nodes)
		return status.Blocked("waiting to suspend the node", blockers...)
	}
	if err := operation.AwaitExpansion(ctx, seq.Live, seq.Timing, seq.Cluster); err != nil {
		return err
	}
	// A suspended node goes on serving its own volumes, so pods lose a path only where it stands in for another.
	if slices.ContainsFunc(state.Members(), func(n storage.Node) bool { return !n.Serving() || n.WorkerDown }) {
		leaving, _ := state.Node(node)
		if err := seq.AwaitLivePaths(ctx, state, leaving); err != nil {
			return err
		}
	}
	seq.Disrupt(node)
	return seq.CallFor(ctx, node, "suspend request", func(ctx context.Context) error {
		var stored v1alpha1.StorageCluster
		if err := seq.Live.Get(ctx, client.ObjectKeyFromObject(seq.Cluster), &stored); err != nil {
			return fmt.Errorf("not sent, since the safety budget could not be read: %w", err)
		}
		if blockers := CheckSuspend(stored.Status.Budget, seq.Holder.UID, state, node); len(blockers) > 0 {
			return errors.New("not sent after all: " + strings.Join(blockers, "; "))
		}
		return backend.SuspendNode(ctx, seq.Cluster.Status.UUID, node, force)
	})
}

// AwaitUngrantedCalls waits while a suspension or the start of a rebuild may be on its way to the backend. The state that a stop or a
// removal is confirmed on must be read after it.
func AwaitUngrantedCalls(ctx context.Context, seq *operation.Sequence) error {
	var cluster v1alpha1.StorageCluster
	if err := seq.Live.Get(ctx, client.ObjectKeyFromObject(seq.Cluster), &cluster); err != nil {
		return fmt.Errorf("reading the cluster's drains: %w", err)
	}
	ops, err := kinds.NodeOps.Operations(ctx, seq.Live, client.InNamespace(cluster.Namespace), kinds.Unfinished)
	if err != nil {
		return err
	}
	calling := func(p v1alpha1.Progress) bool {
		steps := []string{kinds.Suspending, kinds.WritingOff, kinds.Adopting, kinds.Promoting, kinds.PromotingAnyway}
		return slices.Contains(steps, p.Step) && seq.Timing.InFlight(p.Call)
	}
	byOperation := func(op kinds.Operation) bool {
		return op.Ops().ClusterUUID == cluster.Status.UUID && calling(op.Ops().Progress)
	}
	byDrain := func(drain v1alpha1.WorkerDrain) bool { return calling(drain.Progress) }
	if slices.ContainsFunc(ops, byOperation) || slices.ContainsFunc(cluster.Status.Drains, byDrain) {
		return status.Progressing("waiting until another node's suspension or rebuild has taken effect")
	}
	return nil
}
