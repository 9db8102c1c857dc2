package observer

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/internal/storage"
)

// errand is what one turn of the poller does: glances at single objects, and then a read of the scope, if any is left.
type errand struct {
	scope          Scope
	nodes, volumes sets.Set[string]
}

func (e *errand) add(w want) {
	e.scope |= w.scope
	if w.node != "" {
		e.nodes.Insert(w.node)
	}
	if w.volume != "" {
		e.volumes.Insert(w.volume)
	}
}

// simplify drops the glances that a list covers, or would be cheaper than.
func (e *errand) simplify() {
	if len(e.nodes) > 1 {
		e.scope |= Nodes
	}
	if len(e.volumes) > mostGlances {
		e.scope |= volumeLists
	}
	if e.scope.covers(Nodes) {
		e.nodes = nil
	}
	if e.scope.covers(volumeLists) {
		e.volumes = nil
	}
}

// glanceAtNode returns the state with what one node's record adds to it, and what must be read to learn more. Only the passing
// statuses are taken over. Any other change bears on the cluster and on its peers too, and an error is for a whole read to judge.
func (r reader) glanceAtNode(ctx context.Context, state *storage.State, id string) (*storage.State, Scope) {
	i := slices.IndexFunc(state.Nodes, func(n storage.Node) bool { return n.ID == id })
	node, err := r.backend.Node(ctx, r.cluster, id)
	if i < 0 || err != nil {
		return state, Nodes
	}
	switch old := state.Nodes[i]; {
	case node.Status == old.Status && (node.InTransition() || node.Healthy == old.Healthy && node.Uptime >= old.Uptime):
		return state, 0
	case !node.InTransition() || old.Status == storage.NodeRemoved:
		return state, Nodes
	}
	next := *state
	next.Nodes = slices.Clone(state.Nodes)
	next.Nodes[i].Status = node.Status
	return &next, 0
}

// glanceAtVolume is glanceAtNode for a volume. One that shares its subsystem changes together with the other members. Those may come
// and go unseen, so a decision on it needs the list.
func (r reader) glanceAtVolume(ctx context.Context, state *storage.State, id string, deciding bool) (*storage.State, Scope) {
	i := slices.IndexFunc(state.Volumes, func(v storage.Volume) bool { return v.ID == id })
	if i < 0 || deciding && state.Volumes[i].Shared {
		return state, Volumes
	}
	volume, err := r.backend.Volume(ctx, r.cluster, state.Volumes[i].PoolID, id)
	if err != nil {
		return state, Volumes
	}
	r.namePVC(ctx, &volume)
	switch {
	case reflect.DeepEqual(volume, state.Volumes[i]):
		return state, 0
	case volume.Shared:
		return state, Volumes
	}
	next := *state
	next.Volumes = slices.Clone(state.Volumes)
	next.Volumes[i] = volume
	return &next, 0
}
