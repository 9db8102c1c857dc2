package backup

import (
	"context"
	"slices"
	"time"

	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/policy/lineage"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
)

// tiePauseDivisor makes the pause after a snapshot a fifth of the retry interval: two seconds by
// default, after which every other snapshot from its second is listed. One that a shorter pause
// misses harms no data, but stops the next backup until it is deleted.
const tiePauseDivisor = 5

// checkOrder lets no backup be asked for while the backend cannot order the snapshots that it needs.
func (p *pass) checkOrder(ctx context.Context) (*operation.Wait, error) {
	// A request that got no answer may have been carried out, and only its repeat tells.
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
	isOwn := func(s storage.Snapshot) bool { return s.ID == p.status.SnapshotID }
	own := slices.IndexFunc(snapshots, isOwn)
	switch {
	// Absence from one list proves nothing, unless Ballast itself has given the snapshot up.
	case own < 0 && (p.status.SnapshotBorrowed || p.status.SnapshotTakenAt != nil):
		return operation.Blocked("waiting for the snapshot", "the backend does not list "+p.status.SnapshotName+
			"; if it was deleted, make a new StorageBackup"), nil
	case own < 0:
		p.status.SnapshotID = ""
		return operation.Waiting("taking the snapshot again"), nil
	}
	tie := lineage.Tie(snapshots, snapshots[own])
	leaving := slices.DeleteFunc(append(slices.Clone(tie), snapshots[own]), func(s storage.Snapshot) bool { return !s.Deleting })
	switch {
	case len(leaving) > 0:
		return operation.Waiting("waiting for the backend to delete snapshot %s", leaving[0].Name), nil
	case len(tie) == 0:
		return nil, nil
	case slices.ContainsFunc(tie, isOwn) && !p.status.SnapshotBorrowed:
		return p.discardSnapshot(ctx)
	}
	return nil, operation.Fail("snapshots %s and %s of the volume are from the same second, so the backend could link "+
		"their backups backwards; delete one of them, and make a new backup", tie[0].Name, tie[1].Name)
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
