package clusterops

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/policy/expansion"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// The backend has calls to stop and to start a whole cluster, and Ballast sends neither. They go
// through removed nodes too, which become members again and keep the cluster from being activated.
// They also hang on a dead worker, and a repeat then stops nodes that have since been started.

func stopped(state *storage.State) bool {
	return !slices.ContainsFunc(state.Members(), func(n storage.Node) bool { return n.Serving() || n.InTransition() })
}

// running holds for a cluster that serves I/O. Its status alone can lag behind a shutdown.
func running(state *storage.State) bool {
	down := []storage.ClusterStatus{storage.ClusterSuspended, storage.ClusterInActivation, storage.ClusterUnready}
	return !slices.Contains(down, state.Cluster.Status) && !stopped(state)
}

// recordNodes has the backend note its present nodes, since it would not activate the cluster again
// with one that joined by expansion and was never noted. The backend does not show which it has.
func (p *pass) recordNodes(ctx context.Context) (*operation.Wait, error) {
	state, err := p.read(ctx, observer.Nodes)
	switch call := p.op.Status.Call; {
	case err != nil:
		return nil, err
	case state.Cluster.Status == storage.ClusterInExpansion:
		return operation.Waiting("the cluster is in_expansion"), nil
	case p.Timing.InFlight(call):
		return p.Steps.Pending("request to record the nodes"), nil
	case call != nil && call.Accepted:
		return nil, nil
	case !expansion.MayRecord(state):
		return nil, nil // The next step waits for the nodes that are known to be unrecorded.
	case len(ledger.Granted(p.Steps.Cluster.Status.Budget, "")) > 0:
		return operation.Waiting("waiting for a granted operation to stop its node"), nil
	}
	return p.Steps.Call(ctx, "request to record the nodes", func(ctx context.Context) error {
		return p.Backend.ExpandCluster(ctx, p.op.Status.ClusterUUID)
	})
}

// stopCluster shuts the nodes down one by one, once no pod uses a volume.
func (p *pass) stopCluster(ctx context.Context) (*operation.Wait, error) {
	state, err := p.read(ctx, observer.Volumes)
	if err != nil {
		return nil, err
	}
	if busy := state.NodesWhere(storage.Node.InTransition); len(busy) > 0 {
		return operation.Waiting("%s is %s", busy[0], busy[0].Status), nil
	}
	remaining, err := p.stillUp(ctx, state)
	switch {
	case err != nil:
		return nil, err
	case len(remaining) == 0 && state.Cluster.Whole():
		return operation.Waiting("the nodes are down; waiting for the backend to suspend the cluster"), nil
	case len(remaining) == 0:
		p.op.Status.Claim = nil
		p.noteUnconfirmed(state)
		return nil, nil
	}
	next := remaining[0]
	if p.op.Status.CallNode == next.ID && p.Timing.UntilDue(p.op.Status.Call) > 0 {
		return p.Steps.Pending("shutdown request"), nil
	}
	// Once the cluster has visibly stopped serving, there is nobody left to spare.
	if begun := len(p.op.Status.Disrupted) > 0 && !running(state); !begun {
		if wait, err := p.awaitConsent(ctx, state); wait != nil || err != nil {
			return wait, err
		}
	}
	nodes := ids(state.Members())
	if answer := p.Steps.Claim(v1alpha1.IntentStopCluster, nodes, false); !answer.Turn {
		return operation.BudgetWait(answer.Blockers), nil
	}
	if wait, err := p.Steps.Recheck(ctx, state); wait != nil || err != nil {
		return wait, err
	}
	p.op.Status.Disrupted = nodes
	return p.Steps.CallFor(ctx, next.ID, "shutdown request", func(ctx context.Context) error {
		return p.Backend.ShutdownNode(ctx, p.op.Status.ClusterUUID, next.ID, true)
	})
}

// stillUp returns the nodes that have yet to be stopped. It leaves out those that do not serve on a
// dead worker: the backend would keep trying to reach them, and might stop them much later.
func (p *pass) stillUp(ctx context.Context, state *storage.State) ([]storage.Node, error) {
	workers, err := topology.StorageWorkers(ctx, p.Client, p.Steps.Cluster, state)
	return slices.DeleteFunc(state.Members(), func(node storage.Node) bool {
		i := slices.IndexFunc(workers, func(w topology.Worker) bool { return slices.Contains(w.Nodes, node.ID) })
		onDeadWorker := !node.Serving() && (i < 0 || workers[i].Dead(state))
		return node.Status == storage.NodeOffline || onDeadWorker
	}), err
}

// noteUnconfirmed keeps a shutdown from claiming that the nodes of dead workers are offline.
func (p *pass) noteUnconfirmed(state *storage.State) {
	silent := slices.DeleteFunc(state.Members(), func(n storage.Node) bool { return n.Status == storage.NodeOffline })
	if len(silent) > 0 && p.op.Spec.Action == v1alpha1.ClusterShutdown {
		p.outcome = fmt.Sprintf("all nodes are offline, except %s, whose worker is dead", prose.Names(silent))
	}
}

// awaitConsent holds a stop that would cut pods off, or after which the cluster could not start
// again. An override accepts the first, and for a shutdown also the second.
func (p *pass) awaitConsent(ctx context.Context, state *storage.State) (*operation.Wait, error) {
	inUse, err := p.users(ctx, state)
	if err != nil {
		return nil, err
	}
	unrecorded, err := p.unrecorded(ctx)
	if err != nil {
		return nil, err
	}
	stuck := append(safety.MayReactivate(state), unrecorded...)
	override, invalid := operation.OverrideIn(p.op.Annotations, time.Now())
	if len(inUse) > 0 && override == nil {
		if invalid != nil {
			inUse = append(inUse, invalid.Error())
		}
		p.op.Status.Claim = nil
		return operation.Blocked("waiting until no volume is in use", inUse...), nil
	}
	restart := p.op.Spec.Action == v1alpha1.ClusterRestart
	if restart {
		unfit, err := p.unfitWorkers(ctx, state, ids(state.Members()))
		if err != nil {
			return nil, err
		}
		stuck = append(stuck, unfit...)
	}
	if len(stuck) > 0 && (restart || override == nil) {
		p.op.Status.Claim = nil
		return operation.Blocked("the cluster could not start again", stuck...), nil
	}
	if waived := slices.Concat(inUse, stuck); len(waived) > 0 {
		return nil, p.Steps.RecordOverride(ctx, *override, waived...)
	}
	return nil, nil
}

// unrecorded names the nodes that Ballast has added by expansion and has yet to have recorded.
func (p *pass) unrecorded(ctx context.Context) ([]string, error) {
	roster, err := topology.ReadNodeInventory(ctx, p.Client, p.op.Namespace)
	var blockers []string
	for _, node := range roster.InCluster(p.op.Spec.ClusterRef) {
		add := node.Status.Add
		if add != nil && add.Expansion && !add.Failed && !node.Status.ExpansionRecorded {
			blockers = append(blockers, fmt.Sprintf("the backend has yet to record StorageNode %s, which joins by expansion; "+
				"Ballast has it do so once the cluster is active with all nodes up", node.Name))
		}
	}
	return blockers, err
}

// users names the pods that a stop of the cluster would cut off, as a blocker.
func (p *pass) users(ctx context.Context, state *storage.State) ([]string, error) {
	pvcs, err := volumes.PVCsOf(ctx, p.Client, state.Volumes)
	if err != nil {
		return nil, err
	}
	consumers, err := volumes.CachedConsumers(ctx, p.Client, pvcs)
	if err == nil && len(consumers) == 0 {
		consumers, err = volumes.NewLivePods().Consumers(ctx, p.Live, pvcs)
	}
	if err != nil || len(consumers) == 0 {
		return nil, err
	}
	return []string{
		fmt.Sprintf(
			"pods use the cluster's volumes (%s); stop them, or annotate this operation with %s",
			prose.Names(consumers),
			v1alpha1.AnnotationOverrideUntil,
		),
	}, nil
}

// awaitStop lets a node that is stopping get to offline, before a shutdown is undone.
func (p *pass) awaitStop(ctx context.Context) (*operation.Wait, error) {
	state, err := p.read(ctx, observer.Nodes)
	if err != nil || len(state.NodesWhere(storage.Node.InTransition)) == 0 {
		return nil, err
	}
	return operation.Waiting("the backend is stopping a node"), nil
}
