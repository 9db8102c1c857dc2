package backend

import (
	"net/http"
	"slices"
	"time"
)

// storeless returns the online nodes that no activation or expansion has taken in.
func (c *cluster) storeless() []*node {
	return filter(c.nodes, func(n *node) bool { return n.is(nodeOnline) && !n.hasStore })
}

func (c *cluster) stores() []*node { return filter(c.nodes, func(n *node) bool { return n.hasStore }) }

// expandCluster is the older way to grow, which needs enough new nodes to stand by for each other.
// Unlike the expansion that follows a node add, it records the cluster's nodes, also if none is new.
func (b *Backend) expandCluster(c *call) *response {
	cl := c.cluster
	b.later(b.timing.Activate, func(deadline time.Time) {
		switch newcomers := cl.storeless(); {
		case !cl.is(clusterActive, clusterDegraded, clusterReadOnly):
		case len(newcomers) == 0:
			cl.status = clusterActive // Whatever it was, until the monitor's next cycle.
			if cl.recordNodes() {
				b.effect("cluster.record")
			}
		case len(newcomers) > max(cl.Parity, 1):
			b.expand(cl, newcomers, interleave(slices.Concat(cl.stores(), newcomers)), deadline)
			cl.recordNodes()
		}
	})
	return empty(http.StatusAccepted)
}

// queueExpansion follows a node add. Each of the worker's nodes needs an expansion of its own, and
// gets none while another is open. One that is queued behind the first waits for the first one's
// rebalance, which waits for it in turn. One that has no layout retries without limit. So does one that finds a node down, and
// then that node's resync.
func (b *Backend) queueExpansion(c *cluster, newcomers []*node) {
	if c.expansion.open() || len(newcomers) == 0 {
		return
	}
	first, task := newcomers[0], c.newTask(taskExpand, newcomers[0])
	c.expansion = task
	ring := c.ringWith(first)
	if ring == nil || c.rebalance.open() {
		task.status = taskSuspended
		return
	}
	mayBegin := func() bool { return c.allOnline() && !c.rebalance.open() }
	b.later(b.timing.Activate, func(deadline time.Time) {
		if !mayBegin() {
			task.status = taskSuspended
			b.await(func() bool { return mayBegin() || !task.open() })
			deadline = time.Now().Add(b.timing.Activate)
		}
		if !task.open() {
			return
		}
		b.expand(c, []*node{first}, ring, deadline)
		task.finish("done")
		if nextIsMadeLater := b.timing.Add >= b.timing.Activate; nextIsMadeLater {
			b.queueExpansion(c, newcomers[1:])
		}
	})
}

func (b *Backend) expand(c *cluster, newcomers, ring []*node, deadline time.Time) {
	c.status = clusterInExpansion
	b.sleepUntil(deadline)
	b.giveStores(c, newcomers, ring)
	c.status = clusterActive
	b.queueRebalance(c, taskBalanceOnAdd)
	b.effect("cluster.expand")
}

// ringWith returns the order of the standby roles with the newcomer in it, or nil. With failure
// domains, every store must keep a standby in another domain, and no host may have two nodes.
func (c *cluster) ringWith(newcomer *node) []*node {
	stores := c.stores()
	if !c.FailureDomains {
		return interleave(append(stores, newcomer))
	}
	if len(hostsOf(append(stores, newcomer))) <= len(stores) {
		return nil
	}
	ring := stores[:1:1]
	for len(ring) < len(stores) && len(ring[len(ring)-1].standbys) > 0 {
		ring = append(ring, ring[len(ring)-1].standbys[0])
	}
	for i := range ring {
		candidate := slices.Concat(ring[i:], ring[:i], []*node{newcomer})
		if c.crossesDomains(candidate) {
			return candidate
		}
	}
	return nil
}

func (c *cluster) crossesDomains(ring []*node) bool {
	twice := slices.Concat(ring, ring)
	for i, n := range ring {
		if find(twice[i+1:i+1+c.standbys()], func(standby *node) bool { return standby.domain != n.domain }) == nil {
			return false
		}
	}
	return true
}

// CancelExpansions ends the open expansions, as `sbctl cluster cancel-task` does. The REST API has no such route.
func (b *Backend) CancelExpansions() {
	b.locked(func() {
		for _, c := range b.clusters {
			if c.expansion.open() {
				c.expansion.finish("canceled")
				b.touched = true
			}
		}
	})
}
