package backend

import (
	"fmt"
)

// FailDevice has one of a worker's working disks fail. The control plane marks it removed, and starts no rebuild.
func (b *Backend) FailDevice(worker string) error {
	b.mu.Lock()
	defer b.unlock()
	d := find(b.drivesIn(worker), func(d *drive) bool { return d.status == deviceOnline })
	if d == nil {
		return fmt.Errorf("%q is no worker with a disk in service: name a storage worker whose node is online", worker)
	}
	d.status, b.touched = deviceRemoved, true
	d.node.checkJournal()
	return nil
}

// SwapDevices puts a blank disk in the place of each of a worker's disks that is out of service for good.
func (b *Backend) SwapDevices(worker string) error {
	b.mu.Lock()
	defer b.unlock()
	out := filter(b.drivesIn(worker), func(d *drive) bool { return d.status == deviceRemoved || d.retired() })
	if len(out) == 0 {
		return fmt.Errorf("%q is no worker with a failed disk: fail one with `fault fail-device`", worker)
	}
	for _, d := range out {
		d.swap()
	}
	return nil
}

// WipeHost replaces all disks of a worker that is off by blank ones. What only they held is lost.
func (b *Backend) WipeHost(worker string) {
	b.locked(func() {
		drives := b.drivesIn(worker)
		for _, d := range drives {
			if !d.retired() && d.status != deviceRemoved {
				b.countLosses(d.node, d.ip)
			}
			d.swap()
		}
	})
}

func (b *Backend) drivesIn(worker string) (drives []*drive) {
	for _, n := range b.allNodes() {
		if n.worker == worker && !n.is(nodeRemoved) {
			drives = append(drives, filter(n.devices, func(d *drive) bool { return !d.pulled && d.ip == n.ip })...)
		}
	}
	return drives
}

// ReadmitDevices lists a node's retired disks as online again. The real backend does so whenever the node recovers from a blocked port.
func (b *Backend) ReadmitDevices(id string) {
	b.locked(func() {
		find(b.allNodes(), func(n *node) bool { return n.id == id }).moveDevices(deviceMigrated, deviceOnline)
		b.touched = true
	})
}
