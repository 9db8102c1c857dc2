package nodeops

import (
	"context"
	"fmt"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation/nodepower"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

func (o *nodeOperation) nodes() []string { return []string{o.op.Status.NodeUUID} }

func (o *nodeOperation) stop(ctx context.Context) error {
	stop := nodepower.StopOptions{Nodes: o.nodes(), Force: isTrue(o.op.Spec.Force)}
	if o.op.Spec.Action == v1alpha1.ActionRestart {
		stop.RestartOn = o.op.Status.WorkerNode
	}
	return nodepower.Stop(ctx, o.seq, o.backend, stop)
}

func (o *nodeOperation) start(ctx context.Context) error {
	return nodepower.Start(ctx, o.seq, o.backend, nodepower.StartOptions{
		Nodes: o.nodes(), Worker: o.op.Status.WorkerNode,
		Restart: simplyblock.Restart{Force: isTrue(o.op.Spec.Force), ReattachVolume: isTrue(o.op.Spec.ReattachVolume)},
	})
}

func (o *nodeOperation) startAgain(ctx context.Context) error {
	if err := o.yieldToRelocation(ctx); err != nil {
		return err
	}
	return nodepower.Start(ctx, o.seq, o.backend, nodepower.StartOptions{Nodes: o.op.Status.Disrupted, Worker: o.op.Status.WorkerNode})
}

func (o *nodeOperation) suspend(ctx context.Context) error {
	state, node, err := o.read(ctx, observer.Volumes)
	if err != nil || node.Status == storage.NodeSuspended {
		return err
	}
	if node.Status != storage.NodeOnline {
		return o.unfit(node, "suspended")
	}
	return nodepower.Suspend(ctx, o.seq, o.backend, state, node.ID, isTrue(o.op.Spec.Force) && o.op.Spec.Action == v1alpha1.ActionSuspend)
}

func (o *nodeOperation) resume(ctx context.Context) error {
	_, node, err := o.read(ctx, observer.Nodes)
	if err != nil || node.Status == storage.NodeOnline {
		return err
	}
	if node.Status != storage.NodeSuspended {
		return o.unfit(node, "resumed")
	}
	return o.seq.Call(ctx, "resume request", func(ctx context.Context) error {
		return o.backend.ResumeNode(ctx, o.op.Status.ClusterUUID, node.ID)
	})
}

func (o *nodeOperation) resumeAgain(ctx context.Context) error {
	// A node that has failed is not suspended any more. Waiting for it would keep the lock that its restart needs.
	_, node, err := o.read(ctx, observer.Nodes)
	if err != nil {
		return err
	}
	if node.Dead() && node.Status != storage.NodeSuspended {
		return status.Failed("%s is %s; start it with action restart, or relocate it with action migrate", node, node.Status)
	}
	if err := o.resume(ctx); err != nil {
		return err
	}
	// A node that is resumed while dead shows as online for a moment.
	if node.WorkerDown {
		return status.Failed("%s is resumed, but its worker is not Ready; bring that back, or relocate the node with action migrate", node)
	}
	o.runner.Notify(status.Event{Reason: v1alpha1.EventNodeResumed, Message: "the node is back in service"})
	return nil
}

// unfit answers for a node whose status allows no suspend or resume. It waits if the node may recover by itself. It fails for an
// offline one, because the restart that it needs would wait for this operation's lock.
func (o *nodeOperation) unfit(node storage.Node, verb string) error {
	switch node.Status {
	case storage.NodeRemoved:
		return status.Failed("%s has been removed from the cluster", node)
	case storage.NodeOffline:
		return status.Failed("%s is offline and cannot be %s; start it with action restart", node, verb)
	default:
		o.seq.Await(observer.Nodes)
		return status.Blocked("waiting for the node", fmt.Sprintf("%s is %s and cannot be %s; wait for it to recover, "+
			"or delete this operation and restart it", node, node.Status, verb))
	}
}
