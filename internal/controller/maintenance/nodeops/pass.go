package nodeops

import (
	"context"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
)

// pass is one reconcile of an unfinished operation.
type pass struct {
	*Reconciler
	*operation.OneShot

	op *v1alpha1.StorageNodeOps
	// node is nil when the StorageNode does not exist.
	node *v1alpha1.StorageNode
}

// action is what an operation does, and what it does instead once it is cancelled.
type action struct {
	steps, undo []operation.Step
	success     string
}

func (p *pass) progress(ctx context.Context) (*operation.Wait, error) {
	action := p.action()
	if len(action.steps) == 0 {
		return nil, operation.UnknownAction(string(p.op.Spec.Action))
	}
	if err := p.findNode(ctx); err != nil {
		return nil, err
	}
	if p.op.Ops().Inherited() && p.node != nil {
		if err := p.inherit(ctx); err != nil || p.op.Status.Phase.Final() {
			return nil, err
		}
	}
	if p.op.Status.Phase != v1alpha1.OpsRunning || p.op.Status.NodeUUID == "" {
		if wait, err := p.begin(ctx); wait != nil || err != nil || p.op.Status.Phase.Final() {
			return wait, err
		}
	}
	if err := p.Prepare(ctx, "StorageNodeOps"); err != nil {
		return nil, err
	}
	return p.Carry(ctx, operation.Action{
		Steps: action.steps, Undo: action.undo, Committed: p.committed(),
		Succeed: func(ctx context.Context) (string, error) {
			if p.op.Spec.Action == v1alpha1.ActionRemove {
				p.Notify(status.Event{Reason: v1alpha1.EventNodeRemoved, Message: action.success})
			}
			return action.success, p.rememberFulfilled(ctx)
		},
	})
}

func (p *pass) rememberFulfilled(ctx context.Context) error {
	if p.node == nil {
		return nil
	}
	before := p.node.DeepCopy()
	p.node.Status.FulfilledRequests = operation.Fulfil(p.node.Status.FulfilledRequests, p.op, string(p.op.Spec.Action))
	return status.SaveStatus(ctx, p.Client, p.node, before)
}
