package backup

import (
	"cmp"
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// start waits for a turn, checks the volume, and saves the name of the snapshot before that is taken.
func (p *pass) start(ctx context.Context) error {
	if started(p.backup) {
		adoptStart(p.backup)
		return nil
	}
	if err := backupchain.YieldToExpansion(ctx, p.Env, p.cluster, p.backup); err != nil {
		p.turns.forget(p.backup.UID)
		return err
	}
	switch wait, err := p.takeTurn(ctx); {
	case err != nil:
		return err
	case wait != "":
		return status.Progressing("%s", wait)
	}
	if err := p.awaitCleanUp(ctx); err != nil {
		p.turns.forget(p.backup.UID)
		return err
	}
	name := cmp.Or(p.backup.Spec.SnapshotName, p.defaultSnapshotName())
	// Git recreates a pruned object, and means the backup that it had before.
	if p.reapplied() {
		earlier, err := p.findBackup(ctx, func(b storage.Backup) bool { return b.SnapshotName == name && b.Status == storage.BackupCompleted })
		p.status.BackupID = earlier.ID
		if err != nil || earlier.ID != "" {
			return err
		}
	}
	snapshots, err := p.backend.SnapshotsOf(ctx, p.status.ClusterUUID, p.status.PoolUUID, p.status.LvolID)
	if err != nil {
		return volumeError(err)
	}
	if err := p.checkVolume(ctx, snapshots); err != nil {
		p.turns.forget(p.backup.UID)
		return err
	}
	switch existing := snapshotNamed(snapshots, name); {
	case existing != "" && p.backup.Spec.SnapshotName != "":
		p.status.SnapshotID, p.status.SnapshotBorrowed = existing, true
	case existing != "":
		// That snapshot belongs to an earlier object of this name, and holds older data than this one asks for.
		name = p.uniqueSnapshotName()
	}
	p.status.SnapshotName, p.status.StartedAt = name, backupchain.Now()
	p.status.Phase, p.status.Message = v1alpha1.BackupInProgress, "taking the snapshot"
	status.MarkWaiting(p.backup, v1alpha1.ReasonProgressing, p.status.Message)
	return p.writer.Save(ctx)
}

// reapplied reports whether the object comes from Git, which recreates a pruned object and means the same backup. A
// hook does not count: it is recreated in order to run again.
func (p *pass) reapplied() bool {
	annotations := p.backup.Annotations
	return operation.FromGit(p.backup) && annotations["argocd.argoproj.io/hook"] == "" && annotations["helm.sh/hook"] == ""
}

// awaitCleanUp waits until the snapshots of failed backups are gone. The backend would back them up
// again, and a backup that builds on one that still hangs is lost with it.
func (p *pass) awaitCleanUp(ctx context.Context) error {
	chain := backupchain.NewChain(p.cluster, p.status.LvolID)
	if err := p.Live.Get(ctx, client.ObjectKeyFromObject(chain), chain); err != nil {
		return client.IgnoreNotFound(err)
	}
	if slices.ContainsFunc(chain.Status.Snapshots, func(s v1alpha1.OwnedSnapshot) bool { return s.S3ID == 0 }) {
		return status.Blocked("waiting until the snapshot of an earlier backup is deleted",
			"that backup failed or was deleted, and the backend works on it for up to four hours; BackupChain "+chain.Name+" says more")
	}
	return nil
}

// defaultSnapshotName derives a name from the object's. It includes a tenant's namespace, since snapshot names are
// unique in the whole cluster.
func (p *pass) defaultSnapshotName() string {
	if p.backup.Namespace == p.cluster.Namespace {
		return "backup-" + p.backup.Name
	}
	return "backup-" + p.backup.Namespace + "_" + p.backup.Name
}

func (p *pass) uniqueSnapshotName() string {
	return p.defaultSnapshotName() + "_" + string(p.backup.UID)[:8]
}

// takeSnapshot creates the snapshot. A repeat is safe, since the backend refuses a second snapshot of one name.
func (p *pass) takeSnapshot(ctx context.Context) error {
	if p.status.SnapshotID != "" || p.status.BackupID != "" {
		return nil
	}
	id, err := p.backend.CreateSnapshot(ctx, p.status.ClusterUUID, p.status.PoolUUID, p.status.LvolID, p.status.SnapshotName)
	if err == nil || simplyblock.IsRepeat(err) {
		p.status.SnapshotTakenAt = new(operation.Now())
	}
	switch {
	case simplyblock.IsRepeat(err):
		return p.adoptSnapshot(ctx)
	case simplyblock.IsNotFound(err):
		return errVolumeGone
	case simplyblock.IsRefused(err):
		return status.Blocked("the snapshot was refused, and is asked for again", err.Error(),
			"usual causes: a volume is migrating off the same node, the pool is full, or the cluster is not active")
	}
	p.status.SnapshotID = id
	return status.Unreadable(err)
}

var errVolumeGone = status.Failed("the backend no longer has the volume")

// adoptSnapshot handles a snapshot name that is taken. It uses the snapshot if that is this volume's, and otherwise
// picks another name.
func (p *pass) adoptSnapshot(ctx context.Context) (err error) {
	p.status.SnapshotID, err = p.findSnapshot(ctx, p.status.SnapshotName)
	switch {
	case err != nil || p.status.SnapshotID != "":
		return err
	case p.backup.Spec.SnapshotName != "":
		return status.Failed(
			"spec.snapshotName: another volume has a snapshot %.253q; choose a name that is free in the whole cluster",
			p.status.SnapshotName,
		)
	case p.status.SnapshotName == p.uniqueSnapshotName():
		return status.Blocked("waiting for the snapshot", "the backend says that it exists, but does not list it")
	}
	p.status.SnapshotName = p.uniqueSnapshotName()
	return status.Progressing("taking the snapshot under a free name")
}

// findSnapshot returns the UUID of the volume's snapshot of that name, or "".
func (p *pass) findSnapshot(ctx context.Context, name string) (string, error) {
	snapshots, err := p.backend.SnapshotsOf(ctx, p.status.ClusterUUID, p.status.PoolUUID, p.status.LvolID)
	return snapshotNamed(snapshots, name), volumeError(err)
}

func snapshotNamed(snapshots []storage.Snapshot, name string) string {
	if i := slices.IndexFunc(snapshots, func(s storage.Snapshot) bool { return s.Name == name }); i >= 0 {
		return snapshots[i].ID
	}
	return ""
}

// findBackup returns the volume's newest backup that matches, or a zero one.
func (p *pass) findBackup(ctx context.Context, match func(storage.Backup) bool) (storage.Backup, error) {
	records, err := p.backend.BackupsOf(ctx, p.status.ClusterUUID, p.status.PoolUUID, p.status.LvolID)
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
