package review

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// clusterView is one cluster as a review sees it: all that one answer rests on.
type clusterView struct {
	deps.Env
	cluster *v1alpha1.StorageCluster
	// state is nil if the read failed with readError.
	state     *storage.State
	readError error
	workers   []topology.Worker
	inventory topology.NodeInventory
	// names and workerOf are keyed by node UUID.
	names, workerOf map[string]string
}

func (w *clusterView) nameNodes() {
	w.names, w.workerOf = map[string]string{}, map[string]string{}
	for _, worker := range w.workers {
		for _, id := range worker.Nodes {
			w.names[id], w.workerOf[id] = topology.NodeLabel(worker.Name, id, len(worker.Nodes)), worker.Name
		}
	}
}

func (w *clusterView) name(node string) string {
	return cmp.Or(w.names[node], fmt.Sprintf("%.8s", node))
}

func (w *clusterView) input() ledger.Input {
	return ledger.Input{ReadError: w.readError, Rules: ledger.RulesOf(w.cluster, w.Timing.Sync()), Now: time.Now()}
}

func (w *clusterView) spent() safety.Outage {
	return ledger.Spent(w.cluster.Status.Budget, w.state, w.Timing.Sync())
}

// nodeFacts describes the members of a cluster state, by failure domain and name.
func (w *clusterView) nodeFacts(state *storage.State, resyncing []string) []v1alpha1.NodeFacts {
	room, volumes := placement.NewRoom(state), map[string]int{}
	for _, volume := range state.Volumes {
		volumes[volume.NodeID]++
	}
	zones := map[string]string{}
	for _, node := range w.inventory.Nodes {
		zones[node.Status.UUID] = node.Status.Zone
	}
	members := state.Members()
	slices.SortFunc(members, func(a, b storage.Node) int {
		return cmp.Or(cmp.Compare(a.Domain, b.Domain), prose.CompareNames(w.name(a.ID), w.name(b.ID)))
	})
	facts := make([]v1alpha1.NodeFacts, len(members))
	for i, node := range members {
		facts[i] = v1alpha1.NodeFacts{
			UUID: node.ID, Name: w.name(node.ID), Worker: w.workerOf[node.ID], Status: string(node.Status),
			Healthy:   node.Healthy && !node.MustRelocate() && !slices.ContainsFunc(node.Devices, storage.Device.Lost),
			Resyncing: slices.Contains(resyncing, node.ID), Zone: zones[node.ID],
			Devices: devicesInUse(node), FailedDevices: node.FailedDeviceCount(),
			Volumes: volumes[node.ID], FreeSlots: room.Free(node), UsedBytes: node.Capacity.Used, TotalBytes: node.Capacity.Total,
		}
		if node.Domain != storage.NoDomain {
			facts[i].Domain = &node.Domain
		}
	}
	return facts
}
