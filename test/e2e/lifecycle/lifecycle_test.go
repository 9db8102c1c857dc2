//go:build e2e

// Package lifecycle_test takes one cluster through its main jobs in a row, each on what the last left.
package lifecycle_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestAClusterShrinksRestartsGrowsAndIsBackedUp(t *testing.T) {
	env := harness.Start(t, harness.Options{
		Example: true, Sandbox: sandbox.Options{Workers: 6},
		EditSet: func(set *v1alpha1.StorageNodeSet) { set.Spec.WorkerNodes = set.Spec.WorkerNodes[:4] },
	})
	consumers, volumes := harness.Worker(6), make([]harness.Volume, 10)
	content := func(i int) []byte { return harness.Pattern(100+i, 256<<10) }
	for i := range volumes {
		volumes[i] = env.AddVolume(fmt.Sprint("db-", i), harness.VolumeOptions{Worker: consumers})
		env.Write(volumes[i], 0, content(i))
	}
	requireData := func(after string) {
		env.WaitIdle()
		for i, volume := range volumes {
			env.RequireData(volume, content(i))
		}
		t.Logf("after %s, all %d volumes hold their data", after, len(volumes))
	}
	restart := func(name string) {
		for _, volume := range volumes {
			pod := &corev1.Pod{ObjectMeta: harness.Meta(volume.Name)}
			env.Delete(pod)
			env.WaitGone(pod)
		}
		op := harness.ClusterOp(name, v1alpha1.ClusterRestart)
		env.Create(op)
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		for _, volume := range volumes {
			env.AddPod(volume.Name, volume, consumers)
		}
		env.WaitForPaths()
	}

	env.Run(harness.Op("retire", v1alpha1.ActionRemove, env.StorageNodes()[2]))
	requireData("the removal")
	restart("after-removal")
	requireData("the restart")

	set := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet)}
	env.Edit(set, func() {
		set.Spec.WorkerNodes, set.Spec.Expand = append(set.Spec.WorkerNodes, harness.Worker(5)), new(true)
	})
	env.WaitFor(set, func() bool { return set.Status.OnlineNodes == 4 })
	restart("after-expansion")
	requireData("the expansion and another restart")

	require.NoError(t, env.Backend.AddOldBackups(volumes[0].ClusterID, 700))
	env.BackUpAtOnce(volumes)
	t.Log("each of the backups made at once restores its own volume's data")
	assert.Zero(t, env.Backend.Stats().IOErrors)
}
