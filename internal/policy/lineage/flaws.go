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

func (a *Audit) blame(link storage.Backup, format string, args ...any) {
	a.flaws[link.ID] = Flaw{BackupID: link.ID, Cause: fmt.Sprintf(format, args...)}
}

// findSharedNumbers counts failed and folded backups too, since they wrote to S3 under their number.
func (a *Audit) findSharedNumbers(links []storage.Backup, cluster string) {
	type place struct {
		bucket string
		number int64
	}
	first := make(map[place]storage.Backup, len(links))
	for _, link := range links {
		at := place{cmp.Or(link.SourceClusterID, cluster), link.Number}
		if twin, taken := first[at]; !taken {
			first[at] = link
		} else if link.Number > 0 {
			const cause = "shares its number in S3, %d, with backup %s, so that each may have overwritten the other"
			a.blame(link, cause, link.Number, twin.ID)
			a.blame(twin, cause, link.Number, link.ID)
		}
	}
}

// findBrokenLinks lets a backup skip some of its volume's: when their snapshots were deleted, their
// changes passed to the next snapshot.
func (a *Audit) findBrokenLinks(links []storage.Backup) {
	for _, link := range links {
		switch previous, listed := a.byID[link.PreviousID]; {
		case link.PreviousID == "":
		case !listed || previous.Status == storage.BackupFailed:
			a.blame(link, "needs backup %s, which failed or is gone", link.PreviousID)
		case previous.VolumeID != link.VolumeID:
			a.blame(link, "follows backup %s of another volume, as the backend has it for a clone and its parent",
				previous.ID)
		}
	}
}

// findRepeatedSnapshots finds old data that was put on top of newer.
func (a *Audit) findRepeatedSnapshots(links []storage.Backup) {
	first := make(map[string]string, len(links))
	for _, link := range links {
		if link.Status == storage.BackupFailed || link.SnapshotID == "" {
			continue
		}
		if earlier, repeated := first[link.SnapshotID]; repeated {
			a.blame(link, "repeats the snapshot of backup %s on top of newer data", earlier)
		} else {
			first[link.SnapshotID] = link.ID
		}
	}
}

func (a *Audit) findClones(state *storage.State) {
	owners := make(map[string]string, len(state.Snapshots))
	for _, snapshot := range state.Snapshots {
		owners[snapshot.ID] = snapshot.VolumeID
	}
	for volume, chain := range a.byVolume {
		record, listed := state.Volume(volume)
		clone := record.ClonedFrom != "" || (!listed && owners[chain[0].SnapshotID] != volume && beginsWithOrigin(chain))
		for _, link := range chain {
			switch owner := owners[link.SnapshotID]; {
			case owner != "" && owner != volume:
				a.blame(link, "holds a part of another volume's snapshot, from which its own volume was cloned")
			case clone && (link.PreviousID == "" || link.ID == chain[0].ID):
				a.blame(link, causeClone)
			}
		}
	}
}

// beginsWithOrigin knows the chain of a clone that has been deleted by its shape: the first request also
// backed up the snapshot that it was made from, and every later backup builds on that.
func beginsWithOrigin(chain []storage.Backup) bool {
	if len(chain) < 3 {
		return false
	}
	origin := chain[0]
	takenForBackup := slices.ContainsFunc([]string{"backup-", "scheduled-", "auto_"}, func(prefix string) bool {
		return strings.HasPrefix(origin.SnapshotName, prefix)
	})
	later := slices.DeleteFunc(slices.Clone(chain[1:]), func(link storage.Backup) bool {
		return link.Status == storage.BackupFailed
	})
	grewOn := slices.ContainsFunc(later, func(link storage.Backup) bool { return link.PreviousID != origin.ID })
	return !takenForBackup && !grewOn && len(later) > 1 && later[0].CreatedAt.Sub(origin.CreatedAt) < oneRequest
}
