package backend

import (
	"crypto/subtle"
	"net/http"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// MetricsPath serves the gauges of API v1, to a cluster's id and secret as Basic credentials.
const MetricsPath = "/api/v1/cluster/metrics"

// gauges are never reset, so a deleted volume keeps its last value, as in the real exporter.
type gauges struct {
	handler                              http.Handler
	reads, writes, readBytes, writeBytes *prometheus.GaugeVec
}

func newGauges() gauges {
	registry := prometheus.NewRegistry()
	gauge := func(name string) *prometheus.GaugeVec {
		labels := []string{"cluster", "cluster_name", "pool", "lvol", "lvol_name", "pvc_name"}
		vector := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: name}, labels)
		registry.MustRegister(vector)
		return vector
	}
	return gauges{
		handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		reads:   gauge("lvol_read_io_ps"), readBytes: gauge("lvol_read_bytes_ps"),
		writes: gauge("lvol_write_io_ps"), writeBytes: gauge("lvol_write_bytes_ps"),
	}
}

func (g gauges) sample(v *volume) {
	labels := []string{v.pool.cluster.id, v.pool.cluster.ClusterName, v.pool.Name, v.id, v.name, v.pvcName}
	reads, writes := v.rates()
	g.reads.WithLabelValues(labels...).Set(float64(reads))
	g.writes.WithLabelValues(labels...).Set(float64(writes))
	g.readBytes.WithLabelValues(labels...).Set(float64(reads * ioSize))
	g.writeBytes.WithLabelValues(labels...).Set(float64(writes * ioSize))
}

func (b *Backend) serveMetrics(w http.ResponseWriter, r *http.Request) {
	id, secret, _ := r.BasicAuth()
	var inForce faults
	var allowed bool
	b.locked(func() {
		b.stats.Requests[r.Method+" "+MetricsPath]++
		inForce = b.faults
		allowed = slices.ContainsFunc(b.clusters, func(c *cluster) bool {
			return c.id == id && subtle.ConstantTimeCompare([]byte(secret), []byte(c.secret)) == 1
		})
		for _, v := range b.volumes {
			b.gauges.sample(v)
		}
	})
	if inForce.unreachable {
		panic(http.ErrAbortHandler)
	}
	pause(r.Context(), inForce.slow)
	if !allowed {
		refuse(http.StatusUnauthorized, "Not authenticated").write(w, r)
		return
	}
	b.gauges.handler.ServeHTTP(w, r)
}
