package nodepower

import (
	"context"
	"fmt"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// StartOptions describe a start.
type StartOptions struct {
	Restart simplyblock.Restart
	Nodes   []string
	Worker  string
	// Revive lets a forced start also take a node that is dead but not offline, such as one whose worker is gone. The budget already
	// counts it as down.
	Revive bool
	// Engines gives nodes other images, by their UUID.
	Engines map[string]v1alpha1.Engine
}

// CheckStart says why the backend would not start the node now.
func CheckStart(state *storage.State, node storage.Node, revive bool) []string {
	switch {
	case node.Status != storage.NodeOffline && !revive:
		return []string{fmt.Sprintf("%s is %s, and only an offline node can be started; check its worker", node, node.Status)}
	case state.Cluster.Status == storage.ClusterInActivation:
		return []string{"the backend drops restarts while the cluster is in_activation; wait for it"}
	}
	return nil
}

// CheckWorker says why the claimant could not start a storage node on the worker. Only a worker's own drain may use it while it is
// released.
func CheckWorker(ctx context.Context, claimant disruption.Claimant, worker string) ([]string, error) {
	blockers, err := topology.CannotStartOn(ctx, claimant.Cache, worker)
	if err != nil {
		return nil, err
	}
	if len(blockers) == 0 {
		podBlocker, err := topology.StorageNodePodBlocker(ctx, claimant.Cache, claimant.Cluster.Namespace, worker)
		if err != nil {
			return nil, err
		}
		if podBlocker != "" {
			blockers = append(blockers, podBlocker)
		}
	}
	if worker != claimant.Worker && disruption.Released(claimant.Cluster, worker) {
		blockers = append(blockers, fmt.Sprintf("worker %s is being drained; wait until it is back", worker))
	}
	return blockers, nil
}

// Start is a step that brings nodes back one by one. It needs the turn, but no grant. The caller releases the claim.
func Start(ctx context.Context, seq *operation.Sequence, backend Backend, options StartOptions) error {
	state, err := seq.Recent(ctx)
	if err != nil {
		return err
	}
	node, err := readyToStart(ctx, seq, state, options)
	if err != nil || node == nil {
		return err
	}
	// A forced restart would take down a node that has come back meanwhile.
	if state, err = seq.Read(ctx, observer.Nodes); err != nil {
		return err
	}
	if node, err = readyToStart(ctx, seq, state, options); err != nil || node == nil {
		return err
	}
	defer await(seq, *node)
	engine := options.Engines[node.ID]
	options.Restart.SPDKImage, options.Restart.SPDKProxyImage = engine.SPDKImage, engine.SPDKProxyImage
	return seq.CallFor(ctx, node.ID, "restart request", func(ctx context.Context) error {
		return backend.StartNode(ctx, seq.Cluster.Status.UUID, node.ID, options.Restart)
	})
}

// readyToStart returns the node whose restart may be requested now, or what that waits for. It returns neither once all nodes serve.
func readyToStart(ctx context.Context, seq *operation.Sequence, state *storage.State, options StartOptions) (*storage.Node, error) {
	// Offline nodes go first, so that one which cannot be started does not hold up those that can.
	node, err := nextNode(seq, state, options.Nodes, func(n storage.Node) bool { return n.Status != storage.NodeOffline && !n.InTransition() })
	if err == nil && node == nil {
		node, err = nextNode(seq, state, options.Nodes, storage.Node.Serving)
	}
	if err != nil || node == nil {
		return nil, err
	}
	defer await(seq, *node)
	switch {
	case node.InTransition():
		return nil, status.Progressing("%s is %s", node, node.Status)
	case seq.Timing.UntilDue(seq.Progress.Call) > 0:
		return nil, seq.Pending("restart request")
	}
	if err := awaitWorker(ctx, seq, options.Worker); err != nil {
		return nil, err
	}
	// The claim stands even while the node cannot start, since it keeps other work off the node.
	revive := options.Revive && options.Restart.Force
	answer := seq.Request(v1alpha1.IntentStart, options.Nodes, revive)
	if blockers := CheckStart(state, *node, revive); len(blockers) > 0 {
		return nil, status.Blocked("cannot start the node", blockers...)
	}
	if !answer.Turn && !operation.IsPlaceholder(seq.Cluster) {
		return nil, disruption.Waiting(answer.Blockers...)
	}
	return node, nil
}

// awaitWorker waits, without a claim, for as long as no node could start on the worker. An empty name waits for nothing.
func awaitWorker(ctx context.Context, seq *operation.Sequence, worker string) error {
	if worker == "" {
		return nil
	}
	blockers, err := CheckWorker(ctx, seq.Claimant, worker)
	if err != nil || len(blockers) == 0 {
		return err
	}
	seq.Release()
	return status.Blocked("waiting for the worker", blockers...)
}
