package imports

import (
	"cmp"
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/backupindex"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// fromCluster imports one backup of another StorageCluster. Both have one control plane, which restores any record that it knows.
func (s *importScope) fromCluster(ctx context.Context) error {
	source, err := s.cluster(ctx, "sourceClusterName", s.request.Spec.SourceClusterName)
	switch {
	case err != nil:
		return s.warnOf(v1alpha1.EventImportSourceLookup, err)
	case source.UID == s.target.UID:
		return status.Failed("spec.sourceClusterName is the target itself, whose backups need no import; see `kubectl ballast backup list`")
	case source.Spec.Backup == nil || source.Spec.Backup.LocalEndpoint != s.target.Spec.Backup.LocalEndpoint:
		return status.Failed(
			"spec.sourceClusterName: the two clusters' spec.backup name different S3 stores, and the target's nodes reach only its own",
		)
	}
	s.status.SourceClusterUUID = source.Status.UUID
	listing, err := s.catalog.Since(ctx, source, time.Now())
	if err != nil {
		return s.warnOf(v1alpha1.EventImportExportFailed, err)
	}
	id, _ := storage.ParseUUID(s.request.Spec.SourceBackupID)
	record, listed := listing.Backup(id)
	switch {
	case !listed:
		return status.Failed("spec.sourceBackupID: StorageCluster %s has no backup %s; give the status.backupID of a StorageBackup",
			source.Name, s.request.Spec.SourceBackupID)
	case record.Open():
		return status.Progressing("waiting until backup %s is complete", id)
	case record.Status != storage.BackupCompleted:
		return status.Failed("spec.sourceBackupID: backup %s is %s; import another", id, record.Status)
	case listing.Damage(id) != "":
		return status.Failed("spec.sourceBackupID: %s", listing.Damage(id))
	}

	point := &backupindex.Point{}
	objects, err := backupchain.Of(ctx, s.Client, record.VolumeID)
	if i := slices.IndexFunc(objects, func(b v1alpha1.StorageBackup) bool { return b.Status.BackupID == id }); i >= 0 {
		point = backupindex.PointOf(objects[i].Status.DeepCopy())
		point.Suspect = objects[i].Status.Phase == v1alpha1.BackupSuspect
	}
	backup := s.newBackup(s.request.Name+"-imported", record, point)
	if backup.Status.Phase == v1alpha1.BackupFailed {
		return status.Failed("spec.sourceBackupID: %s", backup.Status.Message)
	}
	if err := cmp.Or(err, controllerutil.SetControllerReference(s.request, backup, s.Client.Scheme())); err != nil {
		return err
	}
	if err := backupchain.Publish(ctx, s.Env, backup); err != nil {
		return s.warnOf(v1alpha1.EventImportCreateFailed, err)
	}
	s.status.ImportedBackupID, s.status.StorageBackupRef, s.status.Imported = id, backup.Name, 1
	s.finish(v1alpha1.ImportDone, "StorageBackup "+backup.Name+" can be restored")
	return nil
}
