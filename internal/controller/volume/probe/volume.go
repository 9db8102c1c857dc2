package probe

import (
	"context"
	"fmt"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/internal/volumes"
)

const volumeSize = 1 << 30

// isBenchmark reports whether a volume bears the name of its node's benchmark volume.
func isBenchmark(v storage.Volume) bool {
	named := v.Name == storage.ProbePrefix+v.NodeID || isInheritedBenchmark(v)
	return v.PoolName == storage.ProbePool && named
}

// hasOwnSubsystem reports whether a volume is the only one that its subsystem can ever hold.
func hasOwnSubsystem(v storage.Volume) bool {
	return !v.Shared && strings.HasSuffix(v.NQN, ":lvol:"+v.ID)
}

// volumeOf finds a node's benchmark volume, and prefers one that can be probed.
func volumeOf(state *storage.State, node string) (volume storage.Volume, found bool) {
	for _, v := range state.VolumesOn(node) {
		if !isBenchmark(v) {
			continue
		}
		better := hasOwnSubsystem(v) && !hasOwnSubsystem(volume)
		if !found || better {
			volume, found = v, true
		}
	}
	return volume, found
}

// ensureVolume returns a node's benchmark volume, and whether fio may overwrite it now. It creates a missing one.
// Names are unique in the backend, so a lost reply cannot lead to a second volume.
func (s *clusterScope) ensureVolume(ctx context.Context, node *v1alpha1.StorageNode) (volume storage.Volume, ready bool, err error) {
	volume, found := volumeOf(s.state, node.Status.UUID)
	if !found && !s.fresh {
		if err := s.read(ctx); err != nil || skipReason(s.cluster, s.state, node) != "" {
			return volume, false, err
		}
		volume, found = volumeOf(s.state, node.Status.UUID)
	}
	if !found {
		s.writer.RequeueAfter(min(s.Timing.Retry, time.Second))
		return volume, false, s.createVolume(ctx, node.Status.UUID)
	}
	switch used, err := s.inUse(ctx, volume); {
	case err != nil:
		return volume, false, err
	case used:
		return volume, false, fmt.Errorf("volume %s has a PV, so it is not overwritten; rename the volume", volume.Name)
	case !hasOwnSubsystem(volume):
		return volume, false, fmt.Errorf(
			"volume %s may share its subsystem, so it is not overwritten; delete it, and Ballast creates another", volume.Name)
	}
	return volume, volume.Ready, nil
}

func (s *clusterScope) read(ctx context.Context) error {
	state, err := s.Observer.Read(ctx, s.cluster, observer.Volumes)
	if err != nil {
		return fmt.Errorf("reading the volumes: %w", err)
	}
	s.state, s.fresh = state, true
	return nil
}

func (s *clusterScope) inUse(ctx context.Context, volume storage.Volume) (bool, error) {
	pvs, err := volumes.PVs(ctx, s.Client, volume.ID)
	return len(pvs) > 0 || volume.PVC != "", err
}

func (s *clusterScope) createVolume(ctx context.Context, node string) error {
	cluster := s.cluster.Status.UUID
	if _, found := s.state.Pool(storage.ProbePool); !found {
		if err := s.backend.CreatePlainPool(ctx, cluster, storage.ProbePool); err != nil {
			return fmt.Errorf("creating pool %s: %w", storage.ProbePool, err)
		}
		if err := s.read(ctx); err != nil {
			return err
		}
	}
	pool, found := s.state.Pool(storage.ProbePool)
	if !found {
		return fmt.Errorf("the backend does not list pool %s yet", storage.ProbePool)
	}
	log.FromContext(ctx).Info("Creating a benchmark volume", "node", node, "reason", "the node has none")
	fabric := topology.FabricFor(s.cluster, s.state, "")
	if err := s.backend.CreateVolume(ctx, cluster, pool.ID, node, storage.ProbePrefix+node, fabric, volumeSize); err != nil {
		return fmt.Errorf("creating the benchmark volume, which needs 1 GiB and a free subsystem on the node: %w", err)
	}
	return nil
}
