package retention

import (
	"hash/fnv"
	"time"
)

const (
	// retryInterval is the longest wait after a failed backup.
	retryInterval = 15 * time.Minute
	// SetAttempts is how often an application is backed up as a whole in one period, at most.
	SetAttempts = 3
	// RetestInterval is the longest wait after a failed test restore.
	RetestInterval = 6 * time.Hour
	// grace lets a run queue and copy before it counts as missed.
	grace = 10 * time.Minute
)

// Slot returns the period that now lies in. One run is due in each, so a missed one is made up
// once. The key shifts the periods, which spreads the runs of those that have different keys.
func Slot(key string, interval time.Duration, now time.Time) (start, end time.Time) {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(key))
	shift := time.Duration(int64(hash.Sum32())%int64(interval/time.Second)) * time.Second
	start = now.Add(-shift).Truncate(interval).Add(shift)
	return start, start.Add(interval)
}

// Interval returns the time between runs. The rules must have a schedule.
func (r Rules) Interval(lastFailed bool) time.Duration {
	if lastFailed {
		return min(r.Tiers[0].Interval, retryInterval)
	}
	return r.Tiers[0].Interval
}

// Lag returns by how much a volume is behind the schedule, given when its next backup fell due. A
// backup takes a while, so a quarter of the interval is not counted as being behind.
func (r Rules) Lag(due, now time.Time) time.Duration {
	if lag := now.Sub(due); lag >= max(r.Tiers[0].Interval/4, time.Minute) {
		return lag
	}
	return 0
}

// OverdueAfter returns the age at which the newest good backup means that a run was missed.
func (r Rules) OverdueAfter() time.Duration {
	interval := r.Tiers[0].Interval
	return interval + min(interval, 4*time.Hour) + grace
}

// NextRetest returns when to test again a backup that has been suspect since the given time. The pauses double, up to RetestInterval.
func NextRetest(since, lastTest time.Time) time.Time {
	if lastTest.Before(since) {
		lastTest = since
	}
	return lastTest.Add(min(max(lastTest.Sub(since), retryInterval), RetestInterval))
}
