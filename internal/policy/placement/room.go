// Package placement decides where volumes can go, and where they should.
package placement

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/internal/storage"
)

// Room tracks what the nodes hold while migrations are planned. A volume's data is striped over the whole cluster, so
// all that it takes from its own node is a subsystem slot. The backend does not check for a free slot when it
// migrates.
type Room struct {
	state       *storage.State
	subsystems  map[string]sets.Set[string]
	provisioned map[string]int64
}

// NewRoom starts from what the nodes hold in the cluster state.
func NewRoom(state *storage.State) *Room {
	room := &Room{state: state, subsystems: map[string]sets.Set[string]{}, provisioned: map[string]int64{}}
	for _, node := range state.Nodes {
		room.subsystems[node.ID] = sets.New[string]()
	}
	for _, volume := range state.Volumes {
		room.Take(volume.NodeID, volume)
	}
	return room
}

// Take counts the volumes as being on the node.
func (r *Room) Take(node string, volumes ...storage.Volume) {
	if subsystems, ok := r.subsystems[node]; ok {
		for _, volume := range volumes {
			subsystems.Insert(volume.NQN)
			r.provisioned[node] += volume.Size
		}
	}
}

// Free returns the number of subsystem slots that a node has left.
func (r *Room) Free(node storage.Node) int {
	return max(node.MaxSubsystems-len(r.subsystems[node.ID]), 0)
}

// Best picks the target for a subsystem that leaves source: the emptiest node that can take it.
// Among equals it prefers another host, then the emptier failure domain.
func (r *Room) Best(source storage.Node, except ...string) (storage.Node, bool) {
	targets := r.state.NodesWhere(func(n storage.Node) bool {
		return n.ID != source.ID && !slices.Contains(except, n.ID) && CanReceive(n) && r.Free(n) > 0
	})
	if len(targets) == 0 {
		return storage.Node{}, false
	}
	inDomain := map[int]int{}
	for _, node := range r.state.Nodes {
		if node.ID != source.ID {
			inDomain[node.Domain] += len(r.subsystems[node.ID])
		}
	}
	sameHost := func(n storage.Node) int {
		if n.Host == source.Host {
			return 1
		}
		return 0
	}
	return slices.MinFunc(targets, func(a, b storage.Node) int {
		return cmp.Or(cmp.Compare(r.fullness(a), r.fullness(b)), cmp.Compare(sameHost(a), sameHost(b)),
			cmp.Compare(inDomain[a.Domain], inDomain[b.Domain]), cmp.Compare(r.provisioned[a.ID], r.provisioned[b.ID]),
			cmp.Compare(a.Capacity.Used, b.Capacity.Used))
	}), true
}

// fullness is the larger of two shares: slots taken, and bytes promised to volumes.
func (r *Room) fullness(node storage.Node) float64 {
	share := float64(len(r.subsystems[node.ID])) / float64(node.MaxSubsystems)
	if node.Capacity.Total > 0 {
		share = max(share, float64(r.provisioned[node.ID])/float64(node.Capacity.Total))
	}
	return share
}

// CanReceive reports whether a node is fit to be a migration's target. One without a secondary
// has not been given a volume store yet.
func CanReceive(node storage.Node) bool {
	return node.Status == storage.NodeOnline && node.SecondaryID != ""
}
