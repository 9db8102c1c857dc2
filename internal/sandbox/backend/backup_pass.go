package backend

import (
	"fmt"
	"slices"
	"time"

	"github.com/ballast-storage/ballast/internal/sandbox/s3"
)

// applyPolicies is the periodic pass. It never reaches the backups of a deleted volume.
func (b *Backend) applyPolicies() {
	now := b.clock.Now()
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
		b.backUp(s) // After a refusal, the next pass takes another snapshot.
	}
}

// retain starts at most one fold, always of the oldest backup, whoever made it.
func (b *Backend) retain(v *volume, p *policy, now time.Time) {
	done := v.backups(backupCompleted)
	if len(done) > 1 && done[1].previous == done[0] && len(v.backups(backupMerging)) == 0 && p.exceededBy(done, now) {
		b.startFold(done[0], done[1])
	}
}

func (p *policy) exceededBy(done []*backup, now time.Time) bool {
	if (p.Versions > 0 && len(done) > p.Versions) || (p.maxAge > 0 && now.Sub(done[0].created) > p.maxAge) {
		return true
	}
	// A tier counts the ages from the interval before its own to the one after.
	return slices.ContainsFunc(p.tiers, func(t tier) bool {
		i := slices.Index(p.tiers, t)
		return t.count < len(filter(done, func(k *backup) bool {
			age := now.Sub(k.created)
			return (i == 0 || age >= p.tiers[i-1].interval) && (i == len(p.tiers)-1 || age < p.tiers[i+1].interval)
		}))
	})
}

func (b *Backend) startFold(old, next *backup) {
	old.status = backupMerging
	old.task = old.cluster.newTask(taskMerge, old.snapshot.volume.subsystem.node)
	old.task.params = struct {
		Keep    string `json:"keep_backup_id"`
		Old     string `json:"old_backup_id"`
		Started bool   `json:"merge_started"`
	}{next.id, old.id, true}
	b.startTransfer(transfer{
		task: old.task, duration: b.timing.Merge, success: "Merge completed",
		move: func(bucket *s3.Bucket) error { return bucket.Fold(b.life, old.link, next.link) },
		end: func(succeeded bool) {
			if old.status = backupCompleted; succeeded {
				next.previous = old.previous
				old.status, old.index = backupMerged, nil
				b.effect("backup.fold")
			}
		},
	})
}
