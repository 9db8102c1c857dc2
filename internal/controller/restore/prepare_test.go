package restore

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/storage"
)

func TestARestoreGoesWhereThereIsRoom(t *testing.T) {
	node := func(id string, slots int) storage.Node {
		return storage.Node{ID: id, Status: storage.NodeOnline, SecondaryID: "other", MaxSubsystems: slots}
	}
	state := &storage.State{
		Nodes:   []storage.Node{node("full", 1), node("shared", 2), node("wide", 9)},
		Volumes: []storage.Volume{{NodeID: "full", NQN: "a"}, {NodeID: "shared", NQN: "b"}, {NodeID: "shared", NQN: "b"}, {NodeID: "wide", NQN: "c"}, {NodeID: "wide", NQN: "d"}},
	}
	for original, want := range map[string]string{"shared": "shared", "full": "wide", "gone": "wide"} {
		got, err := targetNode(state, "", original)
		require.NoError(t, err)
		assert.Equal(t, want, got, original)
	}
}
