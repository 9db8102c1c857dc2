package clusterops

import (
	"context"
	"fmt"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// rebuilding names the rebuilds that a stop of the cluster would cancel, those about to begin included. It names none once
// a node has been stopped or the cluster is suspended: no rebuild could end then, so the wait would not either.
func (o *clusterOperation) rebuilding(ctx context.Context, state *storage.State, nodes []*v1alpha1.StorageNode) ([]string, error) {
	if len(o.op.Status.Disrupted) > 0 || !running(state) {
		return nil, nil
	}
	// The relocations are read first, so that a promotion which ends in between shows in the devices.
	blockers, err := o.unpromoted(ctx, nodes)
	if err != nil {
		return nil, err
	}
	withDevices, err := o.read(ctx, observer.Devices)
	if err != nil {
		return nil, err
	}
	return append(blockers, safety.ClusterStopRebuildBlockers(withDevices)...), nil
}

// unpromoted names the relocations that have stopped their node, and have yet to write its old disks off.
func (o *clusterOperation) unpromoted(ctx context.Context, nodes []*v1alpha1.StorageNode) ([]string, error) {
	relocations, err := topology.ReadRelocations(ctx, o.env.Client, o.op.Namespace, nodes)
	var blockers []string
	for _, relocation := range relocations {
		progress := relocation.Op.Status
		if len(progress.Disrupted) > 0 && progress.Relocation != nil && !progress.Relocation.Promoted {
			blockers = append(blockers, fmt.Sprintf(
				"StorageNodeOps/%s is about to begin a rebuild, which a shutdown would cancel for good; wait for it", relocation.Op.Name))
		}
	}
	return blockers, err
}
