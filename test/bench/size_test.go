package bench_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

const (
	volumesPerNode      = 100
	volumesPerSubsystem = 10
	peakTargetMiB       = 250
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
		r.stock(b, len(r.nodes)*volumesPerNode)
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
		EditPool: sharing(volumesPerSubsystem),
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

// stock spreads volumes over the nodes, each with a PV and a PVC that are copies of a provisioned pair. Provisioning so many
// would take a quarter of an hour.
func (r *rig) stock(b *testing.B, count int) {
	model := r.AddVolume("model", harness.VolumeOptions{StorageNode: r.nodes[0].Status.UUID, NoPod: true})
	modelPV, modelPVC := &corev1.PersistentVolume{}, &corev1.PersistentVolumeClaim{ObjectMeta: harness.Meta(model.Name)}
	modelPV.Name = model.PV
	r.Get(modelPV)
	r.Get(modelPVC)
	type request struct {
		Name       string `json:"name"`
		Size       string `json:"size"`
		Node       string `json:"host_id"`
		PVC        string `json:"pvc_name"`
		Namespaced bool   `json:"namespaced"`
		Slots      int    `json:"max_namespace_per_subsys"`
	}
	add := func(ctx context.Context, name, node string) error {
		location, err := r.TryREST(http.MethodPost, "/clusters/"+model.ClusterID+"/storage-pools/"+model.Pool+"/volumes/",
			request{name, "256MiB", node, sandbox.Namespace + "/" + name, true, volumesPerSubsystem}, nil)
		if err != nil {
			return err
		}
		pvc := &corev1.PersistentVolumeClaim{ObjectMeta: harness.Meta(name), Spec: *modelPVC.Spec.DeepCopy()}
		pvc.Annotations, pvc.Spec.VolumeName = maps.Clone(modelPVC.Annotations), name
		pv := &corev1.PersistentVolume{Spec: *modelPV.Spec.DeepCopy()}
		pv.Name, pv.Spec.CSI.VolumeHandle = name, model.ClusterID+":"+model.Pool+":"+path.Base(location)
		pv.Spec.ClaimRef = &corev1.ObjectReference{Namespace: pvc.Namespace, Name: name}
		delete(pvc.Annotations, "pv.kubernetes.io/bind-completed")
		return cmp.Or(r.Client.Create(ctx, pv), r.Client.Create(ctx, pvc))
	}
	group, ctx := errgroup.WithContext(b.Context())
	group.SetLimit(8)
	for i := 1; i < count; i++ {
		group.Go(func() error { return add(ctx, fmt.Sprint("stock-", i), r.nodes[i%len(r.nodes)].Status.UUID) })
	}
	require.NoError(b, group.Wait())
	const bindingTakes = 10 * time.Minute
	require.Eventually(b, func() bool {
		var pvcs corev1.PersistentVolumeClaimList
		return r.Client.List(b.Context(), &pvcs) == nil &&
			!slices.ContainsFunc(pvcs.Items, func(pvc corev1.PersistentVolumeClaim) bool { return pvc.Status.Phase != corev1.ClaimBound })
	}, bindingTakes, 5*time.Second)
}
