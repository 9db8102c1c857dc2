package expansion_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/policy/expansion"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func TestImpossible(t *testing.T) {
	six := func(parity int) storagetest.Builder {
		return storagetest.Cluster(1, parity, "a", "b", "c", "d", "e", "f")
	}
	single := expansion.Worker{Host: "x", Nodes: 1}
	for name, tc := range map[string]struct {
		state  storagetest.Builder
		worker expansion.Worker
		want   string
	}{
		"one node a worker":           {six(1), single, ""},
		"a worker with two nodes":     {six(1), expansion.Worker{Host: "x", Nodes: 2}, "would run 2 nodes"},
		"a member with two nodes":     {storagetest.Cluster(1, 1, "a1", "a2", "b", "c"), single, "several nodes"},
		"whose second one is removed": {storagetest.Cluster(1, 1, "a1", "a2", "b", "c").Is("a2", storage.NodeRemoved), single, ""},
		"a second node for a member":  {six(1), expansion.Worker{Host: "a", Nodes: 1}, "several nodes"},
		"one parity with two domains": {six(1).Domains("ace", "bdf"), single, "no layout"},
		"one parity with three":       {six(1).Domains("ad", "be", "cf"), single, ""},
		"a third domain beside two":   {six(1).Domains("ace", "bdf"), expansion.Worker{Host: "x", Domain: 2, Nodes: 1}, ""},
		"two parities with two":       {six(2).Domains("ace", "bdf"), single, ""},
		"standbys that form two rings": {
			six(2).Domains("ace", "bdf").With("d", func(n *storage.Node) { n.SecondaryID = "a" }), single, "no single ring",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if cause := expansion.Impossible(tc.state.State, tc.worker); tc.want == "" {
				assert.Empty(t, cause)
			} else {
				assert.Contains(t, cause, tc.want)
			}
		})
	}
}

func TestOnlyAQuietClusterIsRecorded(t *testing.T) {
	cluster := func() storagetest.Builder { return storagetest.Cluster(1, 1, "a", "b", "c") }
	assert.True(t, expansion.MayRecord(cluster().State))
	for name, b := range map[string]storagetest.Builder{
		"full":               cluster().Edit(func(s *storage.State) { s.Cluster.Status = storage.ClusterReadOnly }),
		"a node is down":     cluster().Is("a", storage.NodeOffline),
		"a node is joining":  cluster().With("a", func(n *storage.Node) { n.SecondaryID = "" }),
		"no capacity sample": cluster().With("a", func(n *storage.Node) { n.Capacity.Total = 0 }),
	} {
		assert.False(t, expansion.MayRecord(b.State), name)
	}
}
