package bench_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/harness"
)

const finishedRequests = 2000

// BenchmarkAge compares the processor time of one restart before and after many requests have finished.
func BenchmarkAge(b *testing.B) {
	r := start(b, harness.Options{Volumes: 8})
	medianRestart := func(b *testing.B) cost {
		var costs []cost
		for range samples {
			costs = append(costs, r.run(b, "StorageNodeOps", r.op(v1alpha1.ActionRestart, 0)))
		}
		return median(b, costs, func(c cost) float64 { return c.cpuSeconds })
	}
	var young cost
	b.Run("none finished", func(b *testing.B) { young = medianRestart(b) })
	r.addFinished(b)
	b.Run(
		fmt.Sprint(finishedRequests, " finished"),
		func(b *testing.B) { atMost(b, "cpu-s", medianRestart(b).cpuSeconds, 1.4*young.cpuSeconds) },
	)
}

// addFinished copies an operation that has succeeded. The operator is away meanwhile, or it would run the copies.
func (r *rig) addFinished(b *testing.B) {
	model := r.op(v1alpha1.ActionResume, 0)
	r.Run(model)
	require.NoError(b, r.Sandbox.StopOperator())
	group, ctx := errgroup.WithContext(b.Context())
	group.SetLimit(16)
	for range finishedRequests {
		op := r.op(v1alpha1.ActionResume, 0)
		group.Go(func() error {
			if err := r.Client.Create(ctx, op); err != nil {
				return err
			}
			op.Status = model.Status
			return r.Client.Status().Update(ctx, op)
		})
	}
	require.NoError(b, group.Wait())
	require.NoError(b, r.Sandbox.StartOperator())
	require.NoError(b, r.Sandbox.WaitForOperator(b.Context()))
}
