package scenario_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
)

func agentPods(t *testing.T, env *harness.Env) (names []string) {
	t.Helper()
	var pods corev1.PodList
	assert.NoError(t, env.Client.List(t.Context(), &pods, client.MatchingLabels{"app": "storage-node"}))
	for _, pod := range pods.Items {
		names = append(names, pod.Name)
	}
	return names
}

func TestRollingRestartOverlapsWhereTheBudgetAllows(t *testing.T) {
	t.Parallel()
	for _, l := range layouts {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			env := l.start(t, nil)
			nodes, agents := len(env.StorageNodes()), agentPods(t, env)
			workload, effects := env.StartWorkload(), env.Effects()
			op := harness.ClusterOp("rolling", v1alpha1.ClusterRollingRestart)
			op.Spec.NodeRollingRestart = &v1alpha1.NodeRollingRestart{RefreshSNodeAPI: true}
			env.Create(op)
			env.OpEnds(op, v1alpha1.OpsSucceeded)

			workload.Verify()
			assert.Equal(t, map[string]int{"node.shutdown": nodes, "node.restart": nodes}, effects())
			assert.Equal(t, l.hostsDown, env.Backend.Stats().MaxHostsDown)
			assert.Len(t, op.Status.NodeRollingRestartStatus.ProcessedNodes, nodes)
			for _, agent := range agentPods(t, env) {
				assert.NotContains(t, agents, agent)
			}
		})
	}
}

func TestClusterOperations(t *testing.T) {
	t.Parallel()
	env := harness.Start(t, harness.Options{Example: true, Volumes: 1})
	nodes := env.StorageNodes()
	run := func(env *harness.Env, name string, action v1alpha1.ClusterAction) *v1alpha1.StorageClusterOps {
		op := harness.ClusterOp(name, action)
		env.Create(op)
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		return op
	}
	allAre := func(t *testing.T, env *harness.Env, status string) {
		t.Helper()
		for _, node := range nodes {
			assert.Equal(t, status, env.BackendStatus(node))
		}
	}

	step(t, env, "start, activate and expand leave a running cluster alone", func(t *testing.T, env *harness.Env) {
		effects := env.Effects()
		assert.Contains(t, run(env, "start", v1alpha1.ClusterStart).Status.Message, "nothing to do")
		assert.Contains(t, run(env, "expand", v1alpha1.ClusterExpand).Status.Message, "nothing to do")
		assert.Equal(t, kstatus.CurrentStatus, env.KStatus(run(env, "activate", v1alpha1.ClusterActivate)))
		unknown := harness.ClusterOp("unknown", v1alpha1.ClusterRestart)
		unknown.Spec.ClusterRef = "typo"
		env.Create(unknown)
		env.OpEnds(unknown, v1alpha1.OpsFailed)
		assert.Contains(t, unknown.Status.Message, "spec.clusterRef")
		assert.Empty(t, effects())
	})

	step(t, env, "deleting a rolling restart starts the node that is down, and frees the lock", func(t *testing.T, env *harness.Env) {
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

	step(t, env, "a restart goes past pods only with an override", func(t *testing.T, env *harness.Env) {
		effects := env.Effects()
		op := harness.ClusterOp("restart", v1alpha1.ClusterRestart)
		env.Create(op)
		env.OpSays(op, "simplyblock/data-0")
		assert.Empty(t, effects())
		env.Backend.LoseReplies(2, "POST")
		env.Kubectl("annotate", "scops", "restart", overrideFor(harness.Timeout))
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		allAre(t, env, "online")
		assert.Equal(t, len(nodes), effects()["node.shutdown"])
		assert.Equal(t, len(nodes), effects()["node.restart"])
		assert.LessOrEqual(t, effects()["cluster.recover"], len(nodes), "the backend stops them once more at most, unless it is fought")
		assert.Len(t, env.Cluster().Status.Budget.Overrides, 1)
		env.WaitForEvent(op, v1alpha1.EventBudgetOverridden)
	})

	step(t, env, "a shutdown waits for the pods, and a start gets past a worker that is late", func(t *testing.T, env *harness.Env) {
		op := harness.ClusterOp("shutdown", v1alpha1.ClusterShutdown)
		env.Create(op)
		env.OpSays(op, "no volume is in use")
		env.Delete(&corev1.Pod{ObjectMeta: harness.Meta("data-0")})
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		allAre(t, env, "offline")

		timing := env.Backend.Timing()
		timing.Sync = 2 * time.Second // The cluster is active well before that.
		env.Backend.SetTiming(timing)
		env.KillWorker(harness.Worker(2))
		start := harness.ClusterOp("start-again", v1alpha1.ClusterStart)
		env.Create(start)
		env.OpSays(start, harness.Worker(2)+" is not Ready")
		assert.Equal(t, "online", env.BackendStatus(nodes[3]))
		env.ReviveWorker(harness.Worker(2))
		env.OpEnds(start, v1alpha1.OpsSucceeded)
		assert.Zero(t, env.Backend.Stats().HostsDown, "hosts not yet in sync")
		allAre(t, env, "online")
		env.StartWorkload().Verify()
	})

	step(t, env, "a start that finds the nodes up still waits for their resync", func(t *testing.T, env *harness.Env) {
		timing := env.Backend.Timing()
		stuck := timing
		stuck.Activate = time.Hour
		env.Backend.SetTiming(stuck)
		run(env, "shutdown-again", v1alpha1.ClusterShutdown)
		cluster := env.Cluster()
		env.WaitFor(cluster, func() bool { return cluster.Status.Status == "suspended" })
		env.REST(http.MethodPost, "/clusters/"+cluster.Status.UUID+"/start", nil, nil)
		for _, node := range nodes {
			env.WaitFor(&node, func() bool { return env.BackendStatus(node) == "online" })
		}

		op := harness.ClusterOp("late", v1alpha1.ClusterStart)
		env.Create(op)
		env.OpSays(op, "waiting for the backend to activate the cluster")
		env.Backend.SetTiming(timing)
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		assert.NotContains(t, op.Status.Message, "nothing to do")
		assert.Zero(t, env.Backend.Stats().HostsDown, "hosts not yet in sync")
	})

	step(t, env, "a resync that does not end is explained, and can be left", func(t *testing.T, env *harness.Env) {
		timing := env.Backend.Timing()
		timing.Sync = time.Hour
		env.Backend.SetTiming(timing)
		op := harness.ClusterOp("endless", v1alpha1.ClusterRestart)
		env.Create(op)
		env.OpSays(op, "delete this operation to stop waiting")
		env.Delete(op)
		env.WaitGone(op)
		allAre(t, env, "online")
	})
}

func TestActivateAndExpandDoWhatIsNotAutomatic(t *testing.T) {
	t.Parallel()
	env := harness.Start(t, harness.Options{Sandbox: sandbox.Options{Workers: 6}})
	env.Kubectl("apply", "-f", filepath.Join(prereq.Root(), "examples", "cluster.yaml"))
	set := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet), Spec: v1alpha1.StorageNodeSetSpec{
		ClusterName: sandbox.ExampleCluster, MgmtIfname: "eth0", MaxParallelNodeAdds: new(int32(3)),
		WorkerNodes: []string{harness.Worker(1), harness.Worker(2), harness.Worker(3), "not-delivered-yet"},
	}}
	env.Create(set)
	env.WaitFor(set, func() bool { return set.Status.OnlineNodes == 3 })
	assert.Zero(t, env.Backend.Stats().Effects["cluster.activate"], "Ballast waits for the fourth worker")

	activate := harness.ClusterOp("activate", v1alpha1.ClusterActivate)
	env.Create(activate)
	env.OpEnds(activate, v1alpha1.OpsSucceeded)
	assert.Equal(t, 1, env.Backend.Stats().Effects["cluster.activate"])

	// The backend never takes in a node that is added while an expansion is queued.
	newcomers := []string{harness.Worker(4), harness.Worker(5), harness.Worker(6)}
	env.Edit(set, func() { set.Spec.WorkerNodes = append(set.Spec.WorkerNodes[:3], newcomers...) })
	env.Eventually(func() error {
		_, err := env.TryKubectl("wait", "daemonset", "--all", "--for=jsonpath={.status.numberReady}=6", "--timeout=0")
		return err
	})
	env.WaitIdle()
	// The lag keeps the first node's expansion queued until the last node is added.
	usual, add := env.Backend.Timing(), "/clusters/"+env.Cluster().Status.UUID+"/storage-nodes/"
	slowDown(env, func(timing *backend.Timing) {
		timing.Add, timing.Lag, timing.Activate = 0, 6*time.Second, 12*time.Second
	})
	effects := env.Effects()
	for i, worker := range newcomers {
		host, _, _ := strings.Cut(worker, ".")
		env.REST(http.MethodPost, add, json.RawMessage(fmt.Sprintf(
			`{"node_address": "%s.simplyblock-storage-node-api.simplyblock.svc.cluster.local:5000", "interface_name": "eth0", "namespace": "simplyblock", "expand": true}`, host)), nil)
		require.Eventually(t, func() bool { return effects()["node.add"] > i }, harness.Timeout, 5*time.Millisecond)
	}
	env.WaitFor(set, func() bool { return set.Status.OnlineNodes == 6 && effects()["cluster.expand"] == 1 })
	env.Backend.SetTiming(usual)

	expand := harness.ClusterOp("expand", v1alpha1.ClusterExpand)
	env.Create(expand)
	env.OpEnds(expand, v1alpha1.OpsSucceeded)
	assert.Equal(t, "the new nodes have joined the cluster", expand.Status.Message)
	assert.Equal(t, 2, env.Backend.Stats().Effects["cluster.expand"])
}
