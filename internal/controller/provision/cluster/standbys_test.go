package cluster

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func TestAnActivationThatRanOutOfStandbysNamesAnExchange(t *testing.T) {
	for name, tc := range map[string]struct {
		standbys map[string]string
		says     string
	}{
		"before any activation":              {nil, ""},
		"the free node is on another worker": {map[string]string{"a1": "b1", "a2": "b2", "b1": "c1", "b2": "c2", "c1": "a1"}, ""},
		"all have a standby":                 {map[string]string{"a1": "b1", "a2": "b2", "b1": "c1", "b2": "c2", "c1": "a1", "c2": "a2"}, ""},
		"only a sibling is free": {
			map[string]string{"a1": "c1", "a2": "c2", "b1": "a1", "c1": "a2", "c2": "b2"},
			"set b2 secondary_node_id c1` and `sbctl --dev storage-node set a1 secondary_node_id b1`",
		},
		"a standby on the same worker is not offered": {
			map[string]string{"a1": "b2", "a2": "c2", "b1": "c1", "c1": "a2", "c2": "a1"},
			"set b2 secondary_node_id c2` and `sbctl --dev storage-node set a2 secondary_node_id b1`",
		},
	} {
		t.Run(name, func(t *testing.T) {
			state := storagetest.Cluster(1, 1, "a1", "a2", "b1", "b2", "c1", "c2").State
			for i := range state.Nodes {
				state.Nodes[i].SecondaryID = tc.standbys[state.Nodes[i].ID]
			}
			state.Cluster.Status = storage.ClusterUnready
			explained := standbyDeadEnd(state)
			assert.Contains(t, explained, tc.says)
			assert.Equal(t, tc.says == "", explained == "", explained)

			state.Volumes = []storage.Volume{{ID: "data"}}
			assert.Empty(t, standbyDeadEnd(state), "in a cluster with data")
		})
	}
}
