package storage

import (
	"fmt"
	"slices"
	"time"
)

// NodeStatus is the backend's word for a node's state.
type NodeStatus string

// The states of a node.
const (
	NodeInCreation  NodeStatus = "in_creation"
	NodeOnline      NodeStatus = "online"
	NodeSuspended   NodeStatus = "suspended"
	NodeInShutdown  NodeStatus = "in_shutdown"
	NodeOffline     NodeStatus = "offline"
	NodeInRestart   NodeStatus = "in_restart"
	NodeUnreachable NodeStatus = "unreachable"
	NodeDown        NodeStatus = "down"
	NodeSchedulable NodeStatus = "schedulable"
	NodeRemoved     NodeStatus = "removed"
)

// NoDomain is the failure domain of a node that has none.
const NoDomain = -1

// Node is one storage node. A worker can run several.
type Node struct {
	ID string
	// Host is the management IP, which all nodes of a worker share.
	Host     string
	Hostname string
	Status   NodeStatus
	// RevivedAs is the status that the backend shows for a removed node that a forced shutdown has
	// made a member again. Status then stays NodeRemoved.
	RevivedAs NodeStatus
	// WorkerDown means that Kubernetes shows the node's worker as not Ready, or as gone. The backend can take
	// minutes to notice that.
	WorkerDown bool
	// Healthy is false when the backend does not know. A true can be half a minute old.
	Healthy bool
	// Uptime is zero unless the node is online.
	Uptime time.Duration
	// OnlySuspended means that the node was seen to be suspended, and perhaps resumed, and has had no outage since. Its uptime
	// cannot tell, since a resume begins a new one.
	OnlySuspended bool
	// SecondaryID is the node that takes over this one's volumes. It is empty before activation.
	SecondaryID string
	Domain      int
	// MaxSubsystems bounds the NVMe subsystems of the node's volumes.
	MaxSubsystems               int
	SPDKCores                   int
	SPDKMemory                  int64
	RPCPort, LvolPort, NVMfPort int
	DeviceCount, OnlineDevices  int
	Devices                     []Device
	// DevicesUnreadable means that the backend refused to list the devices.
	DevicesUnreadable bool
	Capacity          Capacity
}

// String names the node by host name and the start of its UUID.
func (n Node) String() string {
	if n.Hostname == "" {
		return n.ID
	}
	return fmt.Sprintf("%s (%.8s)", n.Hostname, n.ID)
}

// Serving reports whether the node carries I/O. Nothing watches a suspended node's liveness, so
// only its health check tells.
func (n Node) Serving() bool {
	suspendedButAlive := n.Status == NodeSuspended && n.Healthy
	return n.Status == NodeOnline || suspendedButAlive
}

// Away reports whether the backend's own fault-tolerance check counts the node as missing.
func (n Node) Away() bool {
	return n.Status != NodeOnline && n.Status != NodeInCreation && n.Status != NodeRemoved
}

// Dead reports whether the node is away and neither serves nor is stopping or starting.
func (n Node) Dead() bool { return n.Away() && !n.Serving() && !n.InTransition() }

// InTransition reports whether the node is stopping or starting.
func (n Node) InTransition() bool {
	return n.Status == NodeInShutdown || n.Status == NodeInRestart
}

// Device finds a device by UUID. One that the node does not list has no status.
func (n Node) Device(id string) Device {
	device, _ := find(n.Devices, func(d Device) bool { return d.ID == id })
	return device
}

// RemovedDevices returns the devices that have failed or gone missing. The backend rebuilds their
// data only once somebody writes them off.
func (n Node) RemovedDevices() []Device {
	return filter(n.Devices, func(d Device) bool { return d.Status == DeviceRemoved })
}

// FailedDevices returns the devices whose data is missing and not rebuilt yet. Those that are merely away with their node are left out.
func (n Node) FailedDevices() []Device {
	return filter(n.Devices, func(d Device) bool { return d.Lost() && (d.Status != DeviceUnavailable || n.Serving()) })
}

// FailedDeviceCount counts the FailedDevices. A blank node has lost at least one, even if the backend lists none.
func (n Node) FailedDeviceCount() int {
	if n.Blank() {
		return max(len(n.FailedDevices()), 1)
	}
	return len(n.FailedDevices())
}

// HasNewDevice reports whether a start has found a disk that is not in service yet. The backend lists no devices while such a disk
// has no address.
func (n Node) HasNewDevice() bool {
	return n.DevicesUnreadable || len(filter(n.Devices, func(d Device) bool { return d.Status == DeviceNew })) > 0
}

// Blank reports whether the node has come up on other disks than it had, as after its worker was rebuilt under the same name.
func (n Node) Blank() bool {
	return n.Status == NodeOnline && n.DeviceCount > 0 && n.OnlineDevices == 0 && n.HasNewDevice()
}

// JournalDisks counts the disks that were given a partition of the journal, and those of them that are left.
func (n Node) JournalDisks() (given, left int) {
	shares := filter(n.Devices, func(d Device) bool { return d.SharesJournal })
	return len(
			shares,
		), len(
			filter(shares, func(d Device) bool { return d.Working() || d.Status == DeviceUnavailable || d.Status == DeviceNew }),
		)
}

// MustRelocate reports whether the node runs without any disk of its journal. The backend makes a new journal only on another worker.
func (n Node) MustRelocate() bool {
	given, left := n.JournalDisks()
	return n.Blank() || n.Serving() && given > 0 && left == 0
}

// PhantomDevices returns the devices that are listed as working, but do not answer or have a successor at their address. A move can leave
// such a record behind, and the backend brings retired disks back into its list when a node recovers from a blocked port.
func (n Node) PhantomDevices() []Device {
	return filter(n.Devices, func(d Device) bool { return d.Working() && (n.silent(d) || n.superseded(d)) })
}

// HasSilentDevice reports whether a phantom device may hold data. One that has a successor holds none.
func (n Node) HasSilentDevice() bool {
	return slices.ContainsFunc(n.PhantomDevices(), func(d Device) bool { return !n.superseded(d) })
}

func (n Node) silent(device Device) bool {
	return device.Unhealthy && !n.Healthy && n.Status == NodeOnline
}

func (n Node) superseded(device Device) bool {
	return slices.ContainsFunc(n.Devices[slices.Index(n.Devices, device)+1:], func(d Device) bool {
		return d.Working() && d.PCIeAddress == device.PCIeAddress && d.Serial != device.Serial
	})
}

// DeviceStatus is the backend's word for a device's state.
type DeviceStatus string

// The states of a device.
const (
	DeviceOnline         DeviceStatus = "online"
	DeviceJournal        DeviceStatus = "JM_DEV"
	DeviceNew            DeviceStatus = "new"
	DeviceReadOnly       DeviceStatus = "read_only"
	DeviceCannotAllocate DeviceStatus = "cannot_allocate"
	DeviceUnavailable    DeviceStatus = "unavailable"
	DeviceRemoved        DeviceStatus = "removed"
	DeviceFailed         DeviceStatus = "failed"
	DeviceMigrated       DeviceStatus = "failed_and_migrated"
)

// Device is one disk of a node.
type Device struct {
	ID     string
	Status DeviceStatus

	Model, Serial, PCIeAddress string
	Size                       int64
	Capacity                   Capacity
	// SharesJournal means that the disk also has a partition of the node's journal. One that was put in later has none.
	SharesJournal bool
	// Unhealthy means that it has failed its last health check.
	Unhealthy bool
}

// String names the device as somebody at the machine would look for it.
func (d Device) String() string {
	if d.Serial == "" {
		return d.ID
	}
	return fmt.Sprintf("%s at %s", d.Serial, d.PCIeAddress)
}

// Working reports whether the device serves data.
func (d Device) Working() bool {
	return d.Status == DeviceOnline || d.Status == DeviceReadOnly || d.Status == DeviceCannotAllocate
}

// Lost reports whether the device holds data that cannot be read now. An unknown status counts.
func (d Device) Lost() bool {
	return !d.Working() && d.Status != DeviceJournal && d.Status != DeviceNew && d.Status != DeviceMigrated
}

// Task is a piece of the backend's background work.
type Task struct {
	ID string
	// Kind and Status are the backend's own words.
	Kind, Status string
	Canceled     bool
	// Done covers failure too; only Result tells.
	Done    bool
	Result  string
	Retries int
	// VolumeID is the volume that the task works on, if any.
	VolumeID string
}
