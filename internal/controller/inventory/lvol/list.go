package lvol

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// maxListBytes is a third of what etcd takes for one object by default.
const maxListBytes = 512 << 10

// entriesOf describes the volumes of one pool, or of all.
func entriesOf(cluster string, state *storage.State, pool string) []v1alpha1.LvolEntry {
	snapshots := make(map[string]string, len(state.Snapshots))
	for _, snapshot := range state.Snapshots {
		snapshots[snapshot.ID] = snapshot.Name
	}
	var entries []v1alpha1.LvolEntry
	for _, v := range state.Volumes {
		if pool == "" || pool == v.PoolName || pool == v.PoolID {
			entries = append(entries, v1alpha1.LvolEntry{
				UUID: v.ID, LvolName: v.Name, ClusterName: cluster, PoolName: v.PoolName, NodeUUID: v.NodeID, Size: v.Size, PVCName: v.PVC,
				ClonedFromSnapshot: v.ClonedFrom, SourceSnapshotName: snapshots[v.ClonedFrom],
			})
		}
	}
	return entries
}

// show puts as many entries into the status as fit. Clones go first, so that they are cut last.
func show(lvol *v1alpha1.Lvol, entries []v1alpha1.LvolEntry) {
	slices.SortFunc(entries, func(a, b v1alpha1.LvolEntry) int {
		return cmp.Or(cmp.Compare(cloneCount(b), cloneCount(a)), cmp.Compare(a.LvolName, b.LvolName), cmp.Compare(a.UUID, b.UUID))
	})
	st, listed := &lvol.Status, fitting(entries)
	st.Lvols, st.Total, st.Omitted, st.Clones = entries[:listed], len(entries), len(entries)-listed, 0
	for _, entry := range entries {
		st.Clones += cloneCount(entry)
	}
	if st.Omitted == 0 {
		status.MarkReady(lvol, v1alpha1.ReasonListed, "all volumes are listed")
		return
	}
	status.MarkReady(lvol, v1alpha1.ReasonTruncated, fmt.Sprintf(
		"the list is cut to %d of %d volumes, with %d of %d clones; create an Lvol with spec.clusterName and spec.poolName to narrow it",
		listed, st.Total, min(listed, st.Clones), st.Clones))
}

func cloneCount(entry v1alpha1.LvolEntry) int {
	if entry.ClonedFromSnapshot == "" {
		return 0
	}
	return 1
}

// fitting returns how many entries fit into the status. It measures their JSON, since names have no maximum length.
func fitting(entries []v1alpha1.LvolEntry) int {
	size := 0
	for i, entry := range entries {
		encoded, err := json.Marshal(entry)
		size += len(encoded) + len(",")
		if err != nil || size > maxListBytes {
			return i
		}
	}
	return len(entries)
}
