// Package loop sets up the control loops of the sandbox's stand-ins for kubelets and the CSI driver.
package loop

import (
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// For starts to build a loop over one kind. It retries briskly, so that it recovers soon after a fault.
func For(mgr manager.Manager, kind client.Object) *builder.Builder {
	return builder.ControllerManagedBy(mgr).For(kind).WithOptions(controller.Options{
		MaxConcurrentReconciles: 8,
		SkipNameValidation:      new(true), // Several sandboxes may share a process.
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](10*time.Millisecond, time.Second),
	})
}
