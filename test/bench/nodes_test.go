package bench_test

import (
	"fmt"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/harness"
)

const restartRequests = 80

func BenchmarkNodes(b *testing.B) {
	r := start(b, harness.Options{Volumes: 8})
	r.spreadVolumes(b, usualVolumes-8, r.nodes)
	r.atBothSpeeds(b, func(b *testing.B, delayed bool) {
		var starts []cost
		b.Run("shut down", func(b *testing.B) {
			var stops []cost
			for range samples {
				stops = append(stops, r.run(b, "StorageNodeOps", r.op(v1alpha1.ActionShutdown, 0)))
				starts = append(starts, r.run(b, "StorageNodeOps", r.op(v1alpha1.ActionRestart, 0)))
			}
			c := median(b, stops, cost.time)
			c.within(b, shutdown, shutdown+0.3, delayed)
			atMost(b, "MB", c.megabytes, 0.4)
		})
		b.Run("start", func(b *testing.B) {
			if len(starts) == 0 {
				b.Skip("the starts are measured between the shutdowns")
			}
			median(b, starts, cost.time).within(b, restart, restart+0.3, delayed)
		})
		b.Run("restart", func(b *testing.B) {
			c := r.run(b, "StorageNodeOps", r.op(v1alpha1.ActionRestart, 1))
			c.within(b, shutdown+restart, shutdown+restart+0.5, delayed)
			atMost(b, "requests", c.requests, restartRequests)
		})
		b.Run("five restarts", func(b *testing.B) {
			const count = 5
			const floor = count*(shutdown+restart) + (count-1)*(resync+settle)
			var ops []client.Object
			for i := range count {
				ops = append(ops, r.op(v1alpha1.ActionRestart, i%len(r.nodes)))
			}
			r.run(b, "StorageNodeOps", ops...).within(b, floor, 1.1*floor, delayed)
		})
	})
}

// op returns an operation on one of the nodes, under a new name.
func (r *rig) op(action v1alpha1.NodeAction, node int) *v1alpha1.StorageNodeOps {
	r.named++
	return harness.Op(fmt.Sprint(action, "-", r.named), action, r.nodes[node])
}
