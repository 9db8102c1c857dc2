package topology

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Slot is the place of one storage node on a worker.
type Slot struct {
	Worker, Socket string
	// NodeIndex counts within the socket; Index, within the worker.
	NodeIndex, Index int32
}

// Slots returns the places that a set configures on a worker.
func Slots(set *v1alpha1.StorageNodeSet, worker string) []Slot {
	sockets := set.Spec.SocketsToUse
	if len(sockets) == 0 {
		sockets = []string{"0"}
	}
	var slots []Slot
	var index int32
	for _, socket := range sockets {
		// Validation refuses other counts. The bounds keep a wild one from exhausting memory.
		for nodeIndex := range min(max(ptr.Deref(set.Spec.NodesPerSocket, 1), 1), 2) {
			slots = append(slots, Slot{Worker: worker, Socket: socket, NodeIndex: nodeIndex, Index: index})
			index++
		}
	}
	return slots
}

// Vacant returns the slots of the listed workers that have no StorageNode, and never had one that
// was relocated to another worker. A slot beside a relocated node is kept for its sibling.
func Vacant(set *v1alpha1.StorageNodeSet, nodes []*v1alpha1.StorageNode) []Slot {
	taken := map[Slot]bool{}
	for _, node := range nodes {
		if node.Spec.StorageNodeSetRef == set.Name {
			for _, worker := range WorkersOf(node) {
				taken[Slot{Worker: worker, Index: Index(node)}] = true
			}
			for _, sibling := range relocatedSiblings(node, nodes) {
				taken[Slot{Worker: sibling.Spec.WorkerNode, Index: Index(node)}] = true
			}
		}
	}
	var vacant []Slot
	for _, worker := range set.Spec.WorkerNodes {
		for _, slot := range Slots(set, worker) {
			if !taken[Slot{Worker: worker, Index: slot.Index}] {
				vacant = append(vacant, slot)
			}
		}
	}
	return vacant
}

// Index is a node's slot on its worker.
func Index(node *v1alpha1.StorageNode) int32 { return ptr.Deref(node.Spec.SocketIndex, 0) }

// WorkersOf returns every worker that the node has been on, its present one included.
func WorkersOf(node *v1alpha1.StorageNode) []string {
	workers := strings.FieldsFunc(node.Annotations[v1alpha1.AnnotationWorkers], func(r rune) bool { return r == ',' })
	if !slices.Contains(workers, node.Spec.WorkerNode) {
		workers = append(workers, node.Spec.WorkerNode)
	}
	return workers
}

// Retired reports whether the backend has removed the node.
func Retired(node *v1alpha1.StorageNode) bool {
	return node.Status.Status == string(storage.NodeRemoved)
}

// Adding reports whether the backend may be working on a request to make the node.
func Adding(node *v1alpha1.StorageNode) bool {
	requested := node.Status.PostedAt != nil // simplyblock's operator records a request in postedAt alone.
	if add := node.Status.Add; add != nil {
		requested = !add.Failed
	}
	underWay := requested || node.Status.Status == string(storage.NodeInCreation)
	return underWay && node.Status.UUID == ""
}

// WorkerIP returns a worker's internal IPv4 address, which the backend knows its nodes by.
func WorkerIP(worker *corev1.Node) string {
	if worker == nil {
		return ""
	}
	for _, address := range worker.Status.Addresses {
		if ip, err := netip.ParseAddr(address.Address); err == nil && ip.Is4() && address.Type == corev1.NodeInternalIP {
			return address.Address
		}
	}
	return ""
}

// NodeInventory is a namespace's sets, by name, and its StorageNodes. These are ordered by worker and
// slot; of two in one slot, the one with a UUID, or else the older, comes first.
type NodeInventory struct {
	Sets  map[string]*v1alpha1.StorageNodeSet
	Nodes []*v1alpha1.StorageNode
}

// ReadNodeInventory lists the sets and nodes of a namespace.
func ReadNodeInventory(ctx context.Context, reader client.Reader, namespace string) (NodeInventory, error) {
	var sets v1alpha1.StorageNodeSetList
	if err := reader.List(ctx, &sets, client.InNamespace(namespace)); err != nil {
		return NodeInventory{}, fmt.Errorf("listing StorageNodeSets: %w", err)
	}
	var nodes v1alpha1.StorageNodeList
	if err := reader.List(ctx, &nodes, client.InNamespace(namespace)); err != nil {
		return NodeInventory{}, fmt.Errorf("listing StorageNodes: %w", err)
	}
	inventory := NodeInventory{Sets: map[string]*v1alpha1.StorageNodeSet{}}
	for i := range sets.Items {
		inventory.Sets[sets.Items[i].Name] = &sets.Items[i]
	}
	for i := range nodes.Items {
		inventory.Nodes = append(inventory.Nodes, &nodes.Items[i])
	}
	slices.SortFunc(inventory.Nodes, func(a, b *v1alpha1.StorageNode) int {
		return cmp.Or(
			cmp.Compare(a.Spec.WorkerNode, b.Spec.WorkerNode), cmp.Compare(Index(a), Index(b)),
			cmp.Compare(len(b.Status.UUID), len(a.Status.UUID)),
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return inventory, nil
}

// InCluster returns the nodes whose set names the cluster. The empty name gives those without a set.
func (r NodeInventory) InCluster(cluster string) []*v1alpha1.StorageNode {
	return slices.DeleteFunc(slices.Clone(r.Nodes), func(node *v1alpha1.StorageNode) bool {
		if set := r.Sets[node.Spec.StorageNodeSetRef]; set != nil {
			return set.Spec.ClusterName != cluster
		}
		return cluster != ""
	})
}

// InSet returns the nodes of one set.
func (r NodeInventory) InSet(set string) []*v1alpha1.StorageNode {
	return slices.DeleteFunc(slices.Clone(r.Nodes), func(node *v1alpha1.StorageNode) bool { return node.Spec.StorageNodeSetRef != set })
}

// ReadWorkers lists the Kubernetes Nodes, by name. They are the cache's own: copy before changing.
func ReadWorkers(ctx context.Context, reader client.Reader) (map[string]*corev1.Node, error) {
	var list corev1.NodeList
	if err := reader.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing workers: %w", err)
	}
	workers := make(map[string]*corev1.Node, len(list.Items))
	for i := range list.Items {
		workers[list.Items[i].Name] = &list.Items[i]
	}
	return workers, nil
}

// ReadCluster returns a StorageCluster that has a UUID, or an error that says why there is none.
func ReadCluster(ctx context.Context, reader client.Reader, namespace, name string) (*v1alpha1.StorageCluster, error) {
	cluster := &v1alpha1.StorageCluster{}
	switch err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, cluster); {
	case client.IgnoreNotFound(err) != nil:
		return nil, fmt.Errorf("reading StorageCluster %s: %w", name, err)
	case err != nil:
		return nil, status.Waiting(
			v1alpha1.ReasonInvalidCluster,
			"spec.clusterName: namespace %s has no StorageCluster %q; create it, or correct the name",
			namespace,
			name,
		)
	case cluster.Status.UUID == "":
		return nil, status.Waiting(
			v1alpha1.ReasonProgressing,
			"waiting for StorageCluster %s to be created in the backend; its status says more",
			name,
		)
	}
	return cluster, nil
}
