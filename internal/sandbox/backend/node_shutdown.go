package backend

import (
	"net/http"
	"time"
)

// shutdownNode is no lock: the status changes only after the lag, so two calls close together can
// both pass the checks.
func (b *Backend) shutdownNode(c *call) *response {
	n, force := c.node, c.flag("force")
	if !force {
		if refusal := n.refuseShutdown(); refusal != nil {
			return refusal
		}
	}
	if n.dropsShutdown(force) {
		return empty(http.StatusAccepted)
	}
	b.later(b.timing.Shutdown, func(deadline time.Time) {
		if n.dropsShutdown(force) {
			return
		}
		n.stoppedOnPurpose = true
		if !n.is(nodeOffline) {
			b.effect("node.shutdown")
			b.shutDown(n, force, deadline)
		}
	})
	return empty(http.StatusAccepted)
}

func (n *node) refuseShutdown() *response {
	peer := n.busyPeer()
	taskName, tasks := n.migrationTasks()
	switch {
	case !n.spareable():
		return bare500()
	case n.is(nodeInRestart):
		return conflict("Node %s is in_restart under a live restart claim (webappapi:1:%s); "+
			"shutdown refused until the claim is released or expires", n.id, n.id[:8])
	case peer != nil && peer.is(nodeInRestart):
		return conflict("Node %s is restarting in this cluster, cannot shutdown %s concurrently", peer.id, n.id)
	case peer != nil:
		return conflict("Node %s is shutting down in this cluster, cannot shutdown %s concurrently", peer.id, n.id)
	case n.restartTask.open():
		return conflict("Restart task found: %s, can not shutdown storage node", n.restartTask.id)
	case tasks > 0 && n.cluster.Parity < 2:
		return conflict("Migration task found: %d (%s), can not shutdown storage node or use --force", tasks, taskName)
	case !n.is(nodeOnline, nodeSuspended):
		return conflict("Node is in %s state; only online/suspended/down can be gracefully shut down. Use --force.", n.status)
	}
	return nil
}

// spareable is the fault-tolerance check. It counts nodes, not hosts or domains, and knows nothing
// of a node that is online but behind.
func (n *node) spareable() bool {
	c := n.cluster
	if !c.ha() {
		return true
	}
	away := len(filter(c.nodes, func(peer *node) bool { return peer != n && peer.away() }))
	present := len(c.nodes) - len(c.nodesThatAre(nodeInCreation, nodeRemoved))
	if c.rebalancingFlag && present-c.Data-c.Parity <= away {
		return false
	}
	return c.Parity == 0 || away < c.Parity
}

// migrationTasks counts the open tasks that move the node's data.
func (n *node) migrationTasks() (name string, count int) {
	if n.cluster.rebalance.open() {
		return "device_migration", 1
	}
	return taskMigration, len(filter(n.cluster.migrations, func(m *migration) bool { return m.source == n && m.continued() }))
}

func (n *node) dropsShutdown(force bool) bool {
	c := n.cluster
	return len(c.migrations) > 0 || (c.is(clusterInExpansion) && !force) ||
		n.is(nodeInRestart, nodeInShutdown, nodeInCreation) || (n.is(nodeRemoved) && !force)
}

func (b *Backend) shutDown(n *node, force bool, deadline time.Time) {
	b.setStatus(n, nodeInShutdown)
	b.cancelRebuilds(n)
	b.kill(n)
	if !force {
		n.moveDevices(deviceOnline, deviceUnavailable)
	}
	if _, answers := b.agent(n.address); !answers || !b.stopPod(n) {
		b.sleep(b.timing.AgentWait)
	}
	b.sleepUntil(deadline)
	b.setStatus(n, nodeOffline)
}
