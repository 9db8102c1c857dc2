package ledger

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
)

// flagLag is how long after its cause a rebalance may first be read: a cycle of the backend's monitor, an idle poll, and some slack.
const flagLag = time.Minute

// ExpectRebalance notes that the backend is about to be given cause for a rebalance.
func ExpectRebalance(budget *v1alpha1.Budget, now time.Time) {
	budget.RebalanceCausedAt = new(metav1.NewMicroTime(now.Truncate(time.Microsecond)))
}

// unknownResync reports whether a rebalance lasts that may be bringing any node back in sync. A new budget, as after a takeover or the
// deletion of the StorageCluster, has not seen who was away. Nor has any budget seen a disk that failed and came back between two reads:
// a rebalance without a cause is the only sign of that.
func unknownResync(last v1alpha1.Budget, state *storage.State) bool {
	if last.UnknownResync || last.ReadAt == nil {
		return mayBeRebalancing(state)
	}
	return state.Cluster.Rebalancing && !state.ClusterUnreadable && !explained(last, state)
}

func mayBeRebalancing(state *storage.State) bool {
	return state.Cluster.Rebalancing || state.ClusterUnreadable
}

// explained reports whether a rebalance has a known cause.
func explained(last v1alpha1.Budget, state *storage.State) bool {
	lately := last.RebalanceCausedAt != nil && state.ReadAt.Sub(last.RebalanceCausedAt.Time) < flagLag
	last.Charges = chargeReturned(last, state)
	returned := func(node storage.Node) bool {
		charge, isCharged := chargeOf(last.Charges, node.ID)
		return node.Serving() && (isCharged && !charge.Resumed || state.OnlineAfter(node, timeOf(last.ReadAt)))
	}
	return last.KnownRebalance || lately || holdsCause(last) || slices.ContainsFunc(state.Nodes, returned) || safety.Rebuilding(state) ||
		slices.ContainsFunc(state.Volumes, func(v storage.Volume) bool { return v.Migrating })
}

// holdsCause reports whether the ledger lists work for which the backend rebalances.
func holdsCause(budget v1alpha1.Budget) bool {
	return len(budget.Migrations) > 0 || Removing(budget) ||
		slices.ContainsFunc(budget.Charges, func(c v1alpha1.Charge) bool { return c.Resyncing && !c.Resumed })
}

// rememberCause keeps a rebalance explained once its cause has left the ledger. Until then it stores nothing, which spares writes.
func rememberCause(next *v1alpha1.Budget, last v1alpha1.Budget, state *storage.State, now time.Time) {
	if holdsCause(*next) {
		next.KnownRebalance = false
		return
	}
	if holdsCause(last) {
		ExpectRebalance(next, now)
	}
	if state == nil || state.ClusterUnreadable {
		next.KnownRebalance = last.KnownRebalance || holdsCause(last)
	} else {
		next.KnownRebalance = state.Cluster.Rebalancing && !next.UnknownResync
	}
}
