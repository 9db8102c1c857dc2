package backend

import (
	"fmt"
	"slices"
)

const defaultLossTimeout = 3600

// subsystem is the unit that hosts connect to and that migrations move.
type subsystem struct {
	nqn, founderID string
	node           *node
	ha             bool
	slots          int
	volumes        []*volume
	migrations     []*migration
	// destroyed says that a rollback removed the target side after the cutover.
	destroyed bool
}

func (s *subsystem) migrationsPath() string {
	return s.node.cluster.path() + "subsystems/" + s.nqn + "/migrations/"
}

// subsystemFor finds the subsystem that a new volume joins, drafts one, or returns nil if the node
// is full.
func (n *node) subsystemFor(v *volume, params volumeParams) *subsystem {
	if valueOf(params.Namespaced) || v.origin != nil {
		if s := find(n.subsystems, func(s *subsystem) bool { return len(s.volumes) < s.slots }); s != nil {
			return s
		}
	}
	if len(n.subsystems) >= int(n.cluster.MaxSubsystems) {
		return nil
	}
	return &subsystem{nqn: n.cluster.nqn() + ":lvol:" + v.id, founderID: v.id, node: n, ha: v.ha, slots: params.slots()}
}

func (b *Backend) attach(v *volume, s *subsystem) {
	if len(s.volumes) == 0 {
		b.subsystems[s.nqn] = s
		s.node.subsystems = append(s.node.subsystems, s)
	}
	v.subsystem, v.namespaceID = s, 1
	for slices.ContainsFunc(s.volumes, func(other *volume) bool { return other.namespaceID == v.namespaceID }) {
		v.namespaceID++
	}
	s.volumes = append(s.volumes, v)
	v.recordNodes()
}

// replicasOn returns the nodes that would offer paths to the subsystem in the primary's store.
func (s *subsystem) replicasOn(primary *node) []*node {
	if !s.ha {
		return []*node{primary}
	}
	return primary.replicas()
}

// pathsOn returns those nodes' addresses. All of them listen on the primary's port.
func (s *subsystem) pathsOn(primary *node) []Path {
	return pathsThrough(s.replicasOn(primary), primary)
}

func pathsThrough(nodes []*node, primary *node) []Path {
	var paths []Path
	for _, n := range nodes {
		paths = append(paths, Path{n.ip, primary.storePort()})
	}
	return paths
}

type connection struct {
	Transport      string   `json:"transport"`
	IP             string   `json:"ip"`
	Port           int      `json:"port"`
	NQN            string   `json:"nqn"`
	ReconnectDelay int      `json:"reconnect-delay"`
	LossTimeout    int      `json:"ctrl-loss-tmo"`
	FailTimeout    int      `json:"fast-io-fail-tmo"`
	Queues         int      `json:"nr-io-queues"`
	KeepAlive      int      `json:"keep-alive-tmo"`
	HostInterface  string   `json:"host-iface"`
	TLS            bool     `json:"tls"`
	Command        string   `json:"connect"`
	NamespaceID    *int     `json:"ns-id"`
	Hosts          []string `json:"allowed-hosts"`
	TargetVolumeID *string  `json:"target-lvol-id"`
}

// connections describes the paths that the subsystem would have in the primary's store.
func (s *subsystem) connections(primary *node, lossTimeout int, hosts []string) []connection {
	return s.describe(s.pathsOn(primary), lossTimeout, hosts)
}

func (s *subsystem) describe(paths []Path, lossTimeout int, hosts []string) []connection {
	var connections []connection
	for _, path := range paths {
		c := connection{
			Transport: s.volumes[0].fabric, IP: path.IP, Port: path.Port, NQN: s.nqn, Hosts: hosts,
			ReconnectDelay: 2, LossTimeout: lossTimeout, FailTimeout: 8, Queues: 3, KeepAlive: 4,
		}
		c.Command = fmt.Sprintf("sudo nvme connect --reconnect-delay=%d --ctrl-loss-tmo=%d --fast_io_fail_tmo=%d "+
			"--nr-io-queues=%d --keep-alive-tmo=%d --transport=%s --traddr=%s --trsvcid=%d --nqn=%s ",
			c.ReconnectDelay, c.LossTimeout, c.FailTimeout, c.Queues, c.KeepAlive, c.Transport, c.IP, c.Port, c.NQN)
		connections = append(connections, c)
	}
	return connections
}
