package lineage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ballast-storage/ballast/internal/storage"
)

const (
	causeClone = "is of a clone, whose backups the backend links so that they leave changes out"
	// oneRequest is the most that lies between two backups that the backend made for one request.
	oneRequest = time.Minute
)

func (a *Audit) addFlaw(backup storage.Backup, format string, args ...any) {
	a.flaws[backup.ID] = Flaw{BackupID: backup.ID, Cause: fmt.Sprintf(format, args...)}
}

// findSharedNumbers flags the backups that have the same number, and so the same prefix in S3. Failed and merged
// backups count too, since they also wrote under their number.
func (a *Audit) findSharedNumbers(backups []storage.Backup, cluster string) {
	type place struct {
		bucket string
		number int64
	}
	first := make(map[place]storage.Backup, len(backups))
	for _, backup := range backups {
		at := place{cmp.Or(backup.SourceClusterID, cluster), backup.Number}
		if other, taken := first[at]; !taken {
			first[at] = backup
		} else if backup.Number > 0 {
			const cause = "shares its number in S3, %d, with backup %s, so that each may have overwritten the other"
			a.addFlaw(backup, cause, backup.Number, other.ID)
			a.addFlaw(other, cause, backup.Number, backup.ID)
		}
	}
}

// findBrokenLinks flags the backups whose predecessor failed, is gone, or belongs to another volume. Skipping some of
// the volume's own backups is no flaw: when their snapshots were deleted, their changes passed to the next snapshot.
func (a *Audit) findBrokenLinks(backups []storage.Backup) {
	for _, backup := range backups {
		switch previous, listed := a.byID[backup.PreviousID]; {
		case backup.PreviousID == "":
		case !listed || previous.Status == storage.BackupFailed:
			a.addFlaw(backup, "needs backup %s, which failed or is gone", backup.PreviousID)
		case previous.VolumeID != backup.VolumeID:
			a.addFlaw(backup, "follows backup %s of another volume, as the backend has it for a clone and its parent",
				previous.ID)
		}
	}
}

// findRepeatedSnapshots flags a second backup of the same snapshot, which puts old data on top of newer data.
func (a *Audit) findRepeatedSnapshots(backups []storage.Backup) {
	first := make(map[string]string, len(backups))
	for _, backup := range backups {
		if backup.Status == storage.BackupFailed || backup.SnapshotID == "" {
			continue
		}
		if earlier, repeated := first[backup.SnapshotID]; repeated {
			a.addFlaw(backup, "repeats the snapshot of backup %s on top of newer data", earlier)
		} else {
			first[backup.SnapshotID] = backup.ID
		}
	}
}

// findClones flags the backups of clones, which leave changes out, and those that hold another volume's snapshot.
func (a *Audit) findClones(state *storage.State) {
	owners := make(map[string]string, len(state.Snapshots))
	for _, snapshot := range state.Snapshots {
		owners[snapshot.ID] = snapshot.VolumeID
	}
	for volume, chain := range a.byVolume {
		record, listed := state.Volume(volume)
		deletedClone := !listed && owners[chain[0].SnapshotID] != volume && beginsWithOrigin(chain)
		clone := record.ClonedFrom != "" || deletedClone
		for _, backup := range chain {
			beginsChain := backup.PreviousID == "" || backup.ID == chain[0].ID
			switch owner := owners[backup.SnapshotID]; {
			case owner != "" && owner != volume:
				a.addFlaw(backup, "holds a part of another volume's snapshot, from which its own volume was cloned")
			case clone && beginsChain:
				a.addFlaw(backup, causeClone)
			}
		}
	}
}

// beginsWithOrigin reports whether a chain has the shape of a clone's: the first request also backed up the snapshot
// that the clone was made from, and every later backup builds on that one. Once the clone is deleted, the shape is the
// only evidence.
func beginsWithOrigin(chain []storage.Backup) bool {
	if len(chain) < 3 {
		return false
	}
	origin := chain[0]
	takenForBackup := slices.ContainsFunc([]string{"backup-", "scheduled-", "auto_"}, func(prefix string) bool {
		return strings.HasPrefix(origin.SnapshotName, prefix)
	})
	later := slices.DeleteFunc(slices.Clone(chain[1:]), func(backup storage.Backup) bool {
		return backup.Status == storage.BackupFailed
	})
	grewOn := slices.ContainsFunc(later, func(backup storage.Backup) bool { return backup.PreviousID != origin.ID })
	return !takenForBackup && !grewOn && len(later) > 1 && later[0].CreatedAt.Sub(origin.CreatedAt) < oneRequest
}
