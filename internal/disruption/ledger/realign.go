package ledger

import (
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

const realigning = "a data realignment is starting"

// Moved counts the volumes that were moved by the migrations which the next ledger drops. The count is stored in the same write, so
// each counts once. For a migration that was deleted before anyone saw its end, the cluster state tells.
func Moved(last, next v1alpha1.Budget, state *storage.State, in Input) int64 {
	var count int64
	for _, entry := range last.Migrations {
		if Admits(next, entry.UID) {
			continue
		}
		moved, ended := in.Finished[entry.UID]
		if !ended && !slices.ContainsFunc(in.Migrations, func(m Migration) bool { return m.ID == string(entry.UID) }) {
			moved = entry.Source != entry.Target && mayHaveArrived(entry, state)
		}
		if moved {
			count++
		}
	}
	return count
}

// mayHaveArrived reports whether the volume is on its target. It says yes without cluster state, since a needless realignment is better
// than a missed one.
func mayHaveArrived(entry v1alpha1.AdmittedMigration, state *storage.State) bool {
	if state == nil {
		return true
	}
	volume, _ := state.Volume(entry.Volume)
	return volume.NodeID == entry.Target
}

// MayRealign says why a data realignment must not start now.
func MayRealign(budget v1alpha1.Budget, state *storage.State) []string {
	var blockers []string
	for _, claim := range budget.Claims {
		if Engaged(claim) {
			blockers = append(blockers, fmt.Sprintf("%s is at work on %s; wait for it", claim.Holder, nodeNames(state, claim.Nodes)))
		}
	}
	if len(budget.Migrations) > 0 {
		blockers = append(blockers, "volume migrations are under way; wait for them")
	}
	if nodes := resyncing(budget); len(nodes) > 0 {
		blockers = append(blockers, nodeNames(state, nodes)+" must first be back in sync")
	}
	// The backend would keep the work open until they are back, and refuse migrations meanwhile.
	if away := state.NodesWhere(storage.Node.Away); len(away) > 0 {
		blockers = append(blockers, fmt.Sprintf("not every node is online; bring back %s", prose.Names(away)))
	}
	if newcomers := state.Newcomers(); len(newcomers) > 0 {
		blockers = append(blockers, fmt.Sprintf("the cluster has not taken in %s yet; wait for it", prose.Names(newcomers)))
	}
	switch {
	case state.ClusterUnreadable:
		blockers = append(blockers, "the backend does not report the cluster's state, as during a node removal; wait for it")
	case !state.Cluster.Whole():
		blockers = append(blockers, fmt.Sprintf("the cluster is %s; wait until it is active", state.Cluster.Status))
	case state.Cluster.Rebalancing && len(blockers) == 0:
		blockers = append(blockers, "the backend is still rebalancing, and would ignore the request; wait for it")
	}
	return blockers
}
