package backup_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/retention"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

var tenDays = flag.Bool("all", false, "run the documented schedule for ten days instead of fifteen hours")

// Fifteen hours across a midnight fill the first two tiers, and show that the third keeps the first backup of each day.
// Only the ten days fill that tier too, and have the backend merge what it drops.
func TestPolicyKeepsTheDocumentedSchedule(t *testing.T) {
	const interval, h = 15 * time.Minute, time.Hour
	begin, span, dailyGaps, keptInS3 := 23*h, 15*h, []time.Duration{2 * h, h}, 15*h
	if *tenDays {
		begin, span, dailyGaps = day, 10*day, []time.Duration{12 * h, day, day, day, day, day, day}
		keptInS3 = 7*day + retention.ScheduledMargin
	}
	runs, dailies := int(span/interval), len(dailyGaps)
	sim.Run(t, longRun(), func(t *testing.T, env *sim.Env) {
		volume := env.AddVolume("documented", harness.VolumeOptions{NoPod: true})
		s := newSchedule(t, env, volume)
		_, start := retention.Slot(volume.Namespace+"/documented", interval, time.Now().Truncate(day).Add(begin-time.Second))
		s.skip(time.Until(start) - time.Minute)
		env.Create(backupPolicy("documented", "15m,4 60m,11 24h,7"))
		env.Pass(time.Until(start))
		for run := range runs {
			env.Write(volume, 0, harness.Pattern(run, block))
			if run == 0 {
				s.follow("documented")
			}
			s.nextRun(v1alpha1.BackupDone)
		}

		points, chain := s.awaitPoints(4+11+dailies), harness.Chain(volume)
		env.WaitFor(chain, func() bool { return int(chain.Status.RestorePoints) == len(points) && chain.Status.FoldAge == nil })
		tiers := []v1alpha1.BackupTier{{Interval: "15m", Kept: 4}, {Interval: "60m", Kept: 11}, {Interval: "24h", Kept: int32(dailies)}}
		assert.Equal(t, tiers, chain.Status.Tiers)
		assert.InDelta(t, int(keptInS3/interval), len(completedBackups(env, volume)), 4)
		assert.Equal(t, runs, env.Backend.Stats().Effects["backup.create"])
		awaitSnapshots(env, volume, points[0].Status.SnapshotName)
		s.follow("") // No further run may drop a restore point below.

		var gaps []time.Duration
		nodes, restores := env.StorageNodes(), make([]*v1alpha1.BackupRestore, len(points))
		for i := range points {
			if i > 0 {
				gaps = append(gaps, points[i-1].Status.CreatedAt.Sub(points[i].Status.CreatedAt.Time).Round(time.Minute))
			}
			restores[i] = harness.Restore(fmt.Sprint("point-", i), &points[i])
			restores[i].Spec.TargetNode = nodes[i%len(nodes)].Status.UUID
			env.Create(restores[i])
		}
		want := slices.Concat(slices.Repeat([]time.Duration{interval}, 3), slices.Repeat([]time.Duration{h}, 11), dailyGaps)
		assert.Equal(t, want, gaps)
		for i, restore := range restores {
			env.RequireData(env.Restored(restore), harness.Pattern(int(points[i].Status.CreatedAt.Sub(start)/interval), block))
		}
	})
}
