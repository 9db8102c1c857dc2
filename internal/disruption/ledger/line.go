package ledger

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/queue"
	"github.com/ballast-storage/ballast/internal/storage"
)

// lineLength is how many of a removal's migrations get a place beyond the limits. Each starts by itself when one before it ends, so
// a handover waits for no write of the ledger. For safety they all count as running.
const lineLength = 48

// Running returns the entries whose migrations may use the backend now. ended tells which have ended since the ledger was written.
// It may be late to say so, which only makes others wait.
func Running(
	entries []v1alpha1.AdmittedMigration, limits queue.Limits, ended func(v1alpha1.AdmittedMigration) bool,
) []v1alpha1.AdmittedMigration {
	open := slices.DeleteFunc(slices.Clone(entries), ended)
	advanceLine(open, limits)
	return slices.DeleteFunc(open, func(entry v1alpha1.AdmittedMigration) bool { return entry.InLine })
}

// advanceLine takes the entries out of the line that are within the limits, counting every entry before them.
func advanceLine(entries []v1alpha1.AdmittedMigration, limits queue.Limits) {
	perNode := map[string]int{}
	for position := range entries {
		entry := &entries[position]
		if position < limits.Cluster && perNode[entry.Source] < limits.Node && perNode[entry.Target] < limits.Node {
			entry.InLine = false
		}
		perNode[entry.Source]++
		perNode[entry.Target]++
	}
}

// LinePaused says why a migration that stands in line must give its place up, or returns "". The ledger cannot take it away, since
// the migration may be starting at that moment.
func LinePaused(budget v1alpha1.Budget, migration types.UID, state *storage.State) string {
	i := slices.IndexFunc(budget.Migrations, func(m v1alpha1.AdmittedMigration) bool { return m.UID == migration && m.InLine })
	if i < 0 {
		return ""
	}
	if reason, evacuating := pause(budget, state); !slices.Contains(evacuating, budget.Migrations[i].Source) {
		return reason
	}
	return ""
}

// Routine reports whether a change of the ledger lets nobody act sooner: it only recounts the queue, or moves the line on. It must be
// stored at some time, but not at once.
func Routine(last, next v1alpha1.Budget, finished Finished) bool {
	if equality.Semantic.DeepEqual(last, next) {
		return false
	}
	if !slices.Equal(last.Migrations, next.Migrations) {
		letsStart := func(m v1alpha1.AdmittedMigration) bool { return !m.InLine && !Admits(last, m.UID) }
		withdrawn := func(m v1alpha1.AdmittedMigration) bool { return !Admits(next, m.UID) && !finished.has(m.UID) }
		if !Removing(next) || len(next.Migrations) == 0 || slices.ContainsFunc(next.Migrations, letsStart) ||
			slices.ContainsFunc(last.Migrations, withdrawn) {
			return false
		}
	}
	last.Migrations, last.QueuedMigrations = next.Migrations, next.QueuedMigrations
	return equality.Semantic.DeepEqual(last, next)
}
