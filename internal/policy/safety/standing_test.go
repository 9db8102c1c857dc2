package safety_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
	"github.com/ballast-storage/ballast/test/property"
)

func TestHostsThatCanStillBeLost(t *testing.T) {
	six := func(data, parity int) storagetest.Builder {
		return storagetest.Cluster(data, parity, "a", "a2", "b", "c", "d", "e", "f")
	}
	for name, tc := range map[string]struct {
		state  storagetest.Builder
		outage safety.Outage
		want   int
	}{
		"no parity":                     {six(1, 0), safety.Outage{}, 0},
		"two parities":                  {six(2, 2), safety.Outage{}, 2},
		"two nodes of one host are one": {six(2, 2).Is("a", storage.NodeOffline).Is("a2", storage.NodeOffline), safety.Outage{}, 1},
		"a resyncing host is lost":      {six(1, 1), safety.Outage{Resyncing: []string{"b"}}, 0},
		"a granted host is lost":        {six(2, 2), safety.Outage{Granted: []string{"b"}}, 1},
		"a lost domain costs one":       {six(1, 2).Domains("ab", "cd", "ef"), safety.Outage{Nodes: []string{"c", "d"}}, 1},
		"only its own domain could go":  {six(1, 1).Domains("abc", "def"), safety.Outage{Nodes: []string{"b"}}, 0},
		"the monitor is stricter":       {six(4, 2).Domains("ab", "cd", "ef"), safety.Outage{}, 1},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, tc.want, safety.StandingOf(tc.state.State, tc.outage).Hosts()) })
	}
}

func TestTheTertiaryStandsByWhenTheSecondaryCannot(t *testing.T) {
	state := storagetest.Cluster(1, 2, "a", "b", "c", "d").Holds("a", "data")
	for want, down := range map[string][]string{"b": {"a"}, "c": {"a", "b"}, "": {"a", "b", "c"}} {
		assert.Equal(t, want, safety.StandingOf(state.State, safety.Outage{Nodes: down}).Standby(state.Volumes[0]))
	}
}

func TestCondensingChangesNoVerdict(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		m := drawModel(t)
		for i := range rapid.IntRange(0, 30).Draw(t, "further volumes") {
			m.Holds(m.Nodes[i%2].ID, fmt.Sprint("volume-", i), func(v *storage.Volume) {
				switch rapid.IntRange(0, 30).Draw(t, "oddity") {
				case 10:
					v.HA = false
				case 11:
					v.Data = 1
				case 12:
					v.Migrating = true
				case 13:
					v.HA, v.Deleting = false, true
				}
			})
		}
		m.drawTrouble(t)
		outage, condensed := safety.Outage{Nodes: m.drawOutage(t), Resyncing: m.stale}, safety.Condense(m.State)
		guard := safety.Guard{MinimumReplicas: rapid.IntRange(0, 2).Draw(t, "minimum")}
		require.Len(t, safety.MayStop(condensed, outage), len(safety.MayStop(m.State, outage)))
		require.Len(t, guard.Blockers(condensed, outage, nil), len(guard.Blockers(m.State, outage, nil)))
	})
}
