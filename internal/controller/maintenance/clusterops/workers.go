package clusterops

import (
	"context"
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation/nodepower"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// unfitWorkers says why some of the nodes could not start on their workers.
func (o *clusterOperation) unfitWorkers(ctx context.Context, state *storage.State, nodes []string) ([]string, error) {
	workers, err := topology.StorageWorkers(ctx, o.env.Client, o.seq.Cluster, state)
	var blockers []string
	for _, worker := range workers {
		if err == nil && slices.ContainsFunc(worker.Nodes, func(id string) bool { return slices.Contains(nodes, id) }) {
			var unable []string
			unable, err = nodepower.CheckWorker(ctx, o.seq.Claimant, worker.Name)
			blockers = append(blockers, unable...)
		}
	}
	return blockers, err
}

// startOnWorkers starts nodes worker by worker. One that cannot have them holds up no other.
func (o *clusterOperation) startOnWorkers(
	ctx context.Context,
	state *storage.State,
	nodes []string,
	engines map[string]v1alpha1.Engine,
) error {
	workers, err := topology.StorageWorkers(ctx, o.env.Client, o.seq.Cluster, state)
	if err != nil {
		return err
	}
	var blockers []string
	for _, worker := range workers {
		mine := slices.DeleteFunc(slices.Clone(worker.Nodes), func(id string) bool { return !slices.Contains(nodes, id) })
		if !slices.ContainsFunc(mine, func(id string) bool { return !slices.Contains(worker.Serving(state), id) }) {
			continue
		}
		unable, err := nodepower.CheckWorker(ctx, o.seq.Claimant, worker.Name)
		if err != nil {
			return err
		}
		if len(unable) > 0 {
			blockers = append(blockers, unable...)
			continue
		}
		if err := nodepower.Start(ctx, o.seq, o.backend, nodepower.StartOptions{Nodes: mine, Worker: worker.Name, Engines: engines}); err != nil {
			return err
		}
	}
	o.seq.Release()
	if len(blockers) > 0 {
		return status.Blocked("waiting for workers", blockers...)
	}
	return nil
}
