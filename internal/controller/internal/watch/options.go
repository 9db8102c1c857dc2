package watch

import (
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	firstBackOff = 5 * time.Millisecond
	// By default the pause grows to 1,000 seconds, so a controller would sleep on for as long as an outage of the API server had lasted.
	longestBackOff = 10 * time.Second
)

// Options are those of a controller that runs so many reconciles at once.
func Options(workers int) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstBackOff, longestBackOff),
	}
}
