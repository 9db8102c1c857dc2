package nodeops

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
)

// findNode resolves the operation's StorageNode. A miss is confirmed at the API server, since it
// fails the operation.
func (p *pass) findNode(ctx context.Context) error {
	for _, from := range []client.Reader{p.Client, p.Live} {
		var nodes v1alpha1.StorageNodeList
		if err := from.List(ctx, &nodes, client.InNamespace(p.op.Namespace)); err != nil {
			return fmt.Errorf("listing storage nodes: %w", err)
		}
		if p.node = resolve(p.op, nodes.Items); p.node != nil {
			p.Subject = p.node
			break
		}
	}
	return nil
}

// resolve prefers the name recorded earlier, then an exact name, then the long form.
func resolve(op *v1alpha1.StorageNodeOps, nodes []v1alpha1.StorageNode) *v1alpha1.StorageNode {
	for _, matches := range []func(v1alpha1.StorageNode) bool{
		func(n v1alpha1.StorageNode) bool {
			return n.Name == cmp.Or(op.Status.StorageNode, op.Spec.StorageNodeRef)
		},
		func(n v1alpha1.StorageNode) bool {
			return op.Status.StorageNode == "" && longName(n.Spec) == op.Spec.StorageNodeRef
		},
	} {
		if i := slices.IndexFunc(nodes, matches); i >= 0 {
			return &nodes[i]
		}
	}
	return nil
}

func longName(spec v1alpha1.StorageNodeSpec) string {
	socket := cmp.Or(spec.SocketID, strconv.Itoa(int(ptr.Deref(spec.SocketIndex, 0))))
	return fmt.Sprintf("%s-%s-s%s-n%d", spec.StorageNodeSetRef, spec.WorkerNode, socket, ptr.Deref(spec.NodeIndex, 0))
}

// lock takes the node's lock if no other operation is ahead. The cache is enough to keep
// waiting, but not to go ahead.
func (p *pass) lock(ctx context.Context) (*operation.Wait, error) {
	for _, from := range []client.Reader{p.Client, p.Live} {
		var ops v1alpha1.StorageNodeOpsList
		if err := from.List(ctx, &ops, client.InNamespace(p.op.Namespace)); err != nil {
			return nil, fmt.Errorf("listing node operations: %w", err)
		}
		var rivals []*v1alpha1.StorageNodeOps
		for i := range ops.Items {
			if resolve(&ops.Items[i], []v1alpha1.StorageNode{*p.node}) != nil {
				rivals = append(rivals, &ops.Items[i])
			}
		}
		if ahead, found := operation.Ahead(p.op, rivals); found {
			return operation.Blocked("waiting for the node's lock", operation.ComesFirst(ahead)), nil
		}
	}
	if err := p.Hold(ctx, v1alpha1.FinalizerOperation); err != nil {
		return nil, err
	}
	before := p.node.DeepCopy()
	p.node.Status.ActiveOpsRef = p.op.Name
	return nil, status.SaveStatus(ctx, p.Client, p.node, before)
}

// unlock frees any node that names a finished or vanished operation as its lock's holder.
func (r *Reconciler) unlock(ctx context.Context, op client.ObjectKey) error {
	var nodes v1alpha1.StorageNodeList
	if err := r.Client.List(ctx, &nodes, client.InNamespace(op.Namespace)); err != nil {
		return fmt.Errorf("listing storage nodes: %w", err)
	}
	for i := range nodes.Items {
		if node := &nodes.Items[i]; node.Status.ActiveOpsRef == op.Name {
			node.Status.ActiveOpsRef = ""
			if err := r.Client.Status().Update(ctx, node); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("unlocking %s: %w", node.Name, err)
			}
		}
	}
	return nil
}
