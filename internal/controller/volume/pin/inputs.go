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
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// inputs is what Kubernetes holds about one cluster's pins.
type inputs struct {
	cluster *v1alpha1.StorageCluster
	// pvcs are sorted by the names of their PVs, and pins has one entry for each.
	pvcs []*corev1.PersistentVolumeClaim
	pins []placement.PinnedPVC
	// migrations are the migrations that were made for pins, by name.
	migrations map[string]*v1alpha1.VolumeMigration
	work       placement.PinWork
}

// gather reads migrations and operations through from. PVCs and PVs always come from the cache.
func (r *Reconciler) gather(ctx context.Context, from client.Reader, cluster *v1alpha1.StorageCluster) (inputs, error) {
	in := inputs{
		cluster:    cluster,
		migrations: map[string]*v1alpha1.VolumeMigration{},
		work:       placement.PinWork{Leaving: sets.New[string](), Migrating: sets.New[string]()},
	}
	var pvcs corev1.PersistentVolumeClaimList
	if err := r.Client.List(ctx, &pvcs, client.MatchingFields{pinnedIndex: pinned}); err != nil {
		return in, fmt.Errorf("listing pinned PVCs: %w", err)
	}
	slices.SortFunc(pvcs.Items, func(a, b corev1.PersistentVolumeClaim) int {
		return strings.Compare(a.Spec.VolumeName, b.Spec.VolumeName)
	})
	for i := range pvcs.Items {
		pvc := &pvcs.Items[i]
		// Anyone can name another's PV in a PVC, which then stays unbound.
		if volume, owner := r.volumeOf(ctx, cluster, pvc.Spec.VolumeName); volume != "" && owner != nil && owner.UID == pvc.UID {
			in.pvcs = append(in.pvcs, pvc)
			in.pins = append(
				in.pins,
				placement.PinnedPVC{
					Volume:  volume,
					Pin:     volumes.Pins(pvc.Annotations).Preferred,
					Applied: pvc.Annotations[v1alpha1.AnnotationPinApplied],
				},
			)
		}
	}

	// Without a pin, only the migrations that earlier pins have left matter. An evacuation makes many others.
	ofPins := client.HasLabels{v1alpha1.LabelPinnedPV}
	var list v1alpha1.VolumeMigrationList
	var err error
	if len(in.pins) == 0 {
		err = from.List(ctx, &list, client.InNamespace(cluster.Namespace), ofPins)
	} else {
		list.Items, err = kinds.ListMigrations(ctx, from, cluster.Namespace, ofPins)
	}
	if err != nil {
		return in, fmt.Errorf("looking for the migrations of pins: %w", err)
	}
	for i := range list.Items {
		m := &list.Items[i]
		if m.Labels[v1alpha1.LabelPinnedPV] != "" && ownedBy(m, cluster) {
			in.migrations[m.Name] = m
		}
		if !m.Status.Phase.Final() {
			volume, _ := r.volumeOf(ctx, cluster, m.Spec.PVName)
			in.work.Migrating.Insert(volume)
		}
	}

	var ops v1alpha1.StorageNodeOpsList
	if err := from.List(ctx, &ops, client.InNamespace(cluster.Namespace), kinds.Unfinished); err != nil {
		return in, fmt.Errorf("listing node operations: %w", err)
	}
	for _, op := range ops.Items {
		if op.Spec.Action == v1alpha1.ActionRemove {
			in.work.Leaving.Insert(op.Status.NodeUUID)
		}
	}
	return in, nil
}

// volumeOf returns the UUID of a PV's volume and the PVC that it is bound to. It returns nothing for a PV of another
// cluster.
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
