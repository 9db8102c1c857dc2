package ledger

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
)

// date carries a charge's times over from the last ledger, or begins them at this read.
func date(charge *v1alpha1.Charge, last v1alpha1.Budget, state *storage.State) {
	now := new(readTime(state))
	node, _ := state.Node(charge.Node)
	old, known := chargeOf(last.Charges, charge.Node)
	charge.Since, charge.DownSince, charge.Idle, charge.Resumed = old.Since, old.DownSince, old.Idle, old.Resumed
	switch {
	case !known:
		// During a resync of unknown nodes, this may be one of them.
		charge.Since, charge.Idle, charge.Resumed = now, stoppingIdle(last), node.OnlySuspended && !unknownResync(last, state)
	case old.Resumed && outSince(old, node, state):
		charge.Since, charge.Resumed = now, false // Its first outage begins here.
	}
	switch {
	case charge.Resyncing:
		charge.DownSince = nil
	case !known || old.Resyncing:
		charge.DownSince = now
	}
}

// outSince reports whether the node is down, or has begun a new uptime since the charge began.
func outSince(charge v1alpha1.Charge, node storage.Node, state *storage.State) bool {
	return !node.Serving() || state.OnlineAfter(node, timeOf(charge.Since).Add(storage.UptimeError))
}

// stoppingIdle reports whether a cluster that was in sync is being shut down without an override,
// and so with no pod that writes.
func stoppingIdle(budget v1alpha1.Budget) bool {
	idleStop := func(c v1alpha1.ClaimStatus) bool {
		return c.Granted && c.Intent == v1alpha1.IntentStopCluster && c.Override == nil
	}
	outBefore := func(c v1alpha1.Charge) bool { return !c.Idle }
	return slices.ContainsFunc(budget.Claims, idleStop) && !slices.ContainsFunc(budget.Charges, outBefore)
}

func chargeOf(charges []v1alpha1.Charge, node string) (v1alpha1.Charge, bool) {
	if i := slices.IndexFunc(charges, func(c v1alpha1.Charge) bool { return c.Node == node }); i >= 0 {
		return charges[i], true
	}
	return v1alpha1.Charge{}, false
}

// DownSince returns when a node was seen to stop serving, or nil if it serves or that is unknown.
func DownSince(charges []v1alpha1.Charge, node string) *metav1.MicroTime {
	charge, _ := chargeOf(charges, node)
	return charge.DownSince
}

// Stale returns the nodes that are not in sync, and may lack writes that some disks took before they
// went out at the given time. A node that failed only afterwards has all of those. That matters,
// because its resync waits for the very disks that are out.
func Stale(charges []v1alpha1.Charge, disksOut *metav1.MicroTime, sync safety.Sync) []string {
	// Nodes that went down in the same idle shutdown hold the same writes, whatever their order.
	outWhenIdle := slices.ContainsFunc(charges, func(c v1alpha1.Charge) bool { return c.Idle && c.Since.Equal(disksOut) })
	var nodes []string
	for _, charge := range charges {
		if charge.Resumed || charge.Idle && outWhenIdle {
			continue
		}
		if charge.Resyncing && sync.MissedWrites(timeOf(charge.Since), timeOf(disksOut)) {
			nodes = append(nodes, charge.Node)
		}
	}
	return nodes
}
