package backup

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/policy/lineage"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// tiePauseDivisor sets the pause after a snapshot to a fifth of the retry interval, two seconds by default. By then
// the backend lists every other snapshot from the same second. One that a shorter pause misses harms no data, but
// blocks the next backup until it is deleted.
const tiePauseDivisor = 5

// checkOrder holds the request back while the backend cannot tell the order of the snapshots that the backup needs.
func (s *backupScope) checkOrder(ctx context.Context) error {
	// A request that got no answer may have been carried out, and only repeating it shows whether it was.
	if s.status.BackupID != "" || s.status.UnansweredAt != nil {
		return nil
	}
	if taken := s.status.SnapshotTakenAt; taken != nil && time.Since(taken.Time) < s.Timing.Retry/tiePauseDivisor {
		return status.Progressing("checking the snapshot")
	}
	snapshots, err := s.backend.SnapshotsOf(ctx, s.status.ClusterUUID, s.status.PoolUUID, s.status.LvolID)
	if err != nil {
		return volumeError(err)
	}
	own := slices.IndexFunc(snapshots, s.isOwn)
	expected := s.status.SnapshotBorrowed || s.status.SnapshotTakenAt != nil
	switch {
	// Absence from one list proves nothing, unless Ballast itself has given the snapshot up.
	case own < 0 && expected:
		return status.Blocked("waiting for the snapshot", "the backend does not list "+s.status.SnapshotName+
			"; if it was deleted, delete this StorageBackup and make a new one")
	case own < 0:
		s.status.SnapshotID = ""
		s.leaveSet()
		return status.Progressing("taking the snapshot again")
	case snapshots[own].Deleting:
		s.status.SnapshotTakenAt = nil
		return awaitDeletion(snapshots[own])
	}
	// The clocks of the control plane's hosts differ. The backend would leave the snapshot that seems later out of the chain.
	if newest := s.status.SnapshotNotBefore; newest != nil && !s.status.SnapshotBorrowed && snapshots[own].CreatedAt.Before(newest.Time) {
		return s.discardSnapshot(ctx, "the backend dates it before an earlier one")
	}
	tie := lineage.Tie(snapshots, snapshots[own])
	if len(tie) == 0 && !slices.ContainsFunc(snapshots, func(snapshot storage.Snapshot) bool { return snapshot.Deleting }) {
		return nil
	}
	return s.resolveSnapshotConflicts(ctx, snapshots, tie)
}

func (s *backupScope) isOwn(snapshot storage.Snapshot) bool {
	return snapshot.ID == s.status.SnapshotID
}

func awaitDeletion(snapshot storage.Snapshot) error {
	return status.Progressing("waiting for the backend to delete snapshot %s", snapshot.Name)
}

// resolveSnapshotConflicts handles snapshots from the same second, and snapshots that are being deleted. What is safe
// depends on which of them have a backup.
func (s *backupScope) resolveSnapshotConflicts(ctx context.Context, snapshots, tie []storage.Snapshot) error {
	// The shared listing is enough to go on waiting. Anything else needs one that is newer than the list of snapshots.
	began := time.Now()
	listing, err := s.catalog.Recent(ctx, s.cluster)
	if err != nil {
		return err
	}
	if backupOf := s.backupsBySnapshot(listing); backupOf[s.status.SnapshotID] == "" {
		if err := awaitDeletions(snapshots, tie, backupOf); err != nil {
			return err
		}
	}
	if listing, err = s.catalog.Since(ctx, s.cluster, began); err != nil {
		return err
	}
	backupOf := s.backupsBySnapshot(listing)
	if made := backupOf[s.status.SnapshotID]; made != "" {
		return s.adoptBackup(ctx, made)
	}
	if err := awaitDeletions(snapshots, tie, backupOf); err != nil {
		return err
	}
	switch {
	case len(tie) == 0:
		return nil
	case slices.ContainsFunc(tie, s.isOwn) && !s.status.SnapshotBorrowed:
		return s.discardSnapshot(ctx, "the volume has another from the same second")
	}
	return status.Failed("snapshots %s and %s of the volume are from the same second, so the backend could link "+
		"their backups backwards; delete one of them and any clones of it, and make a new backup", tie[0].Name, tie[1].Name)
}

// backupsBySnapshot maps the volume's snapshots to their backups, unless those failed.
func (s *backupScope) backupsBySnapshot(listing *backupchain.Listing) map[string]string {
	backupOf := map[string]string{}
	for _, record := range listing.Records {
		if record.VolumeID == s.status.LvolID && record.Status != storage.BackupFailed {
			backupOf[record.SnapshotID] = record.ID
		}
	}
	return backupOf
}

// awaitDeletions waits for the snapshots that are being deleted, if they are part of the tie or have no backup. The backend would back up
// such a snapshot even while deleting it, and build on that.
func awaitDeletions(snapshots, tie []storage.Snapshot, backupOf map[string]string) error {
	for _, snapshot := range snapshots {
		inTheWay := backupOf[snapshot.ID] == "" || slices.Contains(tie, snapshot)
		if snapshot.Deleting && inTheWay {
			return awaitDeletion(snapshot)
		}
	}
	return nil
}

// adoptBackup follows a backup that another request has made of the snapshot. It records the flaws first, since the
// snapshots are the only evidence of a backwards link and will be deleted.
func (s *backupScope) adoptBackup(ctx context.Context, id string) error {
	if _, err := s.Observer.Read(ctx, s.cluster, observer.Snapshots); err != nil {
		return status.Unreadable(err)
	}
	listing, err := s.catalog.Since(ctx, s.cluster, time.Now())
	if err == nil {
		err = recordFlaws(ctx, s.Env, s.cluster, listing.Audit)
	}
	if err == nil {
		s.status.BackupID = id
	}
	return err
}

// discardSnapshot deletes the backup's own snapshot, so that it is taken again in a second of its own.
func (s *backupScope) discardSnapshot(ctx context.Context, why string) error {
	s.status.SnapshotTakenAt = nil
	answer, err := operation.RecordThenSend(ctx, "snapshot deletion", s.writer.Save, func(ctx context.Context) error {
		log.FromContext(ctx).Info("Discarding the snapshot", "snapshot", s.status.SnapshotName, "reason", why)
		return s.backend.DeleteSnapshot(ctx, s.status.ClusterUUID, s.status.PoolUUID, s.status.SnapshotID)
	})
	if err != nil {
		return err
	}
	return backupchain.AwaitDeletion("deleting the snapshot to take it again, since "+why, answer)
}
