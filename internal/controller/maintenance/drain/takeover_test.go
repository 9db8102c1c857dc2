package drain

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
	"github.com/ballast-storage/ballast/internal/topology"
)

func TestAnInheritedDrainIsReleasedOnlyWhenItsNodesAreDown(t *testing.T) {
	const online, offline = storage.NodeOnline, storage.NodeOffline
	for name, tc := range map[string]struct {
		phase     v1alpha1.DrainPhase
		active    string
		a, b      storage.NodeStatus
		step      string
		disrupted []string
	}{
		"both are down":              {v1alpha1.DrainDraining, "", offline, offline, stepReleased, []string{"a", "b"}},
		"one has come back":          {v1alpha1.DrainDraining, "", offline, online, stepStopping, []string{"a"}},
		"a request does not show":    {v1alpha1.DrainShutdownCalled, "a", online, online, stepStopping, []string{"a"}},
		"the last is still stopping": {v1alpha1.DrainShutdownCalled, "b", offline, storage.NodeInShutdown, stepStopping, []string{"a", "b"}},
		"it failed halfway":          {"failed", "", offline, online, stepStopping, []string{"a"}},
		"they are being started":     {v1alpha1.DrainRestartCalled, "a", offline, offline, stepStarting, []string{"a", "b"}},
	} {
		t.Run(name, func(t *testing.T) {
			state := storagetest.Cluster(1, 1, "a", "b", "c").Is("a", tc.a).Is("b", tc.b).State
			drain := inheritedDrain(v1alpha1.DrainCoordination{Phase: tc.phase, ActiveNodeUUID: tc.active},
				topology.Worker{Nodes: []string{"a", "b"}}, state)
			assert.Equal(t, tc.step, drain.Step)
			assert.Equal(t, tc.disrupted, drain.Disrupted)
			assert.Equal(t, tc.active != "", drain.Call != nil)
		})
	}
}
