package lineage

import (
	"slices"

	"github.com/ballast-storage/ballast/internal/storage"
)

// A backup holds only the changes since the snapshot before its own, and the backend links backups in
// the order of their snapshots' times. Those are whole seconds. Of two snapshots from one second, it
// may take either for the older, and nothing in its API tells whether it was right.

// Tie returns the oldest of one volume's snapshots that share a second, among those that a backup of
// the given one needs. It returns none if their order is certain.
func Tie(snapshots []storage.Snapshot, of storage.Snapshot) []storage.Snapshot {
	needed := slices.DeleteFunc(slices.Clone(snapshots), func(s storage.Snapshot) bool {
		return s.CreatedAt.After(of.CreatedAt)
	})
	slices.SortStableFunc(needed, func(a, b storage.Snapshot) int { return a.CreatedAt.Compare(b.CreatedAt) })
	for i := 1; i < len(needed); i++ {
		if second := needed[i].CreatedAt; second.Equal(needed[i-1].CreatedAt) {
			return slices.DeleteFunc(needed, func(s storage.Snapshot) bool { return !s.CreatedAt.Equal(second) })
		}
	}
	return nil
}

// findTies flags the backups of snapshots that were taken in the same second. It can tell only while those snapshots
// exist.
func (a *Audit) findTies(backups []storage.Backup, snapshots []storage.Snapshot) {
	type moment struct {
		volume string
		second int64
	}
	taken := make(map[string]moment, len(snapshots))
	for _, snapshot := range snapshots {
		if snapshot.VolumeID != "" && !snapshot.CreatedAt.IsZero() {
			taken[snapshot.ID] = moment{snapshot.VolumeID, snapshot.CreatedAt.Unix()}
		}
	}
	first := map[moment]storage.Backup{}
	for _, backup := range backups {
		at, listed := taken[backup.SnapshotID]
		if !listed || backup.Status == storage.BackupFailed {
			continue
		}
		if other, found := first[at]; !found {
			first[at] = backup
		} else if other.SnapshotID != backup.SnapshotID {
			const cause = "is of a snapshot from the same second as %s, so the backend may have linked the two backwards"
			a.addFlaw(backup, cause, other.SnapshotName)
			a.addFlaw(other, cause, backup.SnapshotName)
		}
	}
}
