package safety_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
)

func TestMayRelocate(t *testing.T) {
	for name, tc := range map[string]struct {
		parity         int
		domains        bool
		sibling, other storage.NodeStatus
		held           bool
	}{
		"a live sibling stays behind":     {1, false, storage.NodeOnline, storage.NodeOnline, false},
		"a dead sibling stays behind":     {1, false, storage.NodeUnreachable, storage.NodeOnline, true},
		"two parities cover the split":    {2, false, storage.NodeUnreachable, storage.NodeOnline, false},
		"one domain covers the split":     {1, true, storage.NodeUnreachable, storage.NodeOnline, false},
		"the outage is there in any case": {1, false, storage.NodeUnreachable, storage.NodeUnreachable, false},
	} {
		t.Run(name, func(t *testing.T) {
			state := &storage.State{Cluster: storage.Cluster{Data: 1, Parity: tc.parity, FailureDomains: tc.domains}, Nodes: []storage.Node{
				{
					ID:     "a",
					Host:   "old",
					Status: storage.NodeUnreachable,
				},
				{ID: "b", Host: "old", Status: tc.sibling},
				{ID: "c", Host: "other", Status: tc.other, Domain: 1},
			}}
			assert.Equal(t, tc.held, len(safety.MayRelocate(state, "a", "new")) > 0)
			assert.Equal(t, "old", state.Nodes[0].Host, "the reading is shared")
		})
	}
}
