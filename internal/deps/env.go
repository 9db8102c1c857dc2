// Package deps holds what every controller and webhook is given: clients, the observer and the configured waits.
package deps

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/status"
)

// Env is the set of dependencies that the operator builds once and shares.
type Env struct {
	// Client reads from the cache, except for Secrets. A Get of one of Ballast's kinds, or of a Job, shows what this client has written.
	// That spares a busy controller conflicts and repeats, but others' writes can still be missing.
	Client client.Client
	// Live reads from the API server, for decisions that a stale cache must not make.
	Live     client.Reader
	Events   status.Events
	Observer *observer.Observer
	Timing   Timing
	// Namespace is the operator's own.
	Namespace string
	// LatencyP99 judges nodes by the 99th percentile of their latency instead of the median.
	LatencyP99 bool
}

// StatusConfig returns what status.NewWriter needs.
func (e Env) StatusConfig() status.Config {
	return status.Config{Client: e.Client, Events: e.Events, Retry: e.Timing.Retry}
}
