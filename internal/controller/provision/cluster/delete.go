package cluster

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// finalize returns nil once the object may go.
func (s *clusterScope) finalize(ctx context.Context) error {
	cluster := s.cluster
	if cluster.Status.UUID == "" || !controllerutil.ContainsFinalizer(cluster, v1alpha1.FinalizerCluster) {
		return nil
	}
	if err := s.endMerges(ctx, cluster); err != nil {
		return err
	}
	if cluster.Spec.DeletionPolicy == v1alpha1.DeletionDelete {
		if err := s.destroy(ctx, cluster); err != nil {
			return err
		}
	}
	var pvs corev1.PersistentVolumeList
	if err := s.Live.List(ctx, &pvs); err != nil {
		return fmt.Errorf("listing PersistentVolumes: %w", err)
	}
	if slices.ContainsFunc(pvs.Items, func(pv corev1.PersistentVolume) bool { return belongsTo(pv, cluster.Status.UUID) }) {
		log.FromContext(ctx).Info("Keeping the CSI driver's credentials", "reason", "PersistentVolumes still need them")
		s.Events.Emit(status.Event{
			Reason:  v1alpha1.ReasonRetained,
			Message: "the CSI driver keeps the cluster's credentials, since PersistentVolumes still need them",
		}, cluster)
		return nil
	}
	err := s.setCSIEntry(ctx, cluster.Status.UUID, nil)
	if status.HasReason(err, v1alpha1.ReasonConflict) {
		return nil // A document that nobody can read holds no entry to remove.
	}
	return err
}

// endMerges stops the backend from merging backups. A failure delays the deletion only if a
// BackupChain records that a merge is running.
func (s *clusterScope) endMerges(ctx context.Context, cluster *v1alpha1.StorageCluster) error {
	failure := backupchain.EndUnwatchedMerges(ctx, s.Live, s.backend, cluster)
	if failure == nil || simplyblock.IsNotFound(failure) {
		return nil
	}
	var chains v1alpha1.BackupChainList
	if err := s.Live.List(ctx, &chains, client.InNamespace(cluster.Namespace)); err != nil {
		return fmt.Errorf("listing BackupChains: %w", err)
	}
	if slices.ContainsFunc(chains.Items, func(c v1alpha1.BackupChain) bool {
		return c.Spec.ClusterName == cluster.Name && c.Status.FoldAge != nil
	}) {
		return status.Waiting(v1alpha1.ReasonBackendUnavailable, "waiting to stop the backend from merging backups: %v", failure).Retried()
	}
	return nil
}

func belongsTo(pv corev1.PersistentVolume, cluster string) bool {
	handle, err := volumes.HandleOf(&pv)
	return err == nil && handle.ClusterID == cluster
}

func (s *clusterScope) destroy(ctx context.Context, cluster *v1alpha1.StorageCluster) error {
	const remedy = "set spec.deletionPolicy to Retain to delete only this object"
	state, err := s.Observer.Read(ctx, cluster, observer.Volumes)
	switch {
	case simplyblock.IsNotFound(err):
		return nil
	case err != nil:
		return status.Waiting(v1alpha1.ReasonBackendUnavailable, "reading the backend: %v; wait, or %s", err, remedy).Retried()
	case len(state.Nodes) > 0:
		return status.Stalled(v1alpha1.ReasonNotEmpty, "the backend cannot delete a cluster that has ever had nodes; %s", remedy)
	case len(state.Pools) > 0:
		return status.Stalled(v1alpha1.ReasonNotEmpty,
			"the backend's cluster still has %d pools; delete them, or %s", len(state.Pools), remedy).Retried()
	}
	log.FromContext(ctx).Info("Deleting the backend's cluster", "reason", "deletionPolicy is Delete, and it is empty")
	if err := s.backend.DeleteCluster(ctx, cluster.Status.UUID); err != nil && !simplyblock.IsNotFound(err) {
		return status.BackendError("deleting the cluster", err)
	}
	return nil
}
