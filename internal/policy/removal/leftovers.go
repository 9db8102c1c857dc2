package removal

import (
	"fmt"

	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Leftovers judges what may stay recorded on the node after its volumes have gone. Snapshots
// travel with their volume, except those that have clones or have lost their volume. The backend
// does not say where a snapshot is recorded: a clone or parent on this node makes it a blocker,
// and without such a trace it is only a suspect.
func Leftovers(state *storage.State, node storage.Node) (blockers []Blocker, suspects []string) {
	nodeOf, clones := map[string]string{}, map[string][]storage.Volume{}
	for _, volume := range state.Volumes {
		nodeOf[volume.ID] = volume.NodeID
		clones[volume.ClonedFrom] = append(clones[volume.ClonedFrom], volume)
	}
	for _, snapshot := range state.Snapshots {
		parentNode, hasParent := nodeOf[snapshot.VolumeID]
		cloneHere := false
		for _, clone := range clones[snapshot.ID] {
			cloneHere = cloneHere || clone.NodeID == node.ID
		}
		switch cloned := len(clones[snapshot.ID]) > 0; {
		case cloned && (parentNode == node.ID || !hasParent && cloneHere):
			blockers = append(blockers, blocker(
				Snapshot,
				"snapshot %s has clones (%s), so it would stay on this node and the backend would refuse the removal; "+
					"copy the clones' data to new volumes, then delete the clones and the snapshot",
				snapshot.Name,
				prose.Names(clones[snapshot.ID]),
			))
		case cloned || !hasParent:
			suspects = append(suspects, snapshot.Name)
		}
	}
	return blockers, suspects
}

// Warnings name the risks of a removal that cannot be confirmed from outside the backend.
func Warnings(state *storage.State, node storage.Node) []string {
	var warnings []string
	if _, suspects := Leftovers(state, node); len(suspects) > 0 {
		warnings = append(warnings, fmt.Sprintf("snapshots that have clones or have lost their volume do not migrate (%s); "+
			"if one is recorded on this node, the backend will refuse the last step until it is deleted", prose.List(suspects)))
	}
	return warnings
}

// LikelyCauses lists what may lie behind a refusal that none of the checks foresaw.
func LikelyCauses(state *storage.State, node storage.Node) []string {
	snapshots := "a snapshot is still recorded on the node"
	if _, suspects := Leftovers(state, node); len(suspects) > 0 {
		snapshots += fmt.Sprintf(" (delete whichever of %s it is)", prose.List(suspects))
	}
	return []string{snapshots, "a backend task is still open on it", "no other node can take over its role as a secondary"}
}

// ties names the pools that could never make a volume again without the node.
func ties(state *storage.State, request Request) (blockers []Blocker) {
	for _, pool := range state.Pools {
		switch host := request.PoolHosts[pool.ID]; {
		case pool.QoS == (storage.QoS{}):
		case host == request.Node.ID:
			blockers = append(blockers, blocker(Shortfall, "pool %s has QoS, and can make volumes only on %s; relocate the node with action "+
				"migrate instead, or copy the pool's data to another pool and delete it", pool.Name, request.Node))
		case host == "":
			blockers = append(blockers, blocker(Shortfall, "pool %s has QoS, and so depends on one node, which the backend does not name; "+
				"create a PVC of its StoragePool, which shows the node, or delete the pool", pool.Name))
		}
	}
	return blockers
}
