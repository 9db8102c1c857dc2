package observer

import (
	"time"

	"github.com/ballast-storage/ballast/internal/storage"
)

const (
	// shorterThanARestart is far less than a storage node takes to stop and to start again.
	shorterThanARestart = 10 * time.Second
	// longestUnseen covers the pause between two idle polls. To be out unseen, a node would have to be suspended again within it.
	longestUnseen = time.Minute
)

// markSuspensions sets OnlySuspended. gap runs from the start of the previous read to the answer of this one.
func markSuspensions(state, previous *storage.State, gap time.Duration) {
	before := make(map[string]*storage.Node, len(previous.Nodes))
	for i := range previous.Nodes {
		before[previous.Nodes[i].ID] = &previous.Nodes[i]
	}
	for i := range state.Nodes {
		node := &state.Nodes[i]
		if old := before[node.ID]; old != nil && node.Serving() {
			node.OnlySuspended = onlySuspended(*old, *node, gap)
		}
	}
}

// onlySuspended says no wherever an outage could have fallen between the two reads.
func onlySuspended(old, node storage.Node, gap time.Duration) bool {
	switch {
	case old.Status == storage.NodeOnline && node.Status == storage.NodeSuspended:
		return gap < shorterThanARestart
	case !old.OnlySuspended:
		return false
	case node.Status == storage.NodeSuspended:
		return gap < longestUnseen
	case old.Status == storage.NodeSuspended:
		return gap < shorterThanARestart
	}
	return node.Uptime >= old.Uptime && node.Uptime+storage.UptimeError >= gap
}
