package sim_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func TestAQuietClusterWritesAndLogsNothing(t *testing.T) {
	sim.Run(t, sim.WithVolumes(4), func(t *testing.T, env *sim.Env) {
		env.Pass(5 * time.Minute)
		env.Traffic.Reset()
		logged := env.OperatorLog()
		env.Pass(time.Hour)
		writes, requests := env.Traffic.Counts()
		assert.Empty(t, writes)
		assert.Empty(t, strings.TrimPrefix(env.OperatorLog(), logged))
		require.NotEmpty(t, requests, "the operator must still be watching the backend")
	})
}

// recorder notes each of the operator's requests with its instant.
type recorder struct {
	mu    sync.Mutex
	lines []string
}

func (r *recorder) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		// client-go sends events on the side, and nothing reads them back.
		if !strings.Contains(request.URL.Path, "/events") {
			r.mu.Lock()
			instant := time.Now().UTC().Format("15:04:05.000000000")
			r.lines = append(r.lines, fmt.Sprintln(instant, sim.Caller(request), request.Method, request.URL.Path))
			r.mu.Unlock()
		}
		next.ServeHTTP(w, request)
	})
}

// Operations that compete for the budget leave the most to the order in which reconciles run.
func TestASeedReplaysARun(t *testing.T) {
	t.Parallel()
	play := func(seed uint64) []string {
		var requests recorder
		options := sim.WithVolumes(4)
		options.Seed, options.WrapKubernetes, options.WrapBackend = seed, requests.wrap, requests.wrap
		sim.Simulate(t, options, func(_ *testing.T, env *sim.Env) {
			nodes := env.StorageNodes()
			restart, removal := harness.Op("restart", v1alpha1.ActionRestart, nodes[0]), harness.Op("remove", v1alpha1.ActionRemove, nodes[1])
			env.Create(restart, removal, harness.Backup("backup", env.Volumes[2]))
			env.KillOperator()
			env.OpEnds(restart, v1alpha1.OpsSucceeded)
			env.OpEnds(removal, v1alpha1.OpsSucceeded)
		})
		slices.Sort(requests.lines) // The watches of a starting operator share an instant.
		return requests.lines
	}
	first := play(7)
	assert.Empty(t, firstDifference(first, play(7)))
	assert.NotEmpty(t, firstDifference(first, play(8)))
}

func firstDifference(a, b []string) string {
	const context = 6
	for i := range max(len(a), len(b)) {
		if i >= min(len(a), len(b)) || a[i] != b[i] {
			return fmt.Sprintf("after\n%s\none run has\n%s\nand the other\n%s",
				a[max(i-context, 0):i], a[i:min(i+context, len(a))], b[i:min(i+context, len(b))])
		}
	}
	return ""
}
