package safety

import (
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

// RebuildBlockers says why no serving node may be shut down while the data of a written-off device is being rebuilt.
// A shutdown cancels that node's share of the rebuild, and the backend never starts it again. The state must have the devices.
func RebuildBlockers(state *storage.State) []string {
	failed := func(d storage.Device) bool { return d.Status == storage.DeviceFailed }
	owners := state.NodesWhere(func(n storage.Node) bool { return slices.ContainsFunc(n.Devices, failed) })
	if len(owners) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the data of a device of %s has yet to be rebuilt, and a shutdown would cancel the rebuild for good; %s",
		prose.Names(owners), rebuildRemedy(state))}
}

func rebuildRemedy(state *storage.State) string {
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

// rebuildBlockers holds an outage for a rebuild. Nodes that do not serve may be stopped: the rebuild waits for them,
// and a shutdown is the first step to starting or relocating them.
func rebuildBlockers(state *storage.State, outage Outage, loss loss) []string {
	if !slices.ContainsFunc(outage.Nodes, func(id string) bool { return loss.nodes[id].Serving() }) {
		return nil
	}
	return RebuildBlockers(state)
}
