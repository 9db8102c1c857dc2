package safety

import (
	"fmt"
	"slices"
	"time"

	"github.com/ballast-storage/ballast/internal/storage"
)

// Charge is a node that counts against the budget because it is down or not yet back in sync.
type Charge struct {
	Node      string
	Resyncing bool
	// CalmSince is the first of an unbroken run of reads in which the node looked in sync.
	CalmSince time.Time
	// Independent means that the node needs nothing from the nodes and disks that have failed. Track only reads it.
	Independent bool
}

// Sync holds the times that tell when a node is back in sync. The backend has no such flag: its
// rebalance starts only after MinUptime, and shows only on its monitor's next cycle.
type Sync struct {
	MinUptime, Settle time.Duration
}

// Track carries the charges from the state read at lastRead forward to this one. It also
// returns how soon they will change with no change in the backend, or zero.
func (s Sync) Track(charges []Charge, lastRead time.Time, state *storage.State) (next []Charge, recheck time.Duration) {
	for _, node := range state.Nodes {
		i := slices.IndexFunc(charges, func(c Charge) bool { return c.Node == node.ID })
		switch {
		case node.Status == storage.NodeRemoved && !slices.ContainsFunc(node.Devices, storage.Device.Lost):
			continue
		case !node.Serving():
			next = append(next, Charge{Node: node.ID})
			continue
		case i < 0 && !s.young(node) && !startedAfter(lastRead, node, state):
			continue
		}
		charge, wait := Charge{Node: node.ID, Resyncing: true}, time.Duration(0)
		settling := i >= 0 && !charges[i].CalmSince.IsZero() && !startedAfter(charges[i].CalmSince, node, state)
		independent := i >= 0 && charges[i].Independent && !startedAfter(lastRead, node, state)
		switch {
		case s.young(node):
			wait = s.MinUptime - node.Uptime
		case NotInSyncReason(node, state) == "", (settling || independent) && degradedByOthers(node, state):
			charge.CalmSince = state.ReadAt
			if settling {
				charge.CalmSince = charges[i].CalmSince
			}
			wait = s.Settle - state.ReadAt.Sub(charge.CalmSince)
			if wait <= 0 {
				continue
			}
		}
		next = append(next, charge)
		if wait > 0 && (recheck == 0 || wait < recheck) {
			recheck = wait
		}
	}
	return next, recheck
}

// degradedByOthers reports whether the node would look in sync but for the failure of another node or its disks.
//
// That does not end a calm. The settle time only waits for a late rebalancing flag, which the backend also raises in a degraded cluster.
// A node that stayed charged would hold the write-off of the failed disks for ever, since only that makes the cluster whole again.
// A calm begins then only for an independent node, since the resync of any other may have ended for want of those disks.
func degradedByOthers(node storage.Node, state *storage.State) bool {
	failed := func(other storage.Node) bool {
		return other.ID != node.ID && (!other.Serving() || len(other.FailedDevices()) > 0)
	}
	whole := *state
	whole.Cluster.Status = storage.ClusterActive
	return state.Cluster.Status == storage.ClusterDegraded && slices.ContainsFunc(state.Members(), failed) &&
		NotInSyncReason(node, &whole) == ""
}

// Indispensable reports whether the parity does not cover the loss of a node, on top of what is lost already.
func Indispensable(state *storage.State, node string) bool {
	return !assess(state, Outage{Nodes: []string{node}}).covered(state.Cluster.Parity)
}

func (s Sync) young(node storage.Node) bool {
	return node.Status == storage.NodeOnline && node.Uptime < s.MinUptime
}

// startedAfter reports whether the node came online after the given time. That catches an outage that fell between two reads.
func startedAfter(when time.Time, node storage.Node, state *storage.State) bool {
	return !when.IsZero() && state.OnlineAfter(node, when)
}

// NotInSyncReason says what keeps a node from looking in sync, or nothing.
func NotInSyncReason(node storage.Node, state *storage.State) string {
	switch cluster := state.Cluster; {
	case !node.Serving():
		return fmt.Sprintf("%s is %s", node, node.Status)
	case node.MustRelocate():
		return fmt.Sprintf("%s is without the disks of its journal", node)
	case PhantomRemedy(node) != "":
		return PhantomRemedy(node)
	case !node.Healthy:
		for _, peer := range state.Members() {
			if remedy := PhantomRemedy(peer); remedy != "" {
				return fmt.Sprintf("%s fails its health check, since %s", node, remedy)
			}
		}
		return fmt.Sprintf("%s fails its health check", node)
	case slices.ContainsFunc(node.Devices, func(d storage.Device) bool { return d.Status == storage.DeviceUnavailable }):
		return fmt.Sprintf("%s has an unavailable device", node)
	case len(node.RemovedDevices()) > 0:
		return fmt.Sprintf("%s has lost a device, whose data has not been rebuilt", node)
	case node.DevicesUnreadable:
		return fmt.Sprintf("the devices of %s cannot be read", node)
	case state.ClusterUnreadable:
		return "the cluster's status cannot be read"
	case !cluster.Whole() && !state.NeverActivated():
		return fmt.Sprintf("the cluster is %s", cluster.Status)
	case cluster.Rebalancing:
		return "the backend is rebalancing"
	}
	return ""
}
