package storage

import (
	"strings"
	"time"
)

// BackupStatus is the backend's word for how a backup stands.
type BackupStatus string

// The statuses.
const (
	BackupPending    BackupStatus = "pending"
	BackupInProgress BackupStatus = "in_progress"
	BackupCompleted  BackupStatus = "completed"
	BackupFailed     BackupStatus = "failed"
	BackupMerging    BackupStatus = "merging"
	BackupMerged     BackupStatus = "merged"
	BackupDeleting   BackupStatus = "deleting"
)

// Backup is one link of a volume's chain. It holds what changed since PreviousID.
type Backup struct {
	ID, PreviousID string
	// Number rises with each backup that the control plane makes.
	Number                   int64
	Status                   BackupStatus
	VolumeID, VolumeName     string
	SnapshotID, SnapshotName string
	NodeID, SourceClusterID  string
	// Size is the volume's.
	Size         int64
	AllowedHosts []string
	// CompletedAt is zero until then.
	CreatedAt, CompletedAt time.Time
}

// Live reports whether the backup holds data, or is about to.
func (b Backup) Live() bool {
	return b.Status != BackupFailed && b.Status != BackupMerged && b.Status != BackupDeleting
}

// Open reports whether the backup is still being made.
func (b Backup) Open() bool { return b.Status == BackupPending || b.Status == BackupInProgress }

// BackupPolicy is a policy that the backend itself runs.
type BackupPolicy struct {
	ID, Name, Schedule string
}

// Restored reports whether a task of the kind TaskRestore has copied all the data.
func (t Task) Restored() bool { return t.Done && strings.HasPrefix(t.Result, "Restore completed") }

// GaveUp reports whether a task ran out of time or attempts, as opposed to a node's reporting that the transfer failed.
func (t Task) GaveUp() bool {
	return strings.HasPrefix(t.Result, "timeout") || strings.HasPrefix(t.Result, "max retry")
}

// TaskRestore is the kind of the task that fills a volume from a backup.
const TaskRestore = "s3_backup_restore"
