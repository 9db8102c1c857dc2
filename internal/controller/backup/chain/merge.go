package chain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/policy/retention"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

const (
	// maxUncompactedSpans is how many spans of dropped backups may gather before the backups are listed to join them.
	maxUncompactedSpans = 64
	// mergePolls is the interval between checks of a merge, in idle polls. The backend merges one backup a minute.
	mergePolls = 10
)

// merge has the backend merge the dropped backups at the old end of the chain. The backend has no call for that, so
// this attaches a policy with only an age for as long as the merge takes.
func (p *pass) merge(ctx context.Context) error {
	restores, err := backupchain.Restoring(ctx, p.Client, p.chain.Name)
	if err != nil {
		return err
	}
	p.status.Spared = slices.DeleteFunc(
		p.status.Spared,
		func(s v1alpha1.SparedBackup) bool { return p.now.Sub(s.DeletedAt.Time) > retention.ManualMargin },
	)
	points, dropped := p.points(), backupchain.Dropped(p.status)
	wanted, mergeable := p.policy != nil && !p.failing(), dropped.Mergeable(retention.Horizon(points))
	if p.policy == nil || !mergeable {
		meta.RemoveStatusCondition(&p.status.Conditions, v1alpha1.ConditionFoldable)
	}
	// Only a merge that is finished makes such a chain restorable again.
	if len(dropped) > 0 && p.checkPartlyMerged(ctx) {
		wanted = p.pv != nil
	}
	allowed := wanted && p.cluster.DeletionTimestamp == nil && len(restores) == 0
	if allowed && mergeable {
		allowed, err = p.yieldToExpansion(ctx)
		if err != nil {
			return err
		}
		blocker, err := p.findMergeBlocker(ctx, retention.Horizon(points), allowed)
		if err != nil {
			return errors.Join(err, p.stopMerging(ctx, err.Error()))
		}
		points = append(points, blocker...)
	}
	if !allowed {
		if err := p.stopMerging(ctx, p.whyNotMerge(len(restores) > 0)); err != nil || p.pv == nil {
			return err
		}
	}
	mergeDue := allowed && dropped.Mergeable(retention.Horizon(points))
	compactionDue := len(dropped) > maxUncompactedSpans+len(points)
	if p.status.FoldAge == nil && !mergeDue && !compactionDue {
		return nil
	}
	volume, records, err := p.compact(ctx)
	if err != nil {
		return errors.Join(err, p.stopMerging(ctx, err.Error()))
	}
	age := retention.MergeAge(records, points, dropped, p.now)
	ours := volume.BackupPolicy == backupchain.MergePolicy(p.chain.Name)
	foreign := volume.BackupPolicy != "" && !ours
	switch {
	case !allowed:
		return nil // The merge was stopped above, and the backups were listed only to compact the spans.
	case age == 0:
		return p.stopMerging(ctx, "nothing is left that may be merged")
	case foreign:
		return p.stopMerging(ctx, "another backend policy applies to the volume")
	}
	p.writer.RequeueAfter(min(mergePolls*p.Timing.IdlePoll, retention.ScheduledMargin/6))
	if ours && p.status.FoldAge != nil && retention.StillSafe(p.status.FoldAge.Duration, age) {
		return nil
	}
	return p.startMerging(ctx, age)
}

// checkPartlyMerged reports whether a merge has stopped at a point where the newer backups cannot be restored, and
// notes that for the status.
func (p *pass) checkPartlyMerged(ctx context.Context) bool {
	// The cached listing may be from just before the merge stopped, so check again later.
	if p.status.FoldAge != nil {
		p.writer.RequeueAfter(mergePolls * p.Timing.IdlePoll)
	}
	listing, err := p.catalog.Since(ctx, p.cluster, time.Now().Add(-mergePolls*p.Timing.IdlePoll))
	if err != nil || !listing.PartlyMerged(p.chain.Name) {
		return false
	}
	p.writer.RequeueAfter(p.Timing.IdlePoll)
	p.unrestorable = "the newer backups cannot be restored until the backend has merged those that they skip, " +
		"which takes the volume, and a minute for each"
	return true
}

// yieldToExpansion reports whether merging may go on. It may not while a node is joining the cluster.
func (p *pass) yieldToExpansion(ctx context.Context) (goOn bool, err error) {
	node, err := backupchain.Joining(ctx, p.Client, p.cluster)
	if node != "" {
		p.note = "old backups are merged once StorageNode " + node + " has joined the cluster"
		p.writer.RequeueAfter(p.Timing.IdlePoll)
	}
	return node == "", err
}

// findMergeBlocker returns the backup that a merge must stop short of, if any, as a point to keep. The backend would
// retry a merge that cannot succeed for ever, and refuse restores of the chain meanwhile.
func (p *pass) findMergeBlocker(ctx context.Context, horizon time.Time, mayMerge bool) ([]retention.Point, error) {
	listing, err := p.catalog.Since(ctx, p.cluster, time.Now().Add(-mergePolls*p.Timing.IdlePoll))
	if err != nil {
		return nil, err
	}
	state, err := p.Observer.Cached(ctx, p.cluster)
	if err != nil {
		return nil, err
	}
	blocker, found := listing.OldestMergeBlocker(p.chain.Name, state, horizon, retention.ScheduledMargin)
	// The cached state may still show a node that has since been removed, so a merge starts only on a fresh one.
	somethingToMerge := !found || backupchain.Dropped(p.status).Mergeable(blocker.Backup.CreatedAt)
	if mayMerge && somethingToMerge {
		if state, err = p.Observer.Read(ctx, p.cluster, observer.Nodes); err != nil {
			return nil, err
		}
		blocker, found = listing.OldestMergeBlocker(p.chain.Name, state, horizon, retention.ScheduledMargin)
	}
	if blocker.Permanent {
		message := fmt.Sprintf("the backups since %s cannot be merged, so the chain and its use of S3 only grow: %s; %s",
			formatTime(blocker.Backup.CreatedAt), blocker.Cause, backupchain.NewChainRemedy)
		status.SetCondition(p.chain, v1alpha1.ConditionFoldable, false, v1alpha1.ReasonChainGrowing, message)
	} else {
		meta.RemoveStatusCondition(&p.status.Conditions, v1alpha1.ConditionFoldable)
	}
	if !found {
		return nil, nil
	}
	p.note = "old backups are not merged for now: " + blocker.Cause
	p.writer.RequeueAfter(mergePolls * p.Timing.IdlePoll)
	return []retention.Point{{Number: blocker.Backup.Number, CreatedAt: blocker.Backup.CreatedAt}}, nil
}

// points returns the restore points that a merge must keep: the backups that have an object, even one that is being
// deleted, and the manual ones that were deleted recently.
func (p *pass) points() (points []retention.Point) {
	for i := range p.objects {
		backup := &p.objects[i]
		usable := good(backup) || backup.Status.Phase.Open()
		if usable && backup.Status.CreatedAt != nil {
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

// compact lists the volume's backups, and uses the list to compact the spans of dropped ones.
func (p *pass) compact(ctx context.Context) (storage.Volume, []storage.Backup, error) {
	volume, err := p.volume(ctx)
	if err != nil {
		return volume, nil, err
	}
	records, err := p.backend.BackupsOf(ctx, p.cluster.Status.UUID, volume.PoolID, volume.ID)
	// An empty list may be a fault of the backend, and must not erase the record.
	if err == nil && len(records) > 0 {
		backupchain.SetDropped(p.status, backupchain.Dropped(p.status).Compact(records))
	}
	return volume, records, err
}

// startMerging attaches a policy that merges the backups older than age, in place of any earlier one.
func (p *pass) startMerging(ctx context.Context, age time.Duration) error {
	cluster, name := p.cluster.Status.UUID, backupchain.MergePolicy(p.chain.Name)
	log.FromContext(ctx).Info("Merging old backups", "olderThan", age, "reason", "they were dropped, and no restore point needs them")
	if err := backupchain.DeletePolicies(ctx, p.backend, cluster, name); err != nil {
		return err
	}
	// The age is saved first, so that no crash can leave a policy that nobody remembers.
	p.status.FoldAge = &metav1.Duration{Duration: age}
	if err := p.writer.Save(ctx); err != nil {
		return err
	}
	id, err := p.backend.CreateAgePolicy(ctx, cluster, name, age)
	if err != nil {
		return err
	}
	// A restore deletes the policy when it begins. This finds one that began before the policy existed.
	if restores, err := backupchain.Restoring(ctx, p.Live, p.chain.Name); err != nil || len(restores) > 0 {
		return err
	}
	if err := p.backend.AttachBackupPolicy(ctx, cluster, id, p.chain.Name); !simplyblock.IsNotFound(err) {
		return err
	}
	return nil
}

// whyNotMerge gives the reason for a merge that is not allowed, for the log.
func (p *pass) whyNotMerge(restoring bool) string {
	switch {
	case restoring:
		return "a restore reads the backups"
	case p.cluster.DeletionTimestamp != nil:
		return "the StorageCluster is being deleted"
	case p.policy == nil:
		return "the volume follows no policy"
	case p.failing():
		return "the volume gets no good backups"
	}
	return "a node is joining the cluster"
}

// stopMerging deletes the merge policy, if the chain has one.
func (p *pass) stopMerging(ctx context.Context, reason string) error {
	if p.status.FoldAge == nil {
		return nil
	}
	log.FromContext(ctx).Info("Ending the merge", "reason", reason)
	if err := backupchain.DeletePolicies(ctx, p.backend, p.cluster.Status.UUID, backupchain.MergePolicy(p.chain.Name)); err != nil {
		return fmt.Errorf("ending the merge: %w", err)
	}
	p.status.FoldAge = nil
	return nil
}
