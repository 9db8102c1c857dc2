package backend

import (
	"fmt"
	"slices"
	"time"

	"github.com/ballast-storage/ballast/internal/sandbox/s3"
)

// applyPolicies is the periodic pass. It never reaches the backups of a deleted volume.
func (b *Backend) applyPolicies() {
	now := time.Now()
	for _, c := range b.clusters {
		for _, pool := range c.pools {
			for _, v := range pool.volumes {
				if p := v.policy(); p != nil {
					b.retain(v, p, now)
					b.schedule(v, p, now)
				}
			}
		}
	}
}

// schedule heeds only the shortest interval, and never deletes the snapshots that it takes.
func (b *Backend) schedule(v *volume, p *policy, now time.Time) {
	if len(p.tiers) == 0 || len(v.backups(backupPending, backupInProgress)) > 0 {
		return
	}
	if done := v.backups(backupCompleted); len(done) > 0 && now.Sub(done[len(done)-1].created) < p.tiers[0].interval {
		return
	}
	name := fmt.Sprintf("auto_%s_%d", v.name, now.Unix())
	if v.pool.cluster.snapshotNamed(name) != nil {
		return
	}
	if s := b.takeSnapshot(v, name); s != nil {
		_ = b.addBackup(s, v, v.latestBackup()) // After a failure, the next pass takes another snapshot.
	}
}

// retain starts at most one merge, always of the oldest backup, whoever made it. It asks neither whether
// the next one builds on it nor, except for a schedule's tiers, whether an earlier merge is still open.
func (b *Backend) retain(v *volume, p *policy, now time.Time) {
	done := v.backups(backupCompleted)
	idle := len(v.backups(backupMerging)) == 0
	if len(done) > 1 && (p.capsExceededBy(done, now) || idle && p.tiersExceededBy(done, now)) {
		b.startFold(done[0], done[1])
	}
}

func (p *policy) capsExceededBy(done []*backup, now time.Time) bool {
	return (p.Versions > 0 && len(done) > p.Versions) || (p.maxAge > 0 && now.Sub(done[0].created) > p.maxAge)
}

func (p *policy) tiersExceededBy(done []*backup, now time.Time) bool {
	// A tier counts the ages from the interval before its own to the one after.
	return slices.ContainsFunc(p.tiers, func(t tier) bool {
		i := slices.Index(p.tiers, t)
		return t.count < len(filter(done, func(k *backup) bool {
			age := now.Sub(k.created)
			return (i == 0 || age >= p.tiers[i-1].interval) && (i == len(p.tiers)-1 || age < p.tiers[i+1].interval)
		}))
	})
}

// startFold gives the work to the node that made the newer backup, even if that has been removed.
func (b *Backend) startFold(old, next *backup) {
	earlier := old.volume.backups(backupMerging)
	old.status = backupMerging
	old.task = old.cluster.newTask(taskMerge, next.node)
	old.task.params = struct {
		Keep    string `json:"keep_backup_id"`
		Old     string `json:"old_backup_id"`
		Started bool   `json:"merge_started"`
	}{next.id, old.id, true}
	b.startTransfer(transfer{
		task: old.task, duration: b.timing.Merge, success: "Merge completed",
		// One runner works through the tasks in order, and passes over those whose node is away.
		queued: func() bool {
			return slices.ContainsFunc(earlier, func(k *backup) bool { return k.task.open() && k.task.node.is(nodeOnline) })
		},
		move: func(bucket *s3.Bucket) error {
			_ = bucket.Fold(b.life, old.link, next.link) // Nobody asks the node how it went.
			return nil
		},
		end: func(succeeded bool) {
			if old.is(backupMerging) {
				old.status = backupCompleted
			}
			if succeeded {
				if next.previous = old.previous; !next.is(backupMerging) {
					next.status = backupCompleted
				}
				old.status, old.index = backupMerged, nil
				b.effect("backup.fold")
			}
		},
	})
}
