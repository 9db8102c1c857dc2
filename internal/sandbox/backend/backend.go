// Package backend simulates simplyblock: a control plane that serves API v2 with the real
// refusals, silent drops, lags and bare 500s, and a data plane that holds real bytes and fails I/O
// when the real one would. It shares nothing with the operator, so that one mistake cannot pass on
// both sides.
//
// One lock guards all state. Unexported methods expect it to be held; background work gives it up
// only inside sleep, await and unlocked, so anything may have changed after one of those.
package backend

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ballast-storage/ballast/internal/sandbox/s3"
)

// shortestCycle keeps a loop from spinning when its period is set to zero.
const shortestCycle = time.Millisecond

// Config sets up a Backend.
type Config struct {
	Dir      string // holds the volumes' sparse files
	Timing   Timing
	Platform Platform
	// S3 serves the clusters whose backup_config names no endpoint.
	S3 s3.Target
	// S3Transport carries all requests to S3. Default: the network, without a proxy.
	S3Transport http.RoundTripper
	// Seed, unless it is zero, decides the UUIDs, and the order of background work that is due at the
	// same instant. In virtual time it then replays a run.
	Seed uint64
}

// Backend is one control plane with its storage clusters.
type Backend struct {
	dir      string
	platform Platform
	reports  chan Report

	defaultS3   s3.Target
	s3Transport http.RoundTripper
	uploaded    atomic.Int64

	// life ends with Run. Work that a request starts outlives the request, so it needs its own.
	life context.Context //nolint:containedctx // See above.
	end  context.CancelFunc
	work sync.WaitGroup

	mu sync.Mutex
	// seeded is nil without a seed.
	seeded      *rand.ChaCha8
	timing      Timing
	clusters    []*cluster
	volumes     map[string]*volume // by id
	volumeNames map[string]*volume
	subsystems  map[string]*subsystem // by NQN
	deadHosts   map[string]bool       // by worker
	nodesMade   int
	blobsMade   int
	addsRunning int
	faults      faults
	stats       Stats
	gauges      gauges
	// touched says that the data plane must be judged anew before the lock is given up.
	touched bool
	changed chan struct{}
}

// New returns an empty control plane. Call Run to bring it to life.
func New(config Config) *Backend {
	life, end := context.WithCancel(context.Background())
	if config.S3Transport == nil {
		network := &http.Transport{ResponseHeaderTimeout: time.Minute, MaxIdleConnsPerHost: 16}
		context.AfterFunc(life, network.CloseIdleConnections)
		config.S3Transport = network
	}
	return &Backend{
		seeded:    seededSource(config.Seed),
		defaultS3: config.S3, s3Transport: config.S3Transport,
		dir: config.Dir, platform: config.Platform, timing: config.Timing,
		life: life, end: end,
		reports:     make(chan Report, 1024),
		volumes:     map[string]*volume{},
		volumeNames: map[string]*volume{},
		subsystems:  map[string]*subsystem{},
		deadHosts:   map[string]bool{},
		stats:       Stats{Requests: map[string]int{}, Effects: map[string]int{}},
		gauges:      newGauges(),
		changed:     make(chan struct{}),
	}
}

// Run drives the background services until ctx ends, and returns once all work has stopped.
func (b *Backend) Run(ctx context.Context) error {
	defer b.stop()
	if err := os.MkdirAll(b.dir, 0o700); err != nil {
		return fmt.Errorf("create the folder for volumes: %w", err)
	}
	b.mu.Lock()
	b.every(func() time.Duration { return b.timing.Monitor }, b.monitor)
	b.every(func() time.Duration { return b.timing.Health }, b.sweepHealth)
	b.every(func() time.Duration { return b.timing.AgentWait / agentMissesAllowed }, b.probeAgents)
	b.every(func() time.Duration { return b.timing.BackupPass }, b.applyPolicies)
	b.unlock()
	for {
		select {
		case <-ctx.Done():
			return nil
		case report := <-b.reports:
			b.platform.Report(ctx, report)
		}
	}
}

func (b *Backend) stop() {
	b.mu.Lock()
	b.end()
	b.mu.Unlock()
	b.work.Wait()
}

// Timing returns the timing in force.
func (b *Backend) Timing() Timing {
	b.mu.Lock()
	defer b.unlock()
	return b.timing
}

// SetTiming changes the timing of the steps that start from now on.
func (b *Backend) SetTiming(timing Timing) {
	b.locked(func() { b.timing = timing })
}

func (b *Backend) locked(change func()) {
	b.mu.Lock()
	defer b.unlock()
	change()
}

// unlock gives up the lock. Judging the data plane here means that no outage is too brief to count.
func (b *Backend) unlock() {
	if b.touched {
		b.touched = false
		b.judgeDataPlane()
		close(b.changed)
		b.changed = make(chan struct{})
	}
	b.mu.Unlock()
}

// spawn starts background work, which runs with the lock held.
func (b *Backend) spawn(work func()) {
	if b.life.Err() == nil {
		delay := b.jitter()
		b.work.Go(func() {
			pause(b.life, delay)
			b.locked(work)
		})
	}
}

func (b *Backend) every(period func() time.Duration, work func()) {
	b.spawn(func() {
		for {
			b.sleep(max(period(), shortestCycle))
			work()
		}
	})
}

// unlocked lets background work block. If the backend stops meanwhile, the work ends here, as it
// would with the control plane's process.
func (b *Backend) unlocked(block func()) {
	b.unlock()
	block()
	b.mu.Lock()
	if b.life.Err() != nil {
		runtime.Goexit()
	}
}

func (b *Backend) sleep(duration time.Duration) {
	duration = max(duration, 0) + b.jitter()
	b.unlocked(func() { pause(b.life, duration) })
}

func (b *Backend) sleepUntil(deadline time.Time) { b.sleep(time.Until(deadline)) }

// await looks once in each monitor cycle until the condition holds.
func (b *Backend) await(condition func() bool) {
	for !condition() {
		b.sleep(b.cycle())
	}
}

func (b *Backend) cycle() time.Duration { return max(b.timing.Monitor, shortestCycle) }

// later runs the work of an accepted call after the lag, and tells it when its step should end.
func (b *Backend) later(step time.Duration, work func(deadline time.Time)) {
	lag, deadline := min(b.timing.Lag, step/2), time.Now().Add(step)
	b.spawn(func() {
		b.sleep(lag)
		work(deadline)
	})
}

func pause(ctx context.Context, duration time.Duration) {
	// Under synctest and the race detector, Go's runtime can crash when two goroutines select on timers that are already due.
	if duration <= 0 {
		return
	}
	timer := time.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-timer.C:
	}
}

// find returns the first match, or nil.
func find[T any](items []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return nil
}

func filter[T any](items []*T, keep func(*T) bool) []*T {
	var kept []*T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func without[T any](items []*T, item *T) []*T {
	return filter(items, func(other *T) bool { return other != item })
}
