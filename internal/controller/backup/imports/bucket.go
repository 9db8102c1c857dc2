package imports

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/backupindex"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// fromBucket makes a StorageBackup, named by its UUID, of each restore point in a bucket's index. They outlive the import.
func (s *importScope) fromBucket(ctx context.Context) error {
	typed := strings.Trim(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(s.request.Spec.SourceBucket)), "s3://"), "/")
	uuid, named := storage.ParseUUID(strings.TrimPrefix(typed, backupindex.BucketPrefix))
	if uuid == s.target.Status.UUID {
		return status.Failed("spec.sourceBucket is the target's own, whose backups need no import; see `kubectl ballast backup list`")
	}
	if !named {
		return status.Failed("spec.sourceBucket: %q is not %s<cluster UUID>, and the backend can read no other bucket%s",
			s.request.Spec.SourceBucket, backupindex.BucketPrefix, s.suggest(ctx))
	}
	s.status.SourceClusterUUID = uuid
	backups, unreadable, err := s.readBucket(ctx)
	if errors.Is(err, backupindex.ErrNoBucket) {
		return status.Failed("spec.sourceBucket: %v in the S3 store of StorageCluster %s%s", err, s.target.Name, s.suggest(ctx))
	} else if err != nil {
		return s.warnOf(v1alpha1.EventImportExportFailed, status.Blocked("waiting until the bucket can be read", err.Error()))
	}
	if only := s.request.Spec.SourceBackupID; only != "" {
		backups = slices.DeleteFunc(backups, func(b *v1alpha1.StorageBackup) bool { return !strings.EqualFold(b.Name, only) })
		if len(backups) == 0 {
			return status.Failed("spec.sourceBackupID: the bucket's index has no restore point %s; leave it out to import all", only)
		}
		s.status.ImportedBackupID, s.status.StorageBackupRef, unreadable = backups[0].Name, backups[0].Name, nil
	}
	if len(backups)+len(unreadable) == 0 {
		return status.Failed("spec.sourceBucket: it has no index of backups; only a cluster that Ballast has run, and whose " +
			"condition BackupsIndexed was true, has one")
	}
	return s.publish(ctx, backups, unreadable)
}

// suggest returns a clause that names the buckets to choose from, or "".
func (s *importScope) suggest(ctx context.Context) string {
	if own, err := s.store.Open(ctx, s.target, s.target.Status.UUID); err == nil {
		if names := own.Neighbours(ctx); len(names) > 0 {
			return "; choose from: " + prose.List(names)
		}
	}
	return ""
}

// readBucket returns an object for each restore point, and the UUIDs of the volumes whose part of the index cannot be understood.
func (s *importScope) readBucket(ctx context.Context) (backups []*v1alpha1.StorageBackup, unreadable []string, err error) {
	bucket, err := s.store.Open(ctx, s.target, s.status.SourceClusterUUID)
	if err != nil {
		return nil, nil, err
	}
	ids, err := bucket.Volumes(ctx)
	var volumes []*backupindex.Volume
	for _, id := range ids {
		volume, err := bucket.Read(ctx, id)
		if errors.Is(err, backupindex.ErrUnreadable) {
			unreadable = append(unreadable, id)
			continue
		} else if err != nil {
			return nil, nil, err
		}
		volumes = append(volumes, volume)
	}
	backupindex.DropOverwritten(volumes)
	for _, volume := range volumes {
		for _, entry := range volume.Points() {
			backup := s.newBackup(entry.ID, volume.Record(entry), entry.Point)
			backup.Status.Bucket = bucket.Name()
			backups = append(backups, backup)
		}
	}
	return backups, unreadable, err
}

// publish creates as many of the objects as it can, and ends the import.
func (s *importScope) publish(ctx context.Context, backups []*v1alpha1.StorageBackup, unreadable []string) error {
	s.status.Phase, s.status.Message = v1alpha1.ImportImporting, fmt.Sprintf("creating %d StorageBackups", len(backups))
	status.MarkWaiting(s.request, v1alpha1.ReasonProgressing, s.status.Message)
	if err := s.writer.Save(ctx); err != nil {
		return err
	}
	var leftOut, encrypted []string
	for _, volume := range unreadable {
		leftOut = append(leftOut, fmt.Sprintf("the index of volume %s: %v", volume, backupindex.ErrUnreadable))
	}
	s.status.Imported = 0
	for _, backup := range backups {
		if backup.Status.Phase == v1alpha1.BackupFailed {
			encrypted = append(encrypted, backup.Status.PVC.Namespace+"/"+backup.Status.PVC.Name)
		}
		err := backupchain.Publish(ctx, s.Env, backup)
		if _, failed := status.AsFailure(err); failed || apierrors.IsInvalid(err) {
			leftOut = append(leftOut, err.Error())
		} else if err != nil {
			return s.warnOf(v1alpha1.EventImportCreateFailed, err)
		} else {
			s.status.Imported++
		}
	}
	message := fmt.Sprintf("imported %d backups", s.status.Imported)
	if len(encrypted) > 0 {
		message += "; those of " + prose.List(slices.Compact(encrypted)) + " are encrypted, and cannot be restored here"
	}
	if len(leftOut) > 0 {
		return status.Failed("%s, but not all: %s", message, prose.Join(leftOut, "; "))
	}
	s.finish(v1alpha1.ImportDone, message)
	return nil
}

// recheck marks the imported backups that the bucket no longer offers, as when their cluster still runs and has merged them.
func (s *importScope) recheck(ctx context.Context) {
	if s.request.Spec.SourceBucket == "" || s.status.Imported == 0 {
		return
	}
	s.writer.RequeueAfter(recheckPolls * s.Timing.IdlePoll)
	if err := s.markMissing(ctx); err != nil {
		log.FromContext(ctx).Info("Cannot compare the imported backups with their bucket", "reason", err.Error())
	}
}

func (s *importScope) markMissing(ctx context.Context) (err error) {
	if s.target, err = s.cluster(ctx, "targetClusterName", s.request.Spec.TargetClusterName); err != nil {
		return err
	}
	offered, unreadable, err := s.readBucket(ctx)
	var imported v1alpha1.StorageBackupList
	if err := cmp.Or(err, s.Client.List(ctx, &imported, client.InNamespace(s.request.Namespace), client.UnsafeDisableDeepCopy)); err != nil {
		return err
	}
	names := sets.New[string]()
	for _, backup := range offered {
		names.Insert(backup.Name)
	}
	for i := range imported.Items {
		before := &imported.Items[i]
		ours := before.Status.Bucket == backupindex.BucketPrefix+s.status.SourceClusterUUID && !slices.Contains(unreadable, before.Status.LvolID)
		if ours && before.Status.Phase.Restorable() && !names.Has(before.Name) {
			backup := before.DeepCopy()
			backupchain.SetOutcome(backup, v1alpha1.BackupMissing, "the bucket's index no longer lists it")
			err = cmp.Or(err, status.SaveStatus(ctx, s.Client, backup, before))
		}
	}
	return err
}
