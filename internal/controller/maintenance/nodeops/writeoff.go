package nodeops

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// writeOffBlockers says why the node's disks must not be given up. An override of the budget
// accepts an outage, which ends. Lost data stays lost, so that takes a consent of its own.
// disksOut is when the disks stopped taking writes, or nil.
func (o *nodeOperation) writeOffBlockers(
	ctx context.Context, fresh storage.Fresh, siblings []string, disksOut *metav1.MicroTime,
) ([]string, error) {
	state, node := fresh.State, o.op.Status.NodeUUID
	stale := ledger.Stale(o.seq.Charges(state), disksOut, o.env.Timing.Sync())
	risk := safety.MayWriteOff(state, safety.WriteOff{Node: node, Siblings: siblings, Stale: stale})
	if risk == "" {
		if !slices.ContainsFunc(o.seq.Charges(state), func(c v1alpha1.Charge) bool { return c.Node == node && c.Resyncing }) {
			o.warnOfHiddenResync(state) // Once the node is back, the rebalance is its own.
		}
		return nil, nil
	}
	override, invalid := o.seq.Override()
	consent, given := o.op.Annotations[v1alpha1.AnnotationAcceptDataLoss]
	accepted := strings.EqualFold(strings.TrimSpace(consent), node)
	if override != nil && accepted {
		return nil, o.seq.UseOverride(ctx, *override, risk)
	}
	blockers := []string{fmt.Sprintf("%s; bring the workers back, and keep this node's disks until all are in sync. "+
		"Only if that data is gone for good, run `kubectl ballast override %s --accept-data-loss --reason TEXT`", risk, o.op.Name)}
	if cause := ledger.Unexplained(o.seq.Cluster.Status.Budget, state); cause != "" {
		blockers = append(blockers, cause)
	}
	if given && !accepted {
		blockers = append(blockers, fmt.Sprintf("annotation %s does not count: it is %.40q; write the node's UUID, %s",
			v1alpha1.AnnotationAcceptDataLoss, consent, node))
	}
	if invalid != nil {
		blockers = append(blockers, invalid.Error())
	}
	return blockers, nil
}

const hiddenResync = "the backend is rebalancing, and does not say for which disks. Ballast knows a harmless cause, but cannot tell " +
	"whether another disk was also out for a moment meanwhile; keep this node's old disks unchanged until the rebuild has ended"

// warnOfHiddenResync names the one risk of a write-off that cannot be checked. Waiting is no remedy, since the rebalance waits for the
// very disks that are out.
func (o *nodeOperation) warnOfHiddenResync(state *storage.State) {
	if state.Cluster.Rebalancing && !slices.Contains(o.op.Status.Warnings, hiddenResync) {
		o.keepWarning(hiddenResync)
		o.runner.Notify(status.Event{Warning: true, Reason: v1alpha1.EventWriteOffWarning, Message: hiddenResync})
	}
}
