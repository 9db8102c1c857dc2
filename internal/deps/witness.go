package deps

import (
	"context"
	"fmt"
	"hash/maphash"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/internal/volumes"
)

var revisionSeed = maphash.MakeSeed()

// Witness tells the observer what Kubernetes knows of a cluster.
type Witness struct{ Cache client.Reader }

// BoundVolumes returns the volumes of a cluster's bound PVs, by the name of the PV.
func (w Witness) BoundVolumes(ctx context.Context, cluster *v1alpha1.StorageCluster) (map[string]storage.Handle, error) {
	var pvs corev1.PersistentVolumeList
	if err := w.Cache.List(ctx, &pvs, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing PVs: %w", err)
	}
	bound := map[string]storage.Handle{}
	for i := range pvs.Items {
		pv := &pvs.Items[i]
		if handle, err := volumes.HandleOf(pv); err == nil && handle.ClusterID == cluster.Status.UUID && pv.Status.Phase == corev1.VolumeBound {
			bound[pv.Name] = handle
		}
	}
	return bound, nil
}

// PVRevision returns a number that changes whenever any PV does.
func (w Witness) PVRevision(ctx context.Context) (revision uint64) {
	var pvs corev1.PersistentVolumeList
	_ = w.Cache.List(ctx, &pvs, client.UnsafeDisableDeepCopy) // A failure looks like a change, and BoundVolumes then reports it.
	for i := range pvs.Items {
		revision += maphash.String(revisionSeed, pvs.Items[i].ResourceVersion)
	}
	return revision
}

// PVCOf returns the namespace/name of a volume's PVC, or "".
func (w Witness) PVCOf(ctx context.Context, volume storage.Volume) string {
	// The name is only for messages, so they can do without it.
	if pvcs, _ := volumes.PVCsOf(ctx, w.Cache, []storage.Volume{volume}); len(pvcs) > 0 {
		return pvcs[0].String()
	}
	return ""
}

// NodesOnDownWorkers returns the UUIDs of the nodes whose worker is not Ready, or is gone.
func (w Witness) NodesOnDownWorkers(ctx context.Context, cluster *v1alpha1.StorageCluster, state *storage.State) ([]string, error) {
	workers, err := topology.StorageWorkers(ctx, w.Cache, cluster, state)
	var nodes []string
	for _, worker := range workers {
		if worker.Node == nil || !topology.WorkerReady(worker.Node) {
			nodes = append(nodes, worker.Nodes...)
		}
	}
	return nodes, err
}
