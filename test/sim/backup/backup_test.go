package backup_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/internal/sandbox/s3"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func TestBackupsAreIncrementalAndRestoreAfterTheirSourceIsGone(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		env.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}})
		nodes := env.StorageNodes()
		volume := env.AddVolume("db", harness.VolumeOptions{Namespace: "shop", NoPod: true, StorageNode: nodes[0].Status.UUID})

		a := harness.Pattern(1, 4*mebibyte)
		env.Write(volume, 0, a)
		first := env.BackUp("first", volume)
		uploaded := env.Backend.Stats().S3BytesUploaded
		assert.GreaterOrEqual(t, uploaded, int64(len(a)))
		b := slices.Clone(a)
		copy(b[mebibyte:], harness.Pattern(2, s3.ChunkSize))
		env.Write(volume, mebibyte, b[mebibyte:mebibyte+s3.ChunkSize])
		second := env.BackUp("second", volume)
		assert.InDelta(t, s3.ChunkSize, env.Backend.Stats().S3BytesUploaded-uploaded, s3.ChunkSize/8, "only what changed")
		assert.Equal(t, first.Status.BackupID, second.Status.PrevBackupID)
		assert.Equal(t, kstatus.CurrentStatus, env.KStatus(second))
		awaitSnapshots(env, volume, second.Status.SnapshotName)
		env.Write(volume, 0, harness.Pattern(3, len(a)))

		restoreBoth := func(when string) (restored []harness.Volume) {
			for i, backup := range []*v1alpha1.StorageBackup{first, second} {
				restore := harness.Restore(backup.Name+"-"+when, backup)
				env.Create(restore)
				restored = append(restored, env.Restored(restore))
				env.RequireData(restored[i], [][]byte{a, b}[i])
				env.Delete(restore)
			}
			return restored
		}
		early := restoreBoth("early")

		t.Log("a restored volume can be mounted, migrated and deleted, and no snapshot holds the node")
		env.AddPod("reader", early[0], harness.Worker(2))
		deleteVolume(env, early[1])
		deleteVolume(env, volume)
		require.Equal(t, nodes[0].Status.UUID, env.NodeOf(early[0]))
		env.Run(harness.Op("retire", v1alpha1.ActionRemove, nodes[0]))
		env.RequireData(early[0], a)
		restoreBoth("late")
	})
}

func TestBackupsOfTenPVCsAtOnceEachRestoreTheirOwnData(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		require.NoError(t, env.Backend.AddOldBackups(env.Cluster().Status.UUID, 700)) // A week's records slow every request.
		volumes := make([]harness.Volume, 10)
		for i := range volumes {
			volumes[i] = env.AddVolume(fmt.Sprint("pvc-", i), harness.VolumeOptions{NoPod: true})
		}
		env.BackUpAtOnce(volumes)
	})
}

func TestBackupWithABadSpecChangesNothing(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(1, mebibyte)
		home := filledVolume(env, "home", data)
		shop := filledVolumeIn(env, "shop", data)
		good := env.BackUp("good", shop)
		effects := env.Effects()
		for _, bad := range []struct {
			want string
			edit func(*v1alpha1.StorageBackup)
		}{
			{"there is no PVC", func(b *v1alpha1.StorageBackup) { b.Spec.PVCRef.Name = "typo" }},
			{"spec.pvcRef.name", func(b *v1alpha1.StorageBackup) { b.Spec.PVCRef = nil }},
			{"spec.pvcRef.namespace", func(b *v1alpha1.StorageBackup) {
				b.Spec.PVCRef = &v1alpha1.PVCReference{Namespace: home.Namespace, Name: home.Name}
			}},
			{"the cluster's namespace", func(b *v1alpha1.StorageBackup) {
				b.Name, b.Labels = good.Status.BackupID, map[string]string{v1alpha1.LabelImported: "true"}
			}},
		} {
			backup := harness.Backup("", shop)
			backup.GenerateName = "bad-"
			bad.edit(backup)
			env.Create(backup)
			env.BackupEnds(backup, v1alpha1.BackupFailed)
			assert.Contains(t, backup.Status.Message, bad.want)
		}

		assert.Empty(t, effects())
	})
}

func TestBackupsAreBoundedAndAVolumeHasOneAtATime(t *testing.T) {
	options := sim.WithVolumes(0)
	options.OperatorArgs = []string{"--max-concurrent-backups=2"}
	sim.Run(t, options, func(_ *testing.T, env *sim.Env) {
		data := harness.Pattern(1, mebibyte)
		home := filledVolume(env, "home", data)
		shop := filledVolumeIn(env, "shop", data)
		marker := filledVolume(env, "marker", data)
		env.Backend.HoldBackups(true)
		runs := []*v1alpha1.StorageBackup{
			harness.Backup("a", home), harness.Backup("b", home), harness.Backup("c", marker), harness.Backup("d", shop),
		}
		for i, want := range []string{"copying", "same volume", "copying", "2 backups at a time"} {
			env.Create(runs[i])
			env.WaitFor(runs[i], func() bool { return strings.Contains(runs[i].Status.Message, want) })
		}
		env.Backend.HoldBackups(false)
		for _, run := range runs {
			env.BackupEnds(run, v1alpha1.BackupDone)
		}
	})
}

func TestBackupsLoseNothingAndMakeNoDuplicatesInAnS3Outage(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(1, mebibyte)
		volume := filledVolume(env, "outage", data)
		before := env.BackUp("before", volume)
		env.Backend.SetS3Down(true)
		env.Write(volume, 0, harness.Pattern(2, mebibyte))
		during, restore := harness.Backup("during", volume), harness.Restore("during", before)
		env.Create(during, restore)
		env.BackupEnds(during, v1alpha1.BackupFailed)
		env.RestoreEnds(restore, v1alpha1.RestoreFailed)
		assert.Equal(t, kstatus.FailedStatus, env.KStatus(during))
		env.Backend.SetS3Down(false)
		env.Backend.LoseReplies(1, "/snapshots")
		after := env.BackUp("after", volume)
		assert.Len(t, completedBackups(env, volume), 2)
		awaitSnapshots(env, volume, after.Status.SnapshotName)
		for i, backup := range []*v1alpha1.StorageBackup{before, after} {
			restore := harness.Restore(backup.Name, backup)
			env.Create(restore)
			env.RequireData(env.Restored(restore), harness.Pattern(i+1, mebibyte))
		}
		require.NotEmpty(t, restore.Status.RestoredLvolID)
		_, err := env.TryREST(http.MethodGet, harness.PoolPath(volume)+"/volumes/"+restore.Status.RestoredLvolID+"/", nil, nil)
		require.Error(t, err, "the failed restore's volume is deleted")
	})
}

func TestBackupWithoutAnAnswerHoldsBackAllOthers(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(1, block)
		first := harness.Backup("unanswered", filledVolume(env, "one", data))
		second := harness.Backup("next", filledVolume(env, "two", data))
		env.Backend.LoseReplies(backend.Always, "/backups/")
		effects := env.Effects()
		env.Create(first)
		env.WaitFor(first, func() bool { return strings.Contains(first.Status.Message, "did not answer") })
		env.StopOperator()
		env.Create(second)
		env.StartOperator()
		env.WaitFor(second, func() bool {
			return strings.Contains(second.Status.Message, "another backup's request") || effects()["backup.create"] > 1
		})
		assert.Equal(t, 1, effects()["backup.create"])
		env.Backend.ClearFaults()
		env.BackupEnds(first, v1alpha1.BackupDone)
		env.BackupEnds(second, v1alpha1.BackupDone)
	})
}
