package backupchain

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// PerCluster holds a Guarded value for each cluster UUID, so that a slow cluster never waits on another's lock.
// The zero value is ready to use.
type PerCluster[T any] struct {
	mu       sync.Mutex
	clusters map[string]*Guarded[T]
}

// For returns the cluster's value, which starts as the zero T.
func (p *PerCluster[T]) For(clusterUUID string) *Guarded[T] {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.clusters == nil {
		p.clusters = map[string]*Guarded[T]{}
	}
	if p.clusters[clusterUUID] == nil {
		p.clusters[clusterUUID] = &Guarded[T]{lock: semaphore.NewWeighted(1)}
	}
	return p.clusters[clusterUUID]
}

// Guarded is a value with a lock that may be held across network calls. Unlike with a sync.Mutex, a caller stops
// waiting for it when its context ends.
type Guarded[T any] struct {
	Value T

	lock *semaphore.Weighted
}

// Lock takes the lock, or returns the context's error.
func (g *Guarded[T]) Lock(ctx context.Context) error { return g.lock.Acquire(ctx, 1) }

// Unlock releases the lock.
func (g *Guarded[T]) Unlock() { g.lock.Release(1) }
