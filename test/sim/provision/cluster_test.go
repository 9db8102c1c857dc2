package provision_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func TestBringUpSendsEachCallOnce(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		sent := mutations(env)
		assert.Equal(t, []int{1, 4, 1, 1}, []int{sent[routeCreateCluster], sent[routeAddHost], sent[routeActivate], sent[routeCreatePool]})
	})
}

func TestBringUpDescribesTheNodesInStatusAndInTheStoragePlane(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		cluster, set, plane := env.Cluster(), plainSet(), &v1alpha1.ControlPlane{ObjectMeta: harness.Meta(v1alpha1.ControlPlaneName)}
		awaitAllReady(env, set, plane)
		assert.Equal(t, v1alpha1.ControlPlaneReady, plane.Status.Phase)
		assert.Equal(t, "1x1", cluster.Status.ErasureCodingScheme)
		assert.Equal(t, []int{4, 4, 4}, []int{set.Status.TotalNodes, set.Status.OnlineNodes, len(set.Status.Nodes)})

		node, worker := nodeOnWorker(env, 1), workerNode(1)
		assert.Regexp(t, `^simplyblock-node-[a-z0-9]{6}$`, node.Name)
		env.WaitFor(node, func() bool { return *node.Status.Resources.Volumes == 1 })
		env.Get(worker)
		assert.Subset(t, worker.Labels, map[string]string{
			"io.simplyblock.storagenodeset":                                  "simplyblock-node",
			"io.simplyblock.node-type":                                       "simplyblock-storage-plane-simplyblock-cluster",
			"simplyblock.io/storage-node-uuid." + cluster.Status.UUID + ".0": node.Status.UUID,
		})
		proxy := &discoveryv1.EndpointSlice{ObjectMeta: harness.Meta(fmt.Sprint("spdk-proxy-endpoints-", *node.Status.Ports.RPC))}
		env.WaitFor(proxy, func() bool { return manifest.Publishes(proxy, worker.Name, node.Status.Ports.Management) })
		awaitPlane(env, 5, false)
	})
}

// The operator dies twice over each call: just before it arrives, and just before its reply does.
func TestBringUpSurvivesAKillAtEveryCall(t *testing.T) {
	var operator harness.Operator
	var mu sync.Mutex
	tries := map[string]int{}
	killTwice := func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			tries[r.Method+r.URL.Path]++
			try := tries[r.Method+r.URL.Path]
			mu.Unlock()
			if r.Method == http.MethodGet || try > 2 {
				next.ServeHTTP(w, r)
				return
			}
			if try == 2 {
				next.ServeHTTP(httptest.NewRecorder(), r)
			}
			assert.NoError(t, operator.KillOperator())
		})
	}
	sim.Run(t, sim.Options{Workers: 3, WrapBackend: killTwice}, func(t *testing.T, env *sim.Env) {
		operator = env.Operator
		cluster, set, pool := plainCluster(sandbox.ExampleCluster), plainSet(1, 2, 3), plainPool(sandbox.ExamplePool)
		pool.Spec.QoS = &v1alpha1.PoolQoS{IOPS: 1000}
		env.Create(pool, set, cluster)
		awaitAllReady(env, cluster, set, pool)
		assert.Equal(t, map[string]int{"cluster.create": 1, "node.add": 3, "cluster.activate": 1, "pool.create": 1},
			env.Backend.Stats().Effects)
	})
}

func TestClusterRepairsItsStoragePlaneAndSecret(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		agents := &appsv1.DaemonSet{ObjectMeta: harness.Meta("simplyblock-storage-node-ds-simplyblock-node")}
		env.Edit(agents, func() {
			agents.Spec.UpdateStrategy = appsv1.DaemonSetUpdateStrategy{Type: appsv1.RollingUpdateDaemonSetStrategyType}
		})
		env.WaitFor(agents, func() bool { return agents.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType })

		// This is how simplyblock's operator leaves it.
		set, service := plainSet(), &corev1.Service{ObjectMeta: harness.Meta(manifest.NodeAPIServiceName)}
		env.Get(set)
		env.Edit(service, func() {
			service.Labels = nil
			service.OwnerReferences =
				[]metav1.OwnerReference{*metav1.NewControllerRef(set, v1alpha1.GroupVersion.WithKind("StorageNodeSet"))}
		})
		env.WaitFor(service, func() bool { return len(service.OwnerReferences) == 0 })

		secret, id := &corev1.Secret{ObjectMeta: harness.Meta("simplyblock-cluster-simplyblock-cluster")}, env.Cluster().Status.UUID
		env.Delete(secret)
		env.WaitFor(secret, func() bool { return string(secret.Data["uuid"]) == id })
		require.NotEmpty(t, secret.Data["secret"])
		assert.Contains(t, csiSecret(env), string(secret.Data["secret"]))
		assert.NotContains(t, env.OperatorLog(), string(secret.Data["secret"]))
	})
}

func TestBadInputIsNamedAndNothingIsSent(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		defer expectNothingSent(t, env)()
		cluster, pool, set := plainCluster("bad"), plainPool("bad"), plainSet(5)
		cluster.Spec.MaxHugePagesSize, pool.Spec.CapacityLimit = "lots", "10 terabytes"
		set.Name, set.Spec.Expand, set.Spec.PCIeAllowList = "bad", new(true), []string{"0000:01:00.0; reboot"}
		byField := map[string]status.Object{"spec.maxHugePagesSize": cluster, "spec.capacityLimit": pool, "spec.pcieAllowList": set}
		for _, field := range slices.Sorted(maps.Keys(byField)) {
			obj := byField[field]
			env.Create(obj)
			awaitStalled(env, obj, v1alpha1.ReasonInvalidSpec, field)
			assert.Equal(t, kstatus.FailedStatus, env.KStatus(obj))
			env.Delete(obj)
			env.WaitGone(obj)
		}
	})
}

func TestEditsWithoutEffectAreNamed(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		defer expectNothingSent(t, env)()
		cluster, set, node := env.Cluster(), plainSet(), nodeOnWorker(env, 1)
		env.Edit(cluster, func() {
			cluster.Spec.VCPUCount, cluster.Spec.VolumeAutoPlacement = 12, &v1alpha1.VolumeAutoPlacement{Enabled: new(true)}
			cluster.Spec.WarningThreshold = &v1alpha1.CapacityThreshold{Capacity: new(int32(50))}
		})
		awaitNoEffect(env, cluster, "spec.vcpuCount", "spec.volumeAutoPlacement", "spec.warningThreshold: stays 80%")
		env.Edit(cluster, func() {
			cluster.Spec.VCPUCount, cluster.Spec.VolumeAutoPlacement, cluster.Spec.WarningThreshold = 8, nil, nil
		})
		awaitCondition(env, cluster, v1alpha1.ConditionSpecApplied, v1alpha1.ReasonApplied)

		env.Edit(set, func() {
			set.Spec.NodeConfigs =
				map[string]v1alpha1.NodeOverrides{harness.Worker(1): {NodeSettings: v1alpha1.NodeSettings{SPDKSystemMemory: "2G"}}}
		})
		env.WaitFor(node, func() bool { return node.Spec.Overrides != nil })
		awaitNoEffect(env, set, "spdkSystemMemory", harness.Worker(1))
		env.Edit(set, func() { set.Spec.NodeConfigs = nil })
		env.WaitFor(node, func() bool { return node.Spec.Overrides == nil })
		awaitCondition(env, set, v1alpha1.ConditionSpecApplied, v1alpha1.ReasonApplied)
	})
}

func TestKStatusReadsTheTrueState(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		cluster, set, node, pool := env.Cluster(), plainSet(), nodeOnWorker(env, 2), plainPool(sandbox.ExamplePool)
		plane := &v1alpha1.ControlPlane{ObjectMeta: harness.Meta(v1alpha1.ControlPlaneName)}
		reach := func(want kstatus.Status, objects ...client.Object) {
			t.Helper()
			for _, obj := range objects {
				env.WaitFor(obj, func() bool { return env.KStatus(obj) == want })
			}
		}
		reach(kstatus.CurrentStatus, cluster, set, node, pool, plane)

		env.StopOperator()
		env.Edit(pool, func() { pool.Spec.CapacityLimit = "11T" })
		assert.Equal(t, kstatus.InProgressStatus, env.KStatus(pool), "a change that nobody has acted on")
		env.StartOperator()
		reach(kstatus.CurrentStatus, pool)

		env.KillWorker(harness.Worker(2))
		awaitCondition(env, cluster, v1alpha1.ConditionReady, v1alpha1.ReasonClusterImpaired, "degraded", "worker-2")
		reach(kstatus.InProgressStatus, cluster, set, node)
		env.ReviveWorker(harness.Worker(2))
		reach(kstatus.CurrentStatus, node, set, cluster)

		env.Backend.SetUnreachable(true)
		reach(kstatus.InProgressStatus, cluster, set, node, pool, plane)
		awaitPlane(env, 2, true)
		env.Backend.SetUnreachable(false)
		reach(kstatus.CurrentStatus, cluster, set, node, pool, plane)
	})
}

func TestClusterLeavesOtherEntriesOfTheCSISecretAlone(t *testing.T) {
	sim.Run(t, sim.Options{Workers: 2}, func(t *testing.T, env *sim.Env) {
		const foreign = `{"clusters":[{"cluster_id":"theirs","cluster_secret":"s","weight":12345678901234567890}],"version":2}`
		env.Apply("{apiVersion: v1, kind: Secret, metadata: {name: simplyblock-csi-secret-v2}, " +
			"stringData: {secret.json: '" + foreign + "'}}")
		cluster := plainCluster("brief")
		cluster.Spec.DeletionPolicy = v1alpha1.DeletionDelete
		env.Create(cluster)
		awaitCondition(env, cluster, v1alpha1.ConditionReady, v1alpha1.ReasonAwaitingNodes)
		assert.Contains(t, csiSecret(env), cluster.Status.UUID)
		env.Delete(cluster)
		env.WaitGone(cluster)
		assert.Equal(t, foreign, csiSecret(env)) //nolint:testifylint // JSONEq would round the large number.
		_, err := env.TryREST(http.MethodGet, "/clusters/"+cluster.Status.UUID+"/", nil, nil)
		require.ErrorContains(t, err, "404")
	})
}

func TestClusterInAnotherNamespaceNeedsTheRoleAndANameOfItsOwn(t *testing.T) {
	sim.Run(t, sim.Options{Workers: 2}, func(t *testing.T, env *sim.Env) {
		env.ExpectDenials()
		ours, theirs := plainCluster("shared-name"), plainCluster("shared-name")
		theirs.Namespace = "tenant"
		env.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "tenant"}}, ours, theirs)
		awaitStalled(env, theirs, v1alpha1.ReasonForbidden, "clusterNamespaces", "tenant")
		env.WaitFor(ours, func() bool { return ours.Status.UUID != "" })

		role, binding := &rbacv1.Role{ObjectMeta: harness.Meta("ballast")}, &rbacv1.RoleBinding{ObjectMeta: harness.Meta("ballast")}
		env.Get(role)
		env.Get(binding)
		role.ObjectMeta = metav1.ObjectMeta{Namespace: "tenant", Name: "ballast"}
		binding.ObjectMeta = role.ObjectMeta
		env.Create(role, binding)
		awaitStalled(env, theirs, v1alpha1.ReasonConflict, "simplyblock/shared-name")
		assert.Empty(t, theirs.Status.UUID)
	})
}
