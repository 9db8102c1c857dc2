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
	charges := chargeReturned(last, state)
	returned := func(node storage.Node) bool {
		charge, isCharged := chargeOf(charges, node.ID)
		return node.Serving() && (isCharged && !charge.Resumed || !node.OnlySuspended && state.OnlineAfter(node, timeOf(last.ReadAt)))
	}
	// The backend queues a node's resync before it calls the node online.
	restarting := func(node storage.Node) bool { return node.Status == storage.NodeInRestart }
	return last.KnownRebalance || causedLately(last, state.ReadAt) || holdsCause(last) || reshaping(last, state) || safety.Rebuilding(state) ||
		slices.ContainsFunc(state.Nodes, returned) || slices.ContainsFunc(state.Nodes, restarting) ||
		slices.ContainsFunc(state.Volumes, func(v storage.Volume) bool { return v.Migrating })
}

func causedLately(budget v1alpha1.Budget, now time.Time) bool {
	return budget.RebalanceCausedAt != nil && now.Sub(budget.RebalanceCausedAt.Time) < flagLag
}

// holdsCause reports whether the ledger lists work for which the backend rebalances.
func holdsCause(budget v1alpha1.Budget) bool {
	resyncs := func(c v1alpha1.Charge) bool { return c.Resyncing && !c.Resumed }
	return len(budget.Migrations) > 0 || slices.ContainsFunc(budget.Charges, resyncs)
}

// reshaping reports whether a node is joining the cluster or being taken out of it, which ends in a rebalance.
func reshaping(budget v1alpha1.Budget, state *storage.State) bool {
	leaving := func(claim v1alpha1.ClaimStatus) bool {
		gone := func(node storage.Node) bool { return slices.Contains(claim.Nodes, node.ID) && !node.Serving() }
		return claim.Granted && claim.Intent == v1alpha1.IntentRemove && slices.ContainsFunc(state.Nodes, gone)
	}
	joining := state.Cluster.Status == storage.ClusterInExpansion || len(state.Newcomers()) > 0 && !state.NeverActivated()
	return joining || slices.ContainsFunc(budget.Claims, leaving)
}

// rememberCause keeps a rebalance explained once its cause is no longer to be seen. While the ledger lists the cause it stores nothing,
// which spares writes.
func rememberCause(next *v1alpha1.Budget, last v1alpha1.Budget, state *storage.State, now time.Time) {
	switch {
	case holdsCause(*next):
		next.KnownRebalance = false
		return
	case state == nil || state.ClusterUnreadable:
		next.KnownRebalance = last.KnownRebalance || holdsCause(last) || causedLately(last, now) || state != nil && reshaping(last, state)
	default:
		next.KnownRebalance = state.Cluster.Rebalancing && !next.UnknownResync || reshaping(last, state)
	}
	if (holdsCause(last) || last.KnownRebalance) && !next.KnownRebalance {
		ExpectRebalance(next, now)
	}
}

// Unexplained says why no node counts as in sync, or returns "".
func Unexplained(budget v1alpha1.Budget, state *storage.State) string {
	if !unknownResync(budget, state) {
		return ""
	}
	return "no node counts as in sync, since Ballast has not seen why the backend is rebalancing, as when a disk was out for a moment; " +
		"a rebalance ends only once every node is up"
}
