// Package expansion decides whether the backend can take a worker into an active cluster. The
// backend accepts any such request, and cannot cancel one: an expansion that has no layout is
// retried for ever, and holds back every resync meanwhile.
package expansion

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/internal/storage"
)

// Worker is a worker that is to join.
type Worker struct {
	Host   string
	Domain int
	// Nodes is how many storage nodes it would run.
	Nodes int
}

const otherWays = "relocate nodes to workers with larger disks, or build another cluster"

// Impossible says why waiting cannot help the worker to join, or returns "".
func Impossible(state *storage.State, worker Worker) string {
	if worker.Nodes > 1 {
		return fmt.Sprintf("the worker would run %d nodes, and the backend takes in only the first, and then stops all resyncs; "+
			"%s", worker.Nodes, otherWays)
	}
	members, hosts := state.Members(), sets.New(worker.Host)
	for _, member := range members {
		hosts.Insert(member.Host)
	}
	if hosts.Len() <= len(members) {
		return "the cluster has, or would have, a worker with several nodes, and the backend plans an expansion as if each " +
			"node had a host of its own, so a volume's paths could end up on one worker; " + otherWays
	}
	// The standbys are in flux during a removal or another expansion, which the caller waits for.
	if !state.Cluster.FailureDomains || state.ClusterUnreadable || len(state.Newcomers()) > 0 {
		return ""
	}
	if aheadOfItsTurn(members, worker) {
		return ""
	}
	domains := ring(state)
	if len(domains) == 0 {
		return "the nodes' standbys form no single ring, so Ballast cannot foresee whether the backend finds a layout, " +
			"and one that it does not find blocks every resync; " + otherWays
	}
	for i := range domains {
		if standbysCross(slices.Concat(domains[i:], domains[:i], []int{worker.Domain}), max(state.Cluster.Parity, 1)) {
			return ""
		}
	}
	return fmt.Sprintf("with a worker more in failure domain %d, the backend finds no layout in which every node has a standby "+
		"in another domain, as is always so with one parity and two domains; %s", worker.Domain, otherWays)
}

// aheadOfItsTurn reports whether another failure domain is smaller than the worker's. That one has
// to grow first, which changes the layout.
func aheadOfItsTurn(members []storage.Node, worker Worker) bool {
	sizes := map[int]int{}
	for _, member := range members {
		sizes[member.Domain]++
	}
	return slices.ContainsFunc(members, func(n storage.Node) bool { return sizes[n.Domain] < sizes[worker.Domain] })
}

// ring returns the members' failure domains, each followed by that of its secondary. It is empty
// if the secondaries form no single ring, since the backend's plan then cannot be foreseen.
func ring(state *storage.State) []int {
	members := state.Members()
	var domains []int
	seen := sets.New[string]()
	for next := ""; len(domains) < len(members); {
		node, found := members[0], true
		if next != "" {
			node, found = state.Node(next)
		}
		if !found || seen.Has(node.ID) {
			return nil
		}
		seen.Insert(node.ID)
		domains, next = append(domains, node.Domain), node.SecondaryID
	}
	return domains
}

// standbysCross reports whether each place in a ring is followed, within its number of standbys,
// by another domain.
func standbysCross(domains []int, standbys int) bool {
	for i, own := range domains {
		crosses := false
		for step := 1; step <= standbys; step++ {
			crosses = crosses || domains[(i+step)%len(domains)] != own
		}
		if !crosses {
			return false
		}
	}
	return true
}

// MayRecord reports whether the backend may now be asked to record its nodes. That request sets any
// cluster active, gives a store to a node whose own expansion is still open, and leaves a cluster
// without a capacity sample in_expansion for good.
func MayRecord(state *storage.State) bool {
	unfit := func(n storage.Node) bool { return !n.Serving() || n.Capacity.Total == 0 }
	return !state.ClusterUnreadable && state.Cluster.Whole() && len(state.Newcomers()) == 0 &&
		!slices.ContainsFunc(state.Members(), unfit)
}
