package safety

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/internal/storage"
)

// Standing is the redundancy that a cluster has left during an outage.
type Standing struct{ loss loss }

// StandingOf judges a cluster state by the same two layers as MayStop.
func StandingOf(state *storage.State, outage Outage) Standing { return Standing{assess(state, outage)} }

// Hosts returns how many more hosts the data can lose, whichever they are.
func (s Standing) Hosts() int {
	l := s.loss
	if l.state.Cluster.Status == storage.ClusterSuspended {
		return 0
	}
	l.hosts = maps.Clone(l.hosts)
	return l.margin(l.state.Cluster.Parity)
}

// margin tries one host of each failure domain, since the data layer cannot tell the others from it.
func (l loss) margin(limit int) int {
	tried := sets.New[int]()
	for _, node := range l.state.Nodes {
		if _, lost := l.hosts[node.Host]; limit == 0 || lost || node.Status == storage.NodeRemoved || tried.Has(node.Domain) {
			continue
		}
		tried.Insert(node.Domain)
		l.hosts[node.Host] = node.Domain
		if l.covered(l.state.Cluster.Parity) && !l.monitorSuspends() {
			limit = 1 + l.margin(limit-1)
		} else {
			limit = 0
		}
		delete(l.hosts, node.Host)
	}
	return limit
}

// Replicas returns how many more hosts a volume can lose, as Node Guard counts them.
func (s Standing) Replicas(volume storage.Volume) int { return s.loss.replicas(volume) }

// Paths returns the number of nodes that could serve a volume.
func (s Standing) Paths(volume storage.Volume) int { return s.loss.paths(volume) }

// Standby returns the node that serves a volume while its primary is down, or "".
func (s Standing) Standby(volume storage.Volume) string {
	secondaryOnly := volume
	secondaryOnly.TertiaryID = ""
	switch {
	case s.loss.paths(secondaryOnly) > 0:
		return s.loss.nodes[volume.NodeID].SecondaryID
	case s.loss.paths(volume) > 0:
		return volume.TertiaryID
	}
	return ""
}

// Condense keeps one of each group of volumes that no rule of this package tells apart. Every
// verdict on the result is the same as on the whole state, and much quicker; only its wording names
// fewer volumes.
func Condense(state *storage.State) *storage.State {
	type likeness struct {
		node, tertiary          string
		data, parity            int
		ha, deleting, migrating bool
	}
	seen := sets.New[likeness]()
	condensed := *state
	condensed.Volumes = slices.Clip(state.VolumesWhere(func(v storage.Volume) bool {
		key := likeness{v.NodeID, v.TertiaryID, v.Data, v.Parity, v.HA, v.Deleting, v.Migrating}
		first := !seen.Has(key)
		seen.Insert(key)
		return first
	}))
	return &condensed
}

// MoreHosts words a number that Hosts returned, to follow "can lose".
func MoreHosts(count int) string {
	switch count {
	case 0:
		return "no further host"
	case 1:
		return "1 more host"
	}
	return fmt.Sprintf("%d more hosts", count)
}
