package lineage

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/storage"
)

// takenAt returns the snapshot of a backup, as records names it.
func takenAt(backup string, second int) storage.Snapshot {
	return storage.Snapshot{ID: "of-" + backup, VolumeID: backup[:1], CreatedAt: start.Add(time.Duration(second) * time.Second)}
}

func TestOnlyATieThatABackupNeedsIsInItsWay(t *testing.T) {
	type of = []storage.Snapshot
	old, own, later := takenAt("a1", 1), takenAt("a2", 5), takenAt("a3", 9)
	for name, c := range map[string]struct{ snapshots, want of }{
		"each has its own second":   {of{later, own, old}, nil},
		"a tie with its snapshot":   {of{own, old, takenAt("a4", 5)}, of{own, takenAt("a4", 5)}},
		"a tie before it":           {of{old, own, takenAt("a4", 1)}, of{old, takenAt("a4", 1)}},
		"a tie after it":            {of{own, later, takenAt("a4", 9)}, nil},
		"the older of two is named": {of{own, takenAt("a5", 5), old, takenAt("a4", 1)}, of{old, takenAt("a4", 1)}},
	} {
		assert.Equal(t, c.want, Tie(c.snapshots, own), name)
	}
}

func TestBackupsOfSnapshotsFromOneSecondAreDamaged(t *testing.T) {
	state := storage.State{Snapshots: []storage.Snapshot{takenAt("a1", 1), takenAt("a2", 5), takenAt("a3", 5), takenAt("b1", 5)}}
	for name, c := range map[string]struct {
		backups []string
		want    string
	}{
		"both, and what builds on them": {[]string{"a1 1", "a2 2 a1", "a3 3 a2", "a4 4 a3"}, "a2 a3 a4"},
		"the other came too late":       {[]string{"a1 1", "a2 2 a1"}, ""},
		"another volume's":              {[]string{"a2 1", "b1 2"}, ""},
	} {
		assert.Equal(t, c.want, flawed(records(c.backups...), state), name)
	}
}
