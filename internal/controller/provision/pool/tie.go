package pool

import (
	"context"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// The backend makes every volume of a pool with QoS on one storage node, which it picks when it creates the pool and never tells.

const tieWarning = "the backend makes every volume of a pool with qos on one storage node, so the pool makes none while that node is " +
	"away, and the node cannot be removed; limits in spec.storageClassParameters have no such tie"

// findHost works the node out from where one of the pool's volumes was made. A clone is made beside its source instead.
func (s *poolScope) findHost(ctx context.Context) error {
	qos := s.pool.Status.QoS
	if qos == nil || qos.Host != "" {
		return nil
	}
	for _, volume := range volumesIn(s.state, s.next.have) {
		if qos.Host != "" || volume.ClonedFrom != "" || volume.Migrating || !volume.Ready {
			continue
		}
		migrations, err := s.backend.Migrations(ctx, s.cluster.Status.UUID, volume.NQN)
		if err != nil && !simplyblock.IsNotFound(err) {
			return status.BackendError("reading where the pool's volumes were made", err)
		}
		qos.Host = birthplace(volume, migrations)
	}
	return nil
}

// birthplace returns the node that a volume was made on, or "" if that cannot be told. The migrations come in no order, but that node
// is the only one that the volume has left more often than it has entered.
func birthplace(volume storage.Volume, migrations []storage.Migration) string {
	departures := map[string]int{}
	for _, m := range migrations {
		if m.State == storage.MigrationDone {
			departures[m.SourceID]++
			departures[m.TargetID]--
		}
	}
	if volume.Shared && len(departures) > 0 {
		return "" // It may have joined its subsystem after a move.
	}
	for node, count := range departures {
		if count > 0 {
			return node
		}
	}
	return volume.NodeID
}

// checkHost says why the pool can make no volume, if its node is the cause.
func (s *poolScope) checkHost() error {
	qos := s.pool.Status.QoS
	if qos == nil || qos.Host == "" {
		return nil
	}
	switch node, listed := s.state.Node(qos.Host); {
	case !listed || node.Status == storage.NodeRemoved:
		return status.Stalled(v1alpha1.ReasonCannotProvision,
			"the pool's volumes are served, but it can make no more: its qos ties it to storage node %s, which has been removed; use a new pool",
			qos.Host)
	case node.Status != storage.NodeOnline:
		return status.Waiting(v1alpha1.ReasonCannotProvision, "the pool makes no volume until %s is online, to which its qos ties it", node)
	}
	return nil
}
