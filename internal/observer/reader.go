package observer

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
)

const (
	parallelDeviceReads = 8
	// frozenAfter leaves room for a backend that rounds uptimes to seconds.
	frozenAfter = 1500 * time.Millisecond
)

var (
	errNoNodes = errors.New("the backend lists no nodes for a cluster that has some")
	errFrozen  = errors.New("the backend's answers are stale: its nodes' uptimes stand still")
)

// Backend is the control plane's read-only calls.
type Backend interface {
	Cluster(ctx context.Context, id string) (storage.Cluster, error)
	Nodes(ctx context.Context, cluster string) ([]storage.Node, error)
	Node(ctx context.Context, cluster, node string) (storage.Node, error)
	Devices(ctx context.Context, cluster, node string) ([]storage.Device, error)
	Pools(ctx context.Context, cluster string) ([]storage.Pool, error)
	Volumes(ctx context.Context, cluster, pool string) ([]storage.Volume, error)
	Volume(ctx context.Context, cluster, pool, volume string) (storage.Volume, error)
	Snapshots(ctx context.Context, cluster, pool string) ([]storage.Snapshot, error)
}

// reader turns a cluster's lists into one State, and rejects answers that cannot be true.
type reader struct {
	backend Backend
	witness Witness
	// cluster is the UUID, and object a StorageCluster with only its name and that UUID.
	cluster string
	object  *v1alpha1.StorageCluster
}

// read may return both a state and an error. Then the nodes have been read, and the volumes are those of the previous state.
func (r reader) read(ctx context.Context, previous *storage.State, scope Scope) (*storage.State, error) {
	if previous == nil {
		previous = &storage.State{}
	}
	state := *previous
	if scope == volumeLists {
		// A list that has shrunk may be a fault of the backend, which only a full read can tell.
		if err := r.readVolumes(ctx, &state); err == nil && len(state.Volumes) >= len(previous.Volumes) {
			return &state, nil
		}
		return r.read(ctx, previous, Volumes)
	}
	state.ReadAt = time.Now()

	var err error
	// Nodes come first, so that a node seen online is never paired with an older rebalancing flag.
	if state.Nodes, err = r.backend.Nodes(ctx, r.cluster); err != nil {
		return nil, err
	}
	slices.SortFunc(state.Nodes, func(a, b storage.Node) int { return strings.Compare(a.ID, b.ID) })
	if err := r.readCluster(ctx, &state); err != nil {
		return nil, err
	}
	expectNodes := len(previous.Nodes) > 0 || state.Cluster.Activated()
	if expectNodes && len(state.Nodes) == 0 {
		return nil, errNoNodes
	}
	if frozen(previous, &state) {
		if state.ReadAt.Sub(previous.ReadAt) > frozenAfter {
			return nil, errFrozen
		}
		state.ReadAt = previous.ReadAt
	}
	markSuspensions(&state, previous, time.Since(previous.ReadAt))
	if err := r.markDownWorkers(ctx, &state, previous, scope); err != nil {
		return nil, err
	}
	var group errgroup.Group
	group.Go(func() error { return r.readDevices(ctx, &state, previous, scope) })
	withVolumes := state
	if scope.covers(Volumes) {
		err = r.readPoolsAndVolumes(ctx, &withVolumes, scope)
	} else if scope.covers(poolList) {
		err = r.readPools(ctx, &withVolumes)
		// Only a read of the volumes can tell a pool that has gone from a wrong answer.
		if err == nil && !slices.EqualFunc(state.Pools, withVolumes.Pools, func(a, b storage.Pool) bool { return a.ID == b.ID }) {
			err = r.readPoolsAndVolumes(ctx, &withVolumes, scope)
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	keepRemoved(&state) // Both states share their nodes.
	if err != nil {
		return &state, err
	}
	return &withVolumes, nil
}

// keepRemoved keeps removed nodes from passing for members. The backend's own cluster shutdown
// turns them offline, and its cluster start brings them online.
func keepRemoved(state *storage.State) {
	for i := range state.Nodes {
		if node := &state.Nodes[i]; node.Status != storage.NodeRemoved && state.Dismantled(*node) {
			node.RevivedAs, node.Status = node.Status, storage.NodeRemoved
		}
	}
}

func (r reader) readCluster(ctx context.Context, state *storage.State) error {
	asked := time.Now()
	cluster, err := r.backend.Cluster(ctx, r.cluster)
	state.ReplyTime = time.Since(asked)
	state.ClusterUnreadable = simplyblock.IsBare(err)
	if state.ClusterUnreadable {
		return nil
	}
	state.Cluster = cluster
	return err
}

// frozen reports whether time stood still for the nodes that are up.
func frozen(previous, state *storage.State) bool {
	return slices.ContainsFunc(state.Nodes, func(n storage.Node) bool { return n.Uptime > 0 }) &&
		slices.EqualFunc(previous.Nodes, state.Nodes, func(a, b storage.Node) bool { return a.Uptime == b.Uptime })
}

func (r reader) readDevices(ctx context.Context, state, previous *storage.State, scope Scope) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDeviceReads)
	for i := range state.Nodes {
		node := &state.Nodes[i]
		if old, ok := previous.Node(node.ID); ok && mayKeepDevices(old, *node, scope) {
			node.Devices = old.Devices
			continue
		}
		group.Go(func() error {
			var err error
			node.Devices, err = r.backend.Devices(ctx, r.cluster, node.ID)
			// An empty list must not hide devices that the node says it has.
			wronglyEmpty := err == nil && len(node.Devices) == 0 && node.DeviceCount > 0
			node.DevicesUnreadable = wronglyEmpty || simplyblock.IsBare(err)
			if node.DevicesUnreadable {
				return nil
			}
			return err
		})
	}
	return group.Wait()
}

// mayKeepDevices reports whether a node's old device list will do for a read.
func mayKeepDevices(old, node storage.Node, scope Scope) bool {
	return !scope.covers(deviceLists) && devicesSteady(old, node) && (!scope.covers(doubleChecks) || vouchesForDevices(old, node))
}

// vouchesForDevices reports whether a node's own record, if its counters have not moved, proves that its devices are as they were.
// The backend counts them in the record that it lists them from. A device that is online cannot change without the count, unless
// another turns online, and its health matters only on a node that fails its own check.
func vouchesForDevices(old, node storage.Node) bool {
	return node.Status == storage.NodeOnline && node.Healthy && old.Healthy && !slices.ContainsFunc(old.Devices, func(d storage.Device) bool {
		return d.Status != storage.DeviceOnline && d.Status != storage.DeviceJournal && d.Status != storage.DeviceMigrated
	})
}

// devicesSteady reports whether the old device list can still be trusted. A lost or full device
// changes state without moving any of the node's counters, which matters unless the node is down anyway.
func devicesSteady(old, node storage.Node) bool {
	unsteady := func(d storage.Device) bool {
		return d.Lost() || d.Unhealthy && d.Working() || d.Status == storage.DeviceReadOnly || d.Status == storage.DeviceCannotAllocate
	}
	down := node.Status == storage.NodeOffline || node.Status == storage.NodeInShutdown
	sameRun := old.Status == node.Status && old.Uptime <= node.Uptime && (node.Healthy || !old.Healthy)
	sameCounts := old.DeviceCount == node.DeviceCount && old.OnlineDevices == node.OnlineDevices
	mayChangeUnseen := !down && slices.ContainsFunc(old.Devices, unsteady)
	return sameRun && sameCounts && !old.DevicesUnreadable && !mayChangeUnseen
}

func (r reader) readPools(ctx context.Context, state *storage.State) (err error) {
	state.Pools, err = r.backend.Pools(ctx, r.cluster)
	slices.SortFunc(state.Pools, func(a, b storage.Pool) int { return strings.Compare(a.ID, b.ID) })
	return err
}

func (r reader) readPoolsAndVolumes(ctx context.Context, state *storage.State, scope Scope) error {
	bound, err := r.witness.BoundVolumes(ctx, r.object)
	if err != nil {
		return err
	}
	if err := r.readPools(ctx, state); err != nil {
		return err
	}
	if err := r.readVolumes(ctx, state); err != nil {
		return err
	}
	if err := r.checkUnlisted(ctx, state, bound, scope); err != nil {
		return err
	}
	if scope.covers(Snapshots) {
		state.SnapshotsReadAt = state.ReadAt
		state.Snapshots, err = acrossPools(ctx, r.cluster, state.Pools, r.backend.Snapshots)
		slices.SortFunc(state.Snapshots, func(a, b storage.Snapshot) int { return strings.Compare(a.ID, b.ID) })
	}
	return err
}

func (r reader) readVolumes(ctx context.Context, state *storage.State) (err error) {
	state.Volumes, err = acrossPools(ctx, r.cluster, state.Pools, r.backend.Volumes)
	slices.SortFunc(state.Volumes, func(a, b storage.Volume) int { return strings.Compare(a.ID, b.ID) })
	for i := range state.Volumes {
		r.namePVC(ctx, &state.Volumes[i])
	}
	return err
}

// namePVC fills in the PVC of a restored volume. Only the CSI driver tells the backend of PVCs.
func (r reader) namePVC(ctx context.Context, volume *storage.Volume) {
	if volume.PVC == "" {
		volume.PVC = r.witness.PVCOf(ctx, *volume)
	}
}

func acrossPools[T any](ctx context.Context, cluster string, pools []storage.Pool,
	list func(ctx context.Context, cluster, pool string) ([]T, error),
) ([]T, error) {
	var all []T
	for _, pool := range pools {
		items, err := list(ctx, cluster, pool.ID)
		if err != nil && !simplyblock.IsNotFound(err) {
			return nil, err
		}
		if all == nil {
			all = items
		} else {
			all = append(all, items...)
		}
	}
	return all, nil
}
