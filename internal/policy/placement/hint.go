package placement

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/internal/storage"
)

// newVolumeLoad is the latency deviation, in percent, that a volume is taken to add until a probe
// has seen it.
const newVolumeLoad = 25

// Hint picks the node for a new volume: the least loaded of those that are healthy, measured and
// have room. deviations holds the measured nodes' latency above their baselines, in percent, and
// promised the number of volumes sent to each that its measurement does not show yet.
func Hint(state *storage.State, deviations map[string]float64, promised map[string]int) (storage.Node, bool) {
	room := NewRoom(state)
	nodes := state.NodesWhere(func(n storage.Node) bool {
		_, measured := deviations[n.ID]
		return measured && n.Healthy && CanReceive(n) && room.Free(n) > promised[n.ID]
	})
	if len(nodes) == 0 {
		return storage.Node{}, false
	}
	load := func(n storage.Node) float64 { return deviations[n.ID] + newVolumeLoad*float64(promised[n.ID]) }
	return slices.MinFunc(nodes, func(a, b storage.Node) int {
		return cmp.Or(cmp.Compare(load(a), load(b)), cmp.Compare(room.fullness(a), room.fullness(b)))
	}), true
}

// Unavailable returns the nodes that cannot take a new volume now, by UUID, each with the reason.
func Unavailable(state *storage.State) map[string]string {
	room, reasons := NewRoom(state), map[string]string{}
	for _, node := range state.Nodes {
		switch {
		case node.Status != storage.NodeOnline:
			reasons[node.ID] = fmt.Sprintf("%s is %s", node, node.Status)
		case !CanReceive(node):
			reasons[node.ID] = fmt.Sprintf("%s has not joined the cluster yet", node)
		case room.Free(node) == 0:
			reasons[node.ID] = fmt.Sprintf("%s already serves its limit of %d subsystems", node, node.MaxSubsystems)
		}
	}
	return reasons
}
