package cluster

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// finalize returns nil once the object may go.
func (r *Reconciler) finalize(ctx context.Context, cluster *v1alpha1.StorageCluster) error {
	if cluster.Status.UUID == "" || !controllerutil.ContainsFinalizer(cluster, v1alpha1.FinalizerCluster) {
		return nil
	}
	if err := r.endFolds(ctx, cluster); err != nil {
		return err
	}
	if cluster.Spec.DeletionPolicy == v1alpha1.DeletionDelete {
		if err := r.destroy(ctx, cluster); err != nil {
			return err
		}
	}
	var volumes corev1.PersistentVolumeList
	if err := r.Live.List(ctx, &volumes); err != nil {
		return fmt.Errorf("listing PersistentVolumes: %w", err)
	}
	if slices.ContainsFunc(volumes.Items, func(pv corev1.PersistentVolume) bool { return lives(pv, cluster.Status.UUID) }) {
		r.Events.Emit(status.Event{
			Reason: v1alpha1.ReasonRetained, Message: "the CSI driver keeps the cluster's credentials, since PersistentVolumes still need them",
		}, cluster)
		return nil
	}
	err := r.setCSIEntry(ctx, cluster.Status.UUID, nil)
	if status.HasReason(err, v1alpha1.ReasonConflict) {
		return nil // A document that nobody can read holds no entry to remove.
	}
	return err
}

// endFolds holds the deletion up only if a fold is known to run.
func (r *Reconciler) endFolds(ctx context.Context, cluster *v1alpha1.StorageCluster) error {
	failure := backupchain.EndUnwatchedMerges(ctx, r.Live, r.Backend, cluster)
	if failure == nil || simplyblock.IsNotFound(failure) {
		return nil
	}
	var chains v1alpha1.BackupChainList
	if err := r.Live.List(ctx, &chains, client.InNamespace(cluster.Namespace)); err != nil {
		return fmt.Errorf("listing BackupChains: %w", err)
	}
	if slices.ContainsFunc(chains.Items, func(c v1alpha1.BackupChain) bool {
		return c.Spec.ClusterName == cluster.Name && c.Status.FoldAge != nil
	}) {
		return status.Waiting(v1alpha1.ReasonBackendUnavailable, "waiting to stop the backend from folding backups: %v", failure).Retried()
	}
	return nil
}

func lives(pv corev1.PersistentVolume, cluster string) bool {
	handle, err := volumes.HandleOf(&pv)
	return err == nil && handle.ClusterID == cluster
}

func (r *Reconciler) destroy(ctx context.Context, cluster *v1alpha1.StorageCluster) error {
	const remedy = "set spec.deletionPolicy to Retain to delete only this object"
	state, err := r.Observer.Read(ctx, cluster, observer.Volumes)
	switch {
	case simplyblock.IsNotFound(err):
		return nil
	case err != nil:
		return status.Waiting(v1alpha1.ReasonBackendUnavailable, "reading the backend: %v; wait, or %s", err, remedy).Retried()
	case len(state.Nodes) > 0:
		return status.Stalled(v1alpha1.ReasonNotEmpty, "the backend cannot delete a cluster that has ever had nodes; %s", remedy)
	case len(state.Pools) > 0:
		return status.Stalled(v1alpha1.ReasonNotEmpty, "the backend's cluster still has %d pools; delete them, or %s", len(state.Pools), remedy).
			Retried()
	}
	if err := r.Backend.DeleteCluster(ctx, cluster.Status.UUID); err != nil && !simplyblock.IsNotFound(err) {
		return status.BackendError("deleting the cluster", err)
	}
	return nil
}
