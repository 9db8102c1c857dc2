package nodeops

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
)

// yieldToRebuild fails an operation whose claim has been refused for a rebuild that waits for this very node to be resumed.
// The resume needs the node's lock, which the operation would hold for ever.
func (o *nodeOperation) yieldToRebuild(ctx context.Context) error {
	answer := o.seq.Answer()
	refused := !answer.Granted && answer.Intent != v1alpha1.IntentStart && len(answer.Blockers) > 0
	if override, _ := o.seq.Override(); !refused || override != nil {
		return nil
	}
	if state, node, listed := o.cached(ctx); !listed || !safety.HoldsUpRebuild(state, node) {
		return nil
	}
	return status.Failed("the node is suspended, and the rebuild of a device waits for it, which a shutdown would " +
		"cancel for good; resume the node, and then create this request again")
}

// yieldToRelocation fails an operation that waits for a worker which is surely off, once a relocation waits for the node's lock.
func (o *nodeOperation) yieldToRelocation(ctx context.Context) error {
	worker := &corev1.Node{}
	err := o.env.Client.Get(ctx, client.ObjectKey{Name: o.op.Status.WorkerNode}, worker)
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading worker %s: %w", o.op.Status.WorkerNode, err)
	}
	if o.node == nil || err == nil && !topology.OutOfService(worker) {
		return nil
	}
	var ops v1alpha1.StorageNodeOpsList
	if err := o.env.Client.List(ctx, &ops, client.InNamespace(o.op.Namespace), client.UnsafeDisableDeepCopy, kinds.Unfinished); err != nil {
		return fmt.Errorf("listing node operations: %w", err)
	}
	for i := range ops.Items {
		other := &ops.Items[i]
		if other.Spec.Action == v1alpha1.ActionMigrate && other.Status.Phase == v1alpha1.OpsPending && o.onSameNode(other) {
			// A Node can be deleted by mistake, while its storage goes on.
			if _, node, err := o.read(ctx, observer.Nodes); err != nil || node.Serving() {
				return err
			}
			o.op.Status.Disrupted = nil // The relocation brings the node back, so there is nothing to undo.
			return status.Failed("worker %s is gone, and StorageNodeOps/%s relocates its node", o.op.Status.WorkerNode, other.Name)
		}
	}
	return nil
}
