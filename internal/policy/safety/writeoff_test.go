package safety_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func firstDevice(status storage.DeviceStatus) func(*storage.Node) {
	return func(n *storage.Node) { n.Devices[0] = storage.Device{ID: "disk-" + n.ID, Status: status} }
}

func TestMayWriteOff(t *testing.T) {
	const dead = storage.NodeUnreachable
	a := safety.WriteOff{Node: "a"}
	sockets := func() storagetest.Builder {
		return storagetest.Cluster(1, 1, "a", "a2", "b", "c").With("a", func(n *storage.Node) { n.Host = "target" }).Is("a2", dead)
	}
	for name, tc := range map[string]struct {
		state    storagetest.Builder
		proposal safety.WriteOff
		want     string
	}{
		"one dead node":                  {oneParity().Is("a", dead), a, ""},
		"two, with one parity":           {oneParity().Is("a", dead).Is("b", dead).Holds("c", "db"), a, "loses data (db): b is unreachable"},
		"two, with two parities":         {twoParities().Is("a", dead).Is("b", dead), a, ""},
		"two of one failure domain":      {oneParity().Domains("ab", "cd").Is("a", dead).Is("b", dead), a, ""},
		"a survivor that is not in sync": {oneParity(), safety.WriteOff{Node: "a", Stale: []string{"c"}}, "c is not in sync"},
		"a disk that is still rebuilt": {
			oneParity().Is("b", storage.NodeRemoved).With("b", firstDevice(storage.DeviceFailed)), a, "b has a device",
		},
		"a disk that has been rebuilt": {oneParity().With("b", firstDevice(storage.DeviceMigrated)), a, ""},
		"disks that cannot be seen":    {oneParity().With("b", func(n *storage.Node) { n.DevicesUnreadable = true }), a, "cannot be read"},
		"no parity":                    {storagetest.Cluster(1, 0, "a", "b"), a, "no parity"},
		"a volume with less parity": {
			twoParities().Is("b", dead).Holds("c", "db", func(v *storage.Volume) { v.Data, v.Parity = 1, 1 }), a, "b is unreachable",
		},
		"a dead node of the old host":     {sockets(), safety.WriteOff{Node: "a", Siblings: []string{"a2"}}, ""},
		"the same node as another's host": {sockets(), a, "a2 is unreachable"},
	} {
		t.Run(name, func(t *testing.T) {
			if risk := safety.MayWriteOff(tc.state.State, tc.proposal); tc.want == "" {
				assert.Empty(t, risk)
			} else {
				assert.Contains(t, risk, tc.want)
			}
		})
	}
}

// Every combination of failures among five other hosts, for each parity.
func TestAWriteOffIsAllowedExactlyWithinTheParity(t *testing.T) {
	others := []string{"b", "c", "d", "e", "f"}
	for parity := range 3 {
		for combination := range 4 * 4 * 4 * 4 * 4 {
			b, proposal, out := storagetest.Cluster(1, parity, append(others, "a")...), safety.WriteOff{Node: "a"}, 1
			for i, node := range others {
				switch combination >> (2 * i) & 3 {
				case 0:
					continue
				case 1:
					b.Is(node, storage.NodeOffline)
				case 2:
					b.With(node, firstDevice(storage.DeviceRemoved))
				case 3:
					proposal.Stale = append(proposal.Stale, node)
				}
				out++
			}
			assert.Equal(t, out <= parity, safety.MayWriteOff(b.State, proposal) == "", "parity %d, combination %d", parity, combination)
		}
	}
}

func TestMissedWrites(t *testing.T) {
	sync, disksOut := safety.Sync{MinUptime: time.Minute}, storagetest.Now
	assert.True(t, sync.MissedWrites(disksOut.Add(-time.Hour), disksOut))
	assert.True(t, sync.MissedWrites(disksOut.Add(30*time.Second), disksOut), "it may have died first")
	assert.True(t, sync.MissedWrites(time.Time{}, disksOut))
	assert.True(t, sync.MissedWrites(disksOut, time.Time{}))
	assert.False(t, sync.MissedWrites(disksOut.Add(time.Hour), disksOut))
}

func TestAFailedDiskIsNotWaitedFor(t *testing.T) {
	b := oneParity().With("b", firstDevice(storage.DeviceRemoved))
	assert.Contains(t, fmt.Sprint(safety.MayStop(b.State, safety.Outage{Nodes: []string{"a"}})), "starts no rebuild by itself")
	assert.Contains(t, safety.DeviceRemedy(b.State, b.Nodes[1], "b", nil), "node remove-device b")
	assert.NotContains(t, safety.DeviceRemedy(b.Is("c", storage.NodeOffline).State, b.Nodes[1], "b", nil), "remove-device")
	assert.Empty(t, safety.DeviceRemedy(b.State, b.Nodes[0], "a", nil))
}

func TestADiskThatDoesNotAnswerRebuildsNothing(t *testing.T) {
	b := oneParity().With("b", func(n *storage.Node) { n.Healthy, n.Devices[0].Unhealthy = false, true })
	assert.Contains(t, safety.MayWriteOff(b.State, safety.WriteOff{Node: "a"}), "has a device out of service")
}
