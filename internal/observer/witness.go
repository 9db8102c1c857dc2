package observer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Witness is Kubernetes, as a second source to check the backend's answers against.
type Witness interface {
	// BoundVolumes returns the volumes of a cluster's bound PVs, by the name of the PV.
	BoundVolumes(ctx context.Context, cluster *v1alpha1.StorageCluster) (map[string]storage.Handle, error)
	// PVRevision returns a number that changes whenever any PV does.
	PVRevision(ctx context.Context) uint64
	// PVCOf returns the namespace/name of a volume's PVC, or "".
	PVCOf(ctx context.Context, volume storage.Volume) string
	// NodesOnDownWorkers returns the UUIDs of the nodes whose worker is not Ready, or is gone.
	NodesOnDownWorkers(ctx context.Context, cluster *v1alpha1.StorageCluster, state *storage.State) ([]string, error)
}

// markDownWorkers sets WorkerDown. A quick poll looks only while some worker is known to be down, or a node is
// suspended and may have to be resumed at once. No grant rests on such a poll.
func (r reader) markDownWorkers(ctx context.Context, state, previous *storage.State, scope Scope) error {
	urgent := slices.ContainsFunc(previous.Nodes, func(n storage.Node) bool { return n.WorkerDown || n.Status == storage.NodeSuspended })
	if !urgent && !scope.covers(workerChecks) {
		return nil
	}
	down, err := r.witness.NodesOnDownWorkers(ctx, r.object, state)
	for i := range state.Nodes {
		state.Nodes[i].WorkerDown = slices.Contains(down, state.Nodes[i].ID)
	}
	return err
}

// checkUnlisted asks for each bound volume that the lists lack. If the backend has it, the lists were wrong, and the read fails.
// The PVs must have been read before the lists, so that none is newer than they are.
func (r reader) checkUnlisted(ctx context.Context, state *storage.State, bound map[string]storage.Handle, scope Scope) error {
	listed := sets.New[string]()
	for _, volume := range state.Volumes {
		listed.Insert(volume.ID)
	}
	maps.DeleteFunc(bound, func(_ string, handle storage.Handle) bool { return listed.Has(handle.VolumeID) })
	knownGone := sets.New(state.Vanished...)
	state.Vanished = slices.Sorted(maps.Keys(bound))
	for _, pv := range state.Vanished {
		pool, named := poolID(state, bound[pv].Pool)
		if !named || knownGone.Has(pv) && !scope.covers(doubleChecks) {
			continue
		}
		switch _, err := r.backend.Volume(ctx, r.cluster, pool, bound[pv].VolumeID); {
		case err == nil:
			return fmt.Errorf("the backend's lists are incomplete: they lack the volume of PV %s, which exists", pv)
		case !simplyblock.IsNotFound(err):
			return fmt.Errorf("looking for the volume of PV %s, which the backend's lists lack: %w", pv, err)
		}
	}
	return nil
}

// poolID resolves the pool of a volume handle, which older drivers gave by name.
func poolID(state *storage.State, ref string) (string, bool) {
	if pool, listed := state.Pool(ref); listed {
		return pool.ID, true
	}
	return storage.ParseUUID(ref)
}
