package rebalance

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// As in simplyblock's operator, the label cluster is a name on counters and a UUID on gauges.
var (
	evaluations   = counter("evaluation_total", "Cycles, by result.", "cluster", "result")
	migrations    = counter("migrations_total", "VolumeMigrations created.", "cluster", "source_node", "target_node")
	pinsBlocked   = counter("pinned_blocked_total", "Cycles that left a node hot with a busy pinned volume on it.", "cluster")
	nodeDeviation = gauge("node_latency_deviation_pct", "A node's latency above its baseline.", "cluster", "node")
	maxDeviation  = gauge("max_latency_deviation_pct", "The hottest node's latency above its baseline.", "cluster")
	coolingDown   = gauge("cooldown_volumes", "Volumes that stay where they are after a migration.", "cluster")

	// gauged maps a StorageCluster's key to the UUID on its gauges, which cannot be read from a deleted cluster.
	gauged sync.Map
)

const metricPrefix = "simplyblock_rebalancer_"

func counter(name, help string, labels ...string) *prometheus.CounterVec {
	return promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{Name: metricPrefix + name, Help: help}, labels)
}

func gauge(name, help string, labels ...string) *prometheus.GaugeVec {
	return promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{Name: metricPrefix + name, Help: help}, labels)
}

func forgetGauges(cluster client.ObjectKey) {
	value, _ := gauged.LoadAndDelete(cluster)
	if uuid, ok := value.(string); ok {
		for _, vector := range []*prometheus.GaugeVec{nodeDeviation, maxDeviation, coolingDown} {
			vector.DeletePartialMatch(prometheus.Labels{"cluster": uuid})
		}
	}
}

func (v verdict) result() string {
	switch {
	case v.failed:
		return "error"
	case v.outcome == v1alpha1.CycleMigrating:
		return "migrated"
	case v.outcome == v1alpha1.CycleDryRun:
		return "dry_run"
	}
	return "skipped"
}

// export counts a cycle and replaces the gauges, so that what was not measured has no value.
func (s *clusterScope) export(v verdict) {
	key, uuid := client.ObjectKeyFromObject(s.cluster), s.cluster.Status.UUID
	evaluations.WithLabelValues(key.Name, v.result()).Inc()
	if blocked := pinsBlocked.WithLabelValues(key.Name); v.plan.PinsBlock {
		blocked.Inc()
	}
	forgetGauges(key)
	gauged.Store(key, uuid)
	for _, node := range v.nodes {
		nodeDeviation.WithLabelValues(uuid, node.NodeUUID).Set(node.LatencyDeviationPct)
	}
	if len(v.nodes) > 0 {
		maxDeviation.WithLabelValues(uuid).Set(s.status.MaxDeviationPct)
	}
	if v.state != nil {
		cooling, count := s.cooling(v), 0.0
		for _, volume := range v.state.Volumes {
			if cooling[volume.NQN] {
				count++
			}
		}
		coolingDown.WithLabelValues(uuid).Set(count)
	}
}
