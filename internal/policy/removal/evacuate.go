package removal

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

// DefaultSystemVolumes matches the volumes that latency probes write to.
const DefaultSystemVolumes = "^" + storage.ProbePrefix + ".*"

// Request describes the node to empty.
type Request struct {
	Node storage.Node
	// Bindings are keyed by volume UUID.
	Bindings map[string]placement.Binding
	// SystemVolumes matches the names of volumes to delete instead of move.
	SystemVolumes *regexp.Regexp
	// Underway maps subsystems, on any node, to the targets that they are already bound for.
	Underway map[string]string
	// Failed maps subsystems to a target that did not work, and is chosen only for want of another.
	Failed map[string]string
	// PoolHosts maps the UUIDs of pools with QoS to the nodes that they are tied to, as far as that is known.
	PoolHosts map[string]string
}

// Move sends one subsystem to a target.
type Move struct {
	// PV is any one of the subsystem's.
	PV, Subsystem, Target string
}

// Plan is what emptying a node takes.
type Plan struct {
	// Moves leaves out the subsystems that are underway.
	Moves []Move
	// Pending counts the volumes that have yet to move.
	Pending int
	// System volumes are to be deleted. Deleting ones only need to be waited for.
	System, Deleting []storage.Volume
	Blockers         []Blocker
	// Ties stand against beginning the removal. A suspended node gets no new ones.
	Ties []Blocker
}

type subsystem struct {
	nqn     string
	volumes []storage.Volume
	pv      string
}

// Evacuate places all of a node's subsystems together, pinned ones first.
func Evacuate(state *storage.State, request Request) Plan {
	plan := Plan{Ties: ties(state, request)}
	subsystems, unmanaged := plan.classify(state, request)
	room := placement.NewRoom(state)
	for nqn, target := range request.Underway {
		if volumes := state.Subsystem(nqn); len(volumes) > 0 && volumes[0].NodeID != target {
			room.Take(target, volumes...)
		}
	}
	var unpinned []subsystem
	for _, s := range subsystems {
		plan.Pending += len(s.volumes)
		if _, underway := request.Underway[s.nqn]; underway {
			continue
		}
		switch target, blockers := pinnedTarget(state, request, s, room); {
		case len(blockers) > 0:
			plan.Blockers = append(plan.Blockers, blockers...)
		case target != "":
			plan.move(s, target, room)
		default:
			unpinned = append(unpinned, s)
		}
	}
	plan.spread(request, unpinned, room)
	if len(unmanaged) > 0 {
		plan.Blockers = append(plan.Blockers, blocker(Unmanaged,
			"no PV stands for %s, so their users are unknown; migrate or delete them in the backend, or give each a PV", prose.Names(unmanaged)))
	}
	return plan
}

func (p *Plan) classify(state *storage.State, request Request) (subsystems []subsystem, unmanaged []storage.Volume) {
	index := map[string]int{}
	for _, volume := range state.VolumesOn(request.Node.ID) {
		binding, bound := request.Bindings[volume.ID]
		switch {
		case volume.Deleting:
			p.Deleting = append(p.Deleting, volume)
			continue
		// A volume with a PV is somebody's data, whatever its name.
		case !bound && isSystem(volume, request):
			p.System = append(p.System, volume)
			continue
		case !bound:
			unmanaged = append(unmanaged, volume)
		}
		if _, ok := index[volume.NQN]; !ok {
			index[volume.NQN] = len(subsystems)
			subsystems = append(subsystems, subsystem{nqn: volume.NQN})
		}
		s := &subsystems[index[volume.NQN]]
		s.volumes, s.pv = append(s.volumes, volume), cmp.Or(s.pv, binding.PV)
	}
	// Hosts outside Kubernetes cannot be given new paths, so their subsystems must stay.
	for _, volume := range unmanaged {
		subsystems[index[volume.NQN]].pv = ""
	}
	return subsystems, unmanaged
}

// isSystem knows probe volumes whatever the filter, also by the name that simplyblock's operator gave them.
func isSystem(volume storage.Volume, request Request) bool {
	return request.SystemVolumes.MatchString(volume.Name) ||
		volume.PoolName == storage.ProbePool &&
			(strings.HasPrefix(volume.Name, storage.ProbePrefix) || strings.HasPrefix(volume.Name, storage.InheritedProbePrefix))
}

// spread places the largest subsystems first, which evens the result out best.
func (p *Plan) spread(request Request, subsystems []subsystem, room *placement.Room) {
	slices.SortStableFunc(subsystems, func(a, b subsystem) int { return cmp.Compare(b.size(), a.size()) })
	var homeless []storage.Volume
	short := 0
	for _, s := range subsystems {
		target, ok := room.Best(request.Node, request.Failed[s.nqn])
		if !ok {
			target, ok = room.Best(request.Node)
		}
		if !ok {
			homeless, short = append(homeless, s.volumes...), short+1
			continue
		}
		p.move(s, target.ID, room)
	}
	if short > 0 {
		p.Blockers = append(p.Blockers, blocker(Shortfall,
			"the other online nodes are %d subsystem slots short, leaving no place for %s; add a node or delete volumes first", short,
			prose.Names(homeless)))
	}
}

func (p *Plan) move(s subsystem, target string, room *placement.Room) {
	room.Take(target, s.volumes...)
	if s.pv != "" {
		p.Moves = append(p.Moves, Move{PV: s.pv, Subsystem: s.nqn, Target: target})
	}
}

func (s subsystem) size() (total int64) {
	for _, volume := range s.volumes {
		total += volume.Size
	}
	return total
}
