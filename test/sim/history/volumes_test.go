package history_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func TestAClaimsHistoryNamesUsersAndCauses(t *testing.T) {
	sim.Run(t, sim.WithVolumes(2), func(t *testing.T, env *sim.Env) {
		volume := env.Volumes[0]
		pvc := volume.Namespace + "/" + volume.Name
		backup := harness.Backup("before", volume)
		require.NoError(t, as(t, env, "alice").Create(t.Context(), backup))
		assert.Equal(t, "back up "+pvc+" | alice | Succeeded", told(ended(t, env, "StorageBackup", 1, "--pvc", pvc)[0]))

		require.NoError(t, as(t, env, "bob").Create(t.Context(), harness.Restore("again", backup)))
		assert.Regexp(t, `^restore backup before to \S+ \| bob \| Succeeded$`, told(ended(t, env, "BackupRestore", 1, "--pvc", pvc)[0]))

		lost := &v1alpha1.BackupImport{ObjectMeta: harness.Meta("lost")}
		lost.Spec = v1alpha1.BackupImportSpec{TargetClusterName: env.Cluster().Name, SourceBucket: "missing"}
		require.NoError(t, as(t, env, "carol").Create(t.Context(), lost))
		env.Delete(lost)
		assert.Equal(t, "import backups from missing | carol | Cancelled", told(ended(t, env, "BackupImport", 1)[0]))

		// The operator needs no webhook to name its causes.
		env.BlockWebhooks(true)
		target := env.Elsewhere(volume)
		env.Annotate(harness.PVC(volume), v1alpha1.AnnotationSelectedNode, target.Status.UUID)
		assert.Equal(t, "move "+pvc+" to "+target.Spec.WorkerNode+" | pin of the PVC | Succeeded",
			told(ended(t, env, "VolumeMigration", 1, "--pvc", pvc)[0]))

		policy := &v1alpha1.BackupPolicy{ObjectMeta: harness.Meta("nightly")}
		policy.Spec = v1alpha1.BackupPolicySpec{ClusterName: env.Cluster().Name, Schedule: "1d,7"}
		env.Create(policy)
		env.Annotate(harness.PVC(env.Volumes[1]), v1alpha1.AnnotationBackupPolicy, policy.Name)
		assert.Equal(t, "BackupPolicy/nightly", ended(t, env, "StorageBackup", 1, "--pvc", env.Volumes[1].Name)[0].Requester)
		routine := &v1alpha1.StorageHistory{ObjectMeta: harness.Meta("backups")}
		env.Get(routine)
		assert.Len(t, routine.Status.Entries, 1, "scheduled backups have bounds of their own")
		assert.Len(t, history(t, env, "--pvc", pvc), 3)
	})
}

func TestATenantsEntriesAreKeptBesideTheClusterAndApartFromMaintenance(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		data, _ := env.AddApplication("shop")
		policy := harness.ApplicationPolicy("shop", nil)
		policy.Spec.Schedule = ""
		stray := harness.Op("stray", v1alpha1.ActionRestart, env.StorageNodes()[0])
		stray.Namespace = "shop"
		env.Create(policy, stray)
		require.NoError(t, as(t, env, "alice").Create(t.Context(), harness.Set("now", policy)))
		assert.Equal(t, "back up the PVCs of policy shop/"+policy.Name+" | alice | Succeeded",
			told(ended(t, env, "BackupSet", 1, "--pvc", "shop/"+data.Name)[0]))
		assert.Equal(t, "BackupSet/now", ended(t, env, "StorageBackup", 2)[0].Requester)
		begun(t, env, stray)

		var all v1alpha1.StorageHistoryList
		require.NoError(t, env.Client.List(t.Context(), &all))
		require.Len(t, all.Items, 1)
		assert.Equal(t, sandbox.Namespace+"/requests", all.Items[0].Namespace+"/"+all.Items[0].Name)
	})
}
