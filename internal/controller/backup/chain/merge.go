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
// this attaches a policy with only a number of versions for as long as the merge takes.
func (s *chainScope) merge(ctx context.Context) error {
	restores, err := backupchain.Restoring(ctx, s.Client, s.chain.Name)
	if err != nil {
		return err
	}
	s.status.Spared = slices.DeleteFunc(s.status.Spared, func(spared v1alpha1.SparedBackup) bool {
		return s.now.Sub(spared.DeletedAt.Time) > retention.ManualMargin
	})
	points, dropped := s.points(), backupchain.Dropped(s.status)
	wanted, mergeable := s.policy != nil && !s.failing(), dropped.Mergeable(retention.Horizon(points))
	if s.policy == nil || !mergeable {
		meta.RemoveStatusCondition(&s.status.Conditions, v1alpha1.ConditionFoldable)
	}
	// Only a merge that is finished makes such a chain restorable again.
	if len(dropped) > 0 && s.checkPartlyMerged(ctx) {
		wanted = s.pv != nil
	}
	allowed := wanted && s.cluster.DeletionTimestamp == nil && len(restores) == 0 && s.cluster.Status.BackupSource == nil
	if allowed && mergeable {
		allowed, err = s.mayGoOn(ctx)
		if err != nil {
			return err
		}
		blocker, err := s.findMergeBlocker(ctx, retention.Horizon(points), allowed)
		if err != nil {
			return errors.Join(err, s.stopMerging(ctx, err.Error()))
		}
		points = append(points, blocker...)
	}
	if !allowed {
		if err := s.stopMerging(ctx, s.whyNotMerge(len(restores) > 0)); err != nil || s.pv == nil {
			return err
		}
	}
	mergeDue := allowed && dropped.Mergeable(retention.Horizon(points))
	compactionDue := len(dropped) > maxUncompactedSpans+len(points)
	if s.status.FoldAge == nil && !mergeDue && !compactionDue {
		return nil
	}
	volume, records, err := s.compact(ctx)
	if err != nil {
		return errors.Join(err, s.stopMerging(ctx, err.Error()))
	}
	plan := retention.PlanMerge(records, points, dropped, s.now)
	ours := volume.BackupPolicy == backupchain.MergePolicy(s.chain.Name)
	foreign := volume.BackupPolicy != "" && !ours
	switch {
	case !allowed:
		return nil // The merge was stopped above, and the backups were listed only to compact the spans.
	case plan.Versions == 0:
		return s.stopMerging(ctx, "nothing is left that may be merged")
	case foreign:
		return s.stopMerging(ctx, "another backend policy applies to the volume")
	}
	s.writer.RequeueAfter(min(mergePolls*s.Timing.IdlePoll, time.Hour))
	if ours && s.status.FoldAge != nil && int(s.status.FoldVersions) == plan.Versions {
		return nil
	}
	return s.startMerging(ctx, plan, records)
}

// checkPartlyMerged reports whether a merge has stopped at a point where the newer backups cannot be restored, and
// notes that for the status.
func (s *chainScope) checkPartlyMerged(ctx context.Context) bool {
	// The cached listing may be from just before the merge stopped, so check again later.
	if s.status.FoldAge != nil {
		s.writer.RequeueAfter(mergePolls * s.Timing.IdlePoll)
	}
	listing, err := s.catalog.Since(ctx, s.cluster, time.Now().Add(-mergePolls*s.Timing.IdlePoll))
	if err != nil || !listing.PartlyMerged(s.chain.Name) {
		return false
	}
	s.writer.RequeueAfter(s.Timing.IdlePoll)
	s.unrestorable = "the newer backups cannot be restored until the backend has merged those that they skip, " +
		"which takes the volume, and a minute for each"
	return true
}

// mayGoOn reports whether merging may go on. It may not while a node is joining the cluster, or the index cannot be written.
func (s *chainScope) mayGoOn(ctx context.Context) (goOn bool, err error) {
	if s.unindexed() {
		s.note = "old backups are merged once the bucket's index can be written; see the StorageCluster's condition BackupsIndexed"
		s.writer.RequeueAfter(mergePolls * s.Timing.IdlePoll)
		return false, nil
	}
	node, err := backupchain.Joining(ctx, s.Client, s.cluster)
	if node != "" {
		s.note = "old backups are merged once StorageNode " + node + " has joined the cluster"
		s.writer.RequeueAfter(s.Timing.IdlePoll)
	}
	return node == "", err
}

func (s *chainScope) unindexed() bool {
	return meta.IsStatusConditionFalse(s.cluster.Status.Conditions, v1alpha1.ConditionBackupsIndexed)
}

// findMergeBlocker returns the backup that a merge must stop short of, if any, as a point to keep. The backend would
// retry a merge that cannot succeed for ever, and refuse restores of the chain meanwhile.
func (s *chainScope) findMergeBlocker(ctx context.Context, horizon time.Time, mayMerge bool) ([]retention.Point, error) {
	listing, err := s.catalog.Since(ctx, s.cluster, time.Now().Add(-mergePolls*s.Timing.IdlePoll))
	if err != nil {
		return nil, err
	}
	state, err := s.Observer.Cached(ctx, s.cluster)
	if err != nil {
		return nil, err
	}
	blocker, found := listing.OldestMergeBlocker(s.chain.Name, state, horizon, retention.ScheduledMargin)
	// The cached state may still show a node that has since been removed, so a merge starts only on a fresh one.
	somethingToMerge := !found || backupchain.Dropped(s.status).Mergeable(blocker.Backup.CreatedAt)
	if mayMerge && somethingToMerge {
		if state, err = s.Observer.Read(ctx, s.cluster, observer.Nodes); err != nil {
			return nil, err
		}
		blocker, found = listing.OldestMergeBlocker(s.chain.Name, state, horizon, retention.ScheduledMargin)
	}
	if blocker.Permanent {
		message := fmt.Sprintf("the backups since %s cannot be merged, so the chain and its use of S3 only grow: %s; %s",
			formatTime(blocker.Backup.CreatedAt), blocker.Cause, backupchain.NewChainRemedy)
		status.SetCondition(s.chain, v1alpha1.ConditionFoldable, false, v1alpha1.ReasonChainGrowing, message)
	} else {
		meta.RemoveStatusCondition(&s.status.Conditions, v1alpha1.ConditionFoldable)
	}
	if !found {
		return nil, nil
	}
	s.note = "old backups are not merged for now: " + blocker.Cause
	s.writer.RequeueAfter(mergePolls * s.Timing.IdlePoll)
	return []retention.Point{{Number: blocker.Backup.Number, CreatedAt: blocker.Backup.CreatedAt}}, nil
}

// points returns the restore points that a merge must keep: the backups that have an object, even one that is being
// deleted, and the manual ones that were deleted recently.
func (s *chainScope) points() (points []retention.Point) {
	var interval time.Duration
	if len(s.rules.Tiers) > 0 {
		interval = s.rules.Interval(false)
	}
	for i := range s.objects {
		backup := &s.objects[i]
		usable := restorable(backup) || backup.Status.Phase.Open()
		if usable && backup.Status.CreatedAt != nil {
			points = append(points, retention.Point{
				Number: backup.Status.S3ID, CreatedAt: backup.Status.CreatedAt.Time, Manual: !backupchain.Scheduled(backup), Interval: interval,
			})
		}
	}
	for _, spared := range s.status.Spared {
		points = append(points, retention.Point{Number: spared.S3ID, CreatedAt: spared.CreatedAt.Time, Manual: true})
	}
	return points
}

// compact lists the volume's backups, and uses the list to compact the spans of dropped ones.
func (s *chainScope) compact(ctx context.Context) (storage.Volume, []storage.Backup, error) {
	volume, err := s.volume(ctx)
	if err != nil {
		return volume, nil, err
	}
	records, err := s.backend.BackupsOf(ctx, s.cluster.Status.UUID, volume.PoolID, volume.ID)
	// An empty list may be a fault of the backend, and must not erase the record.
	if err == nil && len(records) > 0 {
		backupchain.SetDropped(s.status, backupchain.Dropped(s.status).Compact(records))
	}
	return volume, records, err
}

// startMerging attaches a policy that carries the plan out, in place of any earlier one. The plan was made from the records.
func (s *chainScope) startMerging(ctx context.Context, plan retention.Merge, records []storage.Backup) error {
	cluster, name := s.cluster.Status.UUID, backupchain.MergePolicy(s.chain.Name)
	log.FromContext(ctx).Info("Merging old backups", "keeping", plan.Versions, "reason", "they were dropped, and no restore point needs them")
	if err := backupchain.DeletePolicies(ctx, s.backend, cluster, name); err != nil {
		return err
	}
	// The plan is saved first, so that no crash can leave a policy that nobody remembers.
	s.status.FoldAge, s.status.FoldVersions = &metav1.Duration{Duration: plan.Age}, int32(plan.Versions)
	if err := s.writer.Save(ctx); err != nil {
		return err
	}
	id, err := s.backend.CreateMergePolicy(ctx, cluster, name, plan.Versions)
	if err != nil {
		return err
	}
	if undisturbed, err := s.mayAttach(ctx, records); !undisturbed {
		s.writer.RequeueAfter(s.Timing.Retry)
		return err
	}
	if err := s.backend.AttachBackupPolicy(ctx, cluster, id, s.chain.Name); !simplyblock.IsNotFound(err) {
		return err
	}
	return nil
}

// mayAttach is the last check before a merge. A backup, a restore and a change of buckets each delete the policy when they begin,
// so this finds those that began before it existed.
func (s *chainScope) mayAttach(ctx context.Context, planned []storage.Backup) (bool, error) {
	if restores, err := backupchain.Restoring(ctx, s.Live, s.chain.Name); err != nil || len(restores) > 0 {
		return false, err
	}
	if requesting, err := backupchain.Requesting(ctx, s.Live, s.chain.Name); err != nil || requesting {
		return false, err
	}
	if err := backupchain.ConfirmOwnBucket(ctx, s.Live, s.backend, s.cluster); err != nil {
		return false, err
	}
	listing, err := s.catalog.Since(ctx, s.cluster, time.Now())
	if err != nil || len(listing.Of(s.chain.Name)) != len(planned) {
		return false, err
	}
	// A recovery must learn from the index which backups may be gone.
	if _, err := s.index.Sync(ctx, s.cluster, listing, s.chain.Name); err != nil {
		return false, s.stopMerging(ctx, err.Error())
	}
	return true, nil
}

// whyNotMerge gives the reason for a merge that is not allowed, for the log.
func (s *chainScope) whyNotMerge(restoring bool) string {
	switch {
	case restoring:
		return "a restore reads the backups"
	case s.cluster.DeletionTimestamp != nil:
		return "the StorageCluster is being deleted"
	case s.cluster.Status.BackupSource != nil:
		return "the cluster turns to another's bucket"
	case s.unindexed():
		return "the bucket's index cannot be written"
	case s.policy == nil:
		return "the volume follows no policy"
	case s.failing():
		return "the volume gets no good backups"
	}
	return "a node is joining the cluster"
}

// stopMerging deletes the merge policy, if the chain has one.
func (s *chainScope) stopMerging(ctx context.Context, reason string) error {
	if s.status.FoldAge == nil {
		return nil
	}
	log.FromContext(ctx).Info("Ending the merge", "reason", reason)
	if err := backupchain.DeletePolicies(ctx, s.backend, s.cluster.Status.UUID, backupchain.MergePolicy(s.chain.Name)); err != nil {
		return fmt.Errorf("ending the merge: %w", err)
	}
	s.status.FoldAge, s.status.FoldVersions = nil, 0
	return nil
}
