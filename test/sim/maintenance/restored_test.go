package maintenance_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

var fromVelero = map[string]string{"velero.io/restore-name": "last-night"}

func TestRequestsThatABackupToolRestoresNeverRunAgain(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		volume := env.Volumes[0]
		original := env.BackUp("nightly", volume)
		effects := env.Effects()
		shutdown := harness.Op("shutdown", v1alpha1.ActionShutdown, env.StorageNodes()[0])
		rolling := harness.ClusterOp("rolling", v1alpha1.ClusterRollingRestart)
		migration := harness.Migration("move", volume, env.Elsewhere(volume).Status.UUID)
		restore, lost := harness.Restore("restore", original), harness.Backup("lost", volume)
		for _, request := range []client.Object{shutdown, rolling, migration, restore, lost} {
			request.SetLabels(fromVelero)
			env.Create(request)
		}
		env.OpEnds(shutdown, v1alpha1.OpsFailed)
		env.OpEnds(rolling, v1alpha1.OpsFailed)
		env.MigrationEnds(migration, v1alpha1.MigrationFailed)
		env.RestoreEnds(restore, v1alpha1.RestoreFailed)
		env.BackupEnds(lost, v1alpha1.BackupFailed)
		for _, message := range []string{
			shutdown.Status.Message, rolling.Status.Message, migration.Status.Message, restore.Status.Message, lost.Status.Message,
		} {
			assert.Contains(t, message, "restored from a backup")
		}

		data := original.Status.BackupID
		env.Delete(original)
		env.WaitGone(original)
		again := harness.Backup("nightly", volume)
		again.Labels = fromVelero
		env.Create(again)
		env.BackupEnds(again, v1alpha1.BackupDone)
		assert.Equal(t, data, again.Status.BackupID)
		assert.Empty(t, effects())
	})
}

func TestRequestsWithOnlyTheCommonInstanceLabelRunEachTime(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		effects, labels := env.Effects(), map[string]string{"app.kubernetes.io/instance": "storage"}
		for range 2 {
			backup, op := harness.Backup("nightly", env.Volumes[0]), harness.Op("suspend", v1alpha1.ActionSuspend, env.StorageNodes()[1])
			backup.Labels, op.Labels = labels, labels
			env.Create(backup)
			env.BackupEnds(backup, v1alpha1.BackupDone)
			env.Run(op)
			env.Delete(backup)
			env.Delete(op)
			env.WaitGone(backup)
			resume := harness.Op("resume", v1alpha1.ActionResume, env.StorageNodes()[1])
			env.Run(resume)
			env.Delete(resume)
		}
		assert.Equal(t, 2, effects()["node.suspend"])
		assert.Equal(t, 2, effects()["backup.create"])
	})
}
