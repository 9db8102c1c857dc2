package pool

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/storage"
)

// watched is a pool with one volume on nodes a and b, made a minute ago for the workers x and y.
type watched struct {
	tracker

	admitted []string
}

func newWatched() *watched {
	state := poolWith(storage.PoolLimits{}, storage.Volume{
		ID: "v", Name: "data", NQN: "nqn", PoolID: "id", NodeID: "a", HA: true, Ready: true,
		AllowedHosts: []string{"x", "y"},
	})
	created := map[string]time.Time{"v": state.ReadAt.Add(-time.Minute)}
	return &watched{tracker{state: state, pool: state.Pools[0], createdAt: created}, []string{"x", "y"}}
}

// replan lets a minute pass, and returns the lapses of a pool that then admits those workers.
func (w *watched) replan(admitted ...string) string {
	w.state.ReadAt = w.state.ReadAt.Add(time.Minute)
	for i := range w.state.Nodes {
		w.state.Nodes[i].Uptime += time.Minute
	}
	w.last, _ = w.track(w.admitted, admitted)
	w.admitted = admitted
	return strings.Join(lapses(w.last, w.state, admitted), "\n")
}

func TestARestartLosesTheKeysUntilEachWorkerIsAdmittedAgain(t *testing.T) {
	w := newWatched()
	assert.Empty(t, w.replan("x", "y"))
	w.state.Nodes[2].Uptime = 0
	assert.Empty(t, w.replan("x", "y"), "that node does not serve the volume")

	w.state.Nodes[1].Uptime = 0
	assert.Contains(t, w.replan("x", "y"), "NQN of x, y may need no key")
	w.replan("y")
	assert.Contains(t, w.replan("x", "y"), "NQN of y may need no key")
	w.replan("x")
	assert.Empty(t, w.replan("x", "y"))
	assert.Empty(t, w.replan("x", "y"))

	w.state.Nodes[0].Uptime = 0
	assert.Contains(t, w.replan("x", "y"), "NQN of x, y may need no key")
}

func TestARestartBeforeTheFirstLookCounts(t *testing.T) {
	w := newWatched()
	w.state.Nodes[0].Uptime = 0
	assert.Contains(t, w.replan("x", "y"), "may need no key")

	w = newWatched()
	w.createdAt = nil
	assert.Contains(t, w.replan("x", "y"), "may need no key", "a volume of unknown age")
}

func TestASubsystemThatMayAdmitAnyHostIsNamedUntilItGoes(t *testing.T) {
	for name, change := range map[string]func(*storage.State){
		"a move":        func(s *storage.State) { s.Volumes[0].NodeID = "b" },
		"a new standby": func(s *storage.State) { s.Nodes[0].SecondaryID = "c" },
		"no hosts":      func(s *storage.State) { s.Volumes[0].AllowedHosts = nil },
		"a stranger": func(s *storage.State) {
			s.Volumes = append(s.Volumes, storage.Volume{Name: "other", NQN: "nqn"})
		},
	} {
		w := newWatched()
		w.replan("x", "y")
		change(w.state)
		assert.Contains(t, w.replan("x", "y"), "Any host may be able to connect to data", name)
		w.state = newWatched().state
		assert.Contains(t, w.replan("x", "y"), "Any host", name)
		w.state.Volumes = nil
		assert.Empty(t, w.replan("x", "y"), name)
	}
}
