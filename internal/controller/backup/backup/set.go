package backup

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/policy/retention"
	"github.com/ballast-storage/ballast/internal/status"
)

func membersOf(_ context.Context, obj client.Object) (requests []reconcile.Request) {
	set, _ := obj.(*v1alpha1.BackupSet)
	for _, member := range set.Status.Members {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: set.Namespace, Name: member.Backup}})
	}
	return requests
}

// ownSet returns the BackupSet that lists the backup, with its entry there. The set is nil if there is none.
func (s *backupScope) ownSet(ctx context.Context) (*v1alpha1.BackupSet, v1alpha1.SetMember, error) {
	set := &v1alpha1.BackupSet{}
	if s.backup.Spec.SetName == "" {
		return nil, v1alpha1.SetMember{}, nil
	}
	if err := s.Client.Get(ctx, client.ObjectKey{Namespace: s.backup.Namespace, Name: s.backup.Spec.SetName}, set); err != nil {
		return nil, v1alpha1.SetMember{}, client.IgnoreNotFound(err)
	}
	i := slices.IndexFunc(set.Status.Members, func(member v1alpha1.SetMember) bool { return member.Backup == s.backup.Name })
	if i < 0 {
		return nil, v1alpha1.SetMember{}, nil
	}
	return set, set.Status.Members[i], nil
}

// awaitSet waits until the backup's set has taken all of its snapshots, and takes its own over. Without one, the backup goes on alone.
func (s *backupScope) awaitSet(ctx context.Context) error {
	if s.status.Set != nil || s.status.BackupID != "" {
		return nil
	}
	set, member, err := s.ownSet(ctx)
	if set == nil {
		return err
	}
	if set.Status.Phase.BeforeUpload() {
		return status.Progressing("waiting for BackupSet %s to take its snapshots", set.Name)
	}
	s.status.Set = &v1alpha1.SetMembership{
		Name:         set.Name,
		UID:          set.UID,
		PolicyName:   set.Spec.PolicyName,
		Size:         int32(len(set.Status.Members)),
		SetSnapshots: set.Status.SetSnapshots,
	}
	if member.SnapshotID != "" && s.status.SnapshotID == "" {
		s.status.SnapshotID, s.status.SnapshotTakenAt, s.status.Set.Together = member.SnapshotID, new(operation.Now()), true
	}
	return nil
}

// leaveSet notes that the snapshot which the set took is not the one that is backed up.
func (s *backupScope) leaveSet() {
	if set := s.status.Set; set != nil {
		set.Together, set.Consistent = false, false
	}
}

// awaitUploadTurn applies the cluster's limit to a backup of a set, which has started without a turn so that all of the set's
// snapshots could be taken. The caller holds the request gate.
func (s *backupScope) awaitUploadTurn(ctx context.Context) error {
	if s.status.Set == nil {
		return nil
	}
	open, err := backupchain.OpenIn(ctx, s.Client, s.status.ClusterUUID)
	uploading := slices.DeleteFunc(
		open,
		func(b v1alpha1.StorageBackup) bool { return b.Status.BackupID == "" && b.Status.UnansweredAt == nil },
	)
	if err == nil && len(uploading) >= s.limit {
		// The wait for a turn must not use up the deadline. The start moves seldom, since each move is a write.
		if time.Since(s.status.StartedAt.Time) > s.deadline()/10 {
			s.status.StartedAt = backupchain.Now()
		}
		return status.Progressing("%s", retention.NoTurn(s.limit))
	}
	return err
}
