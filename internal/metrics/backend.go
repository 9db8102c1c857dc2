package metrics

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/ballast-storage/ballast/internal/simplyblock"
)

var (
	backendCalls = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "ballast_backend_requests_total", Help: "Calls to the control plane, by HTTP status, or none if no whole answer came.",
	}, []string{"method", "route", "code"})
	backendTime = promauto.With(metrics.Registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "ballast_backend_request_duration_seconds", Help: "How long calls to the control plane took.",
		Buckets: []float64{.01, .03, .1, .3, 1, 3, 10, 30},
	}, []string{"method", "route"})
)

// CountCall records a call to the control plane.
func CountCall(call simplyblock.Outcome) {
	code := "none"
	if call.Status != 0 {
		code = strconv.Itoa(call.Status)
	}
	backendCalls.WithLabelValues(call.Method, call.Route, code).Inc()
	backendTime.WithLabelValues(call.Method, call.Route).Observe(call.Took.Seconds())
}
