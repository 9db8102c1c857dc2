package volume_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

// sumQuery matches the one kind of query that the stand-in for Prometheus answers.
var sumQuery = regexp.MustCompile(`^max by \(lvol\) \((\w+)\{cluster="(.+)"\}\) \+ max by \(lvol\) \((\w+)\{cluster="(.+)"\}\)$`)

// servePrometheus starts a stand-in that scrapes the backend for each query, and returns its URL.
func servePrometheus(t *testing.T, env *sim.Env) string {
	t.Helper()
	var cluster struct{ ID, Secret string }
	env.REST(http.MethodGet, "/clusters/"+env.Cluster().Status.UUID+"/", nil, &cluster)
	return env.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := sumQuery.FindStringSubmatch(r.FormValue("query"))
		if !assert.NotNil(t, query, "an unknown query: %s", r.FormValue("query")) {
			return
		}
		scrape, reply := httptest.NewRequestWithContext(r.Context(), http.MethodGet, backend.MetricsPath, nil), httptest.NewRecorder()
		scrape.SetBasicAuth(cluster.ID, cluster.Secret)
		env.Backend.Handler().ServeHTTP(reply, scrape)
		parser := expfmt.NewTextParser(model.UTF8Validation)
		families, err := parser.TextToMetricFamilies(reply.Body)
		assert.NoError(t, err)
		left, right := byVolume(families[query[1]], query[2]), byVolume(families[query[3]], query[4])
		sums := model.Vector{}
		for volume, value := range left {
			if other, found := right[volume]; found {
				sums = append(sums, &model.Sample{Metric: model.Metric{"lvol": model.LabelValue(volume)}, Value: model.SampleValue(value + other)})
			}
		}
		result, err := json.Marshal(sums)
		assert.NoError(t, err)
		fmt.Fprintf(w, `{"status": "success", "data": {"resultType": "vector", "result": %s}}`, result)
	}))
}

func byVolume(family *dto.MetricFamily, cluster string) map[string]float64 {
	values := map[string]float64{}
	for _, metric := range family.GetMetric() {
		if labels := harness.Labels(metric); labels["cluster"] == cluster {
			values[labels["lvol"]] = metric.GetGauge().GetValue()
		}
	}
	return values
}
