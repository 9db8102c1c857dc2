// Package queue decides which volume migrations may start. All of a cluster's migrations share
// it, whoever asked for them.
package queue

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Priority orders migrations. Lower goes first.
type Priority int

// The priorities.
const (
	Evacuation Priority = iota
	Requested
	Optimisation
)

// Migration is a volume migration that has not finished.
type Migration struct {
	ID             string
	PV, Subsystem  string
	Source, Target string
	Priority       Priority
	// Admitted migrations keep their place. Ready ones wait only for one.
	Admitted, Ready bool
}

// Limits bound the migrations that run at once.
type Limits struct {
	Cluster int
	// Node counts the migrations that have the node as source or as target.
	Node int
	// Free holds the nodes' free subsystem slots, where they are known.
	Free map[string]int
}

// Admit returns the IDs of the migrations that may start, given all migrations in the order of their
// creation. One subsystem's migrations run one at a time and in that order, so that the last request wins.
func Admit(migrations []Migration, limits Limits) []string {
	running, perNode, arriving := 0, map[string]int{}, map[string]int{}
	take := func(migration Migration) {
		running++
		perNode[migration.Source]++
		perNode[migration.Target]++
		arriving[migration.Target]++
	}
	for _, migration := range migrations {
		if migration.Admitted {
			take(migration)
		}
	}
	var admitted []string
	for _, migration := range candidates(migrations) {
		free, known := limits.Free[migration.Target]
		fits := !known || arriving[migration.Target] < free || migration.Source == migration.Target
		if fits && running < limits.Cluster && perNode[migration.Source] < limits.Node && perNode[migration.Target] < limits.Node {
			take(migration)
			admitted = append(admitted, migration.ID)
		}
	}
	return admitted
}

// candidates returns the ready migrations that are next for their subsystem, most urgent first.
func candidates(migrations []Migration) []Migration {
	pvs, subsystems := sets.New[string](), sets.New[string]()
	for _, migration := range migrations {
		if migration.Admitted {
			subsystems.Insert(migration.Subsystem)
		}
	}
	var next []Migration
	for _, migration := range migrations {
		if migration.Ready && !migration.Admitted && !pvs.Has(migration.PV) && !subsystems.Has(migration.Subsystem) {
			next = append(next, migration)
		}
		pvs.Insert(migration.PV)
		subsystems.Insert(migration.Subsystem)
	}
	slices.SortStableFunc(next, func(a, b Migration) int { return cmp.Compare(a.Priority, b.Priority) })
	return next
}
