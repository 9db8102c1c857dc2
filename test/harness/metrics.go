package harness

import (
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"
)

// MetricValues returns the values of a gauge's or a counter's series that have the given labels.
func MetricValues(t testing.TB, source prometheus.Gatherer, name string, having map[string]string) (values []float64) {
	t.Helper()
	families, err := source.Gather()
	require.NoError(t, err)
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			if family.GetName() == name && labels.SelectorFromValidatedSet(having).Matches(Labels(metric)) {
				values = append(values, metric.GetGauge().GetValue()+metric.GetCounter().GetValue())
			}
		}
	}
	return values
}

// Labels returns the labels of a series.
func Labels(metric *dto.Metric) labels.Set {
	set := labels.Set{}
	for _, label := range metric.GetLabel() {
		set[label.GetName()] = label.GetValue()
	}
	return set
}
