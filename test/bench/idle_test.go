package bench_test

import (
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

const volumesPerNode = 50

// liveHeap is what a line of the collector's trace says has survived.
var liveHeap = regexp.MustCompile(`->(\d+) MB,`)

func BenchmarkIdle(b *testing.B) {
	requestsAtATenth := 20.0
	b.Run("10 nodes", func(b *testing.B) { requestsAtATenth = idle(b, 10, 20) })
	b.Run("100 nodes", func(b *testing.B) { idle(b, 100, min(requestsAtATenth, 20)) })
}

// idle counts for one minute, and returns the requests to the backend.
func idle(b *testing.B, nodes int, requestTarget float64) float64 {
	r := start(b, harness.Options{
		Sandbox: sandbox.Options{Workers: nodes + 1, Timing: ",monitor=1s,health=1s", OperatorEnv: []string{"GODEBUG=gctrace=1"}},
		EditSet: func(set *v1alpha1.StorageNodeSet) { set.Spec.MaxParallelNodeAdds = new(int32(nodes)) },
	})
	r.addVolumes(b, nodes*volumesPerNode, func(i int) harness.VolumeOptions {
		return harness.VolumeOptions{StorageNode: r.nodes[i%nodes].Status.UUID, NoPod: true}
	})
	r.WaitIdle()
	r.BudgetsAre(nodes)
	// A new process has not been through the bring-up. The first window takes in its start, and puts
	// the second one between two reads.
	require.NoError(b, r.Sandbox.KillOperator())
	for _, window := range []time.Duration{45 * time.Second, time.Minute} {
		r.traffic.Reset()
		<-time.After(window)
	}
	writes, requests := r.traffic.Counts()
	require.Equal(b, 2, requests["GET /clusters/*/storage-nodes/"], "readings")
	collections := liveHeap.FindAllStringSubmatch(r.OperatorLog(), -1)
	b.Logf("writes: %v\nrequests: %v\nlive heap: %s MiB", writes, requests, collections[len(collections)-1][1])
	report(b, "requests", float64(requests.Total()), requestTarget)
	report(b, "writes", float64(writes.Total()), 0)
	report(b, "peak-MiB", peakMiB(b, r.Sandbox.OperatorPID()), 200)
	return float64(requests.Total())
}
