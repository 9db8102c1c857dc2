package nodeset

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/topology"
)

const (
	labelNodeSet    = "storage.simplyblock.io/storagenodeset"
	labelNodeWorker = "storage.simplyblock.io/worker"
	maxName         = 63
	suffixLength    = 6
)

// syncNodes gives every listed slot its StorageNode, and takes back those that never got anywhere.
func (p *pass) syncNodes(ctx context.Context) error {
	for _, slot := range p.vacant() {
		node := newNode(p.set, slot, p.nodes)
		if err := p.Client.Create(ctx, node); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("creating the StorageNode of worker %s: %w", slot.Worker, err)
		}
	}
	for _, node := range p.nodes {
		var err error
		before := node.DeepCopy()
		if p.unwanted(node) {
			err = p.Client.Delete(ctx, node, client.Preconditions{ResourceVersion: &node.ResourceVersion})
		} else if dress(p.set, node); !equality.Semantic.DeepEqual(node, before) {
			err = p.Client.Patch(ctx, node, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
		}
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("updating StorageNode %s: %w", node.Name, err)
		}
	}
	return nil
}

// unwanted reports whether the set made the node for a slot that it no longer lists, and the
// backend knows nothing of it.
func (p *pass) unwanted(node *v1alpha1.StorageNode) bool {
	return metav1.IsControlledBy(node, p.set) && !listed(p.set, node) && node.Status.UUID == "" && !topology.Adding(node)
}

func listed(set *v1alpha1.StorageNodeSet, node *v1alpha1.StorageNode) bool {
	worker := node.Spec.WorkerNode
	return slices.Contains(set.Spec.WorkerNodes, worker) && int(topology.Index(node)) < len(topology.Slots(set, worker))
}

// newNode derives the name from the slot, so that a stale cache cannot make twins, and so that
// references to it hold when everything is deleted and applied again.
func newNode(set *v1alpha1.StorageNodeSet, slot topology.Slot, existing []*v1alpha1.StorageNode) *v1alpha1.StorageNode {
	node := &v1alpha1.StorageNode{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       set.Namespace,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, v1alpha1.GroupVersion.WithKind("StorageNodeSet"))},
		},
		Spec: v1alpha1.StorageNodeSpec{
			StorageNodeSetRef: set.Name, WorkerNode: slot.Worker, SocketID: slot.Socket, NodeIndex: &slot.NodeIndex, SocketIndex: &slot.Index,
		},
	}
	taken := func(other *v1alpha1.StorageNode) bool { return other.Name == node.Name }
	for salt := 0; salt == 0 || slices.ContainsFunc(existing, taken); salt++ {
		suffix := manifest.Fingerprint(fmt.Sprintf("%s/%s/%d/%d", set.Name, slot.Worker, slot.Index, salt))[:suffixLength]
		node.Name = clip(set.Name, maxName-suffixLength-1) + "-" + suffix
	}
	dress(set, node)
	return node
}

// dress gives a node its labels, the record of its workers, and its entry of nodeConfigs.
func dress(set *v1alpha1.StorageNodeSet, node *v1alpha1.StorageNode) {
	metav1.SetMetaDataLabel(&node.ObjectMeta, labelNodeSet, set.Name)
	if metav1.IsControlledBy(node, set) || node.Status.UUID != "" {
		// Until then, a hand-made node's worker may be any text.
		metav1.SetMetaDataLabel(&node.ObjectMeta, labelNodeWorker, clip(node.Spec.WorkerNode, maxName))
	}
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, v1alpha1.AnnotationWorkers, strings.Join(topology.WorkersOf(node), ","))
	// A hand-made node's spec is its author's. That of a dropped worker keeps what it runs with.
	if !metav1.IsControlledBy(node, set) || !listed(set, node) {
		return
	}
	if overrides, ok := set.Spec.NodeConfigs[node.Spec.WorkerNode]; ok {
		node.Spec.Overrides = overrides.DeepCopy()
		node.Annotations[v1alpha1.AnnotationOverridesFromSet] = "true"
	} else if metav1.HasAnnotation(node.ObjectMeta, v1alpha1.AnnotationOverridesFromSet) {
		node.Spec.Overrides = nil
		delete(node.Annotations, v1alpha1.AnnotationOverridesFromSet)
	}
}

func clip(name string, limit int) string {
	return strings.TrimRight(name[:min(len(name), limit)], ".-")
}
