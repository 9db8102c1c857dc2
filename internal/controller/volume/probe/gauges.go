package probe

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

// series holds the UUIDs that label a measurement.
type series struct{ cluster, node string }

type gauges struct {
	p50, p99 *prometheus.GaugeVec
	shown    map[types.NamespacedName]sets.Set[series]
}

func newGauges() *gauges {
	gauge := func(percentile string) *prometheus.GaugeVec {
		return prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "simplyblock_node_fio_write_latency_" + percentile + "_ns",
			Help: "The " + percentile + " latency of 4 KiB writes in a storage node's latest probe.",
		}, []string{"cluster", "node"})
	}
	return &gauges{p50: gauge("p50"), p99: gauge("p99"), shown: map[types.NamespacedName]sets.Set[series]{}}
}

func registerGauges(registry prometheus.Registerer) (*gauges, error) {
	g := newGauges()
	return g, errors.Join(registry.Register(g.p50), registry.Register(g.p99))
}

// show replaces a cluster's series with those of its online nodes that have a measurement.
func (g *gauges) show(cluster types.NamespacedName, uuid string, nodes []v1alpha1.StorageNode) {
	current := sets.New[series]()
	for _, node := range nodes {
		if m := node.Status.LatencyMetrics; m != nil && m.MeasuredAt != nil && node.Status.Status == string(storage.NodeOnline) {
			current.Insert(series{uuid, m.NodeUUID})
			g.p50.WithLabelValues(uuid, m.NodeUUID).Set(float64(m.P50NS))
			g.p99.WithLabelValues(uuid, m.NodeUUID).Set(float64(m.P99NS))
		}
	}
	for old := range g.shown[cluster].Difference(current) {
		g.p50.DeleteLabelValues(old.cluster, old.node)
		g.p99.DeleteLabelValues(old.cluster, old.node)
	}
	g.shown[cluster] = current
}
