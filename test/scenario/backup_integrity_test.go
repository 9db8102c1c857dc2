package scenario_test

import (
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
)

// These are steps of TestBackups.

func filledVolume(env *harness.Env, name string, data []byte) harness.Volume {
	volume := env.AddVolume(name, harness.VolumeOptions{NoPod: true})
	env.Write(volume, 0, data)
	return volume
}

func takeSnapshot(env *harness.Env, volume harness.Volume, name string) string {
	return path.Base(env.REST(http.MethodPost, volumePath(volume)+"/snapshots", map[string]string{"name": name}, nil))
}

func requireRefusedBackup(t *testing.T, env *harness.Env, name string, volume harness.Volume, why string) {
	t.Helper()
	backup := harness.Backup(name, volume)
	env.Create(backup)
	env.BackupEnds(backup, v1alpha1.BackupFailed)
	assert.Contains(t, backup.Status.Message, why)
	assert.Empty(t, backup.Status.SnapshotID, "nothing is made for it")
}

func testUnansweredBackup(t *testing.T, env *harness.Env) {
	data := harness.Pattern(1, block)
	first := harness.Backup("unanswered", filledVolume(env, "one", data))
	second := harness.Backup("next", filledVolume(env, "two", data))
	env.Backend.LoseReplies(backend.Always, "/backups/")
	effects := env.Effects()
	env.Create(first)
	env.WaitFor(first, func() bool { return strings.Contains(first.Status.Message, "did not answer") })
	require.NoError(t, env.Sandbox.StopOperator())
	env.Create(second)
	require.NoError(t, env.Sandbox.StartOperator())
	env.WaitFor(second, func() bool {
		return strings.Contains(second.Status.Message, "another backup's request") || effects()["backup.create"] > 1
	})
	assert.Equal(t, 1, effects()["backup.create"])
	env.Backend.ClearFaults()
	env.BackupEnds(first, v1alpha1.BackupDone)
	env.BackupEnds(second, v1alpha1.BackupDone)
}

// cloneClaim makes the PVC that the CSI driver would make from a snapshot.
func cloneClaim(t *testing.T, env *harness.Env, parent harness.Volume, snapshot string) harness.Volume {
	t.Helper()
	clone, volumes := parent, path.Dir(volumePath(parent))+"/"
	clone.Name, clone.PV = parent.Name+"-clone", parent.PV+"-clone"
	request := map[string]string{"name": clone.PV, "snapshot_id": snapshot}
	clone.ID = path.Base(env.REST(http.MethodPost, volumes, request, nil))
	pv, pvc := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: parent.PV}}, claimOf(parent)
	env.Get(pv)
	env.Get(pvc)
	pv.ObjectMeta, pv.Spec.ClaimRef = metav1.ObjectMeta{Name: clone.PV}, nil
	pv.Spec.CSI.VolumeHandle = strings.Replace(pv.Spec.CSI.VolumeHandle, parent.ID, clone.ID, 1)
	pvc.ObjectMeta, pvc.Spec.VolumeName = claimOf(clone).ObjectMeta, clone.PV
	env.Create(pv, pvc)
	return clone
}

func testCloneBackups(t *testing.T, env *harness.Env) {
	parent := filledVolume(env, "parent", harness.Pattern(1, block))
	env.BackUp("parent", parent)
	clone := cloneClaim(t, env, parent, takeSnapshot(env, parent, "origin"))
	requireRefusedBackup(t, env, "clone", clone, "is a clone")

	t.Log("a backup that an earlier version called Done turns Failed")
	stored := backUpBehindBallast(env, clone)
	env.BackupEnds(stored, v1alpha1.BackupFailed)
	stored.Status.Phase = v1alpha1.BackupDone
	require.NoError(t, env.Client.Status().Update(t.Context(), stored))
	assert.Contains(t, env.WaitForEvent(stored, v1alpha1.EventBackupLost).Message, "would not restore")
	requireRefusedBackup(t, env, "parent-cut", parent, "under a clone")
}

func testUnfinishedRestores(t *testing.T, env *harness.Env) {
	data := harness.Pattern(1, block)
	backup := env.BackUp("whole", filledVolume(env, "whole", data))
	env.Backend.AbandonRestores(1)
	abandoned := harness.Restore("abandoned", backup)
	env.Create(abandoned)
	env.RequireData(env.Restored(abandoned), data)

	t.Log("a standby's restart sets the volume online in the middle of the copy")
	env.Backend.HoldRestores(true)
	disturbed := harness.Restore("disturbed", backup)
	env.Create(disturbed)
	env.WaitFor(disturbed, func() bool { return len(disturbed.Status.ServingNodes) > 1 })
	nodes := env.StorageNodes()
	standby := slices.IndexFunc(nodes, func(n v1alpha1.StorageNode) bool {
		return n.Status.UUID == disturbed.Status.ServingNodes[1]
	})
	env.Run(harness.Op("restart-standby", v1alpha1.ActionRestart, nodes[standby]))
	env.WaitForEvent(disturbed, v1alpha1.EventRestoreRepeated)
	env.Backend.HoldRestores(false)
	env.RequireData(env.Restored(disturbed), data)
}

func testSharedNumbers(t *testing.T, env *harness.Env) {
	data := harness.Pattern(1, block)
	volumes := []harness.Volume{filledVolume(env, "twin-a", data), filledVolume(env, "twin-b", harness.Pattern(2, block))}
	snapshots := []string{takeSnapshot(env, volumes[0], "scheduled-a"), takeSnapshot(env, volumes[1], "scheduled-b")}
	usual, twins := env.Backend.Timing(), make([]*v1alpha1.StorageBackup, len(volumes))
	slowDown(env, func(timing *backend.Timing) { timing.Scan = 10 * time.Second })
	var requests sync.WaitGroup
	for i, volume := range volumes {
		requests.Go(func() {
			request := map[string]string{"snapshot_id": snapshots[i]}
			location, err := env.TryREST(http.MethodPost, "/clusters/"+volume.ClusterID+"/backups/", request, nil)
			twins[i] = &v1alpha1.StorageBackup{ObjectMeta: harness.Meta(path.Base(location))}
			assert.NoError(t, err)
		})
	}
	requests.Wait()
	env.Backend.SetTiming(usual)
	for _, twin := range twins {
		env.BackupEnds(twin, v1alpha1.BackupFailed)
		assert.Contains(t, twin.Status.Message, "shares its number")
	}
	env.WaitForEvent(getClaim(env, volumes[0]), v1alpha1.ReasonChainDamaged)
	env.Edit(twins[0], func() { twins[0].Spec.DeletionPolicy = v1alpha1.DeletionDelete })

	t.Log("the remedy begins a new chain, and the other twin stays damaged without the evidence")
	env.Delete(twins[0])
	env.WaitGone(twins[0])
	restore := harness.Restore("twin-a-anew", env.BackUp("twin-a", volumes[0]))
	env.Create(restore)
	env.RequireData(env.Restored(restore), data)
	requireRefusedBackup(t, env, "twin-b", volumes[1], "shares its number")
}

func testSnapshotsOfOneSecond(t *testing.T, env *harness.Env) {
	data := harness.Pattern(1, block)
	volume := filledVolume(env, "busy", data)
	env.Backend.CrowdSnapshots(1)
	effects := env.Effects()
	restore := harness.Restore("busy-back", env.BackUp("busy", volume))
	env.Create(restore)
	env.RequireData(env.Restored(restore), data)
	assert.Greater(t, effects()["snapshot.create"], 2, "the backup's snapshot is taken again")

	t.Log("two that are not Ballast's are named, and deleting one is enough")
	env.Backend.CrowdSnapshots(1)
	own := takeSnapshot(env, volume, "by-hand")
	refused := harness.Backup("busy-refused", volume)
	env.Create(refused)
	env.BackupEnds(refused, v1alpha1.BackupFailed)
	assert.Contains(t, refused.Status.Message, "by-hand")
	assert.Empty(t, refused.Status.BackupID)
	slowDown(env, func(timing *backend.Timing) { timing.Delete = time.Second })
	env.REST(http.MethodDelete, path.Dir(path.Dir(volumePath(volume)))+"/snapshots/"+own+"/", nil, nil)
	again := env.BackUp("busy-again", volume)
	for _, link := range completedBackups(env, volume) {
		assert.NotContains(t, []string{own, refused.Status.SnapshotID}, link.SnapshotID, "a snapshot on its way out")
	}

	t.Log("a tie that another caller has backed up is not covered up")
	require.NoError(t, env.Sandbox.StopOperator())
	env.Backend.CrowdSnapshots(1)
	late := harness.Backup("busy-late", volume)
	env.Create(late)
	late.Status = v1alpha1.StorageBackupStatus{
		Phase: v1alpha1.BackupInProgress, ClusterUUID: volume.ClusterID, PoolUUID: again.Status.PoolUUID, LvolID: volume.ID,
		SnapshotName: "backup-busy-late", SnapshotID: takeSnapshot(env, volume, "backup-busy-late"),
	}
	require.NoError(t, env.Client.Status().Update(t.Context(), late))
	env.REST(http.MethodPost, "/clusters/"+volume.ClusterID+"/backups/", map[string]string{"snapshot_id": late.Status.SnapshotID}, nil)
	require.NoError(t, env.Sandbox.StartOperator())
	env.BackupEnds(late, v1alpha1.BackupFailed)
	assert.Contains(t, late.Status.Message, "same second")
	requireRefusedBackup(t, env, "busy-last", volume, "same second")
}

func testRestrictedRestores(t *testing.T, env *harness.Env) {
	data, private, vault := harness.Pattern(1, block), plainPool("private"), plainPool("vault")
	for i, pool := range []*v1alpha1.StoragePool{private, vault} {
		pool.Spec.DHCHAP, pool.Spec.AllowedNodes = new(true), []string{harness.Worker(i + 1)}
		env.Create(pool)
		awaitAllReady(t, env, pool)
	}
	volume := env.AddVolume("secret", harness.VolumeOptions{Class: classOfPool(private).Name, NoPod: true})
	env.Write(volume, 0, data)
	backup, effects := env.BackUp("secret", volume), env.Effects()

	open := harness.Restore("secret-in-the-open", backup)
	open.Spec.TargetPool = sandbox.ExamplePool
	env.Create(open)
	env.RestoreEnds(open, v1alpha1.RestoreFailed)
	assert.Contains(t, open.Status.Message, "a pool with dhchap")
	assert.Zero(t, effects()["backup.restore"])

	t.Log("the remedy works")
	restricted := harness.Restore("secret-in-the-vault", backup)
	restricted.Spec.TargetPool = vault.Name
	env.Create(restricted)
	env.RequireData(env.Restored(restricted), data)
	assert.Equal(t, 1, effects()["backup.restore"])
}

func getClaim(env *harness.Env, volume harness.Volume) *corev1.PersistentVolumeClaim {
	pvc := claimOf(volume)
	env.Get(pvc)
	return pvc
}
