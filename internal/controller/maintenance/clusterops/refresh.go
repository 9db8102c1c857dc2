package clusterops

import (
	"context"
	"slices"

	"github.com/ballast-storage/ballast/internal/operation/nodepower"
	"github.com/ballast-storage/ballast/internal/topology"
)

// refreshAgents replaces the storage-node pods of the wave's workers while their nodes are down.
func (o *clusterOperation) refreshAgents(ctx context.Context) error {
	if options := o.op.Spec.NodeRollingRestart; options == nil || !options.RefreshSNodeAPI {
		return nil
	}
	workers, err := topology.StorageWorkers(ctx, o.env.Client, o.seq.Cluster, nil)
	if err != nil {
		return err
	}
	inWave := func(id string) bool { return slices.Contains(o.op.Status.NodeRollingRestartStatus.CurrentNodes, id) }
	var names []string
	for _, worker := range workers {
		if slices.ContainsFunc(worker.Nodes, inWave) {
			names = append(names, worker.Name)
		}
	}
	return nodepower.RefreshAgents(ctx, o.seq, names...)
}
