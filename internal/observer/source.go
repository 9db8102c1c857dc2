package observer

import (
	"context"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

const (
	// A report follows the volumes once they have not changed for reportAfter, or at the latest after reportWithin.
	reportAfter  = 2 * time.Second
	reportWithin = 15 * time.Second
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Source wakes a controller for the requests that affected returns. It runs on the poller's
// goroutine, so affected may use the cache but not the observer.
func (o *Observer) Source(affected func(context.Context, Change) []reconcile.Request) source.Source {
	return o.source(affected, func(q queue, request reconcile.Request, _ Change) { q.Add(request) })
}

// ReportSource is Source for a controller that only counts or lists volumes. Their changes are gathered, so that an evacuation
// does not cost a write for each.
func (o *Observer) ReportSource(affected func(context.Context, Change) []reconcile.Request) source.Source {
	// Both are only touched under the observer's lock.
	timers, first := map[reconcile.Request]*time.Timer{}, map[reconcile.Request]time.Time{}
	return o.source(affected, func(q queue, request reconcile.Request, change Change) {
		if change.Reachability || change.Record || len(change.Nodes) > 0 || change.Pools {
			q.Add(request)
			return
		}
		o.mu.Lock()
		defer o.mu.Unlock()
		if timer := timers[request]; timer == nil || !timer.Stop() {
			first[request] = time.Now()
		}
		timers[request] = time.AfterFunc(min(reportAfter, time.Until(first[request].Add(reportWithin))), func() { q.Add(request) })
	})
}

func (o *Observer) source(
	affected func(context.Context, Change) []reconcile.Request,
	wake func(queue, reconcile.Request, Change),
) source.Source {
	return source.Func(func(ctx context.Context, q queue) error {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.subscribers = append(o.subscribers, func(change Change) {
			for _, request := range affected(ctx, change) {
				wake(q, request, change)
			}
		})
		return nil
	})
}

// TheCluster is for a Source that wakes the StorageCluster itself on every change.
func TheCluster(_ context.Context, change Change) []reconcile.Request {
	return []reconcile.Request{{NamespacedName: change.Cluster}}
}

func (o *Observer) publish(change Change) {
	o.mu.Lock()
	subscribers := o.subscribers
	o.mu.Unlock()
	for _, notify := range subscribers {
		notify(change)
	}
}
