package maintenance_test

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

// What holds the rest of a wave up may itself be waiting for the nodes that are down.
func TestClusterOpsStartAWavesStoppedNodesWhenTheNextCannotBeStopped(t *testing.T) {
	layouts[len(layouts)-1].run(t, nil, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		workload, effects := env.StartWorkload(), env.Effects()
		op := harness.ClusterOp("rolling", v1alpha1.ClusterRollingRestart)
		op.Spec.NodeRollingRestart = &v1alpha1.NodeRollingRestart{RefreshSNodeAPI: true}
		agents := agentPods(t, env)
		env.Create(op)
		env.WaitFor(op, func() bool { return len(op.Status.Disrupted) > 0 })
		wave := slices.Clone(op.Status.NodeRollingRestartStatus.CurrentNodes)
		env.Backend.Refuse(backend.Always, wave[1]+"/shutdown")

		env.WaitFor(op, func() bool { return len(op.Status.NodeRollingRestartStatus.ProcessedNodes) > 0 })
		assert.Equal(t, wave[:1], op.Status.NodeRollingRestartStatus.ProcessedNodes)
		assertAllNodesAre(t, env, "online")
		assert.Equal(t, agents, agentPods(t, env), "the other node of that worker serves")

		env.Backend.ClearFaults()
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		assert.Contains(t, op.Status.Message, "has not replaced the storage-node pod on "+harness.Worker(1)+",")
		workload.Verify()
		assert.Equal(t, map[string]int{"node.shutdown": len(nodes), "node.restart": len(nodes)}, effects())
	})
}

func TestClusterOpsStartAWavesStoppedNodesWhenTheNextShutdownHasNoEffect(t *testing.T) {
	for name, answer := range map[string]int{"accepted": http.StatusAccepted, "unanswered": http.StatusBadGateway} {
		t.Run(name, func(t *testing.T) {
			var shutdowns atomic.Int32
			var mended atomic.Bool
			l := layouts[len(layouts)-1]
			l.wrapBackend = func(next http.Handler) http.Handler {
				return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if strings.HasSuffix(r.URL.Path, "/shutdown") && shutdowns.Add(1) > 1 && !mended.Load() {
						w.WriteHeader(answer)
						return
					}
					next.ServeHTTP(w, r)
				})
			}
			l.run(t, nil, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
				workload, effects := env.StartWorkload(), env.Effects()
				op := harness.ClusterOp("rolling", v1alpha1.ClusterRollingRestart)
				env.Create(op)
				env.WaitFor(op, func() bool { return strings.Contains(op.Status.Message, "once that request has lapsed") })
				env.WaitFor(op, func() bool { return len(op.Status.NodeRollingRestartStatus.ProcessedNodes) > 0 })
				assert.Len(t, op.Status.NodeRollingRestartStatus.ProcessedNodes, 1)
				assertAllNodesAre(t, env, "online")

				mended.Store(true)
				env.OpEnds(op, v1alpha1.OpsSucceeded)
				workload.Verify()
				assert.Equal(t, map[string]int{"node.shutdown": len(nodes), "node.restart": len(nodes)}, effects())
			})
		})
	}
}

func TestClusterOpsStartANodeThatWasDownWhenItsNeighborCannotBeStopped(t *testing.T) {
	layouts[len(layouts)-1].run(t, nil, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		workload, effects := env.StartWorkload(), env.Effects()
		env.Run(harness.Op("shutdown", v1alpha1.ActionShutdown, nodes[0]))
		env.Backend.Refuse(backend.Always, "/shutdown")
		op := harness.ClusterOp("rolling", v1alpha1.ClusterRollingRestart)
		env.Create(op)
		env.WaitFor(op, func() bool {
			return op.Status.NodeRollingRestartStatus != nil && len(op.Status.NodeRollingRestartStatus.ProcessedNodes) > 0
		})
		assert.Equal(t, []string{nodes[0].Status.UUID}, op.Status.NodeRollingRestartStatus.ProcessedNodes)
		assertAllNodesAre(t, env, "online")

		env.Backend.ClearFaults()
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		workload.Verify()
		assert.Equal(t, map[string]int{"node.shutdown": len(nodes), "node.restart": len(nodes)}, effects())
	})
}

func TestClusterOpsKeepNoNodeDownForADeadWorkerOfItsWave(t *testing.T) {
	for name, asked := range map[string]int{"before its shutdown": 1, "after its shutdown": 2} {
		t.Run(name, func(t *testing.T) {
			layouts[1].run(t, nil, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
				op := harness.ClusterOp("rolling", v1alpha1.ClusterRollingRestart)
				op.Spec.NodeRollingRestart = &v1alpha1.NodeRollingRestart{RefreshSNodeAPI: true}
				env.Create(op)
				env.WaitFor(op, func() bool { return len(op.Status.Disrupted) == asked })
				inWave := func(i int) v1alpha1.StorageNode {
					id := op.Status.NodeRollingRestartStatus.CurrentNodes[i]
					return nodes[slices.IndexFunc(nodes, func(n v1alpha1.StorageNode) bool { return n.Status.UUID == id })]
				}
				first, second := inWave(0), inWave(1)
				// A shutdown is recorded before it is sent.
				arrived := func() int {
					return env.Backend.Stats().Requests["POST /api/v2/clusters/{cluster_id}/storage-nodes/{storage_node_id}/shutdown"]
				}
				env.Eventually(func() error { return complainUnless(arrived() >= asked, "shutdown %d has not arrived", asked) })
				env.StopOperator()
				require.Equal(t, asked, arrived())
				env.KillWorker(second.Spec.WorkerNode)
				env.Pass(5 * time.Minute)
				require.Equal(t, "offline", env.BackendStatus(first))
				require.Contains(t, []string{"offline", "unreachable"}, env.BackendStatus(second))

				env.StartOperator()
				env.Eventually(func() error {
					return complainUnless(env.BackendStatus(first) == "online", "%s is not online", first.Name)
				})
				env.ReviveWorker(second.Spec.WorkerNode)
				env.OpEnds(op, v1alpha1.OpsSucceeded)
				assertAllNodesAre(t, env, "online")
			})
		})
	}
}
