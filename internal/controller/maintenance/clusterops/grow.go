package clusterops

import (
	"context"
	"fmt"

	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// activate asks for an activation, which Ballast also does by itself once all nodes have joined.
func (o *clusterOperation) activate(ctx context.Context) error {
	state, err := o.read(ctx, observer.Nodes)
	if err != nil {
		return err
	}
	switch current := state.Cluster.Status; {
	case current == storage.ClusterInActivation:
		return status.Progressing("the cluster is in_activation")
	case current != storage.ClusterUnready && current != storage.ClusterSuspended:
		o.outcome = fmt.Sprintf("the cluster is activated, and %s", current)
		return nil
	// The backend does not guard against two activations at once.
	case o.seq.Cluster.Status.Activation != nil:
		return status.Blocked("Ballast is activating the cluster already", status.Ready(o.seq.Cluster).Message)
	case current == storage.ClusterSuspended && len(state.NodesWhere(storage.Node.Serving)) == 0:
		return status.Failed("the cluster is shut down; bring it up with action start")
	}
	blockers := append(notOnline(state), safety.RevivedBlockers(state)...)
	if need := state.Cluster.Data + state.Cluster.Parity + 1; onlineDevices(state) < need {
		blockers = append(blockers, fmt.Sprintf("%d devices are online, and the scheme needs %d; add nodes", onlineDevices(state), need))
	}
	if len(blockers) > 0 {
		return status.Blocked("the cluster cannot be activated yet", blockers...)
	}
	err = o.seq.Call(ctx, "activation request", func(ctx context.Context) error {
		return o.backend.ActivateCluster(ctx, o.op.Status.ClusterUUID)
	})
	if wait, ok := status.AsWait(err); ok && wait.Kind == status.KindStalled {
		return wait.BlockedBy(status.Ready(o.seq.Cluster).Message)
	}
	return err
}

// expand has the backend take in the nodes that were added without a volume store.
func (o *clusterOperation) expand(ctx context.Context) error {
	state, err := o.read(ctx, observer.Volumes)
	if err != nil {
		return err
	}
	newcomers := state.NodesWhere(func(n storage.Node) bool { return n.Status != storage.NodeRemoved && n.SecondaryID == "" })
	switch st := state.Cluster.Status; {
	case state.NeverActivated():
		return status.Failed("the cluster has never been activated, which takes in all of its nodes; use action activate")
	case st == storage.ClusterInExpansion:
		return status.Progressing("the cluster is in_expansion")
	case st == storage.ClusterUnready || st == storage.ClusterInActivation:
		return status.Progressing("the cluster is %s", st)
	case len(newcomers) == 0:
		if o.op.Status.Call == nil {
			o.outcome = "nothing to do: every node has joined the cluster"
		}
		return nil
	}
	blockers := append(notOnline(state), safety.MigrationBlockers(state)...)
	if need := max(state.Cluster.Parity, 1) + 1; len(newcomers) < need {
		blockers = append(blockers, fmt.Sprintf("only %s is new, and the backend needs %d new nodes; add more", prose.Names(newcomers), need))
	}
	if budget := o.seq.Cluster.Status.Budget; !state.Cluster.Whole() || state.Cluster.Rebalancing || len(ledger.Granted(budget, "")) > 0 {
		blockers = append(blockers, "the cluster is not active, is rebalancing, or has a node about to go down; wait for that to end")
	}
	if len(blockers) > 0 {
		return status.Blocked("the cluster cannot be expanded yet", blockers...)
	}
	return o.seq.Call(ctx, "expansion request", func(ctx context.Context) error {
		return o.backend.ExpandCluster(ctx, o.op.Status.ClusterUUID)
	})
}

func notOnline(state *storage.State) []string {
	var blockers []string
	for _, node := range state.Members() {
		if node.Status != storage.NodeOnline {
			blockers = append(blockers, fmt.Sprintf("%s is %s; bring it online", node, node.Status))
		}
	}
	return blockers
}

func onlineDevices(state *storage.State) (count int) {
	for _, node := range state.Members() {
		count += node.OnlineDevices
	}
	return count
}
