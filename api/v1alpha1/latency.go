package v1alpha1

// Deviation returns how far the latest probe is above the baseline, in percent, at the median or
// the 99th percentile. It is false without both measurements.
func (m *LatencyMetrics) Deviation(p99 bool) (float64, bool) {
	if m == nil || m.MeasuredAt == nil {
		return 0, false
	}
	baseline, current := m.BaselineP50NS, m.P50NS
	if p99 {
		baseline, current = m.BaselineP99NS, m.P99NS
	}
	if baseline <= 0 || current <= 0 {
		return 0, false
	}
	return max(100*float64(current-baseline)/float64(baseline), 0), true
}
