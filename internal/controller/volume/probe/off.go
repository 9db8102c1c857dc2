package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes/pathjob"
)

// switchOff removes the Jobs, the measurements, the volumes and their pool. Baselines stay.
func (s *clusterScope) switchOff(ctx context.Context) (err error) {
	for i := range s.jobs {
		err = errors.Join(err, pathjob.DeleteOne(ctx, s.Client, &s.jobs[i]))
	}
	for i := range s.nodes {
		node := &s.nodes[i]
		before := node.DeepCopy()
		node.Status.LatencyMetrics = baselineOnly(node.Status.LatencyMetrics)
		meta.RemoveStatusCondition(&node.Status.Conditions, v1alpha1.ConditionLatencyProbes)
		err = errors.Join(err, client.IgnoreNotFound(status.SaveStatus(ctx, s.Client, node, before)))
	}
	if err != nil {
		return err
	}
	switch gone, err := s.deleteVolumes(ctx); {
	case err != nil:
		s.mark(false, v1alpha1.ReasonFailed, "switching off: "+err.Error())
	case !gone || len(s.jobs) > 0:
		s.mark(false, v1alpha1.ReasonProgressing, "switching off: deleting the Jobs and the benchmark volumes")
	default:
		meta.RemoveStatusCondition(&s.cluster.Status.Conditions, v1alpha1.ConditionLatencyProbes)
		return nil
	}
	s.writer.RequeueAfter(s.Timing.Retry)
	return nil
}

// deleteVolumes deletes the benchmark volumes and their pool, and reports whether they are gone. It keeps whatever
// somebody else has put in the pool.
func (s *clusterScope) deleteVolumes(ctx context.Context) (gone bool, err error) {
	if s.state, err = s.Observer.Read(ctx, s.cluster, observer.Snapshots); err != nil {
		return false, fmt.Errorf("reading the volumes: %w", err)
	}
	gone = true
	for _, volume := range s.state.VolumesWhere(isBenchmark) {
		used, pvErr := s.inUse(ctx, volume)
		if pvErr != nil {
			return false, pvErr
		}
		gone = gone && used
		if !used && !volume.Deleting {
			log.FromContext(ctx).Info("Deleting a benchmark volume", "volume", volume.ID, "reason", "probes are switched off")
			err = errors.Join(err, s.backend.DeleteVolume(ctx, s.cluster.Status.UUID, volume.PoolID, volume.ID))
		}
	}
	if !gone {
		return false, err
	}
	return true, s.deletePool(ctx)
}

func (s *clusterScope) deletePool(ctx context.Context) error {
	pool, found := s.state.Pool(storage.ProbePool)
	if !found || slices.ContainsFunc(s.state.Volumes, func(v storage.Volume) bool { return v.PoolID == pool.ID }) ||
		slices.ContainsFunc(s.state.Snapshots, func(snapshot storage.Snapshot) bool { return snapshot.PoolID == pool.ID }) {
		return nil
	}
	var declared v1alpha1.StoragePool
	if err := s.Client.Get(ctx, client.ObjectKey{Namespace: s.cluster.Namespace, Name: storage.ProbePool},
		&declared); client.IgnoreNotFound(
		err,
	) != nil {
		return fmt.Errorf("looking for StoragePool %s: %w", storage.ProbePool, err)
	}
	if declared.Spec.ClusterName == s.cluster.Name {
		return nil
	}
	return s.backend.DeletePool(ctx, s.cluster.Status.UUID, pool.ID)
}
