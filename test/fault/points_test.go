package fault_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/test/harness"
)

// outcome is what a stage has left behind.
type outcome struct {
	effects map[string]int
	state   []string
}

// sampleShare of the writes and readings are struck in a quick run, and every call that changes the backend.
const sampleShare = 0.25

// Each fault has a cluster of its own, in which it strikes every point of every operation.
func TestH15AFaultAtAnyPointChangesNoOutcome(t *testing.T) {
	t.Parallel()
	var undisturbed []outcome
	require.True(t, t.Run("undisturbed", func(t *testing.T) { undisturbed = live(t, func(point) fault { return none }, nil) }))

	t.Run("a sample", func(t *testing.T) {
		t.Parallel()
		random := rand.New(rand.NewPCG(1, 0))
		live(t, func(p point) fault {
			if (p.resource != "" || strings.HasPrefix(p.name, http.MethodGet)) && random.Float64() > sampleShare {
				return none
			}
			return faults[random.IntN(len(faults))]
		}, undisturbed)
	})
	for _, f := range faults {
		if *everything {
			t.Run(string(f), func(t *testing.T) {
				t.Parallel()
				live(t, func(point) fault { return f }, undisturbed)
			})
		}
	}
}

// live takes a cluster through all stages under checksummed writes. Each must end as wanted, if
// that is given.
func live(t *testing.T, choose func(point) fault, want []outcome) (outcomes []outcome) {
	in := &injector{t: t, choose: choose}
	var traffic harness.Traffic
	l := &life{t: t, env: harness.Start(t, harness.Options{Sandbox: traffic.Watch(in.options())})}
	var workload *harness.Workload
	var tally []string
	all := harness.Counts{}
	for i, stage := range stages {
		t.Log("stage:", stage.name)
		effects, disarm := l.env.Effects(), in.arm(l.env.Sandbox)
		stage.run(l)
		await(t, func() error { return settled(t, l.env) })
		awaitSilence(t, &traffic, 0)
		if want != nil {
			await(t, func() error { return difference(want[i].state, endState(t, l.env)) })
		}
		struck := disarm()
		require.NoError(t, l.env.Sandbox.WaitForOperator(t.Context()))

		outcomes = append(outcomes, outcome{effects(), endState(t, l.env)})
		require.Zero(t, l.env.Backend.Stats().IOErrors, "I/O errors")
		require.LessOrEqual(t, l.env.Backend.Stats().MaxHostsDown, 1, "hosts down at once")
		if want != nil {
			require.Equal(t, want[i].effects, outcomes[i].effects, "the backend's effects")
			assert.Subset(t, slices.Collect(maps.Keys(struck)), stage.calls, "the calls that were struck")
			tally = append(tally, fmt.Sprint(stage.name, " ", struck.Total()))
			for name, count := range struck {
				all[name] += count
			}
		}
		if workload == nil {
			l.fill()
			workload = l.env.StartWorkload()
		}
	}
	workload.Verify()
	if want != nil {
		assert.Subset(t, slices.Collect(maps.Keys(all)), []string{"PUT storageclusters/status", "PUT storagenodeops/status"}, "the writes that were struck")
		t.Logf("%d points struck: %s", all.Total(), strings.Join(tally, ", "))
	}
	return outcomes
}

func difference(want, have []string) error {
	if slices.Equal(want, have) {
		return nil
	}
	return fmt.Errorf("the end state is\n  %s\nbut that of an undisturbed run is\n  %s", strings.Join(have, "\n  "), strings.Join(want, "\n  "))
}
