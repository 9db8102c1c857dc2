package backupchain

import (
	"cmp"
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// SetOutcome gives a backup a phase in which it has ended, with the conditions that go with it.
func SetOutcome(backup *v1alpha1.StorageBackup, phase v1alpha1.BackupPhase, message string) {
	backup.Status.Phase, backup.Status.Message = phase, message
	if phase == v1alpha1.BackupDone {
		status.MarkReady(backup, v1alpha1.ReasonSucceeded, message)
	} else {
		status.MarkStalled(backup, v1alpha1.ReasonFailed, message)
	}
}

// CopyRecord copies the backend's record of a backup into the status.
func CopyRecord(st *v1alpha1.StorageBackupStatus, record storage.Backup) {
	st.BackupID, st.APIStatus, st.S3ID, st.PrevBackupID = record.ID, string(record.Status), record.Number, record.PreviousID
	st.LvolID, st.LvolName, st.NodeID, st.Size = record.VolumeID, record.VolumeName, record.NodeID, record.Size
	st.SnapshotID, st.SnapshotName, st.SourceClusterUUID = record.SnapshotID, record.SnapshotName, record.SourceClusterID
	st.CreatedAt, st.AllowedHosts = new(metav1.NewTime(record.CreatedAt)), nil
	if !record.CompletedAt.IsZero() {
		st.CompletedAt = new(metav1.NewTime(record.CompletedAt))
	}
	for _, nqn := range record.AllowedHosts {
		st.AllowedHosts = append(st.AllowedHosts, map[string]string{"nqn": nqn})
	}
}

// Publish creates a StorageBackup for a backup that has been made elsewhere, with the status that it is given. A repeat completes
// what a crash has left.
func Publish(ctx context.Context, env deps.Env, backup *v1alpha1.StorageBackup) error {
	wanted := backup.DeepCopy()
	if err := env.Client.Create(ctx, backup); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating StorageBackup %s: %w", wanted.Name, err)
	}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		stored := &v1alpha1.StorageBackup{}
		if err := env.Live.Get(ctx, client.ObjectKeyFromObject(wanted), stored); err != nil {
			return fmt.Errorf("reading StorageBackup %s: %w", wanted.Name, err)
		}
		sameKind := stored.Spec.SourceClusterUUID == wanted.Spec.SourceClusterUUID && Imported(stored) == Imported(wanted)
		if !sameKind || cmp.Or(stored.Status.BackupID, wanted.Status.BackupID) != wanted.Status.BackupID {
			return status.Failed("StorageBackup %s exists, and stands for another backup", wanted.Name)
		}
		before := stored.DeepCopy()
		stored.Status = *wanted.Status.DeepCopy()
		stored.Status.StandardStatus = *before.Status.StandardStatus.DeepCopy()
		if !wanted.Status.Phase.Open() {
			SetOutcome(stored, wanted.Status.Phase, wanted.Status.Message)
		}
		return status.SaveStatus(ctx, env.Client, stored, before)
	})
}
