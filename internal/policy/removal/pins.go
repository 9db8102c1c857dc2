package removal

import (
	"strings"

	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

func effectivePin(p placement.Pins, state *storage.State, leaving string) placement.Pin {
	preferred, _ := storage.ParseUUID(p.Preferred.Value)
	directed, _ := storage.ParseUUID(p.Directed.Value)
	if preferred == leaving && directed != leaving && placement.CheckTarget(state, directed) == nil {
		return p.Directed
	}
	return p.Preferred
}

// pinnedTarget returns the node that the subsystem's pins agree on, or "" if it has none.
func pinnedTarget(state *storage.State, request Request, s subsystem, room *placement.Room) (string, []Blocker) {
	var blockers []Blocker
	var target string
	var pinned []placement.Binding
	conflict := false
	for _, volume := range s.volumes {
		binding := request.Bindings[volume.ID]
		pin := effectivePin(binding.Pins, state, request.Node.ID)
		if pin.Key == "" {
			continue
		}
		id, _ := storage.ParseUUID(pin.Value)
		const remedy = "set it to another node's UUID, or remove it"
		switch {
		case strings.TrimSpace(pin.Value) == "":
			blockers = append(blockers, blocker(Pinned, "%s has an empty %s; %s", binding, pin.Key, remedy))
		case id == request.Node.ID:
			blockers = append(blockers, blocker(Pinned, "%s is pinned to this node by %s; %s", binding, pin.Key, remedy))
		case placement.CheckTarget(state, id) != nil:
			blockers = append(blockers,
				blocker(InvalidPin, "%s has %s=%.64q, which is no storage node of this cluster; %s", binding, pin.Key, pin.Value, remedy))
		default:
			if target != "" && target != id {
				conflict = true
			}
			target, pinned = id, append(pinned, binding)
		}
	}
	switch node, ok := state.Node(target); {
	case conflict:
		blockers = append(blockers,
			blocker(Pinned, "%s share a subsystem and move together, but are pinned to different nodes; pin them to one", prose.Names(pinned)))
	case ok && (!placement.CanReceive(node) || room.Free(node) == 0):
		blockers = append(
			blockers,
			blocker(Pinned, "%s is pinned to %s, which is not online or has no free subsystem slot; pin it elsewhere, or make room",
				prose.Names(pinned), node),
		)
	}
	return target, blockers
}
