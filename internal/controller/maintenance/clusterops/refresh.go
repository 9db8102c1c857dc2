package clusterops

import (
	"context"
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation/nodepower"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/topology"
)

func (o *clusterOperation) refreshes() bool {
	options := o.op.Spec.NodeRollingRestart
	return options != nil && options.RefreshSNodeAPI
}

// refreshAgents replaces the storage-node pods of the wave's workers while their nodes are down. It leaves out a worker on which a
// node still serves, since the pod's absence would make that node unreachable. It also leaves out one that is away, for which the
// wave's other nodes would stay down.
func (o *clusterOperation) refreshAgents(ctx context.Context) error {
	if !o.refreshes() {
		return nil
	}
	state, err := o.read(ctx, observer.Nodes)
	if err != nil {
		return err
	}
	workers, err := topology.StorageWorkers(ctx, o.env.Client, o.seq.Cluster, state)
	if err != nil {
		return err
	}
	inWave := func(id string) bool { return slices.Contains(o.op.Status.NodeRollingRestartStatus.CurrentNodes, id) }
	workers = slices.DeleteFunc(workers, func(w topology.Worker) bool { return !slices.ContainsFunc(w.Nodes, inWave) })
	var names []string
	for _, worker := range workers {
		blockers, err := topology.CannotStartOn(ctx, o.env.Client, worker.Name)
		if err != nil {
			return err
		}
		holdsOthersUp := len(blockers) > 0 && len(workers) > 1
		if len(worker.Serving(state)) == 0 && !holdsOthersUp {
			names = append(names, worker.Name)
		}
	}
	return nodepower.RefreshAgents(ctx, o.seq, names...)
}

// noteOldAgents has the final message name the storage-node pods that refreshAgents has left out.
func (o *clusterOperation) noteOldAgents(ctx context.Context) error {
	if !o.refreshes() {
		return nil
	}
	workers, err := topology.StorageWorkers(ctx, o.env.Client, o.seq.Cluster, nil)
	if err != nil {
		return err
	}
	pods, err := nodepower.Agents(ctx, o.seq)
	var old []string
	for _, pod := range pods {
		ours := slices.ContainsFunc(workers, func(w topology.Worker) bool { return w.Name == pod.Spec.NodeName && len(w.Nodes) > 0 })
		if ours && pod.DeletionTimestamp == nil && pod.CreationTimestamp.Before(o.op.Status.StartedAt) {
			old = append(old, pod.Spec.NodeName)
		}
	}
	if len(old) > 0 {
		o.outcome = fmt.Sprintf("all nodes have restarted and are in sync, but refreshSNodeAPI has not replaced the storage-node pod on %s, "+
			"which was away, or whose nodes were never down together; create this request again", prose.List(old))
	}
	return err
}
