package bench_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/harness"
)

const subsystems = 50

func BenchmarkMove(b *testing.B) {
	r := start(b, harness.Options{})
	unmounted := r.AddVolume("unmounted", harness.VolumeOptions{StorageNode: r.nodes[0].Status.UUID, NoPod: true})
	mounted := r.AddVolume("mounted", harness.VolumeOptions{StorageNode: r.nodes[0].Status.UUID, Worker: harness.Worker(5)})
	r.WaitIdle()
	b.Run("unmounted", func(b *testing.B) {
		reportTime(b, r.run(b, "VolumeMigration", harness.Migration("unmounted", unmounted, r.nodes[1].Status.UUID)), migration, migration+0.5)
	})
	r.WaitIdle()
	b.Run("mounted", func(b *testing.B) {
		reportTime(b, r.run(b, "VolumeMigration", harness.Migration("mounted", mounted, r.nodes[1].Status.UUID)), migration, migration+2.5)
	})
}

func BenchmarkRemove(b *testing.B) {
	b.Run("50 mounted, limits lifted", func(b *testing.B) {
		r := start(b, harness.Options{EditCluster: func(cluster *v1alpha1.StorageCluster) {
			cluster.Spec.VolumeMigrationSettings = &v1alpha1.VolumeMigrationSettings{
				MaxConcurrent: new(int32(subsystems)), MaxConcurrentPerNode: new(int32(subsystems)),
			}
		}})
		reportTime(b, r.fillAndRemove(b, subsystems, true), migration+removal, 8)
		writes, requests := r.traffic.Counts()
		report(b, "requests", float64(requests.Total()), 400)
		report(b, "writes", float64(writes.Total()), 800)
	})
	floor := math.Ceil(subsystems/float64(v1alpha1.DefaultMaxConcurrentMigrationsPerNode))*migration + removal
	var single float64
	b.Run("50 unmounted", func(b *testing.B) {
		single = start(b, harness.Options{}).fillAndRemove(b, subsystems, false)
		reportTime(b, single, floor, 1.25*floor)
	})
	b.Run("500 unmounted in 50 subsystems", func(b *testing.B) {
		r := start(b, harness.Options{EditPool: func(pool *v1alpha1.StoragePool) {
			pool.Spec.StorageClassParameters = &v1alpha1.StorageClassParameters{MaxNamespacePerSubsys: "10"}
		}})
		reportTime(b, r.fillAndRemove(b, 10*subsystems, false), floor, 2*single)
	})
}

// fillAndRemove puts the volumes on one node, and times its removal.
func (r *rig) fillAndRemove(b *testing.B, volumes int, mounted bool) float64 {
	r.addVolumes(b, volumes, func(i int) harness.VolumeOptions {
		return harness.VolumeOptions{StorageNode: r.nodes[0].Status.UUID, Worker: harness.Worker(i%5 + 1), NoPod: !mounted}
	})
	// Checking the new mounts, and deleting the Jobs that did it, is no part of the removal.
	r.WaitForPaths()
	r.awaitNoJobs("paths-connect")
	r.WaitIdle()
	before := cpuSeconds(b)
	seconds := r.run(b, "StorageNodeOps", harness.Op("retire", v1alpha1.ActionRemove, r.nodes[0]))
	used := cpuSeconds(b).since(before)
	r.BudgetsAre(len(r.nodes) - 1) // The counts include the cleaning up.
	r.awaitNoJobs("vmig-validate")
	writes, requests := r.traffic.Counts()
	b.Logf("processor seconds: %s\nwrites: %v\nrequests: %v", used, writes, requests)
	require.Equal(b, subsystems, r.Backend.Stats().Effects["migration.create"])
	return seconds
}

func (r *rig) awaitNoJobs(prefix string) {
	r.Eventually(func() error {
		if jobs := r.Kubectl("get", "jobs", "-o", "name"); strings.Contains(jobs, prefix) {
			return errors.New(jobs)
		}
		return nil
	})
}

func (r *rig) addVolumes(b *testing.B, count int, options func(int) harness.VolumeOptions) {
	group, ctx := errgroup.WithContext(b.Context())
	group.SetLimit(16)
	for i := range count {
		group.Go(func() error {
			_, err := r.Sandbox.AddVolume(ctx, fmt.Sprint("volume-", i), options(i))
			return err
		})
	}
	require.NoError(b, group.Wait())
}
