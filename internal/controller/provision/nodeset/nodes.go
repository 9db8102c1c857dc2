package nodeset

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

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

// syncNodes gives every listed slot its StorageNode, and deletes unlisted ones that were never added.
func (s *setScope) syncNodes(ctx context.Context) error {
	for _, slot := range s.vacant() {
		node := newNode(s.set, slot, s.nodes)
		switch err := s.Client.Create(ctx, node); {
		case err == nil:
			log.FromContext(ctx).Info("Created a StorageNode", "storageNode", node.Name, "worker", slot.Worker, "slot", slot.Index)
		case !apierrors.IsAlreadyExists(err):
			return fmt.Errorf("creating the StorageNode of worker %s: %w", slot.Worker, err)
		}
	}
	for _, node := range s.nodes {
		if err := s.syncNode(ctx, node); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("updating StorageNode %s: %w", node.Name, err)
		}
	}
	return nil
}

func (s *setScope) syncNode(ctx context.Context, node *v1alpha1.StorageNode) error {
	if s.unwanted(node) {
		log.FromContext(ctx).Info("Deleting a StorageNode", "storageNode", node.Name, "reason", "it is not listed, and was never added")
		return s.Client.Delete(ctx, node, client.Preconditions{ResourceVersion: &node.ResourceVersion})
	}
	before := node.DeepCopy()
	syncFromSet(s.set, node)
	if equality.Semantic.DeepEqual(node, before) {
		return nil
	}
	return s.Client.Patch(ctx, node, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// unwanted reports whether the set made the node for a slot that it no longer lists, and the
// backend knows nothing of it.
func (s *setScope) unwanted(node *v1alpha1.StorageNode) bool {
	return metav1.IsControlledBy(node, s.set) && !listed(s.set, node) && node.Status.UUID == "" && !topology.Adding(node)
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
			StorageNodeSetRef: set.Name, WorkerNode: slot.Worker, SocketID: slot.Socket, NodeIndex: &slot.NodeIndex,
			SocketIndex: &slot.Index,
		},
	}
	taken := func(other *v1alpha1.StorageNode) bool { return other.Name == node.Name }
	for salt := 0; salt == 0 || slices.ContainsFunc(existing, taken); salt++ {
		suffix := manifest.Fingerprint(fmt.Sprintf("%s/%s/%d/%d", set.Name, slot.Worker, slot.Index, salt))[:suffixLength]
		node.Name = clip(set.Name, maxName-suffixLength-1) + "-" + suffix
	}
	syncFromSet(set, node)
	return node
}

// syncFromSet gives a node its labels, the record of its workers, and its entry of nodeConfigs.
func syncFromSet(set *v1alpha1.StorageNodeSet, node *v1alpha1.StorageNode) {
	metav1.SetMetaDataLabel(&node.ObjectMeta, labelNodeSet, set.Name)
	if metav1.IsControlledBy(node, set) || node.Status.UUID != "" {
		// Until then, a hand-made node's worker may be any text.
		metav1.SetMetaDataLabel(&node.ObjectMeta, labelNodeWorker, clip(node.Spec.WorkerNode, maxName))
	}
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, v1alpha1.AnnotationWorkers, strings.Join(topology.WorkersOf(node), ","))
	// The set does not edit a hand-made node's spec, nor that of a node which it no longer lists.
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
