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

// Describe words the flaw for the given backup, which is at fault or needs the one that is.
func (f Flaw) Describe(backupID string) string {
	if backupID == f.BackupID {
		return "it " + f.Cause
	}
	return fmt.Sprintf("it builds on backup %s, which %s", f.BackupID, f.Cause)
}

// Audit is the verdict on all of a cluster's backups at one instant.
type Audit struct {
	byID map[string]storage.Backup
	// byVolume holds each volume's backups, oldest first.
	byVolume map[string][]storage.Backup
	flaws    map[string]Flaw
}

// NewAudit judges a cluster's backups. The state tells which volumes are clones, and whose each
// snapshot is. known are flaws found earlier, whose evidence may have been deleted since.
func NewAudit(links []storage.Backup, state *storage.State, known []Flaw) *Audit {
	links = slices.SortedStableFunc(slices.Values(links), byNumber)
	a := &Audit{
		byID: make(map[string]storage.Backup, len(links)), byVolume: map[string][]storage.Backup{}, flaws: map[string]Flaw{},
	}
	for _, link := range links {
		a.byID[link.ID] = link
		a.byVolume[link.VolumeID] = append(a.byVolume[link.VolumeID], link)
	}
	// Of two findings on one backup, the later one here is told.
	a.findBrokenLinks(links)
	a.findRepeatedSnapshots(links)
	a.findTies(links, state.Snapshots)
	a.findClones(state)
	a.findSharedNumbers(links, state.Cluster.ID)
	for _, flaw := range known {
		if _, listed := a.byID[flaw.BackupID]; listed {
			a.flaws[flaw.BackupID] = flaw
		}
	}
	for _, chain := range a.byVolume {
		a.spread(chain)
	}
	return a
}

func byNumber(a, b storage.Backup) int { return cmp.Compare(a.Number, b.Number) }

// spread passes each flaw on to the backups that build on it, and to the one that it was folded into.
func (a *Audit) spread(chain []storage.Backup) {
	foldedIn := ""
	for _, link := range chain {
		for _, needed := range []string{link.PreviousID, foldedIn} {
			if flaw, flawed := a.flaws[needed]; flawed && a.flaws[link.ID] == (Flaw{}) {
				a.flaws[link.ID] = flaw
			}
		}
		if link.Status == storage.BackupMerged {
			foldedIn = link.ID
		} else if link.Status != storage.BackupFailed {
			foldedIn = ""
		}
	}
}

// Backup finds a backup by UUID.
func (a *Audit) Backup(id string) (storage.Backup, bool) {
	link, found := a.byID[id]
	return link, found
}

// Volumes returns the UUIDs of the volumes that have backups.
func (a *Audit) Volumes() []string { return slices.Sorted(maps.Keys(a.byVolume)) }

// Flaw reports what is wrong with a backup, if anything.
func (a *Audit) Flaw(id string) (Flaw, bool) {
	flaw, flawed := a.flaws[id]
	return flaw, flawed
}

// Flaws returns the distinct flaws of a volume's backups that hold data, oldest first.
func (a *Audit) Flaws(volume string) (flaws []Flaw) {
	for _, link := range a.byVolume[volume] {
		if flaw, flawed := a.flaws[link.ID]; flawed && link.Live() && !slices.Contains(flaws, flaw) {
			flaws = append(flaws, flaw)
		}
	}
	return flaws
}

// Chain returns the backups that a restore reads, beginning with the given one.
func (a *Audit) Chain(id string) (chain []storage.Backup) {
	for link, found := a.byID[id]; found && len(chain) < len(a.byID); link, found = a.byID[link.PreviousID] {
		chain = append(chain, link)
	}
	return chain
}

// Base returns the backup that a volume's next one would build on, or a zero one. The backend takes
// that of the newest snapshot that still exists, whichever volume it is filed under, and else the
// volume's newest backup.
func (a *Audit) Base(volume string, snapshots []storage.Snapshot) storage.Backup {
	var ofSnapshot, ofVolume storage.Backup
	for _, link := range a.byID {
		if !link.Open() && link.Status != storage.BackupCompleted {
			continue
		}
		if link.Number > ofSnapshot.Number && isOfAny(link, snapshots) {
			ofSnapshot = link
		}
		if link.Number > ofVolume.Number && link.VolumeID == volume {
			ofVolume = link
		}
	}
	if ofSnapshot.ID != "" {
		return ofSnapshot
	}
	return ofVolume
}

// FoldsAnyOf reports whether the backup of one of the snapshots is being folded. The backend would
// take that snapshot for one without a backup, and put its old data on top of the chain.
func (a *Audit) FoldsAnyOf(volume string, snapshots []storage.Snapshot) bool {
	return slices.ContainsFunc(a.byVolume[volume], func(link storage.Backup) bool {
		return link.Status == storage.BackupMerging && isOfAny(link, snapshots)
	})
}

func isOfAny(link storage.Backup, snapshots []storage.Snapshot) bool {
	return slices.ContainsFunc(snapshots, func(s storage.Snapshot) bool { return s.ID == link.SnapshotID })
}
