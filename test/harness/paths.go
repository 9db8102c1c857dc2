package harness

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/claims"
)

// WaitForPaths waits until the operator has confirmed a standby path for every running pod's volumes.
// Until then the safety budget counts on none. All of the cluster's nodes must be up.
func (e *Env) WaitForPaths() {
	e.t.Helper()
	Eventually(e.t, func() error {
		var pods corev1.PodList
		if err := e.Client.List(e.t.Context(), &pods); err != nil {
			return err
		}
		unchecked := 0
		for i := range pods.Items {
			if claims.HoldsVolumes(&pods.Items[i]) {
				unchecked += len(claims.NamesIn(&pods.Items[i]))
			}
		}
		routes := e.Cluster().Status.Budget.Routes
		for _, route := range routes {
			unchecked -= len(route.Checked)
		}
		lacksStandby := func(route v1alpha1.Route) bool { return len(route.Hosts) < 2 }
		// A cluster without standbys has no routes.
		if len(routes) > 0 && unchecked != 0 || slices.ContainsFunc(routes, lacksStandby) {
			return fmt.Errorf("%d mounts are unchecked; the routes are %+v", unchecked, routes)
		}
		return nil
	})
}
