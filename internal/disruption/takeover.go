package disruption

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// InheritedDrains returns the drains that simplyblock's operator left unfinished in the sets' status, and that Ballast has yet to take
// over. There are none once the cluster has the condition WorkersProtected, since the sets then only mirror Ballast's own drains.
// Without cluster state the workers are not all known, so every such entry counts.
func InheritedDrains(
	ctx context.Context, cache client.Reader, cluster *v1alpha1.StorageCluster, workers []topology.Worker, state *storage.State,
) ([]v1alpha1.DrainCoordination, error) {
	if meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.ConditionWorkersProtected) != nil {
		return nil, nil
	}
	var sets v1alpha1.StorageNodeSetList
	if err := cache.List(ctx, &sets, client.InNamespace(cluster.Namespace)); err != nil {
		return nil, fmt.Errorf("listing StorageNodeSets: %w", err)
	}
	var inherited []v1alpha1.DrainCoordination
	for _, set := range sets.Items {
		for _, left := range set.Status.DrainCoordination {
			begun := set.Spec.ClusterName == cluster.Name && left.Phase != v1alpha1.DrainDetected && left.Phase != "complete"
			hasStorage := state == nil || slices.ContainsFunc(workers, func(w topology.Worker) bool { return w.Name == left.Hostname })
			listed := slices.ContainsFunc(inherited, func(other v1alpha1.DrainCoordination) bool { return other.Hostname == left.Hostname })
			// A StorageCluster that was deleted and applied again lacks the condition too. Ballast's own drains are noted on their Nodes.
			own := slices.ContainsFunc(workers, func(w topology.Worker) bool {
				return w.Name == left.Hostname && w.Node != nil && len(Stopped(w.Node)) > 0
			})
			if begun && hasStorage && !own && !listed && DrainOf(cluster, left.Hostname) == nil {
				inherited = append(inherited, left)
			}
		}
	}
	return inherited, nil
}
