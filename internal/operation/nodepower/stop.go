// Package nodepower holds the steps that stop, start and suspend storage nodes. Each has a Check function with its preconditions,
// which plans call too.
package nodepower

import (
	"context"
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Backend is the part of the control plane that stops and starts nodes.
type Backend interface {
	ShutdownNode(ctx context.Context, cluster, node string, force bool) error
	StartNode(ctx context.Context, cluster, node string, options simplyblock.Restart) error
}

// StopOptions describe a shutdown.
type StopOptions struct {
	Nodes []string
	Force bool
	// ForceSilent forces the shutdown only of nodes that do not serve, as the backend demands.
	ForceSilent bool
	// RestartOn is the worker that a restart will start the nodes on. They are not stopped unless they could start there, and one that
	// is already on its way back counts as stopped.
	RestartOn string
}

// CheckStop says why the backend would not stop the node now. The safety budget is a separate question.
func CheckStop(node storage.Node, force bool) []string {
	switch {
	case changing(node):
		return []string{fmt.Sprintf("%s is %s; wait for it", node, node.Status)}
	case !force && !node.Serving() && node.Status != storage.NodeDown && node.Status != storage.NodeSuspended:
		return []string{fmt.Sprintf("%s is %s and not serving; wait for it to recover, or set spec.force", node, node.Status)}
	}
	return nil
}

// Stop is a step that takes nodes down one by one, under a single grant. The caller releases the claim.
func Stop(ctx context.Context, seq *operation.Sequence, backend Backend, options StopOptions) error {
	state, err := stateForStop(ctx, seq, options.Nodes)
	if err != nil {
		return err
	}
	node, err := nextNode(seq, state, options.Nodes, func(n storage.Node) bool { return stopped(state, n, seq.Progress.Call, options) })
	if err != nil || node == nil {
		return err
	}
	defer await(seq, *node)
	switch {
	case changing(*node):
		return status.Progressing("%s is %s", node, node.Status)
	case seq.Timing.UntilDue(seq.Progress.Call) > 0:
		return seq.Pending("shutdown request")
	}
	if blockers := CheckStop(*node, options.Force || options.ForceSilent); len(blockers) > 0 {
		seq.Release()
		return status.Blocked("cannot stop the node gracefully", blockers...)
	}
	if err := awaitWorker(ctx, seq, options.RestartOn); err != nil {
		return err
	}

	answer := seq.Request(v1alpha1.IntentStop, options.Nodes, options.Force)
	if !answer.Turn {
		return disruption.Waiting(answer.Blockers...)
	}
	if err := AwaitUngrantedCalls(ctx, seq); err != nil {
		return err
	}
	if node.Serving() && !answer.Overridden {
		if err := operation.AwaitExpansion(ctx, seq.Live, seq.Timing, seq.Cluster); err != nil {
			return err
		}
		if err := seq.AwaitLivePaths(ctx, state, *node); err != nil {
			return err
		}
	}
	fresh, err := seq.Observer.FreshAfterGrant(ctx, seq.Cluster)
	if err != nil {
		return status.Unreadable(err)
	}
	now, _ := fresh.Node(node.ID)
	if now.Status != node.Status || now.Serving() != node.Serving() || now.Uptime < node.Uptime {
		return status.Progressing("%s has just turned %s", node, now.Status) // The observer tells of that, which begins the step anew.
	}
	if err := seq.Confirm(ctx, fresh); err != nil {
		return err
	}

	// The backend does not restart a node that has died while suspended, so waiting would not help that one.
	forcedAsSilent := (options.ForceSilent || now.Status == storage.NodeSuspended) && !now.Serving()
	if forcedAsSilent && !options.Force && !options.ForceSilent && !now.WorkerDown && safety.Rebuilding(fresh.State) {
		seq.Release()
		return status.Blocked("cannot stop the node gracefully", fmt.Sprintf("%s fails its health check, but may still hold a share of "+
			"a rebuild, which a shutdown would cancel; resume it, or set spec.force", now))
	}
	force := options.Force || answer.Overridden || forcedAsSilent || safety.NeedsForce(fresh.State, node.ID)
	seq.Disrupt(node.ID)
	return seq.CallFor(ctx, node.ID, "shutdown request", func(ctx context.Context) error {
		return backend.ShutdownNode(ctx, seq.Cluster.Status.UUID, node.ID, force)
	})
}

// await has the node polled quickly while it is expected to change, and else all nodes steadily.
func await(seq *operation.Sequence, node storage.Node) {
	if seq.Progress.Call != nil || node.Status != storage.NodeOffline && !node.Serving() {
		seq.AwaitNode(node.ID)
	} else {
		seq.Observer.Watch(seq.Cluster, string(seq.Holder.UID), seq.Progress.StepStartedAt.Time)
	}
}

// stateForStop returns recent nodes, unless the claim only stands in line and its nodes all serve. That spares the backend when a
// hundred drains wait.
func stateForStop(ctx context.Context, seq *operation.Sequence, nodes []string) (*storage.State, error) {
	if seq.Queued() && seq.Progress.Call == nil {
		serving := func(n storage.Node) bool { return n.Serving() && slices.Contains(nodes, n.ID) }
		if state, err := seq.Observer.Cached(ctx, seq.Cluster); err == nil && len(state.NodesWhere(serving)) == len(nodes) {
			return state, nil
		}
	}
	return seq.Recent(ctx)
}

// stopped reports whether there is lasting evidence that the node has been down.
func stopped(state *storage.State, node storage.Node, call *v1alpha1.Call, options StopOptions) bool {
	if node.Status == storage.NodeOffline {
		return true
	}
	// Uptime also starts anew when a node merely heals, so it counts only after a call.
	backSinceCall := call != nil && !call.Refused && state.OnlineAfter(node, call.FirstSentAt.Time)
	return options.RestartOn != "" && (node.Status == storage.NodeInRestart || backSinceCall)
}

func changing(node storage.Node) bool {
	return node.InTransition() || node.Status == storage.NodeInCreation
}

// nextNode returns the first node that is not done, or nil. Going on to another node ends the recorded call.
func nextNode(seq *operation.Sequence, state *storage.State, ids []string, done func(storage.Node) bool) (*storage.Node, error) {
	for _, id := range ids {
		node, ok := state.Node(id)
		if !ok || node.Status == storage.NodeRemoved {
			return nil, status.Failed("node %s has been removed from the cluster", state.NodeName(id))
		}
		if done(node) {
			continue
		}
		if seq.Progress.CallNode != id {
			seq.Progress.Call = nil
		}
		return &node, nil
	}
	return nil, nil
}
