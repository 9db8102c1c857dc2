package pool

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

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
func (r *Reconciler) finalize(ctx context.Context, pool *v1alpha1.StoragePool) error {
	if !controllerutil.ContainsFinalizer(pool, v1alpha1.FinalizerPool) {
		return nil
	}
	class, err := readClass(ctx, r.Live, manifest.StorageClass(pool, ""))
	if class != nil {
		err = r.deleteClass(ctx, class)
	}
	if err != nil && !status.HasReason(err, v1alpha1.ReasonConflict) {
		return err
	}
	if err := r.leaveBackend(ctx, pool); err != nil {
		return err
	}
	// Without the label, a pod of a volume that stays could never be scheduled again.
	if required, err := r.labelRequired(ctx, pool); err != nil || required {
		return err
	}
	workers, err := topology.ReadWorkers(ctx, r.Client)
	if err != nil {
		return err
	}
	return r.labelWorkers(ctx, pool, workers, nil)
}

// leaveBackend deletes the backend's pool if the policy says so and it is empty. Otherwise it says
// what stays behind.
func (r *Reconciler) leaveBackend(ctx context.Context, pool *v1alpha1.StoragePool) error {
	if pool.Status.UUID == "" {
		return nil
	}
	retained := func(detail string) error {
		r.Events.Emit(status.Event{
			Reason: v1alpha1.ReasonRetained, Message: "the backend keeps the pool, and applying it again takes it back; " + detail,
		}, pool)
		return nil
	}
	cluster, err := topology.ReadCluster(ctx, r.Client, pool.Namespace, pool.Spec.ClusterName)
	if err != nil {
		return retained("its StorageCluster is gone")
	}
	destroy := pool.Spec.DeletionPolicy == v1alpha1.DeletionDelete
	state, err := r.Observer.Read(ctx, cluster, observer.Snapshots)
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
	switch held := contents(state, pool.Status.UUID); {
	case len(held) > 0 && destroy:
		return status.Stalled(v1alpha1.ReasonNotEmpty, "the pool still holds %s; delete them, or %s", prose.Join(held, ", "), retainRemedy)
	case len(held) > 0:
		return retained("it holds " + prose.Join(held, ", "))
	case !destroy:
		return retained("it is empty")
	}
	if err := r.Backend.DeletePool(ctx, cluster.Status.UUID, pool.Status.UUID); err != nil && !simplyblock.IsNotFound(err) {
		return status.BackendError("deleting the pool", err)
	}
	return nil
}

// contents includes snapshots, which the backend would delete a pool over.
func contents(state *storage.State, pool string) []string {
	var held []string
	for _, volume := range state.Volumes {
		if volume.PoolID == pool {
			held = append(held, "volume "+volume.Name)
		}
	}
	for _, snapshot := range state.Snapshots {
		if snapshot.PoolID == pool {
			held = append(held, "snapshot "+snapshot.Name)
		}
	}
	return held
}
