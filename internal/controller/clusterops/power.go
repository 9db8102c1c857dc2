package clusterops

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/claims"
	"github.com/ballast-storage/ballast/internal/gate"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/ledger"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
)

// quietRetries is how many retry intervals without a sign of work mean that the backend has given
// up on the cluster. Its monitor pauses for 30 s before it activates one.
const quietRetries = 4

func stopped(state *storage.State) bool {
	return !slices.ContainsFunc(state.Members(), func(n storage.Node) bool { return n.Serving() || n.InTransition() })
}

// running holds for a cluster that serves I/O. Its status alone can lag behind a shutdown.
func running(state *storage.State) bool {
	return !slices.Contains([]storage.ClusterStatus{storage.ClusterSuspended, storage.ClusterInActivation, storage.ClusterUnready}, state.Cluster.Status) && !stopped(state)
}

// busy reports whether the backend is visibly at work on the cluster, or was not long ago. The
// step's start stands for the last time that it was.
func (p *pass) busy(state *storage.State) bool {
	quiet := time.Since(p.op.Status.StepStartedAt.Time)
	if len(state.NodesWhere(storage.Node.InTransition)) == 0 && state.Cluster.Status != storage.ClusterInActivation {
		return quiet < quietRetries*p.Timing.Retry
	}
	if quiet > p.Timing.Retry {
		p.op.Status.StepStartedAt = new(operation.Now())
	}
	return true
}

// stopCluster shuts every node down, once no pod uses a volume.
func (p *pass) stopCluster(ctx context.Context) (*operation.Wait, error) {
	state, err := p.read(ctx, observer.Volumes)
	call := p.op.Status.Call
	switch {
	case err != nil:
		return nil, err
	case stopped(state) && !state.Cluster.Whole():
		p.op.Status.Claim = nil
		return nil, nil
	case call != nil && !call.Refused && p.busy(state):
		return operation.Waiting("the backend is stopping the nodes"), nil
	}
	inUse, err := p.users(ctx, state)
	if err != nil {
		return nil, err
	}
	override, invalid := operation.OverrideIn(p.op.Annotations, time.Now())
	// Once the cluster has visibly stopped serving, there is nobody left to spare.
	begun := len(p.op.Status.Disrupted) > 0 && !running(state)
	if len(inUse) > 0 && override == nil && !begun {
		if p.op.Status.Claim = nil; invalid != nil {
			inUse = append(inUse, invalid.Error())
		}
		return operation.Blocked("waiting until no volume is in use", inUse...), nil
	}
	if p.op.Spec.Action == v1alpha1.ClusterRestart && !begun {
		if unfit, err := p.unfitWorkers(ctx, state, ids(state.Members())); len(unfit) > 0 || err != nil {
			p.op.Status.Claim = nil
			return operation.Blocked("the cluster could not start again", unfit...), err
		}
	}
	nodes := ids(state.Members())
	if answer := p.Steps.Claim(v1alpha1.IntentStopCluster, nodes, false); !answer.Turn {
		return operation.BudgetWait(answer.Blockers), nil
	}
	if wait, err := p.Steps.Recheck(ctx, state); wait != nil || err != nil {
		return wait, err
	}
	if len(inUse) > 0 && override != nil {
		if err := p.recordOverride(ctx, *override, inUse); err != nil {
			return nil, err
		}
	}
	p.op.Status.Disrupted, p.op.Status.StepStartedAt = nodes, new(operation.Now())
	return p.Steps.Call(ctx, "cluster shutdown request", func(ctx context.Context) error {
		return p.Backend.ShutdownCluster(ctx, p.op.Status.ClusterUUID)
	})
}

// users names the pods that a stop of the cluster would cut off, as a blocker.
func (p *pass) users(ctx context.Context, state *storage.State) ([]string, error) {
	pvcs, err := claims.Of(ctx, p.Client, state.Volumes)
	if err != nil {
		return nil, err
	}
	consumers, err := claims.CachedConsumers(ctx, p.Client, pvcs)
	if err == nil && len(consumers) == 0 {
		consumers, err = new(claims.LivePods).Consumers(ctx, p.Live, pvcs)
	}
	if err != nil || len(consumers) == 0 {
		return nil, err
	}
	return []string{fmt.Sprintf("pods use the cluster's volumes (%s); stop them, or annotate this operation with %s", storage.Names(consumers), v1alpha1.AnnotationOverrideUntil)}, nil
}

func (p *pass) recordOverride(ctx context.Context, override v1alpha1.Override, waived []string) error {
	budget := &p.Steps.Cluster.Status.Budget
	p.Notify(operation.Overridden(v1alpha1.OverrideRecord{Override: override, Holder: p.Steps.Holder, Waived: waived}))
	return p.editCluster(ctx, p.Steps.Cluster, func() {
		budget.Overrides = ledger.Record(budget.Overrides, p.Steps.Holder, override, waived, time.Now())
	})
}

// awaitStop lets a shutdown that is being undone run to its end, since nothing can halt it.
func (p *pass) awaitStop(ctx context.Context) (*operation.Wait, error) {
	state, err := p.read(ctx, observer.Nodes)
	if err != nil || stopped(state) || !p.busy(state) {
		return nil, err
	}
	return operation.Waiting("the backend is stopping the nodes"), nil
}

// startCluster sends the backend's start at most once to any effect, and never to a cluster that
// runs: it begins by stopping every node.
func (p *pass) startCluster(ctx context.Context) (*operation.Wait, error) {
	state, err := p.read(ctx, observer.Nodes)
	call := p.op.Status.Call
	switch {
	case err != nil:
		return nil, err
	case state.Cluster.Status == storage.ClusterUnready && len(p.op.Status.Disrupted) == 0:
		return nil, operation.Fail("the cluster has never been activated; use action activate")
	// Whatever is up already stays up; the next step starts the rest one by one.
	case !stopped(state), call != nil && call.Accepted:
		return nil, nil
	case call != nil && !call.Refused && p.busy(state):
		return p.Steps.Pending("cluster start request"), nil
	}
	// The backend would wait for an unfit worker and then give up, so the nodes go singly instead.
	if unfit, err := p.unfitWorkers(ctx, state, ids(state.Members())); len(unfit) > 0 || err != nil {
		return nil, err
	}
	if answer := p.Steps.Claim(v1alpha1.IntentStart, ids(state.Members()), false); !answer.Turn && !operation.IsStandIn(p.Steps.Cluster) {
		return operation.BudgetWait(answer.Blockers), nil
	}
	if p.Timing.UntilDue(call) == 0 {
		p.op.Status.StepStartedAt = new(operation.Now())
	}
	// The nodes count as this operation's from here on, which tells the next step to see them up.
	p.op.Status.Disrupted = ids(state.Members())
	return p.Steps.Call(ctx, "cluster start request", func(ctx context.Context) error {
		return p.Backend.StartCluster(ctx, p.op.Status.ClusterUUID)
	})
}

// awaitStart waits for the cluster to serve again. The backend gives up silently at the first node
// that fails, so the rest are then started singly.
func (p *pass) awaitStart(ctx context.Context) (*operation.Wait, error) {
	state, err := p.read(ctx, observer.Nodes)
	if err != nil {
		return nil, err
	}
	claim := p.op.Status.Claim
	down := state.NodesWhere(func(n storage.Node) bool { return n.Status != storage.NodeRemoved && !n.Serving() })
	switch {
	case running(state) && len(p.op.Status.Disrupted) == 0:
		return nil, nil
	case len(down) == 0 && (running(state) || state.Cluster.Status == storage.ClusterUnready):
		p.op.Status.Claim = nil
		return nil, nil
	case len(down) == 0:
		p.op.Status.Disrupted = ids(state.Members())
		return operation.Waiting("all nodes are up; waiting for the backend to activate the cluster, which is %s", state.Cluster.Status), nil
	// The claim on all nodes at once stands for as long as the backend's own start may be at work.
	case claim != nil && len(claim.Nodes) == len(state.Members()) && p.busy(state):
		return operation.Waiting("the backend is starting the nodes"), nil
	}
	p.op.Status.Disrupted = ids(state.Members())
	if wait, err := p.startOnWorkers(ctx, state, ids(down)); wait != nil || err != nil {
		return wait, err
	}
	return operation.Waiting("the backend is starting the nodes"), nil
}

// awaitClusterSync only watches. Every node has been away, so the volumes are not safe to use while
// "active" is all that holds.
func (p *pass) awaitClusterSync(ctx context.Context) (*operation.Wait, error) {
	state, err := p.read(ctx, observer.Nodes)
	if err != nil {
		return nil, err
	}
	if len(p.op.Status.Disrupted) == 0 {
		p.outcome = fmt.Sprintf("nothing to do: the cluster is %s", state.Cluster.Status)
		return nil, nil
	}
	charges := ledger.Charges(p.Steps.Cluster.Status.Budget, state, p.Timing.Sync())
	if len(charges) == 0 || state.Cluster.Status == storage.ClusterUnready {
		return nil, nil
	}
	for _, charge := range charges {
		node, _ := state.Node(charge.Node)
		if cause := safety.Unrest(node, state); cause != "" {
			return operation.Waiting("the nodes have started, but are not back in sync: %s; delete this operation to stop waiting", cause), nil
		}
	}
	return operation.Waiting("the nodes have started; waiting until they are back in sync"), nil
}

// unfitWorkers says why some of the nodes could not start on their workers.
func (p *pass) unfitWorkers(ctx context.Context, state *storage.State, nodes []string) ([]string, error) {
	workers, err := gate.Workers(ctx, p.Client, p.Steps.Cluster, state)
	var blockers []string
	for _, worker := range workers {
		if err == nil && slices.ContainsFunc(worker.Nodes, func(id string) bool { return slices.Contains(nodes, id) }) {
			var unable []string
			unable, err = p.Steps.CannotStartOn(ctx, worker.Name)
			blockers = append(blockers, unable...)
		}
	}
	return blockers, err
}

// startOnWorkers starts nodes worker by worker. One that cannot have them holds up no other.
func (p *pass) startOnWorkers(ctx context.Context, state *storage.State, nodes []string) (*operation.Wait, error) {
	workers, err := gate.Workers(ctx, p.Client, p.Steps.Cluster, state)
	if err != nil {
		return nil, err
	}
	var blockers []string
	for _, worker := range workers {
		mine := slices.DeleteFunc(slices.Clone(worker.Nodes), func(id string) bool { return !slices.Contains(nodes, id) })
		if !slices.ContainsFunc(mine, func(id string) bool { return !slices.Contains(worker.Serving(state), id) }) {
			continue
		}
		unable, err := p.Steps.CannotStartOn(ctx, worker.Name)
		if err != nil {
			return nil, err
		}
		if blockers = append(blockers, unable...); len(unable) > 0 {
			continue
		}
		if wait, err := p.Steps.Start(ctx, p.Backend, operation.Start{Nodes: mine, Worker: worker.Name}); wait != nil || err != nil {
			return wait, err
		}
	}
	if p.op.Status.Claim = nil; len(blockers) > 0 {
		return operation.Blocked("waiting for workers", blockers...), nil
	}
	return nil, nil
}
