package observer

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/internal/storage"
)

// Change says how a cluster state differs from the one before. Uptimes and capacity samples, which
// always move, do not count.
type Change struct {
	// Cluster names the StorageCluster.
	Cluster types.NamespacedName
	// Reachability is set for the first poll, and when polls begin or cease to fail.
	Reachability bool
	// Record is set when the cluster's own record changed, apart from its Rebalancing flag, which every volume migration raises.
	Record, Rebalancing bool
	// Nodes and Volumes hold the UUIDs of those that came, went or changed.
	Nodes, Volumes   sets.Set[string]
	Pools, Snapshots bool
}

// Health reports whether anything changed that bears on which nodes may go down.
func (c Change) Health() bool { return c.Reachability || c.Record || c.Rebalancing || len(c.Nodes) > 0 }

func (c Change) any() bool { return c.Health() || len(c.Volumes) > 0 || c.Pools || c.Snapshots }

func diff(before, after *storage.State) Change {
	volumeID := func(v storage.Volume) string { return v.ID }
	record := before.Cluster
	record.Rebalancing = after.Cluster.Rebalancing
	return Change{
		Rebalancing: before.Cluster.Rebalancing != after.Cluster.Rebalancing,
		Record:      record != after.Cluster || before.ClusterUnreadable != after.ClusterUnreadable,
		Nodes: changed(before.Nodes, after.Nodes, func(n storage.Node) string { return n.ID }, func(old, node storage.Node) bool {
			restarted := node.Uptime < old.Uptime
			sameDevices := slices.EqualFunc(
				old.Devices,
				node.Devices,
				func(a, b storage.Device) bool { return a.ID == b.ID && a.Status == b.Status },
			)
			old.Uptime, old.Capacity, old.Devices = node.Uptime, node.Capacity, node.Devices
			return !restarted && sameDevices && reflect.DeepEqual(old, node)
		}),
		Volumes: changed(before.Volumes, after.Volumes, volumeID, func(old, volume storage.Volume) bool {
			return reflect.DeepEqual(old, volume)
		}),
		Pools:     !reflect.DeepEqual(before.Pools, after.Pools),
		Snapshots: !reflect.DeepEqual(before.Snapshots, after.Snapshots),
	}
}

func changed[T any](before, after []T, id func(T) string, same func(old, item T) bool) sets.Set[string] {
	ids := sets.New[string]()
	if len(before) > 0 && len(before) == len(after) && &before[0] == &after[0] {
		return ids // Carried over, not read again.
	}
	gone := make(map[string]T, len(before))
	for _, item := range before {
		gone[id(item)] = item
	}
	for _, item := range after {
		if old, ok := gone[id(item)]; !ok || !same(old, item) {
			ids.Insert(id(item))
		}
		delete(gone, id(item))
	}
	return ids.Union(sets.KeySet(gone))
}
