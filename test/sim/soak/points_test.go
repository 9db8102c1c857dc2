package soak_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

// outcome is what a stage has left behind.
type outcome struct {
	effects map[string]int
	state   []string
}

// Each fault has a cluster of its own, in which it strikes every point of every operation. A quick run
// has one cluster, where each point gets one of the faults.
func TestAFaultAtAnyPointChangesNoOutcome(t *testing.T) {
	t.Parallel()
	var undisturbed []outcome
	require.True(t, t.Run("undisturbed", func(t *testing.T) { undisturbed = live(t, func(point) fault { return none }, nil) }))

	t.Run("mixed", func(t *testing.T) {
		t.Parallel()
		random := rand.New(rand.NewPCG(1, 0))
		live(t, func(point) fault { return faults[random.IntN(len(faults))] }, undisturbed)
	})
	if !*everything {
		return
	}
	for _, f := range faults {
		t.Run(string(f), func(t *testing.T) {
			t.Parallel()
			live(t, func(point) fault { return f }, undisturbed)
		})
	}
}

// live takes a cluster through all stages under checksummed writes. Each must end as wanted, if
// that is given.
func live(t *testing.T, choose func(point) fault, want []outcome) (outcomes []outcome) {
	in := &injector{t: t, choose: choose}
	sim.Simulate(t, in.options(), func(t *testing.T, env *sim.Env) {
		l := &life{t: t, env: env}
		var workload *harness.Workload
		all := harness.Counts{}
		for i, stage := range stages {
			effects, disarm := env.Effects(), in.arm(env.Operator)
			stage.run(l)
			env.Eventually(func() error { return settled(t, env) })
			awaitSilence(env)
			struck := disarm()
			t.Logf("%s: %d points struck", stage.name, struck.Total())

			outcomes = append(outcomes, outcome{countOnce(effects(), "cluster.rebalance"), endState(t, env)})
			requireSafe(t, env, 1, 0)
			if want != nil {
				require.Equal(t, want[i].state, outcomes[i].state, "the end state")
				require.Equal(t, want[i].effects, outcomes[i].effects, "the backend's effects")
				assert.Subset(t, slices.Collect(maps.Keys(struck)), stage.calls, "the calls that were struck")
				maps.Copy(all, struck)
			}
			if workload == nil {
				l.fill()
				workload = env.StartWorkload()
			}
		}
		workload.Verify()
		if want != nil {
			assert.Subset(t, slices.Collect(maps.Keys(all)), []string{"PUT storageclusters/status", "PUT storagenodeops/status"},
				"the writes that were struck")
		}
	})
	return outcomes
}

// countOnce is for a realignment. It leaves no lasting evidence and is harmless to repeat, so one whose
// answer is lost is asked for again.
func countOnce(effects map[string]int, kind string) map[string]int {
	if effects[kind] > 1 {
		effects[kind] = 1
	}
	return effects
}
