// Package lineage decides which backups hold their volume's data, whole and unmixed. The backend
// calls a backup completed, and restores it without complaint, even when it does not.
package lineage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ballast-storage/ballast/internal/storage"
)

// Flaw says why a backup would not restore what its volume held.
type Flaw struct {
	// BackupID names the backup that is at fault: this one, or one that it needs.
	BackupID string
	// Cause continues the sentence "It ...".
	Cause string
}

// Describe returns the flaw as a sentence about the given backup, which is at fault itself or needs the one that is.
func (f Flaw) Describe(backupID string) string {
	if backupID == f.BackupID {
		return "it " + f.Cause
	}
	return fmt.Sprintf("it builds on backup %s, which %s", f.BackupID, f.Cause)
}

// Audit holds all of a cluster's backups at one instant, and the flaws found in them.
type Audit struct {
	byID map[string]storage.Backup
	// byVolume holds each volume's backups, oldest first.
	byVolume map[string][]storage.Backup
	flaws    map[string]Flaw
}

// NewAudit checks a cluster's backups for flaws. The state tells which volumes are clones, and which volume each
// snapshot belongs to. known are flaws found earlier, whose evidence may have been deleted since.
func NewAudit(backups []storage.Backup, state *storage.State, known []Flaw) *Audit {
	backups = slices.SortedStableFunc(slices.Values(backups), byNumber)
	a := &Audit{
		byID: make(map[string]storage.Backup, len(backups)), byVolume: map[string][]storage.Backup{}, flaws: map[string]Flaw{},
	}
	for _, backup := range backups {
		a.byID[backup.ID] = backup
		a.byVolume[backup.VolumeID] = append(a.byVolume[backup.VolumeID], backup)
	}
	// If two checks find a flaw in the same backup, the later one wins.
	a.findBrokenLinks(backups)
	a.findRepeatedSnapshots(backups)
	a.findTies(backups, state.Snapshots)
	a.findClones(state)
	a.findSharedNumbers(backups, state.Cluster.ID)
	for _, flaw := range known {
		if _, listed := a.byID[flaw.BackupID]; listed {
			a.flaws[flaw.BackupID] = flaw
		}
	}
	for _, chain := range a.byVolume {
		a.propagateFlaws(chain)
	}
	return a
}

func byNumber(a, b storage.Backup) int { return cmp.Compare(a.Number, b.Number) }

// propagateFlaws passes each flaw on to the backups that build on it, and to the one that it was merged into.
func (a *Audit) propagateFlaws(chain []storage.Backup) {
	mergedIn := ""
	for _, backup := range chain {
		for _, needed := range []string{backup.PreviousID, mergedIn} {
			if flaw, flawed := a.flaws[needed]; flawed && a.flaws[backup.ID] == (Flaw{}) {
				a.flaws[backup.ID] = flaw
			}
		}
		if backup.Status == storage.BackupMerged {
			mergedIn = backup.ID
		} else if backup.Status != storage.BackupFailed {
			mergedIn = ""
		}
	}
}

// Backup finds a backup by UUID.
func (a *Audit) Backup(id string) (storage.Backup, bool) {
	backup, found := a.byID[id]
	return backup, found
}

// Of returns a volume's backups, oldest first. Callers must not change them.
func (a *Audit) Of(volume string) []storage.Backup { return a.byVolume[volume] }

// Volumes returns the UUIDs of the volumes that have backups.
func (a *Audit) Volumes() []string { return slices.Sorted(maps.Keys(a.byVolume)) }

// Flaw reports what is wrong with a backup, if anything.
func (a *Audit) Flaw(id string) (Flaw, bool) {
	flaw, flawed := a.flaws[id]
	return flaw, flawed
}

// Flaws returns the distinct flaws of a volume's backups that hold data, oldest first.
func (a *Audit) Flaws(volume string) (flaws []Flaw) {
	for _, backup := range a.byVolume[volume] {
		if flaw, flawed := a.flaws[backup.ID]; flawed && backup.Live() && !slices.Contains(flaws, flaw) {
			flaws = append(flaws, flaw)
		}
	}
	return flaws
}

// Chain returns the backups that a restore reads, beginning with the given one.
func (a *Audit) Chain(id string) (chain []storage.Backup) {
	for backup, found := a.byID[id]; found && len(chain) < len(a.byID); backup, found = a.byID[backup.PreviousID] {
		chain = append(chain, backup)
	}
	return chain
}

// Base returns the backup that a volume's next one would build on, or a zero one. The backend takes
// that of the newest snapshot that still exists, whichever volume it is filed under, and else the
// volume's newest backup.
func (a *Audit) Base(volume string, snapshots []storage.Snapshot) storage.Backup {
	var ofSnapshot, ofVolume storage.Backup
	for _, backup := range a.byID {
		if !backup.Open() && backup.Status != storage.BackupCompleted {
			continue
		}
		if backup.Number > ofSnapshot.Number && isOfAny(backup, snapshots) {
			ofSnapshot = backup
		}
		if backup.Number > ofVolume.Number && backup.VolumeID == volume {
			ofVolume = backup
		}
	}
	if ofSnapshot.ID != "" {
		return ofSnapshot
	}
	return ofVolume
}

// IsMergingAnyOf reports whether the backup of one of the snapshots is being merged. The backend would
// take that snapshot for one without a backup, and put its old data on top of the chain.
func (a *Audit) IsMergingAnyOf(volume string, snapshots []storage.Snapshot) bool {
	return slices.ContainsFunc(a.byVolume[volume], func(backup storage.Backup) bool {
		return backup.Status == storage.BackupMerging && isOfAny(backup, snapshots)
	})
}

func isOfAny(backup storage.Backup, snapshots []storage.Snapshot) bool {
	return slices.ContainsFunc(snapshots, func(s storage.Snapshot) bool { return s.ID == backup.SnapshotID })
}
