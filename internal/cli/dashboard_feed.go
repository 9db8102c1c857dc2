package cli

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// restFactor is how many times the length of a read the cluster is left alone afterwards.
	restFactor = 4
	// lateAfter is how long a read may take before the page says that it has no answer, and readTimeout before it is given up.
	lateAfter   = 12 * time.Second
	readTimeout = 3 * time.Minute
)

var errNoAnswer = errors.New("the cluster does not answer")

// reading is the last that is known of something.
type reading[T any] struct {
	Value T
	// At is when the value was read, or zero if it never was.
	At time.Time
	// Err says why the value may be out of date.
	Err error
}

// feed reads something again and again, but only while a page asks for it. All pages share its reads.
type feed[T any] struct {
	read func(context.Context) (T, error)
	// pause is the least time between two reads.
	pause time.Duration

	mu         sync.Mutex
	last       reading[T]
	began, due time.Time
	// running is closed when the read that is under way ends, and nil if there is none.
	running chan struct{}
}

// refresh starts a read if one is due. life bounds it, and not the request that happens to start it.
func (f *feed[T]) refresh(life context.Context) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.running != nil || time.Now().Before(f.due) {
		return
	}
	// What was read before nobody looked for a while is no longer worth showing.
	if time.Since(f.due) > lateAfter && f.last.Err == nil {
		f.last = reading[T]{}
	}
	f.began, f.running = time.Now(), make(chan struct{})
	go func() {
		ctx, cancel := context.WithTimeout(life, readTimeout)
		defer cancel()
		value, err := f.read(ctx)
		f.mu.Lock()
		defer f.mu.Unlock()
		rest := f.pause
		if f.last.Err = err; err == nil {
			f.last.Value, f.last.At, rest = value, time.Now(), max(rest, min(restFactor*time.Since(f.began), time.Minute))
		}
		close(f.running)
		f.due, f.running = time.Now().Add(rest), nil
	}()
}

// get returns the last reading, after waiting for one that is under way until ctx ends.
func (f *feed[T]) get(ctx context.Context) reading[T] {
	f.mu.Lock()
	running := f.running
	f.mu.Unlock()
	if running != nil {
		select {
		case <-running:
		case <-ctx.Done():
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	last := f.last
	if f.running != nil && time.Since(f.began) > lateAfter {
		last.Err = cmp.Or(last.Err, errNoAnswer)
	}
	return last
}
