package backend

import (
	"net/http"
	"slices"
	"time"
)

func (b *Backend) rebalanceCluster(c *call) *response {
	if !c.cluster.rebalance.open() {
		b.queueRebalance(c.cluster, taskBalanceOnRestart)
		b.effect("cluster.rebalance")
	}
	return empty(http.StatusNoContent)
}

// queueRebalance starts the work that brings restarted nodes back in sync and rebuilds what failed
// devices held. It waits, if need be for ever, for every node to be up, and for volume migrations
// and expansions. A rebuild waits for suspended nodes too.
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
			n.absence = nil
			n.finishRebuilds()
		}
		t.finish("done")
		b.touched = true
	})
}

func (c *cluster) mayRebalance() bool {
	down := find(c.nodes, func(n *node) bool { return n.hasStore && !n.serving })
	rebuilding := find(c.nodes, func(n *node) bool { return n.countDevices(deviceFailed) > 0 }) != nil
	heldBySuspension := rebuilding && len(c.nodesThatAre(nodeSuspended)) > 0
	return down == nil && !heldBySuspension && len(c.migrations) == 0 && !c.expansion.open()
}

// cancelRebuilds drops a node's share of every rebuild, as its shutdown does. Nothing queues that share again.
func (b *Backend) cancelRebuilds(stopping *node) {
	for _, n := range stopping.cluster.nodes {
		for _, d := range n.devices {
			if d.status == deviceFailed && stopping.hasStore && !slices.Contains(d.cancelledOn, stopping) {
				d.cancelledOn = append(d.cancelledOn, stopping)
				b.effect("rebuild.cancel")
			}
		}
	}
}

// finishRebuilds calls a failed device rebuilt as soon as no share is open, even if some were cancelled.
// Only a share that ends does so. With all of them cancelled, the device stays failed for ever.
func (n *node) finishRebuilds() {
	for _, d := range n.devices {
		finishes := func(peer *node) bool { return peer.hasStore && !slices.Contains(d.cancelledOn, peer) }
		if d.status == deviceFailed && slices.ContainsFunc(n.cluster.nodes, finishes) {
			d.status = deviceMigrated
		}
	}
}
