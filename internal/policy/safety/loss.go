package safety

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

// loss is what the cluster would lack during an outage. Two layers must both hold: data, which
// is striped over all hosts, and paths, which lead through a volume's two or three nodes.
type loss struct {
	state *storage.State
	nodes map[string]storage.Node
	// down are the nodes that would carry no I/O.
	down sets.Set[string]
	// hosts maps each host whose data could not be relied on to its failure domain.
	hosts     map[string]int
	connected map[string][]string
	// proposed are the nodes that the outage itself takes down.
	proposed []string
	// causes explain the hosts that are lost whether or not the outage happens.
	causes []string
	// alreadyImpaired is set when the cluster state itself shows a host that is not whole.
	alreadyImpaired bool
}

func assess(state *storage.State, outage Outage) loss {
	l := loss{
		state:     state,
		nodes:     make(map[string]storage.Node, len(state.Nodes)),
		down:      sets.New[string](),
		hosts:     map[string]int{},
		connected: outage.Connected,
	}
	l.proposed = outage.Nodes
	for _, node := range state.Nodes {
		l.nodes[node.ID] = node
		cause := impairment(node, slices.Contains(outage.Resyncing, node.ID))
		l.alreadyImpaired = l.alreadyImpaired || cause != ""

		granted, proposed := slices.Contains(outage.Granted, node.ID), slices.Contains(outage.Nodes, node.ID)
		if granted && (cause == "" || node.InTransition()) {
			cause = fmt.Sprintf("%s is being taken down by another operation (wait for it)", node)
		}
		if node.Status == storage.NodeOffline && slices.Contains(outage.Drained, node.ID) {
			cause = fmt.Sprintf("%s is down for a drain (finish it and uncordon its worker)", node)
		}
		if granted || proposed || !node.Serving() || node.WorkerDown {
			l.down.Insert(node.ID)
		}
		if proposed || cause != "" {
			l.hosts[node.Host] = node.Domain
		}
		if !proposed && cause != "" {
			l.causes = append(l.causes, cause)
		}
	}
	return l
}

// impairment says why a node's share of the data cannot be relied on, or returns "".
func impairment(node storage.Node, resyncing bool) string {
	lostDevice := slices.ContainsFunc(node.Devices, storage.Device.Lost)
	switch {
	case node.MustRelocate():
		return fmt.Sprintf("%s is without the disks of its journal (its StorageNode says what to do)", node)
	case len(node.RemovedDevices()) > 0 && (node.Serving() || node.Status == storage.NodeRemoved):
		return fmt.Sprintf("%s has lost a device, and the backend starts no rebuild by itself (its StorageNode says what to do)", node)
	case node.Status == storage.NodeRemoved && lostDevice:
		return fmt.Sprintf("the data of removed node %s is still being rebuilt (wait for it)", node)
	case node.Status == storage.NodeRemoved:
		return ""
	case node.InTransition() || node.Status == storage.NodeInCreation:
		return fmt.Sprintf("%s is %s (wait for it)", node, node.Status)
	case node.Status == storage.NodeSuspended && !node.Serving():
		return fmt.Sprintf("%s is suspended and fails its health check (resume or restart it)", node)
	case !node.Serving():
		return fmt.Sprintf("%s is %s (restart it, or relocate it with action migrate)", node, node.Status)
	case node.WorkerDown:
		return fmt.Sprintf("the worker of %s is not Ready, or is gone (bring it back, or relocate the node with action migrate)", node)
	case PhantomRemedy(node) != "":
		return PhantomRemedy(node)
	case resyncing:
		return fmt.Sprintf("%s is not yet back in sync (wait for it)", node)
	case lostDevice:
		return fmt.Sprintf("%s has a device out of service (wait until it is back or rebuilt)", node)
	}
	return ""
}

func (l loss) dataBlockers() []string {
	cluster := l.state.Cluster
	if cluster.Parity == 0 {
		return []string{"the cluster has no parity, so stopping any node interrupts every volume"}
	}
	if !l.covered(cluster.Parity) || l.monitorSuspends() {
		return []string{fmt.Sprintf("%d hosts would be out at once, which %d+%d does not cover, so every volume%s would be at risk: %s",
			len(l.hosts), cluster.Data, cluster.Parity, inBrackets(prose.Names(l.state.Volumes)), strings.Join(l.causes, ", "))}
	}
	var blockers []string
	weak := l.state.VolumesWhere(func(v storage.Volume) bool { return v.Data > 0 && v.Parity < cluster.Parity && !l.covered(v.Parity) })
	if len(weak) > 0 {
		blockers = append(
			blockers,
			fmt.Sprintf("the lower parity of %s does not cover this; wait for other outages to end, "+
				"or copy the data to volumes with the cluster's parity", prose.Names(weak)),
		)
	}
	nodes, devices := l.remaining()
	width := cluster.Data + cluster.Parity
	tooFewNodes := cluster.AntiAffinity && nodes < width
	if devices < width || tooFewNodes {
		blockers = append(blockers,
			fmt.Sprintf("%d nodes with %d working devices would remain, too few for a stripe of %d; add a node first", nodes, devices, width))
	}
	return blockers
}

// covered reports whether data with the given parity survives. Stripes avoid failure domains only
// where there are more domains than parities.
func (l loss) covered(parity int) bool {
	if len(l.hosts) <= parity {
		return true
	}
	return l.domainCount() > l.state.Cluster.Parity && l.fitsDomains(parity)
}

// monitorSuspends reports whether the backend would suspend the cluster. With failure domains it
// goes by them alone, which can be stricter than counting hosts.
func (l loss) monitorSuspends() bool {
	return l.domainCount() >= 2 && !l.fitsDomains(l.state.Cluster.Parity)
}

func (l loss) fitsDomains(parity int) bool {
	lostIn := map[int]int{}
	for _, domain := range l.hosts {
		lostIn[domain]++
	}
	switch {
	case len(lostIn) <= 1:
		return len(lostIn) <= parity
	case len(lostIn) > 2 || parity < 2 || l.domainCount() < l.state.Cluster.Data:
		return false
	}
	for _, hosts := range lostIn {
		if hosts == 1 {
			return true
		}
	}
	return false
}

func (l loss) domainCount() int {
	if !l.state.Cluster.FailureDomains {
		return 0
	}
	domains := sets.New[int]()
	for _, node := range l.nodes {
		if node.Status != storage.NodeRemoved {
			domains.Insert(node.Domain)
		}
	}
	return domains.Delete(storage.NoDomain).Len()
}

func (l loss) remaining() (nodes, devices int) {
	for id, node := range l.nodes {
		if l.down.Has(id) {
			continue
		}
		nodes++
		for _, device := range node.Devices {
			if device.Working() {
				devices++
			}
		}
	}
	return nodes, devices
}

func (l loss) isProposed(node storage.Node) bool { return slices.Contains(l.proposed, node.ID) }

func unconnectedBlockers(volumes []storage.Volume) []string {
	if len(volumes) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the workers that use %s have yet to connect their new paths; "+
		"wait for the paths-connect Jobs, or see the StorageCluster's PathsNotReady events", prose.Names(volumes))}
}

func (l loss) pathBlockers() []string {
	var single, stranded, unconnected []storage.Volume
	onceConnected := l
	onceConnected.connected = nil
	paths := l.pathCounter()
	for _, volume := range l.state.Volumes {
		switch {
		case volume.Deleting || paths(volume) > 0:
		case onceConnected.paths(volume) > 0:
			// Paths that are in doubt hold up only a stop that could take one of them.
			if slices.ContainsFunc(l.state.Servers(volume), l.isProposed) {
				unconnected = append(unconnected, volume)
			}
		case volume.HA:
			stranded = append(stranded, volume)
		default:
			single = append(single, volume)
		}
	}
	var blockers []string
	if len(stranded) > 0 {
		blockers = append(blockers,
			fmt.Sprintf("no path would lead to %s; wait until their standby nodes are online, or move them", prose.Names(stranded)))
	}
	blockers = append(blockers, unconnectedBlockers(unconnected)...)
	if len(single) > 0 {
		blockers = append(blockers, fmt.Sprintf("only one node serves %s; move them with a VolumeMigration first", prose.Names(single)))
	}
	return blockers
}

// paths counts the nodes that could serve a volume. A suspended primary keeps serving, but the
// backend promotes only standbys that are online.
func (l loss) paths(volume storage.Volume) int {
	count := 0
	primary, ok := l.nodes[volume.NodeID]
	hosts, tracked := l.connected[primary.ID]
	reachable := func(id string) bool { return !l.down.Has(id) && (!tracked || slices.Contains(hosts, l.nodes[id].Host)) }
	if ok && reachable(primary.ID) {
		count++
	}
	for _, id := range []string{primary.SecondaryID, volume.TertiaryID} {
		if volume.HA && l.nodes[id].Status == storage.NodeOnline && reachable(id) {
			count++
		}
	}
	return count
}

// pathCounter returns paths, worked out once for all the volumes that have the same nodes.
func (l loss) pathCounter() func(storage.Volume) int {
	type servers struct {
		primary, tertiary string
		ha                bool
	}
	counts := map[servers]int{}
	return func(volume storage.Volume) int {
		key := servers{volume.NodeID, volume.TertiaryID, volume.HA}
		count, known := counts[key]
		if !known {
			count = l.paths(volume)
			counts[key] = count
		}
		return count
	}
}

func inBrackets(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}
