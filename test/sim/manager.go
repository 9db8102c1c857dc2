package sim

import (
	"context"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/test/sim/apiserver"
)

// newManager returns a real manager that opens no port, and whose controllers have seeded queues.
func (n *network) newManager(life context.Context, config *rest.Config, options manager.Options) (manager.Manager, error) {
	options.Metrics, options.HealthProbeBindAddress = metricsserver.Options{BindAddress: "0"}, "0"
	options.Controller.SkipNameValidation = new(true) // The names are global, and simulations share a process.
	options.Cache.SyncPeriod = new(time.Duration(0))  // Resyncs come at random times, and would hide a missing watch.
	options.MapperProvider = func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return apiserver.Mapper(), nil }
	options.NewCache = func(config *rest.Config, options cache.Options) (cache.Cache, error) {
		inner, err := cache.New(config, options)
		return seededCache{Cache: inner, network: n, life: life}, err
	}
	inner, err := manager.New(config, options)
	return seededManager{Manager: inner, network: n, process: config.UserAgent}, err
}

type seededManager struct {
	manager.Manager

	network *network
	process string
}

// Add replaces a controller's queue, and wraps its reconciler. No option does that for all controllers at
// once, and their type is internal to controller-runtime, so the fields are set by reflection.
func (m seededManager) Add(runnable manager.Runnable) error {
	if _, isController := runnable.(reconcile.Reconciler); !isController {
		return m.Manager.Add(runnable)
	}
	fields := reflect.ValueOf(runnable).Elem()
	inner, _ := reflect.TypeAssert[reconcile.Reconciler](fields.FieldByName("Do"))
	name := m.process + " " + fields.FieldByName("Name").String() + " "
	newQueue := func(_ string, limiter rateLimiter) rateLimitingQueue {
		return &queue{
			TypedInterface: workqueue.NewTyped[reconcile.Request](), limiter: limiter, due: map[reconcile.Request]alarm{},
			delay: func(request reconcile.Request) time.Duration { return m.network.delay(name + request.String()) },
		}
	}
	reconciler := reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		// The queue hands several requests over at once after a start, and one at once if it came in again meanwhile.
		caller := name + request.String()
		<-time.After(m.network.delay(caller) / 10)
		return inner.Reconcile(context.WithValue(ctx, callerKey{}, caller), request)
	})
	fields.FieldByName("NewQueue").Set(reflect.ValueOf(newQueue))
	fields.FieldByName("Do").Set(reflect.ValueOf(reconciler))
	return m.Manager.Add(runnable)
}

// seededCache lists objects in the order of their UIDs, where the real cache has that of a Go map. The
// seed decides the UIDs, so the order is arbitrary and yet replays.
type seededCache struct {
	cache.Cache

	life    context.Context //nolint:containedctx // It is the process's, and outlives each call.
	network *network
}

// WaitForCacheSync ends with a pause, in which a new event handler gets the objects that are already there. A
// controller asks whether it has them straight afterwards, and if not, again after 100 ms. Without the pause,
// Go's scheduler would decide which of the two it is.
//
// It also ends with the process. A manager that is stopped while it waits for its cache spins until the wait ends, and virtual
// time would stand still.
func (c seededCache) WaitForCacheSync(ctx context.Context) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	synced := c.Cache.WaitForCacheSync(ctx)
	select {
	case <-time.After(shortestDelay):
	case <-ctx.Done():
	}
	return synced || c.life.Err() != nil
}

// Get takes a moment in a reconcile. Several can have been waiting for the cache to show the same write, and
// this makes them go on one after the other.
func (c seededCache) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	if caller, inReconcile := ctx.Value(callerKey{}).(string); inReconcile {
		<-time.After(c.network.delay(caller) / 100)
	}
	return c.Cache.Get(ctx, key, object, options...)
}

func (c seededCache) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if err := c.Cache.List(ctx, list, options...); err != nil || meta.LenList(list) < 2 {
		return err
	}
	items, err := meta.ExtractListWithAlloc(list)
	if err != nil {
		return err
	}
	uid := func(item runtime.Object) string {
		object, _ := item.(client.Object)
		return string(object.GetUID())
	}
	slices.SortFunc(items, func(a, b runtime.Object) int { return strings.Compare(uid(a), uid(b)) })
	return meta.SetList(list, items)
}
