// Package bench_test sets what Ballast's work takes beside the floor: the backend's own time.
// docs/evidence.md has the method.
package bench_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// The backend's times, and the operator's settle time, in seconds.
const (
	shutdown, restart, resync, migration, settle = 1, 2, 1, 1, 1
	removal                                      = 0.4
)

// timing leaves the operator its production interval for an idle cluster.
var timing = fmt.Sprintf("shutdown=%ds,restart=%ds,sync=%ds,migration=%ds,settle=%ds,remove=%vs,idle=30s",
	shutdown, restart, resync, migration, settle, removal)

// rig is a sandbox whose operator's requests are counted.
type rig struct {
	*harness.Env

	traffic harness.Traffic
	nodes   []v1alpha1.StorageNode
}

func start(b *testing.B, options harness.Options) *rig {
	r := &rig{}
	options.Example, options.Sandbox.Timing = true, timing+options.Sandbox.Timing
	options.Sandbox = r.traffic.Watch(options.Sandbox)
	r.Env = harness.Start(b, options)
	r.nodes = r.StorageNodes()
	return r
}

// run returns the seconds from the first request's creation until a watch shows that all have ended well.
func (r *rig) run(b *testing.B, kind string, requests ...client.Object) float64 {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind + "List"))
	watcher, err := r.Client.Watch(b.Context(), list, client.InNamespace(sandbox.Namespace))
	require.NoError(b, err)
	defer watcher.Stop()
	open := map[string]bool{}
	for _, request := range requests {
		open[request.GetName()] = true
	}
	r.traffic.Reset()
	started, deadline := time.Now(), time.After(harness.Timeout)
	r.Create(requests...)
	for len(open) > 0 {
		select {
		case event := <-watcher.ResultChan():
			request, ok := event.Object.(*unstructured.Unstructured)
			require.True(b, ok, "the watch ended")
			phase, _, _ := unstructured.NestedString(request.Object, "status", "phase")
			require.NotEqual(b, "Failed", phase, "%v", request.Object["status"])
			if phase == "Succeeded" || phase == "Completed" {
				delete(open, request.GetName())
			}
		case <-deadline:
			b.Fatalf("%v did not end", open)
		}
	}
	return time.Since(started).Seconds()
}

// report prints a figure beside its target, and fails the benchmark if it is above.
func report(b *testing.B, unit string, reached, target float64) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(reached, unit)
	b.ReportMetric(target, "target-"+unit)
	if reached > target {
		b.Errorf("%.2f %s, and the target is %.2f", reached, unit, target)
	}
}

func reportTime(b *testing.B, seconds, floor, target float64) {
	b.ReportMetric(floor, "floor-s")
	report(b, "s", seconds, target)
}
