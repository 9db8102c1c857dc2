package nodeops

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/topology"
)

// inherit rewrites the progress that simplyblock's operator left into Ballast's own. Most steps
// look before they act, so it only records what the backend cannot tell.
func (p *pass) inherit(ctx context.Context) error {
	p.Inherit()
	status, id := &p.op.Status, p.node.Status.UUID
	status.StorageNode, status.WorkerNode = p.node.Name, p.node.Spec.WorkerNode
	var touched bool
	switch p.op.Spec.Action {
	case v1alpha1.ActionMigrate:
		return p.inheritRelocation(ctx)
	case v1alpha1.ActionRemove:
		// It is validated anew. A node that the backend may be removing is not one to resume.
		status.Call, touched = nil, status.SubPhase != v1alpha1.SubPhaseValidating && status.SubPhase != v1alpha1.SubPhaseRemoving
	case v1alpha1.ActionResume:
	default:
		touched = status.Triggered
	}
	if status.CallNode = id; touched {
		status.Disrupted = []string{id}
	}
	return nil
}

func (p *pass) inheritRelocation(ctx context.Context) error {
	status, target := &p.op.Status, p.op.Spec.TargetWorkerNode
	promoting := status.SubPhase == v1alpha1.SubPhasePromoting
	sent := promoting || status.SubPhase == v1alpha1.SubPhaseRestarting || status.SubPhase == v1alpha1.SubPhaseMigrating && status.Triggered
	if status.Relocation = (&v1alpha1.Relocation{}); !sent {
		status.Call = nil
		return nil
	}
	if promoting && status.WorkerNode == target {
		// The old worker's name is lost, so the set cannot be checked for it.
		p.Succeed(
			v1alpha1.ReasonSucceeded,
			fmt.Sprintf("simplyblock's operator had moved the node to %s; check that its set lists that worker and not the old one", target),
		)
		return nil
	}
	var worker corev1.Node
	if err := p.Client.Get(ctx, client.ObjectKey{Name: target}, &worker); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading worker %s: %w", target, err)
	}
	status.Relocation = &v1alpha1.Relocation{
		Labeled:  true,
		Started:  true,
		TargetIP: topology.WorkerIP(&worker),
		Promoted: promoting && status.Triggered,
	}
	status.Step, status.CallNode, status.Disrupted = string(v1alpha1.SubPhaseRestarting), p.node.Status.UUID, []string{p.node.Status.UUID}
	status.Call = operation.InheritedCall(status.StepStartedAt.Time)
	return nil
}
