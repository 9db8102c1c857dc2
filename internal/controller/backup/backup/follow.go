package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/backupindex"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/policy/lineage"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// follow tracks a requested backup until it has an outcome.
func (s *backupScope) follow(ctx context.Context) error {
	began := time.Now()
	listing, err := s.catalog.Recent(ctx, s.cluster)
	if err != nil {
		return err
	}
	record, listed := listing.Backup(s.status.BackupID)
	if !listed {
		if listing.Began.Before(began) {
			return status.Progressing("waiting for the backend to list the backup")
		}
		gone := status.Failed("the backend does not know backup %s", s.status.BackupID)
		return backupchain.AwaitListed(ctx, s.Env, s.backend, s.cluster, s.status.BackupID, gone)
	}
	backupchain.CopyRecord(s.status, record)
	if phase, message := lostPhase(record.Status); phase != "" {
		return s.finish(ctx, phase, message)
	}
	switch record.Status {
	case storage.BackupFailed:
		return status.Failed("the backend could not make the backup; " +
			"check that its storage nodes can reach the S3 store, and see its s3_backup task with a Task object")
	case storage.BackupCompleted:
		if err := s.checkChain(listing); err != nil {
			return err
		}
		return s.complete(ctx, listing, record)
	default:
		s.status.Phase = v1alpha1.BackupInProgress
		return status.Progressing("copying snapshot %s to S3", record.SnapshotName)
	}
}

// complete ends a backup whose data is in S3. It is entered in the bucket's index first, so that a backup that is Done survives the
// loss of the cluster. An index that cannot be written does not undo the backup, but its message says so.
func (s *backupScope) complete(ctx context.Context, listing *backupchain.Listing, record storage.Backup) error {
	if err := s.recall(ctx); err != nil {
		return err
	}
	chain := backupchain.NewChain(s.cluster, s.status.LvolID)
	if err := s.Client.Get(ctx, client.ObjectKeyFromObject(chain), chain); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading the BackupChain: %w", err)
	}
	phase, message := backupchain.Judge(chain.Status.Suspect, record.Number)
	message = cmp.Or(message, s.originMessage(record))
	if _, err := s.index.Sync(ctx, s.cluster, listing, s.status.LvolID); err != nil && message == "" {
		message = "it was made while the bucket's index could not be written; see the StorageCluster's condition " +
			v1alpha1.ConditionBackupsIndexed
	}
	return s.finish(ctx, phase, message)
}

// recall gives a backup that was found in the backend what the bucket's index knows of it. That is all there is after the loss of
// Kubernetes. If the index cannot be read now, the next discovery fills the status in.
func (s *backupScope) recall(ctx context.Context) error {
	if s.status.PVC != nil || s.status.StartedAt != nil {
		return nil
	}
	stored, _ := s.index.Read(ctx, s.cluster, s.status.LvolID)
	entry := cmp.Or(stored, &backupindex.Volume{}).Find(s.status.BackupID)
	if entry.Damage != nil {
		return s.failDamaged(lineage.Flaw(*entry.Damage))
	}
	if entry.Point == nil {
		return nil
	}
	if entry.Point.Describe(s.status); !entry.Point.Suspect {
		return nil
	}
	return s.updateChain(ctx, func(chain *v1alpha1.BackupChainStatus) { backupchain.NoteRestore(chain, entry.ID, entry.Number, false) })
}

func (s *backupScope) failDamaged(flaw lineage.Flaw) error {
	s.status.Damage = new(v1alpha1.DamagedBackup(flaw))
	return status.Failed("%s; make a new backup", backupchain.DescribeDamage(flaw, s.status.BackupID))
}

// originMessage returns a warning if the backup's data is older than the object, or "".
func (s *backupScope) originMessage(record storage.Backup) string {
	switch {
	case s.status.SnapshotBorrowed:
		return "it holds the data of the existing snapshot " + record.SnapshotName
	case s.status.StartedAt == nil && s.reapplied():
		return "no new backup was made: an object from Git adopts the backup of its name, made at " + record.CreatedAt.UTC().Format(time.RFC3339)
	}
	return ""
}

// checkChain lets a backup be Done only if it and all that it builds on are whole. The backend calls it completed
// either way.
func (s *backupScope) checkChain(listing *backupchain.Listing) error {
	if flaw, flawed := listing.Flaw(s.status.BackupID); flawed {
		return s.failDamaged(flaw)
	}
	for _, record := range listing.Chain(s.status.BackupID) {
		if record.Open() {
			return status.Progressing("waiting for backup %s, which it builds on", record.ID)
		}
		if record.Status == storage.BackupMerged {
			return status.Progressing("waiting for the backend to finish merging the backups that it builds on")
		}
	}
	return nil
}

// lostPhase returns the phase and the message for a backup that the backend has merged or is deleting, or "" for any
// other.
func lostPhase(status storage.BackupStatus) (v1alpha1.BackupPhase, string) {
	switch status {
	case storage.BackupMerging:
		return v1alpha1.BackupMerging, "the backend is merging it into the next backup; restore a later one"
	case storage.BackupMerged:
		return v1alpha1.BackupMerged, "the backend has merged it into the next backup; restore a later one"
	case storage.BackupDeleting:
		return v1alpha1.BackupDeleting, "the backend is deleting it"
	default:
		return "", ""
	}
}

// finish hands the snapshot to the volume's chain, and then puts the outcome into the status. In that order, a crash cannot leave a
// finished backup whose snapshot nobody deletes.
func (s *backupScope) finish(ctx context.Context, phase v1alpha1.BackupPhase, message string) error {
	wasOpen := s.writer.Saved().Status.Phase.Open()
	if err := errors.Join(s.findOwnSnapshot(ctx), s.describeSource(ctx)); err != nil {
		return err
	}
	if wasOpen || inherited(s.writer.Saved()) {
		err := s.updateChain(ctx, func(chain *v1alpha1.BackupChainStatus) {
			s.handSnapshotToChain(chain, phase)
			backupchain.SetDropped(chain, backupchain.Dropped(chain).Without(s.status.S3ID))
		})
		if err != nil {
			return err
		}
	}
	backupchain.SetOutcome(s.backup, phase, message)
	switch {
	case !wasOpen:
	case phase == v1alpha1.BackupFailed || phase == v1alpha1.BackupSuspect:
		s.writer.Event(status.Event{Warning: true, Reason: v1alpha1.EventBackupFailed, Message: message})
	case phase == v1alpha1.BackupDone && !backupchain.Scheduled(s.backup):
		s.writer.Event(status.Event{Reason: v1alpha1.EventBackupCompleted, Message: cmp.Or(message, "backup "+s.status.BackupID+" is in S3")})
	}
	return nil
}

// findOwnSnapshot looks the snapshot up by its name, in case the reply to its creation was lost.
func (s *backupScope) findOwnSnapshot(ctx context.Context) (err error) {
	if s.status.SnapshotID != "" || s.status.SnapshotName == "" || s.status.PoolUUID == "" {
		return nil
	}
	s.status.SnapshotID, err = s.findSnapshot(ctx, s.status.SnapshotName)
	if errors.Is(err, errVolumeGone) {
		return nil
	}
	return err
}

// updateChain changes the status of the volume's BackupChain, if the backup belongs to one.
func (s *backupScope) updateChain(ctx context.Context, change func(*v1alpha1.BackupChainStatus)) error {
	if backupchain.VolumeOf(s.backup) == "" {
		return nil
	}
	return backupchain.Record(ctx, s.Env, s.cluster, s.status.LvolID, change)
}

// handSnapshotToChain adds the snapshot to those that the chain deletes in time, if it was taken for this backup
// alone.
func (s *backupScope) handSnapshotToChain(chain *v1alpha1.BackupChainStatus, outcome v1alpha1.BackupPhase) {
	st := s.status
	// An adopted backup may be of a snapshot that a user took, which must not be deleted.
	adoptedByName := st.StartedAt == nil && (s.reapplied() || operation.Restored(s.backup)) && s.writer.Saved().Status.Phase.Open()
	adopted := backupchain.Imported(s.backup) || adoptedByName
	mayBeUsers := adopted && !backupchain.ScheduledSnapshot(st.SnapshotName)
	if st.SnapshotID == "" || st.PoolUUID == "" || st.SnapshotBorrowed || mayBeUsers {
		return
	}
	snapshot := v1alpha1.OwnedSnapshot{ID: st.SnapshotID, PoolUUID: st.PoolUUID}
	if outcome.Restorable() {
		snapshot.S3ID = st.S3ID
	}
	if !slices.ContainsFunc(chain.Snapshots, func(o v1alpha1.OwnedSnapshot) bool { return o.ID == snapshot.ID }) {
		chain.Snapshots = append(chain.Snapshots, snapshot)
	}
}
