package cluster

import (
	"fmt"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// interruptedAction reports a spec.action that simplyblock's operator 26.3 had begun and not finished.
// The chart refuses such a takeover, but plain manifests cannot. Ballast finishes an activation itself.
func interruptedAction(cluster *v1alpha1.StorageCluster, state *storage.State) error {
	action, record := cluster.Spec.Action, cluster.Status.ActionStatus
	running := record != nil && record.Action == action && record.State == "running"
	if !running || action == string(v1alpha1.ClusterActivate) {
		return nil
	}
	remedy := fmt.Sprintf("remove the field, and ask for %s with a StorageClusterOps if you still want it",
		opsAction(action))
	if away := notOnline(state); len(away) > 0 {
		remedy = fmt.Sprintf("%s; start stopped nodes with a StorageNodeOps restart, or all with a StorageClusterOps "+
			"start; then %s", prose.Join(away, ", "), remedy)
	}
	return status.Stalled(v1alpha1.ReasonActionInterrupted,
		"spec.action: simplyblock's operator did not finish %s, and Ballast does not continue it; %s", action, remedy)
}

// opsAction is the action of a StorageClusterOps that does what spec.action did.
func opsAction(action string) v1alpha1.ClusterAction {
	if action == "node-recycle" {
		return v1alpha1.ClusterRollingRestart
	}
	return v1alpha1.ClusterAction(action)
}
