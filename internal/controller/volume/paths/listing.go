package paths

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// markPathsListed sets a condition that names the volumes for which the backend still gives the CSI driver a removed
// standby. Jobs make up for that, but the driver itself can reach only the primary.
func markPathsListed(cluster *v1alpha1.StorageCluster, state *storage.State) {
	stale := listedWithRemovedStandby(state)
	if len(stale) == 0 {
		meta.RemoveStatusCondition(&cluster.Status.Conditions, v1alpha1.ConditionPathsListed)
		return
	}
	status.SetCondition(cluster, v1alpha1.ConditionPathsListed, false, v1alpha1.ReasonRemovedStandby, fmt.Sprintf(
		"the backend still gives the CSI driver a removed node as the standby of %s. Ballast connects the new standby instead. "+
			"But while such a volume's own node is down, a pod can mount it only if Ballast runs and the volume is open to all hosts; "+
			"move each once, to any node, with `kubectl ballast volume move`", prose.Names(stale)))
}

func listedWithRemovedStandby(state *storage.State) []storage.Volume {
	removed := state.NodesWhere(func(n storage.Node) bool { return n.Status == storage.NodeRemoved })
	return state.VolumesWhere(func(v storage.Volume) bool {
		return !v.Deleting && slices.ContainsFunc(removed, func(n storage.Node) bool { return n.ID == v.ListedSecondaryID })
	})
}
