// Package deps holds what every controller and webhook is given: clients, the observer and the configured waits.
package deps

import (
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/requester"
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
	// Notary notes who asked. Client does so by itself for the requests that it creates.
	Notary *requester.Notary
	Timing Timing
	// Namespace is the operator's own.
	Namespace string
	// PullSecrets go into every pod that runs Ballast's own images.
	PullSecrets []corev1.LocalObjectReference
	// LatencyP99 judges nodes by the 99th percentile of their latency instead of the median.
	LatencyP99 bool
}

// StatusConfig returns what status.NewWriter needs.
func (e Env) StatusConfig() status.Config {
	return status.Config{Client: e.Client, Events: e.Events, Retry: e.Timing.Retry}
}

// Claimant returns a holder's side of a cluster's safety budget. progress is where the holder's status stores its claim.
func (e Env) Claimant(cluster *v1alpha1.StorageCluster, holder v1alpha1.Holder, progress *v1alpha1.Progress) disruption.Claimant {
	return disruption.Claimant{Cache: e.Client, Live: e.Live, Sync: e.Timing.Sync(), Cluster: cluster, Holder: holder, Progress: progress}
}
