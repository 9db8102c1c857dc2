package safety

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/internal/bytesize"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

// WriteOff is a proposal to give a node's disks up for good, and to rebuild their data from the rest.
type WriteOff struct {
	Node string
	// Siblings are the nodes whose disks were in the same host, and so share no stripe with these.
	Siblings []string
	// Stale are the nodes that are up, but may have missed writes that these disks took.
	Stale []string
}

// MayWriteOff says why the other nodes could not rebuild the data, or returns "". The state must
// be fresh and have the devices.
func MayWriteOff(state *storage.State, proposal WriteOff) string {
	if state.NeverActivated() {
		return ""
	}
	node, _ := state.Node(proposal.Node)
	together := append([]string{node.ID}, proposal.Siblings...)
	judged := *state
	judged.Nodes = slices.Clone(state.Nodes)
	var unusable, causes []string
	for i := range judged.Nodes {
		other := &judged.Nodes[i]
		if slices.Contains(together, other.ID) {
			other.Host = node.Host
		} else if cause := cannotRebuild(*other, slices.Contains(proposal.Stale, other.ID)); cause != "" {
			unusable, causes = append(unusable, other.ID), append(causes, cause)
		}
	}
	parity := state.Cluster.Parity
	for _, volume := range state.Volumes {
		if volume.Data > 0 && !volume.Deleting {
			parity = min(parity, volume.Parity)
		}
	}
	if assess(&judged, Outage{Nodes: slices.Concat(together, unusable)}).covered(parity) {
		return ""
	}
	if len(causes) == 0 {
		causes = []string{"some volumes have no parity"}
	}
	return fmt.Sprintf("the other nodes cannot rebuild what the disks of %s hold, so giving them up loses data%s: %s",
		node, inBrackets(prose.Names(state.Volumes)), prose.List(causes))
}

// cannotRebuild says why a node cannot help to rebuild another's data, or returns "".
func cannotRebuild(node storage.Node, stale bool) string {
	switch {
	case node.Status != storage.NodeRemoved && !node.Serving():
		return fmt.Sprintf("%s is %s", node, node.Status)
	case node.Status != storage.NodeRemoved && node.WorkerDown:
		return fmt.Sprintf("the worker of %s is not Ready", node)
	case slices.ContainsFunc(node.Devices, storage.Device.Lost) || node.HasSilentDevice():
		return fmt.Sprintf("%s has a device out of service", node)
	case node.Status == storage.NodeRemoved:
		return ""
	case node.DevicesUnreadable:
		return fmt.Sprintf("the devices of %s cannot be read", node)
	case stale:
		return fmt.Sprintf("%s is not in sync", node)
	}
	return ""
}

// MissedWrites reports whether a node that was first seen out at one time may have missed writes
// that disks took before they were seen to go out at the other. A zero time is unknown. The backend
// can take MinUptime to notice a death, so the order of two close ones is unknown too.
func (s Sync) MissedWrites(nodeOut, disksOut time.Time) bool {
	return nodeOut.IsZero() || disksOut.IsZero() || nodeOut.Sub(disksOut) <= s.MinUptime
}

// DeviceRemedy explains a node's failed devices, and advises to write them off only where the other nodes can rebuild them. It returns
// "" for a node that has none to write off. name is what the plugin calls the node.
func DeviceRemedy(state *storage.State, node storage.Node, name string, stale []string) string {
	var finding, remedy string
	switch removed := node.RemovedDevices(); {
	case node.MustRelocate():
		finding = "the node has lost all disks of its journal, as when its worker comes back blank, " +
			"and the backend makes a new one only elsewhere"
		remedy = fmt.Sprintf("run `kubectl ballast node migrate %s --to WORKER`", name)
	case len(removed) > 0:
		finding = fmt.Sprintf("device %s has failed or is missing, and the backend starts no rebuild by itself; "+
			"if it works again, run `sbctl storage-node restart-device %s` in the control plane", prose.Names(removed), removed[0].ID)
		remedy = fmt.Sprintf("or else run `kubectl ballast node remove-device %s` to rebuild its data", name)
	default:
		return ""
	}
	if risk := MayWriteOff(state, WriteOff{Node: node.ID, Stale: stale}); risk != "" {
		return finding + ". Do not write it off now: " + risk
	}
	return finding + "; " + remedy
}

// PhantomRemedy explains a node's phantom devices, or returns "". Removing one directly would take its successor out of the journal.
func PhantomRemedy(node storage.Node) string {
	phantoms := node.PhantomDevices()
	if len(phantoms) == 0 {
		return ""
	}
	return fmt.Sprintf("%s lists device %s as working, which is gone or does not answer; restart that node, so that the disk counts as "+
		"failed, and then run action remove-device", node, prose.Names(phantoms))
}

// NoRoomToRebuild says why the working devices could not take the data of the given ones, or returns "". The backend would try all
// the same, until the cluster turns read-only.
func NoRoomToRebuild(state *storage.State, leaving []storage.Device) string {
	var used, total int64
	devices, nodes := 0, sets.New[string]()
	for _, device := range leaving {
		used += device.Capacity.Used
	}
	for _, node := range state.Members() {
		for _, device := range node.Devices {
			stays := !slices.ContainsFunc(leaving, func(d storage.Device) bool { return d.ID == device.ID })
			if stays && (device.Working() || device.Status == storage.DeviceUnavailable) {
				used, total, devices = used+device.Capacity.Used, total+device.Size, devices+1
				nodes.Insert(node.ID)
			}
		}
	}
	cluster := state.Cluster
	if width := cluster.Data + cluster.Parity; devices < width || nodes.Len() < width {
		return fmt.Sprintf("%d nodes with %d devices would remain, too few for a stripe of %d", nodes.Len(), devices, width)
	}
	if room := int64(float64(total) * float64(cluster.Critical.Used) / 100); used >= room {
		return fmt.Sprintf("the remaining devices take %s before the cluster turns read-only, and its data is %s",
			bytesize.Format(room), bytesize.Format(used))
	}
	return ""
}
