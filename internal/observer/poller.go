package observer

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/ballast-storage/ballast/internal/storage"
)

const interestLease = time.Minute

var errForgotten = errors.New("the cluster is no longer observed")

type outcome struct {
	state *storage.State
	err   error
}

type request struct {
	want
	reply chan outcome
}

type interest struct {
	want
	since, expires time.Time
	// began is when the caller first awaited anything.
	began time.Time
}

// readTimes tell when the volumes, and all of Safety, were last read. A read that fails clears them.
type readTimes struct{ volumes, safety time.Time }

// poller reads one cluster's state, one read at a time, so that it never goes back in time.
type poller struct {
	reader  reader
	idle    time.Duration
	publish func(Change)
	stop    context.CancelFunc
	stopped <-chan struct{}
	nudge   chan struct{}

	mu        sync.Mutex
	requests  []request
	interests map[string]interest
	// last is the outcome of the last read, except that a failure stays until all that failed has been read again.
	// Otherwise a backend that lists its nodes but not its volumes would pass for well after each poll of the nodes.
	last *outcome
	// good is the state from the last read that got at least the nodes.
	good  *storage.State
	ended readTimes
	// doubted is when someone last made do with a cluster state that may be behind.
	doubted time.Time
}

func startPoller(ctx context.Context, reader reader, idle time.Duration, publish func(Change)) *poller {
	ctx, stop := context.WithCancel(ctx)
	p := &poller{
		reader: reader, idle: idle, publish: publish, stop: stop, stopped: ctx.Done(),
		nudge: make(chan struct{}, 1), interests: map[string]interest{},
	}
	go p.run(ctx)
	return p
}

func (p *poller) run(ctx context.Context) {
	past := history{idle: time.Now()}
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(gatherPause):
		}
		requests, todo, wait := p.next(past)
		// The next round's pause is the last part of the wait.
		if wait > gatherPause {
			select {
			case <-ctx.Done():
				return
			case <-p.nudge:
			case <-time.After(wait - gatherPause):
			}
		}
		if wait > 0 {
			continue
		}
		result := p.poll(ctx, &past, todo, len(requests) > 0)
		if ctx.Err() != nil {
			return
		}
		p.finish(result, past.failed != 0, requests)
	}
}

// finish answers the requests, and tells the subscribers what has changed. A result that has both a state and an error is good
// enough for those who asked only for the nodes.
func (p *poller) finish(result outcome, failing bool, requests []request) {
	whole := result
	if result.err != nil {
		whole.state = nil
	}
	p.mu.Lock()
	before, good := p.last, p.good
	if result.err != nil || !failing {
		p.last = &whole
	}
	p.good = cmp.Or(result.state, good)
	p.mu.Unlock()
	for i, r := range requests {
		if i > 0 {
			<-time.After(time.Nanosecond) // This yields, so that the callers go on in the order in which they asked.
		}
		if r.want == (want{scope: Nodes}) && result.state != nil {
			r.reply <- outcome{state: result.state}
		} else {
			r.reply <- whole
		}
	}
	var change Change
	if result.state != nil && good != nil {
		change = diff(good, result.state)
	}
	if before == nil || (before.err != nil) != failing {
		change.Reachability = true
	}
	if change.any() {
		p.publish(change)
	}
}

func (p *poller) read(ctx context.Context, w want) (*storage.State, error) {
	reply := make(chan outcome, 1)
	p.mu.Lock()
	p.requests = append(p.requests, request{w, reply})
	p.mu.Unlock()
	p.wake()
	select {
	case result := <-reply:
		return result.state, result.err
	case <-p.stopped:
		return nil, errForgotten
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *poller) latest() (outcome, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.last == nil {
		return outcome{}, false
	}
	return *p.last, true
}

func (p *poller) lastGood() *storage.State {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.good
}

func (p *poller) lastRead() readTimes {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ended
}

func (p *poller) await(who string, w want, since time.Time) {
	p.mu.Lock()
	now := time.Now()
	p.interests[who] = interest{want: w, since: since, expires: now.Add(interestLease), began: cmp.Or(p.interests[who].began, now)}
	p.mu.Unlock()
	p.wake()
}

func (p *poller) awaited() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.interests) > 0
}

// longestWait returns for how long somebody has been awaiting something.
func (p *poller) longestWait() (longest time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, i := range p.interests {
		longest = max(longest, time.Since(i.began))
	}
	return longest
}

// followUp has the nodes read again soon, even if nothing is awaited by then.
func (p *poller) followUp() {
	p.mu.Lock()
	p.doubted = time.Now()
	p.mu.Unlock()
	p.wake()
}

func (p *poller) release(who string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.interests, who)
}

func (p *poller) wake() {
	select {
	case p.nudge <- struct{}{}:
	default:
	}
}
