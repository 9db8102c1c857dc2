package rebalance

import (
	"fmt"

	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Hold is the reason why a unit must stay where it is.
type Hold string

// The holds. Where several apply, the first counts.
const (
	Pinned      Hold = "pinned"
	Restricted  Hold = "restricted to some hosts, which a move would end"
	PoolQoS     Hold = "under a pool's QoS, which a move would lift"
	Unmanaged   Hold = "without a PV"
	Busy        Hold = "being created, moved or deleted"
	CoolingDown Hold = "cooling down"
)

// Unit is what moves in one migration: the volumes of one NVMe subsystem.
type Unit struct {
	// VolumeID and Binding are those of its first volume.
	VolumeID string
	Binding  placement.Binding
	Volumes  int
	// Score is the I/O of all its volumes.
	Score float64
	// Hold is empty if the unit may move.
	Hold Hold
}

// Node is a storage node as the planner sees it.
type Node struct {
	ID, Name string
	// Deviation is how far its latency is above its baseline, in percent.
	Deviation float64
	// Free is the number of units that it can still take.
	Free  int
	Units []Unit
}

// Facts are what a reading of the backend does not tell.
type Facts struct {
	// Deviations are by node UUID.
	Deviations map[string]float64
	// Scores and Bindings are by volume UUID.
	Scores   map[string]float64
	Bindings map[string]placement.Binding
	// Cooling holds the NQNs of the subsystems that moved lately.
	Cooling map[string]bool
}

// Unsettled says why the backend's state rules out rebalancing now.
func Unsettled(state *storage.State) []string {
	var reasons []string
	switch {
	case state.ClusterUnreadable:
		reasons = append(reasons, "the backend does not report the cluster's state")
	case state.Cluster.Status != storage.ClusterActive:
		reasons = append(reasons, fmt.Sprintf("the cluster is %s", state.Cluster.Status))
	case state.Cluster.Rebalancing:
		reasons = append(reasons, "the backend is moving data")
	}
	if unfit := state.NodesWhere(
		func(n storage.Node) bool { return n.Away() || n.Status == storage.NodeOnline && !n.Healthy },
	); len(
		unfit,
	) > 0 {
		reasons = append(reasons, "not online and healthy: "+prose.Names(unfit))
	}
	if moving := state.VolumesWhere(func(v storage.Volume) bool { return v.Migrating }); len(moving) > 0 {
		reasons = append(reasons, "the backend is migrating "+prose.Names(moving))
	}
	return reasons
}

// Survey returns the measured nodes with their units.
func Survey(state *storage.State, facts Facts) []Node {
	subsystems := make(map[string][]*storage.Volume, len(state.Volumes))
	for i := range state.Volumes {
		volume := &state.Volumes[i]
		subsystems[volume.NQN] = append(subsystems[volume.NQN], volume)
	}
	limitedPools := map[string]bool{}
	for _, pool := range state.Pools {
		limitedPools[pool.ID] = pool.QoS != storage.QoS{}
	}
	units := map[string][]Unit{}
	for _, volume := range state.Volumes {
		if members := subsystems[volume.NQN]; members[0].ID == volume.ID {
			units[volume.NodeID] = append(units[volume.NodeID], facts.unit(members, limitedPools))
		}
	}
	room := placement.NewRoom(state)
	var nodes []Node
	for _, member := range state.Members() {
		deviation, measured := facts.Deviations[member.ID]
		if !measured {
			continue
		}
		node := Node{ID: member.ID, Name: member.String(), Deviation: deviation, Units: units[member.ID]}
		if placement.CanReceive(member) && member.Healthy {
			node.Free = room.Free(member)
		}
		nodes = append(nodes, node)
	}
	return nodes
}

func (f Facts) unit(members []*storage.Volume, limitedPools map[string]bool) Unit {
	unit := Unit{VolumeID: members[0].ID, Binding: f.Bindings[members[0].ID], Volumes: len(members)}
	var pinned, restricted, limited, unmanaged, busy bool
	for _, volume := range members {
		binding, bound := f.Bindings[volume.ID]
		unit.Score += f.Scores[volume.ID]
		pinned = pinned || binding.Pins.Preferred.Key != ""
		// The backend builds the target of a move so that it admits any host, and outside the pool's QoS.
		restricted = restricted || len(volume.AllowedHosts) > 0
		limited = limited || limitedPools[volume.PoolID]
		unmanaged = unmanaged || !bound
		busy = busy || !volume.Ready || volume.Migrating
	}
	switch {
	case pinned:
		unit.Hold = Pinned
	case restricted:
		unit.Hold = Restricted
	case limited:
		unit.Hold = PoolQoS
	case unmanaged:
		unit.Hold = Unmanaged
	case busy:
		unit.Hold = Busy
	case f.Cooling[members[0].NQN]:
		unit.Hold = CoolingDown
	}
	return unit
}
