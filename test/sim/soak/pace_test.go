package soak_test

import (
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/time/rate"

	"github.com/ballast-storage/ballast/test/harness"
)

const (
	// One operator may write an object this often a second, after a burst.
	writesPerSecond, longestBurst = 5, 150
	// Two leaders that have read different things overwrite each other's status until both have read again.
	// Past a burst, the API server throttles them, which keeps such a quarrel cheap to simulate.
	quarrelPerSecond, quarrelBurst = 2, 40
)

// writePace fails the test if a lone operator writes an object in a hot loop.
type writePace struct {
	t          *testing.T
	twoLeaders atomic.Bool

	mu      sync.Mutex
	objects map[string]*objectPace
}

type objectPace struct {
	alone, quarrel *rate.Limiter
	reported       atomic.Bool
}

func (p *writePace) of(path string) *objectPace {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.objects[path] == nil {
		p.objects[path] = &objectPace{
			alone: rate.NewLimiter(writesPerSecond, longestBurst), quarrel: rate.NewLimiter(quarrelPerSecond, quarrelBurst),
		}
	}
	return p.objects[path]
}

func (p *writePace) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if resource, _ := harness.Resource(r); r.Method != http.MethodGet && resource != "events" {
			switch object := p.of(r.URL.Path); {
			case p.twoLeaders.Load():
				if object.quarrel.Wait(r.Context()) != nil {
					panic(http.ErrAbortHandler)
				}
			case !object.alone.Allow() && !object.reported.Swap(true):
				assert.Fail(p.t, "a hot loop", "the operator keeps writing %s", r.URL.Path)
			}
		}
		next.ServeHTTP(w, r)
	})
}
