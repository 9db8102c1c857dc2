package volumes

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

// OpenHint returns the node that a PVC's placement hint names, while the PVC awaits its volume.
func OpenHint(obj client.Object) []string {
	pvc, ok := obj.(*corev1.PersistentVolumeClaim)
	if !ok || pvc.Spec.VolumeName != "" {
		return nil
	}
	if node, ok := storage.ParseUUID(pvc.Annotations[v1alpha1.AnnotationPlacementHint]); ok {
		return []string{node}
	}
	return nil
}

// HintedAt returns the PVCs that await a volume on the node. They are the cache's own, so copy
// one before changing it.
func HintedAt(ctx context.Context, cache client.Reader, node string) ([]corev1.PersistentVolumeClaim, error) {
	var pvcs corev1.PersistentVolumeClaimList
	if err := cache.List(ctx, &pvcs, client.MatchingFields{hintIndex: node}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("finding the PVCs with a hint at node %s: %w", node, err)
	}
	return pvcs.Items, nil
}
