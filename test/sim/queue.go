package sim

import (
	"fmt"
	"net/http"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/test/sim/apiserver"
)

type (
	rateLimiter       = workqueue.TypedRateLimiter[reconcile.Request]
	rateLimitingQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]
)

// newManager returns a real manager that opens no port, and whose controllers have seeded queues.
func (n *network) newManager(config *rest.Config, options manager.Options) (manager.Manager, error) {
	options.Metrics, options.HealthProbeBindAddress = metricsserver.Options{BindAddress: "0"}, "0"
	options.Controller.SkipNameValidation = new(true) // The names are global, and simulations share a process.
	options.Cache.SyncPeriod = new(time.Duration(0))  // Resyncs come at random times, and would hide a missing watch.
	options.MapperProvider = func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return apiserver.Mapper(), nil }
	inner, err := manager.New(config, options)
	return seededManager{Manager: inner, network: n, process: config.UserAgent}, err
}

type seededManager struct {
	manager.Manager

	network *network
	process string
}

// Add replaces a controller's queue. No option does that for all controllers at once, and their type is
// internal to controller-runtime, so the field is set by reflection.
func (m seededManager) Add(runnable manager.Runnable) error {
	if _, isController := runnable.(reconcile.Reconciler); isController {
		newQueue := func(name string, limiter rateLimiter) rateLimitingQueue {
			return &queue{
				TypedInterface: workqueue.NewTyped[reconcile.Request](), limiter: limiter, due: map[reconcile.Request]alarm{},
				delay: func(request reconcile.Request) time.Duration {
					return m.network.delay(fmt.Sprint(m.process, name, request))
				},
			}
		}
		reflect.ValueOf(runnable).Elem().FieldByName("NewQueue").Set(reflect.ValueOf(newQueue))
	}
	return m.Manager.Add(runnable)
}

// queue hands each request over after a seeded delay, which is how the simulation picks the reconcile
// that goes next. Like controller-runtime's own queue, it keeps only the earliest time for a request.
type queue struct {
	workqueue.TypedInterface[reconcile.Request]

	limiter rateLimiter
	delay   func(reconcile.Request) time.Duration

	mu  sync.Mutex
	due map[reconcile.Request]alarm
}

type alarm struct {
	at    time.Time
	timer *time.Timer
}

func (q *queue) Add(request reconcile.Request) { q.AddAfter(request, 0) }

func (q *queue) AddRateLimited(request reconcile.Request) {
	q.AddAfter(request, q.limiter.When(request))
}

func (q *queue) Forget(request reconcile.Request) { q.limiter.Forget(request) }

func (q *queue) NumRequeues(request reconcile.Request) int { return q.limiter.NumRequeues(request) }

func (q *queue) AddAfter(request reconcile.Request, after time.Duration) {
	after = max(after, 0) + q.delay(request)
	q.mu.Lock()
	defer q.mu.Unlock()
	if earlier, set := q.due[request]; set && (time.Until(earlier.at) <= after || !earlier.timer.Stop()) {
		return
	}
	q.due[request] = alarm{time.Now().Add(after), time.AfterFunc(after, func() {
		q.mu.Lock()
		delete(q.due, request)
		q.mu.Unlock()
		q.TypedInterface.Add(request)
	})}
}
