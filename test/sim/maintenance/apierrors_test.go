package maintenance_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

// refusing answers the operator's requests that refuses picks as an admission policy would.
func refusing(refuses func(*http.Request) bool) sim.Options {
	options := sim.WithVolumes(1)
	options.WrapKubernetes = func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !refuses(r) {
				next.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusUnprocessableEntity)
			fmt.Fprint(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Invalid","code":422,"message":"against policy"}`)
		})
	}
	return options
}

func TestNodeOpsWhoseFinalizerIsRefusedRetrySlowlyAndGoOnOnceItIsNot(t *testing.T) {
	var lifted atomic.Bool
	options := refusing(func(r *http.Request) bool {
		return !lifted.Load() && r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "/storagenodeops/suspend")
	})
	sim.Run(t, options, func(t *testing.T, env *sim.Env) {
		op := harness.Op("suspend", v1alpha1.ActionSuspend, env.StorageNodes()[0])
		env.Create(op)
		env.Pass(time.Minute)
		env.Traffic.Reset()
		env.Pass(time.Minute)
		writes, _ := env.Traffic.Counts()
		assert.Zero(t, writes["PUT storagenodeops/status"])
		assert.InDelta(t, 6, writes["PATCH storagenodeops"], 2, "one attempt in each retry interval")
		lifted.Store(true)
		env.OpEnds(op, v1alpha1.OpsSucceeded)
	})
}

func TestNodeOpsKeepTheirOrderIfTheFirstMeetsAnError(t *testing.T) {
	var struck atomic.Bool
	options := refusing(func(r *http.Request) bool {
		lists := r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/storagenodeops")
		return lists && strings.HasSuffix(sim.Caller(r), "/z-suspend") && !struck.Swap(true)
	})
	sim.Run(t, options, func(t *testing.T, env *sim.Env) {
		node, effects := env.StorageNodes()[0], env.Effects()
		suspend, resume := harness.Op("z-suspend", v1alpha1.ActionSuspend, node), harness.Op("a-resume", v1alpha1.ActionResume, node)
		env.StopOperator()
		env.Create(suspend, resume)
		env.StartOperator()
		env.OpEnds(suspend, v1alpha1.OpsSucceeded)
		env.OpEnds(resume, v1alpha1.OpsSucceeded)
		assert.True(t, struck.Load(), "the first operation must have met the error")
		assert.Equal(t, map[string]int{"node.suspend": 1, "node.resume": 1}, effects())
	})
}
