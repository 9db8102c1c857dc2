package backend

import (
	"fmt"
	"slices"
	"time"
)

// agentMissesAllowed is how many probes in a row an agent may miss before its node is unreachable.
const agentMissesAllowed = 2

// SPDKLost says that an SPDK pod is gone. That kills its node, unless the backend deleted it.
func (b *Backend) SPDKLost(podName string) {
	b.locked(func() {
		for _, n := range b.allNodes() {
			if n.podRuns && n.pod.Name == podName {
				b.kill(n)
			}
		}
	})
}

// SetHostAlive says that a worker has died, with every node on it, or is back without them.
func (b *Backend) SetHostAlive(worker string, alive bool) {
	b.locked(func() {
		b.deadHosts[worker] = !alive
		for _, n := range b.allNodes() {
			if !alive && n.worker == worker {
				b.kill(n)
			}
		}
	})
}

func (b *Backend) allNodes() []*node {
	var nodes []*node
	for _, c := range b.clusters {
		nodes = append(nodes, c.nodes...)
	}
	return nodes
}

func (b *Backend) monitor() {
	for _, c := range b.clusters {
		for _, n := range c.nodes {
			b.watchNode(n)
		}
		b.watchCluster(c)
		c.rebalancingFlag = c.rebalance.open() || find(c.migrations, (*migration).continued) != nil
		b.report(c)
	}
}

// watchNode skips suspended nodes, so one that dies keeps its status.
func (b *Backend) watchNode(n *node) {
	if n.is(nodeOnline, nodeUnreachable) {
		switch {
		case b.deadHosts[n.worker] || n.agentMisses > agentMissesAllowed:
			b.setStatus(n, nodeUnreachable)
		case !n.serving:
			b.setStatus(n, nodeOffline)
		default:
			b.setStatus(n, nodeOnline)
		}
		if !n.serving {
			n.moveDevices(deviceOnline, deviceUnavailable)
		}
	}
	if n.is(nodeOffline) && !n.stoppedOnPurpose && n.added.Namespace != "" && !n.cluster.cycling && !n.cluster.needsDrain() {
		b.openRestartTask(n, b.timing.Retry, "node.autorestart")
	}
}

func (b *Backend) watchCluster(c *cluster) {
	switch {
	case c.is(clusterActive, clusterDegraded, clusterReadOnly):
		c.status, c.drained = c.verdict(), false
		if !c.is(clusterSuspended) && sample(c.members()...).Percent >= int64(c.UsedCritical) {
			c.status = clusterReadOnly
		}
	case !c.is(clusterSuspended) || c.cycling:
	case c.needsDrain():
		b.drainCluster(c)
	case b.mayReactivate(c):
		deadline := time.Now().Add(b.timing.Activate)
		b.spawn(func() { b.activate(c, deadline) })
	}
}

// needsDrain holds for a suspended cluster, unless deliberate stops explain the suspension. So it
// begins to hold when the last node of a cluster that was shut down is started again.
func (c *cluster) needsDrain() bool {
	away := filter(c.members(), func(n *node) bool { return !n.is(nodeOnline) })
	failed := filter(away, func(n *node) bool { return !n.stoppedOnPurpose })
	deliberate := len(failed) < len(away) && len(failed) <= max(c.Parity, 1)
	return c.is(clusterSuspended) && !c.drained && !deliberate
}

// drainCluster force-stops every node that is up, again and again until it sees all of them down at
// once. Only then are they restarted.
func (b *Backend) drainCluster(c *cluster) {
	c.drained = true
	for _, n := range filter(c.members(), func(n *node) bool { return !n.stoppedOnPurpose }) {
		switch n.status {
		case nodeOnline:
			b.effect("cluster.recover")
			b.setStatus(n, nodeInShutdown)
			b.spawn(func() { b.shutDown(n, true, time.Now().Add(b.timing.Shutdown)) })
		case nodeUnreachable:
			b.setStatus(n, nodeOffline)
		default:
		}
		c.drained = c.drained && n.is(nodeOffline, nodeSuspended)
	}
}

func (b *Backend) mayReactivate(c *cluster) bool {
	unsettled := find(c.nodes, func(n *node) bool {
		return n.is(nodeInRestart, nodeInShutdown) || (n.is(nodeOnline) && time.Since(n.onlineSince) < b.timing.Activate)
	})
	return unsettled == nil && c.mayActivate()
}

// sweepHealth is all that sets health_check, which is therefore often out of date.
func (b *Backend) sweepHealth() {
	for _, n := range b.allNodes() {
		switch {
		case n.is(nodeOnline, nodeSuspended):
			// Each node's check covers the disks of all the others.
			lacksDisk := func(peer *node) bool { return peer.serving && slices.ContainsFunc(peer.devices, (*drive).absent) }
			n.health = new(n.serving && !slices.ContainsFunc(n.cluster.nodes, lacksDisk))
		case !n.is(nodeRemoved):
			n.health = nil
		}
	}
}

func (b *Backend) probeAgents() {
	for _, n := range b.allNodes() {
		if n.is(nodeRemoved) {
			continue
		}
		if _, answers := b.agent(n.address); answers {
			n.agentMisses = 0
		} else {
			n.agentMisses++
		}
	}
}

// report passes on what has changed since the last cycle.
func (b *Backend) report(c *cluster) {
	if now := (ClusterReport{string(c.status), c.rebalancingFlag}); now != c.reported {
		c.reported = now
		b.send(Report{Resource: c.Resource, Cluster: &now})
	}
	for _, n := range c.nodes {
		now := NodeReport{
			UUID: n.id, MgmtIP: n.ip, Status: string(n.status), Health: valueOf(n.health),
			Devices: fmt.Sprintf("%d/%d", len(n.devices), n.countDevices(deviceOnline)),
		}
		if now != n.reported {
			n.reported = now
			b.send(Report{Resource: n.added.Resource, Node: &now})
		}
	}
}

func (b *Backend) send(report Report) {
	if report.Resource.Name == "" || report.Resource.Namespace == "" {
		return
	}
	select {
	case b.reports <- report:
	default: // These writes are best effort, and must not hold up the monitor.
	}
}
