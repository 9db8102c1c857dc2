package chain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/policy/retention"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
)

// failuresKept is how many scheduled backups that cannot be restored stay, for a diagnosis.
const failuresKept = 3

// thin deletes the scheduled backups that the policy does not keep.
func (s *chainScope) thin(ctx context.Context) error {
	s.status.Tiers = nil
	if s.policy == nil {
		return nil
	}
	points := s.where(func(b *v1alpha1.StorageBackup) bool { return backupchain.Scheduled(b) && good(b) })
	unwanted := s.unusable(points)
	candidates, err := s.candidates(ctx, points)
	if err != nil {
		return err
	}
	for _, tier := range s.rules.Tiers {
		s.status.Tiers = append(s.status.Tiers, v1alpha1.BackupTier{Interval: tier.Name})
	}
	keepAll := s.failing()
	if s.rules.MaxAge > 0 {
		for _, candidate := range candidates {
			s.writer.RequeueAfter(candidate.Made.Add(s.rules.MaxAge + time.Second).Sub(s.now))
		}
	}
	for i, tier := range s.rules.KeepWithSets(candidates, s.now) {
		switch {
		case tier == retention.Thinned && !keepAll:
			unwanted = append(unwanted, points[i])
		case tier != retention.Thinned && tier < len(s.status.Tiers):
			s.status.Tiers[tier].Kept++
		}
	}
	return s.drop(ctx, unwanted)
}

// unusable returns the scheduled backups that cannot be restored and should be deleted: all but the latest few. None
// stays that is older than the oldest restore point, since the backend may have completed it late, and it would block
// the merge.
func (s *chainScope) unusable(points []*v1alpha1.StorageBackup) (unwanted []*v1alpha1.StorageBackup) {
	ended := s.where(func(b *v1alpha1.StorageBackup) bool { return backupchain.Scheduled(b) && b.Status.Phase.Unusable() })
	// Keep one object with a backup ID while the chain is damaged. The user needs it to delete the chain, and the runs
	// that were refused have no ID.
	handle := slices.IndexFunc(ended, func(b *v1alpha1.StorageBackup) bool { return b.Status.BackupID != "" })
	for i, backup := range ended {
		if i == handle && len(s.status.Damaged) > 0 {
			continue
		}
		beforeOldestPoint := len(points) > 0 && madeAt(backup).Before(madeAt(points[len(points)-1]).Add(-retention.ScheduledMargin))
		if i >= failuresKept || beforeOldestPoint {
			unwanted = append(unwanted, backup)
		}
	}
	return unwanted
}

// failing reports whether the volume gets no new good backups, in which case none is thinned or merged. A failed test
// restore counts, since the newer backups may be the damaged ones.
func (s *chainScope) failing() bool {
	return s.lastFailed() || s.overdue() || s.testFailed() || s.status.Suspect != nil
}

// drop deletes the StorageBackups, except those that a restore still needs.
func (s *chainScope) drop(ctx context.Context, unwanted []*v1alpha1.StorageBackup) error {
	if len(unwanted) == 0 {
		return nil
	}
	var restores v1alpha1.BackupRestoreList
	if err := s.Client.List(ctx, &restores, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing the restores: %w", err)
	}
	for _, backup := range unwanted {
		if slices.ContainsFunc(restores.Items, func(r v1alpha1.BackupRestore) bool {
			return r.Namespace == backup.Namespace && r.Spec.BackupRef.Name == backup.Name && !r.Status.Phase.Final()
		}) {
			continue
		}
		// Somebody may just have labelled the backup to keep it, so delete only the version that was checked.
		unchanged := client.Preconditions{UID: new(backup.UID), ResourceVersion: new(backup.ResourceVersion)}
		if err := s.Client.Delete(ctx, backup.DeepCopy(), unchanged); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("thinning %s: %w", backup.Name, err)
		}
		reason := "no tier of the policy keeps it"
		if !good(backup) {
			reason = "it cannot be restored"
		}
		log.FromContext(ctx).Info("Expired a backup", "backup", client.ObjectKeyFromObject(backup), "reason", reason)
		backup.DeletionTimestamp = backupchain.Now() // This changes only this reconcile's shallow copy.
	}
	return nil
}

// deleteSnapshots deletes the chain's snapshots, except the one that the next backup builds on. That one is deleted
// with its volume, since it would otherwise block the removal of its node.
func (s *chainScope) deleteSnapshots(ctx context.Context) error {
	snapshots := s.status.Snapshots
	if err := s.adoptLateBackups(ctx, snapshots); err != nil {
		return err
	}
	keep := keptSnapshot(snapshots)
	if keep > 0 && s.pv == nil {
		switch volume, err := s.backend.Volume(ctx, s.cluster.Status.UUID, snapshots[0].PoolUUID, s.chain.Name); {
		case simplyblock.IsNotFound(err) || volume.Deleting:
			keep = 0
		case err != nil:
			return err
		}
	}
	var errs []error
	s.status.Snapshots = slices.DeleteFunc(snapshots, func(snapshot v1alpha1.OwnedSnapshot) bool {
		inUse := slices.ContainsFunc(s.objects, func(b v1alpha1.StorageBackup) bool {
			return b.Status.Phase.Open() && b.Status.SnapshotBorrowed && b.Status.SnapshotID == snapshot.ID
		})
		isBase := keep > 0 && snapshot.S3ID == keep
		if inUse || isBase {
			return false
		}
		log.FromContext(ctx).Info("Deleting a snapshot", "snapshot", snapshot.ID, "reason", "the next backup does not build on it")
		err := s.backend.DeleteSnapshot(ctx, s.cluster.Status.UUID, snapshot.PoolUUID, snapshot.ID)
		if err != nil && !simplyblock.IsNotFound(err) {
			errs = append(errs, fmt.Errorf("deleting an old snapshot, which the backend refuses during its backup or a migration: %w", err))
			return false
		}
		return true
	})
	return errors.Join(errs[:min(len(errs), 1)]...)
}

// adoptLateBackups keeps the snapshot of a backup that Ballast gave up and the backend then completed. Without it, the next backup
// would skip that one and build on the same base, and could not be restored while the two are being merged.
func (s *chainScope) adoptLateBackups(ctx context.Context, snapshots []v1alpha1.OwnedSnapshot) error {
	if s.pv == nil || !slices.ContainsFunc(snapshots, func(snapshot v1alpha1.OwnedSnapshot) bool { return snapshot.S3ID == 0 }) {
		return nil
	}
	listing, err := s.catalog.Since(ctx, s.cluster, s.now)
	if err != nil {
		return err
	}
	for _, record := range listing.Of(s.chain.Name) {
		i := slices.IndexFunc(snapshots, func(owned v1alpha1.OwnedSnapshot) bool { return owned.ID == record.SnapshotID && owned.S3ID == 0 })
		switch {
		case i < 0:
		case record.Open() && s.now.Sub(record.CreatedAt) < backupchain.TransferTimeout:
			return errors.New("an old snapshot stays until the backend has ended its backup")
		case record.Status == storage.BackupCompleted && listing.Damage(record.ID) == "":
			snapshots[i].S3ID = record.Number
		}
	}
	return nil
}

// keptSnapshot returns the S3ID of the newest snapshot with a good backup, or zero.
func keptSnapshot(snapshots []v1alpha1.OwnedSnapshot) (newest int64) {
	for _, snapshot := range snapshots {
		newest = max(newest, snapshot.S3ID)
	}
	return newest
}
