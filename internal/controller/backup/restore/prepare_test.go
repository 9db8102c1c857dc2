package restore

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

func TestARestoreGoesWhereThereIsRoom(t *testing.T) {
	node := func(id string, slots int) storage.Node {
		return storage.Node{ID: id, Status: storage.NodeOnline, SecondaryID: "other", MaxSubsystems: slots}
	}
	state := &storage.State{
		Nodes: []storage.Node{node("full", 1), node("shared", 2), node("wide", 9)},
		Volumes: []storage.Volume{
			{NodeID: "full", NQN: "a"},
			{NodeID: "shared", NQN: "b"},
			{NodeID: "shared", NQN: "b"},
			{NodeID: "wide", NQN: "c"},
			{NodeID: "wide", NQN: "d"},
		},
	}
	for original, want := range map[string]string{"shared": "shared", "full": "wide", "gone": "wide"} {
		got, err := targetNode(state, "", original)
		require.NoError(t, err)
		assert.Equal(t, want, got, original)
	}
}

func TestARestrictedBackupDoesNotGoToAnotherOpenPool(t *testing.T) {
	state := &storage.State{Pools: []storage.Pool{{ID: "own"}, {ID: "open"}, {ID: "restricted", DHCHAP: true}}}
	backup := &v1alpha1.StorageBackupStatus{PoolUUID: "own"}
	require.NoError(t, checkHosts(state, backup, "open"))
	backup.AllowedHosts = []map[string]string{{"nqn": "nqn.worker-1"}}
	require.ErrorContains(t, checkHosts(state, backup, "open"), "spec.targetPool")
	require.NoError(t, checkHosts(state, backup, "restricted"))
	require.NoError(t, checkHosts(state, backup, "own"))
}

func TestAVolumeIsNotTrustedAfterItsStandbyChanged(t *testing.T) {
	now := time.Now()
	judge := func(standby storage.Node) string {
		primary := storage.Node{ID: "primary", Status: storage.NodeOnline, Uptime: time.Hour, SecondaryID: standby.ID}
		state := &storage.State{ReadAt: now, Nodes: []storage.Node{primary, standby}}
		return whyOnlineEarly(state, storage.Volume{NodeID: "primary"}, []string{"primary", "standby"}, now.Add(-time.Minute))
	}
	assert.Empty(t, judge(storage.Node{ID: "standby", Status: storage.NodeOnline, Uptime: time.Hour}))
	assert.Empty(t, judge(storage.Node{ID: "standby", Status: storage.NodeOffline}), "a degraded cluster still restores")
	assert.Contains(t, judge(storage.Node{ID: "standby", Status: storage.NodeOnline, Uptime: time.Second}), "restarted")
	assert.Contains(t, judge(storage.Node{ID: "standby", Status: storage.NodeInRestart}), "restarted")
	assert.Contains(t, judge(storage.Node{ID: "other", Status: storage.NodeOnline, Uptime: time.Hour}), "another standby")
}

func TestAnUnknownPhaseHandsNothingOver(t *testing.T) {
	wait, waiting := status.AsWait((&restoreScope{status: &v1alpha1.BackupRestoreStatus{Phase: "Verifying"}}).advance(t.Context()))
	require.True(t, waiting)
	assert.Equal(t, status.KindStalled, wait.Kind)
}

func TestAnOnlineVolumeIsFullOnlyIfNothingSaysOtherwise(t *testing.T) {
	ended := func(result string) storage.Task {
		return storage.Task{Kind: storage.TaskRestore, Done: true, Result: result}
	}
	assert.Equal(t, copyRunning, judgeOnline(storage.Task{Kind: storage.TaskRestore}, false))
	assert.Equal(t, copyFailed, judgeOnline(ended("max retry reached (10/10)"), true))
	assert.Equal(t, copyComplete, judgeOnline(ended("Restore completed: LVS_1/LVOL_2"), true))
	assert.Equal(t, copyComplete, judgeOnline(storage.Task{}, false))
	assert.Equal(t, copyInDoubt, judgeOnline(storage.Task{}, true))
}
