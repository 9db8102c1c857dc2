package clusterops

import (
	"cmp"
	"context"
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// inheritStep turns the progress that simplyblock's operator left into a step of Ballast's.
func inheritStep(op *v1alpha1.StorageClusterOps) {
	switch st := &op.Status; {
	// That operator keeps a restart's step in the message.
	case op.Spec.Action == v1alpha1.ClusterRestart && st.Message == kinds.ClusterStarting:
		st.Step = kinds.ClusterStarting
	case st.NodeRollingRestartStatus != nil:
		st.Step, st.Call = kinds.WaveTakingOver, operation.InheritedCall(st.StepStartedAt.Time)
	}
}

// findWave asks the backend which node a rolling restart had in hand, once all is still. Left
// down, that node would hold up the others for good; left pending, it would restart twice.
func (o *clusterOperation) findWave(ctx context.Context) error {
	state, err := o.read(ctx, observer.Nodes)
	if err != nil {
		return err
	}
	st, rolling := &o.op.Status, o.op.Status.NodeRollingRestartStatus
	if o.env.Timing.InFlight(st.Call) || len(state.NodesWhere(storage.Node.InTransition)) > 0 {
		return status.Progressing("waiting for the last request of simplyblock's operator to take effect or lapse")
	}
	started := cmp.Or(st.StartedAt, &o.op.CreationTimestamp).Time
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
	st.Disrupted = slices.Clone(rolling.CurrentNodes)
	if len(st.Disrupted) == 0 && back != nil {
		rolling.ProcessedNodes = append(rolling.ProcessedNodes, back.ID)
		rolling.PendingNodes = slices.DeleteFunc(rolling.PendingNodes, func(id string) bool { return id == back.ID })
	}
	return nil
}
