package removal_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/policy/removal"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
	"github.com/ballast-storage/ballast/test/property"
)

// Pins need real UUIDs.
const (
	leaving = "aaaaaaaa-0000-4000-8000-000000000000"
	second  = "bbbbbbbb-0000-4000-8000-000000000000"
	third   = "cccccccc-0000-4000-8000-000000000000"
)

func three() storagetest.Builder { return storagetest.Cluster(1, 1, leaving, second, third) }

// request gives every volume a PV, except the named ones.
func request(state storagetest.Builder, withoutPV ...string) removal.Request {
	r := removal.Request{
		Node:          state.Nodes[0],
		Bindings:      map[string]placement.Binding{},
		SystemVolumes: regexp.MustCompile(removal.DefaultSystemVolumes),
	}
	for _, volume := range state.Volumes {
		if !slices.Contains(withoutPV, volume.Name) {
			r.Bindings[volume.ID] = placement.Binding{PV: "pv-" + volume.Name, PVC: "apps/" + volume.Name}
		}
	}
	return r
}

func pin(r removal.Request, volume, preferred, directed string) {
	binding := r.Bindings[volume]
	binding.Pins.Preferred = placement.Pin{Key: "pin", Value: preferred}
	if directed != "" {
		binding.Pins.Directed = placement.Pin{Key: "pinned-volume", Value: directed}
	}
	r.Bindings[volume] = binding
}

func TestPins(t *testing.T) {
	for name, tc := range map[string]struct {
		preferred, directed, target string
		kind                        removal.Kind
	}{
		"another node is followed":      {preferred: third, target: third},
		"in either case":                {preferred: strings.ToUpper(third), target: third},
		"pinned-volume directs it away": {preferred: leaving, directed: third, target: third},
		"but does not beat a valid pin": {preferred: third, directed: second, target: third},
		"the node itself blocks":        {preferred: leaving, kind: removal.Pinned},
		"also with a useless direction": {preferred: leaving, directed: "soon", kind: removal.Pinned},
		"an empty pin blocks":           {preferred: "", kind: removal.Pinned},
		"a worker's name is no node":    {preferred: "worker-2", kind: removal.InvalidPin},
		"nor is another cluster's UUID": {preferred: "dddddddd-0000-4000-8000-000000000000", kind: removal.InvalidPin},
	} {
		t.Run(name, func(t *testing.T) {
			state := three().Holds(leaving, "db").HoldsMany(third, 5)
			r := request(state)
			pin(r, "db", tc.preferred, tc.directed)
			plan := removal.Evacuate(state.State, r)
			if tc.target != "" {
				assert.Equal(t, []removal.Move{{PV: "pv-db", Subsystem: "db", Target: tc.target}}, plan.Moves)
				assert.Empty(t, plan.Blockers)
				return
			}
			assert.Empty(t, plan.Moves)
			require.Len(t, plan.Blockers, 1)
			assert.Equal(t, tc.kind, plan.Blockers[0].Kind)
			assert.Contains(t, plan.Blockers[0].Message, "PVC apps/db")
		})
	}
}

func TestSharedSubsystemsMoveAsOne(t *testing.T) {
	shared := func(v *storage.Volume) { v.NQN = "shared" }
	state := three().Holds(leaving, "x", shared).Holds(leaving, "y", shared)

	plan := removal.Evacuate(state.State, request(state))
	assert.Len(t, plan.Moves, 1)
	assert.Equal(t, 2, plan.Pending)

	r := request(state)
	pin(r, "x", second, "")
	pin(r, "y", third, "")
	assertBlocked(t, removal.Evacuate(state.State, r).Blockers, "pinned to different nodes")

	plan = removal.Evacuate(state.State, request(state, "y"))
	assertBlocked(t, plan.Blockers, "no PV stands for y")
	assert.Empty(t, plan.Moves, "y's users would lose it at the cutover")
}

func TestOnlySystemVolumesWithoutAPVAreDeleted(t *testing.T) {
	state := three().Holds(leaving, "db").Holds(leaving, "sb-fio-baseline-1").
		Holds(leaving, "simplyblock-rebalancer-1", func(v *storage.Volume) { v.PoolName = "fio-benchmark" })
	r := request(state, "sb-fio-baseline-1", "simplyblock-rebalancer-1")
	for _, filter := range []string{removal.DefaultSystemVolumes, ".*"} {
		r.SystemVolumes = regexp.MustCompile(filter)
		plan := removal.Evacuate(state.State, r)
		assert.Equal(t, "sb-fio-baseline-1, simplyblock-rebalancer-1", prose.Names(plan.System))
		assert.Len(t, plan.Moves, 1)
	}
}

func TestMovesUnderwayKeepTheirSlots(t *testing.T) {
	state := three().Holds(leaving, "x").Holds(leaving, "y").HoldsMany(second, 9).HoldsMany(third, 9)
	r := request(state)
	r.Underway = map[string]string{"x": second}
	assert.Equal(t, []removal.Move{{PV: "pv-y", Subsystem: "y", Target: third}}, removal.Evacuate(state.State, r).Moves)
}

func TestAFailedTargetIsTheLastResort(t *testing.T) {
	for held, want := range map[int]string{9: third, 10: second} {
		state := three().Holds(leaving, "db").HoldsMany(third, held)
		r := request(state)
		r.Failed = map[string]string{"db": second}
		assert.Equal(t, want, removal.Evacuate(state.State, r).Moves[0].Target)
	}
}

func TestAPlanExistsExactlyWhenEverythingFitsTogether(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		held := rapid.SliceOfN(rapid.IntRange(0, 10), 3, 3).Draw(t, "volumes")
		state := three().HoldsMany(leaving, held[0]).HoldsMany(second, held[1]).HoldsMany(third, held[2])
		r := request(state)
		pinned := rapid.IntRange(0, held[0]).Draw(t, "pinned")
		for _, volume := range state.Volumes[held[0]-pinned : held[0]] {
			pin(r, volume.ID, third, "")
		}
		plan := removal.Evacuate(state.State, r)

		fits := held[0]+held[1]+held[2] <= 20 && held[2]+pinned <= 10
		require.Equal(t, fits, len(plan.Blockers) == 0, plan.Blockers)
		after := map[string]int{second: held[1], third: held[2]}
		for _, move := range plan.Moves {
			after[move.Target]++
			require.LessOrEqual(t, after[move.Target], 10)
		}
		if fits {
			require.Len(t, plan.Moves, held[0])
		}
	})
}
