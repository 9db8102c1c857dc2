package retention

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/test/property"
)

var epoch = time.Date(2027, 1, 4, 0, 7, 0, 0, time.UTC)

func example(t *testing.T) []Tier {
	t.Helper()
	tiers, err := ParseSchedule(scheduleExample)
	require.NoError(t, err)
	return tiers
}

func TestParseSchedule(t *testing.T) {
	assert.Equal(t, []Tier{{"15m", 15 * time.Minute, 4}, {"60m", time.Hour, 11}, {"24h", day, 7}}, example(t))
	for text, want := range map[string]string{
		"15m":                        "position 1: \"15m\" is not interval,count",
		"15m,4 1x,2":                 "position 7: \"1x\" is not a whole number",
		"15m,4  0h,2":                "position 8: \"0h\" is not between",
		"15m,0":                      "position 1: each count",
		"15m,9999 1h,2":              "position 10: each count",
		"60m,4 1h,2":                 "position 7: 1h is not longer than 60m",
		"99999999999999999999999w,1": "position 1:",
	} {
		_, err := ParseSchedule(text)
		require.ErrorContains(t, err, want, text)
		assert.ErrorContains(t, err, scheduleExample)
	}
}

func FuzzParseSchedule(f *testing.F) {
	f.Add(scheduleExample)
	f.Add("1w,1 5218w,2")
	f.Fuzz(func(t *testing.T, text string) {
		tiers, _ := ParseSchedule(text)
		for i, tier := range tiers {
			require.Positive(t, tier.Count)
			require.GreaterOrEqual(t, tier.Interval, time.Minute)
			require.True(t, i == 0 || tier.Interval > tiers[i-1].Interval)
		}
	})
}

// run thins after each backup, as the operator does, and returns what is left, newest first.
func run(rules Rules, times []time.Time) (left []time.Time, perTier []int) {
	for _, now := range times {
		all := append([]time.Time{now}, left...)
		left, perTier = nil, make([]int, len(rules.Tiers))
		for i, tier := range rules.Keep(all, now) {
			if tier != Thinned {
				left = append(left, all[i])
				perTier[tier]++
			}
		}
	}
	return left, perTier
}

func every(interval, length time.Duration) (times []time.Time) {
	for at := time.Duration(0); at < length; at += interval {
		times = append(times, epoch.Add(at))
	}
	return times
}

func TestTenDays(t *testing.T) {
	for name, tc := range map[string]struct {
		rules   Rules
		perTier []int
		reach   time.Duration
	}{
		"no caps":                      {Rules{}, []int{4, 11, 7}, 6 * day},
		"a cap thins the finest first": {Rules{MaxVersions: 20}, []int{2, 11, 7}, 6 * day},
		"and then the next":            {Rules{MaxVersions: 10}, []int{1, 2, 7}, 6 * day},
		"and the reach last":           {Rules{MaxVersions: 4}, []int{1, 0, 3}, 2 * day},
		"one version is the newest":    {Rules{MaxVersions: 1}, []int{1, 0, 0}, 0},
		"an age ends the reach":        {Rules{MaxAge: 3 * day}, []int{4, 11, 3}, 2 * day},
	} {
		tc.rules.Tiers = example(t)
		left, perTier := run(tc.rules, every(15*time.Minute, 10*day))
		assert.Equal(t, tc.perTier, perTier, name)
		assert.Equal(t, tc.reach, left[0].Sub(left[len(left)-1]).Truncate(day), name)
		assert.Equal(t, name != "no caps", len(tc.rules.Overrides()) > 0, name)
	}
}

func TestTheNewestStaysHoweverOld(t *testing.T) {
	rules := Rules{Tiers: example(t), MaxAge: week}
	assert.Equal(t, []int{0, Thinned}, rules.Keep([]time.Time{epoch, epoch.Add(-time.Hour)}, epoch.Add(8*day)))
}

func TestKeepHonoursItsBoundsAndSettles(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		rules := Rules{
			MaxVersions: rapid.IntRange(0, 12).Draw(t, "versions"),
			MaxAge:      time.Duration(rapid.IntRange(0, 48).Draw(t, "age")) * time.Hour,
		}
		interval := time.Duration(0)
		for range rapid.IntRange(1, 4).Draw(t, "tiers") {
			interval += time.Duration(rapid.IntRange(1, 300).Draw(t, "step")) * time.Minute
			rules.Tiers = append(rules.Tiers, Tier{Interval: interval, Count: rapid.IntRange(1, 6).Draw(t, "count")})
		}
		times := []time.Time{epoch}
		for _, gap := range rapid.SliceOfN(rapid.IntRange(1, 200), 0, 80).Draw(t, "gaps") {
			times = append(times, times[len(times)-1].Add(time.Duration(gap)*time.Minute))
		}
		now := times[len(times)-1]
		left, _ := run(rules, times)
		require.Equal(t, now, left[0])
		require.LessOrEqual(t, len(left), total(rules.Tiers))
		require.True(t, rules.MaxVersions == 0 || len(left) <= rules.MaxVersions)
		require.True(t, rules.MaxAge == 0 || now.Sub(left[len(left)-1]) <= rules.MaxAge)
		// The operator reconciles after each deletion, and must not thin further.
		require.NotContains(t, rules.Keep(left, now), Thinned)
	})
}

func TestSlotsSpreadAndTile(t *testing.T) {
	minutes := map[int]int{}
	for i := range 1500 {
		volume := fmt.Sprint("volume-", i)
		start, end := Slot(volume, 15*time.Minute, epoch)
		require.True(t, !start.After(epoch) && end.After(epoch))
		next, _ := Slot(volume, 15*time.Minute, end)
		require.Equal(t, end, next)
		minutes[start.Minute()%15]++
	}
	for minute := range 15 {
		assert.InDelta(t, 100, minutes[minute], 40)
	}
}

func TestQueued(t *testing.T) {
	runs := []Run{
		{Name: "refused", Volume: "a", Started: true, Refused: true}, {Name: "running", Volume: "b", Started: true},
		{Name: "twin", Volume: "b"}, {Name: "next", Volume: "c"}, {Name: "last", Volume: "d"},
	}
	assert.Contains(t, Queued("twin", runs, 2), "same volume, running")
	assert.Empty(t, Queued("next", runs, 2))
	assert.Contains(t, Queued("last", runs, 2), "2 backups at a time")
	assert.Empty(t, Queued("last", runs, 3))
}

func TestAMergeReachesOnlyWhatWasDropped(t *testing.T) {
	merges := 0
	property.Check(t, func(t *rapid.T) {
		var backups []storage.Backup
		var points []Point
		var dropped Dropped
		now := epoch
		kind := rapid.SampledFrom([]string{"dropped", "dropped", "dropped", "dropped", "kept", "manual", "unknown", "revived"})
		kinds := rapid.SliceOfN(kind, 1, 12).Draw(t, "kinds")
		for i, kind := range kinds {
			backup := storage.Backup{Number: int64(2*i + 1), Status: storage.BackupCompleted, CreatedAt: now}
			backups = append(backups, backup)
			if kind == "dropped" || kind == "revived" {
				dropped = append(dropped, Span{backup.Number, backup.Number, now})
			}
			if kind != "dropped" && kind != "unknown" {
				points = append(points, Point{Number: backup.Number, CreatedAt: now, Manual: kind == "manual"})
			}
			now = now.Add(time.Duration(rapid.IntRange(1, 100).Draw(t, "hours")) * time.Hour)
		}
		compact, plan := dropped.Compact(backups), PlanMerge(backups, points, dropped, now)
		for i, backup := range backups {
			require.Equal(t, dropped.Has(backup.Number), compact.Has(backup.Number))
			require.Equal(t, dropped.Has(backup.Number) && i != 1, compact.Without(3).Has(backup.Number))
		}
		if plan.Versions == 0 {
			return
		}
		merges++
		require.Less(t, plan.Versions, len(backups), "a merge that merges nothing would never end")
		lastMerged := backups[len(backups)-plan.Versions-1]
		for i, backup := range backups {
			if kinds[i] != "dropped" {
				require.Greater(t, backup.CreatedAt.Sub(lastMerged.CreatedAt), ScheduledMargin, kinds[i])
			}
			if slices.Contains([]string{"manual", "unknown"}, kinds[i]) {
				require.Greater(t, backup.CreatedAt.Sub(lastMerged.CreatedAt), ManualMargin, kinds[i])
			}
		}
	})
	assert.Positive(t, merges)
}

func TestBrokenSetsDisplaceNoWholeOne(t *testing.T) {
	rules := Rules{Tiers: []Tier{{Interval: time.Hour, Count: 2}, {Interval: day, Count: 2}}}
	property.Check(t, func(t *rapid.T) {
		var candidates, whole []Candidate
		made := epoch
		for range rapid.IntRange(1, 30).Draw(t, "count") {
			made = made.Add(-time.Duration(rapid.IntRange(1, 10).Draw(t, "hours")) * time.Hour)
			kind := rapid.SampledFrom([]string{"whole", "broken", "repeat"}).Draw(t, "kind")
			candidates = append(candidates, Candidate{Made: made, Whole: kind == "whole", Repeat: kind == "repeat"})
			if kind == "whole" {
				whole = append(whole, candidates[len(candidates)-1])
			}
		}
		kept := rules.KeepWithSets(candidates, epoch)
		require.NotEqual(t, Thinned, kept[0])
		for i, tier := range rules.KeepWithSets(whole, epoch) {
			if tier != Thinned {
				require.Equal(t, tier, kept[slices.Index(candidates, whole[i])])
			}
		}
		require.LessOrEqual(t, len(slices.DeleteFunc(kept, func(tier int) bool { return tier == Thinned })), 2*total(rules.Tiers))
	})
}

func TestASparseScheduleKeepsTwoSpareLinks(t *testing.T) {
	const day = 24 * time.Hour
	first := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	var backups []storage.Backup
	for i := range 10 {
		backups = append(
			backups,
			storage.Backup{Number: int64(i + 1), Status: storage.BackupCompleted, CreatedAt: first.Add(time.Duration(i) * day)},
		)
	}
	newest := backups[9]
	plan := PlanMerge(
		backups,
		[]Point{{Number: newest.Number, CreatedAt: newest.CreatedAt, Interval: day}},
		Dropped{{1, 9, first}},
		newest.CreatedAt,
	)
	assert.Equal(t, 3, plan.Versions)
}
