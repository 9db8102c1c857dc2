package bench_test

import (
	"fmt"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/harness"
)

func BenchmarkNodes(b *testing.B) {
	r := start(b, harness.Options{Volumes: 8})
	r.WaitIdle()
	b.Run("shut down", func(b *testing.B) {
		reportTime(b, r.run(b, "StorageNodeOps", harness.Op("shutdown", v1alpha1.ActionShutdown, r.nodes[0])), shutdown, shutdown+0.3)
	})
	b.Run("start", func(b *testing.B) {
		reportTime(b, r.run(b, "StorageNodeOps", harness.Op("start", v1alpha1.ActionRestart, r.nodes[0])), restart, restart+0.3)
	})
	r.WaitIdle()
	b.Run("five restarts", func(b *testing.B) {
		const count = 5
		const floor = count*(shutdown+restart) + (count-1)*(resync+settle)
		var ops []client.Object
		for i := range count {
			ops = append(ops, harness.Op(fmt.Sprint("restart-", i), v1alpha1.ActionRestart, r.nodes[i%len(r.nodes)]))
		}
		reportTime(b, r.run(b, "StorageNodeOps", ops...), floor, 1.1*floor)
	})
}
