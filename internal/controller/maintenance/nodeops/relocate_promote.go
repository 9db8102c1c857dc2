package nodeops

import (
	"context"
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation/nodepower"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// adoptOnSource takes disks into service that the node has found on its old worker. Of such disks the backend forgets only every second
// at a move, and would then take the others for disks of the target.
func (r relocation) adoptOnSource(ctx context.Context) error {
	_, node, err := r.read(ctx, observer.Nodes)
	if err != nil {
		return err
	}
	const request = "request to take in the worker's new disks"
	record, call := r.record(), r.op.Status.Call
	unfinished := node.HasNewDevice() || record.Adopted && awaitsPromotion(node)
	switch {
	case !node.Serving() || node.WorkerDown || r.moved(node):
		return nil
	case record.Adopted && slices.ContainsFunc(node.Devices, func(d storage.Device) bool { return d.Status == storage.DeviceFailed }):
		// Under an override, the shutdown would not wait for the rebuild, and so cancel it.
		r.seq.Await(observer.Nodes)
		return status.Progressing("the backend is rebuilding the data of the disks that %s has lost", r.source())
	case !unfinished:
		return nil
	case r.env.Timing.UntilDue(call) > 0:
		return r.seq.Pending(request)
	case call != nil && call.SentAt.Sub(call.FirstSentAt.Time) > recoveryRetries*r.env.Timing.Retry:
		r.keepWarning(fmt.Sprintf("the backend did not take in the new disks of %s, so it may list one of them after the move", r.source()))
		return nil
	}
	if err := r.awaitRebuildable(ctx); err != nil {
		return err
	}
	record.Adopted = true
	return nodepower.BeginRebuild(ctx, r.seq, request, func(ctx context.Context) error {
		return r.backend.PromoteNode(ctx, r.op.Status.ClusterUUID, node.ID)
	})
}

// promote waits for the node to be up on the target: any earlier, its devices would stay unused.
func (r relocation) promote(ctx context.Context) error {
	_, node, err := r.read(ctx, observer.Nodes)
	if err != nil {
		return err
	}
	if !r.record().Promoted && (!node.Serving() || !r.moved(node)) {
		return r.backTo(v1alpha1.SubPhaseRestarting, fmt.Sprintf("%s is %s, and not up on %s", node, node.Status, r.target()))
	}
	return r.sendPromote(ctx)
}

// sendPromote has the backend take the new devices into service and write the old ones off. The
// backend answers the same whether or not that worked, so the devices decide.
func (r relocation) sendPromote(ctx context.Context) error {
	r.seq.Release()
	if r.record().Promoted {
		return nil
	}
	if r.env.Timing.UntilDue(r.op.Status.Call) == 0 {
		if err := r.requestPromotion(ctx); err != nil || r.record().Promoted {
			return err
		}
	}
	if !r.op.Status.Call.Accepted {
		return r.seq.Pending("promote request")
	}
	_, node, err := r.read(ctx, observer.Devices)
	if err != nil {
		return err
	}
	if awaitsPromotion(node) {
		return r.seq.Pending("promote request").BlockedBy(
			fmt.Sprintf("%s still has devices that are new or not written off; if this lasts, see the control plane's log", node),
		)
	}
	if remedy := safety.PhantomRemedy(node); remedy != "" {
		r.keepWarning(remedy)
	}
	r.runner.Notify(
		status.Event{
			Reason:  v1alpha1.EventMigratePromoted,
			Message: "the node was promoted on " + r.target() + "; the cluster rebalances in the background",
		},
	)
	r.record().Promoted = true
	return r.runner.Save(ctx)
}

// requestPromotion sends the request, after a last check of the disks that it would write off.
func (r relocation) requestPromotion(ctx context.Context) error {
	_, node, err := r.read(ctx, observer.Devices)
	if err != nil {
		return err
	}
	if awaitsPromotion(node) {
		if err := r.awaitRebuildable(ctx); err != nil {
			return err
		}
	}
	var unsupported bool
	err = nodepower.BeginRebuild(ctx, r.seq, "promote request", func(ctx context.Context) error {
		err := r.backend.PromoteNode(ctx, r.op.Status.ClusterUUID, r.op.Status.NodeUUID)
		unsupported = simplyblock.IsUnsupported(err)
		if unsupported {
			return nil
		}
		return err
	})
	if _, waiting := status.AsWait(err); !waiting || status.HasReason(err, v1alpha1.ReasonBlocked) {
		return err
	}
	if !unsupported {
		return nil
	}
	r.keepWarning("this control plane cannot promote a node; if its devices changed, take them into service with simplyblock's own tools")
	r.record().Promoted = true
	return r.runner.Save(ctx)
}

// awaitsPromotion reports whether the node has devices to take into service, or to write off.
func awaitsPromotion(node storage.Node) bool {
	return node.HasNewDevice() || len(node.RemovedDevices()) > 0
}
