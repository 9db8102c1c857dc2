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
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// quietRetries is how many retry intervals without a sign of work mean that the backend has given
// up on a node. Its monitor pauses for 30 s before it activates a cluster.
const quietRetries = 4

// startCluster decides whether there is anything to start. The next step does it.
func (o *clusterOperation) startCluster(ctx context.Context) error {
	state, err := o.read(ctx, observer.Volumes)
	switch {
	case err != nil:
		return err
	case len(o.op.Status.Disrupted) > 0:
	case state.NeverActivated():
		return status.Failed("the cluster has never been activated; use action activate")
	case !running(state):
		o.op.Status.Disrupted = ids(state.Members())
	}
	return nil
}

// awaitStart starts the nodes one by one, and waits for the cluster to serve again. With the last
// one, the backend's monitor stops them all and starts them anew. It does so until it sees all down
// at once, so a node that has come up is left to the backend for as long as that is at work.
func (o *clusterOperation) awaitStart(ctx context.Context) error {
	st := &o.op.Status
	state, err := o.read(ctx, observer.Nodes)
	if err != nil {
		return err
	}
	if len(st.Disrupted) == 0 && running(state) {
		return nil
	}
	st.Disrupted = ids(state.Members())
	busy := o.busy(state)
	if !busy {
		st.StartedNodes = nil
	}
	var down, due []string
	for _, node := range state.Members() {
		started := slices.Contains(st.StartedNodes, node.ID)
		switch {
		case started:
		case node.Serving() || node.Status == storage.NodeInRestart:
			st.StartedNodes = append(st.StartedNodes, node.ID)
		default:
			due = append(due, node.ID)
		}
		if !node.Serving() {
			down = append(down, node.ID)
		}
	}
	switch moving := state.NodesWhere(storage.Node.InTransition); {
	case len(moving) > 0:
		return status.Progressing("the backend is starting the nodes; %s is %s", moving[0], moving[0].Status)
	case len(due) > 0:
		if err := o.startOnWorkers(ctx, state, due, nil); err != nil {
			return err
		}
		return status.Progressing("the backend is starting the nodes")
	case len(down) > 0:
		o.seq.Release()
		return status.Progressing("the backend is starting the nodes")
	case running(state) || state.NeverActivated():
		o.seq.Release()
		st.StartedNodes, st.BackendBusyAt = nil, nil
		return nil
	}
	o.seq.Release()
	return o.awaitActivation(state)
}

// quiet returns how long the backend has shown no work on the nodes.
func (o *clusterOperation) quiet() time.Duration {
	return time.Since(cmp.Or(o.op.Status.BackendBusyAt, o.op.Status.StepStartedAt).Time)
}

// busy reports whether the backend is visibly at work on the nodes, or was not long ago.
func (o *clusterOperation) busy(state *storage.State) bool {
	quiet := o.quiet()
	atWork := state.NodesWhere(func(n storage.Node) bool {
		justStarted := n.Status == storage.NodeOnline && n.Uptime < o.env.Timing.Retry
		return n.InTransition() || justStarted
	})
	if len(atWork) == 0 {
		return quiet < quietRetries*o.env.Timing.Retry
	}
	if quiet > o.env.Timing.Retry {
		o.op.Status.BackendBusyAt = new(operation.Now())
	}
	return true
}

// awaitActivation explains a cluster whose nodes are all up. The backend tells nobody why an
// activation fails.
func (o *clusterOperation) awaitActivation(state *storage.State) *status.Error {
	blockers := safety.MayReactivate(state)
	overdue := o.quiet() > o.env.Timing.MinUptime+quietRetries*o.env.Timing.Retry
	if len(blockers) == 0 && overdue && state.Cluster.Status == storage.ClusterSuspended {
		blockers = []string{`it should have by now; see "A cluster stays suspended" in the runbook`}
	}
	message := fmt.Sprintf("all nodes are up; waiting for the backend to activate the cluster, which is %s", state.Cluster.Status)
	return status.Blocked(message, blockers...)
}

// awaitClusterSync waits until every node is back in sync. All have been away, so "active" alone does not make the volumes safe to use.
func (o *clusterOperation) awaitClusterSync(ctx context.Context) error {
	state, err := o.read(ctx, observer.Nodes)
	switch {
	case err != nil:
		return err
	case len(o.op.Status.Disrupted) == 0:
		o.outcome = fmt.Sprintf("nothing to do: the cluster is %s", state.Cluster.Status)
		return nil
	case state.NeverActivated():
		o.outcome = "the nodes are online; the cluster has never been activated"
		return nil
	}
	for _, node := range state.Members() {
		if cause := safety.NotInSyncReason(node, state); cause != "" {
			return status.Progressing("the nodes have started, but are not back in sync: %s; delete this operation to stop waiting", cause)
		}
	}
	if len(o.seq.Charges(state)) > 0 {
		return status.Progressing("the nodes have started; waiting until they are back in sync")
	}
	return nil
}
