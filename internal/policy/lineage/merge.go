package lineage

import (
	"fmt"
	"slices"
	"time"

	"github.com/ballast-storage/ballast/internal/storage"
)

// MergeBlocker is a backup that must not be merged into the next one. The backend merges the oldest first, so it also
// keeps all later backups from being merged.
type MergeBlocker struct {
	Backup storage.Backup
	Cause  string
	// Permanent is false if the blocker will clear by itself.
	Permanent bool
}

// OldestMergeBlocker returns the oldest of a volume's backups that cannot be merged safely, if any. It assumes that no
// backup is merged that was made after the horizon, or within the margin before a blocker.
func (a *Audit) OldestMergeBlocker(
	volume string, state *storage.State, horizon time.Time, margin time.Duration,
) (MergeBlocker, bool) {
	blocker, found := a.firstMergeBlocker(volume, state, horizon)
	// Stopping earlier may leave a branch partly merged, which moves the blocker back to that branch's base.
	for earlier, more := blocker, found; more; {
		blocker.Backup = earlier.Backup
		earlier, more = a.firstMergeBlocker(volume, state, earlier.Backup.CreatedAt.Add(-margin))
	}
	return blocker, found
}

// PartlyMerged reports whether one of a volume's backups builds on one that has been merged into another. The backend
// refuses to restore it until the backups that it skips have been merged too.
func (a *Audit) PartlyMerged(volume string) bool {
	return slices.ContainsFunc(a.byVolume[volume], func(backup storage.Backup) bool {
		return backup.Live() && a.byID[backup.PreviousID].Status == storage.BackupMerged
	})
}

// firstMergeBlocker walks the chain from its oldest backup up to the horizon, and returns the first that cannot be
// merged into the next.
func (a *Audit) firstMergeBlocker(volume string, state *storage.State, horizon time.Time) (MergeBlocker, bool) {
	chain := slices.DeleteFunc(slices.Clone(a.byVolume[volume]), func(backup storage.Backup) bool { return !backup.Live() })
	// lastBranch holds the position of the newest backup that builds on each.
	lastBranch := map[string]int{}
	for i, backup := range chain {
		lastBranch[backup.PreviousID] = i
	}
	for i := 0; i+1 < len(chain) && chain[i].CreatedAt.Before(horizon); i++ {
		old, next := chain[i], chain[i+1]
		flaw, flawed := a.flaws[old.ID]
		if !flawed {
			flaw, flawed = a.flaws[next.ID]
		}
		// A merge runs on the node that made the newer backup, wherever the volume is now.
		switch node, listed := state.Node(next.NodeID); {
		case flawed:
			return MergeBlocker{old, fmt.Sprintf("backup %s %s", flaw.BackupID, flaw.Cause), true}, true
		case !listed || node.Status == storage.NodeRemoved:
			cause := fmt.Sprintf("only the node that made backup %s can merge it, and node %s was removed",
				next.ID, state.NodeName(next.NodeID))
			return MergeBlocker{old, cause, true}, true
		case node.Status != storage.NodeOnline:
			return MergeBlocker{old, fmt.Sprintf("node %s, which made them, is %s", node, node.Status), false}, true
		// A backup that skips others cannot be restored from when its base is merged until they all are.
		case lastBranch[old.ID] > i+1 && !chain[lastBranch[old.ID]-1].CreatedAt.Before(horizon):
			return MergeBlocker{old, "a backup that is kept builds on backup " + old.ID, false}, true
		}
	}
	return MergeBlocker{}, false
}
