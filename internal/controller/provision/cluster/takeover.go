package cluster

import (
	"context"
	"fmt"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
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

// clusterFromUpgradeSecret returns the UUID of the cluster that an upgrade Secret hands over, or ""
// if there is no such Secret.
func (s *clusterScope) clusterFromUpgradeSecret(ctx context.Context) (string, error) {
	upgrade, err := s.readSecret(ctx, s.cluster.Namespace, "simplyblock-"+s.cluster.Name+"-upgrade")
	if err != nil || upgrade.UID == "" {
		return "", err
	}
	id, ok := storage.ParseUUID(string(upgrade.Data[keyUUID]))
	if !ok {
		return "", status.Stalled(v1alpha1.ReasonInvalidSpec,
			"key uuid of Secret %s is not a UUID; correct it, or delete the Secret", upgrade.Name).Retried()
	}
	backend, err := s.backend.Cluster(ctx, id)
	if err != nil {
		return "", status.BackendError("reading the cluster that Secret "+upgrade.Name+" names", err)
	}
	if backend.Secret != storage.Secret(upgrade.Data[keySecret]) {
		// Without this proof, a Secret in any namespace could take over any cluster.
		return "", status.Stalled(v1alpha1.ReasonInvalidSpec,
			"key secret of Secret %s is not the secret of cluster %s; correct it", upgrade.Name, id).Retried()
	}
	return id, nil
}

// recordInheritedSettings fills in status.createdWith for a cluster that simplyblock's operator created.
func recordInheritedSettings(cluster *v1alpha1.StorageCluster, want simplyblock.NewCluster) {
	if cluster.Status.CreatedWith == nil {
		cluster.Status.CreatedWith = record(cluster, want)
	}
}

// legacyFields names the fields of the spec that only simplyblock's operator acts on.
func legacyFields(spec v1alpha1.StorageClusterSpec) topology.Problems {
	var notes topology.Problems
	if spec.Action != "" && spec.Action != string(v1alpha1.ClusterActivate) {
		notes.Addf("spec.action", "Ballast does not act on it; remove it, and ask for %s with a StorageClusterOps",
			opsAction(spec.Action))
	}
	if spec.NodeRecycle != nil {
		notes.Addf("spec.nodeRecycle", "Ballast does not act on it; use nodeRollingRestart in a StorageClusterOps")
	}
	return notes
}
