// Package stored_test checks that today's operator finishes the work of commit 1e07576, whatever step it was at.
//
// The files in testdata were recorded from that commit's binary in its own sandbox, after each write that changed a
// step, a phase or the state of a call. Never edit them to make a test pass: running clusters have stored the same.
// Of that commit's steps only Recalling is missing. It never waits and never saves, so it is never stored.
package stored_test

import (
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

var everything = flag.Bool("all", false, "finish from every recorded moment, each in a simulation of its own")

// By default the test opens one moment of every stored step, and one simulation goes through all of an operation's.
func TestOperationsOfTheLastReleaseFinish(t *testing.T) {
	t.Parallel()
	covered := map[string]bool{}
	for _, recorded := range readRecordings(t) {
		s, known := scenarios[recorded.name]
		require.True(t, known, "%s has no scenario", recorded.name)
		moments := recorded.Moments
		if !*everything {
			moments = oneForEachNewStep(moments, covered)
		}
		if *everything || s.replay != nil {
			for _, m := range moments {
				t.Run(recorded.name+"/"+position(m.written()), func(t *testing.T) { finishFrom(t, s, recorded.Legend, m) })
			}
		} else if len(moments) > 0 {
			t.Run(recorded.name, func(t *testing.T) { finishFrom(t, s, recorded.Legend, moments...) })
		}
	}
}

// A cancelled operation also goes away if its step is unknown, and the backend may then come right by itself. So the
// simulations alone could miss a renamed step of an undo.
func TestEveryStoredStepIsStillKnown(t *testing.T) {
	t.Parallel()
	for _, recorded := range readRecordings(t) {
		for _, m := range recorded.Moments {
			op, isOperation := m.written().(kinds.Operation)
			if !isOperation || op.Ops().Step == "" {
				continue
			}
			action := kinds.Of(op).Actions[op.Action()]
			known := append([]string{action.Takeover}, action.Steps...)
			if op.Ops().Cancellation != nil {
				known = action.Undo
			}
			assert.Contains(t, known, op.Ops().Step, recorded.name)
		}
	}
}

// oneForEachNewStep picks the last moment of each step that is not covered yet. That is the one at which a call is in
// flight, so an operator that forgot the call would send it twice.
func oneForEachNewStep(moments []moment, covered map[string]bool) (picked []moment) {
	for _, m := range slices.Backward(moments) {
		if m.NodeOp != nil && m.NodeOp.Status.Step == "PromotingAnyway" && m.NodeOp.Status.Relocation.Promoted {
			continue // From here the operator would end the undo without storing its last step.
		}
		if step := m.step(); !covered[step] {
			covered[step], picked = true, append(picked, m)
		}
	}
	slices.Reverse(picked)
	return picked
}

// finishFrom brings a cluster and its backend to each moment in turn, puts the recorded objects in place, and starts a new
// operator. After the last one the operation must end well.
func finishFrom(t *testing.T, s scenario, legend map[string]string, moments ...moment) {
	u := &upgrade{}
	options := sim.Options{Example: &sandbox.Example{}, WrapKubernetes: u.watchWrites, Timing: quickSetUp}
	if s.volume == noVolume {
		options.Example, options.Workers = nil, 6
	}
	sim.Run(t, options, func(t *testing.T, env *sim.Env) {
		u.t, u.env = t, env
		verifyData := u.addData(s.volume)
		if s.prepare != nil {
			s.prepare(u)
		}
		u.nodes = slices.DeleteFunc(env.StorageNodes(), func(node v1alpha1.StorageNode) bool { return node.Status.UUID == "" })
		effects := env.Effects()

		for i, m := range moments {
			u.reach(s, &m, i == 0)
			u.overwrite(new(m.translate(t, legend, u.roles())))
			env.Backend.ClearFaults()
			env.StartOperator()
		}

		s.finish(u)
		s.checkEffects(t, effects())
		verifyData()
	})
}

// reach returns with the operator stopped, and the backend as it was at the moment. Unless the scenario replays the calls,
// today's operator does the work up to there, which proves that it stores the same step.
func (u *upgrade) reach(s scenario, m *moment, first bool) {
	if s.replay != nil {
		s.replay(u, m)
		return
	}
	wait := u.stopAt(position(m.written()))
	if first {
		s.start(u)
	}
	if s.steer != nil {
		s.steer(u, m)
	}
	wait()
}

// quickSetUp shortens the waits that only cost polls. Shutdowns and restarts keep their real length, since the
// operator's retries race with them.
func quickSetUp(timing *backend.Timing) {
	timing.Add, timing.Activate, timing.Sync, timing.Health = time.Second, 5*time.Second, 15*time.Second, 5*time.Second
	timing.Migration = 15 * time.Second // A removal stores a copy that is shorter only once it has ended.
}

// addData creates the volume on the first node, and returns the check of its data.
func (u *upgrade) addData(use volumeUse) (verify func()) {
	if use == noVolume {
		return func() {}
	}
	u.nodes = u.env.StorageNodes()
	u.data = u.env.AddVolume("data", harness.VolumeOptions{StorageNode: u.nodes[0].Status.UUID, Worker: spareWorker, NoPod: use == idle})
	if use == idle {
		u.env.Write(u.data, 0, idleData())
		u.env.WaitIdle()
		return func() {
			u.env.RequireData(u.data, idleData())
			assert.Zero(u.t, u.env.Backend.Stats().VolumesLost)
		}
	}
	u.env.WaitForPaths()
	u.env.WaitIdle()
	workload := u.env.StartWorkload(u.data)
	return func() {
		workload.Verify()
		assert.LessOrEqual(u.t, u.env.Backend.Stats().MaxHostsDown, 1)
	}
}

func idleData() []byte { return harness.Pattern(1, 4096) }
