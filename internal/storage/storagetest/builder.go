// Package storagetest builds cluster states for tests of decisions.
package storagetest

import (
	"fmt"
	"slices"
	"time"

	"github.com/ballast-storage/ballast/internal/storage"
)

// Now is the time of every built state.
var Now = time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)

// Builder edits a state. Every method returns the builder.
type Builder struct{ *storage.State }

// Cluster starts with a healthy cluster. A node's host is the first letter of its name, so a1
// and a2 share a worker. Secondaries form a ring across hosts.
func Cluster(data, parity int, nodes ...string) Builder {
	b := Builder{&storage.State{ReadAt: Now, Cluster: storage.Cluster{
		Status: storage.ClusterActive, Data: data, Parity: parity, HA: true,
		Critical: storage.Threshold{Used: 90, Provisioned: 190},
	}}}
	for _, name := range nodes {
		b.Nodes = append(b.Nodes, storage.Node{
			ID: name, Host: name[:1], Status: storage.NodeOnline, Healthy: true, Uptime: time.Hour,
			Domain: storage.NoDomain, MaxSubsystems: 10, Capacity: storage.Capacity{Total: 1000},
			Devices: []storage.Device{{Status: storage.DeviceOnline}, {Status: storage.DeviceOnline}},
		})
	}
	for i := range b.Nodes {
		b.Nodes[i].SecondaryID = b.next(i, b.Nodes[i].Host)
	}
	return b
}

func (b Builder) next(after int, notOn ...string) string {
	for step := range b.Nodes {
		if node := b.Nodes[(after+step)%len(b.Nodes)]; !slices.Contains(notOn, node.Host) {
			return node.ID
		}
	}
	return ""
}

func (b Builder) index(node string) int {
	return slices.IndexFunc(b.Nodes, func(n storage.Node) bool { return n.ID == node })
}

// With edits one node.
func (b Builder) With(node string, edit func(*storage.Node)) Builder {
	edit(&b.Nodes[b.index(node)])
	return b
}

// Is sets a node's status.
func (b Builder) Is(node string, status storage.NodeStatus) Builder {
	return b.With(node, func(n *storage.Node) {
		n.Status = status
		if status != storage.NodeOnline {
			n.Uptime = 0
		}
	})
}

// Edit changes anything else.
func (b Builder) Edit(edit func(*storage.State)) Builder {
	edit(b.State)
	return b
}

// Domains switches failure domains on. Each argument lists the hosts of one, such as "ab".
func (b Builder) Domains(domains ...string) Builder {
	b.Cluster.FailureDomains = true
	for domain, hosts := range domains {
		for i := range b.Nodes {
			if slices.Contains([]byte(hosts), b.Nodes[i].Host[0]) {
				b.Nodes[i].Domain = domain
			}
		}
	}
	return b
}

// Holds puts a volume on a node. Its name is also its UUID and its subsystem.
func (b Builder) Holds(node, name string, edits ...func(*storage.Volume)) Builder {
	volume := storage.Volume{ID: name, Name: name, NQN: name, NodeID: node, Size: 1, HA: true, Ready: true}
	if i := b.index(node); b.Cluster.Parity > 1 {
		volume.TertiaryID = b.next(i, b.Nodes[i].Host, b.Nodes[b.index(b.Nodes[i].SecondaryID)].Host)
	}
	for _, edit := range edits {
		edit(&volume)
	}
	b.Volumes = append(b.Volumes, volume)
	return b
}

// HoldsMany puts volumes named <node>-0, <node>-1 and so on on a node.
func (b Builder) HoldsMany(node string, count int) Builder {
	for i := range count {
		b.Holds(node, fmt.Sprintf("%s-%d", node, i))
	}
	return b
}
