package stored_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
)

// retryInterval is the default of --retry-interval, after which a call counts as lapsed.
const retryInterval = 10 * time.Second

func clusterOp(action v1alpha1.ClusterAction, cancelAt string, want effects) scenario {
	return scenario{
		effects: want,
		start: func(u *upgrade) {
			op := harness.ClusterOp(opName, action)
			if action == v1alpha1.ClusterRollingRestart {
				op.Spec.NodeRollingRestart = &v1alpha1.NodeRollingRestart{RefreshSNodeAPI: true}
			}
			u.create(op, cancelAt)
		},
		finish: func(u *upgrade) {
			u.requireEnd(harness.ClusterOp(opName, action), cancelAt != "")
			u.requireCluster("active", "online")
		},
	}
}

// requireCluster waits for the cluster's status and for its lock to be free, and requires the status of every node.
func (u *upgrade) requireCluster(status, nodeStatus string) {
	cluster := u.env.Cluster()
	u.env.WaitFor(cluster, func() bool {
		return cluster.Status.Status == status && cluster.Status.ActiveOpsRef == "" && len(cluster.Status.Budget.Claims) == 0
	})
	if status == "active" {
		u.env.WaitIdle()
	}
	for _, node := range u.nodes {
		assert.Equal(u.t, nodeStatus, u.env.BackendStatus(node), node.Spec.WorkerNode)
	}
}

// takenOverRollingRestart begins with the status that simplyblock's operator leaves.
func takenOverRollingRestart() scenario {
	s := clusterOp(v1alpha1.ClusterRollingRestart, "", allRolled)
	s.start = func(u *upgrade) {
		u.env.StopOperator()
		op := harness.ClusterOp(opName, v1alpha1.ClusterRollingRestart)
		u.env.Create(op)
		rolling := &v1alpha1.NodeRollingRestartStatus{NodePhase: "shutting-down"}
		for _, node := range u.nodes {
			rolling.PendingNodes = append(rolling.PendingNodes, node.Status.UUID)
		}
		op.Status.Phase, op.Status.NodeRollingRestartStatus = v1alpha1.OpsRunning, rolling
		u.updateStatus(op)
		u.env.StartOperator()
	}
	return s
}

func growth(action v1alpha1.ClusterAction, cancelAt string, prepare func(*upgrade), effect string) scenario {
	s := clusterOp(action, cancelAt, effects{effect: 1})
	s.volume, s.prepare = noVolume, prepare
	return s
}

// buildThreeNodes leaves a cluster that Ballast does not activate by itself, since a fourth worker is listed but missing.
func buildThreeNodes(u *upgrade) {
	u.env.Apply(string(harness.ReadFile(u.t, "examples/cluster.yaml")))
	set := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet), Spec: v1alpha1.StorageNodeSetSpec{
		ClusterName: sandbox.ExampleCluster, MgmtIfname: "eth0", MaxParallelNodeAdds: new(int32(3)),
		WorkerNodes: []string{harness.Worker(1), harness.Worker(2), harness.Worker(3), "not-delivered-yet"},
	}}
	u.env.Create(set)
	u.env.WaitFor(set, func() bool { return set.Status.OnlineNodes == 3 })
}

// addNodesWithoutStore adds three nodes at once, behind Ballast's back. The backend gives a volume store only to the
// first, since the others are added while its expansion is queued.
func addNodesWithoutStore(u *upgrade) {
	env := u.env
	buildThreeNodes(u)
	activate := harness.ClusterOp("before", v1alpha1.ClusterActivate)
	env.Create(activate)
	u.requireEnd(activate, false)

	newcomers := []string{harness.Worker(4), harness.Worker(5), harness.Worker(6)}
	set := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet)}
	env.Edit(set, func() { set.Spec.WorkerNodes = append(set.Spec.WorkerNodes[:3], newcomers...) })
	var daemonSets appsv1.DaemonSetList
	u.until("the storage-node pods run", func() bool {
		return env.Client.List(u.t.Context(), &daemonSets) == nil && daemonSets.Items[0].Status.NumberReady == 6
	})
	env.WaitIdle()

	usual, since := env.Backend.Timing(), env.Effects()
	env.SetTiming(func(timing *backend.Timing) { timing.Add, timing.Lag, timing.Activate = 0, time.Minute, 2*time.Minute })
	for i, worker := range newcomers {
		host, _, _ := strings.Cut(worker, ".")
		env.REST(http.MethodPost, u.clusterPath()+"storage-nodes/", map[string]any{
			"node_address":   host + ".simplyblock-storage-node-api.simplyblock.svc.cluster.local:5000",
			"interface_name": "eth0", "namespace": sandbox.Namespace, "expand": true,
		}, nil)
		u.until("the node is added", func() bool { return since()["node.add"] > i })
	}
	u.until("the first node has its store", func() bool { return since()["cluster.expand"] == 1 })
	env.WaitFor(set, func() bool { return set.Status.OnlineNodes == 6 })
	env.Backend.SetTiming(usual)
}

func (u *upgrade) until(what string, holds func() bool) {
	u.env.Eventually(func() error {
		if !holds() {
			return fmt.Errorf("still waiting until %s", what)
		}
		return nil
	})
}

func (u *upgrade) clusterPath() string { return "/clusters/" + u.env.Cluster().Status.UUID + "/" }

// power covers the actions that stop or start a whole cluster. 1e07576 did that with one call to the backend, which
// today's operator never sends. So the test sends those calls itself, and today's operator does nothing before the moment.
func power(action v1alpha1.ClusterAction, cancelled bool) scenario {
	endsStopped := action == v1alpha1.ClusterShutdown && !cancelled
	return scenario{
		volume: idle,
		replay: func(u *upgrade, m *moment) {
			u.env.StopOperator()
			op := harness.ClusterOp(opName, action)
			op.Finalizers = m.ClusterOp.Finalizers
			u.env.Create(op)
			if cancelled {
				u.env.Delete(op)
			}
			u.replayPowerCalls(action, m.ClusterOp.Ops())
		},
		finish: func(u *upgrade) {
			u.requireEnd(harness.ClusterOp(opName, action), cancelled)
			if endsStopped {
				u.requireCluster("suspended", "offline")
				// The volume's data can be read only from a running cluster.
				start := harness.ClusterOp("afterwards", v1alpha1.ClusterStart)
				u.env.Create(start)
				u.requireEnd(start, false)
			}
			u.requireCluster("active", "online")
			u.env.Pass(2 * time.Minute) // A call that is still queued in the backend must not stop the nodes again.
			u.requireCluster("active", "online")
		},
		check: checkOnePowerCycle,
	}
}

// replayPowerCalls brings the backend to where 1e07576's calls had brought it when it stored the status.
func (u *upgrade) replayPowerCalls(action v1alpha1.ClusterAction, status *v1alpha1.OpsStatus) {
	stepIs := func(steps ...string) bool { return slices.Contains(steps, status.Step) }
	accepted := status.Call != nil && status.Call.Accepted
	waitForCluster := func(wanted string) {
		u.until("the cluster is "+wanted, func() bool {
			var reply struct{ Status string }
			u.env.REST(http.MethodGet, u.clusterPath(), nil, &reply)
			return reply.Status == wanted
		})
	}
	since := u.env.Effects()
	if stepIs("shutting-down") && !accepted {
		return
	}
	u.env.REST(http.MethodPost, u.clusterPath()+"shutdown", nil, nil)
	settlingShutdown := stepIs("Settling") && action != v1alpha1.ClusterStart
	if stepIs("shutting-down") || settlingShutdown {
		return
	}
	if stepIs("AwaitingStop") {
		u.env.Pass(retryInterval)
		return
	}
	u.until("all nodes are stopped", func() bool { return since()["cluster.shutdown"] == 1 })
	waitForCluster("suspended")
	if stepIs("starting", "StartingAgain") && !accepted {
		return
	}
	u.env.REST(http.MethodPost, u.clusterPath()+"start", nil, nil)
	if stepIs("awaiting-sync") {
		waitForCluster("active")
	}
}

// checkOnePowerCycle requires that the nodes were stopped once and started once: either all by 1e07576's one call, or
// each by today's operator.
func checkOnePowerCycle(t *testing.T, got effects) {
	t.Helper()
	const nodes = 4
	assert.Equal(t, nodes, nodes*got["cluster.shutdown"]+got["node.shutdown"], "stops in %v", got)
	assert.Equal(t, nodes, nodes*got["cluster.start"]+got["node.restart"], "starts in %v", got)
}
