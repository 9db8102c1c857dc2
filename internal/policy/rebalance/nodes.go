package rebalance

import (
	"fmt"

	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Exclusion is the reason why a unit must stay where it is.
type Exclusion string

// The exclusions. Where several apply, the first counts.
const (
	Pinned      Exclusion = "pinned"
	Restricted  Exclusion = "restricted to some hosts, which a move would end"
	PoolQoS     Exclusion = "under a pool's QoS, which a move would lift"
	Unmanaged   Exclusion = "without a PV"
	Busy        Exclusion = "being created, moved or deleted"
	CoolingDown Exclusion = "cooling down"
)

// Unit is what moves in one migration: the volumes of one NVMe subsystem.
type Unit struct {
	// VolumeID and Binding are those of its first volume.
	VolumeID string
	Binding  placement.Binding
	Volumes  int
	// Score is the I/O of all its volumes.
	Score float64
	// Exclusion is empty if the unit may migrate.
	Exclusion Exclusion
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

// Inputs are what the planner needs beside the cluster state.
type Inputs struct {
	// Deviations are by node UUID.
	Deviations map[string]float64
	// Scores and Bindings are by volume UUID.
	Scores   map[string]float64
	Bindings map[string]placement.Binding
	// Cooling holds the NQNs of the subsystems that migrated recently.
	Cooling map[string]bool
}

// PauseReasons lists what in the cluster state rules out rebalancing now.
func PauseReasons(state *storage.State) []string {
	var reasons []string
	switch {
	case state.ClusterUnreadable:
		reasons = append(reasons, "the backend does not report the cluster's state")
	case state.Cluster.Status != storage.ClusterActive:
		reasons = append(reasons, fmt.Sprintf("the cluster is %s", state.Cluster.Status))
	case state.Cluster.Rebalancing:
		reasons = append(reasons, "the backend is moving data")
	}
	if unfit := state.NodesWhere(awayOrUnhealthy); len(unfit) > 0 {
		reasons = append(reasons, "not online and healthy: "+prose.Names(unfit))
	}
	if moving := state.VolumesWhere(func(v storage.Volume) bool { return v.Migrating }); len(moving) > 0 {
		reasons = append(reasons, "the backend is migrating "+prose.Names(moving))
	}
	return reasons
}

// BuildNodes returns the planner's view of the measured nodes, each with its units.
func BuildNodes(state *storage.State, inputs Inputs) []Node {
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
			units[volume.NodeID] = append(units[volume.NodeID], inputs.unit(members, limitedPools))
		}
	}
	room := placement.NewRoom(state)
	var nodes []Node
	for _, member := range state.Members() {
		deviation, measured := inputs.Deviations[member.ID]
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

func (f Inputs) unit(members []*storage.Volume, limitedPools map[string]bool) Unit {
	unit := Unit{VolumeID: members[0].ID, Binding: f.Bindings[members[0].ID], Volumes: len(members)}
	var pinned, restricted, limited, unmanaged, busy bool
	for _, volume := range members {
		binding, bound := f.Bindings[volume.ID]
		unit.Score += f.Scores[volume.ID]
		pinned = pinned || binding.Pins.Preferred.Key != ""
		// The backend builds a migration's target so that it admits any host, and outside the pool's QoS.
		restricted = restricted || len(volume.AllowedHosts) > 0
		limited = limited || limitedPools[volume.PoolID]
		unmanaged = unmanaged || !bound
		busy = busy || !volume.Ready || volume.Migrating
	}
	switch {
	case pinned:
		unit.Exclusion = Pinned
	case restricted:
		unit.Exclusion = Restricted
	case limited:
		unit.Exclusion = PoolQoS
	case unmanaged:
		unit.Exclusion = Unmanaged
	case busy:
		unit.Exclusion = Busy
	case f.Cooling[members[0].NQN]:
		unit.Exclusion = CoolingDown
	}
	return unit
}

func awayOrUnhealthy(node storage.Node) bool {
	unhealthy := node.Status == storage.NodeOnline && !node.Healthy
	return node.Away() || unhealthy
}
