package node

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/internal/storage"
)

// seeker is a StorageNode that does not know its UUID yet.
type seeker struct {
	ip string
	// index is its slot, of the slots that its worker has.
	index, slots int
	// former are removed nodes that it must not take.
	former []string
	// siblings are the slots of the same worker that do know theirs.
	siblings []int
}

// match finds a seeker's node. The backend does not show slots, but numbers a worker's RPC ports in
// their order. It also keeps every removed node, so that a worker can have more records than slots;
// the oldest removed ones are then history.
func match(s seeker, nodes []storage.Node, claimed sets.Set[string]) (storage.Node, bool) {
	var candidates []storage.Node
	for _, node := range nodes {
		if s.ip != "" && node.Host == s.ip && !claimed.Has(node.ID) && !slices.Contains(s.former, node.ID) {
			candidates = append(candidates, node)
		}
	}
	slices.SortFunc(candidates, func(a, b storage.Node) int { return cmp.Compare(a.RPCPort, b.RPCPort) })
	surplus := len(candidates) - (s.slots - len(s.siblings))
	candidates = slices.DeleteFunc(candidates, func(node storage.Node) bool {
		if node.Status != storage.NodeRemoved {
			return false
		}
		surplus--
		return surplus >= 0
	})
	position := s.index
	for _, sibling := range s.siblings {
		if sibling < s.index {
			position--
		}
	}
	if position < 0 || position >= len(candidates) {
		return storage.Node{}, false
	}
	return candidates[position], true
}
