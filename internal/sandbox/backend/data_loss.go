package backend

// absence is a time in which a node missed writes. Its numbers count the cluster's disturbances.
type absence struct {
	// began is when the node first went down.
	began int
	// lastWrite is when the disks on that host last went out of service.
	lastWrite int
	ip        string
}

func (n *node) noteAbsence() {
	now := n.cluster.disturbances
	if n.absence == nil {
		n.absence = &absence{began: now, ip: n.ip}
	}
	if n.absence.ip == n.ip {
		n.absence.lastWrite = now
	}
}

// writeOff fails the node's removed devices. If the other hosts cannot rebuild them, every volume
// is lost for good, since each is striped over all hosts.
func (b *Backend) writeOff(n *node) {
	if n.countDevices(deviceRemoved) == 0 {
		return
	}
	b.countLosses(n)
	n.moveDevices(deviceRemoved, deviceFailed)
}

// countLosses marks the volumes that cannot do without the node's removed devices and the disks of the given hosts.
func (b *Backend) countLosses(n *node, hosts ...string) {
	c := n.cluster
	loss := b.lossWithout(n)
	for _, ip := range hosts {
		loss.hosts[ip] = n.domain
	}
	for _, v := range b.volumes {
		if n.hasStore && v.pool.cluster == c && !c.lostVolumes[v.id] && !loss.covered(v.data, min(v.parity, c.Parity)) {
			c.lostVolumes[v.id] = true
			b.stats.VolumesLost++
		}
	}
}

// lossWithout counts the hosts that cannot help to rebuild the node's devices: those that have lost
// a disk, are dead, or missed writes that the node took.
func (b *Backend) lossWithout(n *node) outage {
	c := n.cluster
	loss := outage{hosts: map[string]int{}, domains: c.outage.domains}
	for _, other := range c.nodes {
		for _, d := range other.devices {
			if d.status == deviceRemoved || d.status == deviceFailed || d.pulled && d.status != deviceMigrated {
				loss.hosts[d.ip] = other.domain
			}
		}
		if missed := other.absence; missed != nil && other != n && other.hasStore {
			if b.deadHosts[other.worker] || n.absence == nil || missed.began < n.absence.lastWrite {
				loss.hosts[missed.ip] = other.domain
			}
		}
	}
	return loss
}
