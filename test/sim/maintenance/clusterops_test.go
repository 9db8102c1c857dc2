package maintenance_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func agentPods(t *testing.T, env *sim.Env) (names []string) {
	t.Helper()
	var pods corev1.PodList
	assert.NoError(t, env.Client.List(t.Context(), &pods, client.MatchingLabels{"app": "storage-node"}))
	for _, pod := range pods.Items {
		names = append(names, pod.Name)
	}
	return names
}

func runClusterOp(env *sim.Env, name string, action v1alpha1.ClusterAction) *v1alpha1.StorageClusterOps {
	op := harness.ClusterOp(name, action)
	env.Create(op)
	env.OpEnds(op, v1alpha1.OpsSucceeded)
	return op
}

func TestClusterOpsOverlapARollingRestartWhereTheBudgetAllows(t *testing.T) {
	t.Parallel()
	for _, l := range layouts {
		t.Run(l.name, func(t *testing.T) {
			l.run(t, nil, func(t *testing.T, env *sim.Env, storageNodes []v1alpha1.StorageNode) {
				nodes, agents := len(storageNodes), agentPods(t, env)
				workload, effects := env.StartWorkload(), env.Effects()
				op := harness.ClusterOp("rolling", v1alpha1.ClusterRollingRestart)
				op.Spec.NodeRollingRestart = &v1alpha1.NodeRollingRestart{RefreshSNodeAPI: true}
				env.Create(op)
				env.OpEnds(op, v1alpha1.OpsSucceeded)

				workload.Verify()
				assert.Equal(t, map[string]int{"node.shutdown": nodes, "node.restart": nodes}, effects())
				assert.Equal(t, l.hostsDown, env.Backend.Stats().MaxHostsDown)
				assert.Len(t, op.Status.NodeRollingRestartStatus.ProcessedNodes, nodes)
				assert.Equal(t, "all nodes have restarted and are in sync", op.Status.Message)
				for _, agent := range agentPods(t, env) {
					assert.NotContains(t, agents, agent)
				}
			})
		})
	}
}

func TestClusterOpsLeaveARunningClusterAlone(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		effects := env.Effects()
		assert.Contains(t, runClusterOp(env, "start", v1alpha1.ClusterStart).Status.Message, "nothing to do")
		assert.Contains(t, runClusterOp(env, "expand", v1alpha1.ClusterExpand).Status.Message, "nothing to do")
		assert.Equal(t, kstatus.CurrentStatus, env.KStatus(runClusterOp(env, "activate", v1alpha1.ClusterActivate)))
		unknown := harness.ClusterOp("unknown", v1alpha1.ClusterRestart)
		unknown.Spec.ClusterRef = "typo"
		env.Create(unknown)
		env.OpEnds(unknown, v1alpha1.OpsFailed)
		assert.Contains(t, unknown.Status.Message, "spec.clusterRef")
		assert.Empty(t, effects())
	})
}

func TestClusterOpsStartTheStoppedNodeAndUnlockWhenARollingRestartIsDeleted(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		effects := env.Effects()
		env.Backend.Refuse(backend.Always, "/restart")
		op, queued := harness.ClusterOp("rolling", v1alpha1.ClusterRollingRestart), harness.ClusterOp("queued", v1alpha1.ClusterStart)
		env.Create(op, queued)
		env.OpSays(op, "restart request refused")
		env.OpSays(queued, "StorageClusterOps/rolling")
		assert.Equal(t, "rolling", env.Cluster().Status.ActiveOpsRef)
		env.Delete(op)
		env.OpSays(op, "restoring service")
		env.Backend.ClearFaults()
		env.WaitGone(op)
		env.OpEnds(queued, v1alpha1.OpsSucceeded)
		assert.Equal(t, oneRestart, effects())
	})
}

func TestClusterOpsRestartPastPodsOnlyWithAnOverride(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		effects := env.Effects()
		op := harness.ClusterOp("restart", v1alpha1.ClusterRestart)
		env.Create(op)
		env.OpSays(op, "simplyblock/data-0")
		env.Pass(5 * time.Minute)
		assert.Empty(t, effects())
		env.Backend.LoseReplies(2, "POST")
		env.Override(op, time.Hour)
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		assertAllNodesAre(t, env, "online")
		assert.Equal(t, len(nodes), effects()["node.shutdown"])
		assert.Equal(t, len(nodes), effects()["node.restart"])
		assert.LessOrEqual(t, effects()["cluster.recover"], len(nodes), "the backend stops them once more at most, unless it is fought")
		assert.Len(t, env.Cluster().Status.Budget.Overrides, 1)
		env.WaitForEvent(op, v1alpha1.EventBudgetOverridden)
	})
}

func TestClusterOpsShutDownAfterThePodsAndStartPastALateWorker(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		op := harness.ClusterOp("shutdown", v1alpha1.ClusterShutdown)
		env.Create(op)
		env.OpSays(op, "no volume is in use")
		env.Delete(&corev1.Pod{ObjectMeta: harness.Meta("data-0")})
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		assertAllNodesAre(t, env, "offline")

		env.KillWorker(harness.Worker(2))
		start := harness.ClusterOp("start-again", v1alpha1.ClusterStart)
		env.Create(start)
		env.OpSays(start, harness.Worker(2)+" is not Ready")
		assert.Equal(t, "online", env.BackendStatus(nodes[3]))
		env.ReviveWorker(harness.Worker(2))
		env.OpEnds(start, v1alpha1.OpsSucceeded)
		assert.Zero(t, env.Backend.Stats().HostsDown, "hosts not yet in sync")
		assertAllNodesAre(t, env, "online")
		env.StartWorkload().Verify()
	})
}

func TestClusterOpsWaitForTheResyncOfNodesThatAreUpAlready(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		env.AddVolume("unused", harness.VolumeOptions{NoPod: true})
		env.SetTiming(func(timing *backend.Timing) { timing.Activate = 24 * time.Hour })
		runClusterOp(env, "shutdown-again", v1alpha1.ClusterShutdown)
		cluster := env.Cluster()
		env.WaitFor(cluster, func() bool { return cluster.Status.Status == "suspended" })
		env.REST(http.MethodPost, "/clusters/"+cluster.Status.UUID+"/start", nil, nil)
		for _, node := range nodes {
			env.WaitFor(&node, func() bool { return env.BackendStatus(node) == "online" })
		}

		op := harness.ClusterOp("late", v1alpha1.ClusterStart)
		env.Create(op)
		env.OpSays(op, "waiting for the backend to activate the cluster")
		env.Backend.SetTiming(backend.RealTiming())
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		assert.NotContains(t, op.Status.Message, "nothing to do")
		assert.Zero(t, env.Backend.Stats().HostsDown, "hosts not yet in sync")
	})
}

func TestClusterOpsExplainAnEndlessResyncAndCanBeDeleted(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		env.AddVolume("unused", harness.VolumeOptions{NoPod: true})
		env.SetTiming(func(timing *backend.Timing) { timing.Sync = 24 * time.Hour })
		op := harness.ClusterOp("endless", v1alpha1.ClusterRestart)
		env.Create(op)
		env.OpSays(op, "delete this operation to stop waiting")
		env.Delete(op)
		env.WaitGone(op)
		assertAllNodesAre(t, env, "online")
	})
}

func TestClusterOpsActivateAndExpandWhereThatIsNotAutomatic(t *testing.T) {
	sim.Run(t, sim.Options{Workers: 6}, func(t *testing.T, env *sim.Env) {
		applyExampleCluster(t, env)
		set := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet), Spec: v1alpha1.StorageNodeSetSpec{
			ClusterName: sandbox.ExampleCluster, MgmtIfname: "eth0", MaxParallelNodeAdds: new(int32(3)),
			WorkerNodes: []string{harness.Worker(1), harness.Worker(2), harness.Worker(3), "not-delivered-yet"},
		}}
		env.Create(set)
		env.WaitFor(set, func() bool { return set.Status.OnlineNodes == 3 })
		env.Pass(5 * time.Minute)
		assert.Zero(t, env.Backend.Stats().Effects["cluster.activate"], "Ballast waits for the fourth worker")

		activate := harness.ClusterOp("activate", v1alpha1.ClusterActivate)
		env.Create(activate)
		env.OpEnds(activate, v1alpha1.OpsSucceeded)
		assert.Equal(t, 1, env.Backend.Stats().Effects["cluster.activate"])

		// The backend never takes in a node that is added while an expansion is queued.
		newcomers := []string{harness.Worker(4), harness.Worker(5), harness.Worker(6)}
		env.Edit(set, func() { set.Spec.WorkerNodes = append(set.Spec.WorkerNodes[:3], newcomers...) })
		env.Eventually(func() error {
			var daemonSets appsv1.DaemonSetList
			require.NoError(t, env.Client.List(t.Context(), &daemonSets))
			require.Len(t, daemonSets.Items, 1)
			ready := daemonSets.Items[0].Status.NumberReady
			return complainUnless(ready == 6, "%d agents are ready", ready)
		})
		env.WaitIdle()
		// The lag keeps the first node's expansion queued until the last node is added.
		add := "/clusters/" + env.Cluster().Status.UUID + "/storage-nodes/"
		env.SetTiming(func(timing *backend.Timing) {
			timing.Add, timing.Lag, timing.Activate = 0, time.Minute, 2*time.Minute
		})
		effects := env.Effects()
		for i, worker := range newcomers {
			host, _, _ := strings.Cut(worker, ".")
			env.REST(http.MethodPost, add, map[string]any{
				"node_address":   host + ".simplyblock-storage-node-api.simplyblock.svc.cluster.local:5000",
				"interface_name": "eth0", "namespace": sandbox.Namespace, "expand": true,
			}, nil)
			env.Eventually(func() error { return complainUnless(effects()["node.add"] > i, "%s has not been added", worker) })
		}
		env.WaitFor(set, func() bool { return set.Status.OnlineNodes == 6 && effects()["cluster.expand"] == 1 })
		env.Backend.SetTiming(backend.RealTiming())

		expand := harness.ClusterOp("expand", v1alpha1.ClusterExpand)
		env.Create(expand)
		env.OpEnds(expand, v1alpha1.OpsSucceeded)
		assert.Equal(t, "the new nodes have joined the cluster", expand.Status.Message)
		assert.Equal(t, 2, env.Backend.Stats().Effects["cluster.expand"])
	})
}
