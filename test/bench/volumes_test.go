package bench_test

import (
	"fmt"
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/harness"
)

const subsystems = 50

// The bytes that simplyblock's operator reads for the same work.
const moveMegabytes, removalMegabytes = 0.53, 53

func BenchmarkMove(b *testing.B) {
	r := start(b, harness.Options{})
	r.spreadVolumes(b, usualVolumes-2, r.nodes)
	unmounted := r.AddVolume("unmounted", harness.VolumeOptions{StorageNode: r.nodes[0].Status.UUID, NoPod: true})
	mounted := r.AddVolume("mounted", harness.VolumeOptions{StorageNode: r.nodes[0].Status.UUID, Worker: harness.Worker(5)})
	moves := 0
	r.atBothSpeeds(b, func(b *testing.B, delayed bool) {
		moves++
		target := r.nodes[moves].Status.UUID
		move := func(volume harness.Volume, added float64) {
			b.Run(volume.Name, func(b *testing.B) {
				c := r.run(b, "VolumeMigration", harness.Migration(fmt.Sprint(volume.Name, "-", moves), volume, target))
				c.within(b, migration, migration+added, delayed)
				atMost(b, "MB", c.megabytes, moveMegabytes)
			})
		}
		move(unmounted, 0.5)
		move(mounted, 0.5)
	})
}

func BenchmarkRemove(b *testing.B) {
	floor := math.Ceil(subsystems/float64(v1alpha1.DefaultMaxConcurrentMigrationsPerNode))*migration + removal
	for _, row := range []struct {
		name             string
		mounted, delayed bool
	}{{"50 unmounted", false, false}, {"50 mounted", true, false}, {"50 mounted, delayed", true, true}} {
		b.Run(row.name, func(b *testing.B) {
			c := start(b, harness.Options{}).fillAndRemove(b, subsystems, row.mounted, row.delayed)
			c.within(b, floor, max(1.5*floor, floor+2), row.delayed)
			atMost(b, "MB", c.megabytes, removalMegabytes)
			if !row.delayed {
				atMost(b, "writes", c.writes, 8*subsystems)
			}
		})
	}
	// The processor bounds this one, not the backend.
	b.Run("50 mounted, limits lifted", func(b *testing.B) {
		c := start(b, harness.Options{EditCluster: func(cluster *v1alpha1.StorageCluster) {
			cluster.Spec.VolumeMigrationSettings = &v1alpha1.VolumeMigrationSettings{
				MaxConcurrent: new(int32(subsystems)), MaxConcurrentPerNode: new(int32(subsystems)),
			}
		}}).fillAndRemove(b, subsystems, true, false)
		c.within(b, migration+removal, 8, false)
		atMost(b, "MB", c.megabytes, removalMegabytes)
		atMost(b, "writes", c.writes, 8*subsystems)
	})
	b.Run("500 unmounted in 50 subsystems", func(b *testing.B) {
		start(b, harness.Options{EditPool: sharing(10)}).fillAndRemove(b, 10*subsystems, false, false).within(b, floor, 2*floor, false)
	})
}

// sharing has that many volumes share each subsystem.
func sharing(volumes int) func(*v1alpha1.StoragePool) {
	return func(pool *v1alpha1.StoragePool) {
		pool.Spec.StorageClassParameters = &v1alpha1.StorageClassParameters{MaxNamespacePerSubsys: strconv.Itoa(volumes)}
	}
}

// fillAndRemove puts the volumes on one node, gives the others the rest of the usual number, and measures that node's removal.
func (r *rig) fillAndRemove(b *testing.B, volumes int, mounted, delayed bool) cost {
	r.addVolumes(b, volumes, func(i int) harness.VolumeOptions {
		return harness.VolumeOptions{StorageNode: r.nodes[0].Status.UUID, Worker: harness.Worker(i%5 + 1), NoPod: !mounted}
	})
	r.spreadVolumes(b, usualVolumes-subsystems, r.nodes[1:])
	r.WaitForPaths()
	r.awaitCounts()
	r.delay.on.Store(delayed)
	c := r.run(b, "StorageNodeOps", r.op(v1alpha1.ActionRemove, 0))
	require.Equal(b, subsystems, r.Backend.Stats().Effects["migration.create"])
	require.NotContains(b, r.Kubectl("get", "jobs", "-o", "name"), "vmig-", "the counts include the cleaning up")
	return c
}

// awaitCounts waits until the StorageNodes show the volumes that have been added, so that those writes are not put down to a removal.
func (r *rig) awaitCounts() {
	r.Eventually(func() error {
		shown := 0
		for _, node := range r.StorageNodes() {
			shown += int(ptr.Deref(node.Status.Resources.Volumes, 0))
		}
		if all := len(r.Backend.Truth().Volumes); shown != all {
			return fmt.Errorf("the StorageNodes show %d of %d volumes", shown, all)
		}
		return nil
	})
}

// spreadVolumes adds unmounted volumes to the nodes in turn.
func (r *rig) spreadVolumes(b *testing.B, count int, nodes []v1alpha1.StorageNode) {
	r.addVolumes(b, count, func(i int) harness.VolumeOptions {
		return harness.VolumeOptions{StorageNode: nodes[i%len(nodes)].Status.UUID, NoPod: true}
	})
}

func (r *rig) addVolumes(b *testing.B, count int, options func(int) harness.VolumeOptions) {
	group, ctx := errgroup.WithContext(b.Context())
	group.SetLimit(16)
	for i := range count {
		r.named++
		name := fmt.Sprint("bench-", r.named)
		group.Go(func() error {
			_, err := r.Sandbox.AddVolume(ctx, name, options(i))
			return err
		})
	}
	require.NoError(b, group.Wait())
}
