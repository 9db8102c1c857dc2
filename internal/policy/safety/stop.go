// Package safety decides, from one cluster state, which storage nodes may go down. Every answer is a
// list of blockers for people, each with its remedy. An empty list means yes.
package safety

import (
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Outage is a proposal to take nodes down, with what the cluster state alone does not show.
type Outage struct {
	Nodes []string
	// Granted are the nodes that others may take down at any moment.
	Granted []string
	// Resyncing are the nodes that are up, but not yet back in sync.
	Resyncing []string
	// UnknownResync means that a rebalance may be bringing other nodes than those back in sync.
	UnknownResync bool
	// Drained are the nodes that drains have stopped, which changes only the remedy.
	Drained []string
	// Connected maps nodes to the hosts that the users of their volumes hold paths to. A node
	// that it leaves out has had no change of paths.
	Connected map[string][]string
	// Force means that the shutdown will skip the backend's own checks.
	Force bool
	// Removal means that the nodes leave for good. The backend removes no node that has a task open.
	Removal bool
	// ExcuseMigrations overlooks running volume migrations, which the caller will wait out.
	ExcuseMigrations bool
}

// MayStop says why the outage must wait.
func MayStop(state *storage.State, outage Outage) []string {
	if state.ClusterUnreadable {
		return []string{"the backend does not report the cluster's state, as during a node removal; wait for it to end"}
	}
	for _, id := range outage.Nodes {
		if _, ok := state.Node(id); !ok {
			return []string{fmt.Sprintf("the backend does not list node %s; check that it belongs to this cluster", id)}
		}
	}
	if state.NeverActivated() {
		return nil // A cluster that was never activated holds no data.
	}
	loss := assess(state, outage)
	return slices.Concat(clusterBlockers(state, loss), RevivedBlockers(state), newcomerBlockers(state, outage.Nodes), loss.dataBlockers(),
		loss.pathBlockers(), rebalanceBlockers(state, outage, loss), suspendedBlockers(state, outage), NoVolumesBlockers(state))
}

// NoVolumesBlockers doubts a backend that knows no volume at all while PVs are bound. Every rule about volumes would pass on that.
func NoVolumesBlockers(state *storage.State) []string {
	if len(state.Volumes) > 0 || len(state.Vanished) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the backend knows no volumes, although PVs are bound (%s); check the control plane, "+
		"or delete those PVs if their volumes are really gone", prose.List(state.Vanished))}
}

// Stranded returns the volumes to which no node offers a path, by the backend's own account.
func Stranded(state *storage.State) []storage.Volume {
	loss := assess(state, Outage{})
	// A worker that is not Ready may have lost only its kubelet.
	for _, node := range state.NodesWhere(storage.Node.Serving) {
		loss.down.Delete(node.ID)
	}
	paths := loss.pathCounter()
	return state.VolumesWhere(func(v storage.Volume) bool { return !v.Deleting && paths(v) == 0 })
}

// MaySuspend says why a node must not be suspended yet. The backend does not fail over to a
// suspended node, so it must not be the last path of a volume whose primary is away, or is at an
// address that the volume's users have yet to connect. Nor does an expansion begin while a node is
// suspended. Of the outage, only Granted and Connected count.
func MaySuspend(state *storage.State, node string, outage Outage) []string {
	if joining := newcomerBlockers(state, []string{node}); len(joining) > 0 {
		return joining
	}
	before := assess(state, Outage{Granted: outage.Granted})
	after := assess(state, Outage{Granted: outage.Granted})
	suspended := after.nodes[node]
	suspended.Status = storage.NodeSuspended
	after.nodes[node] = suspended

	cut := state.VolumesWhere(func(v storage.Volume) bool { return before.paths(v) > 0 && after.paths(v) == 0 })
	if len(cut) > 0 {
		return []string{fmt.Sprintf("%s is the last path to %s; wait until their own node is back", state.NodeName(node), prose.Names(cut))}
	}
	confirmed := after
	confirmed.connected = outage.Connected
	return unconnectedBlockers(state.VolumesWhere(func(v storage.Volume) bool {
		return after.paths(v) < before.paths(v) && confirmed.paths(v) == 0
	}))
}

func clusterBlockers(state *storage.State, loss loss) []string {
	var blockers []string
	switch cluster := state.Cluster; {
	case cluster.Whole():
	case cluster.Status != storage.ClusterDegraded:
		blockers = append(blockers, fmt.Sprintf("the cluster is %s; wait until it is active", cluster.Status))
	case !loss.alreadyImpaired:
		blockers = append(blockers, "the cluster is degraded although all nodes are up, as during a journal copy; wait until it is active")
	}
	if unlisted := state.NodesWhere(func(n storage.Node) bool { return n.DevicesUnreadable && !loss.down.Has(n.ID) }); len(unlisted) > 0 {
		blockers = append(blockers, fmt.Sprintf("the backend does not list the devices of %s; wait until it does", prose.Names(unlisted)))
	}
	return blockers
}

// MigrationBlockers names the migrations that make the backend drop any shutdown, even a forced one.
func MigrationBlockers(state *storage.State) []string {
	if moving := state.VolumesWhere(func(v storage.Volume) bool { return v.Migrating }); len(moving) > 0 {
		return []string{fmt.Sprintf("the backend drops shutdowns while volumes migrate (%s); wait for them", prose.Names(moving))}
	}
	return nil
}

// Warnings name the risks of an outage that MayStop allows.
func Warnings(state *storage.State, nodes []string) []string {
	var warnings []string
	if dead := slices.DeleteFunc(deadNodes(state), func(n storage.Node) bool { return slices.Contains(nodes, n.ID) }); len(dead) > 0 {
		warnings = append(warnings, fmt.Sprintf("the resync afterwards will wait for %s, which is down; "+
			"bring it back, or relocate it with action migrate", prose.Names(dead)))
	}
	silent := state.NodesWhere(func(n storage.Node) bool {
		return slices.Contains(nodes, n.ID) && !n.Serving() && n.Status != storage.NodeOffline
	})
	if owners := awaitingRebuild(state); len(owners) > 0 && len(silent) > 0 {
		warnings = append(warnings, fmt.Sprintf("the data of a device of %s has yet to be rebuilt, and the shutdown of %s cancels its share "+
			"of that for good; if its worker can come back, wait for it instead", prose.Names(owners), prose.Names(silent)))
	}
	return warnings
}

func deadNodes(state *storage.State) []storage.Node {
	return state.NodesWhere(storage.Node.Dead)
}

// Rebalancing is the blocker of what waits for a rebalance.
const Rebalancing = "the cluster is rebalancing; wait for it to end"

func rebalanceBlockers(state *storage.State, outage Outage, loss loss) []string {
	if moving := MigrationBlockers(state); len(moving) > 0 && !outage.ExcuseMigrations {
		return moving
	}
	// A node that does not serve may be stopped: the rebuild waits for it, and a shutdown is the first step to starting or relocating it.
	stopsServing := slices.ContainsFunc(outage.Nodes, func(id string) bool { return loss.nodes[id].Serving() })
	if rebuilding := rebuildBlockers(state); stopsServing && len(rebuilding) > 0 {
		return rebuilding
	}
	// Running migrations raise the flag too.
	if !state.Cluster.Rebalancing || outage.ExcuseMigrations || mayOverlapResync(state, outage, loss) || halfStopped(outage, loss) {
		return nil
	}
	blocker := Rebalancing
	if dead := deadNodes(state); len(dead) > 0 {
		blocker = fmt.Sprintf("the cluster is rebalancing, which can wait for ever on %s; bring it back, or relocate it with action migrate",
			prose.Names(dead))
	}
	return []string{blocker}
}

// halfStopped reports whether each host of the outage has one of the outage's nodes offline already. A
// resync that began since waits for that node, so the rest of the host must not wait for the resync.
// A rebalance that no known resync explains is not excused: some host may be behind without counting as out.
func halfStopped(outage Outage, loss loss) bool {
	begun := func(id string) bool {
		return slices.ContainsFunc(outage.Nodes, func(other string) bool {
			return loss.nodes[other].Status == storage.NodeOffline && loss.nodes[other].Host == loss.nodes[id].Host
		})
	}
	return len(outage.Resyncing) > 0 && !outage.UnknownResync && NeedsForce(loss.state) &&
		!slices.ContainsFunc(outage.Nodes, func(id string) bool { return !begun(id) })
}

// mayOverlapResync reports whether a stop may overlap a resync. That is so with two parities, when the rebalance is explained by hosts
// that are already counted as lost, and the backend has a node to spare for it. A removal never may.
func mayOverlapResync(state *storage.State, outage Outage, loss loss) bool {
	cluster := state.Cluster
	spare := len(state.Members()) - (cluster.Data + cluster.Parity)
	return cluster.Parity > 1 && !outage.Removal && loss.alreadyImpaired && !outage.UnknownResync &&
		spare > len(othersAway(state, outage.Nodes...))
}

// suspendedBlockers names suspended nodes where they alone make the backend refuse.
func suspendedBlockers(state *storage.State, outage Outage) []string {
	away := othersAway(state, outage.Nodes...)
	if outage.Force || !countRefuses(state, len(away)) || NeedsForce(state, outage.Nodes...) {
		return nil
	}
	suspended := slices.DeleteFunc(away, func(n storage.Node) bool { return !n.Serving() })
	return []string{fmt.Sprintf("the backend counts suspended nodes as away (%s); resume them first", prose.Names(suspended))}
}

// NeedsForce reports whether the backend would refuse to stop the nodes only because it counts
// nodes where the budget counts hosts and failure domains. Ask MayStop first.
func NeedsForce(state *storage.State, nodes ...string) bool {
	return countRefuses(state, len(slices.DeleteFunc(othersAway(state, nodes...), storage.Node.Serving)))
}

func countRefuses(state *storage.State, away int) bool {
	return state.Cluster.HA && state.Cluster.Parity > 0 && away >= state.Cluster.Parity
}

func othersAway(state *storage.State, except ...string) []storage.Node {
	return state.NodesWhere(func(n storage.Node) bool { return n.Away() && !slices.Contains(except, n.ID) })
}
