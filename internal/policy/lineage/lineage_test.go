package lineage

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/storage"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// records reads lines such as "a2 17 a1 merged": a backup, its number, the one that it builds on, and
// its status unless that is completed. The first letter names the volume. Each is a second newer.
func records(lines ...string) (backups []storage.Backup) {
	for i, line := range lines {
		backup := storage.Backup{Status: storage.BackupCompleted, NodeID: "up"}
		backup.CreatedAt = start.Add(time.Duration(i) * time.Second)
		_, _ = fmt.Sscan(line, &backup.ID, &backup.Number, &backup.PreviousID, &backup.Status) // The last two are optional.
		backup.PreviousID = strings.Trim(backup.PreviousID, "-")
		backup.VolumeID, backup.SnapshotID, backup.SnapshotName = backup.ID[:1], "of-"+backup.ID, "backup-"+backup.ID
		backups = append(backups, backup)
	}
	return backups
}

func flawed(backups []storage.Backup, state storage.State, known ...Flaw) string {
	audit := NewAudit(backups, &state, known)
	var ids []string
	for _, backup := range backups {
		if _, bad := audit.Flaw(backup.ID); bad && backup.Live() {
			ids = append(ids, backup.ID)
		}
	}
	return strings.Join(ids, " ")
}

func TestOnlyBackupsThatRestoreWholeAreGood(t *testing.T) {
	for name, c := range map[string]struct {
		backups []string
		want    string
	}{
		"separate chains":               {[]string{"a1 1", "b1 2", "a2 3 a1", "b2 4 b1"}, ""},
		"a merged chain":                {[]string{"a1 1 - merged", "a2 2 - merging", "a3 3 a2"}, ""},
		"a failed run":                  {[]string{"a1 1", "a2 2 a1 failed", "a3 3 a1"}, ""},
		"a run whose snapshot is gone":  {[]string{"a1 1", "a2 2 a1", "a3 3 a1"}, ""},
		"twins, and what builds on one": {[]string{"a1 1", "b1 2", "a2 3 a1", "b2 3 b1", "a3 4 a2"}, "a2 b2 a3"},
		"a twin that was skipped":       {[]string{"a1 1", "a2 2 a1", "b1 2", "a3 3 a1"}, "a2 b1"},
		"the twin of a failed backup":   {[]string{"a1 1 - failed", "b1 1", "a2 2"}, "b1"},
		"a twin that was merged in":     {[]string{"a1 1 - merged", "b1 1", "a2 2 - merged", "a3 3", "a4 4 a3"}, "b1 a3 a4"},
		"a failed base":                 {[]string{"a1 1 - failed", "a2 2 a1", "a3 3 a2"}, "a2 a3"},
		"a deleted base":                {[]string{"c1 2 a1"}, "c1"},
		"a clone on its parent":         {[]string{"a1 1", "c1 2 a1", "c2 3 a1", "a2 4 a1"}, "c1 c2"},
		"a parent on its clone":         {[]string{"a1 1", "c0 2", "a2 3 c0", "a3 4 a2"}, "a2 a3"},
	} {
		assert.Equal(t, c.want, flawed(records(c.backups...), storage.State{}), name)
	}
}

func TestAClonesChainIsKnownByAnyEvidenceThatIsLeft(t *testing.T) {
	backups := records("c0 1", "c1 2 c0", "c2 3 c0")
	backups[0].SnapshotName = "snapshot-1234"
	assert.Equal(t, "c0 c1 c2", flawed(backups, storage.State{}), "its shape")
	own := storage.State{Snapshots: []storage.Snapshot{{ID: "of-c0", VolumeID: "c"}}}
	assert.Empty(t, flawed(backups, own), "the same shape on a snapshot of its own")
	assert.Empty(t, flawed(backups, storage.State{Volumes: []storage.Volume{{ID: "c"}}}), "a volume that is known to be no clone")
	assert.Empty(t, flawed(append(backups, records("c3 4 c2")...), storage.State{}), "a chain that grew on from there")

	backups = backups[:2]
	require.Empty(t, flawed(backups, storage.State{}))
	assert.Equal(t, "c0 c1", flawed(backups, storage.State{Volumes: []storage.Volume{{ID: "c", ClonedFrom: "x"}}}))
	assert.Equal(t, "c0 c1", flawed(backups, storage.State{Snapshots: []storage.Snapshot{{ID: "of-c0", VolumeID: "a"}}}))
	assert.Equal(t, "c0 c1", flawed(backups, storage.State{}, Flaw{BackupID: "c0", Cause: "was found before"}))
}

func TestNumbersAreComparedWithinOneBucket(t *testing.T) {
	backups, state := records("a1 1", "b1 1"), storage.State{Cluster: storage.Cluster{ID: "here"}}
	backups[1].SourceClusterID = "elsewhere"
	assert.Empty(t, flawed(backups, state))
	backups[1].SourceClusterID = "here"
	assert.Equal(t, "a1 b1", flawed(backups, state))
}

func TestASnapshotThatIsBackedUpAgainSpoilsWhatItIsMergedInto(t *testing.T) {
	backups := records("a1 1 - merging", "a2 2 a1", "a3 3 a2", "a4 4 a2")
	backups[2].SnapshotID = backups[0].SnapshotID
	assert.Equal(t, "a3", flawed(backups, storage.State{}))
	audit := NewAudit(backups, &storage.State{}, nil)
	assert.True(t, audit.IsMergingAnyOf("a", []storage.Snapshot{{ID: "of-a1"}}))
	assert.False(t, audit.IsMergingAnyOf("a", []storage.Snapshot{{ID: "of-a2"}}))
	backups[2].Status = storage.BackupMerged
	assert.Equal(t, "a4", flawed(backups, storage.State{}))
}

func TestTheNextBackupBuildsOnThatOfTheNewestSnapshot(t *testing.T) {
	audit := NewAudit(records("a1 1", "a2 2 a1", "c0 3", "a3 4 a2 failed"), &storage.State{}, nil)
	for snapshots, want := range map[string]string{"": "a2", "of-a1 of-a3": "a1", "of-a2 of-c0": "c0"} {
		var existing []storage.Snapshot
		for id := range strings.FieldsSeq(snapshots) {
			existing = append(existing, storage.Snapshot{ID: id})
		}
		assert.Equal(t, want, audit.Base("a", existing).ID, snapshots)
	}
}

func TestAMergeStopsShortOfWhatItWouldSpoilOrCannotDo(t *testing.T) {
	state := &storage.State{Nodes: []storage.Node{
		{ID: "up", Status: storage.NodeOnline}, {ID: "down", Status: storage.NodeOffline},
		{ID: "left", Status: storage.NodeRemoved},
	}}
	line := []string{"a1 1", "a2 2 a1", "a3 3 a2", "a4 4 a3"}
	fork := []string{"a1 1", "a2 2 a1", "a3 3 a2", "a4 4 a1"}
	for name, c := range map[string]struct {
		backups  []string
		madeOn   map[int]string
		foldable int
		want     string
		lasting  bool
	}{
		"a plain chain":               {backups: line, foldable: 3},
		"only the oldest's node left": {backups: line, madeOn: map[int]string{0: "left"}, foldable: 3},
		"a removed node":              {backups: line, madeOn: map[int]string{2: "left"}, foldable: 3, want: "a2", lasting: true},
		"a removed node, not reached": {backups: line, madeOn: map[int]string{2: "left"}, foldable: 1},
		"an offline node":             {backups: line, madeOn: map[int]string{1: "down"}, foldable: 3, want: "a1"},
		"a twin":                      {backups: append([]string{"b1 3"}, line...), foldable: 4, want: "a2", lasting: true},
		"a base that is still needed": {backups: fork, foldable: 2, want: "a1"},
		"a base whose branch cannot be merged": {
			backups: fork, madeOn: map[int]string{3: "left"}, foldable: 3, want: "a1", lasting: true,
		},
		"a base and all that it skips": {backups: fork, foldable: 3},
	} {
		backups := records(c.backups...)
		for i, node := range c.madeOn {
			backups[i].NodeID = node
		}
		blocker, _ := NewAudit(backups, state, nil).OldestMergeBlocker("a", state, backups[c.foldable].CreatedAt, 0)
		assert.Equal(t, []any{c.want, c.lasting}, []any{blocker.Backup.ID, blocker.Permanent}, name)
	}
}

func TestAPartlyMergedBranchIsReportedButIsNoDamage(t *testing.T) {
	backups := records("a1 1 - merged", "a2 2", "a3 3 a1")
	assert.True(t, NewAudit(backups, &storage.State{}, nil).PartlyMerged("a"))
	assert.Empty(t, flawed(backups, storage.State{}))
	assert.False(t, NewAudit(records("a1 1 - merged", "a2 2 - merged", "a3 3"), &storage.State{}, nil).PartlyMerged("a"))
}
