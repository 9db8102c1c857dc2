package bench_test

import (
	"cmp"
	"slices"
	"testing"
)

// cost is what a piece of work took of the operator.
type cost struct {
	seconds float64
	// requests and megabytes are those read from the backend, and writes those to the API server.
	requests, megabytes, writes float64
	cpuSeconds, peakMiB         float64
}

// measure prints the cost of work, which returns its own time. The log has the counts by kind.
func (r *rig) measure(b *testing.B, work func() float64) cost {
	operator := r.Sandbox.OperatorPID()
	r.traffic.Reset()
	sandboxBefore, operatorBefore := cpuSeconds(b), runSeconds(b, operator)
	c := cost{seconds: work()}
	writes, requests := r.traffic.Counts()
	c.requests, c.megabytes, c.writes = float64(requests.Total()), float64(r.traffic.BytesRead())/1e6, float64(writes.Total())
	c.cpuSeconds, c.peakMiB = runSeconds(b, operator)-operatorBefore, peakMiB(b, operator)
	b.Logf("%+v\nprocessor seconds: %s\nwrites: %v\nrequests: %v", c, cpuSeconds(b).since(sandboxBefore), writes, requests)
	c.report(b)
	return c
}

func (c cost) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(c.seconds, "s")
	b.ReportMetric(c.requests, "requests")
	b.ReportMetric(c.megabytes, "MB")
	b.ReportMetric(c.writes, "writes")
	b.ReportMetric(c.cpuSeconds, "cpu-s")
	b.ReportMetric(c.peakMiB, "peak-MiB")
}

// samples is how often a row is measured whose target is closer than two runs are to each other.
const samples = 5

func (c cost) time() float64 { return c.seconds }

// median prints and returns the middle one of the costs.
func median(b *testing.B, costs []cost, by func(cost) float64) cost {
	slices.SortFunc(costs, func(x, y cost) int { return cmp.Compare(by(x), by(y)) })
	costs[len(costs)/2].report(b)
	return costs[len(costs)/2]
}

// atMost prints a target beside its figure, and fails the benchmark if that is above it.
func atMost(b *testing.B, unit string, reached, target float64) {
	b.ReportMetric(reached, unit)
	b.ReportMetric(target, "target-"+unit)
	if reached > target {
		b.Errorf("%.3f %s, and the target is %.3f", reached, unit, target)
	}
}

// within prints the floor, and holds the time to its target. No target is set for a backend with delays.
func (c cost) within(b *testing.B, floor, target float64, delayed bool) {
	b.ReportMetric(floor, "floor-s")
	if !delayed {
		atMost(b, "s", c.seconds, target)
	}
}
