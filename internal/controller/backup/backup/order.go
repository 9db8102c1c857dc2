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
func (p *pass) checkOrder(ctx context.Context) error {
	// A request that got no answer may have been carried out, and only repeating it shows whether it was.
	if p.status.BackupID != "" || p.status.UnansweredAt != nil {
		return nil
	}
	if taken := p.status.SnapshotTakenAt; taken != nil && time.Since(taken.Time) < p.Timing.Retry/tiePauseDivisor {
		return status.Progressing("checking the snapshot")
	}
	snapshots, err := p.backend.SnapshotsOf(ctx, p.status.ClusterUUID, p.status.PoolUUID, p.status.LvolID)
	if err != nil {
		return volumeError(err)
	}
	own := slices.IndexFunc(snapshots, p.isOwn)
	expected := p.status.SnapshotBorrowed || p.status.SnapshotTakenAt != nil
	switch {
	// Absence from one list proves nothing, unless Ballast itself has given the snapshot up.
	case own < 0 && expected:
		return status.Blocked("waiting for the snapshot", "the backend does not list "+p.status.SnapshotName+
			"; if it was deleted, delete this StorageBackup and make a new one")
	case own < 0:
		p.status.SnapshotID = ""
		return status.Progressing("taking the snapshot again")
	case snapshots[own].Deleting:
		p.status.SnapshotTakenAt = nil
		return awaitDeletion(snapshots[own])
	}
	tie := lineage.Tie(snapshots, snapshots[own])
	if len(tie) == 0 && !slices.ContainsFunc(snapshots, func(s storage.Snapshot) bool { return s.Deleting }) {
		return nil
	}
	return p.resolveSnapshotConflicts(ctx, snapshots, tie)
}

func (p *pass) isOwn(snapshot storage.Snapshot) bool { return snapshot.ID == p.status.SnapshotID }

func awaitDeletion(snapshot storage.Snapshot) error {
	return status.Progressing("waiting for the backend to delete snapshot %s", snapshot.Name)
}

// resolveSnapshotConflicts handles snapshots from the same second, and snapshots that are being deleted. What is safe
// depends on which of them have a backup.
func (p *pass) resolveSnapshotConflicts(ctx context.Context, snapshots, tie []storage.Snapshot) error {
	// The shared listing is enough to go on waiting. Anything else needs one that is newer than the list of snapshots.
	began := time.Now()
	listing, err := p.catalog.Recent(ctx, p.cluster)
	if err != nil {
		return err
	}
	if backupOf := p.backupsBySnapshot(listing); backupOf[p.status.SnapshotID] == "" {
		if err := awaitDeletions(snapshots, tie, backupOf); err != nil {
			return err
		}
	}
	if listing, err = p.catalog.Since(ctx, p.cluster, began); err != nil {
		return err
	}
	backupOf := p.backupsBySnapshot(listing)
	if made := backupOf[p.status.SnapshotID]; made != "" {
		return p.adoptBackup(ctx, made)
	}
	if err := awaitDeletions(snapshots, tie, backupOf); err != nil {
		return err
	}
	switch {
	case len(tie) == 0:
		return nil
	case slices.ContainsFunc(tie, p.isOwn) && !p.status.SnapshotBorrowed:
		return p.discardSnapshot(ctx)
	}
	return status.Failed("snapshots %s and %s of the volume are from the same second, so the backend could link "+
		"their backups backwards; delete one of them and any clones of it, and make a new backup", tie[0].Name, tie[1].Name)
}

// backupsBySnapshot maps the volume's snapshots to their backups, unless those failed.
func (p *pass) backupsBySnapshot(listing *backupchain.Listing) map[string]string {
	backupOf := map[string]string{}
	for _, record := range listing.Records {
		if record.VolumeID == p.status.LvolID && record.Status != storage.BackupFailed {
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
func (p *pass) adoptBackup(ctx context.Context, id string) error {
	if _, err := p.Observer.Read(ctx, p.cluster, observer.Snapshots); err != nil {
		return status.Unreadable(err)
	}
	listing, err := p.catalog.Since(ctx, p.cluster, time.Now())
	if err == nil {
		err = recordFlaws(ctx, p.Env, p.cluster, listing.Audit)
	}
	if err == nil {
		p.status.BackupID = id
	}
	return err
}

// discardSnapshot deletes the backup's own snapshot, so that it is taken again in a second of its own.
func (p *pass) discardSnapshot(ctx context.Context) error {
	const message = "deleting the snapshot to take it again, since the volume has another from the same second"
	p.status.SnapshotTakenAt = nil
	answer, err := operation.RecordThenSend(ctx, "snapshot deletion", p.writer.Save, func(ctx context.Context) error {
		log.FromContext(ctx).Info("Discarding the snapshot", "snapshot", p.status.SnapshotName, "reason", "another is from the same second")
		return p.backend.DeleteSnapshot(ctx, p.status.ClusterUUID, p.status.PoolUUID, p.status.SnapshotID)
	})
	if err != nil {
		return err
	}
	return backupchain.AwaitDeletion(message, answer)
}
