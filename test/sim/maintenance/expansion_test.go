package maintenance_test

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

// A rebalance that begins while a worker joins would wait for the expansion, and the expansion for it.
func TestNoRebalanceBeginsWhileAWorkerJoins(t *testing.T) {
	var adding atomic.Bool
	options := sim.WithVolumes(0)
	options.WrapBackend = func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if harness.Route(r) == "POST /clusters/*/storage-nodes/" {
				adding.Store(true)
				<-time.After(20 * time.Second)
			}
			next.ServeHTTP(w, r)
		})
	}
	sim.Run(t, options, func(t *testing.T, env *sim.Env) {
		restart, effects := harness.Op("restart", v1alpha1.ActionRestart, env.StorageNodes()[0]), env.Effects()
		adding.Store(false)
		set := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet)}
		env.Edit(set, func() {
			set.Spec.WorkerNodes, set.Spec.Expand = append(set.Spec.WorkerNodes, harness.Worker(5)), new(true)
		})
		env.Eventually(func() error { return complainUnless(adding.Load(), "the worker is not being added") })

		env.Create(restart)
		env.OpSays(restart, "until worker worker-5.example.com has been added")
		suspend := harness.Op("suspend", v1alpha1.ActionSuspend, env.StorageNodes()[1])
		env.Create(suspend)
		env.OpSays(suspend, "until worker worker-5.example.com has been added")
		env.Delete(suspend)
		remove := harness.Op("retire", v1alpha1.ActionRemove, env.StorageNodes()[2])
		env.Create(remove)
		env.OpSays(remove, "until worker worker-5.example.com has been added")
		assert.False(t, claims(env, remove), "its grant would keep a stuck newcomer from being restarted")
		env.Delete(remove)
		env.OpSays(restart, "has not taken in")
		cluster := env.Cluster()
		env.Edit(cluster, func() { cluster.Annotations = map[string]string{v1alpha1.AnnotationTriggerRealignment: "now"} })
		env.OpEnds(restart, v1alpha1.OpsSucceeded)
		env.WaitFor(cluster, func() bool { return cluster.Status.LastDataRealignmentAt != nil })
		assert.Equal(t, 1, effects()["cluster.expand"])
	})
}

// The backend takes a new node in only while all are online.
func TestNoNodeIsSuspendedWhileAWorkerJoins(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		suspend, effects := harness.Op("suspend", v1alpha1.ActionSuspend, env.StorageNodes()[0]), env.Effects()
		env.EditSet(func(set *v1alpha1.StorageNodeSet) {
			set.Spec.WorkerNodes, set.Spec.Expand = append(set.Spec.WorkerNodes, harness.Worker(5)), new(true)
		})
		env.Eventually(func() error { return complainUnless(len(env.Backend.Truth().Nodes) == 5, "the node has not been made") })

		env.Create(suspend)
		env.OpSays(suspend, "has not taken in")
		env.OpEnds(suspend, v1alpha1.OpsSucceeded)
		assert.Equal(t, 1, effects()["cluster.expand"])
	})
}
