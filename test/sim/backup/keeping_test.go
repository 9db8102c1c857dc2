package backup_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

// beginLongMerge has the backend merge four of a volume's eight daily backups, which leaves two restore points and two spare links.
// It stops the operator as soon as that has begun.
func beginLongMerge(t *testing.T, env *sim.Env, data []byte) (*schedule, []v1alpha1.StorageBackup) {
	t.Helper()
	policy := backupPolicy("db", "1d,8")
	s, _ := attach(t, env, policy, data)
	s.nextRun(v1alpha1.BackupDone)
	s.days(7)
	env.StopOperator()
	for _, dropped := range s.awaitPoints(8)[2:] {
		env.Delete(&dropped)
	}
	env.StartOperator()
	kept, chain := s.awaitPoints(2), harness.Chain(s.volume)
	env.WaitFor(chain, func() bool { return chain.Status.FoldVersions == 4 })
	env.Pass(5 * time.Second)
	env.StopOperator()
	require.Len(t, env.BackendNames(policiesPath(s.volume)), 1)
	return s, kept
}

func requireRestores(env *sim.Env, backup *v1alpha1.StorageBackup, data []byte) {
	restore := harness.Restore(fmt.Sprint("restore-", env.Backend.Stats().Effects["backup.restore"]), backup)
	env.Create(restore)
	env.RequireData(env.Restored(restore), data)
}

func TestAMergeThatNobodyWatchesForDaysStopsAtTheRestorePoints(t *testing.T) {
	sim.Run(t, longRun(), func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(1, block)
		s, kept := beginLongMerge(t, env, data)
		env.Pass(3 * day)
		assert.Len(t, completedBackups(env, s.volume), 4)

		t.Log("nor do the backups that follow push one out, even if the chain has been deleted")
		env.Delete(harness.Chain(s.volume))
		env.StartOperator()
		env.BackUp("manual", s.volume)
		env.Pass(time.Hour)
		requireRestores(env, &kept[1], data)
		assert.Equal(t, 4, env.Backend.Stats().Effects["backup.fold"])
		awaitSnapshots(env, s.volume, s.awaitPoints(6)[0].Status.SnapshotName) // The two spare links have been found again.
	})
}

func TestABackupDuringAMergePushesNoRestorePointOut(t *testing.T) {
	sim.Run(t, longRun(), func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(1, block)
		s, kept := beginLongMerge(t, env, data)
		env.StartOperator()
		backup := harness.Backup("extra", s.volume)
		backup.Labels = map[string]string{v1alpha1.LabelScheduled: "true"}
		env.Create(backup)
		env.WaitFor(backup, func() bool { return backup.Status.BackupID != "" })
		s.skip(day / 2)
		requireRestores(env, &kept[1], data)
		chain := harness.Chain(s.volume)
		env.WaitFor(chain, func() bool { return chain.Status.FoldAge == nil && len(completedBackups(env, s.volume)) == 5 })
	})
}

func TestBackupsOnABrokenLinkAreNotCalledGood(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(2, block)
		volume := filledVolume(env, "db", harness.Pattern(1, block))
		first := env.BackUp("first", volume)
		env.Write(volume, 0, data)
		second := env.BackUp("second", volume)
		awaitPhase := func(backup *v1alpha1.StorageBackup, phase v1alpha1.BackupPhase) {
			env.WaitFor(backup, func() bool { return backup.Status.Phase == phase })
		}

		t.Log("a later test clears what an outage of S3 made suspect")
		env.Backend.SetS3Down(true)
		env.Backend.Refuse(backend.Always, "/tasks/") // So nothing tells why the restore fails.
		env.PluginFails("backup", "restore", "simplyblock/db", "--test")
		awaitPhase(second, v1alpha1.BackupSuspect)
		awaitPhase(first, v1alpha1.BackupSuspect)
		env.Backend.ClearFaults()
		awaitPhase(second, v1alpha1.BackupDone)

		require.NoError(t, env.Backend.CorruptBackup(t.Context(), second.Status.BackupID))
		env.PluginFails("backup", "restore", "simplyblock/db", "--test")
		awaitPhase(second, v1alpha1.BackupSuspect)
		env.Delete(harness.Chain(volume))
		third := harness.Backup("third", volume)
		env.Create(third)
		env.BackupEnds(third, v1alpha1.BackupSuspect)
		assert.Contains(t, third.Status.Message, "to begin a new chain")
		env.WaitForEvent(getPVC(env, volume), v1alpha1.ReasonChainSuspect)
		env.Plugin("backup", "restore", "simplyblock/db", "--to", "good")
		env.RequireData(env.VolumeOf(sandbox.Namespace, "good"), harness.Pattern(1, block))
		env.Get(third)
		assert.Equal(t, v1alpha1.BackupSuspect, third.Status.Phase, "an older backup's restore clears nothing")

		t.Log("the remedy works")
		env.Edit(first, func() { first.Spec.DeletionPolicy = v1alpha1.DeletionDelete })
		for _, backup := range []*v1alpha1.StorageBackup{third, second, first} {
			env.Delete(backup)
			env.WaitGone(backup)
		}
		requireRestores(env, env.BackUp("anew", volume), data)
	})
}

func TestASnapshotThatTheBackendDatesTooEarlyIsTakenAgain(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(_ *testing.T, env *sim.Env) {
		data := harness.Pattern(1, mebibyte)
		volume := filledVolume(env, "db", data)
		env.Backend.SetClockAhead(time.Minute)
		takeSnapshot(env, volume, "by-hand")
		env.Backend.SetClockAhead(0)
		requireRestores(env, env.BackUp("db", volume), data)
	})
}
