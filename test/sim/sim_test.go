package sim_test

import (
	"fmt"
	"strings"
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

// Operations that compete for the budget leave the most to the order in which reconciles run.
func TestASeedReplaysARun(t *testing.T) {
	t.Parallel()
	play := func(seed uint64) (trace string) {
		options := sim.WithVolumes(4)
		options.Seed = seed
		sim.Simulate(t, options, func(_ *testing.T, env *sim.Env) {
			nodes := env.StorageNodes()
			restart, removal := harness.Op("restart", v1alpha1.ActionRestart, nodes[0]), harness.Op("remove", v1alpha1.ActionRemove, nodes[1])
			env.Create(restart, removal, harness.Backup("backup", env.Volumes[2]))
			env.KillOperator()
			env.OpEnds(restart, v1alpha1.OpsSucceeded)
			env.OpEnds(removal, v1alpha1.OpsSucceeded)
			writes, requests := env.Traffic.Counts()
			for route := range writes {
				if strings.Contains(route, "events") {
					delete(writes, route) // client-go sends them on the side, and nothing reads them.
				}
			}
			trace = fmt.Sprintln(time.Now(), writes, requests, env.Cluster().Status.UUID)
		})
		return trace
	}
	first := play(7)
	assert.Equal(t, first, play(7))
	assert.NotEqual(t, first, play(8))
}
