package placement_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"

	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
	"github.com/ballast-storage/ballast/test/property"
)

const (
	a    = "aaaaaaaa-0000-4000-8000-000000000000"
	b    = "bbbbbbbb-0000-4000-8000-000000000000"
	c    = "cccccccc-0000-4000-8000-000000000000"
	gone = "dddddddd-0000-4000-8000-000000000000"
)

// siblings has volumes x and y in one subsystem on node a.
func siblings() *storage.State {
	shared := func(v *storage.Volume) { v.NQN = "shared" }
	return storagetest.Cluster(1, 1, a, b, c, gone).Is(gone, storage.NodeRemoved).Holds(a, "x", shared).Holds(a, "y", shared).State
}

func pinned(volume, value string) placement.PinnedPVC {
	return placement.PinnedPVC{Volume: volume, Pin: placement.Pin{Key: "pin", Value: value}}
}

func TestJudge(t *testing.T) {
	type pvcs = []placement.PinnedPVC
	applied := pinned("x", b)
	applied.Applied = b
	for name, tc := range map[string]struct {
		pvcs    pvcs
		work    placement.PinWork
		want    placement.PinVerdict
		problem string
	}{
		"another node, in either case": {
			pvcs: pvcs{pinned("x", strings.ToUpper(b))}, want: placement.PinVerdict{Target: b, Migrate: true},
		},
		"already there": {pvcs: pvcs{pinned("x", a)}, want: placement.PinVerdict{Target: a, Applied: a}},
		"there, but being moved away": {
			pvcs: pvcs{pinned("x", a)}, work: placement.PinWork{Migrating: sets.New("y")}, want: placement.PinVerdict{Target: a},
		},
		"moved by a person after it applied": {pvcs: pvcs{applied}, want: placement.PinVerdict{Target: b, Applied: b}},
		"a removal moves it": {
			pvcs: pvcs{pinned("x", b)}, work: placement.PinWork{Leaving: sets.New(a)}, want: placement.PinVerdict{Target: b},
		},
		"the target is leaving": {
			pvcs: pvcs{pinned("x", b)}, work: placement.PinWork{Leaving: sets.New(b)}, problem: "is being removed",
		},
		"the target has been removed": {pvcs: pvcs{pinned("x", gone)}, problem: "has been removed"},
		"no UUID":                     {pvcs: pvcs{pinned("x", "worker-2")}, problem: "not a UUID"},
		"a sibling disagrees":         {pvcs: pvcs{pinned("x", b), pinned("y", a)}, problem: "pin them to one"},
		"a sibling is held in place":  {pvcs: pvcs{pinned("x", b), pinned("y", "")}, problem: "pin them to one"},
		"an invalid sibling has no say": {
			pvcs: pvcs{pinned("x", b), pinned("y", gone)}, want: placement.PinVerdict{Target: b, Migrate: true},
		},
		"the cluster state lacks the volume": {pvcs: pvcs{pinned("z", b)}, want: placement.PinVerdict{Target: b}},
	} {
		t.Run(name, func(t *testing.T) {
			got := placement.JudgePins(siblings(), tc.pvcs, tc.work)[0]
			if tc.problem != "" {
				assert.Contains(t, got.Invalid+got.Conflict, tc.problem)
				got.Invalid, got.Conflict = "", ""
			}
			assert.Equal(t, tc.want, got)
		})
	}
}

func TestASubsystemMovesAtMostOnce(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		state, values := siblings(), rapid.SampledFrom([]string{a, b, c, gone, "", "junk"})
		pvcs := []placement.PinnedPVC{pinned("x", values.Draw(t, "x")), pinned("y", values.Draw(t, "y"))}
		moves := 0
		for range 4 {
			for i, verdict := range placement.JudgePins(state, pvcs, placement.PinWork{}) {
				if pvcs[i].Applied = verdict.Applied; verdict.Migrate {
					state.Volumes[0].NodeID, state.Volumes[1].NodeID = verdict.Target, verdict.Target
					moves++
				}
			}
		}
		require.LessOrEqual(t, moves, 1)
	})
}
