package clusterops

import (
	"cmp"
	"context"
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/storage"
)

const stepTakingOver = "taking-over"

// inherit rewrites the progress that simplyblock's operator left into Ballast's own.
func (p *pass) inherit() {
	p.Inherit()
	switch status := &p.op.Status; {
	// That operator keeps a restart's step in the message.
	case p.op.Spec.Action == v1alpha1.ClusterRestart && status.Message == stepStarting:
		status.Step = stepStarting
	case status.NodeRollingRestartStatus != nil:
		status.Step, status.Call = stepTakingOver, operation.InheritedCall(status.StepStartedAt.Time)
	}
}

// findWave asks the backend which node a rolling restart had in hand, once all is still. Left
// down, that node would hold up the others for good; left pending, it would restart twice.
func (p *pass) findWave(ctx context.Context) (*operation.Wait, error) {
	state, err := p.read(ctx, observer.Nodes)
	if err != nil {
		return nil, err
	}
	status, rolling := &p.op.Status, p.op.Status.NodeRollingRestartStatus
	if p.Timing.InFlight(status.Call) || len(state.NodesWhere(storage.Node.InTransition)) > 0 {
		return operation.Waiting("waiting for the last request of simplyblock's operator to take effect or lapse"), nil
	}
	started := cmp.Or(status.StartedAt, &p.op.CreationTimestamp).Time
	restarting := rolling.NodePhase == "restarting" || rolling.NodePhase == "rebalancing"
	var back *storage.Node
	for _, node := range state.NodesWhere(func(n storage.Node) bool { return slices.Contains(rolling.PendingNodes, n.ID) }) {
		switch {
		case node.Status == storage.NodeOffline:
			rolling.CurrentNodes = append(rolling.CurrentNodes, node.ID)
		case restarting && state.OnlineAfter(node, started) && (back == nil || node.Uptime < back.Uptime):
			back = &node
		}
	}
	if status.Disrupted = slices.Clone(rolling.CurrentNodes); len(status.Disrupted) == 0 && back != nil {
		rolling.ProcessedNodes = append(rolling.ProcessedNodes, back.ID)
		rolling.PendingNodes = slices.DeleteFunc(rolling.PendingNodes, func(id string) bool { return id == back.ID })
	}
	return nil, nil
}
