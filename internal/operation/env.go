// Package operation holds what all controllers share: their surroundings, standard conditions,
// and the discipline of recording a call before sending it.
package operation

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/observer"
)

// Env is a controller's view of the world.
type Env struct {
	// Client reads from the cache, except for Secrets.
	Client client.Client
	// Recent is Client, but a Get shows what was written through it. That spares a busy controller
	// its conflicts and repeats. It is no proof against others' writes.
	Recent client.Client
	// Live reads from the API server, for decisions that a stale cache must not make.
	Live     client.Reader
	Events   Events
	Observer *observer.Observer
	Timing   Timing
	// Namespace is the operator's own.
	Namespace string
	// LatencyP99 judges nodes by the 99th percentile of their latency instead of the median.
	LatencyP99 bool
}

// Timing holds the waits that flags can change.
type Timing struct {
	// Settle is how long a node must look in sync before it counts as such.
	Settle time.Duration
	// MinUptime is how long the backend lets a node run before it starts to resync it.
	MinUptime time.Duration
	// Retry is the pause before a refused or dropped request is sent again.
	Retry time.Duration
	// IdlePoll is the pause between readings of a cluster where nothing is awaited.
	IdlePoll time.Duration
	// DrainLapse is the silence after which eviction attempts no longer ask for a worker.
	DrainLapse time.Duration
	// ReviewLifetime is the age at which a StorageReview is deleted.
	ReviewLifetime time.Duration
	// Stall is how long a wait may last before it raises Stalled.
	Stall time.Duration
}
