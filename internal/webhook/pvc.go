package webhook

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// +kubebuilder:rbac:groups=storage.k8s.io,resources=storageclasses,verbs=get;list;watch

// clustersOf returns the clusters that may hold a PVC's volume. ours is false unless the volume
// is known to be simplyblock's.
func clustersOf(
	ctx context.Context,
	cache client.Reader,
	pvc *corev1.PersistentVolumeClaim,
) (clusters []v1alpha1.StorageCluster, ours bool) {
	id, ours := clusterID(ctx, cache, pvc)
	var list v1alpha1.StorageClusterList
	if !ours || cache.List(ctx, &list) != nil {
		return nil, ours
	}
	return slices.DeleteFunc(list.Items, func(c v1alpha1.StorageCluster) bool {
		isAnother := id != "" && c.Status.UUID != id
		return isAnother || c.Status.UUID == ""
	}), true
}

// clusterID returns the cluster that a PVC's PV or StorageClass names, or "" if the class names none.
func clusterID(ctx context.Context, cache client.Reader, pvc *corev1.PersistentVolumeClaim) (id string, ours bool) {
	var pv corev1.PersistentVolume
	if cache.Get(ctx, client.ObjectKey{Name: pvc.Spec.VolumeName}, &pv) == nil {
		handle, err := volumes.HandleOf(&pv)
		return handle.ClusterID, err == nil
	}
	var class storagev1.StorageClass
	if cache.Get(ctx, client.ObjectKey{Name: ptr.Deref(pvc.Spec.StorageClassName, "")}, &class) != nil {
		return "", false
	}
	id, _ = storage.ParseUUID(class.Parameters["cluster_id"])
	return id, class.Provisioner == v1alpha1.CSIDriver
}
