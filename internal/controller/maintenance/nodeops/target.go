package nodeops

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/status"
)

// findNode resolves the operation's StorageNode. A miss is confirmed at the API server, since it
// fails the operation.
func (o *nodeOperation) findNode(ctx context.Context) error {
	for _, from := range []client.Reader{o.env.Client, o.env.Live} {
		var nodes v1alpha1.StorageNodeList
		if err := from.List(ctx, &nodes, client.InNamespace(o.op.Namespace)); err != nil {
			return fmt.Errorf("listing storage nodes: %w", err)
		}
		o.node = resolve(o.op, nodes.Items)
		if o.node != nil {
			o.runner.Target = o.node
			break
		}
	}
	return nil
}

// resolve finds the StorageNode that an operation names: by the name recorded earlier, else by its exact name, else by the long form.
func resolve(op *v1alpha1.StorageNodeOps, nodes []v1alpha1.StorageNode) *v1alpha1.StorageNode {
	for _, matches := range []func(v1alpha1.StorageNode) bool{
		func(n v1alpha1.StorageNode) bool {
			return n.Name == op.TargetName()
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

func (o *nodeOperation) onSameNode(other kinds.Operation) bool {
	op, ok := other.(*v1alpha1.StorageNodeOps)
	return ok && resolve(op, []v1alpha1.StorageNode{*o.node}) != nil
}

// findCluster returns the node's cluster, once both exist in the backend.
func (o *nodeOperation) findCluster(ctx context.Context) (*v1alpha1.StorageCluster, error) {
	const waiting = "waiting for the node"
	get := func(kind, name string, obj client.Object) error {
		err := o.env.Client.Get(ctx, client.ObjectKey{Namespace: o.op.Namespace, Name: name}, obj)
		if apierrors.IsNotFound(err) {
			return status.Blocked(waiting, fmt.Sprintf("its %s %s does not exist; apply it again", kind, name))
		}
		return err
	}
	set, cluster := &v1alpha1.StorageNodeSet{}, &v1alpha1.StorageCluster{}
	if err := get("StorageNodeSet", o.node.Spec.StorageNodeSetRef, set); err != nil {
		return nil, err
	}
	if err := get("StorageCluster", set.Spec.ClusterName, cluster); err != nil {
		return nil, err
	}
	if cluster.Status.UUID == "" || o.node.Status.UUID == "" {
		blocker := fmt.Sprintf("StorageNode %s has not joined the cluster yet; its Ready condition says why", o.node.Name)
		return nil, status.Blocked(waiting, blocker)
	}
	return cluster, nil
}
