package provision_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

const routeUpdateVolume = "PUT /api/v2/clusters/{cluster_id}/storage-pools/{pool_id}/volumes/{volume_id}/"

type backendPool struct {
	MaxSize       int64    `json:"max_size"`
	VolumeMaxSize int64    `json:"volume_max_size"`
	IOPS          int      `json:"max_rw_iops"`
	Hosts         []string `json:"allowed_hosts"`
}

func poolPath(env *sim.Env, pool *v1alpha1.StoragePool) string {
	return "/clusters/" + env.Cluster().Status.UUID + "/storage-pools/" + pool.Status.UUID
}

func readBackendPool(env *sim.Env, pool *v1alpha1.StoragePool) (reply backendPool) {
	env.REST(http.MethodGet, poolPath(env, pool)+"/", nil, &reply)
	return reply
}

func classOfPool(pool *v1alpha1.StoragePool) *storagev1.StorageClass {
	return &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "simplyblock-simplyblock-simplyblock-cluster-" + pool.Name}}
}

// createInBackend makes something behind the operator's back, and returns its path.
func createInBackend(env *sim.Env, collection string, request map[string]string) string {
	return strings.TrimPrefix(env.REST(http.MethodPost, collection, request, nil), "/api/v2")
}

func createVolumeIn(env *sim.Env, pool *v1alpha1.StoragePool, name string) string {
	request := map[string]string{"name": name, "size": "1GiB", "host_id": nodeOnWorker(env, 2).Status.UUID}
	return createInBackend(env, poolPath(env, pool)+"/volumes/", request)
}

func TestPoolEditsTakeEffectWhereTheBackendAllows(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		pool := plainPool("edited")
		pool.Spec.CapacityLimit, pool.Spec.LogicalVolumeMaxSize, pool.Spec.QoS = "1.5T", "10g", &v1alpha1.PoolQoS{IOPS: 1000}
		env.Create(pool)
		awaitAllReady(env, pool)
		assert.Equal(t, backendPool{1_500_000_000_000, 10_000_000_000, 1000, []string{}}, readBackendPool(env, pool))

		class := classOfPool(pool)
		env.Edit(class, func() { class.Annotations = map[string]string{"team": "storage"} })
		env.Edit(pool, func() {
			pool.Spec.CapacityLimit, pool.Spec.QoS.IOPS, pool.Spec.StorageClassParameters.Filesystem = "500GiB", 2000, "ext4"
		})
		awaitAllReady(env, pool)
		assert.Equal(t, backendPool{500 << 30, 10_000_000_000, 2000, []string{}}, readBackendPool(env, pool))
		env.Get(class)
		assert.Equal(t, "ext4", class.Parameters["csi.storage.k8s.io/fstype"])
		assert.Equal(t, "storage", class.Annotations["team"])

		env.Edit(pool, func() {
			pool.Spec.CapacityLimit, pool.Spec.LogicalVolumeMaxSize, pool.Spec.QoS.IOPS = "10 TB", "20G", 500
			pool.Spec.Action, pool.Spec.AllowedNodes = "update", []string{harness.Worker(1)}
		})
		awaitNoEffect(env, pool, "spec.qos.iops: stays 2000", "spec.logicalVolumeMaxSize", "spec.action", "spec.allowedNodes")
		assert.Equal(t, backendPool{10_000_000_000_000, 10_000_000_000, 2000, []string{}}, readBackendPool(env, pool))
		assert.EqualValues(t, 2000, pool.Status.QoS.IOPS)

		volume := createVolumeIn(env, pool, "limited")
		env.Edit(pool, func() { pool.Spec.CapacityLimit = "20T" })
		awaitNoEffect(env, pool, "spec.capacityLimit: held back", "raise spec.qos.iops")
		assert.Zero(t, env.Backend.Stats().Effects["pool.qos.lift"])
		env.REST(http.MethodDelete, volume, nil, nil)
	})
}

func TestPoolThatIsAdoptedKeepsItsLimitsAndGetsNoQoS(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		env.REST(http.MethodPost, "/clusters/"+env.Cluster().Status.UUID+"/storage-pools/", map[string]string{"name": "older"}, nil)
		pool := plainPool("older")
		pool.Spec.CapacityLimit, pool.Spec.QoS = "1.5T", &v1alpha1.PoolQoS{IOPS: 1000}
		env.Create(pool)
		awaitNoEffect(env, pool, "spec.capacityLimit: stays 0", "spec.qos: is not applied")
		assert.Equal(t, backendPool{Hosts: []string{}}, readBackendPool(env, pool))

		env.Edit(pool, func() { pool.Annotations = map[string]string{v1alpha1.AnnotationEnforceLimits: "true"} })
		env.WaitFor(pool, func() bool { return len(pool.Status.UnenforcedLimits) == 0 })
		assert.Equal(t, backendPool{MaxSize: 1_500_000_000_000, Hosts: []string{}}, readBackendPool(env, pool))
		env.REST(http.MethodDelete, createVolumeIn(env, pool, "still-possible"), nil, nil)
	})
}

func TestPoolAllowedNodesFollowTheSpec(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		const label = "simplyblock.io/pool.simplyblock.simplyblock-cluster.private"
		pool := plainPool("private")
		admits := func(allowed, other int) {
			t.Helper()
			worker, outsider := workerNode(allowed), workerNode(other)
			env.WaitFor(worker, func() bool { return worker.Labels[label] == "allowed" })
			env.WaitFor(outsider, func() bool { return outsider.Labels[label] == "" })
			assert.Equal(t, []string{"nqn.2014-08.io.simplyblock:uuid:" + string(worker.UID)}, readBackendPool(env, pool).Hosts)
			assert.Equal(t, []string{worker.Name}, pool.Status.AllowedNodes)
		}
		pool.Spec.DHCHAP, pool.Spec.AllowedNodes = new(true), []string{harness.Worker(1)}
		env.Create(pool)
		awaitAllReady(env, pool)
		admits(1, 2)
		class := classOfPool(pool)
		env.Get(class)
		assert.Equal(t, label, class.AllowedTopologies[0].MatchLabelExpressions[0].Key)

		env.Edit(pool, func() { pool.Spec.AllowedNodes = []string{"wroker-1"} })
		awaitStalled(env, pool, v1alpha1.ReasonWorkerNotFound, "wroker-1")
		admits(1, 2)
		env.Edit(pool, func() { pool.Spec.AllowedNodes = []string{harness.Worker(2)} })
		awaitAllReady(env, pool)
		admits(2, 1)

		env.Delete(pool)
		env.WaitGone(pool)
		worker := workerNode(2)
		env.Get(worker)
		assert.NotContains(t, worker.Labels, label)
	})
}

func TestPoolEditsNeverCutOffTheUsersOfARestrictedPool(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		const label = "simplyblock.io/pool.simplyblock.simplyblock-cluster.used"
		labelled := func(n int) bool {
			worker := workerNode(n)
			env.Get(worker)
			return worker.Labels[label] == "allowed"
		}
		pool := plainPool("used")
		pool.Spec.DHCHAP, pool.Spec.AllowedNodes = new(true), []string{harness.Worker(1)}
		pool.Spec.StorageClassParameters = &v1alpha1.StorageClassParameters{QoSRWIOPS: "5000"}
		env.Create(pool)
		awaitAllReady(env, pool)
		volume := env.AddVolume("db", harness.VolumeOptions{Class: classOfPool(pool).Name})
		env.WaitFor(pool, func() bool { return len(pool.Status.Restriction.Subsystems) == 1 })
		assert.True(t, meta.IsStatusConditionTrue(pool.Status.Conditions, v1alpha1.ConditionRestricted))

		env.Edit(pool, func() { pool.Spec.AllowedNodes = nil })
		awaitNoEffect(env, pool, "spec.allowedNodes: is empty")
		env.Edit(pool, func() { pool.Spec.AllowedNodes = []string{harness.Worker(2)} })
		awaitStalled(env, pool, v1alpha1.ReasonBlocked, harness.Worker(1), "simplyblock/db")
		assert.Len(t, readBackendPool(env, pool).Hosts, 2)
		assert.True(t, labelled(1))

		env.Delete(&corev1.Pod{ObjectMeta: harness.Meta("db")})
		awaitAllReady(env, pool)
		assert.Equal(t, []string{harness.Worker(2)}, pool.Status.AllowedNodes)
		assert.False(t, labelled(1))

		target := nodeOnWorker(env, 1).Status.UUID
		if target == env.NodeOf(volume) {
			target = nodeOnWorker(env, 2).Status.UUID
		}
		migration := harness.Migration("db", volume, target)
		env.Create(migration)
		env.MigrationEnds(migration, v1alpha1.MigrationCompleted)
		assert.Positive(t, mutations(env)[routeUpdateVolume], "the migration lifts the volume's QoS unless it is sent again")
		awaitCondition(env, pool, v1alpha1.ConditionRestricted, v1alpha1.ReasonRestrictionLapsed, "Any host")
		env.WaitForEvent(pool, v1alpha1.ReasonRestrictionLapsed)

		env.Delete(pool)
		env.WaitGone(pool)
		assert.True(t, labelled(2), "the PV still requires the label")
		env.Delete(migration)
		env.Delete(&corev1.PersistentVolumeClaim{ObjectMeta: harness.Meta("db")})
		env.WaitGone(&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: migration.Spec.PVName}})
	})
}

func TestPoolThatIsDeletedKeepsWhatItHolds(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		pool := plainPool("precious")
		env.Create(pool)
		awaitAllReady(env, pool)
		id := pool.Status.UUID
		volume := createVolumeIn(env, pool, "by-hand")
		snapshot := createInBackend(env, volume+"snapshots", map[string]string{"name": "last-night"})

		env.Delete(pool)
		env.WaitGone(pool)
		env.WaitGone(classOfPool(pool))
		assert.Contains(t, env.WaitForEvent(pool, v1alpha1.ReasonRetained).Message, "volume by-hand, snapshot last-night")

		pool = plainPool("precious")
		pool.Spec.DeletionPolicy = v1alpha1.DeletionDelete
		env.Create(pool)
		awaitAllReady(env, pool)
		assert.Equal(t, id, pool.Status.UUID)
		env.Delete(pool)
		awaitStalled(env, pool, v1alpha1.ReasonNotEmpty, "volume by-hand")
		env.REST(http.MethodDelete, volume, nil, nil)
		awaitStalled(env, pool, v1alpha1.ReasonNotEmpty, "holds snapshot last-night")
		assert.Zero(t, env.Backend.Stats().Effects["pool.delete"])
		env.REST(http.MethodDelete, snapshot, nil, nil)
		env.WaitGone(pool)
		assert.Equal(t, 1, env.Backend.Stats().Effects["pool.delete"])
	})
}

func TestPoolOfAClusterWithoutTCPMakesVolumesButNoBackups(t *testing.T) {
	sim.Run(t, sim.Options{Workers: 3}, func(t *testing.T, env *sim.Env) {
		cluster := plainCluster(sandbox.ExampleCluster)
		cluster.Spec.FabricType = "rdma"
		cluster.Spec.Backup = &v1alpha1.BackupSettings{CredentialsSecretRef: v1alpha1.SecretReference{Name: "s3"}}
		keys := map[string]string{"access_key_id": "key", "secret_access_key": "secret"}
		env.Create(&corev1.Secret{ObjectMeta: harness.Meta("s3"), StringData: keys})
		env.Create(cluster, plainSet(1, 2, 3))
		awaitAllReady(env, cluster)

		pool := plainPool("fast")
		env.Create(pool)
		awaitAllReady(env, pool)
		class := classOfPool(pool)
		env.Get(class)
		require.Equal(t, "rdma", class.Parameters["fabric"])
		volume := env.AddVolume("db", harness.VolumeOptions{Class: class.Name, NoPod: true})
		backup := harness.Backup("db", volume)
		env.Create(backup)
		env.BackupEnds(backup, v1alpha1.BackupFailed)
		assert.Contains(t, backup.Status.Message, "restores only over TCP")
		assert.Empty(t, backup.Status.SnapshotID, "nothing is made for it")
	})
}
