package fault_test

import (
	"net/http"
	"sync"
	"time"

	"github.com/ballast-storage/ballast/test/harness"
)

// cacheLag outlasts the retry interval, so that a controller gets to act on what is stale.
const cacheLag = 700 * time.Millisecond

// laggingWatches keeps the operator's cache of one resource behind, while the others move on.
type laggingWatches struct {
	mu sync.Mutex
	// until is by resource. The empty one stands for all.
	until map[string]time.Time
}

// hold delays a resource's events. A hold in force is not extended, or a busy resource would starve.
func (l *laggingWatches) hold(resource string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.until == nil {
		l.until = map[string]time.Time{}
	}
	if time.Now().After(l.until[resource]) {
		l.until[resource] = time.Now().Add(cacheLag)
	}
}

func (l *laggingWatches) left(resource string) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return max(time.Until(l.until[resource]), time.Until(l.until[""]))
}

func (l *laggingWatches) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("watch") == "true" {
			resource, _ := harness.Resource(r)
			w = delayedWriter{w, func() time.Duration { return l.left(resource) }}
		}
		next.ServeHTTP(w, r)
	})
}

type delayedWriter struct {
	http.ResponseWriter

	delay func() time.Duration
}

func (d delayedWriter) Write(p []byte) (int, error) {
	<-time.After(d.delay())
	return d.ResponseWriter.Write(p)
}

// Unwrap lets the proxy flush.
func (d delayedWriter) Unwrap() http.ResponseWriter { return d.ResponseWriter }
