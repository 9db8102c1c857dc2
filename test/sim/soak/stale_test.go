package soak_test

import (
	"hash/crc32"
	"net/http"
	"sync"
	"time"

	"github.com/ballast-storage/ballast/test/harness"
)

// cacheLag outlasts the retry interval, so that a controller gets to act on what is stale.
const cacheLag = 15 * time.Second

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

func (l *laggingWatches) left(resource string, turn time.Duration) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return max(time.Until(l.until[resource].Add(turn)), time.Until(l.until[""].Add(turn)))
}

func (l *laggingWatches) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("watch") == "true" {
			resource, _ := harness.Resource(r)
			// The watches that are held together resume one after the other, in an order that replays.
			turn := time.Duration(crc32.ChecksumIEEE([]byte(r.URL.Path)) % uint32(time.Millisecond))
			w = delayedWriter{w, func() time.Duration { return l.left(resource, turn) }}
		}
		next.ServeHTTP(w, r)
	})
}

type delayedWriter struct {
	http.ResponseWriter

	delay func() time.Duration
}

func (d delayedWriter) Write(p []byte) (int, error) {
	if delay := d.delay(); delay > 0 {
		<-time.After(delay)
	}
	return d.ResponseWriter.Write(p)
}
