package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// finalize returns nil once a deleted StorageBackup may go: when its BackupChain has recorded what it leaves behind.
func (s *backupScope) finalize(ctx context.Context) (err error) {
	if !controllerutil.ContainsFinalizer(s.backup, v1alpha1.FinalizerBackup) {
		return nil
	}
	s.cluster, err = backupchain.ClusterByUUID(ctx, s.Client, s.status.ClusterUUID)
	if s.cluster == nil || backupchain.VolumeOf(s.backup) == "" {
		return err
	}
	return s.cleanUp(ctx)
}

// cleanUp applies the deletion policy, and records in the BackupChain the snapshot and the backup that lose their
// object.
func (s *backupScope) cleanUp(ctx context.Context) error {
	open := s.status.Phase.Open()
	if open || s.status.UnansweredAt != nil {
		if err := s.findOwnWork(ctx); err != nil {
			return err
		}
	}
	if err := s.awaitOutcome(ctx); err != nil {
		return err
	}
	if s.backup.Spec.DeletionPolicy == v1alpha1.DeletionDelete && s.status.BackupID != "" {
		if err := s.deleteBackups(ctx); err != nil {
			return err
		}
	}
	// A backup that is deleted with its whole namespace is not dropped, since nobody chose to delete it.
	var namespace corev1.Namespace
	if err := s.Live.Get(ctx, client.ObjectKey{Name: s.backup.Namespace}, &namespace); err != nil {
		return fmt.Errorf("reading the namespace: %w", err)
	}
	inS3 := s.status.Phase != v1alpha1.BackupMissing && s.status.S3ID > 0 && s.status.CreatedAt != nil
	drop := inS3 && namespace.DeletionTimestamp == nil
	if inS3 && !drop {
		if err := s.outliveNamespace(ctx); err != nil {
			return err
		}
	}
	return s.updateChain(ctx, func(chain *v1alpha1.BackupChainStatus) {
		if open {
			s.handSnapshotToChain(chain, s.status.Phase)
		}
		if drop && !backupchain.Dropped(chain).Has(s.status.S3ID) {
			chain.Dropped = append(chain.Dropped, v1alpha1.BackupSpan{From: s.status.S3ID, To: s.status.S3ID, Oldest: *s.status.CreatedAt})
			if s.status.Phase.Restorable() && !backupchain.Scheduled(s.backup) {
				chain.Spared = append(chain.Spared,
					v1alpha1.SparedBackup{S3ID: s.status.S3ID, CreatedAt: *s.status.CreatedAt, DeletedAt: *backupchain.Now()})
			}
		}
	})
}

// outliveNamespace leaves a copy of the object in the cluster's namespace, where only administrators see it.
func (s *backupScope) outliveNamespace(ctx context.Context) error {
	if s.backup.Namespace == s.cluster.Namespace || s.status.Phase.Unusable() || s.backup.Spec.DeletionPolicy == v1alpha1.DeletionDelete {
		return nil // Discovery finds whatever the backend still has of these.
	}
	found := foundBackup(s.cluster, s.status.BackupID)
	found.Status = *s.status.DeepCopy()
	found.Status.Message = "its namespace was deleted"
	if s.status.Phase == v1alpha1.BackupSuspect {
		found.Status.Message = s.writer.Saved().Status.Message
	}
	if ref := s.backup.Spec.PVCRef; ref != nil {
		found.Spec.PVCRef = &v1alpha1.PVCReference{Namespace: s.backup.Namespace, Name: ref.Name}
	}
	found.Labels[v1alpha1.LabelScheduled] = strconv.FormatBool(backupchain.Scheduled(s.backup))
	err := backupchain.Publish(ctx, s.Env, found)
	if _, taken := status.AsFailure(err); taken || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return err
}

// findOwnWork finds the snapshot and the backup that an unfinished StorageBackup has made so far. The backend has no
// call that stops a backup.
func (s *backupScope) findOwnWork(ctx context.Context) error {
	if err := s.findOwnSnapshot(ctx); err != nil || s.status.SnapshotID == "" || s.status.S3ID > 0 {
		return err
	}
	record, err := s.findBackup(ctx, func(b storage.Backup) bool { return b.SnapshotID == s.status.SnapshotID })
	if record.ID != "" {
		backupchain.CopyRecord(s.status, record)
	}
	if errors.Is(err, errVolumeGone) {
		return nil
	}
	return err
}

// deleteBackups deletes all of the volume's backups from S3, unless somebody may still want one. The backend cannot
// delete a single backup.
func (s *backupScope) deleteBackups(ctx context.Context) error {
	listing, err := s.catalog.Since(ctx, s.cluster, time.Now())
	if err != nil {
		return err
	}
	if err := recordFlaws(ctx, s.Env, s.cluster, listing.Audit); err != nil {
		return err
	}
	// Hold off new backups in this cluster, so that none starts between the checks and the deletion.
	admission := s.turns.admission.For(s.status.ClusterUUID)
	if err := admission.Lock(ctx); err != nil {
		return err
	}
	defer admission.Unlock()
	objects, records, err := s.listVolumeBackups(ctx)
	if errors.Is(err, errVolumeGone) {
		s.reportRetained(ctx, "the backend cannot delete the backups of a deleted volume")
		return nil
	} else if err != nil {
		return err
	}
	if len(records) == 0 {
		if len(listing.Of(s.status.LvolID)) > 0 {
			return status.Progressing("waiting for the backend to list the volume's backups")
		}
		return s.forgetChain(ctx, objects) // An earlier attempt has deleted them.
	}
	if err := cmp.Or(s.awaitDeletable(ctx, objects, records), s.awaitOwnBucket(ctx)); err != nil {
		return err
	}
	if wanted, err := s.whoStillWants(ctx, objects, records); wanted != "" || err != nil {
		if err == nil {
			s.reportRetained(ctx, "the backend deletes only all of a volume's backups at once, and "+wanted)
		}
		return err
	}
	// The intent is saved before the check, as for a backup's request.
	s.status.UnansweredAt = new(operation.Now())
	err = s.writer.Save(ctx)
	if s.status.UnansweredAt = nil; err == nil {
		err = backupchain.ConfirmOwnBucket(ctx, s.Live, s.backend, s.cluster)
	}
	if err != nil {
		return err
	}
	log.FromContext(ctx).Info("Deleting all backups of the volume", "volume", s.status.LvolID,
		"reason", "deletionPolicy is Delete, and nobody wants any of them")
	if err := s.backend.DeleteBackupsOf(ctx, s.status.ClusterUUID, s.status.PoolUUID, s.status.LvolID); simplyblock.IsRefused(err) {
		return status.Blocked("deleting the backups was refused, and is asked for again", err.Error(), retainHint)
	} else if err != nil {
		return status.Unreadable(err)
	}
	s.Events.Emit(status.Event{Reason: v1alpha1.EventBackupsDeleted, Message: "deleted all backups of volume " + s.status.LvolID}, s.backup)
	if deleter, _ := listing.State.Node(deletingNode(records)); deleter.Status == storage.NodeRemoved {
		s.reportRetained(ctx, leftInS3Message(records))
	}
	return s.forgetChain(ctx, objects)
}

// forgetChain clears what is remembered of a volume's backups, which have all been deleted.
func (s *backupScope) forgetChain(ctx context.Context, others []v1alpha1.StorageBackup) error {
	if slices.ContainsFunc(others, func(b v1alpha1.StorageBackup) bool { return b.DeletionTimestamp == nil }) {
		return nil // A new chain has begun.
	}
	if err := s.index.Remove(ctx, s.cluster, s.status.LvolID); err != nil {
		s.reportRetained(ctx, "the bucket's index still lists the deleted backups: "+err.Error())
	}
	return s.updateChain(ctx, func(chain *v1alpha1.BackupChainStatus) {
		chain.Damaged, chain.Dropped, chain.Spared, chain.Suspect = nil, nil, nil, nil
		// Have the chain delete all its snapshots. One that stayed would be backed up again with the next backup.
		for i := range chain.Snapshots {
			chain.Snapshots[i].S3ID = 0
		}
	})
}

// deletingNode returns the node that the backend tells to delete a volume's backups from S3: the one that made the
// oldest. The records are newest first.
func deletingNode(records []storage.Backup) string {
	for _, record := range slices.Backward(records) {
		if record.Status == storage.BackupCompleted {
			return record.NodeID
		}
	}
	return ""
}

func leftInS3Message(records []storage.Backup) string {
	var prefixes []string
	for _, record := range slices.Backward(records) {
		if record.Live() {
			prefixes = append(prefixes, fmt.Sprintf("%d/", record.Number))
		}
	}
	return "the backend deleted only its records, since the node that made the backups was removed; " +
		"their objects have the prefixes " + strings.Join(prefixes, " ")
}

const retainHint = "to let the object go and keep the data, set spec.deletionPolicy to Retain"

// reportRetained warns that the deletion policy could not be applied. It emits at once, since a deleted object's status is not saved.
func (s *backupScope) reportRetained(ctx context.Context, why string) {
	log.FromContext(ctx).Info("Keeping the volume's backups in S3", "volume", s.status.LvolID, "reason", why)
	s.Events.Emit(status.Event{Warning: true, Reason: v1alpha1.EventBackupsRetained, Message: "the data stays in S3: " + why}, s.backup)
}

// listVolumeBackups returns the volume's other StorageBackups that are unfinished or Done, read from the API server,
// and its backup records.
func (s *backupScope) listVolumeBackups(ctx context.Context) ([]v1alpha1.StorageBackup, []storage.Backup, error) {
	if s.status.PoolUUID == "" {
		return nil, nil, errVolumeGone
	}
	starting := s.turns.starting(s.status.ClusterUUID)
	var list v1alpha1.StorageBackupList
	if err := s.Live.List(ctx, &list); err != nil {
		return nil, nil, fmt.Errorf("listing the backups: %w", err)
	}
	list.Items = append(list.Items, starting...)
	records, err := s.backend.BackupsOf(ctx, s.status.ClusterUUID, s.status.PoolUUID, s.status.LvolID)
	return slices.DeleteFunc(list.Items, func(b v1alpha1.StorageBackup) bool {
		usable := b.Status.Phase.Open() || b.Status.Phase.Restorable()
		return b.UID == s.backup.UID || backupchain.VolumeOf(&b) != s.status.LvolID || !usable
	}), records, volumeError(err)
}

// awaitDeletable waits until nothing reads or writes the volume's backups, and the node that deletes them is online.
func (s *backupScope) awaitDeletable(ctx context.Context, others []v1alpha1.StorageBackup, records []storage.Backup) error {
	if slices.ContainsFunc(others, func(b v1alpha1.StorageBackup) bool { return b.DeletionTimestamp == nil }) {
		return nil // Nothing will be deleted.
	}
	restores, err := backupchain.Restoring(ctx, s.Live, s.status.LvolID)
	if err != nil {
		return err
	}
	state, err := s.Observer.Read(ctx, s.cluster, observer.Volumes)
	if err != nil {
		return status.Unreadable(err)
	}
	node, listed := state.Node(deletingNode(records))
	var blocker string
	switch {
	case len(restores) > 0:
		blocker = "BackupRestore " + client.ObjectKeyFromObject(&restores[0]).String() + " reads them"
	case slices.ContainsFunc(others, func(b v1alpha1.StorageBackup) bool { return b.Spec.DeletionPolicy != v1alpha1.DeletionDelete }):
		blocker = "the volume's other StorageBackups go first"
	case slices.ContainsFunc(records, func(b storage.Backup) bool { return b.Live() && b.Status != storage.BackupCompleted }):
		blocker = "the backend is still working on one"
	case listed && node.Status != storage.NodeOnline && node.Status != storage.NodeRemoved:
		blocker = "the node that made them is not online, so the backend would leave the data in S3"
	default:
		return nil
	}
	return status.Blocked("waiting to delete the volume's backups", blocker, retainHint)
}

// whoStillWants says who may still want one of the volume's backups, or returns "".
func (s *backupScope) whoStillWants(ctx context.Context, others []v1alpha1.StorageBackup, records []storage.Backup) (string, error) {
	leaving := []string{s.status.BackupID}
	for i := range others {
		if others[i].DeletionTimestamp == nil {
			return "StorageBackup " + client.ObjectKeyFromObject(&others[i]).String() + " remains", nil
		}
		leaving = append(leaving, others[i].Status.BackupID)
	}
	chain := backupchain.NewChain(s.cluster, s.status.LvolID)
	if err := s.Live.Get(ctx, client.ObjectKeyFromObject(chain), chain); client.IgnoreNotFound(err) != nil {
		return "", fmt.Errorf("reading the BackupChain: %w", err)
	}
	dropped := backupchain.Dropped(&chain.Status)
	for _, record := range records {
		if record.Live() && !dropped.Has(record.Number) && !slices.Contains(leaving, record.ID) {
			return "nobody has deleted backup " + record.ID, nil
		}
	}
	return "", nil
}
