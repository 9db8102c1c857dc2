package nodeset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// summarise counts and lists the set's nodes.
func (s *setScope) summarise() {
	st := &s.set.Status
	st.Nodes, st.PendingNodeAdds, st.OutdatedWorkers = nil, nil, nil
	counts := map[storage.NodeStatus]int{}
	for _, node := range s.nodes {
		entry := summary(node)
		counts[storage.NodeStatus(entry.Status)]++
		if topology.Outdated(s.set, node) && !slices.Contains(st.OutdatedWorkers, node.Spec.WorkerNode) {
			st.OutdatedWorkers = append(st.OutdatedWorkers, node.Spec.WorkerNode)
		}
		// The control plane takes a removed node off the list itself.
		if !topology.Retired(node) {
			st.Nodes = append(st.Nodes, entry)
		}
	}
	st.TotalNodes, st.OnlineNodes = len(s.nodes), counts[storage.NodeOnline]
	st.SuspendedNodes, st.RemovedNodes = counts[storage.NodeSuspended], counts[storage.NodeRemoved]
	st.CreatingNodes = counts[storage.NodeInCreation] + counts[""]
	st.OfflineNodes = st.TotalNodes - st.OnlineNodes - st.SuspendedNodes - st.RemovedNodes - st.CreatingNodes
	status.MarkIneffective(s.set, s.ineffective())
	s.reportExposure()
}

func summary(node *v1alpha1.StorageNode) v1alpha1.NodeSummary {
	st := node.Status
	resources, ports := ptr.Deref(st.Resources, v1alpha1.NodeResources{}), ptr.Deref(st.Ports, v1alpha1.NodePorts{})
	return v1alpha1.NodeSummary{
		Hostname: node.Spec.WorkerNode, UUID: st.UUID, Status: st.Status, Health: st.Health, FailureDomain: st.FailureDomain,
		CPU: resources.CPU, Memory: resources.Memory, Volumes: resources.Volumes, Devices: resources.Devices,
		MgmtIP: ports.Management, RPCPort: ports.RPC, LvolPort: ports.Lvol, NVMfPort: ports.NVMeOF, PostedAt: st.PostedAt,
	}
}

// contradicts reports whether the list disagrees with the cluster state. The control plane writes to the
// list too, so this is a cue to read again.
func contradicts(listed []v1alpha1.NodeSummary, state *storage.State) bool {
	return slices.ContainsFunc(listed, func(entry v1alpha1.NodeSummary) bool {
		node, ok := state.Node(entry.UUID)
		differs := string(node.Status) != entry.Status || node.Healthy != ptr.Deref(entry.Health, false)
		return ok && differs
	})
}

func (s *setScope) ineffective() []string {
	var notes topology.Problems
	if s.set.Spec.OpenShiftMachineConfigPool != "" && !ptr.Deref(s.set.Spec.OpenShiftCluster, false) {
		notes.Addf("spec.openShiftMachineConfigPool", "needs openShiftCluster")
	}
	for _, worker := range slices.Sorted(maps.Keys(s.set.Spec.NodeFailureDomains)) {
		hasNode := slices.ContainsFunc(s.nodes, func(n *v1alpha1.StorageNode) bool { return n.Spec.WorkerNode == worker })
		if !hasNode && !slices.Contains(s.set.Spec.WorkerNodes, worker) {
			notes.Addf("spec.nodeFailureDomains", "%s is not a worker of this set", worker)
		}
	}
	workers := map[string][]string{}
	for _, node := range s.nodes {
		c := meta.FindStatusCondition(node.Status.Conditions, v1alpha1.ConditionSpecApplied)
		if c != nil && c.Status == metav1.ConditionFalse {
			workers[c.Message] = append(workers[c.Message], node.Spec.WorkerNode)
		}
	}
	for _, message := range slices.Sorted(maps.Keys(workers)) {
		notes = append(notes, fmt.Sprintf("%s (on %s)", message, prose.Join(slices.Compact(workers[message]), ", ")))
	}
	return notes
}

// checkReady marks the set Ready, or says what keeps it from that.
func (s *setScope) checkReady() error {
	// stalledReason is that of the first cause that needs a person.
	var stalledReason string
	causes := s.mismatches()
	if len(causes) > 0 {
		stalledReason = v1alpha1.ReasonWorkerMismatch
	}
	var waits []string
	for _, node := range s.nodes {
		ready := status.Ready(node)
		switch {
		case ready.ObservedGeneration != node.Generation || node.DeletionTimestamp != nil:
			waits = append(waits, node.Spec.WorkerNode+": its StorageNode is being updated")
		case meta.IsStatusConditionTrue(node.Status.Conditions, v1alpha1.ConditionStalled):
			stalledReason = cmp.Or(stalledReason, ready.Reason)
			causes = append(causes, node.Spec.WorkerNode+": "+ready.Message)
		case ready.Status != metav1.ConditionTrue:
			waits = append(waits, node.Spec.WorkerNode+": "+ready.Message)
		}
	}
	for _, slot := range s.vacant() {
		waits = append(waits, slot.Worker+": its StorageNode is being created")
	}
	if update := s.set.Status.AgentUpdate; update != nil {
		waits = append(waits, update.Worker+": "+update.Message)
	}
	message := prose.Join(slices.Compact(append(causes, waits...)), "; ")
	if len(causes) > 0 {
		return status.Stalled(stalledReason, "%s", message)
	}
	if len(waits) > 0 {
		return status.Progressing("%s", message)
	}
	status.MarkReady(s.set, v1alpha1.ReasonOnline, fmt.Sprintf("%d nodes are online", s.set.Status.OnlineNodes))
	return nil
}

// mismatches names the running nodes that the spec does not describe. They are left running.
func (s *setScope) mismatches() []string {
	var found []string
	for _, node := range s.nodes {
		worker := node.Spec.WorkerNode
		if node.Status.UUID == "" || topology.Retired(node) || s.relocations.Has(node) {
			continue
		}
		former := slices.IndexFunc(topology.WorkersOf(node), s.listedButLeft)
		switch {
		case former >= 0:
			found = append(
				found,
				fmt.Sprintf("StorageNode %s has moved from %s to %s, so nothing is started on the old worker; "+
					"replace it in spec.workerNodes",
					node.Name, topology.WorkersOf(node)[former], worker),
			)
		case metav1.IsControlledBy(node, s.set) && !listed(s.set, node):
			found = append(
				found,
				fmt.Sprintf(
					"slot %d of worker %s is no longer listed, but its node keeps running; "+
						"list it again, or retire StorageNode %s with a remove operation",
					topology.Index(node),
					worker,
					node.Name,
				),
			)
		}
	}
	vacant := s.vacant()
	for _, w := range s.planeWorkers() {
		live, _ := w.records(s.state)
		if len(live) > len(w.nodes)+len(w.arrivals) &&
			!slices.ContainsFunc(vacant, func(slot topology.Slot) bool { return slot.Worker == w.worker.Name }) {
			found = append(
				found,
				fmt.Sprintf(
					"worker %s runs a node that has no StorageNode; add the worker to spec.workerNodes, or create the StorageNode",
					w.worker.Name,
				),
			)
		}
	}
	return found
}
