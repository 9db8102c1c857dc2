package backend

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

type restartParams struct {
	Force          bool     `json:"force"`
	Address        *string  `json:"node_address"`
	ReattachDrives bool     `json:"reattach_volume"`
	NewDrives      []string `json:"new_ssd_pcie"`
	// engine can be set only by the command line.
	engine engine
}

// restartNode always accepts, and opens a task even for a call that it then drops.
func (b *Backend) restartNode(c *call) *response {
	var params restartParams
	if refusal := c.decode(&params); refusal != nil {
		return refusal
	}
	n := c.node
	if n.is(nodeInRestart, nodeInShutdown, nodeInCreation) {
		return empty(http.StatusAccepted)
	}
	b.openRestartTask(n, b.timing.Lease, "node.restart")
	b.later(b.timing.Restart, func(deadline time.Time) {
		if n.mayRestart(params.Force) && b.restart(n, params, deadline) {
			b.effect("node.restart")
		}
	})
	return empty(http.StatusAccepted)
}

func (n *node) mayRestart(force bool) bool {
	if n.is(nodeInRestart, nodeInShutdown, nodeInCreation, nodeRemoved) || n.cluster.is(clusterInActivation) {
		return false
	}
	return (force || n.is(nodeOffline)) && (n.busyPeer() == nil || n.mayRestartInParallel())
}

// mayRestartInParallel holds in a fully stopped cluster and in a wholly dead domain.
func (n *node) mayRestartInParallel() bool {
	c := n.cluster
	serving := filter(c.nodes, func(peer *node) bool { return peer.serving })
	if c.is(clusterSuspended) && len(serving) == 0 {
		return true
	}
	return c.FailureDomains && n.busyPeer().domain == n.domain &&
		!slices.ContainsFunc(serving, func(peer *node) bool { return peer.domain == n.domain })
}

// restart makes no check of fault tolerance. If it fails, even a healthy node ends offline.
func (b *Backend) restart(n *node, params restartParams, deadline time.Time) bool {
	n.stoppedOnPurpose = false
	b.setStatus(n, nodeInRestart)
	b.kill(n)
	address := cmp.Or(valueOf(params.Address), n.address)
	if host, answers := b.agent(address); answers {
		n.settleOn(address, host, params.ReattachDrives)
		if b.startPod(n, params.engine) {
			n.findDrives()
			n.moveDevices(deviceUnavailable, deviceOnline)
			b.sleepUntil(deadline)
		}
	}
	if !n.podRuns {
		b.setStatus(n, nodeOffline)
		b.effect("node.restart.failed")
		return false
	}
	if n.hasStore {
		b.queueRebalance(n.cluster, taskBalanceOnRestart)
	}
	n.restartTask.cancel("node back online")
	b.bringOnline(n)
	return true
}

// settleOn stores a new address. On another host the node finds other disks, unless they follow it.
func (n *node) settleOn(address string, host Host, reattach bool) {
	if address == n.address {
		return
	}
	drivesFollow := host.IP == n.ip || (reattach && n.added.Partitions == 0)
	n.address, n.worker, n.ip, n.hostname = address, host.Name, host.IP, shortName(host.Name)
	if !drivesFollow {
		n.plugged = nil
		n.leaveDrives()
		n.plugDrives(deviceNew)
	}
}

// openRestartTask has the task runner take over after the delay. It restarts with force and at the
// stored address, so a failed move can bring the node back where it was.
func (b *Backend) openRestartTask(n *node, delay time.Duration, effect string) {
	if n.restartTask.open() {
		return
	}
	t := n.cluster.newTask(taskRestart, n)
	n.restartTask = t
	b.spawn(func() {
		for ; t.open(); delay = max(b.timing.Retry, shortestCycle) {
			b.sleep(delay)
			b.await(func() bool { return !t.open() || n.is(nodeOnline, nodeRemoved) || n.mayRestart(true) })
			b.attemptRestart(t, effect)
		}
	})
}

func (b *Backend) attemptRestart(t *task, effect string) {
	switch n := t.node; {
	case !t.open():
	case n.is(nodeOnline, nodeRemoved):
		t.finish("Node is " + string(n.status))
	default:
		t.status = taskRunning
		if b.restart(n, restartParams{}, time.Now().Add(b.timing.Restart)) {
			b.effect(effect)
		} else if t.open() {
			t.fail("Node restart result: False")
		}
	}
}
