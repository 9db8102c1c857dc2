package restore

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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

// deleteUnusedVolume deletes the restore's volume, unless a PV has taken it over.
func (s *restoreScope) deleteUnusedVolume(ctx context.Context) error {
	ownsVolume := s.status.StartedAt != nil && s.status.PVName == ""
	if !ownsVolume || !controllerutil.ContainsFinalizer(s.restore, v1alpha1.FinalizerRestore) {
		return nil
	}
	if cluster, err := backupchain.ClusterByUUID(ctx, s.Client, s.status.ClusterUUID); cluster == nil {
		return err
	}
	if taken, err := s.ensureHandedOver(ctx); taken || err != nil {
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

// ensureHandedOver reports whether the volume has a PV. If the restore is deleted between creating its PVC and its PV,
// it creates the PV, since the PVC belongs to the user by then.
func (s *restoreScope) ensureHandedOver(ctx context.Context) (bool, error) {
	if pvs, err := volumes.PVs(ctx, s.Client, s.status.RestoredLvolID); len(pvs) > 0 || err != nil {
		return true, err
	}
	if err := s.Live.Get(ctx, client.ObjectKey{Name: manifest.RestoredName(s.restore)},
		&corev1.PersistentVolume{}); !apierrors.IsNotFound(err) {
		return true, err
	}
	if s.status.Phase != v1alpha1.RestorePVCBinding {
		return false, nil
	}
	pvc, err := s.ownPVC(ctx)
	if pvc != nil {
		err = s.createPV(ctx, pvc)
	}
	if _, failed := status.AsFailure(err); failed {
		return false, nil
	}
	return pvc != nil, err
}
