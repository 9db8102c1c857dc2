package maintenance_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func TestNodeOpsCountAWorkerThatIsNotReadyAsOutBeforeTheBackendNotices(t *testing.T) {
	options := sim.WithVolumes(0)
	sim.Run(t, options, func(t *testing.T, env *sim.Env) {
		nodes, effects := env.StorageNodes(), env.Effects()
		// Only the kubelet is silent, so the backend never notices.
		require.NoError(t, env.Testbed.Workers.SetSilent(t.Context(), harness.Worker(3), true))
		machine := harness.Machine(harness.Worker(3))
		env.WaitFor(machine, func() bool { return !topology.WorkerReady(machine) })
		op := harness.Op("restart", v1alpha1.ActionRestart, nodes[0])
		env.Create(op)
		env.OpSays(op, "2 hosts would be out", "worker-3", "is not Ready")
		assert.Empty(t, effects())
		require.NoError(t, env.Testbed.Workers.SetSilent(t.Context(), harness.Worker(3), false))
		env.OpEnds(op, v1alpha1.OpsSucceeded)
	})
}

// hiding answers the operator's reads of some routes with a fixed reply, while it is on.
func hiding(on *atomic.Bool, replies map[string]int) sandbox.Middleware {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			code, hidden := replies[harness.Route(r)]
			if !hidden || !on.Load() {
				next.ServeHTTP(w, r)
				return
			}
			w.WriteHeader(code)
			fmt.Fprint(w, map[int]string{http.StatusOK: "[]", http.StatusNotFound: `{"detail":"not found"}`}[code])
		})
	}
}

func TestRemovalBelievesNoListThatLacksABoundVolume(t *testing.T) {
	t.Parallel()
	const pools = "GET /clusters/*/storage-pools/"
	for name, c := range map[string]struct {
		replies map[string]int
		says    string
	}{
		"no volumes are listed": {map[string]int{pools + "*/volumes/": http.StatusOK}, "lists are incomplete"},
		"no pools are listed":   {map[string]int{pools: http.StatusOK}, "lists are incomplete"},
		"nor is any found": {
			map[string]int{pools + "*/volumes/": http.StatusOK, pools + "*/volumes/*/": http.StatusNotFound}, "knows no volumes",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var wrong atomic.Bool
			options := sim.WithVolumes(1)
			options.WrapBackend = hiding(&wrong, c.replies)
			sim.Run(t, options, func(t *testing.T, env *sim.Env) {
				node, workload := env.StorageNodes()[0], env.StartWorkload()
				require.Equal(t, node.Status.UUID, env.NodeOf(env.Volumes[0]))
				env.Backend.HoldMigrations(true)
				op := harness.Op("retire", v1alpha1.ActionRemove, node)
				env.Create(op)
				env.WaitFor(op, func() bool { return op.Status.SubPhase == v1alpha1.SubPhaseMigrating })
				wrong.Store(true)
				env.OpSays(op, c.says)
				env.Pass(time.Minute)
				for route := range requestsOf(env) {
					assert.NotContains(t, route, http.MethodDelete+" /clusters/*/storage-nodes/")
				}
				env.Delete(op)
				wrong.Store(false)
				env.Backend.HoldMigrations(false)
				env.WaitGone(op)
				workload.Verify()
			})
		})
	}
}

func requestsOf(env *sim.Env) harness.Counts {
	_, requests := env.Traffic.Counts()
	return requests
}

func TestADrainedWorkersNodeStartsWhileVolumesCannotBeListed(t *testing.T) {
	var broken atomic.Bool
	options := sim.WithVolumes(1)
	options.WrapBackend = func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if broken.Load() && strings.HasSuffix(r.URL.Path, "/volumes/") {
				w.WriteHeader(http.StatusInternalServerError)
				return
			}
			next.ServeHTTP(w, r)
		})
	}
	sim.Run(t, options, func(t *testing.T, env *sim.Env) {
		node := env.StorageNodes()[0]
		env.Release(one, true)
		env.Eventually(func() error { return complainUnless(env.BackendStatus(node) == "offline", "the node runs") })
		broken.Store(true)
		env.KillOperator()
		env.Release(one, false)
		env.Eventually(func() error { return complainUnless(env.BackendStatus(node) == "online", "the node is down") })
		assert.Equal(t, v1alpha1.ReasonBackendUnavailable, status.Ready(env.Cluster()).Reason)
	})
}
