package ledger_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/disruption/queue"
	"github.com/ballast-storage/ballast/internal/storage"
)

// removing returns a world in which node a is being removed, with that many migrations.
func removing(migrations int) *world {
	w := newWorld(1).claim(v1alpha1.IntentRemove, "a")
	w.Finished = ledger.Finished{}
	for i := range migrations {
		w.migrate(fmt.Sprint(i), "a") // Its priority is the first, Evacuation.
	}
	return w
}

func (w *world) finish(name string) {
	w.Finished[types.UID(name)] = true
	w.Migrations = slices.DeleteFunc(w.Migrations, func(m ledger.Migration) bool { return m.Name == name })
}

// running names the migrations that the stored ledger lets run.
func (w *world) running() (names []string) {
	for _, entry := range ledger.Running(w.budget.Migrations, w.Limits, func(m v1alpha1.AdmittedMigration) bool { return w.Finished[m.UID] }) {
		names = append(names, entry.Name)
	}
	return names
}

func TestARemovalsNextMigrationStartsWithoutAWrite(t *testing.T) {
	w := removing(7)
	w.next()
	assert.Equal(t, []string{"0", "1", "2", "3"}, w.running())
	assert.Equal(t, 3, w.budget.QueuedMigrations)
	w.finish("2")
	assert.Equal(t, []string{"0", "1", "3", "4"}, w.running())
}

func TestOnlyARemovalsMigrationsStandInLine(t *testing.T) {
	w := removing(7)
	w.Requests = nil
	assert.Equal(t, outcome{admitted: "0123"}, w.next())

	w = removing(7)
	w.Migrations[5].Priority = queue.Requested
	assert.Equal(t, outcome{granted: "a", admitted: "012346"}, w.next())
}

func TestTheLinePausesWithTheQueue(t *testing.T) {
	w := removing(5)
	w.next()
	assert.Empty(t, ledger.LinePaused(w.budget, "4", w.State))
	w.Cluster.Status = storage.ClusterDegraded
	assert.Contains(t, ledger.LinePaused(w.budget, "4", w.State), "the cluster is degraded")
	assert.Empty(t, ledger.LinePaused(w.budget, "0", w.State), "it was admitted to start at once")
}

func TestAStopWaitsForTheMigrationsInLine(t *testing.T) {
	w := removing(5)
	w.next()
	for _, name := range w.running() {
		w.finish(name)
	}
	w.Requests = nil
	w.claim(v1alpha1.IntentStop, "c").next()
	assert.Contains(t, fmt.Sprint(w.budget.Claims[0].Blockers), "under way (4)")
}

func TestRoutine(t *testing.T) {
	for name, tc := range map[string]struct {
		change  func(*world)
		routine bool
	}{
		"nothing changes":      {func(*world) {}, false},
		"the line moves on":    {func(w *world) { w.finish("0") }, true},
		"the line grows":       {func(w *world) { w.migrate("late", "a") }, true},
		"the queue grows":      {func(w *world) { w.migrate("other", "b") }, true},
		"a place is given up":  {func(w *world) { w.Migrations[5].Ready = false }, false},
		"the removal has gone": {func(w *world) { w.finish("0"); w.Requests = nil }, false},
		"a newcomer could start": {func(w *world) {
			w.finish("0")
			w.finish("1")
			w.finish("2")
			w.migrate("late", "a").migrate("later", "a")
		}, false},
		"the last has ended": {func(w *world) {
			for i := range 6 {
				w.finish(fmt.Sprint(i))
			}
			w.migrate("other", "b")
		}, false},
	} {
		w := removing(6)
		w.next()
		last := w.budget
		tc.change(w)
		w.next()
		assert.Equal(t, tc.routine, ledger.Routine(last, w.budget, w.Finished), name)
	}
}

// Migrations start, end, step out of the queue and come back in any order, and the ledger is written now and then.
func TestTheLineKeepsTheLimitsAndEmpties(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		w := removing(1 + random.IntN(70))
		w.Limits = queue.Limits{Cluster: 1 + random.IntN(6), Node: 1 + random.IntN(6)}
		begun := sets.New[string]()
		for step := 0; len(w.Migrations) > 0; step++ {
			require.Less(t, step, 100_000, "seed %d: the line is stuck", seed)
			switch m := &w.Migrations[random.IntN(len(w.Migrations))]; {
			case random.IntN(20) == 0:
				w.next()
			case m.Admitted:
				begun.Delete(m.Name)
				w.finish(m.Name)
			case !m.Ready || random.IntN(30) == 0:
				m.Ready = !m.Ready
			case slices.Contains(w.running(), m.Name):
				m.Admitted = true
				begun.Insert(m.Name)
			}
			require.LessOrEqual(t, begun.Len(), min(w.Limits.Cluster, w.Limits.Node), "seed %d", seed)
		}
	}
}
