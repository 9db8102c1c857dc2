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
// standby. Jobs make up for that once a pod has mounted the volume, but the driver itself can reach only the primary.
func markPathsListed(cluster *v1alpha1.StorageCluster, state *storage.State) {
	removed := state.NodesWhere(func(n storage.Node) bool { return n.Status == storage.NodeRemoved })
	stale := state.VolumesWhere(func(v storage.Volume) bool {
		return !v.Deleting && slices.ContainsFunc(removed, func(n storage.Node) bool { return n.ID == v.ListedSecondaryID })
	})
	if len(stale) == 0 {
		meta.RemoveStatusCondition(&cluster.Status.Conditions, v1alpha1.ConditionPathsListed)
		return
	}
	status.SetCondition(cluster, v1alpha1.ConditionPathsListed, false, v1alpha1.ReasonRemovedStandby, fmt.Sprintf(
		"the backend still gives the CSI driver a removed node as the standby of %s. Running pods get the new standby "+
			"from Ballast, but no pod can mount such a volume while its own node is down; move each once, to any node, "+
			"with `kubectl ballast volume move`", prose.Names(stale)))
}
