package backup_test

import (
	"net/http"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func requireRefusedBackup(t *testing.T, env *sim.Env, name string, volume harness.Volume, why string) {
	t.Helper()
	backup := harness.Backup(name, volume)
	env.Create(backup)
	env.BackupEnds(backup, v1alpha1.BackupFailed)
	assert.Contains(t, backup.Status.Message, why)
	assert.Empty(t, backup.Status.SnapshotID, "nothing is made for it")
}

// clonePVC makes the PVC that the CSI driver would make from a snapshot.
func clonePVC(env *sim.Env, parent harness.Volume, snapshot string) harness.Volume {
	clone, volumes := parent, path.Dir(harness.VolumePath(parent))+"/"
	clone.Name, clone.PV = parent.Name+"-clone", parent.PV+"-clone"
	request := map[string]string{"name": clone.PV, "snapshot_id": snapshot}
	clone.ID = path.Base(env.REST(http.MethodPost, volumes, request, nil))
	pv, pvc := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: parent.PV}}, harness.PVC(parent)
	env.Get(pv)
	env.Get(pvc)
	pv.ObjectMeta, pv.Spec.ClaimRef = metav1.ObjectMeta{Name: clone.PV}, nil
	pv.Spec.CSI.VolumeHandle = strings.Replace(pv.Spec.CSI.VolumeHandle, parent.ID, clone.ID, 1)
	pvc.ObjectMeta, pvc.Spec.VolumeName = harness.PVC(clone).ObjectMeta, clone.PV
	env.Create(pv, pvc)
	return clone
}

func TestBackupOfACloneIsRefusedAndSoIsAChainThatACloneHasCut(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		parent := filledVolume(env, "parent", harness.Pattern(1, block))
		env.BackUp("parent", parent)
		clone := clonePVC(env, parent, takeSnapshot(env, parent, "origin"))
		requireRefusedBackup(t, env, "clone", clone, "is a clone")

		t.Log("a backup that an earlier version called Done turns Failed")
		stored := backUpInBackend(env, clone)
		env.BackupEnds(stored, v1alpha1.BackupFailed)
		stored.Status.Phase = v1alpha1.BackupDone
		require.NoError(t, env.Client.Status().Update(t.Context(), stored))
		assert.Contains(t, env.WaitForEvent(stored, v1alpha1.EventBackupLost).Message, "would not restore")
		requireRefusedBackup(t, env, "parent-cut", parent, "under a clone")
	})
}

func TestBackupsThatShareANumberAreNeverGood(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(1, block)
		volumes := []harness.Volume{filledVolume(env, "twin-a", data), filledVolume(env, "twin-b", harness.Pattern(2, block))}
		snapshots := []string{takeSnapshot(env, volumes[0], "scheduled-a"), takeSnapshot(env, volumes[1], "scheduled-b")}
		require.NoError(t, env.Backend.AddOldBackups(volumes[0].ClusterID, 20)) // Two requests overlap while they read these.
		usual, twins := env.Backend.Timing(), make([]*v1alpha1.StorageBackup, len(volumes))
		env.SetTiming(func(timing *backend.Timing) { timing.Scan = 10 * time.Second })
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
		env.WaitForEvent(getPVC(env, volumes[0]), v1alpha1.ReasonChainDamaged)
		env.Edit(twins[0], func() { twins[0].Spec.DeletionPolicy = v1alpha1.DeletionDelete })

		t.Log("the remedy begins a new chain, and the other twin stays damaged without the evidence")
		env.Delete(twins[0])
		env.WaitGone(twins[0])
		restore := harness.Restore("twin-a-anew", env.BackUp("twin-a", volumes[0]))
		env.Create(restore)
		env.RequireData(env.Restored(restore), data)
		requireRefusedBackup(t, env, "twin-b", volumes[1], "shares its number")
	})
}

func TestBackupNeverRestsOnSnapshotsThatTheBackendCannotOrder(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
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
		env.REST(http.MethodDelete, harness.PoolPath(volume)+"/snapshots/"+own+"/", nil, nil)
		again := env.BackUp("busy-again", volume)
		for _, link := range completedBackups(env, volume) {
			assert.NotContains(t, []string{own, refused.Status.SnapshotID}, link.SnapshotID, "a snapshot on its way out")
		}

		t.Log("a tie that another caller has backed up is not covered up")
		env.StopOperator()
		env.Backend.CrowdSnapshots(1)
		late := harness.Backup("busy-late", volume)
		env.Create(late)
		late.Status = v1alpha1.StorageBackupStatus{
			Phase: v1alpha1.BackupInProgress, ClusterUUID: volume.ClusterID, PoolUUID: again.Status.PoolUUID, LvolID: volume.ID,
			SnapshotName: "backup-busy-late", SnapshotID: takeSnapshot(env, volume, "backup-busy-late"),
		}
		require.NoError(t, env.Client.Status().Update(t.Context(), late))
		env.REST(http.MethodPost, "/clusters/"+volume.ClusterID+"/backups/", map[string]string{"snapshot_id": late.Status.SnapshotID}, nil)
		env.StartOperator()
		env.BackupEnds(late, v1alpha1.BackupFailed)
		assert.Contains(t, late.Status.Message, "same second")
		requireRefusedBackup(t, env, "busy-last", volume, "same second")
	})
}
