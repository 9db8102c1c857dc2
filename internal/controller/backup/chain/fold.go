package chain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/policy/retention"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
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
	restores, err := backupchain.Restoring(ctx, p.Client, p.chain.Name)
	if err != nil {
		return err
	}
	p.status.Spared = slices.DeleteFunc(
		p.status.Spared,
		func(s v1alpha1.SparedBackup) bool { return p.now.Sub(s.DeletedAt.Time) > retention.ManualMargin },
	)
	points, dropped := p.points(), backupchain.Dropped(p.status)
	wanted, foldable := p.policy != nil && !p.failing(), dropped.Foldable(retention.Horizon(points))
	if p.policy == nil || !foldable {
		meta.RemoveStatusCondition(&p.status.Conditions, v1alpha1.ConditionFoldable)
	}
	// Only a fold that is finished makes such a chain restorable again.
	if len(dropped) > 0 && p.halfFolded(ctx) {
		wanted = p.pv != nil
	}
	allowed := wanted && p.cluster.DeletionTimestamp == nil && len(restores) == 0
	if allowed && foldable {
		if allowed, err = p.yieldToExpansion(ctx); err != nil {
			return err
		}
		barrier, err := p.findBarrier(ctx, retention.Horizon(points), allowed)
		if err != nil {
			return errors.Join(err, p.stopFolding(ctx))
		}
		points = append(points, barrier...)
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
	ours := volume.BackupPolicy == backupchain.FoldPolicy(p.chain.Name)
	if !allowed || age == 0 || (volume.BackupPolicy != "" && !ours) {
		return p.stopFolding(ctx)
	}
	p.lookAgain(min(foldPolls*p.Timing.IdlePoll, retention.ScheduledMargin/6))
	if ours && p.status.FoldAge != nil && retention.StillSafe(p.status.FoldAge.Duration, age) {
		return nil
	}
	return p.startFolding(ctx, age)
}

// halfFolded reports, and warns, if a fold has stopped where the newer backups cannot be restored.
func (p *pass) halfFolded(ctx context.Context) bool {
	// The listing at hand may be from just before the fold stopped.
	if p.status.FoldAge != nil {
		p.lookAgain(foldPolls * p.Timing.IdlePoll)
	}
	listing, err := p.Catalog.Since(ctx, p.cluster, time.Now().Add(-foldPolls*p.Timing.IdlePoll))
	if err != nil || !listing.HalfFolded(p.chain.Name) {
		return false
	}
	p.lookAgain(p.Timing.IdlePoll)
	p.unrestorable = "the newer backups cannot be restored until the backend has folded those that they skip, " +
		"which takes the volume, and a minute for each"
	return true
}

// yieldToExpansion reports whether folding may go on, which it may not while a node is joining.
func (p *pass) yieldToExpansion(ctx context.Context) (goOn bool, err error) {
	node, err := backupchain.Joining(ctx, p.Client, p.cluster)
	if node != "" {
		p.note = "old backups are folded once StorageNode " + node + " has joined the cluster"
		p.lookAgain(p.Timing.IdlePoll)
	}
	return node == "", err
}

// findBarrier returns the backup that a fold must stay short of, if any, as a point to keep. The
// backend would try a fold that cannot succeed for ever, and refuse restores of the chain meanwhile.
func (p *pass) findBarrier(ctx context.Context, horizon time.Time, mayFold bool) ([]retention.Point, error) {
	listing, err := p.Catalog.Since(ctx, p.cluster, time.Now().Add(-foldPolls*p.Timing.IdlePoll))
	if err != nil {
		return nil, err
	}
	state, err := p.Observer.Cached(ctx, p.cluster)
	if err != nil {
		return nil, err
	}
	barrier, found := listing.FoldBarrier(p.chain.Name, state, horizon, retention.ScheduledMargin)
	// The last reading may still show a node that has since been removed, so it starts no fold.
	if mayFold && (!found || backupchain.Dropped(p.status).Foldable(barrier.Backup.CreatedAt)) {
		if state, err = p.Observer.Read(ctx, p.cluster, observer.Nodes); err != nil {
			return nil, err
		}
		barrier, found = listing.FoldBarrier(p.chain.Name, state, horizon, retention.ScheduledMargin)
	}
	if barrier.Lasting {
		message := fmt.Sprintf("the backups since %s cannot be folded, so the chain and its use of S3 only grow: %s; %s",
			stamp(barrier.Backup.CreatedAt), barrier.Cause, backupchain.NewChainRemedy)
		status.SetCondition(p.chain, v1alpha1.ConditionFoldable, false, v1alpha1.ReasonChainGrowing, message)
	} else {
		meta.RemoveStatusCondition(&p.status.Conditions, v1alpha1.ConditionFoldable)
	}
	if !found {
		return nil, nil
	}
	p.note = "old backups are not folded for now: " + barrier.Cause
	p.lookAgain(foldPolls * p.Timing.IdlePoll)
	return []retention.Point{{Number: barrier.Backup.Number, CreatedAt: barrier.Backup.CreatedAt}}, nil
}

// points are the backups that have an object. One that is being deleted still counts.
func (p *pass) points() (points []retention.Point) {
	for i := range p.objects {
		if backup := &p.objects[i]; backup.Status.CreatedAt != nil && (good(backup) || backup.Status.Phase.Open()) {
			points = append(
				points,
				retention.Point{Number: backup.Status.S3ID, CreatedAt: backup.Status.CreatedAt.Time, Manual: !backupchain.Scheduled(backup)},
			)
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
		backupchain.SetDropped(p.status, backupchain.Dropped(p.status).Compact(links))
	}
	return volume, links, err
}

func (p *pass) startFolding(ctx context.Context, age time.Duration) error {
	cluster, name := p.cluster.Status.UUID, backupchain.FoldPolicy(p.chain.Name)
	if err := backupchain.DeletePolicies(ctx, p.Backend, cluster, name); err != nil {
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
	if restores, err := backupchain.Restoring(ctx, p.Live, p.chain.Name); err != nil || len(restores) > 0 {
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
	if err := backupchain.DeletePolicies(ctx, p.Backend, p.cluster.Status.UUID, backupchain.FoldPolicy(p.chain.Name)); err != nil {
		return fmt.Errorf("ending the fold: %w", err)
	}
	p.status.FoldAge = nil
	return nil
}
