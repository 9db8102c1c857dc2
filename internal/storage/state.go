// Package storage describes a storage cluster at one instant, as plain data without I/O.
package storage

import (
	"cmp"
	"slices"
	"time"
)

// State is a cluster at one instant. Readers share it, so nobody may change it.
type State struct {
	// ReadAt is when the first request for the nodes was sent.
	ReadAt time.Time
	// SnapshotsReadAt is the same for the snapshots, which can be minutes older. It is zero until they have been read.
	SnapshotsReadAt time.Time
	// ReplyTime is how long the backend took to send the cluster's own record.
	ReplyTime time.Duration
	Cluster   Cluster
	// ClusterUnreadable means that the backend served the nodes but not the cluster's own record,
	// as it does during a node removal. Cluster then holds the last known values, if any.
	ClusterUnreadable bool
	Nodes             []Node
	Pools             []Pool
	Volumes           []Volume
	Snapshots         []Snapshot
	// Vanished names the bound PVs whose volumes the backend neither lists nor finds by their UUID.
	Vanished []string
}

// Node finds a node by UUID. Removed nodes stay listed.
func (s *State) Node(id string) (Node, bool) {
	return find(s.Nodes, func(n Node) bool { return n.ID == id })
}

// NodeName names a node for people.
func (s *State) NodeName(id string) string {
	if node, ok := s.Node(id); ok {
		return node.String()
	}
	return id
}

// Pool finds a pool by UUID or name.
func (s *State) Pool(ref string) (Pool, bool) {
	return find(s.Pools, func(p Pool) bool { return p.ID == ref || p.Name == ref })
}

// Volume finds a volume by UUID.
func (s *State) Volume(id string) (Volume, bool) {
	return find(s.Volumes, func(v Volume) bool { return v.ID == id })
}

// VolumesOn returns the volumes whose primary is the given node.
func (s *State) VolumesOn(node string) []Volume {
	return filter(s.Volumes, func(v Volume) bool { return v.NodeID == node })
}

// Subsystem returns the volumes that share an NVMe subsystem, and so migrate together.
func (s *State) Subsystem(nqn string) []Volume {
	return filter(s.Volumes, func(v Volume) bool { return v.NQN == nqn })
}

// Members returns the nodes that have not been removed.
func (s *State) Members() []Node {
	return filter(s.Nodes, func(n Node) bool { return n.Status != NodeRemoved })
}

func find[T any](items []T, match func(T) bool) (T, bool) {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i], true
	}
	var none T
	return none, false
}

func filter[T any](items []T, match func(T) bool) []T {
	var matches []T
	for _, item := range items {
		if match(item) {
			matches = append(matches, item)
		}
	}
	return matches
}

// UptimeError is how far an uptime can be off: it comes in whole seconds, and takes a moment to arrive.
const UptimeError = 2 * time.Second

// OnlineAfter reports whether the node last turned online after the given time. It compares
// durations, so the backend's clock does not matter.
func (s *State) OnlineAfter(node Node, when time.Time) bool {
	return node.Status == NodeOnline && node.Uptime < s.ReadAt.Sub(when)
}

// Routes maps each node that has a volume store to the sorted hosts that serve its volumes now.
func (s *State) Routes() map[string][]string {
	hosts, tertiaries := map[string]string{}, map[string]string{}
	for _, node := range s.NodesWhere(Node.Serving) {
		hosts[node.ID] = node.Host
	}
	for _, volume := range s.Volumes {
		tertiaries[volume.NodeID] = cmp.Or(tertiaries[volume.NodeID], volume.TertiaryID)
	}
	routes := map[string][]string{}
	for _, node := range s.Members() {
		if node.SecondaryID != "" {
			route := filter(
				[]string{hosts[node.ID], hosts[node.SecondaryID], hosts[tertiaries[node.ID]]},
				func(host string) bool { return host != "" },
			)
			routes[node.ID] = slices.Sorted(slices.Values(route))
		}
	}
	return routes
}

// Holders returns the UUIDs of a volume's own node and of its standbys, in that order, up or not.
func (s *State) Holders(volume Volume) []string {
	if !volume.HA {
		return []string{volume.NodeID}
	}
	primary, _ := s.Node(volume.NodeID)
	return filter([]string{volume.NodeID, primary.SecondaryID, volume.TertiaryID}, func(id string) bool { return id != "" })
}

// Servers returns the holders that offer a path to the volume now.
func (s *State) Servers(volume Volume) []Node {
	var servers []Node
	for _, id := range s.Holders(volume) {
		if node, _ := s.Node(id); node.Serving() {
			servers = append(servers, node)
		}
	}
	return servers
}

// NodesWhere returns the nodes that match.
func (s *State) NodesWhere(match func(Node) bool) []Node { return filter(s.Nodes, match) }

// VolumesWhere returns the volumes that match.
func (s *State) VolumesWhere(match func(Volume) bool) []Volume { return filter(s.Volumes, match) }

// Fresh is a cluster state that was read for a safety decision, with its nodes, their devices' statuses and its volumes. Only the observer
// makes one. Granting a disruption and confirming a grant accept nothing else.
type Fresh struct{ *State }
