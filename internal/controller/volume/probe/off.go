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
func (p *pass) switchOff(ctx context.Context) (err error) {
	for i := range p.jobs {
		err = errors.Join(err, pathjob.DeleteOne(ctx, p.Client, &p.jobs[i]))
	}
	for i := range p.nodes {
		node := &p.nodes[i]
		before := node.DeepCopy()
		node.Status.LatencyMetrics = baselineOnly(node.Status.LatencyMetrics)
		meta.RemoveStatusCondition(&node.Status.Conditions, v1alpha1.ConditionLatencyProbes)
		err = errors.Join(err, client.IgnoreNotFound(status.SaveStatus(ctx, p.Client, node, before)))
	}
	if err != nil {
		return err
	}
	switch gone, err := p.deleteVolumes(ctx); {
	case err != nil:
		p.mark(false, v1alpha1.ReasonFailed, "switching off: "+err.Error())
	case !gone || len(p.jobs) > 0:
		p.mark(false, v1alpha1.ReasonProgressing, "switching off: deleting the Jobs and the benchmark volumes")
	default:
		meta.RemoveStatusCondition(&p.cluster.Status.Conditions, v1alpha1.ConditionLatencyProbes)
		return nil
	}
	p.writer.RequeueAfter(p.Timing.Retry)
	return nil
}

// deleteVolumes deletes the benchmark volumes and their pool, and reports whether they are gone. It keeps whatever
// somebody else has put in the pool.
func (p *pass) deleteVolumes(ctx context.Context) (gone bool, err error) {
	if p.state, err = p.Observer.Read(ctx, p.cluster, observer.Snapshots); err != nil {
		return false, fmt.Errorf("reading the volumes: %w", err)
	}
	gone = true
	for _, volume := range p.state.VolumesWhere(isBenchmark) {
		used, pvErr := p.inUse(ctx, volume)
		if pvErr != nil {
			return false, pvErr
		}
		gone = gone && used
		if !used && !volume.Deleting {
			log.FromContext(ctx).Info("Deleting a benchmark volume", "volume", volume.ID, "reason", "probes are switched off")
			err = errors.Join(err, p.backend.DeleteVolume(ctx, p.cluster.Status.UUID, volume.PoolID, volume.ID))
		}
	}
	if !gone {
		return false, err
	}
	return true, p.deletePool(ctx)
}

func (p *pass) deletePool(ctx context.Context) error {
	pool, found := p.state.Pool(storage.ProbePool)
	if !found || slices.ContainsFunc(p.state.Volumes, func(v storage.Volume) bool { return v.PoolID == pool.ID }) ||
		slices.ContainsFunc(p.state.Snapshots, func(s storage.Snapshot) bool { return s.PoolID == pool.ID }) {
		return nil
	}
	var declared v1alpha1.StoragePool
	if err := p.Client.Get(
		ctx,
		client.ObjectKey{Namespace: p.cluster.Namespace, Name: storage.ProbePool},
		&declared,
	); client.IgnoreNotFound(
		err,
	) != nil {
		return fmt.Errorf("looking for StoragePool %s: %w", storage.ProbePool, err)
	}
	if declared.Spec.ClusterName == p.cluster.Name {
		return nil
	}
	return p.backend.DeletePool(ctx, p.cluster.Status.UUID, pool.ID)
}
