package scenario_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/harness"
)

const routeUpdateVolume = "PUT /api/v2/clusters/{cluster_id}/storage-pools/{pool_id}/volumes/{volume_id}/"

type backendPool struct {
	MaxSize       int64    `json:"max_size"`
	VolumeMaxSize int64    `json:"volume_max_size"`
	IOPS          int      `json:"max_rw_iops"`
	Hosts         []string `json:"allowed_hosts"`
}

func poolPath(env *harness.Env, pool *v1alpha1.StoragePool) string {
	return "/clusters/" + env.Cluster().Status.UUID + "/storage-pools/" + pool.Status.UUID
}

func readBackendPool(env *harness.Env, pool *v1alpha1.StoragePool) (reply backendPool) {
	env.REST(http.MethodGet, poolPath(env, pool)+"/", nil, &reply)
	return reply
}

func classOfPool(pool *v1alpha1.StoragePool) *storagev1.StorageClass {
	return &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "simplyblock-simplyblock-simplyblock-cluster-" + pool.Name}}
}

func followsPoolEdits(t *testing.T, env *harness.Env) {
	pool := plainPool("edited")
	pool.Spec.CapacityLimit, pool.Spec.LogicalVolumeMaxSize, pool.Spec.QoS = "1.5T", "10g", &v1alpha1.PoolQoS{IOPS: 1000}
	env.Create(pool)
	awaitAllReady(t, env, pool)
	assert.Equal(t, backendPool{1_500_000_000_000, 10_000_000_000, 1000, []string{}}, readBackendPool(env, pool))

	class := classOfPool(pool)
	env.Edit(class, func() { class.Annotations = map[string]string{"team": "storage"} })
	env.Edit(pool, func() {
		pool.Spec.CapacityLimit, pool.Spec.QoS.IOPS, pool.Spec.StorageClassParameters.Filesystem = "500GiB", 2000, "ext4"
	})
	awaitAllReady(t, env, pool)
	assert.Equal(t, backendPool{500 << 30, 10_000_000_000, 2000, []string{}}, readBackendPool(env, pool))
	env.Get(class)
	assert.Equal(t, "ext4", class.Parameters["csi.storage.k8s.io/fstype"])
	assert.Equal(t, "storage", class.Annotations["team"])

	env.Edit(pool, func() {
		pool.Spec.CapacityLimit, pool.Spec.LogicalVolumeMaxSize, pool.Spec.QoS.IOPS = "10 TB", "20G", 500
		pool.Spec.Action, pool.Spec.AllowedNodes = "update", []string{harness.Worker(1)}
	})
	awaitNoEffect(t, env, pool, "spec.qos.iops: stays 2000", "spec.logicalVolumeMaxSize", "spec.action", "spec.allowedNodes")
	assert.Equal(t, backendPool{10_000_000_000_000, 10_000_000_000, 2000, []string{}}, readBackendPool(env, pool))
	assert.EqualValues(t, 2000, pool.Status.QoS.IOPS)

	inside := outside{env, poolPath(env, pool)}
	volume := inside.volume("limited", *nodeOnWorker(t, env, 2))
	env.Edit(pool, func() { pool.Spec.CapacityLimit = "20T" })
	awaitNoEffect(t, env, pool, "spec.capacityLimit: held back", "raise spec.qos.iops")
	assert.Zero(t, env.Backend.Stats().Effects["pool.qos.lift"])
	inside.delete(volume)
}

func sparesAnAdoptedPool(t *testing.T, env *harness.Env) {
	env.REST(http.MethodPost, "/clusters/"+env.Cluster().Status.UUID+"/storage-pools/", outsideRequest{Name: "older"}, nil)
	pool := plainPool("older")
	pool.Spec.CapacityLimit, pool.Spec.QoS = "1.5T", &v1alpha1.PoolQoS{IOPS: 1000}
	env.Create(pool)
	awaitNoEffect(t, env, pool, "spec.capacityLimit: stays 0", "spec.qos: is not applied")
	assert.Equal(t, backendPool{Hosts: []string{}}, readBackendPool(env, pool))

	env.Edit(pool, func() { pool.Annotations = map[string]string{v1alpha1.AnnotationEnforceLimits: "true"} })
	env.WaitFor(pool, func() bool { return len(pool.Status.UnenforcedLimits) == 0 })
	assert.Equal(t, backendPool{MaxSize: 1_500_000_000_000, Hosts: []string{}}, readBackendPool(env, pool))
	inside := outside{env, poolPath(env, pool)}
	inside.delete(inside.volume("still-possible", *nodeOnWorker(t, env, 2)))
}

func followsAllowedNodes(t *testing.T, env *harness.Env) {
	const label = "simplyblock.io/pool.simplyblock.simplyblock-cluster.private"
	pool := plainPool("private")
	admits := func(allowed, other int) {
		t.Helper()
		worker, outsider := workerObject(allowed), workerObject(other)
		env.WaitFor(worker, func() bool { return worker.Labels[label] == "allowed" })
		env.WaitFor(outsider, func() bool { return outsider.Labels[label] == "" })
		assert.Equal(t, []string{"nqn.2014-08.io.simplyblock:uuid:" + string(worker.UID)}, readBackendPool(env, pool).Hosts)
		assert.Equal(t, []string{worker.Name}, pool.Status.AllowedNodes)
	}
	pool.Spec.DHCHAP, pool.Spec.AllowedNodes = new(true), []string{harness.Worker(1)}
	env.Create(pool)
	awaitAllReady(t, env, pool)
	admits(1, 2)
	class := classOfPool(pool)
	env.Get(class)
	assert.Equal(t, label, class.AllowedTopologies[0].MatchLabelExpressions[0].Key)

	env.Edit(pool, func() { pool.Spec.AllowedNodes = []string{"wroker-1"} })
	awaitStalled(t, env, pool, v1alpha1.ReasonWorkerNotFound, "wroker-1")
	admits(1, 2)
	env.Edit(pool, func() { pool.Spec.AllowedNodes = []string{harness.Worker(2)} })
	awaitAllReady(t, env, pool)
	admits(2, 1)

	env.Delete(pool)
	env.WaitGone(pool)
	worker := workerObject(2)
	env.Get(worker)
	assert.NotContains(t, worker.Labels, label)
}

func keepsPoolUsersConnected(t *testing.T, env *harness.Env) {
	const label = "simplyblock.io/pool.simplyblock.simplyblock-cluster.used"
	labelled := func(n int) bool {
		worker := workerObject(n)
		env.Get(worker)
		return worker.Labels[label] == "allowed"
	}
	pool := plainPool("used")
	pool.Spec.DHCHAP, pool.Spec.AllowedNodes = new(true), []string{harness.Worker(1)}
	pool.Spec.StorageClassParameters = &v1alpha1.StorageClassParameters{QoSRWIOPS: "5000"}
	env.Create(pool)
	awaitAllReady(t, env, pool)
	volume := env.AddVolume("db", harness.VolumeOptions{Class: classOfPool(pool).Name})
	env.WaitFor(pool, func() bool { return len(pool.Status.Restriction.Subsystems) == 1 })
	assert.True(t, meta.IsStatusConditionTrue(pool.Status.Conditions, v1alpha1.ConditionRestricted))

	env.Edit(pool, func() { pool.Spec.AllowedNodes = nil })
	awaitNoEffect(t, env, pool, "spec.allowedNodes: is empty")
	env.Edit(pool, func() { pool.Spec.AllowedNodes = []string{harness.Worker(2)} })
	awaitStalled(t, env, pool, v1alpha1.ReasonBlocked, harness.Worker(1), "simplyblock/db")
	assert.Len(t, readBackendPool(env, pool).Hosts, 2)
	assert.True(t, labelled(1))

	env.Delete(&corev1.Pod{ObjectMeta: harness.Meta("db")})
	awaitAllReady(t, env, pool)
	assert.Equal(t, []string{harness.Worker(2)}, pool.Status.AllowedNodes)
	assert.False(t, labelled(1))

	target := nodeOnWorker(t, env, 1).Status.UUID
	if target == env.NodeOf(volume) {
		target = nodeOnWorker(t, env, 2).Status.UUID
	}
	move := harness.Migration("db", volume, target)
	env.Create(move)
	env.MigrationEnds(move, v1alpha1.MigrationCompleted)
	assert.Positive(t, mutations(env)[routeUpdateVolume], "the move lifts the volume's QoS unless it is sent again")
	awaitCondition(t, env, pool, v1alpha1.ConditionRestricted, v1alpha1.ReasonRestrictionLapsed, "Any host")
	env.WaitForEvent(pool, v1alpha1.ReasonRestrictionLapsed)

	env.Delete(pool)
	env.WaitGone(pool)
	assert.True(t, labelled(2), "the PV still requires the label")
	env.Delete(move)
	env.Delete(&corev1.PersistentVolumeClaim{ObjectMeta: harness.Meta("db")})
	env.WaitGone(&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: move.Spec.PVName}})
}

func keepsPoolContents(t *testing.T, env *harness.Env) {
	pool := plainPool("precious")
	env.Create(pool)
	awaitAllReady(t, env, pool)
	id, inside := pool.Status.UUID, outside{env, poolPath(env, pool)}
	volume := inside.volume("by-hand", *nodeOnWorker(t, env, 2))
	snapshot := outside{env, volume}.create("snapshots", outsideRequest{Name: "last-night"})

	env.Delete(pool)
	env.WaitGone(pool)
	env.WaitGone(classOfPool(pool))
	assert.Contains(t, env.WaitForEvent(pool, v1alpha1.ReasonRetained).Message, "volume by-hand, snapshot last-night")

	pool = plainPool("precious")
	pool.Spec.DeletionPolicy = v1alpha1.DeletionDelete
	env.Create(pool)
	awaitAllReady(t, env, pool)
	assert.Equal(t, id, pool.Status.UUID)
	env.Delete(pool)
	awaitStalled(t, env, pool, v1alpha1.ReasonNotEmpty, "volume by-hand")
	inside.delete(volume)
	awaitStalled(t, env, pool, v1alpha1.ReasonNotEmpty, "holds snapshot last-night")
	assert.Zero(t, env.Backend.Stats().Effects["pool.delete"])
	inside.delete(snapshot)
	env.WaitGone(pool)
	assert.Equal(t, 1, env.Backend.Stats().Effects["pool.delete"])
}
