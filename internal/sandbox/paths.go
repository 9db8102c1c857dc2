package sandbox

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// notStorage leaves out simplyblock's own pods, which are large and mount no volume. The text is a constant, so it parses.
var notStorage, _ = labels.Parse("app!=storage-node,role!=simplyblock-storage-node")

// CheckPaths returns an error until the operator has confirmed a standby path for the volumes of every
// running pod. Until then the safety budget counts on none, and holds maintenance back. It is for the
// example's cluster, all of whose nodes must be up.
func (s *Testbed) CheckPaths(ctx context.Context) error {
	var pods corev1.PodList
	if err := s.Client.List(ctx, &pods, client.MatchingLabelsSelector{Selector: notStorage}); err != nil {
		return fmt.Errorf("list pods: %w", err)
	}
	var cluster v1alpha1.StorageCluster
	if err := s.Client.Get(ctx, client.ObjectKey{Namespace: Namespace, Name: ExampleCluster}, &cluster); err != nil {
		return fmt.Errorf("read %s: %w", ExampleCluster, err)
	}
	unchecked := 0
	for _, pod := range pods.Items {
		for _, volume := range pod.Spec.Volumes {
			if pod.Status.Phase == corev1.PodRunning && volume.PersistentVolumeClaim != nil {
				unchecked++
			}
		}
	}
	routes := cluster.Status.Budget.Routes
	for _, route := range routes {
		unchecked -= len(route.Checked)
	}
	lacksStandby := func(route v1alpha1.Route) bool { return len(route.Hosts) < 2 }
	// A cluster without standbys has no routes.
	if len(routes) > 0 && unchecked != 0 || slices.ContainsFunc(routes, lacksStandby) {
		return fmt.Errorf("%d mounts are unchecked; the routes are %+v", unchecked, routes)
	}
	return nil
}
