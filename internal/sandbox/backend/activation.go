package backend

import (
	"net/http"
	"time"
)

func (b *Backend) activateCluster(c *call) *response {
	cl := c.cluster
	if cl.is(clusterActive, clusterInShrink, clusterInExpansion) {
		return empty(http.StatusAccepted)
	}
	b.later(b.timing.Activate, func(deadline time.Time) {
		if b.activate(cl, deadline) {
			b.effect("cluster.activate")
		}
	})
	return empty(http.StatusAccepted)
}

// activate has no guard against a second run beside the first, just as the real one. If that
// second run fails, it leaves the cluster unready, even one that has been active before.
func (b *Backend) activate(c *cluster, deadline time.Time) bool {
	earlier := c.status
	if earlier == clusterInActivation {
		earlier = clusterUnready
	}
	c.status = clusterInActivation
	b.sleepUntil(deadline)
	if !c.mayActivate() {
		c.status = earlier
		return false
	}
	if !c.activated {
		b.giveStores(c, c.members(), interleave(c.members()))
	}
	c.recordNodes()
	c.activated, c.status = true, clusterActive
	return true
}

func (c *cluster) mayActivate() bool {
	members, devices := c.members(), 0
	for _, n := range c.nodesThatAre(nodeOnline) {
		devices += n.countDevices(deviceOnline, deviceReadOnly, deviceCannotAllocate)
	}
	if devices < c.Data+c.Parity+1 {
		return false
	}
	if c.activated {
		// A removed node that a forced shutdown has revived finds no secondary.
		unfit := find(members, func(n *node) bool { return !n.hasStore || !n.recorded })
		return unfit == nil && c.verdict() != clusterSuspended
	}
	if !c.allOnline() || len(hostsOf(members)) <= c.standbys() {
		return false
	}
	if !c.FailureDomains {
		return true
	}
	spread := spreadOf(members)
	return spread.domains >= 2 && spread.fewest == spread.most && !spread.splitHost
}

// recordNodes notes which nodes belong to the cluster, and says whether any was new. A later
// activation refuses a cluster that has others.
func (c *cluster) recordNodes() (changed bool) {
	for _, n := range c.nodes {
		changed = changed || !n.recorded
		n.recorded = true
	}
	return changed
}

// giveStores takes the nodes in, and lays the standby roles out along the ring.
func (b *Backend) giveStores(c *cluster, nodes, ring []*node) {
	for _, n := range nodes {
		n.hasStore = true
	}
	c.formRing(ring)
	for _, v := range b.volumes {
		if v.pool.cluster == c {
			v.recordNodes()
		}
	}
	b.touched = true
}
