package restore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

var errVolumeGone = status.Failed("somebody deleted the restored volume; make a new BackupRestore")

// findVolume returns the volume that bears the restore's name, or a zero one.
func (s *restoreScope) findVolume(ctx context.Context) (storage.Volume, error) {
	volumes, err := s.backend.Volumes(ctx, s.status.ClusterUUID, s.status.PoolUUID)
	if i := slices.IndexFunc(volumes, func(v storage.Volume) bool { return v.Name == manifest.RestoredName(s.restore) }); i >= 0 {
		return volumes[i], nil
	}
	if simplyblock.IsNotFound(err) {
		return storage.Volume{}, status.Failed("pool %s is gone; make a new BackupRestore with spec.targetPool",
			s.status.PoolName)
	}
	return storage.Volume{}, status.Unreadable(err)
}

func (s *restoreScope) volume(ctx context.Context) (storage.Volume, error) {
	cluster, err := backupchain.ClusterByUUID(ctx, s.Client, s.status.ClusterUUID)
	if err != nil {
		return storage.Volume{}, err
	}
	volume, err := operation.Lookup(ctx, s.Env, cluster, func() (storage.Volume, error) {
		return s.backend.Volume(ctx, s.status.ClusterUUID, s.status.PoolUUID, s.status.RestoredLvolID)
	})
	if simplyblock.IsNotFound(err) || volume.Deleting {
		return volume, errVolumeGone
	}
	return volume, status.Unreadable(err)
}

// finishTest ends a test restore that worked, and notes that on the backup.
func (s *restoreScope) finishTest(ctx context.Context) error {
	backup := &v1alpha1.StorageBackup{ObjectMeta: metav1.ObjectMeta{Namespace: s.restore.Namespace, Name: s.restore.Spec.BackupRef.Name}}
	err := s.Live.Get(ctx, client.ObjectKeyFromObject(backup), backup)
	if before := backup.DeepCopy(); err == nil && backup.Status.BackupID == s.status.BackupID {
		backup.Status.VerifiedAt = backupchain.Now()
		err = status.SaveStatus(ctx, s.Client, backup, before)
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("marking the backup as verified: %w", err)
	}
	s.finish(v1alpha1.RestoreDone, "backup "+backup.Name+" was restored to a scratch volume")
	return nil
}

// undo deletes the restore's volume and its PVC, unless a PV has taken the volume over.
func (s *restoreScope) undo(ctx context.Context) error {
	ownsVolume := s.status.StartedAt != nil && s.status.PVName == ""
	if !ownsVolume || !controllerutil.ContainsFinalizer(s.restore, v1alpha1.FinalizerRestore) {
		return nil
	}
	if taken, err := s.handedOver(ctx); taken || err != nil {
		return err
	}
	if err := s.releasePVC(ctx); err != nil {
		return err
	}
	if cluster, err := backupchain.ClusterByUUID(ctx, s.Client, s.status.ClusterUUID); cluster == nil {
		return err
	}
	if exists, err := s.volumeExists(ctx); !exists {
		return err
	}
	log.FromContext(ctx).Info("Deleting the restore's volume", "volume", s.status.RestoredLvolID, "reason", "no PV has taken it over")
	err := s.backend.DeleteVolume(ctx, s.status.ClusterUUID, s.status.PoolUUID, s.status.RestoredLvolID)
	if simplyblock.IsRefused(err) {
		return status.Blocked("waiting to delete the unfinished volume; no call stops a restore", err.Error())
	}
	return status.Unreadable(err)
}

// volumeExists reports whether the backend has the restore's volume. It finds one whose reply was lost by its name.
func (s *restoreScope) volumeExists(ctx context.Context) (exists bool, err error) {
	if s.status.RestoredLvolID == "" {
		var found storage.Volume
		found, err = s.findVolume(ctx)
		s.status.RestoredLvolID = found.ID
	}
	if err == nil && s.status.RestoredLvolID != "" {
		_, err = s.volume(ctx)
		exists = err == nil
	}
	if _, gone := status.AsFailure(err); gone {
		return false, nil
	}
	return exists, err
}

// handedOver reports whether the volume has a PV.
func (s *restoreScope) handedOver(ctx context.Context) (bool, error) {
	if pvs, err := volumes.PVs(ctx, s.Client, s.status.RestoredLvolID); len(pvs) > 0 || err != nil {
		return true, err
	}
	pv := &corev1.PersistentVolume{}
	if err := s.Live.Get(ctx, client.ObjectKey{Name: manifest.RestoredPVName(s.restore)}, pv); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	handle, _ := volumes.HandleOf(pv)
	return strings.EqualFold(handle.VolumeID, s.status.RestoredLvolID), nil
}
