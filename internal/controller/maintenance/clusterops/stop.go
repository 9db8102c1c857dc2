package clusterops

import (
	"context"
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/policy/expansion"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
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

// running reports whether the cluster serves I/O. Its status alone can lag behind a shutdown.
func running(state *storage.State) bool {
	down := []storage.ClusterStatus{storage.ClusterSuspended, storage.ClusterInActivation, storage.ClusterUnready}
	return !slices.Contains(down, state.Cluster.Status) && !stopped(state)
}

// recordNodes has the backend note its present nodes, since it would not activate the cluster again
// with one that joined by expansion and was never noted. The backend does not show which it has.
func (o *clusterOperation) recordNodes(ctx context.Context) error {
	state, err := o.read(ctx, observer.Nodes)
	switch call := o.op.Status.Call; {
	case err != nil:
		return err
	case state.Cluster.Status == storage.ClusterInExpansion:
		return status.Progressing("the cluster is in_expansion")
	case o.env.Timing.InFlight(call):
		return o.seq.Pending("request to record the nodes")
	case call != nil && call.Accepted:
		return nil
	case !expansion.MayRecord(state):
		return nil // The next step waits for the nodes that are known to be unrecorded.
	case len(ledger.Granted(o.seq.Cluster.Status.Budget, "")) > 0:
		return status.Progressing("waiting for a granted operation to stop its node")
	}
	return o.seq.Call(ctx, "request to record the nodes", func(ctx context.Context) error {
		return o.backend.ExpandCluster(ctx, o.op.Status.ClusterUUID)
	})
}

// stopCluster shuts the nodes down one by one, once no pod uses a volume.
func (o *clusterOperation) stopCluster(ctx context.Context) error {
	state, err := o.read(ctx, observer.Volumes)
	if err != nil {
		return err
	}
	if busy := state.NodesWhere(storage.Node.InTransition); len(busy) > 0 {
		return status.Progressing("%s is %s", busy[0], busy[0].Status)
	}
	remaining, err := o.stillUp(ctx, state)
	switch {
	case err != nil:
		return err
	case len(remaining) == 0 && state.Cluster.Whole():
		return status.Progressing("the nodes are down; waiting for the backend to suspend the cluster")
	case len(remaining) == 0:
		o.seq.Release()
		o.noteUnconfirmed(state)
		return nil
	}
	next := remaining[0]
	if o.op.Status.CallNode == next.ID && o.env.Timing.UntilDue(o.op.Status.Call) > 0 {
		return o.seq.Pending("shutdown request")
	}
	// Once the cluster has visibly stopped serving, there is nobody left to spare.
	if begun := len(o.op.Status.Disrupted) > 0 && !running(state); !begun {
		if err := o.awaitConsent(ctx, state); err != nil {
			return err
		}
	}
	nodes := ids(state.Members())
	if answer := o.seq.Request(v1alpha1.IntentStopCluster, nodes, false); !answer.Turn {
		return disruption.Waiting(answer.Blockers...)
	}
	if err := o.confirmStop(ctx, state); err != nil {
		return err
	}
	o.op.Status.Disrupted = nodes
	return o.seq.CallFor(ctx, next.ID, "shutdown request", func(ctx context.Context) error {
		return o.backend.ShutdownNode(ctx, o.op.Status.ClusterUUID, next.ID, true)
	})
}

// confirmStop reads everything anew before the first node. The later ones need only the nodes and volumes that have just been read,
// so that a failing list of something else cannot leave the cluster half stopped.
func (o *clusterOperation) confirmStop(ctx context.Context, state *storage.State) error {
	if len(o.op.Status.Disrupted) > 0 {
		return o.seq.StillBlocked(ctx, state)
	}
	fresh, err := o.seq.Fresh(ctx)
	if err != nil {
		return err
	}
	return o.seq.Confirm(ctx, fresh)
}

// stillUp returns the nodes that have yet to be stopped. It leaves out those that do not serve on a
// dead worker: the backend would keep trying to reach them, and might stop them much later.
func (o *clusterOperation) stillUp(ctx context.Context, state *storage.State) ([]storage.Node, error) {
	workers, err := topology.StorageWorkers(ctx, o.env.Client, o.seq.Cluster, state)
	return slices.DeleteFunc(state.Members(), func(node storage.Node) bool {
		i := slices.IndexFunc(workers, func(w topology.Worker) bool { return slices.Contains(w.Nodes, node.ID) })
		onDeadWorker := !node.Serving() && (i < 0 || workers[i].Dead(state))
		return node.Status == storage.NodeOffline || onDeadWorker
	}), err
}

// noteUnconfirmed keeps a shutdown from claiming that the nodes of dead workers are offline.
func (o *clusterOperation) noteUnconfirmed(state *storage.State) {
	silent := slices.DeleteFunc(state.Members(), func(n storage.Node) bool { return n.Status == storage.NodeOffline })
	if len(silent) > 0 && o.op.Spec.Action == v1alpha1.ClusterShutdown {
		o.outcome = fmt.Sprintf("all nodes are offline, except %s, whose worker is dead", prose.Names(silent))
	}
}

// awaitConsent holds a stop that would cut pods off, that would cancel a rebuild, or after which the cluster
// could not start again. An override accepts the first two, and for a shutdown also the third.
func (o *clusterOperation) awaitConsent(ctx context.Context, state *storage.State) error {
	inUse, err := o.users(ctx, state)
	if err != nil {
		return err
	}
	inventory, err := topology.ReadNodeInventory(ctx, o.env.Client, o.op.Namespace)
	if err != nil {
		return err
	}
	nodes := inventory.InCluster(o.op.Spec.ClusterRef)
	rebuilding, err := o.rebuilding(ctx, state, nodes)
	if err != nil {
		return err
	}
	stuck := append(safety.MayReactivate(state), unrecorded(nodes)...)
	override, invalid := o.seq.Override()
	// An override waives both, so both are shown before anybody is told to give one.
	if blockers := slices.Concat(inUse, rebuilding); len(blockers) > 0 && override == nil {
		if invalid != nil {
			blockers = append(blockers, invalid.Error())
		}
		o.seq.Release()
		if len(inUse) == 0 {
			return status.Blocked("waiting for a rebuild", blockers...)
		}
		return status.Blocked("waiting until no volume is in use", blockers...)
	}
	restart := o.op.Spec.Action == v1alpha1.ClusterRestart
	if restart {
		unfit, err := o.unfitWorkers(ctx, state, ids(state.Members()))
		if err != nil {
			return err
		}
		stuck = append(stuck, unfit...)
	}
	if len(stuck) > 0 && (restart || override == nil) {
		o.seq.Release()
		return status.Blocked("the cluster could not start again", stuck...)
	}
	if waived := slices.Concat(inUse, rebuilding, stuck); len(waived) > 0 {
		return o.seq.UseOverride(ctx, *override, waived...)
	}
	return nil
}

// unrecorded names the nodes that Ballast has added by expansion and has yet to have recorded.
func unrecorded(nodes []*v1alpha1.StorageNode) []string {
	var blockers []string
	for _, node := range nodes {
		add := node.Status.Add
		if add != nil && add.Expansion && !add.Failed && !node.Status.ExpansionRecorded {
			blockers = append(blockers, fmt.Sprintf("the backend has yet to record StorageNode %s, which joins by expansion; "+
				"Ballast has it do so once the cluster is active with all nodes up", node.Name))
		}
	}
	return blockers
}

// users names the pods that a stop of the cluster would cut off, as a blocker.
func (o *clusterOperation) users(ctx context.Context, state *storage.State) ([]string, error) {
	pvcs, err := volumes.PVCsOf(ctx, o.env.Client, state.Volumes)
	if err != nil {
		return nil, err
	}
	consumers, err := volumes.CachedConsumers(ctx, o.env.Client, pvcs)
	if err == nil && len(consumers) == 0 {
		consumers, err = volumes.NewLivePods().Consumers(ctx, o.env.Live, pvcs)
	}
	if err != nil || len(consumers) == 0 {
		return nil, err
	}
	return []string{
		fmt.Sprintf("pods use the cluster's volumes (%s); stop them, or annotate this operation with %s",
			prose.Names(consumers), v1alpha1.AnnotationOverrideUntil),
	}, nil
}

// awaitStop lets a node that is stopping get to offline, before a shutdown is undone.
func (o *clusterOperation) awaitStop(ctx context.Context) error {
	state, err := o.read(ctx, observer.Nodes)
	if err != nil || len(state.NodesWhere(storage.Node.InTransition)) == 0 {
		return err
	}
	return status.Progressing("the backend is stopping a node")
}
