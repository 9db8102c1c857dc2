package lineage

import (
	"fmt"
	"slices"
	"time"

	"github.com/ballast-storage/ballast/internal/storage"
)

// Barrier is a backup that must not be folded into the next. The backend folds the oldest first, so
// all later ones stay too.
type Barrier struct {
	Backup storage.Backup
	Cause  string
	// Lasting is false if the barrier will go by itself.
	Lasting bool
}

// FoldBarrier returns the oldest of a volume's backups that cannot be folded safely, if any. Backups
// made after the horizon are not going to be folded, nor those made within the margin before a barrier.
func (a *Audit) FoldBarrier(
	volume string, state *storage.State, horizon time.Time, margin time.Duration,
) (Barrier, bool) {
	barrier, found := a.firstBarrier(volume, state, horizon)
	// Stopping earlier may leave a branch half folded, which moves the barrier back to that branch's base.
	for earlier, more := barrier, found; more; {
		barrier.Backup = earlier.Backup
		earlier, more = a.firstBarrier(volume, state, earlier.Backup.CreatedAt.Add(-margin))
	}
	return barrier, found
}

// HalfFolded reports whether one of a volume's backups builds on one that has been folded into another.
// The backend refuses to restore it until the backups that it skips have been folded too.
func (a *Audit) HalfFolded(volume string) bool {
	return slices.ContainsFunc(a.byVolume[volume], func(link storage.Backup) bool {
		return link.Live() && a.byID[link.PreviousID].Status == storage.BackupMerged
	})
}

func (a *Audit) firstBarrier(volume string, state *storage.State, horizon time.Time) (Barrier, bool) {
	chain := slices.DeleteFunc(slices.Clone(a.byVolume[volume]), func(link storage.Backup) bool { return !link.Live() })
	// lastBranch holds the position of the newest backup that builds on each.
	lastBranch := map[string]int{}
	for i, link := range chain {
		lastBranch[link.PreviousID] = i
	}
	for i := 0; i+1 < len(chain) && chain[i].CreatedAt.Before(horizon); i++ {
		old, next := chain[i], chain[i+1]
		flaw, flawed := a.flaws[old.ID]
		if !flawed {
			flaw, flawed = a.flaws[next.ID]
		}
		// The backend has a fold done by the node that made the newer backup, wherever the volume is now.
		switch node, listed := state.Node(next.NodeID); {
		case flawed:
			return Barrier{old, fmt.Sprintf("backup %s %s", flaw.BackupID, flaw.Cause), true}, true
		case !listed || node.Status == storage.NodeRemoved:
			cause := fmt.Sprintf("only the node that made backup %s can fold it, and node %s was removed",
				next.ID, state.NodeName(next.NodeID))
			return Barrier{old, cause, true}, true
		case node.Status != storage.NodeOnline:
			return Barrier{old, fmt.Sprintf("node %s, which made them, is %s", node, node.Status), false}, true
		// A backup that skips others cannot be restored from when its base is folded until they all are.
		case lastBranch[old.ID] > i+1 && !chain[lastBranch[old.ID]-1].CreatedAt.Before(horizon):
			return Barrier{old, "a backup that is kept builds on backup " + old.ID, false}, true
		}
	}
	return Barrier{}, false
}
