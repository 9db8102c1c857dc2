package safety_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func oneParity() storagetest.Builder { return storagetest.Cluster(1, 1, "a", "b", "c", "d") }

func twoParities() storagetest.Builder {
	return storagetest.Cluster(2, 2, "a", "b", "c", "d", "e", "f")
}

func rebalancing(s *storage.State) { s.Cluster.Rebalancing = true }

func TestMayStop(t *testing.T) {
	a := safety.Outage{Nodes: []string{"a"}}
	with := func(edit func(*safety.Outage)) safety.Outage {
		outage := a
		edit(&outage)
		return outage
	}
	status := func(status storage.ClusterStatus) func(*storage.State) {
		return func(s *storage.State) { s.Cluster.Status = status }
	}
	failedDevice := func(n *storage.Node) { n.Devices[0].Status = storage.DeviceFailed }
	rebuilt := func(n *storage.Node) { n.Devices = []storage.Device{{Status: storage.DeviceMigrated}} }
	migrating := func(v *storage.Volume) { v.Migrating = true }

	for name, tc := range map[string]struct {
		state  storagetest.Builder
		outage safety.Outage
		// blocked is part of the expected blocker, or empty for a yes.
		blocked string
	}{
		"a whole cluster spares a node": {oneParity().Holds("a", "db"), a, ""},
		"a dead peer spends the budget": {oneParity().Is("c", storage.NodeOffline), a, "c is offline (restart it, " +
			"or relocate it with action migrate)"},
		"a drained peer needs an uncordon": {
			oneParity().Is("c", storage.NodeOffline), with(func(o *safety.Outage) { o.Drained = []string{"c"} }), "uncordon its worker",
		},
		"force does not skip the budget": {
			oneParity().Is("c", storage.NodeOffline), with(func(o *safety.Outage) { o.Force = true }), "2 hosts would be out",
		},
		"so does a grant not yet acted on": {
			oneParity(), with(func(o *safety.Outage) { o.Granted = []string{"c"} }), "c is being taken down",
		},
		"so does a peer that is not in sync": {
			oneParity(), with(func(o *safety.Outage) { o.Resyncing = []string{"c"} }), "c is not yet back in sync",
		},
		"so does a failed device":               {oneParity().With("c", failedDevice), a, "c has a device out of service"},
		"so does a removed node, until rebuilt": {oneParity().Is("c", storage.NodeRemoved).With("c", failedDevice), a, "still being rebuilt"},
		"a rebuilt one does not":                {oneParity().Is("c", storage.NodeRemoved).With("c", rebuilt), a, ""},
		"a node is not counted twice":           {oneParity().Is("a", storage.NodeDown), a, ""},
		"nodes of one host count once":          {storagetest.Cluster(1, 1, "a", "a2", "b", "c").Is("a2", storage.NodeOffline), a, ""},
		"a suspended peer is named":             {oneParity().Is("c", storage.NodeSuspended), a, "suspended nodes as away (c)"},
		"force passes a healthy suspended peer": {
			oneParity().Is("c", storage.NodeSuspended), with(func(o *safety.Outage) { o.Force = true }), "",
		},
		"but not as the only standby": {
			oneParity().Is("b", storage.NodeSuspended).Holds("a", "db"),
			with(func(o *safety.Outage) { o.Force = true }), "no path would lead to db",
		},
		"a suspended peer may be dead": {
			oneParity().Is("c", storage.NodeSuspended).With("c", func(n *storage.Node) { n.Healthy = false }), a, "fails its health check",
		},
		"a standby that workers have not connected": {
			oneParity().Holds("a", "db"), with(func(o *safety.Outage) { o.Connected = map[string][]string{"a": {"a", "z"}} }), "yet to connect",
		},
		"a volume without a standby": {
			oneParity().Holds("a", "db", func(v *storage.Volume) { v.HA = false }), a, "only one node serves db",
		},
		"a volume with less parity": {
			oneParity().Holds("c", "db", func(v *storage.Volume) { v.Data = 1 }), a, "lower parity of db",
		},
		"no parity":       {storagetest.Cluster(1, 0, "a", "b"), a, "no parity"},
		"too few devices": {storagetest.Cluster(4, 1, "a", "b", "c"), a, "too few for a stripe of 5"},
		"an unreadable cluster": {
			oneParity().Edit(func(s *storage.State) { s.ClusterUnreadable = true }), a, "does not report",
		},
		"unreadable devices": {
			oneParity().With("c", func(n *storage.Node) { n.DevicesUnreadable = true }), a, "devices of c",
		},
		"an unknown node":                    {oneParity(), safety.Outage{Nodes: []string{"z"}}, "does not list node z"},
		"degraded for no visible reason":     {oneParity().Edit(status(storage.ClusterDegraded)), a, "journal copy"},
		"an expansion":                       {oneParity().Edit(status(storage.ClusterInExpansion)), a, "in_expansion"},
		"a cluster that was never activated": {oneParity().Is("c", storage.NodeOffline).Edit(neverActivated), a, ""},
		"a rebalance":                        {oneParity().Edit(rebalancing), a, "rebalancing"},
		"a migration":                        {oneParity().Holds("c", "db", migrating), a, "volumes migrate (db)"},
		"a migration does not hold up the grant": {
			oneParity().Holds("c", "db", migrating).Edit(rebalancing), with(func(o *safety.Outage) { o.ExcuseMigrations = true }), "",
		},
		"two parities cover a dead peer": {twoParities().Is("d", storage.NodeOffline).Holds("a", "db"), a, ""},
		"but not two": {
			twoParities().Is("d", storage.NodeOffline).Is("e", storage.NodeUnreachable), a, "3 hosts would be out",
		},
		"two parities overlap a known resync": {
			twoParities().Edit(rebalancing), with(func(o *safety.Outage) { o.Resyncing = []string{"d"} }), "",
		},
		"but not for a removal": {
			twoParities().Edit(rebalancing), with(func(o *safety.Outage) { o.Resyncing, o.Removal = []string{"d"}, true }), "rebalancing",
		},
		"but not an unexplained rebalance": {twoParities().Edit(rebalancing), a, "rebalancing"},
		"nor a rebuild, which a shutdown cancels": {
			twoParities().With("d", failedDevice).Edit(rebalancing), a, "cancel the rebuild for good; wait for it to end",
		},
		"even before the backend shows the rebuild": {twoParities().With("d", failedDevice), a, "shows no work on it"},
		"a rebuild that waits for a dead node names it": {
			twoParities().Is("d", storage.NodeUnreachable).With("d", failedDevice), a, "it waits for d, so bring that back",
		},
		"or a suspended one": {
			twoParities().Is("d", storage.NodeSuspended).With("e", failedDevice).Edit(rebalancing), a, "suspended nodes (d), so resume",
		},
		"a half-stopped worker waits for a rebuild too": {
			storagetest.Cluster(1, 1, "a", "a2", "b", "c").Is("a2", storage.NodeOffline).With("a", failedDevice).Edit(rebalancing),
			safety.Outage{Nodes: []string{"a", "a2"}, Resyncing: []string{"a"}}, "cancel the rebuild",
		},
		"a rebuild does not hold the dead node itself": {
			twoParities().Is("a", storage.NodeUnreachable).With("d", failedDevice).Edit(rebalancing), a, "",
		},
		"a whole domain may go": {
			storagetest.Cluster(1, 1, "a", "c", "b", "d").Domains("ab", "cd").Is("b", storage.NodeOffline).Holds("a", "db"), a, "",
		},
		"but not hosts of two": {oneParity().Domains("ab", "cd").Is("c", storage.NodeOffline), a, "2 hosts would be out"},
		"too few domains to trust": {
			twoParities().Domains("abc", "def").Is("b", storage.NodeOffline).Is("c", storage.NodeOffline), a, "3 hosts would be out",
		},
		"domains stricter than parity": {
			storagetest.Cluster(4, 2,
				"a", "b", "c", "d", "e", "f").Domains("ab", "cd", "ef").Is("c", storage.NodeOffline), a, "2 hosts would be out",
		},
	} {
		t.Run(name, func(t *testing.T) {
			blockers := safety.MayStop(tc.state.State, tc.outage)
			if tc.blocked == "" {
				assert.Empty(t, blockers)
			} else {
				assert.Contains(t, strings.Join(blockers, "\n"), tc.blocked)
			}
		})
	}
}

func TestForceIsOnlyForWhatTheBackendMiscounts(t *testing.T) {
	twoOnAHost := func() storagetest.Builder { return storagetest.Cluster(1, 1, "a", "a2", "b", "c") }
	assert.False(t, safety.NeedsForce(twoOnAHost().State, "a"))
	assert.True(t, safety.NeedsForce(twoOnAHost().Is("a2", storage.NodeOffline).State, "a"))
	assert.False(t, safety.NeedsForce(twoOnAHost().Is("b", storage.NodeSuspended).State, "a"))
	assert.False(t, safety.NeedsForce(twoParities().Is("b", storage.NodeOffline).State, "a"))
}

func TestMaySuspend(t *testing.T) {
	cluster := func() storagetest.Builder { return oneParity().Holds("a", "db") }
	connected := func(hosts ...string) safety.Outage { return safety.Outage{Connected: map[string][]string{"a": hosts}} }
	// The volume is on a, and its standby is b.
	for name, tc := range map[string]struct {
		state  storagetest.Builder
		node   string
		outage safety.Outage
		want   string
	}{
		"the primary":                     {cluster(), "a", safety.Outage{}, ""},
		"the standby":                     {cluster(), "b", safety.Outage{}, ""},
		"the standby of an offline node":  {cluster().Is("a", storage.NodeOffline), "b", safety.Outage{}, "is the last path to"},
		"the standby of a granted node":   {cluster(), "b", safety.Outage{Granted: []string{"a"}}, "is the last path to"},
		"the standby of a connected node": {cluster(), "b", connected("a", "b"), ""},
		"the only connected path":         {cluster(), "b", connected("b"), "have yet to connect"},
		"the standby, with no path known": {cluster(), "b", connected(), "have yet to connect"},
		"the primary, with no path known": {cluster(), "a", connected(), ""},
		"a node that does not serve it":   {cluster(), "c", connected(), ""},
		"a member, while a node joins":    {cluster().With("d", withoutStandby), "c", safety.Outage{}, "has not taken in d"},
		"the node that joins":             {cluster().With("d", withoutStandby), "d", safety.Outage{}, ""},
		"before the first activation":     {oneParity().Edit(neverActivated), "c", safety.Outage{}, ""},
	} {
		blockers := safety.MaySuspend(tc.state.State, tc.node, tc.outage)
		if tc.want == "" {
			assert.Empty(t, blockers, name)
		} else if assert.Len(t, blockers, 1, name) {
			assert.Contains(t, blockers[0], tc.want, name)
		}
	}
}
