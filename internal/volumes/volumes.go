// Package volumes links the backend's volumes to their PVs, their PVCs and the pods that use them.
package volumes

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

// +kubebuilder:rbac:groups="",resources=persistentvolumes;persistentvolumeclaims;pods,verbs=get;list;watch

const (
	volumeIndex = "ballast.volume"
	pvcIndex    = "ballast.claim"
	hintIndex   = "ballast.hint"
)

// Index adds the cache indexes that this package's lookups need.
func Index(ctx context.Context, indexer client.FieldIndexer) error {
	return errors.Join(
		indexer.IndexField(ctx, &corev1.PersistentVolume{}, volumeIndex, func(obj client.Object) []string {
			if pv, ok := obj.(*corev1.PersistentVolume); ok {
				if handle, err := HandleOf(pv); err == nil {
					return []string{handle.VolumeID}
				}
			}
			return nil
		}),
		indexer.IndexField(ctx, &corev1.PersistentVolumeClaim{}, hintIndex, OpenHint),
		indexer.IndexField(ctx, &corev1.Pod{}, pvcIndex, func(obj client.Object) []string {
			if pod, ok := obj.(*corev1.Pod); ok {
				return NamesIn(pod)
			}
			return nil
		}),
	)
}

// HandleOf returns the backend's volume behind a PV.
func HandleOf(pv *corev1.PersistentVolume) (storage.Handle, error) {
	switch csi := pv.Spec.CSI; {
	case csi == nil:
		return storage.Handle{}, fmt.Errorf("PV %s is not a CSI volume, so not one of %s", pv.Name, v1alpha1.CSIDriver)
	case csi.Driver != v1alpha1.CSIDriver:
		return storage.Handle{}, fmt.Errorf("PV %s belongs to driver %s, not %s", pv.Name, csi.Driver, v1alpha1.CSIDriver)
	}
	return storage.ParseHandle(pv.Spec.CSI.VolumeHandle)
}

// IDOfPV returns the UUID of the volume behind the named PV, or "" if the cache has no such PV of simplyblock's.
func IDOfPV(ctx context.Context, cache client.Reader, name string) string {
	var pv corev1.PersistentVolume
	if cache.Get(ctx, client.ObjectKey{Name: name}, &pv) != nil {
		return ""
	}
	handle, _ := HandleOf(&pv)
	return handle.VolumeID
}

// PVs returns the PVs of a volume from the cache: usually one, but nothing forbids more.
func PVs(ctx context.Context, cache client.Reader, volumeID string) ([]corev1.PersistentVolume, error) {
	var pvs corev1.PersistentVolumeList
	if err := cache.List(ctx, &pvs, client.MatchingFields{volumeIndex: volumeID}); err != nil {
		return nil, fmt.Errorf("finding the PV of volume %s: %w", volumeID, err)
	}
	return pvs.Items, nil
}

// PVCsOf returns the PVCs that are bound to the volumes, from the cache.
func PVCsOf(ctx context.Context, cache client.Reader, volumes []storage.Volume) ([]client.ObjectKey, error) {
	var keys []client.ObjectKey
	for _, volume := range volumes {
		pvs, err := PVs(ctx, cache, volume.ID)
		if err != nil {
			return nil, err
		}
		for _, pv := range pvs {
			if ref := pv.Spec.ClaimRef; ref != nil {
				keys = append(keys, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name})
			}
		}
	}
	return keys, nil
}
