package maintenance_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
	"github.com/ballast-storage/ballast/test/sim"
)

var oneRelocation = map[string]int{"node.shutdown": 1, "node.restart": 1, "node.promote": 1}

func relocation(name string, node v1alpha1.StorageNode, worker int) *v1alpha1.StorageNodeOps {
	op := harness.Op(name, v1alpha1.ActionMigrate, node)
	op.Spec.TargetWorkerNode = harness.Worker(worker)
	return op
}

func machine(env *sim.Env, n int) *corev1.Node {
	worker := harness.Machine(harness.Worker(n))
	env.Get(worker)
	return worker
}

func workerNames(numbers ...int) []string {
	var names []string
	for _, n := range numbers {
		names = append(names, harness.Worker(n))
	}
	return names
}

// settledSet waits until the example's set is Ready, and none of its fields is without effect.
func settledSet(t *testing.T, env *sim.Env) *v1alpha1.StorageNodeSet {
	t.Helper()
	set := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet)}
	env.WaitFor(set, func() bool {
		return set.Status.ObservedGeneration == set.Generation && status.Ready(set).Status == metav1.ConditionTrue &&
			meta.IsStatusConditionTrue(set.Status.Conditions, v1alpha1.ConditionSpecApplied)
	})
	return set
}

type backendNode struct {
	Status  string `json:"status"`
	IP      string `json:"mgmt_ip"`
	Standby string `json:"secondary_node_id"`
}

func askBackend(env *sim.Env, node v1alpha1.StorageNode) backendNode {
	var reply backendNode
	env.REST(http.MethodGet, env.NodePath(node), nil, &reply)
	return reply
}

func standbyOf(t *testing.T, env *sim.Env, node v1alpha1.StorageNode) v1alpha1.StorageNode {
	t.Helper()
	id := askBackend(env, node).Standby
	for _, other := range env.StorageNodes() {
		if other.Status.UUID == id {
			return other
		}
	}
	require.FailNow(t, "the node has no standby")
	return node
}

// assertRunsOn checks that the backend, the StorageNode and the worker's labels agree.
func assertRunsOn(t *testing.T, env *sim.Env, node v1alpha1.StorageNode, n int) {
	t.Helper()
	id, worker, seen := node.Status.UUID, machine(env, n), askBackend(env, node)
	assert.Equal(t, "online", seen.Status)
	assert.Equal(t, topology.WorkerIP(worker), seen.IP)
	env.Get(&node)
	assert.Equal(t, id, node.Status.UUID)
	assert.Equal(t, worker.Name, node.Spec.WorkerNode)
	assert.Equal(t, worker.Name, node.Labels["storage.simplyblock.io/worker"])
	assert.Equal(t, id, worker.Labels[manifest.NodeUUIDLabel(env.Cluster().Status.UUID, topology.Index(&node))])
}

func awaitReleased(t *testing.T, env *sim.Env, n int) {
	t.Helper()
	worker := machine(env, n)
	env.WaitFor(worker, func() bool { return worker.Labels[manifest.LabelSet] == "" })
}

// restartTap sees the restart requests, and can make their address one that does not resolve.
type restartTap struct {
	mu      sync.Mutex
	last    string
	spoiled int
}

func (tap *restartTap) spoil(count int) {
	tap.mu.Lock()
	defer tap.mu.Unlock()
	tap.spoiled = count
}

func (tap *restartTap) lastBody() string {
	tap.mu.Lock()
	defer tap.mu.Unlock()
	return tap.last
}

func (tap *restartTap) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/restart") {
			body, _ := io.ReadAll(r.Body)
			tap.mu.Lock()
			if tap.last = string(body); tap.spoiled > 0 {
				tap.spoiled--
				body = bytes.Replace(body, []byte("worker-"), []byte("absent-"), 1)
			}
			tap.mu.Unlock()
			r.Body = io.NopCloser(bytes.NewReader(body))
		}
		next.ServeHTTP(w, r)
	})
}

// declareOff tells Kubernetes that a dead worker is surely off.
func declareOff(t *testing.T, env *sim.Env, n int) {
	t.Helper()
	taint := corev1.Taint{Key: corev1.TaintNodeOutOfService, Value: "nodeshutdown", Effect: corev1.TaintEffectNoExecute}
	setTaint(t, env, harness.Worker(n), taint, true)
}

func routesThrough(cluster *v1alpha1.StorageCluster, ip string) int {
	count := 0
	for _, route := range cluster.Status.Budget.Routes {
		for _, host := range route.Hosts {
			if host == ip {
				count++
			}
		}
	}
	return count
}

// runWithSpares runs a test under load. Workers 5 and 6 are spare, and worker 1 has settings of its own.
func runWithSpares(t *testing.T, wrapBackend sandbox.Middleware, test clusterTest) {
	t.Helper()
	example := &sandbox.Example{Volumes: 4, EditSet: func(set *v1alpha1.StorageNodeSet) {
		set.Spec.WorkerNodes = workerNames(1, 2, 3, 4)
		set.Spec.NodeConfigs = map[string]v1alpha1.NodeOverrides{harness.Worker(1): {NodeSettings: v1alpha1.NodeSettings{
			PCIeAllowList: []string{"0000:01:00.0"}, ReservedSystemCPU: "0,1",
		}}}
	}}
	sim.Run(t, sim.Options{Workers: 6, Example: example, WrapBackend: wrapBackend}, underLoad(test))
}

func TestRelocationToABadTargetFailsAtOnce(t *testing.T) {
	runWithSpares(t, nil, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		effects := env.Effects()
		env.KillWorker(harness.Worker(6))
		env.Pass(time.Second) // The operator reads Nodes from its cache.
		for i, bad := range [][2]string{
			{harness.Worker(1), "runs on"},
			{"absent.example.com", "is not a Node"},
			{harness.Worker(6), "is not Ready"},
			{standbyOf(t, env, nodes[0]).Spec.WorkerNode, "the node's standby"},
		} {
			op := relocation(fmt.Sprint("bad-", i), nodes[0], 0)
			op.Spec.TargetWorkerNode = bad[0]
			env.Create(op)
			env.OpEnds(op, v1alpha1.OpsFailed)
			assert.Regexp(t, "spec.targetWorkerNode: .*"+bad[1], env.WaitForEvent(op, v1alpha1.EventOpsFailed).Message)
			assert.Nil(t, op.Status.Relocation, "the target never joined the plane")
		}
		env.WaitForEvent(&nodes[0], v1alpha1.EventOpsFailed)
		assert.Empty(t, effects())
	})
}

func TestRelocationKeepsTheUUIDAndVolumesAndLetsTheStandbyRestart(t *testing.T) {
	tap := &restartTap{}
	runWithSpares(t, tap.wrap, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		effects := env.Effects()
		op := relocation("relocate", nodes[0], 5)
		op.Spec.NewSSDPCIe = []string{"0A:00.0"}
		env.Cordon(harness.Worker(5))
		env.Backend.Refuse(backend.Always, "/shutdown")
		env.Create(op)
		env.OpSays(op, "cordoned")
		assert.Equal(t, v1alpha1.SubPhasePreparing, op.Status.SubPhase)
		config := &corev1.ConfigMap{ObjectMeta: harness.Meta(sandbox.ExampleSet + "-per-node-config")}
		env.Get(config)
		assert.Equal(t, strings.Replace(config.Data[harness.Worker(1)], "01:00.0", "01:00.0,0000:0a:00.0", 1), config.Data[harness.Worker(5)])

		env.Uncordon(harness.Worker(5))
		env.OpSays(op, "shutdown request refused")
		assert.Equal(t, v1alpha1.SubPhaseMigrating, op.Status.SubPhase)
		rival := relocation("rival", nodes[1], 5)
		env.Create(rival)
		env.OpEnds(rival, v1alpha1.OpsFailed)
		assert.Contains(t, rival.Status.Message, nodes[0].Name)

		env.Backend.ClearFaults()
		env.Backend.Refuse(backend.Always, "/promote")
		env.WaitFor(op, func() bool { return op.Status.SubPhase == v1alpha1.SubPhaseRestarting })
		env.OpSays(op, "promote request refused")
		assert.Equal(t, v1alpha1.SubPhasePromoting, op.Status.SubPhase)
		env.Backend.ClearFaults()
		env.OpEnds(op, v1alpha1.OpsSucceeded)

		assertRunsOn(t, env, nodes[0], 5)
		assert.JSONEq(t, `{"force":true,"reattach_volume":false,"new_ssd_pcie":["0000:0a:00.0"],
			"node_address":"worker-5.simplyblock-storage-node-api.simplyblock.svc.cluster.local:5000"}`, tap.lastBody())
		assert.Equal(t, oneRelocation, effects())
		assert.Equal(t, nodes[0].Status.UUID, env.NodeOf(env.Volumes[0]))
		var migrations v1alpha1.VolumeMigrationList
		require.NoError(t, env.Client.List(t.Context(), &migrations))
		assert.Empty(t, migrations.Items)
		assert.NotContains(t, machine(env, 1).Labels, manifest.LabelSet)
		set := settledSet(t, env)
		assert.ElementsMatch(t, workerNames(5, 2, 3, 4), set.Spec.WorkerNodes)
		assert.Equal(t, map[string]v1alpha1.NodeOverrides{harness.Worker(5): {NodeSettings: v1alpha1.NodeSettings{
			PCIeAllowList: []string{"0000:01:00.0", "0000:0a:00.0"}, ReservedSystemCPU: "0,1",
		}}}, set.Spec.NodeConfigs)
		assert.Len(t, set.Status.Nodes, 4)
		for _, reason := range []string{
			v1alpha1.EventTargetWorkerLabeled, v1alpha1.EventMigrateStarted, v1alpha1.EventMigratePromoted, v1alpha1.EventMigrateCompleted,
		} {
			env.WaitForEvent(op, reason)
			env.WaitForEvent(&nodes[0], reason)
		}

		env.Run(harness.Op("standby", v1alpha1.ActionRestart, standbyOf(t, env, nodes[0])))
		assert.Zero(t, env.Backend.Stats().IOErrors)
	})
}

func TestRelocationThatGitRevertsIsShownAndNotFought(t *testing.T) {
	prereq.Long(t)
	runWithSpares(t, nil, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		inGit := settledSet(t, env).Spec
		env.Run(relocation("relocate", nodes[0], 5))
		env.WaitIdle()
		effects, set := env.Effects(), settledSet(t, env)
		edited := set.DeepCopy().Spec
		env.Edit(set, func() { set.Spec = *inGit.DeepCopy() })
		env.WaitFor(set, func() bool { return status.Ready(set).Reason == v1alpha1.ReasonWorkerMismatch })
		assert.Contains(t, status.Ready(set).Message, "from "+harness.Worker(1)+" to "+harness.Worker(5))
		assert.Contains(t, status.Ready(set).Message, "replace it in spec.workerNodes")

		env.KillOperator()
		env.Run(harness.Op("restart-in-place", v1alpha1.ActionRestart, nodes[0]))
		assertRunsOn(t, env, nodes[0], 5)
		assert.Len(t, env.StorageNodes(), 4)
		assert.NotContains(t, machine(env, 1).Labels, manifest.LabelSet)
		assert.Equal(t, oneRestart, effects())
		env.Get(set)
		assert.Equal(t, inGit, set.Spec)

		env.Edit(set, func() { set.Spec = edited })
		settledSet(t, env)
	})
}

func TestRelocationStartsOverIfTheNodeComesBackOnItsOldWorker(t *testing.T) {
	tap := &restartTap{}
	runWithSpares(t, tap.wrap, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		// The backend's own retry must come before the operator's.
		env.SetTiming(func(timing *backend.Timing) { timing.Lease, timing.Retry = 2*time.Second, 2*time.Second })
		effects := env.Effects()
		tap.spoil(1)
		op := relocation("bounce", nodes[1], 5)
		op.Spec.Force, op.Spec.ReattachVolume, op.Spec.NewSSDPCIe = new(false), new(true), []string{"0000:0b:00.0"}
		env.Run(op)
		assert.Contains(t, env.WaitForEvent(op, v1alpha1.EventMigrateReturned).Message, harness.Worker(2))
		assert.Contains(t, tap.lastBody(), `"force":false,"reattach_volume":true`)
		assert.Equal(t, 2, effects()["node.shutdown"])
		assertRunsOn(t, env, nodes[1], 5)
		assert.NotContains(t, settledSet(t, env).Spec.NodeConfigs, harness.Worker(5), "all devices stay in use")
	})
}

func TestRelocationThatExpiresEarlyStartsTheNodeWhereItWas(t *testing.T) {
	runWithSpares(t, nil, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		env.Backend.Refuse(backend.Always, "/restart")
		op := relocation("early", nodes[2], 6)
		env.Create(op)
		env.OpSays(op, "restart request refused")
		expire(env, op)
		env.OpSays(op, "restoring service")
		env.Backend.ClearFaults()
		env.OpEnds(op, v1alpha1.OpsFailed)
		assertRunsOn(t, env, nodes[2], 3)
		awaitReleased(t, env, 6)
	})
}

func TestRelocationThatExpiresLateFinishesTheTopology(t *testing.T) {
	runWithSpares(t, nil, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		env.Backend.Refuse(backend.Always, "/promote")
		effects, op := env.Effects(), relocation("late", nodes[2], 6)
		env.Create(op)
		env.OpSays(op, "promote request refused")
		expire(env, op)
		env.OpSays(op, "restoring service")
		env.Backend.ClearFaults()
		env.OpEnds(op, v1alpha1.OpsFailed)
		assert.Contains(t, op.Status.Message, "had already moved")
		assertRunsOn(t, env, nodes[2], 6)
		assert.Equal(t, oneRelocation, effects())
		assert.ElementsMatch(t, workerNames(1, 2, 6, 4), settledSet(t, env).Spec.WorkerNodes)
	})
}

// runOnThreeNodes runs a test with a volume on each node. Worker 4 is spare, and worker 5 has the consumers.
func runOnThreeNodes(t *testing.T, test clusterTest) {
	t.Helper()
	example := &sandbox.Example{EditSet: func(set *v1alpha1.StorageNodeSet) { set.Spec.WorkerNodes = workerNames(1, 2, 3) }}
	sim.Run(t, sim.Options{Workers: 5, Example: example}, func(t *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		for i, node := range nodes {
			options := harness.VolumeOptions{Worker: harness.Worker(5), StorageNode: node.Status.UUID}
			env.Volumes = append(env.Volumes, env.AddVolume(fmt.Sprint("data-", i), options))
		}
		env.WaitForPaths()
		test(t, env, nodes)
	})
}

// killWorkerOf kills a node's worker, and waits until the node is unhealthy and has the status.
func killWorkerOf(env *sim.Env, node v1alpha1.StorageNode, status string) {
	env.KillWorker(node.Spec.WorkerNode)
	env.WaitFor(&node, func() bool { return node.Status.Status == status && !*node.Status.Health })
}

// assertRescued checks that the first node has gone from its dead worker to the spare one without a
// shutdown, and that the volumes then survive the death of the next worker too.
func assertRescued(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode, effects map[string]int) {
	t.Helper()
	assertRunsOn(t, env, nodes[0], 4)
	assert.Equal(t, map[string]int{"node.restart": 1, "node.promote": 1}, effects)
	assert.ElementsMatch(t, workerNames(4, 2, 3), settledSet(t, env).Spec.WorkerNodes)

	env.WaitIdle()
	cluster, address := env.Cluster(), topology.WorkerIP(machine(env, 4))
	env.WaitFor(cluster, func() bool { return routesThrough(cluster, address) == 2 })
	killWorkerOf(env, nodes[1], "unreachable")
}

func TestRelocationOfAnUnreachableNodeNeedsForce(t *testing.T) {
	runOnThreeNodes(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		workload := env.StartWorkload()
		killWorkerOf(env, nodes[0], "unreachable")
		env.Delete(machine(env, 1))
		effects, op := env.Effects(), relocation("rescue", nodes[0], 4)
		op.Spec.Force = new(false)
		env.Create(op)
		env.OpSays(op, "unreachable", "remove spec.force")
		env.Edit(op, func() { op.Spec.Force = nil })
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		assertRescued(t, env, nodes, effects())
		workload.Verify()
	})
}

func TestRelocationRescuesAnOfflineNodeFromADeadWorker(t *testing.T) {
	runOnThreeNodes(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		workload := env.StartWorkload()
		env.Run(harness.Op("before", v1alpha1.ActionShutdown, nodes[0]))
		killWorkerOf(env, nodes[0], "offline")
		effects, op := env.Effects(), relocation("rescue", nodes[0], 4)
		env.Create(op)
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		assertRescued(t, env, nodes, effects())
		workload.Verify()
	})
}

func TestRelocationOfASuspendedNodeWaitsUntilItsDeadWorkerIsSurelyOff(t *testing.T) {
	runOnThreeNodes(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		workload := env.StartWorkload()
		env.Run(harness.Op("before", v1alpha1.ActionSuspend, nodes[0]))
		killWorkerOf(env, nodes[0], "suspended")
		effects, op := env.Effects(), relocation("rescue", nodes[0], 4)
		env.Create(op)
		env.OpSays(op, "snode-spdk-pod-", "make sure that the machine is off")
		assert.Empty(t, effects())
		declareOff(t, env, 1)
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		assertRescued(t, env, nodes, effects())
		workload.Verify()
	})
}

func TestRelocationGivesUpDisksThatCannotBeRebuiltOnlyByName(t *testing.T) {
	runOnThreeNodes(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		env.KillWorker(harness.Worker(2))
		env.KillWorker(harness.Worker(1))
		declareOff(t, env, 1)
		effects, op := env.Effects(), relocation("beyond-parity", nodes[0], 4)
		cluster := env.Cluster()
		env.WaitFor(cluster, func() bool { return cluster.Status.Status == "suspended" })
		env.Create(op)
		env.OpSays(op, "cannot rebuild", "simplyblock/data-0", "--accept-data-loss")

		env.Override(op, time.Hour)
		env.Annotate(op, v1alpha1.AnnotationAcceptDataLoss, "true")
		env.OpSays(op, "cannot rebuild", "write the node's UUID")
		assert.Zero(t, effects()["node.promote"])
		assert.Zero(t, env.Backend.Stats().VolumesLost)

		env.Annotate(op, v1alpha1.AnnotationAcceptDataLoss, nodes[0].Status.UUID)
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		assert.Contains(t, env.Cluster().Status.Budget.Overrides[0].Waived[0], "loses data")
		assert.Equal(t, len(env.Volumes), env.Backend.Stats().VolumesLost)
	})
}

// The rebalance is all that the backend shows of a disk that failed and came back between two reads.
func TestRelocationGivesUpNoDisksDuringARebalanceWithoutAKnownCause(t *testing.T) {
	runOnThreeNodes(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		env.Pass(5 * time.Minute)
		env.StopOperator()
		env.REST(http.MethodPost, "/clusters/"+env.Cluster().Status.UUID+"/rebalance", nil, nil)
		env.KillWorker(harness.Worker(1))
		declareOff(t, env, 1)
		env.StartOperator()

		effects, op := env.Effects(), relocation("too-soon", nodes[0], 4)
		op.Spec.Force = new(true)
		env.Create(op)
		env.OpSays(op, "cannot rebuild", "has not seen why the backend is rebalancing")
		env.Pass(10 * time.Minute)
		assert.Zero(t, effects()["node.promote"])
	})
}

func TestRelocationOfANodeThatDiedInItsOwnResyncWarnsAndGoesOn(t *testing.T) {
	runOnThreeNodes(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		env.SetTiming(func(timing *backend.Timing) { timing.Sync = 5 * time.Minute })
		env.Create(harness.Op("restart", v1alpha1.ActionRestart, nodes[0]))
		cluster := env.Cluster()
		env.WaitFor(cluster, func() bool { return ptr.Deref(cluster.Status.Rebalancing, false) })
		env.KillWorker(harness.Worker(1))
		declareOff(t, env, 1)
		env.Pass(10 * time.Minute)

		op := relocation("rescue", nodes[0], 4)
		op.Spec.Force = new(true)
		env.Run(op)
		assert.Contains(t, env.WaitForEvent(op, v1alpha1.EventWriteOffWarning).Message, "keep this node's old disks")
		assert.Zero(t, env.Backend.Stats().VolumesLost)
	})
}

func twoSockets() sim.Options {
	return sim.Options{Example: &sandbox.Example{
		Volumes: 2, EditSet: func(set *v1alpha1.StorageNodeSet) { set.Spec.SocketsToUse = []string{"0", "1"} },
	}}
}

func TestRelocationOfOneSocketKeepsTheSourceAndOnlyTheSiblingMayFollow(t *testing.T) {
	prereq.Long(t)
	sim.Run(t, twoSockets(), underLoad(func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		effects := env.Effects()
		env.Run(relocation("first", nodes[1], 5))
		assertRunsOn(t, env, nodes[1], 5)
		assertRunsOn(t, env, nodes[0], 1)
		assert.ElementsMatch(t, workerNames(1, 2, 3, 4, 5), settledSet(t, env).Spec.WorkerNodes)
		source := machine(env, 1)
		env.WaitFor(source, func() bool { return source.Labels[manifest.NodeUUIDLabel(env.Cluster().Status.UUID, 1)] == "" })
		assert.Len(t, env.StorageNodes(), 8, "the target's other slot is not enrolled")

		stranger := relocation("stranger", nodes[4], 5)
		env.Create(stranger)
		env.OpEnds(stranger, v1alpha1.OpsFailed)
		assert.Contains(t, stranger.Status.Message, nodes[1].Name)

		env.Run(relocation("second", nodes[0], 5))
		assertRunsOn(t, env, nodes[0], 5)
		assert.NotContains(t, machine(env, 1).Labels, manifest.LabelSet)
		assert.ElementsMatch(t, workerNames(2, 3, 4, 5), settledSet(t, env).Spec.WorkerNodes)
		assert.Len(t, env.StorageNodes(), 8)
		assert.Equal(t, map[string]int{"node.shutdown": 2, "node.restart": 2, "node.promote": 2}, effects())
	}))
}

func TestRelocationOfBothSocketsAtOnceGoesThereAndBack(t *testing.T) {
	prereq.Long(t)
	sim.Run(t, twoSockets(), underLoad(func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		effects := env.Effects()
		relocateBoth := func(name string, worker int) {
			ops := []*v1alpha1.StorageNodeOps{relocation(name+"-0", nodes[0], worker), relocation(name+"-1", nodes[1], worker)}
			env.Create(ops[0], ops[1])
			for i, op := range ops {
				env.OpEnds(op, v1alpha1.OpsSucceeded)
				assertRunsOn(t, env, nodes[i], worker)
			}
		}
		relocateBoth("there", 5)
		awaitReleased(t, env, 1)
		relocateBoth("back", 1)
		awaitReleased(t, env, 5)
		assert.ElementsMatch(t, workerNames(1, 2, 3, 4), settledSet(t, env).Spec.WorkerNodes)
		assert.Len(t, env.StorageNodes(), 8)
		assert.Equal(t, map[string]int{"node.shutdown": 4, "node.restart": 4, "node.promote": 4}, effects())
	}))
}

func TestRelocationThatSplitsADeadWorkerNeedsAnOverride(t *testing.T) {
	prereq.Long(t)
	sim.Run(t, twoSockets(), func(t *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		env.Timeout = 20 * time.Minute // If the operator fights the recovery, the nodes restart without end.
		env.KillWorker(harness.Worker(3))
		declareOff(t, env, 3)
		for _, node := range nodes[4:6] {
			env.WaitFor(&node, func() bool { return node.Status.Status == "unreachable" })
		}
		effects := env.Effects()
		ops := []*v1alpha1.StorageNodeOps{relocation("dead-0", nodes[4], 5), relocation("dead-1", nodes[5], 5)}
		env.Create(ops[0], ops[1])
		for _, op := range ops {
			env.OpSays(op, "would suspend the cluster", v1alpha1.AnnotationOverrideUntil)
		}
		// An outage that begins within the minimum uptime of the death may have begun before it, for all that Ballast can tell.
		env.Pass(2 * time.Minute)
		assert.Empty(t, effects())
		env.Override(ops[0], time.Hour)
		for _, op := range ops {
			env.OpEnds(op, v1alpha1.OpsSucceeded)
		}
		env.WaitForEvent(ops[0], v1alpha1.EventBudgetOverridden)
		env.WaitIdle()
		assertRunsOn(t, env, nodes[4], 5)
		assertRunsOn(t, env, nodes[5], 5)
	})
}
