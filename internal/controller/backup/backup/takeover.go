package backup

import (
	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/status"
)

// inherited reports whether Ballast has yet to write the backup's status. simplyblock's operator sets no conditions.
func inherited(backup *v1alpha1.StorageBackup) bool { return len(backup.Status.Conditions) == 0 }

// isInheritedImport reports whether a BackupImport of simplyblock's operator created the object.
func isInheritedImport(backup *v1alpha1.StorageBackup) bool {
	return backup.Spec.SourceClusterUUID != ""
}

func refuseInheritedImport() error {
	return status.Stalled(v1alpha1.ReasonProgressing,
		"spec.sourceClusterUUID marks the work of a BackupImport, which Ballast does not serve; remove the field to make a backup")
}

// adoptStart starts the deadline of a backup that simplyblock's operator began, which has no start time.
func adoptStart(backup *v1alpha1.StorageBackup) {
	if backup.Status.StartedAt == nil {
		backup.Status.StartedAt = backupchain.Now()
	}
}
