package paths

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

// batchWindow is the longest that the checks of new mounts wait for further migrations to end.
const batchWindow = 10 * time.Second

// batches holds since when each cluster's checks have been put off. Putting them off lets the mounts of volumes that
// migrate together share their Jobs, one for each node and worker.
//
// The wait costs no safety: a migration has already connected its own paths, and the last check before a node stops
// counts no mount that is missing from the stored routes.
type batches map[types.NamespacedName]time.Time

// delay returns how much longer the cluster's checks may be put off, or zero if they are due.
func (b batches) delay(cluster types.NamespacedName, next routePlan, migrating bool, now time.Time) time.Duration {
	if !migrating || !next.changed || next.rerouted || len(next.jobs) > 0 {
		delete(b, cluster)
		return 0
	}
	if b[cluster].IsZero() {
		b[cluster] = now
	}
	return max(b[cluster].Add(batchWindow).Sub(now), 0)
}

// manyToCome reports whether enough volumes are about to arrive at other nodes to wait for them. The last few are not worth it,
// since a removal waits for these checks, and they can run while those few are copied.
func manyToCome(budget v1alpha1.Budget, state *storage.State, next routePlan) bool {
	const duePerAwaited = 32
	due := 0
	for _, w := range next.pending {
		due += len(w.due)
	}
	toCome := len(state.VolumesWhere(func(v storage.Volume) bool { return v.Migrating }))
	return max(toCome, yetToArrive(budget, state))*duePerAwaited > due
}

// yetToArrive counts the migrations of a queue that is moving. The ledger may still list some whose volumes have arrived.
func yetToArrive(budget v1alpha1.Budget, state *storage.State) int {
	if len(budget.Migrations) == 0 {
		return 0
	}
	count := budget.QueuedMigrations
	for _, entry := range budget.Migrations {
		if !entry.InLine {
			count++
		}
		if volume, _ := state.Volume(entry.Volume); volume.NodeID == entry.Target {
			count--
		}
	}
	return count
}
