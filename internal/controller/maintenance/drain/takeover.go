package drain

import (
	"context"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// inheritDrains continues the drains that simplyblock's operator left, whose nodes nobody else would start again. They are saved at
// once, because the pdb controller waits for them.
func (c *clusterDrains) inheritDrains(ctx context.Context) error {
	inherited, err := disruption.InheritedDrains(ctx, c.Client, c.cluster, c.workers, c.state)
	if err != nil || len(inherited) == 0 {
		return err
	}
	if c.state == nil {
		return status.Progressing("waiting until the backend can be read").Retried()
	}
	for _, left := range inherited {
		worker := c.worker(left.Hostname)
		drain := inheritedDrain(left, worker, c.state)
		drain.Message = "continuing the drain of " + left.Hostname + " that simplyblock's operator began"
		c.cluster.Status.Drains = append(c.cluster.Status.Drains, drain)
		c.notify(worker, status.Event{Reason: v1alpha1.EventTakenOver, Message: drain.Message})
	}
	return c.save(ctx)
}

// inheritedDrain leaves a worker released only if its storage is down. Otherwise the drain goes
// through the safety budget like any other.
func inheritedDrain(left v1alpha1.DrainCoordination, worker topology.Worker, state *storage.State) v1alpha1.WorkerDrain {
	drain := v1alpha1.WorkerDrain{Worker: worker.Name, Phase: v1alpha1.DrainShutdownCalled, StartedAt: left.StartedAt}
	drain.Step, drain.StepStartedAt = stepReleased, new(operation.Now())
	for _, id := range worker.Nodes {
		node, _ := state.Node(id)
		if !node.Serving() || id == left.ActiveNodeUUID {
			drain.Disrupted = append(drain.Disrupted, id)
		}
		if node.Serving() || node.InTransition() {
			drain.Step = stepStopping
		}
	}
	if left.Phase == v1alpha1.DrainRestartCalled {
		drain.Step, drain.Phase = stepStarting, left.Phase
	}
	if drain.Step != stepReleased && left.ActiveNodeUUID != "" {
		drain.Call, drain.CallNode = operation.InheritedCall(drain.StepStartedAt.Time), left.ActiveNodeUUID
	}
	return drain
}
