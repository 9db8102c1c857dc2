package backupchain

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func TestLacksSnapshot(t *testing.T) {
	state := &storage.State{SnapshotsReadAt: storagetest.Now, Snapshots: []storage.Snapshot{{ID: "listed"}}}
	for name, tc := range map[string]struct {
		snapshot  string
		afterRead time.Duration
		lacks     bool
	}{
		"a backup of a listed snapshot":             {"listed", time.Second, false},
		"a backup made since":                       {"other", time.Second, true},
		"the same, by a clock that is behind":       {"other", -30 * time.Second, true},
		"an old backup, whose snapshot was deleted": {"other", -time.Hour, false},
	} {
		record := storage.Backup{SnapshotID: tc.snapshot, CreatedAt: storagetest.Now.Add(tc.afterRead)}
		assert.Equal(t, tc.lacks, lacksSnapshot(state, []storage.Backup{record}), name)
	}
}
