package clusterops

import (
	"context"
	"slices"

	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// unfitWorkers says why some of the nodes could not start on their workers.
func (p *pass) unfitWorkers(ctx context.Context, state *storage.State, nodes []string) ([]string, error) {
	workers, err := topology.StorageWorkers(ctx, p.Client, p.Steps.Cluster, state)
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
	workers, err := topology.StorageWorkers(ctx, p.Client, p.Steps.Cluster, state)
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
