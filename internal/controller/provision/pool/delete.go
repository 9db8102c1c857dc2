package pool

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

const retainRemedy = "set spec.deletionPolicy to Retain to delete only this object"

// finalize returns nil once the object may go.
func (s *poolScope) finalize(ctx context.Context) error {
	pool := s.pool
	if !controllerutil.ContainsFinalizer(pool, v1alpha1.FinalizerPool) {
		return nil
	}
	class, err := readClass(ctx, s.Live, manifest.StorageClass(pool, ""))
	if class != nil {
		err = s.deleteClass(ctx, class)
	}
	if err != nil && !status.HasReason(err, v1alpha1.ReasonConflict) {
		return err
	}
	if err := s.deleteOrRetain(ctx, pool); err != nil {
		return err
	}
	// Without the label, a pod of a volume that stays could never be scheduled again.
	if required, err := s.labelRequired(ctx, pool); err != nil || required {
		return err
	}
	workers, err := topology.ReadWorkers(ctx, s.Client)
	if err != nil {
		return err
	}
	return s.labelWorkers(ctx, pool, workers, nil)
}

// deleteOrRetain deletes the backend's pool if the policy says so and it is empty. Otherwise it says
// what stays behind.
func (s *poolScope) deleteOrRetain(ctx context.Context, pool *v1alpha1.StoragePool) error {
	if pool.Status.UUID == "" {
		return nil
	}
	retained := func(detail string) error {
		log.FromContext(ctx).Info("Leaving the pool in the backend", "deletionPolicy", pool.Spec.DeletionPolicy, "detail", detail)
		s.Events.Emit(status.Event{
			Reason: v1alpha1.ReasonRetained, Message: "the backend keeps the pool, and applying it again takes it back; " + detail,
		}, pool)
		return nil
	}
	cluster, err := topology.ReadCluster(ctx, s.Client, pool.Namespace, pool.Spec.ClusterName)
	if err != nil {
		return retained("its StorageCluster is gone")
	}
	destroy := pool.Spec.DeletionPolicy == v1alpha1.DeletionDelete
	state, err := s.Observer.Read(ctx, cluster, observer.Snapshots)
	switch {
	case simplyblock.IsNotFound(err):
		return nil
	case err != nil && destroy:
		return status.Waiting(v1alpha1.ReasonBackendUnavailable, "reading the backend: %v; wait, or %s", err, retainRemedy)
	case err != nil:
		return retained("its contents could not be read")
	}
	if _, exists := state.Pool(pool.Status.UUID); !exists {
		return nil
	}
	switch items := contents(state, pool.Status.UUID); {
	case len(items) > 0 && destroy:
		return status.Stalled(v1alpha1.ReasonNotEmpty, "the pool still holds %s; delete them, or %s", prose.Join(items, ", "), retainRemedy)
	case len(items) > 0:
		return retained("it holds " + prose.Join(items, ", "))
	case !destroy:
		return retained("it is empty")
	}
	log.FromContext(ctx).Info("Deleting the backend's pool", "reason", "deletionPolicy is Delete, and it is empty")
	if err := s.backend.DeletePool(ctx, cluster.Status.UUID, pool.Status.UUID); err != nil && !simplyblock.IsNotFound(err) {
		return status.BackendError("deleting the pool", err)
	}
	return nil
}

// contents names a pool's volumes and snapshots. The backend itself would delete a pool that still has snapshots.
func contents(state *storage.State, pool string) []string {
	var items []string
	for _, volume := range state.Volumes {
		if volume.PoolID == pool {
			items = append(items, "volume "+volume.Name)
		}
	}
	for _, snapshot := range state.Snapshots {
		if snapshot.PoolID == pool {
			items = append(items, "snapshot "+snapshot.Name)
		}
	}
	return items
}
