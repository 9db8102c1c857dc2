package safety_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func TestParseGuard(t *testing.T) {
	for options, want := range map[string]safety.Guard{
		"":                       {MinimumReplicas: 1},
		"MINIMUM_REPLICAS=0":     {},
		"WATCH_ALL_VOLUMES=TRUE": {MinimumReplicas: 1, WatchAllVolumes: true},
		"MINIMUM_REPLICAS=2,WATCH_ALL_VOLUMES=true":         {MinimumReplicas: 2, WatchAllVolumes: true},
		"WATCH_ALL_VOLUMES = false , MINIMUM_REPLICAS = 3,": {MinimumReplicas: 3},
	} {
		got, err := safety.ParseGuard(options)
		require.NoError(t, err, options)
		assert.Equal(t, want, got, options)
	}
	for _, bad := range []string{
		"MINIMUM_REPLICAS", "MINIMUM_REPLICAS=", "MINIMUM_REPLICAS=-1", "MINIMUM_REPLICAS=1.5", "MINIMUM_REPLICAS=99999999999",
		"minimum_replicas=1", "WATCH_ALL_VOLUMES=1", "REPLICAS=2", "=", "MINIMUM_REPLICAS=1;WATCH_ALL_VOLUMES=true",
	} {
		_, err := safety.ParseGuard("WATCH_ALL_VOLUMES=true," + bad)
		require.ErrorContains(t, err, fmt.Sprintf("option %q", bad))
	}
}

func FuzzParseGuard(f *testing.F) {
	for _, seed := range []string{"", ",", "MINIMUM_REPLICAS=2,WATCH_ALL_VOLUMES=true", "MINIMUM_REPLICAS==\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, options string) {
		guard, err := safety.ParseGuard(options)
		if err != nil {
			require.Zero(t, guard)
			return
		}
		again, err := safety.ParseGuard(fmt.Sprintf("MINIMUM_REPLICAS=%d,WATCH_ALL_VOLUMES=%t", guard.MinimumReplicas, guard.WatchAllVolumes))
		require.NoError(t, err)
		require.Equal(t, guard, again)
	})
}

func TestGuardBlockers(t *testing.T) {
	const bare, few = "no replica is left of db", "fewer than MINIMUM_REPLICAS=2 are left of db"
	one, two, twoEverywhere := safety.Guard{
		MinimumReplicas: 1,
	}, safety.Guard{
		MinimumReplicas: 2,
	}, safety.Guard{
		MinimumReplicas: 2,
		WatchAllVolumes: true,
	}
	single := func(v *storage.Volume) { v.HA = false }
	unconfirmed := func(node string) safety.Outage { return safety.Outage{Connected: map[string][]string{node: nil}} }
	thirdPath := func(v *storage.Volume) { v.TertiaryID = "c" }
	domains := func() storagetest.Builder {
		return storagetest.Cluster(1, 1, "a", "c", "b", "d").Domains("ab", "cd").Holds("a", "db")
	}

	for name, tc := range map[string]struct {
		guard safety.Guard
		state storagetest.Builder
		// outage is that of node a.
		outage  safety.Outage
		drained []string
		blocked string
	}{
		"a whole cluster has a replica": {guard: one, state: oneParity().Holds("a", "db")},
		"no volumes, nothing to guard":  {guard: twoEverywhere, state: oneParity().Is("c", storage.NodeOffline)},
		"a dead peer takes the replica": {
			guard: one, state: oneParity().Holds("a", "db").Is("c", storage.NodeOffline), blocked: bare,
		},
		"so does a grant": {
			guard: one, state: oneParity().Holds("a", "db"), outage: safety.Outage{Granted: []string{"c"}}, blocked: bare,
		},
		"so does a resync": {
			guard: one, state: oneParity().Holds("a", "db"), outage: safety.Outage{Resyncing: []string{"c"}}, blocked: bare,
		},
		"so does a path that is not connected": {
			guard: one, state: oneParity().Holds("a", "db"), outage: safety.Outage{Connected: map[string][]string{"a": {"a"}}}, blocked: bare,
		},
		"a bare volume anywhere holds, at minimum 0": {state: oneParity().Holds("c", "db", single), blocked: bare},
		"unless it is being deleted": {
			guard: one, state: oneParity().Holds("c", "db", single, func(v *storage.Volume) { v.Deleting = true }),
		},
		"the minimum applies to its own volumes": {guard: two, state: oneParity().Holds("a", "db"), blocked: few},
		"and to those it stands by for":          {guard: two, state: oneParity().Holds("d", "db"), blocked: few},
		"but not to others":                      {guard: two, state: oneParity().Holds("b", "db")},
		"unconfirmed paths hold their own nodes": {guard: one, state: oneParity().Holds("a", "db"), outage: unconfirmed("a"), blocked: bare},
		"and no others":                          {guard: one, state: oneParity().Holds("b", "db"), outage: unconfirmed("b")},
		"unless all are watched":                 {guard: twoEverywhere, state: oneParity().Holds("b", "db"), blocked: few},
		"two parities and three paths make two":  {guard: two, state: twoParities().Holds("a", "db", thirdPath)},
		"the lesser counts: paths": {
			guard: two, state: twoParities().Holds("a", "db", func(v *storage.Volume) { v.TertiaryID = "" }), blocked: few,
		},
		"the lesser counts: parity": {
			guard: two, state: twoParities().Holds("a", "db", thirdPath).Is("e", storage.NodeOffline), blocked: few,
		},
		"the lesser counts: the volume's own parity": {
			guard: two, state: twoParities().Holds("a", "db", thirdPath, func(v *storage.Volume) { v.Data, v.Parity = 1, 1 }), blocked: few,
		},
		"a drained domain is judged once":     {guard: one, state: domains().Is("b", storage.NodeOffline), drained: []string{"b"}},
		"a failure in the domain is no drain": {guard: one, state: domains().Is("b", storage.NodeOffline), blocked: bare},
		"another domain's drain holds": {
			guard: one, state: domains().Is("d", storage.NodeOffline), drained: []string{"d"}, blocked: bare,
		},
	} {
		t.Run(name, func(t *testing.T) {
			tc.outage.Nodes = []string{"a"}
			blockers := tc.guard.Blockers(tc.state.State, tc.outage, tc.drained)
			if tc.blocked == "" {
				assert.Empty(t, blockers)
			} else {
				assert.Contains(t, strings.Join(blockers, "\n"), tc.blocked)
			}
		})
	}
}
