package pin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// world is what Kubernetes holds about one cluster's pins.
type world struct {
	cluster *v1alpha1.StorageCluster
	// pvcs are in the order of their PVs' names, and claims in the same.
	pvcs   []*corev1.PersistentVolumeClaim
	claims []placement.PinnedPVC
	// requests are the migrations that were made for pins, by name.
	requests map[string]*v1alpha1.VolumeMigration
	work     placement.PinWork
}

// gather reads migrations and operations through from. PVCs and PVs always come from the cache.
func (r *Reconciler) gather(ctx context.Context, from client.Reader, cluster *v1alpha1.StorageCluster) (world, error) {
	w := world{
		cluster:  cluster,
		requests: map[string]*v1alpha1.VolumeMigration{},
		work:     placement.PinWork{Leaving: sets.New[string](), Moving: sets.New[string]()},
	}
	var pvcs corev1.PersistentVolumeClaimList
	if err := r.Client.List(ctx, &pvcs, client.MatchingFields{pinnedIndex: pinned}); err != nil {
		return w, fmt.Errorf("listing pinned PVCs: %w", err)
	}
	slices.SortFunc(pvcs.Items, func(a, b corev1.PersistentVolumeClaim) int {
		return strings.Compare(a.Spec.VolumeName, b.Spec.VolumeName)
	})
	for i := range pvcs.Items {
		pvc := &pvcs.Items[i]
		// Anyone can name another's PV in a PVC, which then stays unbound.
		if volume, owner := r.volumeOf(ctx, cluster, pvc.Spec.VolumeName); volume != "" && owner != nil && owner.UID == pvc.UID {
			w.pvcs = append(w.pvcs, pvc)
			w.claims = append(
				w.claims,
				placement.PinnedPVC{
					Volume:  volume,
					Pin:     volumes.Pins(pvc.Annotations).Preferred,
					Applied: pvc.Annotations[v1alpha1.AnnotationPinApplied],
				},
			)
		}
	}

	var migrations v1alpha1.VolumeMigrationList
	if err := from.List(ctx, &migrations, client.InNamespace(cluster.Namespace)); err != nil {
		return w, fmt.Errorf("listing volume migrations: %w", err)
	}
	for i := range migrations.Items {
		m := &migrations.Items[i]
		if m.Labels[v1alpha1.LabelPinnedPV] != "" && ownedBy(m, cluster) {
			w.requests[m.Name] = m
		}
		if !m.Status.Phase.Final() {
			volume, _ := r.volumeOf(ctx, cluster, m.Spec.PVName)
			w.work.Moving.Insert(volume)
		}
	}

	var ops v1alpha1.StorageNodeOpsList
	if err := from.List(ctx, &ops, client.InNamespace(cluster.Namespace)); err != nil {
		return w, fmt.Errorf("listing node operations: %w", err)
	}
	for _, op := range ops.Items {
		if op.Spec.Action == v1alpha1.ActionRemove && !op.Status.Phase.Final() {
			w.work.Leaving.Insert(op.Status.NodeUUID)
		}
	}
	return w, nil
}

// volumeOf returns the UUID of a PV's volume and the claim that it is bound to, or nothing unless
// it is one of the cluster's.
func (r *Reconciler) volumeOf(ctx context.Context, cluster *v1alpha1.StorageCluster, name string) (string, *corev1.ObjectReference) {
	var pv corev1.PersistentVolume
	if r.Client.Get(ctx, client.ObjectKey{Name: name}, &pv) != nil {
		return "", nil
	}
	if handle, err := volumes.HandleOf(&pv); err == nil && handle.ClusterID == cluster.Status.UUID {
		return handle.VolumeID, pv.Spec.ClaimRef
	}
	return "", nil
}
