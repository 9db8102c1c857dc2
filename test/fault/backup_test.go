package fault_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/test/harness"
)

func TestH15ABackupAndARestoreSurviveAKillAtEveryStep(t *testing.T) {
	t.Parallel()
	killer := &killer{t: t}
	env := harness.Start(t, harness.Options{Example: true, Sandbox: killer.options()})
	volume, data := env.AddVolume("db", harness.VolumeOptions{NoPod: true}), harness.Pattern(1, 1<<20)
	env.BackUp("first", volume)
	env.Write(volume, 0, data)
	env.WaitIdle()
	effects, disarm := env.Effects(), killer.arm(env.Sandbox)

	restore, chain := harness.Restore("restored", env.BackUp("second", volume)), harness.Chain(volume)
	env.Create(restore)
	restored := env.Restored(restore)
	harness.WaitFor(t, env, chain, func() bool { return len(chain.Status.Snapshots) == 1 })

	assertKilledAround(t, disarm(), "POST .*/snapshots", "POST .*/backups/", "POST .*/backups/restore", "DELETE .*/snapshots/.*")
	assert.Equal(t, map[string]int{
		"snapshot.create": 1, "snapshot.delete": 1, "backup.create": 1, "backup.complete": 1, "backup.restore": 1, "volume.create": 1,
	}, effects())
	env.RequireData(restored, data)
	assert.Equal(t, "storagebackup.storage.simplyblock.io/first\nstoragebackup.storage.simplyblock.io/second\n", env.Kubectl("get", "storagebackups", "-o", "name"))
}
