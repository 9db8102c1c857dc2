package operation

import (
	"context"
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// InActivation is the blocker for starting a node while its cluster is being activated.
const InActivation = "the backend drops restarts while the cluster is in_activation; wait for it"

// Power is the part of the backend that stops and starts nodes.
type Power interface {
	ShutdownNode(ctx context.Context, cluster, node string, force bool) error
	StartNode(ctx context.Context, cluster, node string, options storage.Restart) error
}

// Stop describes a shutdown.
type Stop struct {
	Nodes []string
	Force bool
	// ForceSilent forces the shutdown only of nodes that do not serve, as the backend demands.
	ForceSilent bool
	// RestartOn is the worker that a restart will start the nodes on. They are not stopped unless
	// they could start there, and one that is already on its way back counts as stopped.
	RestartOn string
}

// Start describes a start.
type Start struct {
	storage.Restart

	Nodes  []string
	Worker string
	// Revive lets a forced start also take a node that is dead but not offline, as one whose
	// worker is gone. The budget already counts it as down.
	Revive bool
}

// Stop is a step that takes nodes down one by one, under a single grant.
func (r *Run) Stop(ctx context.Context, backend Power, stop Stop) (*Wait, error) {
	state, err := r.readToStop(ctx, stop.Nodes)
	if err != nil {
		return nil, err
	}
	node, err := r.nextNode(state, stop.Nodes, func(n storage.Node) bool { return r.stopped(state, n, stop) })
	if err != nil || node == nil {
		return nil, err
	}
	r.Await(observer.Nodes)
	switch {
	case node.InTransition() || node.Status == storage.NodeInCreation:
		return Waiting("%s is %s", node, node.Status), nil
	case r.Timing.UntilDue(r.Progress.Call) > 0:
		return r.Pending("shutdown request"), nil
	case !stop.Force && !stop.ForceSilent && Ungraceful(*node) != "":
		r.Progress.Claim = nil
		return Blocked("cannot stop the node gracefully", Ungraceful(*node)), nil
	}
	if wait, err := r.awaitWorker(ctx, stop.RestartOn); wait != nil || err != nil {
		return wait, err
	}
	answer := r.Claim(v1alpha1.IntentStop, stop.Nodes, stop.Force)
	if !answer.Turn {
		return BudgetWait(answer.Blockers), nil
	}

	if state, err = r.Read(ctx, observer.Everything); err != nil {
		return nil, err
	}
	if wait, err := r.Recheck(ctx, state); wait != nil || err != nil {
		return wait, err
	}
	force := stop.Force || answer.Overridden || stop.ForceSilent && !node.Serving() || safety.NeedsForce(state, node.ID)
	r.Disrupt(node.ID)
	return r.CallFor(ctx, node.ID, "shutdown request", func(ctx context.Context) error {
		return backend.ShutdownNode(ctx, r.Cluster.Status.UUID, node.ID, force)
	})
}

// Ungraceful is the blocker for a node that only a forced shutdown can stop, or "".
func Ungraceful(node storage.Node) string {
	if node.Serving() || node.Status == storage.NodeDown {
		return ""
	}
	return fmt.Sprintf("%s is %s and not serving; wait for it to recover, or set spec.force", node, node.Status)
}

// readToStop spares the backend while a claim only stands in line, as a hundred drains can.
func (r *Run) readToStop(ctx context.Context, nodes []string) (*storage.State, error) {
	if claim := r.Progress.Claim; claim != nil && r.Progress.Call == nil {
		answer := ledger.Answer(r.Cluster.Status.Budget, r.Holder.UID, *claim)
		state, err := r.Observer.Cached(ctx, r.Cluster)
		if err == nil && !answer.Granted &&
			len(state.NodesWhere(func(n storage.Node) bool { return n.Serving() && slices.Contains(nodes, n.ID) })) == len(nodes) {
			return state, nil
		}
	}
	return r.Read(ctx, observer.Nodes)
}

func (r *Run) stopped(state *storage.State, node storage.Node, stop Stop) bool {
	if node.Status == storage.NodeOffline {
		return true
	}
	// Uptime also starts anew when a node merely heals, so it counts only after a call.
	call := r.Progress.Call
	return stop.RestartOn != "" &&
		(node.Status == storage.NodeInRestart || call != nil && !call.Refused && state.OnlineAfter(node, call.FirstSentAt.Time))
}

// Start is a step that brings nodes back one by one. It needs a turn, but no grant.
func (r *Run) Start(ctx context.Context, backend Power, start Start) (*Wait, error) {
	state, err := r.Read(ctx, observer.Nodes)
	if err != nil {
		return nil, err
	}
	// A node that cannot be started must not hold up those that can.
	node, err := r.nextNode(state, start.Nodes, func(n storage.Node) bool { return n.Status != storage.NodeOffline && !n.InTransition() })
	if err == nil && node == nil {
		node, err = r.nextNode(state, start.Nodes, storage.Node.Serving)
	}
	if err != nil || node == nil {
		return nil, err
	}
	r.Await(observer.Nodes)
	switch {
	case node.InTransition():
		return Waiting("%s is %s", node, node.Status), nil
	case r.Timing.UntilDue(r.Progress.Call) > 0:
		return r.Pending("restart request"), nil
	}
	if wait, err := r.awaitWorker(ctx, start.Worker); wait != nil || err != nil {
		return wait, err
	}
	revive := start.Revive && start.Force
	switch answer := r.Claim(v1alpha1.IntentStart, start.Nodes, revive); {
	case node.Status != storage.NodeOffline && !revive:
		return Blocked(
			"cannot start the node",
			fmt.Sprintf("%s is %s, and only an offline node can be started; check its worker", node, node.Status),
		), nil
	case state.Cluster.Status == storage.ClusterInActivation:
		return Blocked("cannot start the node", InActivation), nil
	case !answer.Turn && !IsStandIn(r.Cluster):
		return BudgetWait(answer.Blockers), nil
	}
	return r.CallFor(ctx, node.ID, "restart request", func(ctx context.Context) error {
		return backend.StartNode(ctx, r.Cluster.Status.UUID, node.ID, start.Restart)
	})
}

// awaitWorker withdraws the claim for as long as no node could start on the worker, if one is named.
func (r *Run) awaitWorker(ctx context.Context, worker string) (*Wait, error) {
	if worker == "" {
		return nil, nil
	}
	blockers, err := r.CannotStartOn(ctx, worker)
	if err != nil || len(blockers) == 0 {
		return nil, err
	}
	r.Progress.Claim = nil
	return Blocked("waiting for the worker", blockers...), nil
}

// nextNode returns the first node that is not done, or nil. Moving on to another node ends the call.
func (r *Run) nextNode(state *storage.State, ids []string, done func(storage.Node) bool) (*storage.Node, error) {
	for _, id := range ids {
		node, ok := state.Node(id)
		if !ok || node.Status == storage.NodeRemoved {
			return nil, Fail("node %s has been removed from the cluster", state.NodeName(id))
		}
		if done(node) {
			continue
		}
		if r.Progress.CallNode != id {
			r.Progress.Call = nil
		}
		return &node, nil
	}
	return nil, nil
}

// CallFor is Call for a step that covers several nodes. Moving on to another node begins a new call.
func (r *Run) CallFor(ctx context.Context, node, request string, send func(context.Context) error) (*Wait, error) {
	if r.Progress.CallNode != node {
		r.Progress.Call = nil
	}
	r.Progress.CallNode = node
	return r.Call(ctx, request, send)
}

// Settle is the first step of an undo. It waits until the last call has either shown its effect
// or can have none, and keeps the grant until then.
func (r *Run) Settle(context.Context) (*Wait, error) {
	if r.Timing.InFlight(r.Progress.Call) {
		return Waiting("waiting for the last request to take effect or lapse"), nil
	}
	return nil, nil
}

// CannotStartOn also wants the worker's agent, and keeps an operation off a worker that has been
// released to a drain.
func (r *Run) CannotStartOn(ctx context.Context, worker string) ([]string, error) {
	blockers, err := topology.CannotStartOn(ctx, r.Client, worker)
	if err == nil && len(blockers) == 0 {
		var silent string
		if silent, err = topology.StorageNodePodBlocker(ctx, r.Client, r.Cluster.Namespace, worker); silent != "" {
			blockers = append(blockers, silent)
		}
	}
	if worker != r.Worker && disruption.Released(r.Cluster, worker) {
		blockers = append(blockers, fmt.Sprintf("worker %s is being drained; wait until it is back", worker))
	}
	return blockers, err
}
