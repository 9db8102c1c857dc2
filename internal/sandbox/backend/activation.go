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

// activate has no guard against a second run beside the first, just as the real one.
func (b *Backend) activate(c *cluster, deadline time.Time) bool {
	earlier := c.status
	c.status = clusterInActivation
	b.sleepUntil(deadline)
	if !c.mayActivate() {
		if earlier != clusterInActivation {
			c.status = earlier
		}
		return false
	}
	if !c.activated {
		b.giveStores(c, c.members())
	}
	c.activated, c.status = true, clusterActive
	return true
}

func (c *cluster) mayActivate() bool {
	members := c.members()
	if c.activated {
		return len(c.storeless()) == 0 && c.verdict() != clusterSuspended
	}
	devices := 0
	for _, n := range members {
		devices += n.countDevices(deviceOnline)
	}
	if !c.allOnline() || devices < c.Data+c.Parity+1 || len(hostsOf(members)) <= c.standbys() {
		return false
	}
	if !c.FailureDomains {
		return true
	}
	spread := spreadOf(members)
	return spread.domains >= 2 && spread.fewest == spread.most && !spread.splitHost
}

// storeless returns the online nodes that no activation or expansion has taken in.
func (c *cluster) storeless() []*node {
	return filter(c.nodes, func(n *node) bool { return n.is(nodeOnline) && !n.hasStore })
}

// expandCluster is the older way to grow, which needs enough new nodes to stand by for each other.
func (b *Backend) expandCluster(c *call) *response {
	cl := c.cluster
	b.later(b.timing.Activate, func(deadline time.Time) {
		if newcomers := cl.storeless(); cl.is(clusterActive) && len(newcomers) > max(cl.Parity, 1) {
			b.expand(cl, newcomers, deadline)
		}
	})
	return empty(http.StatusAccepted)
}

// queueExpansion follows a node add. While one is open, further nodes are never taken in.
func (b *Backend) queueExpansion(c *cluster, newcomers []*node) {
	if c.expansion.open() {
		return
	}
	c.expansion = c.newTask(taskExpand, newcomers[0])
	b.later(b.timing.Activate, func(deadline time.Time) {
		b.expand(c, newcomers, deadline)
		c.expansion.finish("done")
	})
}

func (b *Backend) expand(c *cluster, newcomers []*node, deadline time.Time) {
	c.status = clusterInExpansion
	b.sleepUntil(deadline)
	b.giveStores(c, newcomers)
	c.status = clusterActive
	b.queueRebalance(c, taskBalanceOnAdd)
	b.effect("cluster.expand")
}

func (b *Backend) giveStores(c *cluster, nodes []*node) {
	for _, n := range nodes {
		n.hasStore = true
	}
	c.formRing()
	for _, v := range b.volumes {
		if v.pool.cluster == c {
			v.recordNodes()
		}
	}
	b.touched = true
}

func (b *Backend) rebalanceCluster(c *call) *response {
	if !c.cluster.rebalance.open() {
		b.queueRebalance(c.cluster, taskBalanceOnRestart)
		b.effect("cluster.rebalance")
	}
	return empty(http.StatusNoContent)
}

// queueRebalance starts the work that brings restarted nodes back in sync and rebuilds what failed
// devices held. It waits for every node to be up, if need be for ever, and for volume migrations.
func (b *Backend) queueRebalance(c *cluster, name string) {
	c.disturbances++
	if c.rebalance.open() {
		return
	}
	t := c.newTask(name, nil)
	c.rebalance = t
	b.later(b.timing.Sync, func(deadline time.Time) {
		t.status = taskRunning
		for seen := c.disturbances; ; deadline = time.Now().Add(b.timing.Sync) {
			b.sleepUntil(deadline)
			if c.mayRebalance() && seen == c.disturbances {
				break
			}
			t.status = taskSuspended
			b.await(c.mayRebalance)
			t.status, seen = taskRunning, c.disturbances
		}
		for _, n := range c.nodes {
			n.behind = false
			n.moveDevices(deviceFailed, deviceMigrated)
		}
		t.finish("done")
		b.touched = true
	})
}

func (c *cluster) mayRebalance() bool {
	down := find(c.nodes, func(n *node) bool { return n.hasStore && !n.serving })
	return down == nil && len(c.migrations) == 0
}

func (b *Backend) shutdownCluster(c *call) *response {
	cl := c.cluster
	b.later(b.timing.Shutdown, func(time.Time) {
		cl.cycling = true
		if b.stopInTurn(cl) {
			b.effect("cluster.shutdown")
		}
		cl.cycling = false
	})
	return empty(http.StatusAccepted)
}

// stopInTurn forces every node down, and says whether there was any to stop.
func (b *Backend) stopInTurn(c *cluster) (stoppedAny bool) {
	for _, n := range c.members() {
		switch {
		case len(c.migrations) > 0 && n.is(nodeOnline):
			b.setStatus(n, nodeSuspended)
		case len(c.migrations) > 0 || n.is(nodeInRestart, nodeInShutdown, nodeInCreation):
		case n.is(nodeOffline):
			n.stoppedOnPurpose = true
		default:
			n.stoppedOnPurpose, stoppedAny = true, true
			b.shutDown(n, true, time.Now().Add(b.timing.Shutdown))
		}
	}
	return stoppedAny
}

// startCluster stops every node first, even in a healthy cluster.
func (b *Backend) startCluster(c *call) *response {
	cl := c.cluster
	b.later(b.timing.Restart, func(time.Time) {
		cl.cycling = true
		defer func() { cl.cycling = false }()
		b.effect("cluster.start")
		b.stopInTurn(cl)
		for _, n := range cl.members() {
			if !n.mayRestart(true) || !b.restart(n, restartParams{}, time.Now().Add(b.timing.Restart)) {
				return
			}
		}
		cl.needsRecovery = cl.is(clusterSuspended)
	})
	return empty(http.StatusAccepted)
}
