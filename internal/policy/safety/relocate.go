package safety

import (
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/internal/storage"
)

// MayRelocate says why a node that is down must not start on another host. That costs nothing,
// unless it leaves a dead sibling behind: the backend then counts two hosts as out instead of one.
func MayRelocate(state *storage.State, node, host string) []string {
	moved := *state
	moved.Nodes = slices.Clone(state.Nodes)
	for i := range moved.Nodes {
		if moved.Nodes[i].ID == node {
			moved.Nodes[i].Host = host
		}
	}
	outage := Outage{Nodes: []string{node}}
	holds := func(l loss) bool { return l.covered(state.Cluster.Parity) && !l.monitorSuspends() }
	if after := assess(&moved, outage); holds(assess(state, outage)) && !holds(after) {
		return []string{
			fmt.Sprintf("another node of its worker is out too, so %d hosts would be out until both have moved, which %d+%d does not cover: "+
				"the backend would suspend the cluster, and interrupt every volume", len(after.hosts), state.Cluster.Data, state.Cluster.Parity),
		}
	}
	return nil
}

// MustLeaveAlive reports whether a worker's nodes could not be relocated without an outage once all of them are down.
func MustLeaveAlive(state *storage.State, nodes []string) bool {
	stopped := *state
	stopped.Nodes = slices.Clone(state.Nodes)
	for i := range stopped.Nodes {
		if slices.Contains(nodes, stopped.Nodes[i].ID) {
			stopped.Nodes[i].Status = storage.NodeOffline
		}
	}
	return len(nodes) > 1 && len(MayRelocate(&stopped, nodes[0], "a spare")) > 0
}
