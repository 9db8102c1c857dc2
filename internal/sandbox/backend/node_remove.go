package backend

import (
	"net/http"
	"slices"
	"time"
)

// removeNode only queues the work. With force_delete it fails, with the work queued all the same.
func (b *Backend) removeNode(c *call) *response {
	n, force := c.node, c.flag("force_remove")
	if !n.is(nodeOnline, nodeSuspended) {
		return bare500()
	}
	if !n.removalTask.open() {
		if !n.removable(force) {
			return bare500()
		}
		n.restartTask.cancel("node removed")
		n.removalTask = n.cluster.newTask(taskRemoval, n)
		b.effect("node.remove")
		b.later(b.timing.Remove, func(deadline time.Time) { b.remove(n, force, deadline) })
	}
	if c.flag("force_delete") {
		return bare500()
	}
	return empty(http.StatusNoContent)
}

// removable does not ask whether the other nodes have room for the data.
func (n *node) removable(force bool) bool {
	c := n.cluster
	others := without(c.members(), n)
	_, tasks := n.migrationTasks()
	after := spreadOf(others)
	switch {
	case slices.ContainsFunc(others, func(peer *node) bool { return !peer.is(nodeOnline) }), !n.spareable():
		return false
	case len(n.subsystems) > 0, slices.ContainsFunc(c.snapshots, func(s *snapshot) bool { return s.node == n }):
		return false
	case !force && (tasks > 0 || n.restartTask.open()):
		return false
	case c.FailureDomains && (after.most-after.fewest > 1 || after.fewest < 2 || after.domains < spreadOf(c.members()).domains):
		return false
	}
	return !slices.ContainsFunc(n.dependants(), func(dependant *node) bool { return n.heirFor(dependant) == nil })
}

// remove retries without limit: a volume migration holds up the shutdown, a silent agent the wipe.
func (b *Backend) remove(n *node, force bool, deadline time.Time) {
	c := n.cluster
	n.removalTask.status, c.status = taskRunning, clusterInShrink
	b.await(func() bool { return !n.dropsShutdown(true) })
	n.stoppedOnPurpose = true
	b.shutDown(n, force, time.Now().Add(min(b.timing.Shutdown, time.Until(deadline)/2)))
	b.sleepUntil(deadline)
	b.await(func() bool {
		_, answers := b.agent(n.address)
		return answers && !n.is(nodeInRestart, nodeInShutdown)
	})
	b.setStatus(n, nodeRemoved)
	b.retire(n)
	n.removalTask.finish("done")
	if !slices.ContainsFunc(c.nodes, func(peer *node) bool { return peer.removalTask.open() }) {
		c.status = clusterUnready
		if c.activated {
			c.status = c.verdict()
		}
	}
	b.stopPod(n)
}

// retire hands the node's roles on. Volumes go on naming it in their nodes, as the real ones do.
func (b *Backend) retire(n *node) {
	for _, dependant := range n.dependants() {
		heir := n.heirFor(dependant)
		if dependant.standbys = without(dependant.standbys, n); heir != nil {
			dependant.standbys = append(dependant.standbys, heir)
		}
	}
	n.loseDevices(deviceRemoved)
	b.writeOff(n)
	if n.hasStore {
		b.queueRebalance(n.cluster, taskBalanceOnRemove)
	} else {
		n.moveDevices(deviceFailed, deviceMigrated)
	}
	n.hasStore, n.standbys = false, nil
}
