package drain

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func TestADrainThatHasStoppedEverythingIsNotAbandoned(t *testing.T) {
	for name, tc := range map[string]struct {
		second                         storage.NodeStatus
		requested, cordoned, abandoned bool
	}{
		"it is still asked for":     {second: storage.NodeOnline, requested: true, cordoned: true},
		"it fell silent halfway":    {second: storage.NodeOnline, cordoned: true, abandoned: true},
		"the last node is stopping": {second: storage.NodeInShutdown, cordoned: true},
		"no pod is left to evict":   {second: storage.NodeOffline, cordoned: true},
		"the worker was uncordoned": {second: storage.NodeOffline, abandoned: true},
	} {
		state := storagetest.Cluster(1, 1, "a1", "a2", "b", "c").Is("a1", storage.NodeOffline).Is("a2", tc.second).State
		d := &drain{WorkerDrain: &v1alpha1.WorkerDrain{}, all: &clusterDrains{}, requested: tc.requested}
		d.worker.Nodes = []string{"a1", "a2"}
		d.Cordoned = tc.cordoned
		assert.Equal(t, tc.abandoned, d.abandoned(state), name)
	}
}
