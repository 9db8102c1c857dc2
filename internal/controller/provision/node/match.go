package node

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/internal/storage"
)

// unmatched is a StorageNode that does not know its UUID yet.
type unmatched struct {
	ip string
	// index is its slot, of the slots that its worker has.
	index, slots int
	// former are removed nodes that it must not take.
	former []string
	// siblings are the slots of the same worker that do know theirs.
	siblings []int
}

// match finds an unmatched StorageNode's node. The backend does not show slots, but numbers a worker's RPC ports in
// their order. It also keeps every removed node, so that a worker can have more records than slots;
// the oldest removed ones are then history.
func match(slot unmatched, nodes []storage.Node, taken sets.Set[string]) (storage.Node, bool) {
	var candidates []storage.Node
	for _, node := range nodes {
		if slot.ip != "" && node.Host == slot.ip && !taken.Has(node.ID) && !slices.Contains(slot.former, node.ID) {
			candidates = append(candidates, node)
		}
	}
	slices.SortFunc(candidates, func(a, b storage.Node) int { return cmp.Compare(a.RPCPort, b.RPCPort) })
	surplus := len(candidates) - (slot.slots - len(slot.siblings))
	candidates = slices.DeleteFunc(candidates, func(node storage.Node) bool {
		if node.Status != storage.NodeRemoved {
			return false
		}
		surplus--
		return surplus >= 0
	})
	position := slot.index
	for _, sibling := range slot.siblings {
		if sibling < slot.index {
			position--
		}
	}
	if position < 0 || position >= len(candidates) {
		return storage.Node{}, false
	}
	return candidates[position], true
}
