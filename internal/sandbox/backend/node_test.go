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
		"so is one with a silent agent":    {layout{}, func(r *rig) { r.workers.change(func() { r.workers.silent["w1"] = true }) }, nodeUnreachable},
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

func TestExpansion(t *testing.T) {
	withRig(t, layout{slots: 2}, func(r *rig) {
		r.create(r.cluster+"storage-nodes/", `{"node_address": "w5", "interface_name": "eth0", "expand": true}`)
		r.pass(r.Timing().Add + r.Timing().Activate/2)
		assert.Equal(r.t, clusterInExpansion, r.clusterView().Status)
		r.settle()
		nodes := read[[]nodeView](r, r.cluster+"storage-nodes/")
		require.Len(r.t, nodes, 10)
		hosts := map[string]string{}
		for _, n := range nodes {
			hosts[n.ID] = n.MgmtIP
		}
		for _, n := range nodes {
			require.NotNil(r.t, n.SecondaryID)
			assert.NotEqual(r.t, n.MgmtIP, hosts[*n.SecondaryID])
		}
		assert.Zero(r.t, r.Stats().MaxHostsDown)
		assert.Equal(r.t, http.StatusInternalServerError, r.send(http.MethodGet, r.cluster+"tasks/", "").Code)
	})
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
