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
	remedy := "wait for it to end"
	if dead := deadNodes(state); len(dead) > 0 {
		remedy = fmt.Sprintf("it waits for %s, so bring that back, or relocate it with action migrate", prose.Names(dead))
	} else if !state.Cluster.Rebalancing {
		remedy = "the backend shows no work on it, so if this lasts, it has been cancelled already: ask simplyblock's support to start it again"
	}
	return []string{fmt.Sprintf("the data of a device of %s has yet to be rebuilt, and a shutdown would cancel the rebuild for good; %s",
		prose.Names(owners), remedy)}
}

// rebuildBlockers holds an outage for a rebuild, unless the rebuild is itself waiting for the outage's nodes to come back.
func rebuildBlockers(state *storage.State, outage Outage, loss loss) []string {
	serving := func(id string) bool { return loss.nodes[id].Serving() }
	if !slices.ContainsFunc(outage.Nodes, serving) || halfStopped(outage, loss) {
		return nil
	}
	return RebuildBlockers(state)
}
