package scenario_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

func TestNodesJoinAndLeave(t *testing.T) {
	env := harness.Start(t, harness.Options{
		Example: true, Sandbox: sandbox.Options{Workers: 7, Timing: "idle=300ms"},
		EditSet: func(set *v1alpha1.StorageNodeSet) { set.Spec.WorkerNodes = set.Spec.WorkerNodes[:4] },
	})
	step(t, env, "newcomers need expand, and join one at a time", expandsInTurn)
	step(t, env, "a retired node stays retired", staysRetired)
	step(t, env, "the cluster restarts after an expansion and a removal", restartsWithoutTheRetired)
	step(t, env, "a retired node is enrolled again on request", enrolsAgain)
	step(t, env, "H22 the worker that a node has left is not enrolled anew", leavesOldWorkerAlone)
}

func expandsInTurn(t *testing.T, env *harness.Env) {
	set := plainSet()
	handMade := &v1alpha1.StorageNode{ObjectMeta: harness.Meta("by-hand"), Spec: v1alpha1.StorageNodeSpec{StorageNodeSetRef: set.Name, WorkerNode: harness.Worker(6)}}
	env.Create(handMade)
	env.Edit(set, func() { set.Spec.WorkerNodes = append(set.Spec.WorkerNodes, harness.Worker(5)) })
	awaitStalled(t, env, handMade, v1alpha1.ReasonExpandRequired, "expand: true")
	awaitStalled(t, env, set, v1alpha1.ReasonExpandRequired, harness.Worker(5))
	assert.Equal(t, 4, mutations(env)[routeAddHost])

	// The model arrives after the agent has started, which therefore has to start again.
	agents, before := client.MatchingFields{"spec.nodeName": harness.Worker(6)}, &corev1.PodList{}
	env.WaitFor(handMade, func() bool {
		require.NoError(t, env.Client.List(t.Context(), before, agents))
		return len(before.Items) == 1
	})
	env.Backend.HoldBackups(true)
	backup := harness.Backup("open", env.AddVolume("db", harness.VolumeOptions{NoPod: true}))
	env.Create(backup)
	env.WaitFor(backup, func() bool { return backup.Status.Phase == v1alpha1.BackupInProgress })
	env.Edit(handMade, func() {
		handMade.Spec.Overrides = &v1alpha1.NodeOverrides{NodeSettings: v1alpha1.NodeSettings{Expand: new(true), PCIeModel: "Fast SSD"}}
	})
	awaitCondition(t, env, handMade, v1alpha1.ConditionReady, v1alpha1.ReasonAwaitingBackups, "a backup of volume")
	assert.Equal(t, 4, mutations(env)[routeAddHost], "the backend would fail the add")
	env.Backend.HoldBackups(false)
	env.Edit(set, func() {
		set.Spec.NodeConfigs = map[string]v1alpha1.NodeOverrides{harness.Worker(5): {NodeSettings: v1alpha1.NodeSettings{Expand: new(true)}}}
	})
	awaitAllReady(t, env, handMade, set, env.Cluster())
	env.WaitGone(&before.Items[0])
	assert.Equal(t, 6, set.Status.OnlineNodes)
	assert.Equal(t, 6, mutations(env)[routeAddHost])
	assert.Equal(t, 2, env.Backend.Stats().Effects["cluster.expand"])
	assert.Empty(t, handMade.OwnerReferences)
	for _, node := range []*v1alpha1.StorageNode{handMade, nodeOnWorker(t, env, 5)} {
		env.WaitFor(node, func() bool { return node.Status.ExpansionRecorded })
	}
	require.Eventually(t, func() bool { return env.Backend.Stats().Effects["cluster.record"] > 0 }, harness.Timeout, 10*time.Millisecond)

	twin := &v1alpha1.StorageNode{ObjectMeta: harness.Meta("twin"), Spec: handMade.Spec}
	env.Create(twin)
	awaitStalled(t, env, twin, v1alpha1.ReasonConflict, "by-hand")
	env.Delete(twin)
}

func staysRetired(t *testing.T, env *harness.Env) {
	set, node := plainSet(), nodeOnWorker(t, env, 5)
	old := node.DeepCopy()
	env.REST(http.MethodDelete, "/clusters/"+env.Cluster().Status.UUID+"/storage-nodes/"+node.Status.UUID+"/", nil, nil)
	requireNothingSent(t, env)
	awaitCondition(t, env, node, v1alpha1.ConditionReady, v1alpha1.ReasonRetired)
	awaitPlane(t, env, 5, false)
	worker := workerObject(5)
	env.Get(worker)
	assert.Subset(t, worker.Labels, map[string]string{manifest.NodeUUIDLabel(env.Cluster().Status.UUID, 0): ""}, "the CSI driver has registered the key")

	env.Delete(node)
	env.WaitFor(node, func() bool { return node.UID != old.UID && node.Status.Status == "removed" })
	assert.Equal(t, old.Status.UUID, node.Status.UUID)
	env.WaitFor(set, func() bool { return set.Status.RemovedNodes == 1 })
	awaitAllReady(t, env, set)
	awaitPlane(t, env, 5, false)
}

func restartsWithoutTheRetired(t *testing.T, env *harness.Env) {
	op := harness.ClusterOp("restart", v1alpha1.ClusterRestart)
	env.Create(op)
	env.OpEnds(op, v1alpha1.OpsSucceeded)
	assert.Equal(t, "removed", env.BackendStatus(*nodeOnWorker(t, env, 5)))
	awaitAllReady(t, env, env.Cluster())
}

func enrolsAgain(t *testing.T, env *harness.Env) {
	node := nodeOnWorker(t, env, 5)
	retired := node.Status.UUID
	env.Edit(node, func() { node.Annotations[v1alpha1.AnnotationEnrollAgain] = "true" })
	awaitCondition(t, env, node, v1alpha1.ConditionReady, v1alpha1.ReasonOnline)
	assert.NotEqual(t, retired, node.Status.UUID)
	assert.NotContains(t, node.Annotations, v1alpha1.AnnotationEnrollAgain)

	old := node.DeepCopy()
	env.Delete(node)
	env.WaitFor(node, func() bool { return node.UID != old.UID && node.Status.ExpansionRecorded })
	assert.Equal(t, old.Status.UUID, node.Status.UUID, "the living node wins over the removed record")
}

// leavesOldWorkerAlone makes the one edit to Kubernetes that a relocation ends with.
func leavesOldWorkerAlone(t *testing.T, env *harness.Env) {
	requireNothingSent(t, env)
	set, node := plainSet(), nodeOnWorker(t, env, 5)
	env.Kubectl("patch", "sn", node.Name, "--as=system:serviceaccount:simplyblock:simplyblock-operator",
		"--type=merge", "-p", `{"spec":{"workerNode":"`+harness.Worker(7)+`"}}`)
	awaitStalled(t, env, set, v1alpha1.ReasonWorkerMismatch, "has moved from "+harness.Worker(5)+" to "+harness.Worker(7))
	assert.Len(t, env.StorageNodes(), 6)
}

func TestFailureDomainsWithTwoNodesAWorker(t *testing.T) {
	env := harness.Start(t, harness.Options{Sandbox: sandbox.Options{Workers: 4}})
	cluster, set := plainCluster(sandbox.ExampleCluster), plainSet(1, 2, 3)
	cluster.Spec.EnableFailureDomains, set.Spec.SocketsToUse, set.Spec.MaxParallelNodeAdds = new(true), []string{"0", "1"}, new(int32(2))
	set.Spec.NodeFailureDomains = map[string]int32{harness.Worker(1): 0, harness.Worker(2): 1}
	// The last step needs a cluster without TCP that is set up for backups.
	cluster.Spec.FabricType = "rdma"
	cluster.Spec.Backup = &v1alpha1.BackupSettings{CredentialsSecretRef: v1alpha1.SecretReference{Name: "s3"}}
	keys := map[string]string{"access_key_id": "key", "secret_access_key": "secret"}
	env.Create(&corev1.Secret{ObjectMeta: harness.Meta("s3"), StringData: keys})
	env.Create(set, cluster)

	lacking := nodeOnWorker(t, env, 3)
	awaitStalled(t, env, lacking, v1alpha1.ReasonFailureDomainMissing)
	env.WaitForEvent(lacking, v1alpha1.ReasonFailureDomainMissing)
	env.WaitFor(set, func() bool { return set.Status.OnlineNodes == 4 })
	awaitCondition(t, env, cluster, v1alpha1.ConditionReady, v1alpha1.ReasonAwaitingNodes, "still to be added: "+harness.Worker(3))

	env.Edit(set, func() {
		set.Spec.NodeConfigs = map[string]v1alpha1.NodeOverrides{harness.Worker(3): {FailureDomain: new(int32(0))}}
	})
	awaitCondition(t, env, cluster, v1alpha1.ConditionReady, v1alpha1.ReasonAwaitingNodes, "2 in domain 0, 1 in domain 1")
	assert.Zero(t, mutations(env)[routeActivate])

	env.Edit(set, func() {
		set.Spec.WorkerNodes, set.Spec.NodeFailureDomains[harness.Worker(4)] = append(set.Spec.WorkerNodes, harness.Worker(4)), 1
	})
	awaitAllReady(t, env, cluster, set)
	assert.Equal(t, map[string]int{routeCreateCluster: 1, routeAddHost: 4, routeActivate: 1}, mutations(env))
	nodes := env.StorageNodes()
	require.Len(t, nodes, 8)
	for i := 0; i < len(nodes); i += 2 {
		first, second := nodes[i], nodes[i+1]
		assert.Equal(t, "1", second.Spec.SocketID)
		assert.Less(t, *first.Status.Ports.RPC, *second.Status.Ports.RPC)
		assert.EqualValues(t, i/2%2, *first.Status.FailureDomain)
	}

	step(t, env, "a cluster without TCP makes volumes, but no backups", func(t *testing.T, env *harness.Env) {
		pool := plainPool("fast")
		env.Create(pool)
		awaitAllReady(t, env, pool)
		class := classOfPool(pool)
		env.Get(class)
		require.Equal(t, "rdma", class.Parameters["fabric"])
		volume := env.AddVolume("db", harness.VolumeOptions{Class: class.Name, NoPod: true})
		requireRefusedBackup(t, env, "db", volume, "restores only over TCP")
	})
}
