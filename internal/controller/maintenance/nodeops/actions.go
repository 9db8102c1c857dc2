package nodeops

import (
	"context"
	"fmt"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// action returns the steps of the operation's action, and none for one that this build does not know.
func (p *pass) action() action {
	settle := operation.Step{Name: "Settling", Do: func(ctx context.Context) (*operation.Wait, error) { return p.Steps.Settle(ctx) }}
	startAgain := []operation.Step{settle, {Name: "StartingAgain", Do: p.startDisrupted}}
	resumeAgain := operation.Step{Name: "ResumingAgain", Do: p.resumeDisrupted}

	switch p.op.Spec.Action {
	case v1alpha1.ActionShutdown:
		return action{success: "the node is offline", undo: startAgain, steps: []operation.Step{{Name: "Stopping", Do: p.stop}}}
	case v1alpha1.ActionRestart:
		// The backend's restart only starts a node, unless it is forced past every safety check.
		return action{success: "the node has restarted and is online", undo: startAgain, steps: []operation.Step{
			{Name: "Stopping", Do: p.stop}, {Name: "Starting", Do: p.start},
		}}
	case v1alpha1.ActionMigrate:
		return relocation{p}.action(settle)
	case v1alpha1.ActionSuspend:
		return action{
			success: "the node is suspended",
			undo:    []operation.Step{settle, resumeAgain},
			steps:   []operation.Step{{Name: "Suspending", Do: p.suspend}},
		}
	case v1alpha1.ActionResume:
		return action{success: "the node is online", undo: []operation.Step{settle}, steps: []operation.Step{{Name: "Resuming", Do: p.resume}}}
	case v1alpha1.ActionRemove:
		return action{success: "the node has been removed", steps: p.removal(), undo: []operation.Step{
			settle, {Name: "Recalling", Do: p.recallMigrations}, resumeAgain,
		}}
	}
	return action{}
}

func (p *pass) nodes() []string { return []string{p.op.Status.NodeUUID} }

func (p *pass) stop(ctx context.Context) (*operation.Wait, error) {
	stop := operation.Stop{Nodes: p.nodes(), Force: isTrue(p.op.Spec.Force)}
	if p.op.Spec.Action == v1alpha1.ActionRestart {
		stop.RestartOn = p.op.Status.WorkerNode
	}
	return p.Steps.Stop(ctx, p.Backend, stop)
}

func (p *pass) start(ctx context.Context) (*operation.Wait, error) {
	return p.Steps.Start(ctx, p.Backend, operation.Start{
		Nodes: p.nodes(), Worker: p.op.Status.WorkerNode,
		Restart: storage.Restart{Force: isTrue(p.op.Spec.Force), ReattachVolume: isTrue(p.op.Spec.ReattachVolume)},
	})
}

func (p *pass) startDisrupted(ctx context.Context) (*operation.Wait, error) {
	if len(p.op.Status.Disrupted) == 0 {
		return nil, nil
	}
	return p.Steps.Start(ctx, p.Backend, operation.Start{Nodes: p.op.Status.Disrupted, Worker: p.op.Status.WorkerNode})
}

// read returns a fresh reading and the operation's node in it.
func (p *pass) read(ctx context.Context, scope observer.Scope) (*storage.State, storage.Node, error) {
	state, err := p.Steps.Read(ctx, scope)
	if err != nil {
		return nil, storage.Node{}, err
	}
	node, ok := state.Node(p.op.Status.NodeUUID)
	if !ok {
		// Some versions of the backend drop a removed node's record.
		node = storage.Node{ID: p.op.Status.NodeUUID, Status: storage.NodeRemoved}
	}
	return state, node, nil
}

func (p *pass) suspend(ctx context.Context) (*operation.Wait, error) {
	state, node, err := p.read(ctx, observer.Volumes)
	if err != nil || node.Status == storage.NodeSuspended {
		return nil, err
	}
	if node.Status != storage.NodeOnline {
		return p.unfit(node, "suspended")
	}
	return p.Steps.Suspend(ctx, p.Backend, state, node.ID, isTrue(p.op.Spec.Force) && p.op.Spec.Action == v1alpha1.ActionSuspend)
}

func (p *pass) resume(ctx context.Context) (*operation.Wait, error) {
	_, node, err := p.read(ctx, observer.Nodes)
	if err != nil || node.Status == storage.NodeOnline {
		return nil, err
	}
	if node.Status != storage.NodeSuspended {
		return p.unfit(node, "resumed")
	}
	return p.Steps.Call(ctx, "resume request", func(ctx context.Context) error {
		return p.Backend.ResumeNode(ctx, p.op.Status.ClusterUUID, node.ID)
	})
}

func (p *pass) resumeDisrupted(ctx context.Context) (*operation.Wait, error) {
	if len(p.op.Status.Disrupted) == 0 {
		return nil, nil
	}
	wait, err := p.resume(ctx)
	if wait == nil && err == nil {
		p.Notify(status.Event{Reason: v1alpha1.EventNodeResumed, Message: "the node is back in service"})
	}
	return wait, err
}

// unfit fails where waiting would hold the lock against the very restart that is needed.
func (p *pass) unfit(node storage.Node, verb string) (*operation.Wait, error) {
	switch node.Status {
	case storage.NodeRemoved:
		return nil, operation.Fail("%s has been removed from the cluster", node)
	case storage.NodeOffline:
		return nil, operation.Fail("%s is offline and cannot be %s; start it with action restart", node, verb)
	default:
		p.Steps.Await(observer.Nodes)
		return operation.Blocked(
			"waiting for the node",
			fmt.Sprintf("%s is %s and cannot be %s; wait for it to recover, or delete this operation and restart it", node, node.Status, verb),
		), nil
	}
}
