package safety

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Guard is Node Guard's rule. A volume's replicas are the further host losses that it survives
// now: the lesser of its spare paths and its remaining parity.
type Guard struct {
	// MinimumReplicas applies to the volumes that the worker serves or stands by for.
	MinimumReplicas int
	// WatchAllVolumes applies it to all.
	WatchAllVolumes bool
}

// ParseGuard reads options such as "MINIMUM_REPLICAS=2,WATCH_ALL_VOLUMES=true".
func ParseGuard(options string) (Guard, error) {
	guard := Guard{MinimumReplicas: 1}
	for option := range strings.SplitSeq(options, ",") {
		name, value, _ := strings.Cut(option, "=")
		value = strings.ToLower(strings.TrimSpace(value))
		number, notNumber := strconv.ParseUint(value, 10, 16)
		name = strings.TrimSpace(name)
		switch {
		case strings.TrimSpace(option) == "":
		case name == "MINIMUM_REPLICAS" && notNumber == nil:
			guard.MinimumReplicas = int(number)
		case name == "WATCH_ALL_VOLUMES" && (value == "true" || value == "false"):
			guard.WatchAllVolumes = value == "true"
		default:
			return Guard{}, fmt.Errorf("option %q is unknown or malformed; use MINIMUM_REPLICAS=<number> and WATCH_ALL_VOLUMES=<true|false>", option)
		}
	}
	return guard, nil
}

// Blockers says why the guard holds a worker. drained are the nodes that other drains have been
// granted: a failure domain that goes together is judged once, as it was before its first worker went.
func (g Guard) Blockers(state *storage.State, outage Outage, drained []string) []string {
	before := assess(state, Outage{Granted: outage.Granted, Resyncing: outage.Resyncing, Connected: outage.Connected})
	if before.onlyOwnGroup(outage.Nodes, drained) {
		return nil
	}
	onceConnected := before
	onceConnected.connected = nil
	var bare, few []storage.Volume
	for _, volume := range state.Volumes {
		serving := []string{volume.NodeID, before.nodes[volume.NodeID].SecondaryID, volume.TertiaryID}
		watched := g.WatchAllVolumes || slices.ContainsFunc(outage.Nodes, func(id string) bool { return slices.Contains(serving, id) })
		switch replicas := before.replicas(volume); {
		case volume.Deleting:
		// Every pod that starts leaves paths unconfirmed for a moment, which must not hold every drain.
		case !watched && onceConnected.replicas(volume) > 0:
		case replicas == 0:
			bare = append(bare, volume)
		case watched && replicas < g.MinimumReplicas:
			few = append(few, volume)
		}
	}
	remedy := "wait until redundancy is back"
	if len(before.hosts) == 0 {
		remedy = "nothing is down, so wait for their paths to connect, or give them more redundancy or Node Guard a lower minimum"
	}
	var blockers []string
	if len(bare) > 0 {
		blockers = append(blockers, fmt.Sprintf("Node Guard: no replica is left of %s; %s", prose.Names(bare), remedy))
	}
	if len(few) > 0 {
		blockers = append(blockers,
			fmt.Sprintf("Node Guard: fewer than MINIMUM_REPLICAS=%d are left of %s; %s", g.MinimumReplicas, prose.Names(few), remedy))
	}
	return blockers
}

// onlyOwnGroup reports whether hosts are out, but only drained ones of the nodes' failure domain.
func (l loss) onlyOwnGroup(nodes, drained []string) bool {
	if len(l.hosts) == 0 || len(nodes) == 0 || l.domainCount() == 0 {
		return false
	}
	for host, domain := range l.hosts {
		if domain != l.nodes[nodes[0]].Domain || !slices.ContainsFunc(drained, func(id string) bool { return l.nodes[id].Host == host }) {
			return false
		}
	}
	return true
}

func (l loss) replicas(volume storage.Volume) int {
	parity := l.state.Cluster.Parity
	if volume.Data > 0 {
		parity = min(parity, volume.Parity)
	}
	spent := len(l.hosts)
	for chunks := range min(spent, parity+1) {
		if l.covered(chunks) {
			spent = chunks // A whole failure domain costs one chunk.
			break
		}
	}
	return max(min(l.paths(volume)-1, parity-spent), 0)
}
