package backup

import (
	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
)

// inherited reports whether Ballast has yet to write the backup's status. simplyblock's operator sets no conditions.
func inherited(backup *v1alpha1.StorageBackup) bool { return len(backup.Status.Conditions) == 0 }

// adoptStart starts the deadline of a backup that simplyblock's operator began, which has no start time.
func adoptStart(backup *v1alpha1.StorageBackup) {
	if backup.Status.StartedAt == nil {
		backup.Status.StartedAt = backupchain.Now()
	}
}
