package backup

import (
	"cmp"
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// start waits for a turn, checks the volume, and saves the name of the snapshot before that is taken.
func (s *backupScope) start(ctx context.Context) error {
	if started(s.backup) {
		adoptStart(s.backup)
		return nil
	}
	if err := cmp.Or(backupchain.YieldToExpansion(ctx, s.Env, s.cluster, s.backup), s.awaitOwnBucket(ctx)); err != nil {
		s.turns.forget(s.backup.UID)
		return err
	}
	switch wait, err := s.takeTurn(ctx); {
	case err != nil:
		return err
	case wait != "":
		return status.Progressing("%s", wait)
	}
	if err := s.awaitCleanUp(ctx); err != nil {
		s.turns.forget(s.backup.UID)
		return err
	}
	name := cmp.Or(s.backup.Spec.SnapshotName, s.defaultSnapshotName())
	if operation.Restored(s.backup) {
		return s.adoptOriginal(ctx, name)
	}
	// Git recreates a pruned object, and means the backup that it had before.
	if s.reapplied() {
		earlier, err := s.findBackup(ctx, func(b storage.Backup) bool { return b.SnapshotName == name && b.Status == storage.BackupCompleted })
		s.status.BackupID = earlier.ID
		if err != nil || earlier.ID != "" {
			return err
		}
	}
	snapshots, err := s.backend.SnapshotsOf(ctx, s.status.ClusterUUID, s.status.PoolUUID, s.status.LvolID)
	if err != nil {
		return volumeError(err)
	}
	if err := s.checkVolume(ctx, snapshots); err != nil {
		s.turns.forget(s.backup.UID)
		return err
	}
	for _, snapshot := range snapshots {
		if s.status.SnapshotNotBefore == nil || snapshot.CreatedAt.After(s.status.SnapshotNotBefore.Time) {
			s.status.SnapshotNotBefore = new(metav1.NewTime(snapshot.CreatedAt))
		}
	}
	switch existing := snapshotNamed(snapshots, name); {
	case existing != "" && s.backup.Spec.SnapshotName != "":
		s.status.SnapshotID, s.status.SnapshotBorrowed = existing, true
	case existing != "":
		// That snapshot belongs to an earlier object of this name, and holds older data than this one asks for.
		name = s.uniqueSnapshotName()
	}
	s.status.SnapshotName, s.status.StartedAt = name, backupchain.Now()
	s.status.Phase, s.status.Message = v1alpha1.BackupInProgress, "taking the snapshot"
	status.MarkWaiting(s.backup, v1alpha1.ReasonProgressing, s.status.Message)
	return s.writer.Save(ctx)
}

// adoptOriginal points an object that a backup tool has restored at the data that it had. It never takes a new backup, which would
// pass today's data off as that.
func (s *backupScope) adoptOriginal(ctx context.Context, snapshot string) error {
	candidate := func(b storage.Backup) bool {
		return b.Status == storage.BackupCompleted && (b.SnapshotName == snapshot || strings.HasPrefix(b.SnapshotName, snapshot+"_"))
	}
	original, err := s.findBackup(ctx, candidate)
	if err != nil {
		return err
	}
	other, err := s.findBackup(ctx, func(b storage.Backup) bool { return candidate(b) && b.ID != original.ID })
	if err != nil {
		return err
	}
	if original.ID == "" || other.ID != "" {
		return status.Failed("this object was restored from a backup, and its volume has no backup of that name, or more than one; " +
			"find the data with `kubectl ballast backup list`")
	}
	s.status.BackupID = original.ID
	return nil
}

// reapplied reports whether the object comes from Git, which recreates a pruned object and means the same backup. A
// hook does not count: it is recreated in order to run again.
func (s *backupScope) reapplied() bool {
	annotations := s.backup.Annotations
	return operation.FromGit(s.backup) && annotations["argocd.argoproj.io/hook"] == "" && annotations["helm.sh/hook"] == ""
}

// awaitCleanUp waits until the snapshots of failed backups are gone. The backend would back them up
// again, and a backup that builds on one that still hangs is lost with it.
func (s *backupScope) awaitCleanUp(ctx context.Context) error {
	chain := backupchain.NewChain(s.cluster, s.status.LvolID)
	if err := s.Live.Get(ctx, client.ObjectKeyFromObject(chain), chain); err != nil {
		return client.IgnoreNotFound(err)
	}
	if slices.ContainsFunc(chain.Status.Snapshots, func(owned v1alpha1.OwnedSnapshot) bool { return owned.S3ID == 0 }) {
		return status.Blocked("waiting until the snapshot of an earlier backup is deleted",
			"that backup failed or was deleted, and the backend works on it for up to four hours; BackupChain "+chain.Name+" says more")
	}
	return nil
}

// defaultSnapshotName derives a name from the object's. It includes a tenant's namespace, since snapshot names are
// unique in the whole cluster.
func (s *backupScope) defaultSnapshotName() string {
	if s.backup.Namespace == s.cluster.Namespace {
		return "backup-" + s.backup.Name
	}
	return "backup-" + s.backup.Namespace + "_" + s.backup.Name
}

func (s *backupScope) uniqueSnapshotName() string {
	return s.defaultSnapshotName() + "_" + string(s.backup.UID)[:8]
}

// takeSnapshot creates the snapshot. A repeat is safe, since the backend refuses a second snapshot of one name.
func (s *backupScope) takeSnapshot(ctx context.Context) error {
	if s.status.SnapshotID != "" || s.status.BackupID != "" {
		return nil
	}
	id, err := s.backend.CreateSnapshot(ctx, s.status.ClusterUUID, s.status.PoolUUID, s.status.LvolID, s.status.SnapshotName)
	if err == nil || simplyblock.IsRepeat(err) {
		s.status.SnapshotTakenAt = new(operation.Now())
	}
	switch {
	case simplyblock.IsRepeat(err):
		return s.adoptSnapshot(ctx)
	case simplyblock.IsNotFound(err):
		return errVolumeGone
	case simplyblock.IsRefused(err):
		return status.Blocked("the snapshot was refused, and is asked for again", err.Error(),
			"usual causes: a volume is migrating off the same node, the pool is full, or the cluster is not active")
	}
	s.status.SnapshotID = id
	return status.Unreadable(err)
}

var errVolumeGone = status.Failed("the backend no longer has the volume")

// adoptSnapshot handles a snapshot name that is taken. It uses the snapshot if that is this volume's, and otherwise
// picks another name.
func (s *backupScope) adoptSnapshot(ctx context.Context) (err error) {
	s.status.SnapshotID, err = s.findSnapshot(ctx, s.status.SnapshotName)
	switch {
	case err != nil || s.status.SnapshotID != "":
		return err
	case s.backup.Spec.SnapshotName != "":
		return status.Failed("spec.snapshotName: another volume has a snapshot %.253q; choose a name that is free in the whole cluster",
			s.status.SnapshotName)
	case s.status.SnapshotName == s.uniqueSnapshotName():
		return status.Blocked("waiting for the snapshot", "the backend says that it exists, but does not list it")
	}
	s.status.SnapshotName = s.uniqueSnapshotName()
	return status.Progressing("taking the snapshot under a free name")
}

// findSnapshot returns the UUID of the volume's snapshot of that name, or "".
func (s *backupScope) findSnapshot(ctx context.Context, name string) (string, error) {
	snapshots, err := s.backend.SnapshotsOf(ctx, s.status.ClusterUUID, s.status.PoolUUID, s.status.LvolID)
	return snapshotNamed(snapshots, name), volumeError(err)
}

func snapshotNamed(snapshots []storage.Snapshot, name string) string {
	if i := slices.IndexFunc(snapshots, func(s storage.Snapshot) bool { return s.Name == name }); i >= 0 {
		return snapshots[i].ID
	}
	return ""
}

// findBackup returns the volume's newest backup that matches, or a zero one.
func (s *backupScope) findBackup(ctx context.Context, match func(storage.Backup) bool) (storage.Backup, error) {
	records, err := s.backend.BackupsOf(ctx, s.status.ClusterUUID, s.status.PoolUUID, s.status.LvolID)
	if i := slices.IndexFunc(records, match); i >= 0 {
		return records[i], nil
	}
	return storage.Backup{}, volumeError(err)
}

func volumeError(err error) error {
	if simplyblock.IsNotFound(err) {
		return errVolumeGone
	}
	return status.Unreadable(err)
}
