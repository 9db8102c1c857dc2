package clusterops

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
)

// quietRetries is how many retry intervals without a sign of work mean that the backend has given
// up on a node. Its monitor pauses for 30 s before it activates a cluster.
const quietRetries = 4

// startCluster decides whether there is anything to start. The next step does it.
func (p *pass) startCluster(ctx context.Context) (*operation.Wait, error) {
	state, err := p.read(ctx, observer.Volumes)
	switch {
	case err != nil:
		return nil, err
	case len(p.op.Status.Disrupted) > 0:
	case state.NeverActivated():
		return nil, operation.Fail("the cluster has never been activated; use action activate")
	case !running(state):
		p.op.Status.Disrupted = ids(state.Members())
	}
	return nil, nil
}

// awaitStart starts the nodes one by one, and waits for the cluster to serve again. With the last
// one, the backend's monitor stops them all and starts them anew. It does so until it sees all down
// at once, so a node that has come up is left to the backend for as long as that is at work.
func (p *pass) awaitStart(ctx context.Context) (*operation.Wait, error) {
	status := &p.op.Status
	state, err := p.read(ctx, observer.Nodes)
	if err != nil || len(status.Disrupted) == 0 && running(state) {
		return nil, err
	}
	status.Disrupted = ids(state.Members())
	busy := p.busy(state)
	if !busy {
		status.StartedNodes = nil
	}
	var down, due []string
	for _, node := range state.Members() {
		started := slices.Contains(status.StartedNodes, node.ID)
		switch {
		case started:
		case node.Serving() || node.Status == storage.NodeInRestart:
			status.StartedNodes = append(status.StartedNodes, node.ID)
		default:
			due = append(due, node.ID)
		}
		if !node.Serving() {
			down = append(down, node.ID)
		}
	}
	switch moving := state.NodesWhere(storage.Node.InTransition); {
	case len(moving) > 0:
		return operation.Waiting("the backend is starting the nodes; %s is %s", moving[0], moving[0].Status), nil
	case len(due) > 0:
		if wait, err := p.startOnWorkers(ctx, state, due); wait != nil || err != nil {
			return wait, err
		}
		return operation.Waiting("the backend is starting the nodes"), nil
	case len(down) > 0:
		status.Claim = nil
		return operation.Waiting("the backend is starting the nodes"), nil
	case running(state) || state.NeverActivated():
		status.Claim, status.StartedNodes, status.BackendBusyAt = nil, nil, nil
		return nil, nil
	}
	status.Claim = nil
	return p.awaitActivation(state), nil
}

// quiet returns how long the backend has shown no work on the nodes.
func (p *pass) quiet() time.Duration {
	return time.Since(cmp.Or(p.op.Status.BackendBusyAt, p.op.Status.StepStartedAt).Time)
}

// busy reports whether the backend is visibly at work on the nodes, or was not long ago.
func (p *pass) busy(state *storage.State) bool {
	quiet := p.quiet()
	atWork := state.NodesWhere(func(n storage.Node) bool {
		return n.InTransition() || n.Status == storage.NodeOnline && n.Uptime < p.Timing.Retry
	})
	if len(atWork) == 0 {
		return quiet < quietRetries*p.Timing.Retry
	}
	if quiet > p.Timing.Retry {
		p.op.Status.BackendBusyAt = new(operation.Now())
	}
	return true
}

// awaitActivation explains a cluster whose nodes are all up. The backend tells nobody why an
// activation fails.
func (p *pass) awaitActivation(state *storage.State) *operation.Wait {
	wait := operation.Waiting("all nodes are up; waiting for the backend to activate the cluster, which is %s", state.Cluster.Status)
	wait.Blockers = safety.MayReactivate(state)
	overdue := p.quiet() > p.Timing.MinUptime+quietRetries*p.Timing.Retry
	if len(wait.Blockers) == 0 && overdue && state.Cluster.Status == storage.ClusterSuspended {
		wait.Blockers = []string{`it should have by now; see "A cluster stays suspended" in the runbook`}
	}
	return wait
}

// awaitClusterSync only watches. Every node has been away, so the volumes are not safe to use while
// "active" is all that holds.
func (p *pass) awaitClusterSync(ctx context.Context) (*operation.Wait, error) {
	state, err := p.read(ctx, observer.Nodes)
	switch {
	case err != nil:
		return nil, err
	case len(p.op.Status.Disrupted) == 0:
		p.outcome = fmt.Sprintf("nothing to do: the cluster is %s", state.Cluster.Status)
		return nil, nil
	case state.NeverActivated():
		p.outcome = "the nodes are online; the cluster has never been activated"
		return nil, nil
	}
	for _, node := range state.Members() {
		if cause := safety.Unrest(node, state); cause != "" {
			return operation.Waiting("the nodes have started, but are not back in sync: %s; delete this operation to stop waiting", cause), nil
		}
	}
	if len(p.Steps.Charges(state)) > 0 {
		return operation.Waiting("the nodes have started; waiting until they are back in sync"), nil
	}
	return nil, nil
}
