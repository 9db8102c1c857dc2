package sim

import (
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

type (
	rateLimiter       = workqueue.TypedRateLimiter[reconcile.Request]
	rateLimitingQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]
)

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
