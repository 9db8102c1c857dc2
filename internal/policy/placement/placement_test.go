package placement_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func cluster() storagetest.Builder {
	return storagetest.Cluster(1, 1, "a", "b", "c", "d").Holds("a", "db")
}

func TestBestTarget(t *testing.T) {
	huge := func(v *storage.Volume) { v.Size = 900 }
	for name, tc := range map[string]struct {
		state storagetest.Builder
		want  string
	}{
		"the one with the fewest subsystems": {cluster().HoldsMany("b", 2).HoldsMany("c", 1).HoldsMany("d", 3), "c"},
		"bytes count as well as slots":       {cluster().Holds("b", "huge", huge).HoldsMany("c", 3).HoldsMany("d", 2), "d"},
		"only an online one":                 {cluster().Is("b", storage.NodeSuspended).Is("c", storage.NodeRemoved).HoldsMany("d", 9), "d"},
		"the emptier failure domain": {
			storagetest.Cluster(1, 1, "a", "b", "c", "d", "e").Domains("abc", "de").HoldsMany("c", 4).HoldsMany("e", 1), "d",
		},
		"another host than the source's": {storagetest.Cluster(1, 1, "a", "a2", "b"), "b"},
		"none when all are full":         {cluster().HoldsMany("b", 10).HoldsMany("c", 10).HoldsMany("d", 10), ""},
	} {
		t.Run(name, func(t *testing.T) {
			best, _ := placement.NewRoom(tc.state.State).Best(tc.state.Nodes[0])
			assert.Equal(t, tc.want, best.ID)
		})
	}
}

func TestMigrationBlockers(t *testing.T) {
	for name, tc := range map[string]struct {
		state   storagetest.Builder
		blocked string
	}{
		"a healthy cluster":     {cluster(), ""},
		"a suspended source":    {cluster().Is("a", storage.NodeSuspended), ""},
		"a dead source":         {cluster().Is("a", storage.NodeOffline), "source a is offline"},
		"a suspended target":    {cluster().Is("c", storage.NodeSuspended), "target c is suspended"},
		"a target with no role": {cluster().With("c", func(n *storage.Node) { n.SecondaryID = "" }), "has not joined"},
		"a full target":         {cluster().HoldsMany("c", 10), "limit of 10 subsystems"},
		"a suspended secondary": {cluster().Is("d", storage.NodeSuspended), "secondary d is suspended"},
		"a sibling in creation": {cluster().Holds("a", "new", func(v *storage.Volume) { v.NQN, v.Ready = "db", false }), "new is being created"},
	} {
		t.Run(name, func(t *testing.T) {
			blockers := strings.Join(placement.MigrationBlockers(tc.state.State, tc.state.Volumes[0], "c"), "\n")
			assert.Contains(t, blockers, tc.blocked)
			assert.Equal(t, tc.blocked == "", blockers == "", blockers)
		})
	}
}

func TestCheckTarget(t *testing.T) {
	state := cluster().Is("b", storage.NodeRemoved).Is("c", storage.NodeOffline).State
	require.ErrorContains(t, placement.CheckTarget(state, "z"), "not a storage node")
	require.ErrorContains(t, placement.CheckTarget(state, "b"), "has been removed")
	require.NoError(t, placement.CheckTarget(state, "c"))
}

func TestAMigrationNeedsItsTargetAndTheTargetsStandby(t *testing.T) {
	state := cluster().State
	for node, want := range map[string]bool{"a": false, "b": false, "c": true, "d": true} {
		assert.Equal(t, want, placement.MigrationNeedsNode(state, "a", "c", node), node)
	}
	assert.False(t, placement.MigrationNeedsNode(state, "a", "d", "a"), "the source may be suspended, even as the target's secondary")
}
