package backend

import (
	"net/http"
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
// and expansions.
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
			n.moveDevices(deviceFailed, deviceMigrated)
		}
		t.finish("done")
		b.touched = true
	})
}

func (c *cluster) mayRebalance() bool {
	down := find(c.nodes, func(n *node) bool { return n.hasStore && !n.serving })
	return down == nil && len(c.migrations) == 0 && !c.expansion.open()
}
