package placement_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func TestUnavailableNodes(t *testing.T) {
	state := storagetest.Cluster(1, 1, "open", "down", "gone", "new", "full").
		Is("down", storage.NodeOffline).Is("gone", storage.NodeRemoved).Holds("open", "v").Holds("full", "w").
		With("open", func(n *storage.Node) { n.MaxSubsystems = 2 }).
		With("new", func(n *storage.Node) { n.SecondaryID = "" }).
		With("full", func(n *storage.Node) { n.MaxSubsystems = 1 }).State
	closed := placement.Unavailable(state)
	assert.NotContains(t, closed, "open")
	for node, reason := range map[string]string{"down": "is offline", "gone": "is removed", "new": "has not joined", "full": "limit of 1"} {
		assert.Contains(t, closed[node], reason)
	}
}
