package backend

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Timing says how long the backend's work takes. Lags are part of a step's time, not added to it.
type Timing struct {
	Shutdown  time.Duration // from the 202 to offline
	Restart   time.Duration // from the 202 to online
	Sync      time.Duration // a rebalance, a resync or a rebuild
	Migration time.Duration // from continue to done
	Add       time.Duration // one attempt to add a worker's nodes
	Activate  time.Duration // an activation or an expansion
	Remove    time.Duration // from the 204 to removed
	Delete    time.Duration // how long a volume or snapshot stays in_deletion
	Backup    time.Duration // from the 201 to the upload
	Restore   time.Duration // from the 202 to the download
	Merge     time.Duration // from the status "merging" to the merge itself

	Lag     time.Duration // from a 202 to the first change of status
	Monitor time.Duration // the cycle that notices dead nodes and sets the cluster's status
	Health  time.Duration // the cycle that refreshes health_check
	Retry   time.Duration // the pause before a task's next attempt

	BackupPass time.Duration // the cycle that runs the backup policies
	Scan       time.Duration // one read of 1,000 backup records; every call about a backup reads all of them

	PreCreated time.Duration // how long a new migration waits for its continue
	Lease      time.Duration // how long a requested restart's task is left alone
	AgentWait  time.Duration // how long a silent agent or a cordoned worker is waited for
}

// DefaultTiming is brisk, so that tests are quick. Only the window for continuing a migration and
// the scan of backup records have their real length.
func DefaultTiming() Timing {
	const ms = time.Millisecond
	return Timing{
		Shutdown: 200 * ms, Restart: 300 * ms, Sync: 300 * ms, Migration: 300 * ms,
		Add: 200 * ms, Activate: 200 * ms, Remove: 400 * ms, Delete: 100 * ms,
		Backup: 100 * ms, Restore: 200 * ms, Merge: 100 * ms, BackupPass: 200 * ms, Scan: 30 * ms,
		Lag: 30 * ms, Monitor: 40 * ms, Health: 80 * ms, Retry: 500 * ms,
		PreCreated: 300 * time.Second, Lease: 3 * time.Second, AgentWait: 2 * time.Second,
	}
}

// RealTiming has the control plane's own cycles and limits, and for each step a length that is usual
// on a small cluster.
func RealTiming() Timing {
	const s = time.Second
	return Timing{
		Shutdown: 10 * s, Restart: 40 * s, Sync: 90 * s, Migration: 10 * s,
		Add: 60 * s, Activate: 30 * s, Remove: 30 * s, Delete: 5 * s,
		Backup: 10 * s, Restore: 20 * s, Merge: 10 * s, BackupPass: 60 * s, Scan: 30 * time.Millisecond,
		Lag: s, Monitor: 3 * s, Health: 30 * s, Retry: 10 * s,
		PreCreated: 300 * s, Lease: 180 * s, AgentWait: 120 * s,
	}
}

// ParseTiming reads a list such as "shutdown=1s,restart=2s". Steps left out keep their default.
func ParseTiming(list string) (Timing, error) {
	return DefaultTiming().With(list)
}

// With returns t changed by a list such as "shutdown=1s,restart=2s".
func (t Timing) With(list string) (Timing, error) {
	if strings.TrimSpace(list) == "" {
		return t, nil
	}
	steps := t.steps()
	for item := range strings.SplitSeq(list, ",") {
		key, value, found := strings.Cut(item, "=")
		if !found {
			return Timing{}, fmt.Errorf("timing %q has no value: write STEP=DURATION, as in restart=2s", item)
		}
		key = strings.TrimSpace(key)
		step, known := steps[strings.ToLower(key)]
		if !known {
			return Timing{}, fmt.Errorf("timing %q is unknown: use one of %s", key, strings.Join(slices.Sorted(maps.Keys(steps)), ", "))
		}
		duration, err := time.ParseDuration(strings.TrimSpace(value))
		if err != nil || duration < 0 {
			return Timing{}, fmt.Errorf("timing %s: %q is not a duration of zero or more: write it like 500ms or 2s", key, value)
		}
		*step = duration
	}
	return t, nil
}

func (t *Timing) steps() map[string]*time.Duration {
	return map[string]*time.Duration{
		"shutdown": &t.Shutdown, "restart": &t.Restart, "sync": &t.Sync, "migration": &t.Migration,
		"add": &t.Add, "activate": &t.Activate, "remove": &t.Remove, "delete": &t.Delete,
		"lag": &t.Lag, "monitor": &t.Monitor, "health": &t.Health, "retry": &t.Retry,
		"precreated": &t.PreCreated, "lease": &t.Lease, "agentwait": &t.AgentWait,
		"backup": &t.Backup, "restore": &t.Restore, "merge": &t.Merge, "backuppass": &t.BackupPass, "scan": &t.Scan,
	}
}
