package scenario_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/test/harness"
)

func TestARunningCluster(t *testing.T) {
	var writes atomic.Int64
	env := harness.Start(t, harness.Options{Example: true, Volumes: 1, Sandbox: sandbox.Options{
		Timing: "idle=300ms",
		WrapKubernetes: func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method != http.MethodGet && !strings.Contains(r.URL.Path, "/leases") {
					writes.Add(1)
				}
				next.ServeHTTP(w, r)
			})
		},
	}})
	step(t, env, "each step of the bring-up was sent once", func(t *testing.T, env *harness.Env) {
		sent := mutations(env)
		assert.Equal(t, []int{1, 4, 1, 1}, []int{sent[routeCreateCluster], sent[routeAddHost], sent[routeActivate], sent[routeCreatePool]})
	})
	step(t, env, "status and the storage plane describe the nodes", describesNodes)
	step(t, env, "an idle cluster causes no writes", func(t *testing.T, env *harness.Env) {
		const poll = "GET /api/v2/clusters/{cluster_id}/storage-pools/{pool_id}/snapshots/"
		seen, since := int64(-1), 0
		env.Eventually(func() error {
			polls := env.Backend.Stats().Requests[poll]
			if now := writes.Load(); now != seen {
				seen, since = now, polls
			}
			if polls < since+8 {
				return errors.New("the operator has not been silent for eight readings in a row")
			}
			return nil
		})
	})
	step(t, env, "the plane and the Secret are repaired", repairsItsObjects)
	step(t, env, "only the operator changes workerNode", guardsWorkerNode)
	step(t, env, "immutable fields are refused", refusesImmutableEdits)
	step(t, env, "bad input is named and nothing is sent", namesBadInput)
	step(t, env, "edits without effect are named", namesIneffectiveEdits)
	step(t, env, "pool edits take effect where the backend allows", followsPoolEdits)
	step(t, env, "an adopted pool keeps its limits, and gets no QoS", sparesAnAdoptedPool)
	step(t, env, "allowed nodes follow the spec", followsAllowedNodes)
	step(t, env, "no edit cuts off the users of a restricted pool", keepsPoolUsersConnected)
	step(t, env, "H19 a deleted pool keeps what it holds", keepsPoolContents)
	step(t, env, "H13 a dropped or misspelt worker keeps running", keepsDroppedWorker)
	step(t, env, "H14 objects without a backend counterpart can be deleted", deletesWhatNeverExisted)
	step(t, env, "H14 deleting a StorageNode never removes its node", func(t *testing.T, env *harness.Env) {
		requireNothingSent(t, env)
		node := nodeOnWorker(t, env, 1)
		env.Edit(node, func() { node.Finalizers = []string{v1alpha1.FinalizerNode} })
		old := node.DeepCopy()
		env.Delete(node)
		env.WaitFor(node, func() bool { return node.UID != old.UID && node.Status.UUID == old.Status.UUID })
	})
	step(t, env, "H24 kstatus reads the true state", showsTrueState)
	step(t, env, "H20 pruned and applied again adopts everything", survivesPruning)
}

func describesNodes(t *testing.T, env *harness.Env) {
	cluster, set, plane := env.Cluster(), plainSet(), &v1alpha1.ControlPlane{ObjectMeta: harness.Meta(v1alpha1.ControlPlaneName)}
	awaitAllReady(t, env, set, plane)
	assert.Equal(t, v1alpha1.ControlPlaneReady, plane.Status.Phase)
	assert.Equal(t, "1x1", cluster.Status.ErasureCodingScheme)
	assert.Equal(t, []int{4, 4, 4}, []int{set.Status.TotalNodes, set.Status.OnlineNodes, len(set.Status.Nodes)})

	node, worker := nodeOnWorker(t, env, 1), workerObject(1)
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
	awaitPlane(t, env, 5, false)
}

func repairsItsObjects(t *testing.T, env *harness.Env) {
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
		service.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, v1alpha1.GroupVersion.WithKind("StorageNodeSet"))}
	})
	env.WaitFor(service, func() bool { return len(service.OwnerReferences) == 0 })

	secret, id := &corev1.Secret{ObjectMeta: harness.Meta("simplyblock-cluster-simplyblock-cluster")}, env.Cluster().Status.UUID
	env.Delete(secret)
	env.WaitFor(secret, func() bool { return string(secret.Data["uuid"]) == id })
	require.NotEmpty(t, secret.Data["secret"])
	assert.Contains(t, csiDocument(env), string(secret.Data["secret"]))
	assert.NotContains(t, env.OperatorLog(), string(secret.Data["secret"]))
}

func guardsWorkerNode(t *testing.T, env *harness.Env) {
	move := []string{"patch", "sn", nodeOnWorker(t, env, 1).Name, "--dry-run=server", "--type=merge", "-p", `{"spec":{"workerNode":"elsewhere"}}`}
	env.Kubectl("create", "rolebinding", "neighbour", "--clusterrole=ballast", "--serviceaccount=simplyblock:neighbour")
	for _, user := range []string{"--as=", "--as=system:serviceaccount:simplyblock:neighbour"} {
		env.Eventually(func() error {
			if output, _ := env.TryKubectl(append(move, user)...); !strings.Contains(output, "only the operator may change it") {
				return errors.New(output)
			}
			return nil
		})
	}
	env.Kubectl(append(move, "--as=system:serviceaccount:simplyblock:simplyblock-operator")...)
}

func refusesImmutableEdits(t *testing.T, env *harness.Env) {
	for _, edit := range []struct {
		object      client.Object
		spec, field string
	}{
		{plainCluster(sandbox.ExampleCluster), `{"stripe":{"parityChunks":2}}`, "spec.stripe"},
		{plainCluster(sandbox.ExampleCluster), `{"stripe":null}`, "spec.stripe"},
		{plainSet(), `{"clusterName":"other"}`, "spec.clusterName"},
		{plainSet(), `{"mgmtIfname":"eth9"}`, "spec.mgmtIfname"},
		{plainSet(), `{"nodeConfigs":{"unlisted":{"expand":true}}}`, "spec.nodeConfigs"},
		{nodeOnWorker(t, env, 1), `{"socketIndex":1}`, "spec.socketIndex"},
		{plainPool(sandbox.ExamplePool), `{"dhchap":true}`, "spec.dhchap"},
	} {
		patch := client.RawPatch(client.Merge.Type(), []byte(`{"spec":`+edit.spec+`}`))
		assert.ErrorContains(t, env.Client.Patch(t.Context(), edit.object, patch), edit.field)
	}
}

func namesBadInput(t *testing.T, env *harness.Env) {
	requireNothingSent(t, env)
	cluster, pool, set := plainCluster("bad"), plainPool("bad"), plainSet(5)
	cluster.Spec.MaxHugePagesSize, pool.Spec.CapacityLimit = "lots", "10 terabytes"
	set.Name, set.Spec.Expand, set.Spec.PCIeAllowList = "bad", new(true), []string{"0000:01:00.0; reboot"}
	for field, obj := range map[string]status.Object{"spec.maxHugePagesSize": cluster, "spec.capacityLimit": pool, "spec.pcieAllowList": set} {
		env.Create(obj)
		awaitStalled(t, env, obj, v1alpha1.ReasonInvalidSpec, field)
		assert.Equal(t, kstatus.FailedStatus, env.KStatus(obj))
		env.Delete(obj)
		env.WaitGone(obj)
	}
}

func namesIneffectiveEdits(t *testing.T, env *harness.Env) {
	requireNothingSent(t, env)
	cluster, set, node := env.Cluster(), plainSet(), nodeOnWorker(t, env, 1)
	env.Edit(cluster, func() {
		cluster.Spec.VCPUCount, cluster.Spec.VolumeAutoPlacement = 12, &v1alpha1.VolumeAutoPlacement{Enabled: new(true)}
		cluster.Spec.WarningThreshold = &v1alpha1.CapacityThreshold{Capacity: new(int32(50))}
	})
	awaitNoEffect(t, env, cluster, "spec.vcpuCount", "spec.volumeAutoPlacement", "spec.warningThreshold: stays 80%")
	env.Edit(cluster, func() {
		cluster.Spec.VCPUCount, cluster.Spec.VolumeAutoPlacement, cluster.Spec.WarningThreshold = 8, nil, nil
	})
	awaitCondition(t, env, cluster, v1alpha1.ConditionSpecApplied, v1alpha1.ReasonApplied)

	env.Edit(set, func() {
		set.Spec.NodeConfigs = map[string]v1alpha1.NodeOverrides{harness.Worker(1): {NodeSettings: v1alpha1.NodeSettings{SPDKSystemMemory: "2G"}}}
	})
	env.WaitFor(node, func() bool { return node.Spec.Overrides != nil })
	awaitNoEffect(t, env, set, "spdkSystemMemory", harness.Worker(1))
	env.Edit(set, func() { set.Spec.NodeConfigs = nil })
	env.WaitFor(node, func() bool { return node.Spec.Overrides == nil })
	awaitCondition(t, env, set, v1alpha1.ConditionSpecApplied, v1alpha1.ReasonApplied)
}

func keepsDroppedWorker(t *testing.T, env *harness.Env) {
	requireNothingSent(t, env)
	set, node := plainSet(), nodeOnWorker(t, env, 4)
	uid := node.UID
	env.Edit(set, func() { set.Spec.WorkerNodes[3] = "wroker-4.example.com" })
	awaitStalled(t, env, set, v1alpha1.ReasonWorkerMismatch, harness.Worker(4)+" is no longer listed", `no Node "wroker-4.example.com"`)
	awaitPlane(t, env, 4, true)
	assert.Equal(t, "online", env.BackendStatus(*node))

	env.Edit(set, func() { set.Spec.WorkerNodes[3] = harness.Worker(4) })
	awaitAllReady(t, env, set, node)
	assert.Equal(t, uid, node.UID)
	assert.Len(t, env.StorageNodes(), 4)
}

func deletesWhatNeverExisted(t *testing.T, env *harness.Env) {
	env.Backend.SetUnreachable(true)
	cluster, pool, set := plainCluster("never"), plainPool("never"), plainSet(5)
	node := &v1alpha1.StorageNode{ObjectMeta: harness.Meta("never"), Spec: v1alpha1.StorageNodeSpec{StorageNodeSetRef: "none", WorkerNode: harness.Worker(5)}}
	node.Finalizers = []string{v1alpha1.FinalizerNode}
	cluster.Spec.DeletionPolicy, pool.Spec.DeletionPolicy = v1alpha1.DeletionDelete, v1alpha1.DeletionDelete
	pool.Spec.ClusterName, set.Name, set.Spec.ClusterName = "none", "never", "none"
	env.Create(cluster, pool, set, node)
	awaitCondition(t, env, cluster, v1alpha1.ConditionReady, v1alpha1.ReasonBackendUnavailable)
	awaitCondition(t, env, set, v1alpha1.ConditionReady, v1alpha1.ReasonInvalidCluster)
	awaitStalled(t, env, node, v1alpha1.ReasonInvalidSet)
	env.WaitFor(pool, func() bool { return pool.Status.Status == "InvalidClusterReference" })
	for _, obj := range []client.Object{cluster, pool, set, node} {
		env.Delete(obj)
		env.WaitGone(obj)
	}
}

func showsTrueState(t *testing.T, env *harness.Env) {
	cluster, set, node, pool := env.Cluster(), plainSet(), nodeOnWorker(t, env, 2), plainPool(sandbox.ExamplePool)
	plane := &v1alpha1.ControlPlane{ObjectMeta: harness.Meta(v1alpha1.ControlPlaneName)}
	reach := func(want kstatus.Status, objects ...client.Object) {
		t.Helper()
		for _, obj := range objects {
			env.WaitFor(obj, func() bool { return env.KStatus(obj) == want })
		}
	}
	reach(kstatus.CurrentStatus, cluster, set, node, pool, plane)

	require.NoError(t, env.Sandbox.StopOperator())
	env.Edit(pool, func() { pool.Spec.CapacityLimit = "11T" })
	assert.Equal(t, kstatus.InProgressStatus, env.KStatus(pool), "a change that nobody has acted on")
	require.NoError(t, env.Sandbox.StartOperator())
	reach(kstatus.CurrentStatus, pool)

	env.KillWorker(harness.Worker(2))
	awaitCondition(t, env, cluster, v1alpha1.ConditionReady, v1alpha1.ReasonClusterImpaired, "degraded", "worker-2")
	reach(kstatus.InProgressStatus, cluster, set, node)
	env.ReviveWorker(harness.Worker(2))
	reach(kstatus.CurrentStatus, node, set, cluster)

	env.Backend.SetUnreachable(true)
	reach(kstatus.InProgressStatus, cluster, set, node, pool, plane)
	awaitPlane(t, env, 2, true)
	env.Backend.SetUnreachable(false)
	reach(kstatus.CurrentStatus, cluster, set, node, pool, plane)
}

func survivesPruning(t *testing.T, env *harness.Env) {
	requireNothingSent(t, env)
	load := env.StartWorkload()
	cluster, set, pool, nodes := env.Cluster(), plainSet(), plainPool(sandbox.ExamplePool), env.StorageNodes()
	agents := &appsv1.DaemonSet{ObjectMeta: harness.Meta("simplyblock-storage-node-ds-simplyblock-node")}
	for _, obj := range []client.Object{set, pool, agents} {
		env.Get(obj)
	}
	agentsUID := agents.UID
	for _, obj := range []client.Object{cluster, set, pool} {
		require.NoError(t, env.Client.Delete(t.Context(), obj, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	}
	for _, obj := range []client.Object{cluster, set, pool, &nodes[0]} {
		env.WaitGone(obj)
	}
	assert.Contains(t, csiDocument(env), cluster.Status.UUID, "a PV still names the cluster")
	awaitPlane(t, env, 1, true)

	newCluster := &v1alpha1.StorageCluster{ObjectMeta: harness.Meta(cluster.Name), Spec: cluster.Spec}
	newSet := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(set.Name), Spec: set.Spec}
	newPool := &v1alpha1.StoragePool{ObjectMeta: harness.Meta(pool.Name), Spec: pool.Spec}
	env.Create(newPool, newSet, newCluster)
	awaitAllReady(t, env, newCluster, newSet, newPool)
	assert.Equal(t, cluster.Status.UUID, newCluster.Status.UUID)
	assert.Equal(t, pool.Status.UUID, newPool.Status.UUID)
	for i, node := range env.StorageNodes() {
		assert.Equal(t, []string{nodes[i].Name, nodes[i].Status.UUID}, []string{node.Name, node.Status.UUID})
	}
	env.Get(agents)
	assert.Equal(t, agentsUID, agents.UID)
	load.Verify()
}
