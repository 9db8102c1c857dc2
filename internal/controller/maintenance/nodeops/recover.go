package nodeops

import (
	"context"
	"fmt"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/operation/nodepower"
	"github.com/ballast-storage/ballast/internal/policy/removal"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// checkRemoval sends a removal that has begun back to its start if any node fails, or if a rebuild waits for its suspended node.
func (o *nodeOperation) checkRemoval(ctx context.Context) error {
	begun := len(o.op.Status.Disrupted) > 0 && o.op.Status.Step != kinds.Recovering
	if state := o.env.Observer.LastGood(o.seq.Cluster); begun && state != nil && o.nodeIn(state).Status != storage.NodeRemoved {
		cause := removal.Interruption(state)
		if cause == "" && safety.HoldsUpRebuild(state, o.nodeIn(state)) && !o.removalCommitted() {
			cause = "the rebuild of a device waits until no node is suspended"
		}
		// A call in flight may yet suspend the node, so it must not be forgotten.
		if cause != "" && !o.env.Timing.InFlight(o.op.Status.Call) {
			o.seq.Enter(kinds.Recovering)
			o.op.Status.SubPhase = v1alpha1.SubPhaseValidating
			o.runner.Notify(status.Event{
				Warning: true, Reason: v1alpha1.EventDrainPaused,
				Message: cause + "; putting the node back in service, and going on with its removal later",
			})
			return nil
		}
	}
	return o.yieldToRebuild(ctx)
}

// recoverService resumes the node, starts it if need be, and waits until all nodes serve again. It gives the grant up meanwhile, since
// that would keep others from restarting or relocating the node that failed.
func (o *nodeOperation) recoverService(ctx context.Context) error {
	state, node, err := o.read(ctx, observer.Nodes)
	if err != nil || node.Status == storage.NodeRemoved {
		return err
	}
	if node.Status == storage.NodeSuspended {
		if call := o.op.Status.Call; call != nil && call.Refusals > 0 {
			o.seq.Release() // This may take long, and a suspended node counts as away without a grant.
		}
		return o.resume(ctx)
	}
	ownRemedy := fmt.Sprintf("to restart or relocate %s yourself, first cancel this removal", node)
	if node.Status == storage.NodeOffline || node.InTransition() {
		err := nodepower.Start(ctx, o.seq, o.backend, nodepower.StartOptions{Nodes: o.nodes(), Worker: o.op.Status.WorkerNode})
		if wait, waiting := status.AsWait(err); waiting && len(wait.Blockers) > 0 {
			return wait.BlockedBy(append(wait.Blockers, ownRemedy)...)
		} else if err != nil {
			return err
		}
	}
	o.seq.Release()
	o.op.Status.Call = nil
	o.seq.Await(observer.Nodes)
	const paused = "the removal is paused until all nodes serve again"
	switch cause := removal.Interruption(state); {
	// A node that was resumed while dead shows as online for a moment, so only its health tells.
	case node.Status != storage.NodeOnline || !node.Healthy || node.WorkerDown:
		return status.Blocked(paused, fmt.Sprintf("%s is not online and healthy; bring its worker back, and the node is started again", node),
			ownRemedy)
	case cause != "":
		return status.Blocked(paused, cause+"; restart that node, or relocate it with action migrate")
	// Its health can be stale too, and the backend takes up to that long to notice a death.
	case node.Uptime < o.env.Timing.Sync().MinUptime:
		return status.Progressing("the removal is paused until %s has stayed online for %s", node, o.env.Timing.Sync().MinUptime)
	}
	return nil
}
