package backend

import (
	"cmp"
	"maps"
	"slices"
)

const noDomain = -1

// hostsOf maps the nodes' hosts to their failure domains.
func hostsOf(nodes []*node) map[string]int {
	hosts := make(map[string]int, len(nodes))
	for _, n := range nodes {
		hosts[n.ip] = n.domain
	}
	return hosts
}

// spread says how hosts lie across failure domains.
type spread struct {
	domains      int
	fewest, most int  // hosts in one domain
	splitHost    bool // a host has nodes in two domains
}

func spreadOf(nodes []*node) spread {
	hosts, perDomain := hostsOf(nodes), map[int]int{}
	for _, domain := range hosts {
		perDomain[domain]++
	}
	if len(perDomain) == 0 {
		return spread{}
	}
	counts := slices.Collect(maps.Values(perDomain))
	return spread{
		domains: len(counts), fewest: slices.Min(counts), most: slices.Max(counts),
		splitHost: slices.ContainsFunc(nodes, func(n *node) bool { return hosts[n.ip] != n.domain }),
	}
}

// standbys is how many other hosts offer paths to each store.
func (c *cluster) standbys() int {
	if !c.ha() {
		return 0
	}
	return max(c.Parity, 1)
}

// formRing gives each store its secondary and tertiary: the next nodes that are on other hosts.
func (c *cluster) formRing(ring []*node) {
	for i, n := range ring {
		n.standbys = nil
		for _, next := range slices.Concat(ring[i+1:], ring[:i]) {
			if _, taken := hostsOf(n.replicas())[next.ip]; !taken && len(n.standbys) < c.standbys() {
				n.standbys = append(n.standbys, next)
			}
		}
	}
}

// interleave orders nodes so that neighbours differ in host and, where possible, in domain.
func interleave(nodes []*node) []*node {
	slot, nodesOnHost := map[*node]int{}, map[string]int{}
	rank, hostsInDomain := map[string]int{}, map[int]int{}
	for _, n := range nodes {
		if slot[n] = nodesOnHost[n.ip]; slot[n] == 0 {
			rank[n.ip] = hostsInDomain[n.domain]
			hostsInDomain[n.domain]++
		}
		nodesOnHost[n.ip]++
	}
	return slices.SortedStableFunc(slices.Values(nodes), func(x, y *node) int {
		return cmp.Or(slot[x]-slot[y], rank[x.ip]-rank[y.ip], x.domain-y.domain)
	})
}

// dependants returns the nodes whose stores n stands by for.
func (n *node) dependants() []*node {
	return filter(n.cluster.nodes, func(other *node) bool { return slices.Contains(other.standbys, n) })
}

// heirFor picks who takes over n's role for a dependant's store, or nil. A node is secondary for
// one store only, so the heir is n's own secondary or a node without that role. It must be on
// another host and in another failure domain. With two parities the real backend never finds anyone.
func (n *node) heirFor(dependant *node) *node {
	if n.cluster.Parity > 1 {
		return nil
	}
	return find(n.cluster.stores(), func(other *node) bool {
		free := len(without(other.dependants(), n)) == 0
		apart := other.ip != dependant.ip && (!n.cluster.FailureDomains || other.domain != dependant.domain)
		return other != n && other.is(nodeOnline) && free && apart
	})
}

// outage is what a cluster has lost at one instant.
type outage struct {
	hosts          map[string]int // to their failure domains
	domains        int            // in the whole cluster; 0 when they are off
	workingDevices int
}

// survey counts the hosts that have a lost device, or a node for which isDown holds.
func (c *cluster) survey(isDown func(*node) bool) outage {
	var lost []*node
	var result outage
	for _, n := range c.nodes {
		down := n.hasStore && isDown(n)
		working := n.countDevices(deviceOnline, deviceReadOnly, deviceCannotAllocate)
		if down || n.countDevices(deviceUnavailable, deviceRemoved, deviceFailed, deviceNew) > 0 || (n.hasStore && working == 0) {
			lost = append(lost, n)
		}
		if !down && n.hasStore {
			result.workingDevices += working
		}
	}
	result.hosts = hostsOf(lost)
	if c.FailureDomains {
		result.domains = spreadOf(c.members()).domains
	}
	return result
}

// withinDomains says whether the loss fits the rule for failure domains: one whole domain, and with
// two parities a single host of another.
func (o outage) withinDomains(data, parity int) bool {
	perDomain := map[int]int{}
	for _, domain := range o.hosts {
		perDomain[domain]++
	}
	if len(perDomain) == 2 && parity == 2 && o.domains >= data {
		return slices.Contains(slices.Collect(maps.Values(perDomain)), 1)
	}
	return len(perDomain) <= 1
}

// dataSurvives is the truth, where the monitor's verdict is only a belief: a stripe cannot avoid
// a domain unless there are more domains than parities.
func (o outage) dataSurvives(data, parity int) bool {
	return o.covered(data, parity) && o.workingDevices >= data+parity
}

func (o outage) covered(data, parity int) bool {
	return len(o.hosts) <= parity || (parity > 0 && o.domains > parity && o.withinDomains(data, parity))
}

// verdict is the status that the monitor gives an activated cluster.
func (c *cluster) verdict() clusterStatus {
	o := c.survey(func(n *node) bool { return !n.serving && !n.is(nodeSuspended) })
	lost, stripe := len(o.hosts), c.Data+c.Parity
	switch {
	case o.domains >= 2 && lost == 0:
		return clusterActive
	case o.domains >= 2 && o.withinDomains(c.Data, c.Parity):
		return clusterDegraded
	case o.domains >= 2, c.AntiAffinity && len(c.nodesThatAre(nodeOnline)) < stripe:
		return clusterSuspended
	case lost == c.Parity && c.ha():
		return clusterDegraded
	case lost > c.Parity, o.workingDevices < stripe:
		return clusterSuspended
	}
	return clusterActive
}
