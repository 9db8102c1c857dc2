package backend

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAutomaticRecovery(t *testing.T) {
	for name, tc := range map[string]struct {
		layout layout
		event  func(r *rig)
		want   nodeStatus
	}{
		"a lost pod is replaced":           {layout{}, func(r *rig) { r.losePod(0) }, nodeOnline},
		"not without cr_namespace":         {layout{withoutResource: true}, func(r *rig) { r.losePod(0) }, nodeOffline},
		"not after a stop through the API": {layout{}, func(r *rig) { r.stopNodes(0) }, nodeOffline},
		"a dead host is unreachable":       {layout{}, func(r *rig) { r.SetHostAlive("w1", false) }, nodeUnreachable},
		"so is one with a silent agent": {
			layout{}, func(r *rig) { r.workers.change(func() { r.workers.silent["w1"] = true }) }, nodeUnreachable,
		},
		"a revived host gets its node back": {layout{}, func(r *rig) {
			r.SetHostAlive("w1", false)
			r.settle()
			r.SetHostAlive("w1", true)
		}, nodeOnline},
		"a dropped restart is taken over by its task": {layout{}, func(r *rig) {
			r.stopNodes(0)
			r.post(r.node(1)+"shutdown?force=true", "")
			r.pass(r.Timing().Lag)
			r.post(r.node(0)+"restart", "{}")
			r.pass(r.Timing().Lease / 2)
			require.Equal(r.t, nodeOffline, r.nodeView(0).Status)
		}, nodeOnline},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, tc.layout, func(r *rig) {
				tc.event(r)
				r.settle()
				assert.Equal(r.t, tc.want, r.nodeView(0).Status)
			})
		})
	}
}

func TestSuspendedNodeDiesUnnoticed(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		r.post(r.node(0)+"suspend", "")
		r.losePod(0)
		r.settle()
		assert.Equal(r.t, nodeSuspended, r.nodeView(0).Status)
		assert.Equal(r.t, new(false), r.nodeView(0).Health)
		assert.Equal(r.t, clusterActive, r.clusterView().Status)
		assert.Equal(r.t, 1, r.Stats().MaxHostsDown)
	})
}

func TestNoPodOnACordonedWorker(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		r.stopNodes(0)
		r.workers.change(func() { r.workers.cordoned["w1"] = true })
		r.post(r.node(0)+"restart", "{}")
		r.settle()
		r.workers.change(func() {
			assert.Len(r.t, r.workers.pods, 3)
			r.workers.cordoned["w1"] = false
		})
		r.settle()
		assert.Equal(r.t, nodeOnline, r.nodeView(0).Status)
		assert.Equal(r.t, 1, r.Stats().Effects["node.restart"])
	})
}

func TestSuspendedClusterRecovers(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		m := r.mountOn(0)
		r.losePod(2)
		r.losePod(3)
		r.settle()
		assert.Equal(r.t, clusterActive, r.clusterView().Status)
		assert.Equal(r.t, 4, r.Stats().MaxHostsDown, "the monitor stops the nodes that were left")
		require.NoError(r.t, m.write())
		r.workers.change(func() {
			assert.Contains(r.t, r.workers.reports, Report{Resource{Name: "main", Namespace: "storage"}, &ClusterReport{Status: "suspended"}, nil})
		})
	})
}

func TestTwoShutdownsWithinTheLagBothPass(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		r.post(r.node(0)+"shutdown", "")
		r.post(r.node(0)+"shutdown", "")
		r.post(r.node(2)+"shutdown", "")
		r.settle()
		assert.Equal(r.t, 2, r.Stats().MaxHostsDown)
		assert.Equal(r.t, 2, r.Stats().Effects["node.shutdown"])
	})
}

func TestMoveNeedsPromotion(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		r.post(r.node(0)+"restart", `{"force": true, "node_address": "w9"}`)
		r.settle()
		assert.Equal(r.t, "192.0.2.9", r.nodeView(0).MgmtIP)
		assert.Equal(r.t, "w9", r.nodeView(0).Hostname)
		assert.Equal(r.t, clusterDegraded, r.clusterView().Status)
		r.post(r.node(0)+"promote", "")
		r.post(r.node(0)+"promote", "")
		r.settle()
		assert.Equal(r.t, clusterActive, r.clusterView().Status)
		assert.Equal(r.t, 1, r.Stats().Effects["node.promote"])
	})
}

func (r *rig) addWorker(name string, domain int) {
	r.create(r.cluster+"storage-nodes/", `{"node_address": %q, "interface_name": "eth0", "expand": true,
		"failure_domain": %d, "cr_namespace": "storage"}`, name, domain)
}

func (r *rig) withoutSecondary() (count int) {
	for _, n := range read[[]nodeView](r, r.cluster+"storage-nodes/") {
		if n.SecondaryID == nil && n.Status != nodeRemoved {
			count++
		}
	}
	return count
}

func (r *rig) restartCluster() {
	r.post(r.cluster+"shutdown", "")
	r.settle()
	r.post(r.cluster+"start", "")
	r.settle()
}

func TestExpansion(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		r.addWorker("w5", noDomain)
		r.pass(r.Timing().Add + r.Timing().Activate/2)
		assert.Equal(r.t, clusterInExpansion, r.clusterView().Status)
		r.settle()
		nodes := read[[]nodeView](r, r.cluster+"storage-nodes/")
		require.Len(r.t, nodes, 5)
		for _, n := range nodes {
			require.NotNil(r.t, n.SecondaryID)
			assert.NotEqual(r.t, n.ID, *n.SecondaryID)
		}
		assert.Zero(r.t, r.Stats().MaxHostsDown)
		assert.Equal(r.t, http.StatusInternalServerError, r.send(http.MethodGet, r.cluster+"tasks/", "").Code)
	})
}

func TestAnExpansionDoesNotBeginWhileANodeIsDown(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		r.addWorker("w5", noDomain)
		r.losePod(0)
		r.SetHostAlive(r.Truth().Nodes[r.nodeIDs[0]].Worker, false)
		r.settle()
		assert.Equal(r.t, 1, r.withoutSecondary())

		r.SetHostAlive(r.Truth().Nodes[r.nodeIDs[0]].Worker, true)
		r.settle()
		require.Equal(r.t, nodeOnline, r.nodeView(0).Status)
		assert.Equal(r.t, 1, r.withoutSecondary(), "the expansion waits for the node's resync")
		assert.True(r.t, r.clusterView().Rebalancing, "the resync waits for the expansion")

		r.CancelExpansions()
		r.settle()
		assert.Equal(r.t, 1, r.withoutSecondary())
		assert.False(r.t, r.clusterView().Rebalancing)
	})
}

func TestExpansionsThatNeverEnd(t *testing.T) {
	for name, tc := range map[string]struct {
		layout   layout
		domain   int
		activate time.Duration
		stranded int
		wedged   bool
	}{
		"two nodes, and a quick first expansion": {layout{slots: 2}, noDomain, time.Millisecond, 1, true},
		"two nodes, and a slow first expansion":  {layout{slots: 2}, noDomain, time.Second, 1, false},
		"one parity with two domains":            {layout{hosts: 6, domains: 2}, 0, time.Second, 1, true},
		"three domains have room":                {layout{hosts: 6, domains: 3}, 0, time.Second, 0, false},
		"so have two parities":                   {layout{hosts: 6, domains: 2, twoParities: true}, 0, time.Second, 0, false},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, tc.layout, func(r *rig) {
				timing := r.Timing()
				timing.Activate = tc.activate
				r.SetTiming(timing)
				r.addWorker("w9", tc.domain)
				r.settle()
				r.post(r.cluster+"rebalance", "")
				r.settle()
				assert.Equal(r.t, tc.stranded, r.withoutSecondary())
				assert.Equal(r.t, tc.wedged, r.clusterView().Rebalancing)
			})
		})
	}
}

func TestAnExpandedClusterIsActivatedAgainOnlyOnceItsNodesAreRecorded(t *testing.T) {
	for recorded, want := range map[bool]clusterStatus{false: clusterSuspended, true: clusterActive} {
		withRig(t, layout{}, func(r *rig) {
			r.addWorker("w5", noDomain)
			r.settle()
			if recorded {
				r.post(r.cluster+"expand", "")
				r.settle()
			}
			r.restartCluster()
			assert.Equal(r.t, want, r.clusterView().Status)
		})
	}
}

func TestAClusterRestartRevivesARemovedNode(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		r.must(http.MethodDelete, r.node(2), "")
		r.settle()
		r.restartCluster()
		assert.NotEqual(r.t, nodeRemoved, r.nodeView(2).Status)
		assert.Equal(r.t, clusterSuspended, r.clusterView().Status)
	})
}

func TestAFailedSecondActivationLeavesTheClusterUnready(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		r.stopNodes(0, 1, 2, 3)
		r.post(r.cluster+"activate", "")
		r.pass(r.Timing().Activate / 2)
		r.post(r.cluster+"activate", "")
		r.settle()
		assert.Equal(r.t, clusterUnready, r.clusterView().Status)
	})
}

func TestRemovalNeedsAnHeirInAnotherDomain(t *testing.T) {
	for domains, want := range map[int]int{2: http.StatusInternalServerError, 3: http.StatusNoContent} {
		withRig(t, layout{hosts: 3 * domains, domains: domains}, func(r *rig) {
			assert.Equal(r.t, want, r.send(http.MethodDelete, r.node(0), "").Code)
		})
	}
}

func TestDisksWrittenOffBeyondParityLoseDataForGood(t *testing.T) {
	for name, tc := range map[string]struct {
		before func(r *rig)
		want   error
	}{
		"one dead host": {func(r *rig) { r.SetHostAlive("w1", false) }, nil},
		"two dead hosts": {func(r *rig) {
			r.SetHostAlive("w1", false)
			r.SetHostAlive("w2", false)
		}, ErrDataLost},
		"a host that missed earlier writes": {func(r *rig) {
			r.losePod(1)
			r.SetHostAlive("w1", false)
		}, ErrDataLost},
		"a host that was away only afterwards": {func(r *rig) {
			r.SetHostAlive("w1", false)
			r.losePod(1)
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, layout{}, func(r *rig) {
				m := r.mountOn(2)
				tc.before(r)
				for r.nodeView(0).MgmtIP != "192.0.2.9" {
					r.post(r.node(0)+"restart", `{"force": true, "node_address": "w9"}`)
					r.pass(r.Timing().Restart + r.Timing().Lag)
				}
				r.post(r.node(0)+"promote", "")
				r.SetHostAlive("w2", true)
				r.pass(time.Minute)
				require.Equal(r.t, clusterActive, r.clusterView().Status)
				assert.ErrorIs(r.t, m.write(), tc.want)
			})
		})
	}
}

func TestSnapshotOfADeletedVolumeBlocksRemoval(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		m := r.mountOn(0)
		snapshot := r.create(m.path+"snapshots", `{"name": "snap"}`)
		r.must(http.MethodDelete, m.path, "")
		r.settle()
		require.Equal(r.t, http.StatusInternalServerError, r.send(http.MethodDelete, r.node(0), "").Code)
		r.must(http.MethodDelete, snapshot, "")
		r.settle()
		assert.Equal(r.t, http.StatusNoContent, r.send(http.MethodDelete, r.node(0), "").Code)
	})
}

func TestPoolWithQoSIsTiedToOneNode(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		r.pool = r.create(r.cluster+"storage-pools/", `{"name": "limited", "max_rw_iops": 1000}`)
		assert.Equal(r.t, r.nodeIDs[0], read[volumeView](r, r.mountOn(2).path).NodeID)
		r.post(r.node(0)+"suspend", "")
		assert.Equal(r.t, http.StatusInternalServerError, r.send(http.MethodPost, r.pool+"volumes/", `{"name": "x", "size": "1G"}`).Code)
	})
}

func TestHundredNodesHoldFiveThousandVolumes(t *testing.T) {
	withRig(t, layout{hosts: 100}, func(r *rig) {
		for i := range 5000 {
			r.create(r.pool+"volumes/", `{"name": "v%d", "size": "1GiB"}`, i)
		}
		perNode := map[string]int{}
		for _, v := range read[[]volumeView](r, r.pool+"volumes/") {
			perNode[v.NodeID]++
		}
		for _, id := range r.nodeIDs {
			assert.Equal(r.t, 50, perNode[id])
		}
	})
}

func TestISODuration(t *testing.T) {
	for duration, want := range map[time.Duration]string{
		0:                                        "PT0S",
		20826 * time.Microsecond:                 "PT0.020826S",
		time.Minute:                              "PT1M",
		24 * time.Hour:                           "P1D",
		26*time.Hour + 5010*time.Millisecond + 7: "P1DT2H5.01S",
	} {
		assert.Equal(t, want, isoDuration(duration))
	}
}
