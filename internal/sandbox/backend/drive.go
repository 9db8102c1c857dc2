package backend

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
)

type deviceStatus string

const (
	deviceNew            deviceStatus = "new"
	deviceOnline         deviceStatus = "online"
	deviceUnavailable    deviceStatus = "unavailable"
	deviceReadOnly       deviceStatus = "read_only"
	deviceCannotAllocate deviceStatus = "cannot_allocate"
	deviceRemoved        deviceStatus = "removed"
	deviceFailed         deviceStatus = "failed"
	deviceMigrated       deviceStatus = "failed_and_migrated"
	deviceJournal        deviceStatus = "JM_DEV"

	drivesPerNode = 2
	driveSize     = 1 << 40
)

var deviceStatuses = []deviceStatus{
	deviceNew, deviceOnline, deviceUnavailable, deviceReadOnly, deviceCannotAllocate,
	deviceRemoved, deviceFailed, deviceMigrated, deviceJournal,
}

// drive is an NVMe disk, which the API calls a device.
type drive struct {
	id    string
	node  *node
	index int
	slot  int
	// pulled means that it is no longer in its host, which the node finds out at its next start.
	pulled bool
	// phantom means that it is only a record, which a move has left behind.
	phantom bool
	// partitioned means that it also has a part of the journal. Only an add and a move to another host make those.
	partitioned bool
	ip          string // of the host that it was found in
	status      deviceStatus
	// cancelledOn are the nodes whose share of this failed drive's rebuild has been cancelled.
	cancelledOn []*node
}

func (n *node) plugDrives(status deviceStatus) {
	for slot := range drivesPerNode {
		n.addDrive(slot, status)
		n.devices[len(n.devices)-1].partitioned, n.journalParts = n.added.Partitions > 0, drivesPerNode
	}
}

func (n *node) addDrive(slot int, status deviceStatus) {
	n.devices = append(n.devices, &drive{id: n.cluster.newID(), node: n, index: len(n.devices), slot: slot, ip: n.ip, status: status})
}

// leaveDrives records that a move has left the node's disks behind. The real backend deletes those that are still new from the list
// that it walks, and so skips every second. That one stays new, and stands for a disk of the new host until the next start.
func (n *node) leaveDrives() {
	var kept []*drive
	skip := false
	for _, d := range n.devices {
		switch {
		case d.status == deviceNew && !skip:
			skip = true
			continue
		case d.status == deviceNew:
			d.phantom, d.pulled = true, false
		case !d.retired():
			d.status = deviceRemoved
		}
		kept, skip = append(kept, d), false
	}
	n.devices = kept
}

// findDrives is the part of a start that compares the host's disks with the node's record.
func (n *node) findDrives() {
	for _, d := range n.devices {
		if d.pulled && !d.retired() {
			d.status = deviceRemoved
		}
		d.pulled = d.pulled || d.phantom
	}
	for _, slot := range n.plugged {
		n.addDrive(slot, deviceNew)
	}
	n.plugged = nil
	n.checkJournal()
}

// checkJournal drops a journal of several partitions unless two are left. Nothing in the API shows that.
func (n *node) checkJournal() {
	n.journalLost = n.added.Partitions > 0 && n.journalPartsFound() < min(n.journalParts, 2)
}

func (n *node) journalPartsFound() int {
	return len(filter(n.devices, func(d *drive) bool { return d.partitioned && !d.retired() && d.status != deviceRemoved }))
}

// restartJournal makes the journal anew on the partitions that are left. With none, it succeeds and does nothing.
func (n *node) restartJournal() error {
	switch {
	case n == nil || !n.serving:
		return errors.New("the node cannot be reached")
	case !n.journalLost:
		return errors.New("device is online")
	case n.journalPartsFound() > 0:
		n.journalParts, n.journalLost = n.journalPartsFound(), false
	}
	return nil
}

func (d *drive) retired() bool { return d.status == deviceFailed || d.status == deviceMigrated }

// absent reports whether the disk is listed as online although it has been pulled.
func (d *drive) absent() bool { return d.status == deviceOnline && d.pulled && !d.phantom }

// swap puts a blank disk in its place.
func (d *drive) swap() {
	if !d.pulled && d.ip == d.node.ip {
		d.pulled, d.node.plugged = true, append(d.node.plugged, d.slot)
	}
}

// removeDevice checks no fault tolerance, and starts no rebuild.
func (b *Backend) removeDevice(c *call) *response {
	if d := c.device; d.retired() || d.status == deviceRemoved || d.status == deviceNew || !c.node.serving {
		return bare500()
	}
	c.device.status, b.touched = deviceRemoved, true
	c.node.checkJournal()
	b.effect("device.remove")
	return empty(http.StatusNoContent)
}

func (n *node) countDevices(statuses ...deviceStatus) int {
	count := 0
	for _, d := range n.devices {
		if slices.Contains(statuses, d.status) {
			count++
		}
	}
	return count
}

func (n *node) moveDevices(from, to deviceStatus) {
	for _, d := range n.devices {
		if d.status == from {
			d.status = to
		}
	}
}

// loseDevices gives the status to every device that has not been retired already.
func (n *node) loseDevices(status deviceStatus) {
	for _, d := range n.devices {
		if !d.retired() {
			d.status = status
		}
	}
}

// promotionLags is the pause between the two halves of a promotion, during which the call does not answer.
const promotionLags = 5

// promoteNode takes a moved node's new devices into service, and writes off the removed ones,
// whether or not the others can rebuild what they held.
func (b *Backend) promoteNode(c *call) *response {
	if n := c.node; n.countDevices(deviceNew, deviceRemoved) > 0 {
		n.moveDevices(deviceNew, deviceOnline)
		b.sleep(promotionLags * b.timing.Lag)
		if len(n.cluster.migrations) == 0 { // During one, the write-off is skipped in silence.
			b.writeOff(n)
		}
		b.queueRebalance(n.cluster, taskBalanceOnAdd)
		b.touched = true
		b.effect("node.promote")
	}
	for _, s := range c.node.subsystems {
		for _, v := range s.volumes {
			v.hostname = c.node.hostname
		}
	}
	return empty(http.StatusNoContent)
}

// listDevices fails while a device has no NVMe-oF address yet.
func (b *Backend) listDevices(c *call) *response {
	if c.node.countDevices(deviceNew) > 0 {
		return bare500()
	}
	return listOf(c.node.devices, (*drive).view)
}

func (b *Backend) getDevice(c *call) *response {
	if c.device.status == deviceNew {
		return bare500()
	}
	return success(c.device.view())
}

type deviceView struct {
	ID               string       `json:"id"`
	ClusterID        string       `json:"cluster_id"`
	NodeID           string       `json:"storage_node_id"`
	Model            string       `json:"model"`
	Serial           string       `json:"serial_number"`
	Controller       string       `json:"nvme_controller"`
	PCIeAddress      string       `json:"pcie_address"`
	Status           deviceStatus `json:"status"`
	Health           bool         `json:"health_check"`
	RetriesExhausted bool         `json:"retries_exhausted"`
	Size             int64        `json:"size"`
	Order            int          `json:"cluster_device_order"`
	IOError          bool         `json:"io_error"`
	Partition        bool         `json:"is_partition"`
	IPs              []string     `json:"nvmf_ips"`
	NQN              string       `json:"nvmf_nqn"`
	Port             int          `json:"nvmf_port"`
	Capacity         capacity     `json:"capacity"`
}

func (d *drive) view() deviceView {
	n := d.node
	var use capacity
	if d.status == deviceOnline {
		use = sample(&node{totalBytes: driveSize, usedBytes: int64(float64(n.usedBytes) / float64(max(n.totalBytes, 1)) * driveSize)})
	}
	return deviceView{
		Capacity: use, Partition: d.partitioned,
		ID: d.id, ClusterID: n.cluster.id, NodeID: n.id, Model: "Sandbox NVMe", Serial: "SN" + d.id[:8],
		Controller: fmt.Sprintf("nvme_%d", d.index), PCIeAddress: fmt.Sprintf("0000:%02x:00.0", d.slot+1),
		Status: d.status, Health: !d.absent(), Size: driveSize, Order: n.number*drivesPerNode + d.index,
		IPs: []string{n.ip}, NQN: fmt.Sprintf("%s:dev:%d", n.hostNQN, d.index), Port: n.nvmfPort(),
	}
}
