package bench_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

const (
	volumesPerNode = 100
	peakTargetMiB  = 250
	// idleWindow holds two polls.
	idleWindow = time.Minute
)

// BenchmarkSize compares a cluster of 100 workers and 10,000 volumes with a small one.
func BenchmarkSize(b *testing.B) {
	var idleWithFew, restartOfSmall cost
	b.Run("4 nodes", func(b *testing.B) {
		r := startSized(b, 4)
		b.Run("idle, 40 volumes", func(b *testing.B) {
			r.spreadVolumes(b, 40, r.nodes)
			idleWithFew = r.idle(b)
		})
		b.Run("idle, 400 volumes", func(b *testing.B) {
			r.spreadVolumes(b, len(r.nodes)*volumesPerNode-40, r.nodes)
			atMost(b, "MB", r.idle(b).megabytes, 1.05*idleWithFew.megabytes) // The nodes' figures gain a few digits.
		})
		b.Run("restart", func(b *testing.B) { restartOfSmall = r.run(b, "StorageNodeOps", r.op(v1alpha1.ActionRestart, 0)) })
	})
	b.Run("100 nodes", func(b *testing.B) {
		r := startSized(b, 100)
		r.spreadVolumes(b, len(r.nodes)*volumesPerNode, r.nodes)
		b.Run("idle", func(b *testing.B) { atMost(b, "peak-MiB", r.idle(b).peakMiB, peakTargetMiB) })
		r.atBothSpeeds(b, func(b *testing.B, delayed bool) {
			b.Run("status", func(b *testing.B) { r.answer(b, 0, "100 nodes, 10000 volumes)", "status").within(b, 0, 2, delayed) })
			b.Run("plan upgrade", func(b *testing.B) {
				r.answer(b, 0, "worker-100.example.com", "plan", "upgrade").within(b, 0, 2, delayed)
			})
			b.Run("restart", func(b *testing.B) {
				c := r.run(b, "StorageNodeOps", r.op(v1alpha1.ActionRestart, 0))
				c.within(b, shutdown+restart, 2*restartOfSmall.seconds, delayed)
				atMost(b, "requests", c.requests, 2*restartOfSmall.requests)
				atMost(b, "writes", c.writes, 2*restartOfSmall.writes)
				atMost(b, "peak-MiB", c.peakMiB, peakTargetMiB)
			})
		})
	})
}

// startSized has volumes share subsystems, since a node has too few for a hundred.
func startSized(b *testing.B, nodes int32) *rig {
	return start(b, harness.Options{
		Sandbox:  sandbox.Options{Workers: int(nodes) + 1, Timing: ",monitor=1s,health=1s"},
		EditSet:  func(set *v1alpha1.StorageNodeSet) { set.Spec.MaxParallelNodeAdds = &nodes },
		EditPool: sharing(10),
	})
}

// idle measures a minute of a new process, which has not been through the bring-up. The minute begins between two polls.
func (r *rig) idle(b *testing.B) cost {
	r.WaitIdle()
	r.BudgetsAre(len(r.nodes))
	require.NoError(b, r.Sandbox.KillOperator())
	<-time.After(idleWindow * 3 / 4)
	c := r.measure(b, func() float64 {
		<-time.After(idleWindow)
		return idleWindow.Seconds()
	})
	_, requests := r.traffic.Counts()
	require.Equal(b, 2, requests["GET /clusters/*/storage-nodes/"], "polls")
	atMost(b, "requests", c.requests, 20)
	atMost(b, "writes", c.writes, 0)
	return c
}
