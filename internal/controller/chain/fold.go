package chain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backups"
	"github.com/ballast-storage/ballast/internal/policy/retention"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
)

const (
	// looseSpans is how many spans may gather before the chain is listed to join them.
	looseSpans = 64
	// foldPolls is the pause between looks at a fold, in idle polls. The backend folds one backup a minute.
	foldPolls = 10
)

// fold has the backend merge the dropped backups at the old end of the chain. It has no call for
// that, so a policy with only an age is attached for as long as it takes.
func (p *pass) fold(ctx context.Context) error {
	restores, err := backups.Restoring(ctx, p.Client, p.chain.Name)
	if err != nil {
		return err
	}
	p.status.Spared = slices.DeleteFunc(p.status.Spared, func(s v1alpha1.SparedBackup) bool { return p.now.Sub(s.DeletedAt.Time) > retention.ManualMargin })
	points, dropped := p.points(), backups.Dropped(p.status)
	allowed := p.policy != nil && p.cluster.DeletionTimestamp == nil && !p.failing() && len(restores) == 0
	if allowed && dropped.Foldable(retention.Horizon(points)) {
		node, err := backups.Joining(ctx, p.Client, p.cluster)
		if err != nil {
			return err
		}
		if node != "" {
			allowed, p.note = false, "old backups are folded once StorageNode "+node+" has joined the cluster"
			p.lookAgain(p.Timing.IdlePoll)
		}
	}
	if !allowed {
		if err := p.stopFolding(ctx); err != nil || p.pv == nil {
			return err
		}
	}
	if p.status.FoldAge == nil && len(dropped) <= looseSpans+len(points) && (!allowed || !dropped.Foldable(retention.Horizon(points))) {
		return nil
	}
	volume, links, err := p.compact(ctx)
	if err != nil {
		return errors.Join(err, p.stopFolding(ctx))
	}
	age := retention.FoldAge(links, points, dropped, p.now)
	ours := volume.BackupPolicy == backups.FoldPolicy(p.chain.Name)
	if !allowed || age == 0 || (volume.BackupPolicy != "" && !ours) {
		return p.stopFolding(ctx)
	}
	p.lookAgain(min(foldPolls*p.Timing.IdlePoll, retention.ScheduledMargin/6))
	if ours && p.status.FoldAge != nil && retention.StillSafe(p.status.FoldAge.Duration, age) {
		return nil
	}
	return p.startFolding(ctx, age)
}

// points are the backups that have an object. One that is being deleted still counts.
func (p *pass) points() (points []retention.Point) {
	for i := range p.objects {
		if backup := &p.objects[i]; backup.Status.CreatedAt != nil && (good(backup) || backup.Status.Phase.Open()) {
			points = append(points, retention.Point{Number: backup.Status.S3ID, CreatedAt: backup.Status.CreatedAt.Time, Manual: !backups.Scheduled(backup)})
		}
	}
	for _, spared := range p.status.Spared {
		points = append(points, retention.Point{Number: spared.S3ID, CreatedAt: spared.CreatedAt.Time, Manual: true})
	}
	return points
}

// compact lists the volume's backups, and shortens the record of the dropped ones by them.
func (p *pass) compact(ctx context.Context) (storage.Volume, []storage.Backup, error) {
	volume, err := p.volume(ctx)
	if err != nil {
		return volume, nil, err
	}
	links, err := p.Backend.BackupsOf(ctx, p.cluster.Status.UUID, volume.PoolID, volume.ID)
	// An empty list may be a fault of the backend, and must not erase the record.
	if err == nil && len(links) > 0 {
		backups.SetDropped(p.status, backups.Dropped(p.status).Compact(links))
	}
	return volume, links, err
}

func (p *pass) startFolding(ctx context.Context, age time.Duration) error {
	cluster, name := p.cluster.Status.UUID, backups.FoldPolicy(p.chain.Name)
	if err := backups.DeletePolicies(ctx, p.Backend, cluster, name); err != nil {
		return err
	}
	// Saved first, so that no crash can leave a policy that nobody remembers.
	p.status.FoldAge = &metav1.Duration{Duration: age}
	if err := p.save(ctx); err != nil {
		return err
	}
	id, err := p.Backend.CreateAgePolicy(ctx, cluster, name, age)
	if err != nil {
		return err
	}
	// A restore deletes the policy when it begins. This finds one that began before it was there.
	if restores, err := backups.Restoring(ctx, p.Live, p.chain.Name); err != nil || len(restores) > 0 {
		return err
	}
	if err := p.Backend.AttachBackupPolicy(ctx, cluster, id, p.chain.Name); !simplyblock.IsNotFound(err) {
		return err
	}
	return nil
}

func (p *pass) stopFolding(ctx context.Context) error {
	if p.status.FoldAge == nil {
		return nil
	}
	if err := backups.DeletePolicies(ctx, p.Backend, p.cluster.Status.UUID, backups.FoldPolicy(p.chain.Name)); err != nil {
		return fmt.Errorf("ending the fold: %w", err)
	}
	p.status.FoldAge = nil
	return nil
}
