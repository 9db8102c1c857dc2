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

// Move is a migration that has not finished.
type Move struct {
	ID             string
	PV, Subsystem  string
	Source, Target string
	Priority       Priority
	// Admitted moves keep their place. Ready ones wait only for one.
	Admitted, Ready bool
}

// Limits bound the moves that run at once.
type Limits struct {
	Cluster int
	// Node counts the moves that have the node as source or as target.
	Node int
	// Free holds the nodes' free subsystem slots, where they are known.
	Free map[string]int
}

// Admit returns the IDs of the moves that may start, given all moves in the order of their
// creation. One subsystem's moves run one at a time and in that order, so that the last request wins.
func Admit(moves []Move, limits Limits) []string {
	running, perNode, arriving := 0, map[string]int{}, map[string]int{}
	take := func(move Move) {
		running++
		perNode[move.Source]++
		perNode[move.Target]++
		arriving[move.Target]++
	}
	for _, move := range moves {
		if move.Admitted {
			take(move)
		}
	}
	var admitted []string
	for _, move := range candidates(moves) {
		free, known := limits.Free[move.Target]
		fits := !known || arriving[move.Target] < free || move.Source == move.Target
		if fits && running < limits.Cluster && perNode[move.Source] < limits.Node && perNode[move.Target] < limits.Node {
			take(move)
			admitted = append(admitted, move.ID)
		}
	}
	return admitted
}

// candidates returns the ready moves that are next for their subsystem, most urgent first.
func candidates(moves []Move) []Move {
	pvs, subsystems := sets.New[string](), sets.New[string]()
	for _, move := range moves {
		if move.Admitted {
			subsystems.Insert(move.Subsystem)
		}
	}
	var next []Move
	for _, move := range moves {
		if move.Ready && !move.Admitted && !pvs.Has(move.PV) && !subsystems.Has(move.Subsystem) {
			next = append(next, move)
		}
		pvs.Insert(move.PV)
		subsystems.Insert(move.Subsystem)
	}
	slices.SortStableFunc(next, func(a, b Move) int { return cmp.Compare(a.Priority, b.Priority) })
	return next
}
