package scenario_test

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

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/test/harness"
)

var oneRelocation = map[string]int{"node.shutdown": 1, "node.restart": 1, "node.promote": 1}

func relocate(name string, node v1alpha1.StorageNode, worker int) *v1alpha1.StorageNodeOps {
	op := harness.Op(name, v1alpha1.ActionMigrate, node)
	op.Spec.TargetWorkerNode = harness.Worker(worker)
	return op
}

func machine(env *harness.Env, n int) *corev1.Node {
	worker := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: harness.Worker(n)}}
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
func settledSet(t *testing.T, env *harness.Env) *v1alpha1.StorageNodeSet {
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

func askBackend(env *harness.Env, node v1alpha1.StorageNode) backendNode {
	var reply backendNode
	env.REST(http.MethodGet, env.NodePath(node), nil, &reply)
	return reply
}

func standbyOf(t *testing.T, env *harness.Env, node v1alpha1.StorageNode) v1alpha1.StorageNode {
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
func assertRunsOn(t *testing.T, env *harness.Env, node v1alpha1.StorageNode, n int) {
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

func awaitReleased(t *testing.T, env *harness.Env, n int) {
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

func TestRelocation(t *testing.T) {
	t.Parallel()
	tap := &restartTap{}
	env := harness.Start(t, harness.Options{
		Example: true, Volumes: 4, Sandbox: sandbox.Options{Workers: 6, WrapBackend: tap.wrap},
		EditSet: func(set *v1alpha1.StorageNodeSet) {
			set.Spec.WorkerNodes = workerNames(1, 2, 3, 4)
			set.Spec.NodeConfigs = map[string]v1alpha1.NodeOverrides{harness.Worker(1): {NodeSettings: v1alpha1.NodeSettings{
				PCIeAllowList: []string{"0000:01:00.0"}, ReservedSystemCPU: "0,1",
			}}}
		},
	})
	nodes, workload := env.StorageNodes(), env.StartWorkload()
	inGit := settledSet(t, env).Spec

	step(t, env, "a bad target fails at once", func(t *testing.T, env *harness.Env) {
		effects := env.Effects()
		env.KillWorker(harness.Worker(6))
		defer env.ReviveWorker(harness.Worker(6))
		for i, bad := range [][2]string{
			{harness.Worker(1), "runs on"},
			{"absent.example.com", "is not a Node"},
			{harness.Worker(6), "is not Ready"},
			{standbyOf(t, env, nodes[0]).Spec.WorkerNode, "the node's standby"},
		} {
			op := relocate(fmt.Sprint("bad-", i), nodes[0], 0)
			op.Spec.TargetWorkerNode = bad[0]
			env.Create(op)
			env.OpEnds(op, v1alpha1.OpsFailed)
			assert.Regexp(t, "spec.targetWorkerNode: .*"+bad[1], env.WaitForEvent(op, v1alpha1.EventOpsFailed).Message)
			assert.Nil(t, op.Status.Relocation, "the target never joined the plane")
		}
		env.WaitForEvent(&nodes[0], v1alpha1.EventOpsFailed)
		assert.Empty(t, effects())
	})

	step(t, env, "the node keeps its UUID and volumes", func(t *testing.T, env *harness.Env) {
		effects := env.Effects()
		op := relocate("move", nodes[0], 5)
		op.Spec.NewSSDPCIe = []string{"0A:00.0"}
		env.Kubectl("cordon", harness.Worker(5))
		env.Backend.Refuse(backend.Always, "/shutdown")
		env.Create(op)
		env.OpSays(op, "cordoned")
		assert.Equal(t, v1alpha1.SubPhasePreparing, op.Status.SubPhase)
		config := &corev1.ConfigMap{ObjectMeta: harness.Meta(sandbox.ExampleSet + "-per-node-config")}
		env.Get(config)
		assert.Equal(t, strings.Replace(config.Data[harness.Worker(1)], "01:00.0", "01:00.0,0000:0a:00.0", 1), config.Data[harness.Worker(5)])

		env.Kubectl("uncordon", harness.Worker(5))
		env.OpSays(op, "shutdown request refused")
		assert.Equal(t, v1alpha1.SubPhaseMigrating, op.Status.SubPhase)
		rival := relocate("rival", nodes[1], 5)
		env.Create(rival)
		env.OpEnds(rival, v1alpha1.OpsFailed)
		assert.Contains(t, rival.Status.Message, nodes[0].Name)

		slowDown(env, func(timing *backend.Timing) { timing.Restart = 2 * time.Second })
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
		assert.Empty(t, env.Kubectl("get", "volumemigrations", "-o", "name"))
		assert.NotContains(t, machine(env, 1).Labels, manifest.LabelSet)
		set := settledSet(t, env)
		assert.ElementsMatch(t, workerNames(5, 2, 3, 4), set.Spec.WorkerNodes)
		assert.Equal(t, map[string]v1alpha1.NodeOverrides{harness.Worker(5): {NodeSettings: v1alpha1.NodeSettings{
			PCIeAllowList: []string{"0000:01:00.0", "0000:0a:00.0"}, ReservedSystemCPU: "0,1",
		}}}, set.Spec.NodeConfigs)
		assert.Len(t, set.Status.Nodes, 4)
		for _, reason := range []string{v1alpha1.EventTargetWorkerLabeled, v1alpha1.EventMigrateStarted, v1alpha1.EventMigratePromoted, v1alpha1.EventMigrateCompleted} {
			env.WaitForEvent(op, reason)
			env.WaitForEvent(&nodes[0], reason)
		}
	})

	step(t, env, "its standby can be restarted afterwards", func(t *testing.T, env *harness.Env) {
		env.Run(harness.Op("standby", v1alpha1.ActionRestart, standbyOf(t, env, nodes[0])))
		assert.Zero(t, env.Backend.Stats().IOErrors)
	})

	step(t, env, "H22 a revert from Git is shown and not fought", func(t *testing.T, env *harness.Env) {
		effects, set := env.Effects(), settledSet(t, env)
		edited := set.DeepCopy().Spec
		env.Edit(set, func() { set.Spec = *inGit.DeepCopy() })
		env.WaitFor(set, func() bool { return status.Ready(set).Reason == v1alpha1.ReasonWorkerMismatch })
		assert.Contains(t, status.Ready(set).Message, "moved from "+harness.Worker(1)+" to "+harness.Worker(5))
		assert.Contains(t, status.Ready(set).Message, "replace it in spec.workerNodes")

		require.NoError(t, env.Sandbox.KillOperator())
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

	step(t, env, "a node that comes back on its old worker goes round again", func(t *testing.T, env *harness.Env) {
		slowDown(env, func(timing *backend.Timing) { timing.Lease = 500 * time.Millisecond })
		effects := env.Effects()
		tap.spoil(1)
		op := relocate("bounce", nodes[1], 1)
		op.Spec.Force, op.Spec.ReattachVolume, op.Spec.NewSSDPCIe = new(false), new(true), []string{"0000:0b:00.0"}
		env.Run(op)
		assert.Contains(t, env.WaitForEvent(op, v1alpha1.EventMigrateReturned).Message, harness.Worker(2))
		assert.Contains(t, tap.lastBody(), `"force":false,"reattach_volume":true`)
		assert.Equal(t, 2, effects()["node.shutdown"])
		assertRunsOn(t, env, nodes[1], 1)
		assert.NotContains(t, settledSet(t, env).Spec.NodeConfigs, harness.Worker(1), "all devices stay in use")
	})

	step(t, env, "a deadline before the move starts the node where it was", func(t *testing.T, env *harness.Env) {
		env.Backend.Refuse(backend.Always, "/restart")
		op := relocate("early", nodes[2], 6)
		env.Create(op)
		env.OpSays(op, "restart request refused")
		env.Edit(op, func() { op.Spec.ActiveDeadlineSeconds = new(int64(1)) })
		env.OpSays(op, "restoring service")
		env.Backend.ClearFaults()
		env.OpEnds(op, v1alpha1.OpsFailed)
		assertRunsOn(t, env, nodes[2], 3)
		awaitReleased(t, env, 6)
	})

	step(t, env, "a deadline after the move finishes the topology", func(t *testing.T, env *harness.Env) {
		env.Backend.Refuse(backend.Always, "/promote")
		effects, op := env.Effects(), relocate("late", nodes[2], 6)
		env.Create(op)
		env.OpSays(op, "promote request refused")
		env.Edit(op, func() { op.Spec.ActiveDeadlineSeconds = new(int64(1)) })
		env.OpSays(op, "restoring service")
		env.Backend.ClearFaults()
		env.OpEnds(op, v1alpha1.OpsFailed)
		assert.Contains(t, op.Status.Message, "had already moved")
		assertRunsOn(t, env, nodes[2], 6)
		assert.Equal(t, oneRelocation, effects())
		assert.ElementsMatch(t, workerNames(5, 1, 6, 4), settledSet(t, env).Spec.WorkerNodes)
	})

	workload.Verify()
	assert.Equal(t, 1, env.Backend.Stats().MaxHostsDown)
}

func TestRelocationFromADeadWorker(t *testing.T) {
	t.Parallel()
	env := harness.Start(t, harness.Options{
		Example: true, Sandbox: sandbox.Options{Workers: 7},
		EditSet: func(set *v1alpha1.StorageNodeSet) { set.Spec.WorkerNodes = workerNames(1, 2, 3) },
	})
	nodes := env.StorageNodes()
	var volumes []harness.Volume
	for i, node := range nodes {
		volumes = append(volumes, env.AddVolume(fmt.Sprint("data-", i), harness.VolumeOptions{Class: sandbox.ExampleClass, Worker: harness.Worker(7), StorageNode: node.Status.UUID}))
	}
	workload := env.StartWorkload(volumes...)

	for i, death := range []struct {
		status string
		before v1alpha1.NodeAction
	}{{"unreachable", ""}, {"offline", v1alpha1.ActionShutdown}, {"suspended", v1alpha1.ActionSuspend}} {
		step(t, env, "H14 "+death.status, func(t *testing.T, env *harness.Env) {
			node, cluster := nodes[i], env.Cluster()
			// A worker that dies before the paths of the last move are connected takes volumes with it.
			env.WaitFor(cluster, func() bool { return i == 0 || routesThrough(cluster, topology.WorkerIP(machine(env, i+3))) == 2 })
			if death.before != "" {
				env.Run(harness.Op("before-"+death.status, death.before, node))
			}
			env.KillWorker(node.Spec.WorkerNode)
			env.WaitFor(&node, func() bool { return node.Status.Status == death.status && !*node.Status.Health })
			effects, op := env.Effects(), relocate(death.status, node, i+4)
			if death.status == "unreachable" {
				env.Delete(machine(env, i+1))
				op.Spec.Force = new(false)
				env.Create(op)
				env.OpSays(op, "unreachable", "remove spec.force")
				env.Edit(op, func() { op.Spec.Force = nil })
			} else {
				env.Create(op)
			}
			if death.status == "suspended" {
				env.OpSays(op, "snode-spdk-pod-", "make sure that the machine is off")
				assert.Empty(t, effects())
				declareOff(env, i+1)
			}
			env.OpEnds(op, v1alpha1.OpsSucceeded)
			assertRunsOn(t, env, node, i+4)
			assert.Equal(t, map[string]int{"node.restart": 1, "node.promote": 1}, effects())
		})
	}

	assert.ElementsMatch(t, workerNames(4, 5, 6), settledSet(t, env).Spec.WorkerNodes)
	workload.Verify()

	step(t, env, "disks that the others cannot rebuild are given up only by name", func(t *testing.T, env *harness.Env) {
		env.KillWorker(harness.Worker(5))
		env.KillWorker(harness.Worker(4))
		declareOff(env, 4)
		effects, op := env.Effects(), relocate("beyond-parity", nodes[0], 7)
		env.Kubectl("wait", "storagecluster", "--all", "--for=jsonpath={.status.status}=suspended")
		env.Create(op)
		env.OpSays(op, "cannot rebuild", "simplyblock/data-0", "--accept-data-loss")

		env.Kubectl("annotate", "snops", op.Name, overrideFor(time.Hour), v1alpha1.AnnotationAcceptDataLoss+"=true")
		env.OpSays(op, "cannot rebuild", "write the node's UUID")
		assert.Zero(t, effects()["node.promote"])
		assert.Zero(t, env.Backend.Stats().VolumesLost)

		env.Kubectl("annotate", "snops", op.Name, "--overwrite", v1alpha1.AnnotationAcceptDataLoss+"="+nodes[0].Status.UUID)
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		assert.Contains(t, env.Cluster().Status.Budget.Overrides[0].Waived[0], "loses data")
		assert.Equal(t, len(volumes), env.Backend.Stats().VolumesLost)
	})
}

// declareOff tells Kubernetes that a dead worker is surely off.
func declareOff(env *harness.Env, n int) {
	env.Kubectl("taint", "node", harness.Worker(n), corev1.TaintNodeOutOfService+"=nodeshutdown:NoExecute")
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

func TestRelocationOfAMultiSocketWorker(t *testing.T) {
	t.Parallel()
	env := harness.Start(t, harness.Options{
		Example: true, Volumes: 2,
		EditSet: func(set *v1alpha1.StorageNodeSet) { set.Spec.SocketsToUse = []string{"0", "1"} },
	})
	nodes, workload, effects := env.StorageNodes(), env.StartWorkload(), env.Effects()

	step(t, env, "the source stays in the plane for the sibling", func(t *testing.T, env *harness.Env) {
		env.Run(relocate("first", nodes[1], 5))
		assertRunsOn(t, env, nodes[1], 5)
		assertRunsOn(t, env, nodes[0], 1)
		assert.ElementsMatch(t, workerNames(1, 2, 3, 4, 5), settledSet(t, env).Spec.WorkerNodes)
		source := machine(env, 1)
		env.WaitFor(source, func() bool { return source.Labels[manifest.NodeUUIDLabel(env.Cluster().Status.UUID, 1)] == "" })
		assert.Len(t, env.StorageNodes(), 8, "the target's other slot is not enrolled")
	})

	step(t, env, "only the sibling may follow", func(t *testing.T, env *harness.Env) {
		stranger := relocate("stranger", nodes[4], 5)
		env.Create(stranger)
		env.OpEnds(stranger, v1alpha1.OpsFailed)
		assert.Contains(t, stranger.Status.Message, nodes[1].Name)

		env.Run(relocate("second", nodes[0], 5))
		assertRunsOn(t, env, nodes[0], 5)
		assert.NotContains(t, machine(env, 1).Labels, manifest.LabelSet)
		assert.ElementsMatch(t, workerNames(2, 3, 4, 5), settledSet(t, env).Spec.WorkerNodes)
	})

	step(t, env, "both can be asked for at once, and go back", func(t *testing.T, env *harness.Env) {
		ops := []*v1alpha1.StorageNodeOps{relocate("back-0", nodes[0], 1), relocate("back-1", nodes[1], 1)}
		env.Create(ops[0], ops[1])
		for i, op := range ops {
			env.OpEnds(op, v1alpha1.OpsSucceeded)
			assertRunsOn(t, env, nodes[i], 1)
		}
		awaitReleased(t, env, 5)
		assert.ElementsMatch(t, workerNames(1, 2, 3, 4), settledSet(t, env).Spec.WorkerNodes)
	})

	workload.Verify()
	assert.Len(t, env.StorageNodes(), 8)
	assert.Equal(t, map[string]int{"node.shutdown": 4, "node.restart": 4, "node.promote": 4}, effects())
	assert.Equal(t, 1, env.Backend.Stats().MaxHostsDown)

	step(t, env, "splitting a dead worker is an outage, and needs an override", func(t *testing.T, env *harness.Env) {
		env.KillWorker(harness.Worker(3))
		declareOff(env, 3)
		for _, node := range nodes[4:6] {
			env.WaitFor(&node, func() bool { return node.Status.Status == "unreachable" })
		}
		effects := env.Effects()
		ops := []*v1alpha1.StorageNodeOps{relocate("dead-0", nodes[4], 5), relocate("dead-1", nodes[5], 5)}
		env.Create(ops[0], ops[1])
		for _, op := range ops {
			env.OpSays(op, "would suspend the cluster", v1alpha1.AnnotationOverrideUntil)
		}
		assert.Empty(t, effects())
		env.Kubectl("annotate", "snops", ops[0].Name, overrideFor(time.Hour))
		for _, op := range ops {
			env.OpEnds(op, v1alpha1.OpsSucceeded)
		}
		env.WaitForEvent(ops[0], v1alpha1.EventBudgetOverridden)
		env.WaitIdle()
		assertRunsOn(t, env, nodes[4], 5)
		assertRunsOn(t, env, nodes[5], 5)
	})
}
