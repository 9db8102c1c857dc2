package safety_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func TestTrack(t *testing.T) {
	sync := safety.Sync{MinUptime: time.Minute, Settle: 10 * time.Second}
	ago := func(d time.Duration) time.Time { return storagetest.Now.Add(-d) }
	upFor := func(d time.Duration) storagetest.Builder {
		return oneParity().With("a", func(n *storage.Node) { n.Uptime = d })
	}
	down := []safety.Charge{{Node: "a"}}
	resyncing := []safety.Charge{{Node: "a", Resyncing: true}}
	calmFor := func(d time.Duration) []safety.Charge {
		return []safety.Charge{{Node: "a", Resyncing: true, CalmSince: ago(d)}}
	}
	degraded := func(state *storage.State) { state.Cluster.Status = storage.ClusterDegraded }
	otherDown := func() storagetest.Builder { return oneParity().Is("b", storage.NodeUnreachable).Edit(degraded) }
	diskLost := func(node string) storagetest.Builder {
		return oneParity().Edit(degraded).With(node, func(n *storage.Node) {
			n.Devices = []storage.Device{{ID: "lost", Status: storage.DeviceRemoved}, {ID: "kept", Status: storage.DeviceOnline}}
		})
	}
	bDown := safety.Charge{Node: "b"}

	for name, tc := range map[string]struct {
		before   []safety.Charge
		lastRead time.Duration
		state    storagetest.Builder
		after    []safety.Charge
		recheck  time.Duration
	}{
		"a steady cluster has no charges": {nil, time.Second, oneParity(), nil, 0},
		"a node that is down is charged":  {nil, time.Second, oneParity().Is("a", storage.NodeUnreachable), down, 0},
		"online is not in sync":           {down, time.Second, upFor(20 * time.Second), resyncing, 40 * time.Second},
		"nor is a rebalance":              {resyncing, time.Second, oneParity().Edit(rebalancing), resyncing, 0},
		"nor an unknown health": {
			resyncing, time.Second, oneParity().With("a", func(n *storage.Node) { n.Healthy = false }), resyncing, 0,
		},
		"one calm reading starts the settling": {resyncing, time.Second, oneParity(), calmFor(0), 10 * time.Second},
		"a second too soon does not end it":    {calmFor(4 * time.Second), time.Second, oneParity(), calmFor(4 * time.Second), 6 * time.Second},
		"a late flag starts it anew":           {calmFor(9 * time.Second), time.Second, oneParity().Edit(rebalancing), resyncing, 0},
		"the settle time ends it":              {calmFor(10 * time.Second), time.Second, oneParity(), nil, 0},
		"an outage that nobody saw counts":     {nil, time.Hour, upFor(5 * time.Minute).Edit(rebalancing), resyncing, 0},
		"and voids an earlier calm":            {calmFor(time.Hour), time.Hour, upFor(5 * time.Minute), calmFor(0), 10 * time.Second},

		"another node's death does not break a calm": {calmFor(10 * time.Second), time.Second, otherDown(), []safety.Charge{bDown}, 0},
		"nor does the loss of its disk": {
			calmFor(4 * time.Second), time.Second, diskLost("b"), calmFor(4 * time.Second), 6 * time.Second,
		},
		"but no calm begins then":               {resyncing, time.Second, diskLost("b"), resyncing, 0},
		"and a late flag still counts":          {calmFor(10 * time.Second), time.Second, diskLost("b").Edit(rebalancing), resyncing, 0},
		"the node's own disk breaks it":         {calmFor(10 * time.Second), time.Second, diskLost("a"), resyncing, 0},
		"so does a degradation without a cause": {calmFor(10 * time.Second), time.Second, oneParity().Edit(degraded), resyncing, 0},
		"a disk that is only unavailable does not": {
			calmFor(10 * time.Second), time.Second,
			diskLost("b").With("b", func(n *storage.Node) { n.Devices[0].Status = storage.DeviceUnavailable }), nil, 0,
		},
		"a suspended cluster does": {
			calmFor(10 * time.Second), time.Second,
			otherDown().Edit(func(state *storage.State) { state.Cluster.Status = storage.ClusterSuspended }), append(resyncing, bDown), 0,
		},
	} {
		t.Run(name, func(t *testing.T) {
			after, recheck := sync.Track(tc.before, ago(tc.lastRead), tc.state.State)
			assert.Equal(t, tc.after, after)
			assert.Equal(t, tc.recheck, recheck)
		})
	}
}

func TestUnrestNamesItsCause(t *testing.T) {
	for cause, state := range map[string]storagetest.Builder{
		"is offline":             oneParity().Is("a", storage.NodeOffline),
		"fails its health check": oneParity().With("a", func(n *storage.Node) { n.Healthy = false }),
		"has an unavailable device": oneParity().With("a", func(n *storage.Node) {
			n.Devices = []storage.Device{{Status: storage.DeviceUnavailable}}
		}),
		"the devices of":             oneParity().With("a", func(n *storage.Node) { n.DevicesUnreadable = true }),
		"status cannot be read":      oneParity().Edit(func(s *storage.State) { s.ClusterUnreadable = true }),
		"the cluster is degraded":    oneParity().Edit(func(s *storage.State) { s.Cluster.Status = storage.ClusterDegraded }),
		"the backend is rebalancing": oneParity().Edit(rebalancing),
	} {
		node, _ := state.Node("a")
		assert.Contains(t, safety.NotInSyncReason(node, state.State), cause)
	}
}
