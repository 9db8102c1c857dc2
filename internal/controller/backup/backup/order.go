package backup

import (
	"context"
	"slices"
	"time"

	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/policy/lineage"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
)

// tiePauseDivisor sets the pause after a snapshot to a fifth of the retry interval, two seconds by default. By then
// the backend lists every other snapshot from the same second. One that a shorter pause misses harms no data, but
// blocks the next backup until it is deleted.
const tiePauseDivisor = 5

// checkOrder holds the request back while the backend cannot tell the order of the snapshots that the backup needs.
func (p *pass) checkOrder(ctx context.Context) (*operation.Wait, error) {
	// A request that got no answer may have been carried out, and only repeating it shows whether it was.
	if p.status.BackupID != "" || p.status.UnansweredAt != nil {
		return nil, nil
	}
	if taken := p.status.SnapshotTakenAt; taken != nil && time.Since(taken.Time) < p.Timing.Retry/tiePauseDivisor {
		return operation.Waiting("checking the snapshot"), nil
	}
	snapshots, err := p.Backend.SnapshotsOf(ctx, p.status.ClusterUUID, p.status.PoolUUID, p.status.LvolID)
	if err != nil {
		return nil, volumeError(err)
	}
	own := slices.IndexFunc(snapshots, p.isOwn)
	switch {
	// Absence from one list proves nothing, unless Ballast itself has given the snapshot up.
	case own < 0 && (p.status.SnapshotBorrowed || p.status.SnapshotTakenAt != nil):
		return operation.Blocked("waiting for the snapshot", "the backend does not list "+p.status.SnapshotName+
			"; if it was deleted, delete this StorageBackup and make a new one"), nil
	case own < 0:
		p.status.SnapshotID = ""
		return operation.Waiting("taking the snapshot again"), nil
	case snapshots[own].Deleting:
		p.status.SnapshotTakenAt = nil
		return awaitDeletion(snapshots[own]), nil
	}
	tie := lineage.Tie(snapshots, snapshots[own])
	if len(tie) == 0 && !slices.ContainsFunc(snapshots, func(s storage.Snapshot) bool { return s.Deleting }) {
		return nil, nil
	}
	return p.resolveSnapshotConflicts(ctx, snapshots, tie)
}

func (p *pass) isOwn(snapshot storage.Snapshot) bool { return snapshot.ID == p.status.SnapshotID }

func awaitDeletion(snapshot storage.Snapshot) *operation.Wait {
	return operation.Waiting("waiting for the backend to delete snapshot %s", snapshot.Name)
}

// resolveSnapshotConflicts handles snapshots from the same second, and snapshots that are being deleted. What is safe
// depends on which of them have a backup.
func (p *pass) resolveSnapshotConflicts(ctx context.Context, snapshots, tie []storage.Snapshot) (*operation.Wait, error) {
	records, err := p.Backend.BackupsOf(ctx, p.status.ClusterUUID, p.status.PoolUUID, p.status.LvolID)
	if err != nil {
		return nil, volumeError(err)
	}
	backupOf := map[string]string{}
	for _, record := range records {
		if record.Status != storage.BackupFailed {
			backupOf[record.SnapshotID] = record.ID
		}
	}
	if made := backupOf[p.status.SnapshotID]; made != "" {
		return nil, p.adoptBackup(ctx, made)
	}
	for _, snapshot := range snapshots {
		// The backend would back up a snapshot that has no backup yet, even while deleting it, and build on that.
		inTheWay := backupOf[snapshot.ID] == "" || slices.Contains(tie, snapshot)
		if snapshot.Deleting && inTheWay {
			return awaitDeletion(snapshot), nil
		}
	}
	switch {
	case len(tie) == 0:
		return nil, nil
	case slices.ContainsFunc(tie, p.isOwn) && !p.status.SnapshotBorrowed:
		return p.discardSnapshot(ctx)
	}
	return nil, operation.Fail("snapshots %s and %s of the volume are from the same second, so the backend could link "+
		"their backups backwards; delete one of them and any clones of it, and make a new backup", tie[0].Name, tie[1].Name)
}

// adoptBackup follows a backup that another request has made of the snapshot. It records the flaws first, since the
// snapshots are the only evidence of a backwards link and will be deleted.
func (p *pass) adoptBackup(ctx context.Context, id string) error {
	if _, err := p.Observer.Read(ctx, p.cluster, observer.Snapshots); err != nil {
		return operation.Unreadable(err)
	}
	listing, err := p.Catalog.Since(ctx, p.cluster, time.Now())
	if err == nil {
		err = recordFlaws(ctx, p.Env, p.cluster, listing.Audit)
	}
	if err == nil {
		p.status.BackupID = id
	}
	return err
}

// discardSnapshot deletes the backup's own snapshot, so that it is taken again in a second of its own.
func (p *pass) discardSnapshot(ctx context.Context) (*operation.Wait, error) {
	const message = "deleting the snapshot to take it again, since the volume has another from the same second"
	p.status.SnapshotTakenAt = nil
	if err := p.save(ctx); err != nil {
		return nil, err
	}
	err := p.Backend.DeleteSnapshot(ctx, p.status.ClusterUUID, p.status.PoolUUID, p.status.SnapshotID)
	switch {
	case err == nil || simplyblock.IsNotFound(err):
		return operation.Waiting(message), nil
	case simplyblock.IsRefused(err):
		return operation.Blocked(message, err.Error()), nil
	}
	return nil, operation.Unreadable(err)
}
