package nodeops

import (
	"context"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// nodeOperation is an unfinished StorageNodeOps during one reconcile.
type nodeOperation struct {
	env     deps.Env
	backend Backend
	runner  *operation.Runner
	seq     *operation.Sequence

	op *v1alpha1.StorageNodeOps
	// node is nil when the StorageNode does not exist.
	node *v1alpha1.StorageNode
}

func (o *nodeOperation) run(ctx context.Context) error {
	if err := o.findNode(ctx); err != nil {
		return err
	}
	if o.op.Ops().Inherited() && o.node != nil {
		if err := o.inherit(ctx); err != nil || o.op.Status.Phase.Final() {
			return err
		}
	}
	if o.op.Status.Phase != v1alpha1.OpsRunning || o.op.Status.NodeUUID == "" {
		if err := o.begin(ctx); err != nil || o.op.Status.Phase.Final() {
			return err
		}
	}
	if err := o.runner.LoadCluster(ctx); err != nil {
		return err
	}
	action := o.action()
	check := action.Check
	if check == nil {
		check = o.yieldToRebuild
	}
	action.Check = func(ctx context.Context) error {
		if o.op.Spec.Action != v1alpha1.ActionMigrate {
			if err := o.yieldToRelocation(ctx); err != nil {
				return err
			}
		}
		return check(ctx)
	}
	return o.runner.Run(ctx, action)
}

// action returns the code of the operation's steps. kinds.NodeOps has their order.
func (o *nodeOperation) action() operation.Action {
	switch o.op.Spec.Action {
	case v1alpha1.ActionShutdown:
		return operation.Action{
			Steps:     operation.Steps{kinds.Stopping: o.stop, kinds.StartingAgain: o.seq.IfDisrupted(o.startAgain)},
			Succeeded: operation.Says("the node is offline"),
		}
	case v1alpha1.ActionRestart:
		return operation.Action{
			Steps:     operation.Steps{kinds.Stopping: o.stop, kinds.Starting: o.start, kinds.StartingAgain: o.seq.IfDisrupted(o.startAgain)},
			Succeeded: operation.Says("the node has restarted and is online"),
		}
	case v1alpha1.ActionSuspend:
		return operation.Action{
			Steps:     operation.Steps{kinds.Suspending: o.suspend, kinds.ResumingAgain: o.seq.IfDisrupted(o.resumeAgain)},
			Succeeded: operation.Says("the node is suspended"),
		}
	case v1alpha1.ActionResume:
		return operation.Action{Steps: operation.Steps{kinds.Resuming: o.resume}, Succeeded: operation.Says("the node is online")}
	case v1alpha1.ActionRemove:
		return o.removal()
	case v1alpha1.ActionMigrate:
		return relocation{o}.action()
	case v1alpha1.ActionRemoveDevice, v1alpha1.ActionReplaceDevice:
		return deviceChange{o}.action()
	}
	return operation.Action{}
}

// asSubPhase makes a step show in status.subPhase, under its own name.
func (o *nodeOperation) asSubPhase(do operation.StepFunc) operation.StepFunc {
	return func(ctx context.Context) error {
		o.op.Status.SubPhase = v1alpha1.SubPhase(o.op.Status.Step)
		return do(ctx)
	}
}

// backTo returns to an earlier sub-phase whose result no longer holds.
func (o *nodeOperation) backTo(subPhase v1alpha1.SubPhase, why string) error {
	o.seq.Enter(string(subPhase))
	o.op.Status.SubPhase = subPhase
	return status.Progressing("%s", why)
}

// read reads part of the cluster state anew, and returns it with the operation's node.
func (o *nodeOperation) read(ctx context.Context, scope observer.Scope) (*storage.State, storage.Node, error) {
	state, err := o.seq.Read(ctx, scope)
	if err != nil {
		return nil, storage.Node{}, err
	}
	return state, o.nodeIn(state), nil
}

func (o *nodeOperation) nodeIn(state *storage.State) storage.Node {
	if node, ok := state.Node(o.op.Status.NodeUUID); ok {
		return node
	}
	// Some versions of the backend drop a removed node's record.
	return storage.Node{ID: o.op.Status.NodeUUID, Status: storage.NodeRemoved}
}

// cached returns the cached state, and whether it shows the node as a member. That is enough to keep waiting, but not to act.
func (o *nodeOperation) cached(ctx context.Context) (*storage.State, storage.Node, bool) {
	state, err := o.env.Observer.Cached(ctx, o.seq.Cluster)
	if err != nil {
		return nil, storage.Node{}, false
	}
	node, listed := state.Node(o.op.Status.NodeUUID)
	return state, node, listed && node.Status != storage.NodeRemoved
}
