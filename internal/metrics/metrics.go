// Package metrics exports the state of the budget, drains, operations and migrations. It reads the
// cache at each scrape, so no series outlives its object and a new leader needs no history.
package metrics

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

const (
	// LabelNamespace is not called namespace, which Prometheus keeps for that of the scraped pod.
	LabelNamespace = "resource_namespace"

	// cacheTimeout bounds a scrape that comes before the cache is filled.
	cacheTimeout = 5 * time.Second
)

var leader = promauto.With(metrics.Registry).
	NewGauge(prometheus.GaugeOpts{Name: "ballast_leader", Help: "1 on the replica that is at work, 0 on a standby."})

// SetupWithManager has the metrics exported once this replica leads, so that sums count nothing twice.
func SetupWithManager(m ctrl.Manager, registry prometheus.Registerer) error {
	return m.Add(manager.RunnableFunc(func(context.Context) error {
		leader.Set(1)
		return registry.Register(collector{m.GetClient()})
	}))
}

type collector struct{ cache client.Reader }

// Describe sends nothing, which spares the registry a scrape before the cache is filled.
func (collector) Describe(chan<- *prometheus.Desc) {}

// Collect fails the whole scrape if it cannot read, since missing series would end alerts.
func (c collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), cacheTimeout)
	defer cancel()
	s := scrape{cache: c.cache, out: out, now: time.Now()}
	if err := errors.Join(s.clusters(ctx), s.operations(ctx), s.workers(ctx), s.nodes(ctx), s.resources(ctx)); err != nil {
		out <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
	}
}

// scrape is one collection of metrics from the cache. The objects are the cache's own.
type scrape struct {
	cache client.Reader
	out   chan<- prometheus.Metric
	now   time.Time
}

func (s scrape) list(ctx context.Context, list client.ObjectList) error {
	return s.cache.List(ctx, list, client.UnsafeDisableDeepCopy)
}

func (s scrape) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s.out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func (s scrape) since(t time.Time) float64 { return max(s.now.Sub(t).Seconds(), 0) }

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("ballast_"+name, help, labels, nil)
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
