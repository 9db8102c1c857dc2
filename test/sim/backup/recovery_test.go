package backup_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/backupindex"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/s3"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
	"github.com/ballast-storage/ballast/test/sim"
)

// onStore runs a simulation whose cluster keeps its backups on a server that outlives it.
func onStore(t *testing.T, store *s3.Server, seed uint64, test func(*testing.T, *sim.Env)) {
	t.Helper()
	options := longRun()
	options.Seed, options.Example = seed, nil
	sim.Simulate(t, options, func(t *testing.T, env *sim.Env) {
		env.Testbed.S3 = store.At(env.Serve(store))
		env.CreateExample(sandbox.Example{})
		test(t, env)
	})
}

func bucketOf(env *sim.Env) string { return backupindex.BucketPrefix + env.Cluster().Status.UUID }

func awaitClusterCondition(env *sim.Env, kind string, status metav1.ConditionStatus) *v1alpha1.StorageCluster {
	cluster := env.Cluster()
	env.WaitFor(cluster, func() bool { return meta.IsStatusConditionPresentAndEqual(cluster.Status.Conditions, kind, status) })
	return cluster
}

func TestOnlyAnAdministratorBringsALostNamespaceBack(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(1, block)
		backup := env.BackUp("nightly", filledVolumeIn(env, "crm", data))
		env.Delete(harness.Namespace("crm"))
		env.WaitGone(harness.Namespace("crm"))
		env.Create(harness.Namespace("crm"))

		t.Log("a tenant of that name gains nothing")
		claimed := harness.Backup(backup.Status.BackupID, harness.Volume{Namespace: "crm", Name: "db"})
		claimed.Labels = map[string]string{v1alpha1.LabelImported: "true"}
		request := &v1alpha1.BackupImport{
			ObjectMeta: metav1.ObjectMeta{Namespace: "crm", Name: "grab"},
			Spec:       v1alpha1.BackupImportSpec{TargetClusterName: sandbox.ExampleCluster, SourceBucket: bucketOf(env)},
		}
		env.Create(claimed, request)
		env.BackupEnds(claimed, v1alpha1.BackupFailed)
		env.WaitFor(request, func() bool { return strings.Contains(request.Status.Message, "in this namespace") })
		env.Delete(claimed)
		env.WaitGone(claimed)
		env.Pass(5 * time.Minute)
		var visible v1alpha1.StorageBackupList
		require.NoError(t, env.Client.List(t.Context(), &visible, client.InNamespace("crm")))
		assert.Empty(t, visible.Items)

		assert.Contains(t, env.Plugin("backup", "list", "crm/db"), backup.Status.BackupID)
		assert.Contains(t, env.Plugin("backup", "list", "-n", "crm"), backup.Status.BackupID)
		env.Plugin("backup", "restore", "crm/db", "--to", "db")
		env.RequireData(env.VolumeOf("crm", "db"), data)

		env.BackUp("again", env.VolumeOf("crm", "db"))
		assert.Contains(
			t,
			env.RunPlugin(t.Context(), "", "backup", "restore", "crm/db", "--to", "copy").Stderr,
			"its newest backup is simplyblock/"+backup.Status.BackupID,
		)
	})
}

func TestALostClusterIsRestoredFromItsBucket(t *testing.T) {
	t.Parallel()
	store, older, newer := s3.NewServer(), harness.Pattern(1, mebibyte), harness.Pattern(2, block)
	var bucket, olderID, droppedID string
	onStore(t, store, 1, func(_ *testing.T, env *sim.Env) {
		volume := filledVolumeIn(env, "crm", older)
		olderID = env.BackUp("older", volume).Status.BackupID
		dropped := env.BackUp("dropped", volume)
		env.Delete(dropped)
		env.WaitGone(dropped)
		secret := addClass(env, "secret", map[string]string{"encryption": "True"})
		env.BackUp("vault", env.AddVolume("vault", harness.VolumeOptions{Namespace: "crm", Class: secret.Name, NoPod: true}))
		env.Write(volume, 0, newer)
		env.BackUp("newer", volume)
		env.StopOperator() // Nothing more is written once the backup is Done.
		bucket, droppedID = bucketOf(env), dropped.Status.BackupID
	})
	onStore(t, store, 2, func(t *testing.T, env *sim.Env) {
		assert.Contains(t, env.PluginFails("backup", "import", "backups"), bucket)
		assert.Contains(t, env.Plugin("backup", "import", " S3://"+strings.ToUpper(bucket)+"/"), "imported 3 backups")
		assert.NotContains(t, env.Plugin("backup", "list", "crm/db"), droppedID)
		assert.Contains(t, env.PluginFails("backup", "restore", "crm/vault", "--to", "vault"), "its keys are not in the bucket")

		t.Log("the cluster's own backups end before the restore, or wait until after it")
		own := filledVolume(env, "own", harness.Pattern(3, mebibyte))
		env.Backend.HoldBackups(true)
		before, during := harness.Backup("before", own), harness.Backup("during", own)
		env.Create(before)
		env.WaitFor(before, func() bool { return before.Status.BackupID != "" })
		env.Backend.HoldRestores(true)
		env.Plugin("backup", "restore", "crm/db", "--to", "db", "--name", "back", "--wait=false")
		restore := &v1alpha1.BackupRestore{ObjectMeta: harness.Meta("back")}
		env.WaitFor(restore, func() bool { return strings.Contains(restore.Status.Message, "a backup is running") })
		env.Backend.HoldBackups(false)
		env.WaitFor(restore, func() bool { return len(restore.Status.ServingNodes) > 0 })
		env.Create(during)
		env.WaitFor(during, func() bool { return strings.Contains(during.Status.Message, "one bucket at a time") })

		t.Log("a node that restarts meanwhile forgets the bucket, so the copy begins again")
		nodes := env.StorageNodes()
		env.Run(harness.Op("restart", v1alpha1.ActionRestart,
			nodes[slices.IndexFunc(nodes, func(n v1alpha1.StorageNode) bool { return n.Status.UUID == restore.Status.ServingNodes[0] })]))
		env.Backend.HoldRestores(false)
		env.RequireData(env.Restored(restore), slices.Concat(newer, older[block:]))
		env.BackupEnds(during, v1alpha1.BackupDone)

		env.Plugin("backup", "restore", "simplyblock/"+olderID, "--to", "db-older")
		env.RequireData(env.VolumeOf("crm", "db-older"), older)
		env.Plugin("backup", "restore", "simplyblock/own", "--to", "own-back")
		env.RequireData(env.VolumeOf(sandbox.Namespace, "own-back"), harness.Pattern(3, mebibyte))
		env.Pass(2 * time.Hour)
		assert.NotContains(t, env.Plugin("backup", "list"), backupchain.CopyName)
	})
}

func TestAClusterThatIsLostInTheMiddleOfAMergeIsRestored(t *testing.T) {
	prereq.Long(t)
	t.Parallel()
	store, data := s3.NewServer(), harness.Pattern(1, mebibyte)
	var bucket string
	onStore(t, store, 1, func(t *testing.T, env *sim.Env) {
		_, _ = beginLongMerge(t, env, data)
		env.Pass(150 * time.Second)
		require.Equal(t, 2, env.Backend.Stats().Effects["backup.fold"])
		bucket = bucketOf(env)
	})
	onStore(t, store, 2, func(_ *testing.T, env *sim.Env) {
		env.Plugin("backup", "import", bucket)
		env.Plugin("backup", "restore", "simplyblock/db", "--to", "db")
		env.RequireData(env.VolumeOf(sandbox.Namespace, "db"), data)
		env.Get(backupPolicy("db", ""))
	})
}

func TestBackupsKnowTheirPVCAfterKubernetesHasLostThem(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(_ *testing.T, env *sim.Env) {
		data := harness.Pattern(1, block)
		volume := filledVolumeIn(env, "crm", data)
		backup := env.BackUp("nightly", volume)
		env.StopOperator()
		env.Edit(backup, func() { backup.Finalizers = nil })
		env.Delete(harness.Chain(volume))
		env.Delete(harness.Namespace("crm"))
		env.WaitGone(harness.Namespace("crm"))
		env.StartOperator()
		env.BackupEnds(&v1alpha1.StorageBackup{ObjectMeta: harness.Meta(backup.Status.BackupID)}, v1alpha1.BackupDone)
		env.Plugin("backup", "restore", "crm/db", "--to", "db")
		env.RequireData(env.VolumeOf("crm", "db"), data)
	})
}

func TestABackupOfAnotherStorageClusterIsImportedAndRestored(t *testing.T) {
	prereq.Long(t)
	sim.Run(t, sim.Options{Workers: 7, Example: &sandbox.Example{EditSet: func(set *v1alpha1.StorageNodeSet) {
		set.Spec.WorkerNodes = set.Spec.WorkerNodes[:3]
	}}}, func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(1, block)
		backup := env.BackUp("db", filledVolume(env, "db", data))
		set, pool := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet)}, newPool("second")
		env.Get(set)
		set.ObjectMeta, set.Spec.ClusterName, pool.Spec.ClusterName = harness.Meta("second"), "second", "second"
		set.Spec.WorkerNodes = []string{harness.Worker(4), harness.Worker(5), harness.Worker(6)}
		env.Create(&v1alpha1.StorageCluster{ObjectMeta: harness.Meta("second"), Spec: env.Cluster().Spec}, set, pool)
		env.WaitFor(pool, func() bool { return meta.IsStatusConditionTrue(pool.Status.Conditions, v1alpha1.ConditionReady) })

		run := func(name, id string) v1alpha1.BackupImportStatus {
			request := &v1alpha1.BackupImport{ObjectMeta: harness.Meta(name), Spec: v1alpha1.BackupImportSpec{
				SourceClusterName: sandbox.ExampleCluster, TargetClusterName: "second", SourceBackupID: id,
			}}
			env.Create(request)
			env.WaitFor(request, func() bool { return request.Status.Phase.Final() })
			return request.Status
		}
		assert.Equal(t, v1alpha1.ImportFailed, run("wrong", "no-such-id").Phase)
		done := run("right", backup.Status.BackupID)
		require.Equal(t, v1alpha1.ImportDone, done.Phase, done.Message)
		assert.Equal(t, []string{backup.Status.BackupID, "right-imported"}, []string{done.ImportedBackupID, done.StorageBackupRef})
		env.Pass(5 * time.Minute)
		env.Plugin("backup", "restore", "simplyblock/right-imported", "--to", "moved", "--pool", "second")
		moved := env.VolumeOf(sandbox.Namespace, "moved")
		env.RequireData(moved, data)
		assert.Equal(t, done.TargetClusterUUID, moved.ClusterID)

		t.Log("the copy tells when the original is gone")
		env.Edit(backup, func() { backup.Spec.DeletionPolicy = v1alpha1.DeletionDelete })
		env.Delete(backup)
		imported := &v1alpha1.StorageBackup{ObjectMeta: harness.Meta(done.StorageBackupRef)}
		env.WaitFor(imported, func() bool { return imported.Status.Phase == v1alpha1.BackupMissing })
	})
}

func TestChangedKeysAndAnIndexThatCannotBeWrittenAreReported(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		volume := filledVolume(env, "db", harness.Pattern(1, block))
		secret, changed := &corev1.Secret{ObjectMeta: harness.Meta(sandbox.ExampleS3Secret)}, time.Now()
		env.Get(secret)
		old := maps.Clone(secret.Data)
		env.Edit(secret, func() { secret.Data["access_key_id"] = []byte("rotated") })
		cluster := awaitClusterCondition(env, v1alpha1.ConditionBackupKeysCurrent, metav1.ConditionFalse)
		assert.WithinDuration(t, changed, time.Now(), 31*time.Second)
		assert.Contains(t, env.WaitForEvent(cluster, v1alpha1.ReasonBackupKeysChanged).Message, "do not revoke")
		assert.Contains(t, env.Plugin("status"), "do not revoke")

		assert.Contains(t, env.BackUp("db", volume).Status.Message, "index could not be written")
		awaitClusterCondition(env, v1alpha1.ConditionBackupsIndexed, metav1.ConditionFalse)

		env.Edit(secret, func() { secret.Data = old })
		awaitClusterCondition(env, v1alpha1.ConditionBackupKeysCurrent, metav1.ConditionTrue)
		awaitClusterCondition(env, v1alpha1.ConditionBackupsIndexed, metav1.ConditionTrue)
	})
}

func TestTheIndexOfDeletedBackupsNeverLeadsToAnotherVolumesData(t *testing.T) {
	prereq.Long(t)
	for name, later := range map[string]time.Duration{"at once": 0, "once the new backup is deleted too": 7 * time.Hour} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store := s3.NewServer()
			var bucket string
			onStore(t, store, 1, func(t *testing.T, env *sim.Env) {
				env.BackUp("stays", filledVolume(env, "stays", harness.Pattern(1, block)))
				gone, heir := filledVolume(env, "gone", harness.Pattern(2, block)), filledVolume(env, "heir", harness.Pattern(3, block))
				deleted := env.BackUp("gone", gone)
				deleteBackupsInBackend(env, gone)
				env.Pass(2 * time.Minute)
				require.Equal(t, deleted.Status.S3ID, env.BackUp("heir", heir).Status.S3ID)
				if later > 0 {
					deleteBackupsInBackend(env, heir)
					env.Pass(later)
				}
				bucket = bucketOf(env)
			})
			onStore(t, store, 2, func(t *testing.T, env *sim.Env) {
				env.Plugin("backup", "import", bucket)
				listed := env.Plugin("backup", "list")
				assert.Contains(t, listed, "stays")
				assert.NotContains(t, listed, "gone")
				assert.Equal(t, later == 0, strings.Contains(listed, "heir"))
			})
		})
	}
}

func TestARestoreFromABucketThatCannotBeReadLetsTheClustersOwnBackupsGoOn(t *testing.T) {
	prereq.Long(t)
	t.Parallel()
	store := s3.NewServer()
	var bucket string
	onStore(t, store, 1, func(_ *testing.T, env *sim.Env) {
		env.BackUp("db", filledVolume(env, "db", harness.Pattern(1, block)))
		bucket = bucketOf(env)
	})
	onStore(t, store, 2, func(t *testing.T, env *sim.Env) {
		env.Plugin("backup", "import", bucket)
		secret := &corev1.Secret{ObjectMeta: harness.Meta(sandbox.ExampleS3Secret)}
		env.Edit(secret, func() { secret.Data["access_key_id"] = []byte("wrong") })
		assert.Contains(t, env.PluginFails("backup", "restore", "simplyblock/db", "--to", "db"), "own backups wait")
		env.BackUp("own", filledVolume(env, "own", harness.Pattern(2, block)))
	})
}
