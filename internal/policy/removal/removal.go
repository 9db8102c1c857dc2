// Package removal plans the retirement of a storage node. The backend refuses a removal with a
// bare 500, and only at the very end, so everything that can be seen is checked here first.
package removal

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/internal/bytesize"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Kind sorts blockers by what a person must do about them.
type Kind int

// The kinds of blockers, in the order in which they are reported.
const (
	// Paused needs the cluster to be healthy again.
	Paused Kind = iota
	// Shortfall needs more room or more hosts.
	Shortfall
	Unmanaged
	Snapshot
	// InvalidPin is a pin that names no storage node.
	InvalidPin
	Pinned
)

// Blocker is one reason why the node cannot be removed now, with its remedy.
type Blocker struct {
	Kind    Kind
	Message string
}

func blocker(kind Kind, format string, args ...any) Blocker {
	return Blocker{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// Impossible says why waiting cannot help this removal, or returns "".
func Impossible(state *storage.State, node storage.Node) string {
	switch {
	case !node.Serving() && !node.InTransition() && node.Status != storage.NodeInCreation:
		risk := "It is the primary of no volume, but it holds a share of every volume's data."
		if volumes := state.VolumesOn(node.ID); len(volumes) > 0 {
			risk = fmt.Sprintf("At risk: %s run on a standby path, and every volume has one parity less.", prose.Names(volumes))
		}
		return fmt.Sprintf("%s is %s and not serving, and the backend cannot remove a dead node. %s "+
			"Restart it; if its hardware is gone, relocate it to a new worker with action migrate. Then remove it.", node, node.Status, risk)
	case state.Cluster.Parity > 1 && node.SecondaryID != "": // A node that was never taken in has no roles.
		return "the backend cannot remove a node from a cluster with two parities, since it finds no node to take over its standby roles. " +
			"To free the worker, relocate the node with action migrate."
	case state.Cluster.Parity == 0 && !state.ClusterUnreadable:
		return "the cluster has no parity, so the data on this node's devices could not be rebuilt. Copy the volumes to another cluster instead."
	case state.ClusterUnreadable:
		return "" // Another removal may be changing the standbys.
	}
	for _, primary := range state.Members() {
		if primary.SecondaryID == node.ID && !hasHeir(state, node, primary) {
			return fmt.Sprintf("%s is the standby of %s, and the backend can hand that role only to a node that has none, "+
				"on another host and in another failure domain. There is no such node, as is always so with two failure domains. "+
				"To free the worker, relocate the node with action migrate.", node, primary)
		}
	}
	return ""
}

// hasHeir reports whether another node can become the primary's standby. A node stands by for one
// primary only, so that is usually the leaving node's own standby.
func hasHeir(state *storage.State, leaving, primary storage.Node) bool {
	taken := sets.New(leaving.ID)
	for _, member := range state.Members() {
		if member.ID != leaving.ID {
			taken.Insert(member.SecondaryID)
		}
	}
	return slices.ContainsFunc(state.Members(), func(heir storage.Node) bool {
		otherDomain := !state.Cluster.FailureDomains || heir.Domain != primary.Domain
		return !taken.Has(heir.ID) && heir.Host != primary.Host && otherDomain
	})
}

// Obstacles lists all that keeps a possible removal from asking the safety budget.
func Obstacles(state *storage.State, node storage.Node, evacuation Plan) []Blocker {
	leftovers, _ := Leftovers(state, node)
	return slices.Concat(Refusals(state, node), evacuation.Blockers, evacuation.Ties, leftovers)
}

// Refusals lists the conditions of the cluster, apart from the node's own volumes, that stand
// against a removal.
func Refusals(state *storage.State, node storage.Node) []Blocker {
	if state.ClusterUnreadable {
		return []Blocker{blocker(Paused, "the backend does not report the cluster's state, as during another removal; wait for it to end")}
	}
	var blockers []Blocker
	for _, doubt := range safety.NoVolumesBlockers(state) {
		blockers = append(blockers, blocker(Paused, "%s", doubt))
	}
	if state.Cluster.Status != storage.ClusterActive {
		blockers = append(blockers, blocker(Paused, "the cluster is %s; wait until it is active", state.Cluster.Status))
	}
	if !node.Serving() {
		blockers = append(blockers, blocker(Paused, "%s is %s and not serving; wait until it is back", node, node.Status))
	}
	others := state.NodesWhere(func(n storage.Node) bool { return n.ID != node.ID && n.Status != storage.NodeRemoved })
	for _, other := range others {
		if other.Status != storage.NodeOnline {
			blockers = append(blockers,
				blocker(Paused, "%s is %s, and the backend removes a node only while all others are online; resume or restart it", other, other.Status))
		}
	}
	return slices.Concat(blockers, hostShortfall(state, others), domainShortfall(state, others), dataShortfall(state, node, others))
}

// Interruption says why a removal that has begun must put its node back in service, or returns "". While any node is out, the suspended
// one may be some volume's last path, to which the backend would not fail over. And the backend does not notice if that one dies itself.
func Interruption(state *storage.State) string {
	for _, node := range state.Members() {
		switch {
		case node.WorkerDown:
			return fmt.Sprintf("the worker of %s is not Ready", node)
		case !node.Serving():
			return fmt.Sprintf("%s is %s and not serving", node, node.Status)
		}
	}
	return ""
}

func hostShortfall(state *storage.State, others []storage.Node) []Blocker {
	hosts := sets.New[string]()
	for _, other := range others {
		hosts.Insert(other.Host)
	}
	// Two hosts are also the least that lets every node keep a secondary elsewhere.
	if need := max(state.Cluster.Data+state.Cluster.Parity, 2); len(hosts) < need {
		return []Blocker{
			blocker(Shortfall, "%d hosts would remain, and %d+%d needs %d; add %d first", len(hosts), state.Cluster.Data, state.Cluster.Parity, need,
				need-len(hosts)),
		}
	}
	return nil
}

func domainShortfall(state *storage.State, others []storage.Node) []Blocker {
	if !state.Cluster.FailureDomains {
		return nil
	}
	hosts := map[int]sets.Set[string]{}
	for _, member := range state.Members() {
		hosts[member.Domain] = sets.New[string]()
	}
	for _, other := range others {
		hosts[other.Domain].Insert(other.Host)
	}
	need := 2
	for _, inDomain := range hosts {
		need = max(need, len(inDomain)-1)
	}
	var blockers []Blocker
	for _, domain := range slices.Sorted(maps.Keys(hosts)) {
		if have := len(hosts[domain]); have < need {
			blockers = append(blockers, blocker(Shortfall,
				"failure domain %d would have %d hosts and needs %d (at least 2, and within 1 of the largest domain); add %d to it first", domain, have,
				need, need-have))
		}
	}
	return blockers
}

// dataShortfall is a check that the backend lacks: it would rebuild until the cluster turns read-only.
func dataShortfall(state *storage.State, node storage.Node, others []storage.Node) []Blocker {
	if unknown := slices.DeleteFunc(state.Members(), func(n storage.Node) bool { return n.Capacity.Total > 0 }); len(unknown) > 0 {
		return []Blocker{
			blocker(Paused, "the backend has no capacity sample of %s, so the room for the data is unknown; wait for one", prose.Names(unknown)),
		}
	}
	used, total := node.Capacity.Used, int64(0)
	for _, other := range others {
		used += other.Capacity.Used
		total += other.Capacity.Total
	}
	critical := state.Cluster.Critical.Used
	if room := int64(float64(total) * float64(critical) / 100); used >= room {
		return []Blocker{
			blocker(
				Shortfall,
				"the remaining nodes take %s before the cluster turns read-only at %d%%, about %s less than its data; "+
					"add capacity or delete data first",
				bytesize.Format(room),
				critical,
				bytesize.Format(used-room),
			),
		}
	}
	return nil
}
