package nodeops

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/policy/safety"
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
	if given && !accepted {
		blockers = append(blockers, fmt.Sprintf("annotation %s does not count: it is %.40q; write the node's UUID, %s",
			v1alpha1.AnnotationAcceptDataLoss, consent, node))
	}
	if invalid != nil {
		blockers = append(blockers, invalid.Error())
	}
	return blockers, nil
}
