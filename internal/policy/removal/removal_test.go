package removal_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/policy/removal"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func cluster() storagetest.Builder { return storagetest.Cluster(1, 1, "a", "b", "c", "d") }

func assertBlocked(t *testing.T, blockers []removal.Blocker, want string) {
	t.Helper()
	if want == "" {
		assert.Empty(t, blockers)
	} else {
		assert.Contains(t, fmt.Sprint(blockers), want)
	}
}

func TestRefusals(t *testing.T) {
	six := func() storagetest.Builder { return storagetest.Cluster(1, 1, "a", "b", "c", "d", "e", "f") }
	used := func(bytes int64) func(*storage.State) {
		return func(s *storage.State) {
			for i := range s.Nodes {
				s.Nodes[i].Capacity.Used = bytes
			}
		}
	}
	for name, tc := range map[string]struct {
		state storagetest.Builder
		want  string
	}{
		"a healthy cluster":         {cluster().Edit(used(600)), ""},
		"the node itself suspended": {cluster().Is("a", storage.NodeSuspended), ""},
		"an earlier removal":        {cluster().Is("d", storage.NodeRemoved), ""},
		"a suspended peer":          {cluster().Is("c", storage.NodeSuspended), "c is suspended"},
		"too few hosts":             {storagetest.Cluster(2, 1, "a", "b", "b2", "c"), "2 hosts would remain, and 2+1 needs 3"},
		"no room for the data":      {cluster().Edit(used(700)), "about 100 B less than its data"},
		"no capacity sample":        {cluster().With("b", func(n *storage.Node) { n.Capacity.Total = 0 }), "no capacity sample of b"},
		"domains stay balanced":     {six().Domains("abc", "def"), ""},
		"a domain falls under two":  {cluster().Domains("ab", "cd"), "failure domain 0 would have 1 hosts and needs 2"},
		"domains drift apart":       {storagetest.Cluster(1, 1, "a", "b", "c", "d", "e", "f", "g").Domains("abc", "defg"), "needs 3"},
		"the host keeps a node":     {storagetest.Cluster(1, 1, "a", "a2", "b", "c", "d").Domains("ab", "cd"), ""},
	} {
		t.Run(name, func(t *testing.T) { assertBlocked(t, removal.Refusals(tc.state.State, tc.state.Nodes[0]), tc.want) })
	}
}

func TestImpossible(t *testing.T) {
	impossible := func(b storagetest.Builder) string { return removal.Impossible(b.State, b.Nodes[0]) }
	assert.Empty(t, impossible(cluster()))
	assert.Empty(t, impossible(cluster().Is("a", storage.NodeInRestart)))
	assert.Regexp(t, "cannot remove a dead node.*At risk: db.*migrate", impossible(cluster().Holds("a", "db").Is("a", storage.NodeOffline)))
	assert.Contains(t, impossible(storagetest.Cluster(1, 2, "a", "b", "c", "d", "e")), "two parities")
	assert.Empty(t, impossible(storagetest.Cluster(1, 2, "a", "b", "c", "d", "e").
		With("a", func(n *storage.Node) { n.SecondaryID = "" }).With("e", func(n *storage.Node) { n.SecondaryID = "b" })))
	assert.Contains(t, impossible(storagetest.Cluster(1, 0, "a", "b", "c")), "no parity")
}

func TestARemovalNeedsAnHeirForTheStandbyRole(t *testing.T) {
	impossible := func(b storagetest.Builder) string { return removal.Impossible(b.State, b.Nodes[0]) }
	six := func() storagetest.Builder { return storagetest.Cluster(1, 1, "a", "b", "c", "d", "e", "f") }
	assert.Contains(t, impossible(six().Domains("ace", "bdf")), "a is the standby of f")
	assert.Empty(t, impossible(six().Domains("ad", "be", "cf")))
	pairs := cluster().With("b", func(n *storage.Node) { n.SecondaryID = "a" }).With("d", func(n *storage.Node) { n.SecondaryID = "c" })
	assert.Contains(t, impossible(pairs), "a is the standby of b")
}

func TestLeftoverSnapshots(t *testing.T) {
	clone := func(v *storage.Volume) { v.ClonedFrom = "snap" }
	for name, tc := range map[string]struct {
		state            storagetest.Builder
		blocks, suspects bool
	}{
		"a plain snapshot travels along":  {cluster().Holds("a", "parent"), false, false},
		"one with clones stays":           {cluster().Holds("a", "parent").Holds("b", "copy", clone), true, false},
		"an orphan with a clone here":     {cluster().Holds("a", "copy", clone), true, false},
		"an orphan could be anywhere":     {cluster(), false, true},
		"its parent may have moved since": {cluster().Holds("b", "parent").Holds("b", "copy", clone), false, true},
	} {
		t.Run(name, func(t *testing.T) {
			tc.state.Snapshots = []storage.Snapshot{{ID: "snap", Name: "snap", VolumeID: "parent"}}
			blockers, suspects := removal.Leftovers(tc.state.State, tc.state.Nodes[0])
			assert.Equal(t, tc.blocks, len(blockers) > 0)
			assert.Equal(t, tc.suspects, len(suspects) > 0)
		})
	}
}

func TestAPoolWithQoSKeepsTheNodeThatItIsTiedTo(t *testing.T) {
	state := cluster().State
	state.Pools = []storage.Pool{{ID: "p", Name: "plain"}, {ID: "g", Name: "gold", PoolLimits: storage.PoolLimits{QoS: storage.QoS{IOPS: 1}}}}
	for host, want := range map[string]string{
		"a": "pool gold has QoS, and can make volumes only on",
		"":  "pool gold has QoS, and so depends on one node, which the backend does not name",
		"b": "",
	} {
		plan := removal.Evacuate(state, removal.Request{Node: state.Nodes[0], PoolHosts: map[string]string{"g": host}})
		assertBlocked(t, plan.Ties, want)
	}
}
