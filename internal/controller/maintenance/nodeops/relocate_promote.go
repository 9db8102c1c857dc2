package nodeops

import (
	"context"
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// promote waits for the node to be up on the target: any earlier, its devices would stay unused.
func (r relocation) promote(ctx context.Context) (*operation.Wait, error) {
	_, node, err := r.read(ctx, observer.Nodes)
	if err != nil {
		return nil, err
	}
	if !r.record().Promoted && (!node.Serving() || !r.moved(node)) {
		return r.backTo(v1alpha1.SubPhaseRestarting, fmt.Sprintf("%s is %s, and not up on %s", node, node.Status, r.target()))
	}
	return r.sendPromote(ctx)
}

// sendPromote has the backend take the new devices into service and write the old ones off. The
// backend answers the same whether or not that worked, so the devices decide.
func (r relocation) sendPromote(ctx context.Context) (*operation.Wait, error) {
	r.op.Status.Claim = nil
	if r.record().Promoted {
		return nil, nil
	}
	if r.Timing.UntilDue(r.op.Status.Call) == 0 {
		if wait, err := r.requestPromotion(ctx); wait != nil || err != nil || r.record().Promoted {
			return wait, err
		}
	}
	if !r.op.Status.Call.Accepted {
		return r.Steps.Pending("promote request"), nil
	}
	_, node, err := r.read(ctx, observer.Devices)
	if err != nil {
		return nil, err
	}
	if awaitsPromotion(node) {
		wait := r.Steps.Pending("promote request")
		wait.Blockers = []string{
			fmt.Sprintf("%s still has devices that are new or not written off; if this lasts, see the control plane's log", node),
		}
		return wait, nil
	}
	r.Notify(
		status.Event{
			Reason:  v1alpha1.EventMigratePromoted,
			Message: "the node was promoted on " + r.target() + "; the cluster rebalances in the background",
		},
	)
	r.record().Promoted = true
	return nil, r.Save(ctx)
}

// requestPromotion sends the request, after a last check of the disks that it would write off.
func (r relocation) requestPromotion(ctx context.Context) (*operation.Wait, error) {
	_, node, err := r.read(ctx, observer.Devices)
	if err != nil {
		return nil, err
	}
	if awaitsPromotion(node) {
		if wait, err := r.awaitRebuildable(ctx); wait != nil || err != nil {
			return wait, err
		}
	}
	var unsupported bool
	if _, err := r.Steps.Call(ctx, "promote request", func(ctx context.Context) error {
		err := r.Backend.PromoteNode(ctx, r.op.Status.ClusterUUID, r.op.Status.NodeUUID)
		if unsupported = simplyblock.IsUnsupported(err); unsupported {
			return nil
		}
		return err
	}); err != nil || !unsupported {
		return nil, err
	}
	r.keepWarning("this control plane cannot promote a node; if its devices changed, take them into service with simplyblock's own tools")
	r.record().Promoted = true
	return nil, r.Save(ctx)
}

// awaitsPromotion reports whether the node's devices changed with its host. The backend lists none
// while a new one has no address.
func awaitsPromotion(node storage.Node) bool {
	isNew := func(d storage.Device) bool { return d.Status == storage.DeviceNew }
	return node.DevicesUnreadable || len(node.RemovedDevices()) > 0 || slices.ContainsFunc(node.Devices, isNew)
}
