package ledger_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func TestANodeWhoseDiskWasOutIsStaleUntilItsResyncEnds(t *testing.T) {
	sync := safety.Sync{MinUptime: time.Minute, Settle: time.Second}
	// A read shows the disk of b, and whether a is dead. The reads are two minutes apart.
	type read struct {
		disk        storage.DeviceStatus
		rebalancing bool
		dead        bool
	}
	const unreadable storage.DeviceStatus = ""
	unavailable, removed := read{disk: storage.DeviceUnavailable}, read{disk: storage.DeviceRemoved}
	resyncing, calm := read{disk: storage.DeviceOnline, rebalancing: true}, read{disk: storage.DeviceOnline}
	dead := read{storage.DeviceOnline, true, true}
	for name, tc := range map[string]struct {
		reads   []read
		resumed bool
		stale   []string
	}{
		"it came back by itself":         {reads: []read{unavailable, resyncing, dead}, stale: []string{"b"}},
		"somebody restarted it":          {reads: []read{unavailable, removed, resyncing, dead}, stale: []string{"b"}},
		"its return could not be read":   {reads: []read{unavailable, {disk: unreadable}, dead}, stale: []string{"b"}},
		"it came back after the death":   {reads: []read{removed, {storage.DeviceRemoved, false, true}, dead}, stale: []string{"b"}},
		"its node had only been resumed": {reads: []read{unavailable, resyncing, dead}, resumed: true, stale: []string{"b"}},
		"its resync has ended":           {reads: []read{unavailable, resyncing, calm, calm, dead}},
		"it failed after the death":      {reads: []read{dead, {storage.DeviceUnavailable, true, true}, dead}},
		"it was written off and rebuilt": {reads: []read{removed, {storage.DeviceMigrated, true, true}}},
	} {
		budget := v1alpha1.Budget{ReadAt: new(metav1.NewMicroTime(storagetest.Now))}
		if tc.resumed {
			budget.Charges = []v1alpha1.Charge{{Node: "b", Resyncing: true, Resumed: true, Since: budget.ReadAt}}
		}
		for i, r := range tc.reads {
			b := storagetest.Cluster(1, 1, "a", "b", "c")
			b.ReadAt, b.Cluster.Rebalancing = b.ReadAt.Add(time.Duration(i+1)*2*time.Minute), r.rebalancing
			b.Nodes[1].Devices, b.Nodes[1].DevicesUnreadable = nil, r.disk == unreadable
			if r.disk != unreadable {
				b.Nodes[1].Devices = []storage.Device{{ID: "disk", Status: r.disk}}
			}
			if r.dead {
				b = b.Is("a", storage.NodeUnreachable)
			}
			budget, _ = ledger.Next(budget, storage.Fresh{State: b.State}, ledger.Input{Rules: ledger.Rules{Sync: sync}})
			budget.ReadAt = new(metav1.NewMicroTime(b.ReadAt))
		}
		assert.Equal(t, tc.stale, ledger.Stale(budget.Charges, ledger.DownSince(budget.Charges, "a"), sync), name)
		assert.Empty(t, budget.DevicesOut, name)
	}
}

func TestADiskThatReturnsBeforeItsNodeChangesNoChargeYet(t *testing.T) {
	failed, stopped := metav1.NewMicroTime(storagetest.Now.Add(-time.Hour)), metav1.NewMicroTime(storagetest.Now.Add(-time.Minute))
	last := v1alpha1.Budget{
		ReadAt:     &stopped,
		Charges:    []v1alpha1.Charge{{Node: "a", Since: &stopped, DownSince: &stopped, Idle: true}},
		DevicesOut: []v1alpha1.DeviceOut{{Node: "a", Device: "disk", Since: failed}},
	}
	next := func(last v1alpha1.Budget, status storage.NodeStatus) v1alpha1.Budget {
		b := storagetest.Cluster(1, 1, "a", "b", "c").Is("a", status)
		b.Nodes[0].Devices, b.Cluster.Rebalancing = []storage.Device{{ID: "disk", Status: storage.DeviceOnline}}, true
		budget, _ := ledger.Next(last, storage.Fresh{State: b.State}, ledger.Input{})
		return budget
	}

	starting := next(last, storage.NodeInRestart)
	assert.Equal(t, last.Charges, starting.Charges)
	assert.Equal(t, []v1alpha1.Charge{{Node: "a", Since: &failed, Resyncing: true}}, next(starting, storage.NodeOnline).Charges)
}

func TestALaterOutageDoesNotClearANodeOfAnUnknownResync(t *testing.T) {
	sync := safety.Sync{MinUptime: time.Minute, Settle: time.Second}
	died, later := metav1.NewMicroTime(storagetest.Now.Add(-time.Hour)), metav1.NewMicroTime(storagetest.Now.Add(-time.Minute))
	budget := v1alpha1.Budget{
		ReadAt: &later, UnknownResync: true,
		Charges:    []v1alpha1.Charge{{Node: "a", Since: &died, DownSince: &died}, {Node: "c", Since: &later, Resyncing: true}},
		DevicesOut: []v1alpha1.DeviceOut{{Node: "b", Device: "disk", Since: later}},
	}
	b := storagetest.Cluster(1, 1, "a", "b", "c").Is("a", storage.NodeUnreachable)
	b.Nodes[1].Devices, b.Cluster.Rebalancing = []storage.Device{{ID: "disk", Status: storage.DeviceOnline}}, true

	assert.Equal(t, []string{"b", "c"}, ledger.Stale(ledger.Charges(budget, b.State, sync), &died, sync))
}

func TestANodeGetsBackInSyncBesideAFailureOnlyIfItNeedsNothingFromIt(t *testing.T) {
	sync := safety.Sync{MinUptime: time.Minute, Settle: time.Second}
	ago := func(d time.Duration) *metav1.MicroTime { return new(metav1.NewMicroTime(storagetest.Now.Add(-d))) }
	// The disk of b has been out for an hour, and a has been online for ten minutes.
	for name, tc := range map[string]struct {
		since                                   time.Duration
		resumed, peerDown, rebalancing, unknown bool
		twoParities, unreadable, inSync         bool
	}{
		"it went out after the disk":       {since: 20 * time.Minute, inSync: true},
		"but its resync still runs":        {since: 20 * time.Minute, rebalancing: true},
		"but another node is down":         {since: 20 * time.Minute, peerDown: true},
		"but the disk has no record":       {since: 20 * time.Minute, unknown: true},
		"but writes went on without it":    {since: 20 * time.Minute, twoParities: true},
		"but a peer's disks are unknown":   {since: 20 * time.Minute, unreadable: true},
		"it went out before the disk":      {since: 2 * time.Hour},
		"it went out with the disk":        {since: time.Hour - time.Second},
		"it was only resumed":              {since: 10 * time.Minute, resumed: true, peerDown: true, inSync: true},
		"it has restarted since it was so": {since: 20 * time.Minute, resumed: true, peerDown: true},
	} {
		b := storagetest.Cluster(1, 1, "a", "b", "c", "d")
		if tc.twoParities {
			b.Cluster.Parity = 2
		}
		b.Nodes[3].DevicesUnreadable = tc.unreadable
		b.Cluster.Status, b.Cluster.Rebalancing, b.Nodes[0].Uptime = storage.ClusterDegraded, tc.rebalancing, 10*time.Minute
		b.Nodes[1].Devices = []storage.Device{{ID: "disk", Status: storage.DeviceRemoved}, {ID: "kept", Status: storage.DeviceOnline}}
		if tc.peerDown {
			b = b.Is("c", storage.NodeUnreachable)
		}
		budget := v1alpha1.Budget{
			ReadAt: ago(time.Second), Charges: []v1alpha1.Charge{{Node: "a", Resyncing: true, Resumed: tc.resumed, Since: ago(tc.since)}},
		}
		if !tc.unknown {
			budget.DevicesOut = []v1alpha1.DeviceOut{{Node: "b", Device: "disk", Since: *ago(time.Hour)}}
		}
		assert.Equal(t, tc.inSync, ledger.Charges(budget, b.State, sync)[0].CalmSince != nil, name)
	}
}
