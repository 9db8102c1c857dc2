package backupchain

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/lineage"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

type listed []storage.Backup

func (l listed) Backups(context.Context, string) ([]storage.Backup, error) { return l, nil }

func TestAnExpansionWaitsForAllWorkThatTheBackendHasOpen(t *testing.T) {
	now := time.Now()
	work, err := OpenWork(t.Context(), listed{
		{VolumeName: "copying", Status: storage.BackupInProgress, CreatedAt: now},
		{VolumeName: "taskless", Status: storage.BackupPending, CreatedAt: now.Add(-5 * time.Hour)},
		{VolumeName: "merging", Status: storage.BackupMerging},
		{VolumeName: "done", Status: storage.BackupCompleted, CreatedAt: now},
	}, &storage.State{ReadAt: now, Volumes: []storage.Volume{
		{Name: "filling", Restoring: true}, {Name: "plain", Ready: true},
		{ID: "1", Name: "aging", BackupPolicy: MergePolicy("1")},
	}})
	require.NoError(t, err)
	assert.Equal(t, []string{
		"a backup of volume copying", "a merge of the backups of volume merging",
		"a restore into volume filling", "the merging of the backups of volume aging",
	}, work)
}

func TestBackupsWaitOnlyForANodeThatCanJoin(t *testing.T) {
	node := &v1alpha1.StorageNode{}
	for reason, want := range map[string]bool{
		v1alpha1.ReasonAwaitingBackups: true, v1alpha1.ReasonAdding: true,
		v1alpha1.ReasonBlocked: false, v1alpha1.ReasonAwaitingAgent: false,
	} {
		status.MarkWaiting(node, reason, "")
		assert.Equal(t, want, joining(node), reason)
	}
	status.MarkStalled(node, v1alpha1.ReasonAdding, "")
	assert.False(t, joining(node))
}

func TestAClusterWithoutTCPRestoresNothing(t *testing.T) {
	for _, c := range []struct {
		spec, volume string
		restores     bool
	}{
		{"rdma", "rdma", false}, {"RDMA", "", false},
		{"tcp,rdma", "rdma", true}, {"", "rdma", true}, {"rdma", "tcp", true},
	} {
		cluster := &v1alpha1.StorageCluster{Spec: v1alpha1.StorageClusterSpec{FabricType: c.spec}}
		why := NoRestores(cluster, &storage.State{Volumes: []storage.Volume{{Fabric: c.volume}}})
		assert.Equal(t, c.restores, why == "", c)
		state := &storage.State{}
		listing := Listing{Audit: lineage.NewAudit([]storage.Backup{{ID: "b"}}, state, nil), State: state}
		assert.Empty(t, listing.Damage("b"), "the fabric can change, so it damages nothing")
	}
}
