//go:build e2e

package badday_test

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

func TestARemovalOutlastsDeathsAndAnEmptyList(t *testing.T) {
	var empty, refusing atomic.Bool
	env := start(t, sandbox.Options{WrapBackend: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if empty.Load() && r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/volumes/") {
				_, _ = io.WriteString(w, "[]")
				return
			}
			// This keeps the removal in Migrating. A migration that hung in the backend would hold up each resync as well.
			if refusing.Load() && r.Method == http.MethodPost && strings.Contains(r.URL.Path, "/migrations") {
				w.WriteHeader(http.StatusInternalServerError)
				return
			}
			next.ServeHTTP(w, r)
		})
	}})
	volumes, leaving := onEachNode(env), env.StorageNodes()[0]
	for i, volume := range volumes {
		env.Write(volume, 0, harness.Pattern(i, 4096))
	}
	requireData := func() {
		for i, volume := range volumes {
			env.RequireData(volume, harness.Pattern(i, 4096))
		}
	}
	refusing.Store(true)
	op := harness.Op("retire", v1alpha1.ActionRemove, leaving)
	env.Create(op)

	// The node stands by for one of the others. The last death is that of its own worker.
	for _, worker := range []string{harness.Worker(4), three, two, one} {
		env.WaitFor(op, func() bool {
			return op.Status.SubPhase == v1alpha1.SubPhaseMigrating && env.BackendStatus(leaving) == "suspended"
		})
		env.KillWorker(worker)
		env.OpSays(op, "paused")
		env.WaitFor(op, func() bool { return env.BackendStatus(leaving) != "suspended" })
		requireData()
		env.ReviveWorker(worker)
	}

	env.WaitFor(op, func() bool {
		return op.Status.SubPhase == v1alpha1.SubPhaseMigrating && env.BackendStatus(leaving) == "suspended"
	})
	empty.Store(true)
	env.Kubectl("wait", "storagecluster", "--all", "--for=condition=Ready=Unknown", "--timeout=90s")
	assert.Zero(t, env.Backend.Stats().Requests["DELETE /api/v2/clusters/{cluster_id}/storage-nodes/{storage_node_id}/"])
	empty.Store(false)
	refusing.Store(false)
	env.OpEnds(op, v1alpha1.OpsSucceeded)
	assert.Equal(t, 1, env.Backend.Stats().Requests["DELETE /api/v2/clusters/{cluster_id}/storage-nodes/{storage_node_id}/"])
	requireData()
}
