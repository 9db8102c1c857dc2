// Package backupchain holds what the controllers of backups, restores, policies and chains share.
package backupchain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

const (
	volumeIndex  = "ballast.volume"
	openIndex    = "ballast.open"
	setIndex     = "ballast.set"
	damagedIndex = "ballast.damaged"

	// ScheduledPrefix begins the snapshot names of Ballast's scheduled backups. It tells them from
	// manual ones even after their objects are lost.
	ScheduledPrefix = "scheduled-"
	// backendPrefix begins those of the backend's own scheduler.
	backendPrefix = "auto_"
)

// Index adds the cache indexes that this package's lookups need.
func Index(ctx context.Context, indexer client.FieldIndexer) error {
	by := func(field string, value func(*v1alpha1.StorageBackup) string) error {
		return indexer.IndexField(ctx, &v1alpha1.StorageBackup{}, field, func(obj client.Object) []string {
			if backup, ok := obj.(*v1alpha1.StorageBackup); ok && value(backup) != "" {
				return []string{value(backup)}
			}
			return nil
		})
	}
	bySet := by(setIndex, func(b *v1alpha1.StorageBackup) string {
		return string(ptr.Deref(b.Status.Set, v1alpha1.SetMembership{}).UID)
	})
	damaged := by(damagedIndex, func(b *v1alpha1.StorageBackup) string {
		if b.Status.Damage != nil {
			return b.Status.ClusterUUID
		}
		return ""
	})
	return errors.Join(bySet, damaged, by(volumeIndex, VolumeOf), by(openIndex, func(b *v1alpha1.StorageBackup) string {
		if b.Status.Phase.Open() {
			return b.Status.ClusterUUID
		}
		return ""
	}))
}

// VolumeOf returns the UUID of the volume whose chain a backup belongs to, if that is known yet.
func VolumeOf(backup *v1alpha1.StorageBackup) string {
	if backup.Spec.SourceClusterUUID != "" {
		return ""
	}
	return backup.Status.LvolID
}

// Of returns a volume's StorageBackups. They are the cache's own, so copy one before changing it.
func Of(ctx context.Context, cache client.Reader, volume string) ([]v1alpha1.StorageBackup, error) {
	return indexed(ctx, cache, volumeIndex, volume)
}

// OpenIn is like Of, for the backups that a cluster is yet to make.
func OpenIn(ctx context.Context, cache client.Reader, clusterUUID string) ([]v1alpha1.StorageBackup, error) {
	return indexed(ctx, cache, openIndex, clusterUUID)
}

// InSet is like Of, for the backups of one BackupSet.
func InSet(ctx context.Context, cache client.Reader, set types.UID) ([]v1alpha1.StorageBackup, error) {
	return indexed(ctx, cache, setIndex, string(set))
}

func indexed(ctx context.Context, cache client.Reader, field, value string) ([]v1alpha1.StorageBackup, error) {
	var list v1alpha1.StorageBackupList
	if err := cache.List(ctx, &list, client.MatchingFields{field: value}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing the backups of %s: %w", value, err)
	}
	return list.Items, nil
}

// Imported reports whether an object mirrors a backup that was found in the backend.
func Imported(backup *v1alpha1.StorageBackup) bool {
	return backup.Labels[v1alpha1.LabelImported] == "true"
}

// Scheduled reports whether a schedule made the backup, so that a policy may thin it.
func Scheduled(backup *v1alpha1.StorageBackup) bool {
	if value, set := backup.Labels[v1alpha1.LabelScheduled]; set {
		return value == "true"
	}
	return Imported(backup) && ScheduledSnapshot(backup.Status.SnapshotName)
}

// ScheduledSnapshot reports whether a snapshot's name is one that a schedule gives.
func ScheduledSnapshot(name string) bool {
	return strings.HasPrefix(name, ScheduledPrefix) || strings.HasPrefix(name, backendPrefix)
}

// Requesting reports whether a backup of the volume has begun that the backend may not list yet.
func Requesting(ctx context.Context, live client.Reader, volume string) (bool, error) {
	var list v1alpha1.StorageBackupList
	if err := live.List(ctx, &list); err != nil {
		return false, fmt.Errorf("listing the backups: %w", err)
	}
	return slices.ContainsFunc(list.Items, func(b v1alpha1.StorageBackup) bool {
		return b.Status.LvolID == volume && b.Status.UnansweredAt != nil && b.Status.Phase.Open()
	}), nil
}

// Restoring returns the restores that are copying from a volume's backups now.
func Restoring(ctx context.Context, reader client.Reader, volume string) ([]v1alpha1.BackupRestore, error) {
	var list v1alpha1.BackupRestoreList
	if err := reader.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("listing the restores: %w", err)
	}
	var restores []v1alpha1.BackupRestore
	for _, restore := range list.Items {
		if restore.Status.SourceLvolID == volume && restore.Status.Phase == v1alpha1.RestoreInProgress {
			restores = append(restores, restore)
		}
	}
	return restores, nil
}
