package observer

import (
	"time"

	"github.com/ballast-storage/ballast/internal/storage"
)

// shorterThanARestart is far less than a storage node takes to stop and to start again.
const shorterThanARestart = 10 * time.Second

// markResumed tells a resume from a restart. The backend begins a new uptime after both, so only two reads in close succession show
// which it was.
func markResumed(state, previous *storage.State) {
	unbroken := state.ReadAt.Sub(previous.ReadAt) < shorterThanARestart
	for _, old := range previous.NodesWhere(func(n storage.Node) bool { return n.Resumed || n.Status == storage.NodeSuspended }) {
		for i := range state.Nodes {
			if node := &state.Nodes[i]; node.ID == old.ID && node.Status == storage.NodeOnline && old.Serving() {
				node.Resumed = unbroken || old.Resumed && !state.OnlineAfter(*node, previous.ReadAt)
			}
		}
	}
}
