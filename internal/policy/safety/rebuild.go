package safety

import (
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

// ClusterStopRebuildBlockers says why a stop of all nodes must wait for a rebuild, or for proof that there is none. The state must
// have the devices.
func ClusterStopRebuildBlockers(state *storage.State) []string {
	var blockers []string
	unlisted := state.NodesWhere(func(n storage.Node) bool {
		return n.DevicesUnreadable && (n.Serving() || n.Status == storage.NodeRemoved)
	})
	if len(unlisted) > 0 {
		blockers = append(blockers, fmt.Sprintf("the backend does not list the devices of %s, so a rebuild could go unseen; wait until it does",
			prose.Names(unlisted)))
	}
	return append(blockers, rebuildBlockers(state)...)
}

// Rebuilding reports whether the data of some device has yet to be rebuilt.
func Rebuilding(state *storage.State) bool { return len(awaitingRebuild(state)) > 0 }

// HoldsUpRebuild reports whether a rebuild waits for the node to be resumed.
func HoldsUpRebuild(state *storage.State, node storage.Node) bool {
	return node.Status == storage.NodeSuspended && node.Serving() && Rebuilding(state)
}

// awaitingRebuild returns the nodes that have a written-off device whose data has yet to be rebuilt.
func awaitingRebuild(state *storage.State) []storage.Node {
	failed := func(d storage.Device) bool { return d.Status == storage.DeviceFailed }
	return state.NodesWhere(func(n storage.Node) bool { return slices.ContainsFunc(n.Devices, failed) })
}

// rebuildBlockers says why no serving node may be shut down during a rebuild. A shutdown cancels that node's share of it,
// and the backend never starts it again.
func rebuildBlockers(state *storage.State) []string {
	owners := awaitingRebuild(state)
	if len(owners) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the data of a device of %s has yet to be rebuilt, and a shutdown would cancel the rebuild for good; %s",
		prose.Names(owners), RebuildRemedy(state))}
}

// RebuildRemedy says what a rebuild waits for.
func RebuildRemedy(state *storage.State) string {
	suspended := state.NodesWhere(func(n storage.Node) bool { return n.Status == storage.NodeSuspended })
	switch dead := deadNodes(state); {
	case len(dead) > 0:
		return fmt.Sprintf("it waits for %s, so bring that back (end any drain that holds it), or relocate it with action migrate",
			prose.Names(dead))
	case len(suspended) > 0:
		return fmt.Sprintf("it waits for suspended nodes (%s), so resume them", prose.Names(suspended))
	case !state.Cluster.Rebalancing:
		return "the backend shows no work on it, so if this lasts, it has been cancelled already: " +
			"ask simplyblock's support to start it again, or go on with an override"
	}
	return "wait for it to end"
}
