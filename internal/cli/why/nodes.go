package why

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// Node explains the storage node with the given UUID.
func (w *ClusterView) Node(uuid string) Cause {
	if i := slices.IndexFunc(w.Nodes, func(n kube.Node) bool { return n.Status.UUID == uuid }); i >= 0 && uuid != "" {
		return w.StorageNode(w.Nodes[i])
	}
	return Cause{}
}

// StorageNode explains a storage node.
func (w *ClusterView) StorageNode(node kube.Node) Cause {
	if !w.first("StorageNode/" + node.Name) {
		return Cause{}
	}
	current, worker := storage.NodeStatus(node.Status.Status), node.Spec.WorkerNode
	cause := Cause{Subject: "the node on " + node.Label, State: "is " + string(current), Waiting: current != storage.NodeOnline}
	charges := w.Cluster.Status.Budget.Charges
	charged := slices.IndexFunc(charges, func(c v1alpha1.Charge) bool { return c.Node == node.Status.UUID })
	switch {
	case node.Status.UUID == "":
		cause.State = "has not joined the cluster: " + status.Ready(node.StorageNode).Message
		cause.because(w.machine(worker))
		return cause
	case current == storage.NodeRemoved:
		cause.Waiting = charged >= 0
		if cause.Waiting {
			cause.State += ", and its data is being rebuilt"
		}
		return cause
	case charged >= 0 && charges[charged].Resyncing:
		cause.State, cause.Waiting = cause.State+", but not yet back in sync", true
		// A resync waits for every node that is down.
		for _, other := range charges {
			if !other.Resyncing {
				cause.because(w.Node(other.Node))
			}
		}
		return cause
	}

	cause.because(w.running(kinds.NodeOps, node.Name)...)
	if !cause.Waiting {
		return cause.markWaitingIfCaused(", but busy")
	}
	for _, claim := range w.Cluster.Status.Budget.Claims {
		if slices.Contains(claim.Nodes, node.Status.UUID) && ledger.Engaged(claim) {
			cause.because(w.Holder(claim.Holder))
		}
	}
	if drain := disruption.DrainOf(w.Cluster, worker); drain != nil && len(drain.Disrupted) > 0 {
		cause.because(w.drain(worker))
		return cause
	}
	if current != storage.NodeSuspended {
		cause.because(w.machine(worker))
	}
	if len(cause.Causes) == 0 && node.Status.ActiveOpsRef == "" {
		w.leftAlone(&cause, node)
	}
	return cause
}

// leftAlone tells who took a node out of service, and how to bring it back.
func (w *ClusterView) leftAlone(cause *Cause, node kube.Node) {
	var last *v1alpha1.StorageNodeOps
	for _, candidate := range w.Operations {
		op, ok := candidate.(*v1alpha1.StorageNodeOps)
		succeeded := ok && op.Status.StorageNode == node.Name && op.Status.Phase == v1alpha1.OpsSucceeded
		if succeeded && (last == nil || endedBefore(last, op)) {
			last = op
		}
	}
	by, remedy := v1alpha1.ActionShutdown, v1alpha1.ActionRestart
	switch storage.NodeStatus(node.Status.Status) {
	case storage.NodeSuspended:
		by, remedy = v1alpha1.ActionSuspend, v1alpha1.ActionResume
	case storage.NodeInShutdown, storage.NodeInRestart, storage.NodeInCreation:
		return
	default:
	}
	if last != nil && last.Spec.Action == by {
		cause.State += ", as StorageNodeOps/" + last.Name + " left it"
	}
	cause.Remedy = fmt.Sprintf("kubectl ballast node %s %s", remedy, node.Label)
}

func endedBefore(a, b *v1alpha1.StorageNodeOps) bool {
	if a.Status.CompletedAt.Equal(b.Status.CompletedAt) {
		return kinds.CompareArrival(a, b) < 0
	}
	return a.Status.CompletedAt.Before(b.Status.CompletedAt)
}

// machine explains a worker on which no storage node can start. It does not wait if one can.
func (w *ClusterView) machine(name string) Cause {
	cause := Cause{Subject: "worker " + name, Waiting: true}
	relocate := fmt.Sprintf("or relocate its storage: kubectl ballast node migrate %s --to WORKER", name)
	switch worker := w.Workers[name]; {
	case name == "" || !w.first("machine/"+name):
		return Cause{}
	case worker == nil:
		cause.State, cause.Remedy = "no longer exists", "bring it back under the same name, "+relocate
	case !topology.WorkerReady(worker):
		cause.State, cause.Remedy = "is not Ready", "bring it back, "+relocate
	case worker.Spec.Unschedulable:
		cause.State, cause.Remedy = "is cordoned", "when its maintenance is over: kubectl uncordon "+name
	case disruption.AskedByAnnotation(worker):
		cause.State, cause.Remedy = "is asked for by an annotation", fmt.Sprintf("when its maintenance is over: kubectl annotate node %s %s-",
			name, v1alpha1.AnnotationRelease)
	default:
		return Cause{}
	}
	return cause
}

func (w *ClusterView) drain(worker string) Cause {
	drain := disruption.DrainOf(w.Cluster, worker)
	if drain == nil || !w.first("drain/"+worker) {
		return Cause{}
	}
	cause := Cause{
		Subject:  "the drain of " + worker,
		State:    "is " + DrainState(*drain) + ": " + Headline(drain.Message, drain.Blockers),
		Blockers: drain.Blockers,
		Waiting:  true,
	}
	if drain.Phase == v1alpha1.DrainDraining {
		cause.State = "is " + Headline(drain.Message, drain.Blockers)
		cause.because(w.machine(worker))
	}
	cause.because(w.claim(drain.Claim, disruption.DrainHolder(worker), drain.Blockers)...)
	if drain.Phase == v1alpha1.DrainRestartCalled {
		for _, node := range drain.Disrupted {
			cause.because(w.Node(node))
		}
	}
	return cause
}

// DrainState words a drain's phase.
func DrainState(drain v1alpha1.WorkerDrain) string {
	return cmp.Or(map[v1alpha1.DrainPhase]string{
		v1alpha1.DrainDetected: "held", v1alpha1.DrainShutdownCalled: "stopping",
		v1alpha1.DrainDraining: "released", v1alpha1.DrainRestartCalled: "returning",
	}[drain.Phase], string(drain.Phase))
}

// Worker explains a worker's drain, or else its storage nodes.
func (w *ClusterView) Worker(name string) Cause {
	if drain := w.drain(name); drain.Waiting {
		return drain
	}
	cause := Cause{Subject: "worker " + name, State: "is not being drained"}
	for _, node := range w.Nodes {
		if node.Spec.WorkerNode == name {
			cause.because(w.StorageNode(node))
		}
	}
	return cause.markWaitingIfCaused(", but its storage is not at rest")
}

// PlannedDrain explains the plan of a drain that nobody has asked for.
func (w *ClusterView) PlannedDrain(worker string, plan *v1alpha1.Plan) Cause {
	cause := Cause{Subject: "worker " + worker, State: "is not being drained, and could be now"}
	if plan.Verdict == v1alpha1.VerdictBlocked {
		cause.State, cause.Waiting = "is not being drained, and would be held", true
		for _, blocker := range plan.Blockers {
			cause.Blockers = append(cause.Blockers, blocker.Message)
		}
		cause.because(w.Budget()...)
		cause.because(w.migrations(w.admitted)...)
	}
	return cause
}
