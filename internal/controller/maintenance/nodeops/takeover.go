package nodeops

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/topology"
)

// inherit rewrites the progress that simplyblock's operator left into Ballast's own. Most steps
// read the backend before they act, so it only records what the backend cannot tell.
func (o *nodeOperation) inherit(ctx context.Context) error {
	o.runner.Inherit()
	st, id := &o.op.Status, o.node.Status.UUID
	st.StorageNode, st.WorkerNode = o.node.Name, o.node.Spec.WorkerNode
	var touched bool
	switch o.op.Spec.Action {
	case v1alpha1.ActionMigrate:
		return o.inheritRelocation(ctx)
	case v1alpha1.ActionRemove:
		// It is validated anew. A node that the backend may be removing is not one to resume.
		st.Call, touched = nil, st.SubPhase != v1alpha1.SubPhaseValidating && st.SubPhase != v1alpha1.SubPhaseRemoving
	case v1alpha1.ActionResume:
	default:
		touched = st.Triggered
	}
	st.CallNode = id
	if touched {
		st.Disrupted = []string{id}
	}
	return nil
}

func (o *nodeOperation) inheritRelocation(ctx context.Context) error {
	st, target := &o.op.Status, o.op.Spec.TargetWorkerNode
	promoting := st.SubPhase == v1alpha1.SubPhasePromoting
	restartTriggered := st.SubPhase == v1alpha1.SubPhaseMigrating && st.Triggered
	sent := promoting || st.SubPhase == v1alpha1.SubPhaseRestarting || restartTriggered
	st.Relocation = &v1alpha1.Relocation{}
	if !sent {
		st.Call = nil
		return nil
	}
	if promoting && st.WorkerNode == target {
		// The old worker's name is lost, so the set cannot be checked for it.
		o.runner.Succeed(v1alpha1.ReasonSucceeded, fmt.Sprintf("simplyblock's operator had moved the node to %s; "+
			"check that its set lists that worker and not the old one", target))
		return nil
	}
	var worker corev1.Node
	if err := o.env.Client.Get(ctx, client.ObjectKey{Name: target}, &worker); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading worker %s: %w", target, err)
	}
	st.Relocation = &v1alpha1.Relocation{
		Labeled:  true,
		Started:  true,
		TargetIP: topology.WorkerIP(&worker),
		Promoted: promoting && st.Triggered,
	}
	st.Step, st.CallNode, st.Disrupted = kinds.Restarting, o.node.Status.UUID, []string{o.node.Status.UUID}
	st.Call = operation.InheritedCall(st.StepStartedAt.Time)
	return nil
}
