package topology

import (
	"cmp"
	"net/url"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/rebalance"
)

const (
	autoPlacement = "spec.volumeAutoPlacement."
	minInterval   = 100 * time.Millisecond
	// maxWeight keeps every score finite.
	maxWeight = 1e9
)

// Rebalancing is volumeAutoPlacement with its defaults filled in.
type Rebalancing struct {
	Enabled, DryRun                   bool
	Interval, ProbeInterval, CoolDown time.Duration
	Limits                            rebalance.Limits
	Backend, PrometheusURL            string
	Weights                           rebalance.Weights
}

// RebalancingOf reads the settings, which may be nil. An invalid value gives a problem and its default.
func RebalancingOf(settings *v1alpha1.VolumeAutoPlacement) (Rebalancing, Problems) {
	var p Problems
	spec := ptr.Deref(settings, v1alpha1.VolumeAutoPlacement{})
	r := Rebalancing{
		Enabled:       ptr.Deref(spec.Enabled, false),
		DryRun:        !ptr.Deref(spec.MigrationEnabled, true),
		Interval:      p.interval("evaluationInterval", spec.EvaluationInterval, time.Minute),
		ProbeInterval: p.ProbeInterval(spec.LatencyBenchmarkInterval),
		CoolDown:      time.Duration(p.atLeast(0, "defaultCoolDownSeconds", spec.DefaultCoolDownSeconds, 600)) * time.Second,
		Limits: rebalance.Limits{
			Threshold: float64(p.atLeast(0, "imbalanceThreshold", spec.ImbalanceThreshold, 80)),
			Gap:       float64(p.atLeast(0, "minHotColdDifferencePct", spec.MinHotColdDifferencePct, 20)),
			Volumes:   p.atLeast(1, "maxVolumeMigrationsPerCycle", spec.MaxVolumeMigrationsPerCycle, 10),
			Sources:   p.atLeast(1, "storageNodeCandidateCount", spec.StorageNodeCandidateCount, 3),
		},
		Backend:       cmp.Or(spec.MetricsBackend, v1alpha1.MetricsPrometheus),
		PrometheusURL: spec.PrometheusURL,
		Weights: rebalance.Weights{
			IOPS:      p.weight("iopsWeight", spec.IOPSWeight, 1),
			Megabytes: p.weight("throughputWeight", spec.ThroughputWeight, 0.1),
		},
	}
	if !r.Enabled {
		return r, p
	}
	if !ptr.Deref(spec.LatencyBenchmarkEnabled, false) {
		p.Addf(autoPlacement+"latencyBenchmarkEnabled",
			"is off, so no node's latency is measured and nothing is rebalanced; set it to true")
	}
	if r.Backend != v1alpha1.MetricsUniform && r.Weights == (rebalance.Weights{}) {
		p.Addf(autoPlacement+"iopsWeight", "is 0 and so is throughputWeight, which makes every volume look idle; raise one")
	}
	// The URL may hold a password, so it is not repeated.
	if r.Backend == v1alpha1.MetricsPrometheus && !isHTTPURL(r.PrometheusURL) {
		p.Addf(
			autoPlacement+"prometheusURL",
			"is missing or no http(s) URL; write it like http://prometheus.simplyblock.svc:9090, or choose another metricsBackend",
		)
	}
	return r, p
}

func isHTTPURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && slices.Contains([]string{"http", "https"}, u.Scheme)
}

// StaleAfter is the age at which a latency no longer counts. The minute is for the probe itself.
func (r Rebalancing) StaleAfter() time.Duration { return 3*r.ProbeInterval + time.Minute }

// ProbeInterval reads latencyBenchmarkInterval.
func (p *Problems) ProbeInterval(text string) time.Duration {
	return p.interval("latencyBenchmarkInterval", text, 5*time.Minute)
}

func (p *Problems) interval(field, text string, standard time.Duration) time.Duration {
	value, err := time.ParseDuration(cmp.Or(text, standard.String()))
	if err != nil || value < minInterval {
		p.Addf(autoPlacement+field, "%.64q is not a duration of %s or more; write it like 60s or 5m", text, minInterval)
		return standard
	}
	return value
}

func (p *Problems) atLeast(least int32, field string, value *int32, standard int32) int {
	n := ptr.Deref(value, standard)
	if n < least {
		p.Addf(autoPlacement+field, "is %d; set it to %d or more", n, least)
		return int(standard)
	}
	return int(n)
}

func (p *Problems) weight(field string, value *float64, standard float64) float64 {
	weight := ptr.Deref(value, standard)
	if weight < 0 || weight > maxWeight {
		p.Addf(autoPlacement+field, "is %g; set it between 0 and %g", weight, maxWeight)
		return standard
	}
	return weight
}
