package backend

import (
	"net/http"
	"time"
)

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

// stopInTurn forces every node down, and says whether there was any to stop. It goes through the
// removed nodes too, which become offline members again.
func (b *Backend) stopInTurn(c *cluster) (stoppedAny bool) {
	for _, n := range c.nodes {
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
	})
	return empty(http.StatusAccepted)
}
