package safety_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func TestSuspendedLastPaths(t *testing.T) {
	// The volumes are on a, and its standby b is suspended.
	cluster := func(parity int) storagetest.Builder {
		return storagetest.Cluster(1, parity, "a", "b", "c", "d").HoldsMany("a", 2).Is("b", storage.NodeSuspended)
	}
	workerDown := func(n *storage.Node) { n.WorkerDown = true }
	for name, tc := range map[string]struct {
		state storagetest.Builder
		want  []string
	}{
		"the primary serves":                {cluster(1), nil},
		"the primary is suspended too":      {cluster(1).Is("a", storage.NodeSuspended), nil},
		"another node is offline":           {cluster(1).Is("d", storage.NodeOffline), nil},
		"the primary is offline":            {cluster(1).Is("a", storage.NodeOffline), []string{"b"}},
		"the primary's worker is not Ready": {cluster(1).With("a", workerDown), []string{"b"}},
		"the standby is dead itself":        {cluster(1).Is("a", storage.NodeOffline).With("b", workerDown), nil},
		"a second standby takes over":       {cluster(2).Is("a", storage.NodeOffline), nil},
	} {
		var ids []string
		for _, node := range safety.SuspendedLastPaths(tc.state.State) {
			ids = append(ids, node.ID)
		}
		assert.Equal(t, tc.want, ids, name)
	}
}
