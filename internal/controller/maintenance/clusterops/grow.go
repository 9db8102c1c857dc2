package clusterops

import (
	"context"
	"fmt"

	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// activate asks for an activation, which Ballast also does by itself once all nodes have joined.
func (p *pass) activate(ctx context.Context) (*operation.Wait, error) {
	state, err := p.read(ctx, observer.Nodes)
	if err != nil {
		return nil, err
	}
	switch current := state.Cluster.Status; {
	case current == storage.ClusterInActivation:
		return operation.Waiting("the cluster is in_activation"), nil
	case current != storage.ClusterUnready && current != storage.ClusterSuspended:
		p.outcome = fmt.Sprintf("the cluster is activated, and %s", current)
		return nil, nil
	// The backend does not guard against two activations at once.
	case p.Steps.Cluster.Status.Activation != nil:
		return operation.Blocked("Ballast is activating the cluster already", status.Ready(p.Steps.Cluster).Message), nil
	case current == storage.ClusterSuspended && len(state.NodesWhere(storage.Node.Serving)) == 0:
		return nil, operation.Fail("the cluster is shut down; bring it up with action start")
	}
	blockers := append(notOnline(state), safety.RevivedBlockers(state)...)
	if need := state.Cluster.Data + state.Cluster.Parity + 1; onlineDevices(state) < need {
		blockers = append(blockers, fmt.Sprintf("%d devices are online, and the scheme needs %d; add nodes", onlineDevices(state), need))
	}
	if len(blockers) > 0 {
		return operation.Blocked("the cluster cannot be activated yet", blockers...), nil
	}
	wait, err := p.Steps.Call(ctx, "activation request", func(ctx context.Context) error {
		return p.Backend.ActivateCluster(ctx, p.op.Status.ClusterUUID)
	})
	if err == nil && wait.Overdue {
		wait.Blockers = []string{status.Ready(p.Steps.Cluster).Message}
	}
	return wait, err
}

// expand has the backend take in the nodes that were added without a volume store.
func (p *pass) expand(ctx context.Context) (*operation.Wait, error) {
	state, err := p.read(ctx, observer.Volumes)
	if err != nil {
		return nil, err
	}
	newcomers := state.NodesWhere(func(n storage.Node) bool { return n.Status != storage.NodeRemoved && n.SecondaryID == "" })
	switch status := state.Cluster.Status; {
	case state.NeverActivated():
		return nil, operation.Fail("the cluster has never been activated, which takes in all of its nodes; use action activate")
	case status == storage.ClusterInExpansion:
		return operation.Waiting("the cluster is in_expansion"), nil
	case status == storage.ClusterUnready || status == storage.ClusterInActivation:
		return operation.Waiting("the cluster is %s", status), nil
	case len(newcomers) == 0:
		if p.op.Status.Call == nil {
			p.outcome = "nothing to do: every node has joined the cluster"
		}
		return nil, nil
	}
	blockers := append(notOnline(state), safety.MigrationBlockers(state)...)
	if need := max(state.Cluster.Parity, 1) + 1; len(newcomers) < need {
		blockers = append(blockers, fmt.Sprintf("only %s is new, and the backend needs %d new nodes; add more", prose.Names(newcomers), need))
	}
	if budget := p.Steps.Cluster.Status.Budget; !state.Cluster.Whole() || state.Cluster.Rebalancing || len(ledger.Granted(budget, "")) > 0 {
		blockers = append(blockers, "the cluster is not active, is rebalancing, or has a node about to go down; wait for that to end")
	}
	if len(blockers) > 0 {
		return operation.Blocked("the cluster cannot be expanded yet", blockers...), nil
	}
	return p.Steps.Call(ctx, "expansion request", func(ctx context.Context) error {
		return p.Backend.ExpandCluster(ctx, p.op.Status.ClusterUUID)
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
