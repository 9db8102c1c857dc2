package backend

import (
	"fmt"
	"maps"
)

// Truth is what the backend knows, whatever its faults make the API say.
type Truth struct {
	// Nodes and Volumes are by UUID.
	Nodes   map[string]NodeTruth
	Volumes map[string]VolumeTruth
	// Expanding means that standby roles are moving to a node that has joined.
	Expanding bool
	// Rebalancing means that a resync or a rebuild is open.
	Rebalancing bool
}

// NodeTruth is one storage node.
type NodeTruth struct {
	Worker, Status string
	// Serving can be false for a while before Status shows it.
	Serving bool
	// Image is that of its last SPDK pod.
	Image string
	// Disks counts those in service, and LostDisks those whose data has yet to be rebuilt.
	Disks, LostDisks int
	JournalLost      bool
	// Standbys are UUIDs.
	Standbys []string
}

// VolumeTruth is one volume.
type VolumeTruth struct {
	// Node is the UUID of its primary.
	Node string
}

// Truth lets a test judge the operator's claims.
func (b *Backend) Truth() Truth {
	b.mu.Lock()
	defer b.unlock()
	truth := Truth{Nodes: map[string]NodeTruth{}, Volumes: map[string]VolumeTruth{}}
	for _, n := range b.allNodes() {
		truth.Expanding = truth.Expanding || n.cluster.is(clusterInExpansion)
		truth.Rebalancing = truth.Rebalancing || n.cluster.rebalance.open()
		node := NodeTruth{Worker: n.worker, Status: string(n.status), Serving: n.serving, Image: n.pod.Image, JournalLost: n.journalLost}
		node.Disks, node.LostDisks = n.countDevices(deviceOnline), n.countDevices(deviceRemoved, deviceFailed)
		for _, standby := range n.standbys {
			node.Standbys = append(node.Standbys, standby.id)
		}
		truth.Nodes[n.id] = node
	}
	for id, v := range b.volumes {
		truth.Volumes[id] = VolumeTruth{Node: v.subsystem.node.id}
	}
	return truth
}

// CompareWithBackup returns an error unless a volume holds exactly the bytes of the snapshot that a backup was made from.
func (b *Backend) CompareWithBackup(volumeID, backupID string) error {
	b.mu.Lock()
	defer b.unlock()
	index, err := b.indexFile(volumeID)
	if k := b.anyBackup(backupID); err == nil && (!k.is(backupCompleted) || !maps.Equal(index, k.index)) {
		return fmt.Errorf("volume %s does not hold the bytes of backup %s", volumeID, backupID)
	}
	return err
}
