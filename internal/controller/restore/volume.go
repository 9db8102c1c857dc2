package restore

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backups"
	"github.com/ballast-storage/ballast/internal/claims"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
)

var errVolumeGone = operation.Fail("somebody deleted the restored volume; make a new BackupRestore")

// fill returns nil once the volume holds the backup's data.
func (p *pass) fill(ctx context.Context) (*operation.Wait, error) {
	if p.status.RestoredLvolID == "" {
		if wait, err := p.request(ctx); wait != nil || err != nil {
			return wait, err
		}
	}
	volume, err := p.volume(ctx)
	switch {
	case err != nil:
		return nil, err
	case volume.RestoreFailed:
		return nil, operation.Fail("the backend could not restore backup %s: an object of its chain is damaged or missing, or the S3 store cannot be reached; see its restore task with a Task object", p.status.BackupID)
	case !volume.Ready:
		return operation.Waiting("copying backup %s from S3", p.restore.Spec.BackupRef.Name), nil
	}
	return nil, nil
}

// request is safe to repeat, since the backend refuses a second volume of one name.
func (p *pass) request(ctx context.Context) (*operation.Wait, error) {
	cluster, wait, err := p.cluster(ctx)
	if wait != nil || err != nil {
		return wait, err
	}
	// The chain's controller looks for restores between creating this policy and attaching it, and
	// this restore is saved as InProgress. So one of the two always sees the other.
	if err := backups.DeletePolicies(ctx, p.Backend, p.status.ClusterUUID, backups.FoldPolicy(p.status.SourceLvolID)); err != nil {
		return nil, operation.Unreadable(err)
	}
	if err := p.findVolume(ctx); err != nil || p.status.RestoredLvolID != "" {
		return nil, err
	}
	link, err := operation.Lookup(ctx, p.Env.Env, cluster, func() (storage.Backup, error) {
		return p.Backend.Backup(ctx, p.status.ClusterUUID, p.status.BackupID)
	})
	if simplyblock.IsNotFound(err) || (err == nil && link.Status != storage.BackupCompleted) {
		return nil, operation.Fail("the backend has folded or deleted backup %s; restore a later one", p.status.BackupID)
	}
	state, readErr := p.Observer.Read(ctx, cluster, observer.Nodes)
	if err := errors.Join(err, readErr); err != nil {
		return nil, operation.Unreadable(err)
	}
	node, err := targetNode(state, p.restore.Spec.TargetNode, link.NodeID)
	if err != nil {
		return nil, err
	}
	p.status.RestoredLvolID, err = p.Backend.RestoreBackup(ctx, p.status.ClusterUUID, storage.Restore{
		BackupID: p.status.BackupID, VolumeName: manifest.RestoredName(p.restore), PoolID: p.status.PoolUUID, NodeID: node,
	})
	if simplyblock.IsRefused(err) {
		return operation.Blocked("the restore was refused, and is asked for again", err.Error()), nil
	}
	return nil, operation.Unreadable(err)
}

// findVolume catches a volume whose reply was lost.
func (p *pass) findVolume(ctx context.Context) error {
	volumes, err := p.Backend.Volumes(ctx, p.status.ClusterUUID, p.status.PoolUUID)
	if i := slices.IndexFunc(volumes, func(v storage.Volume) bool { return v.Name == manifest.RestoredName(p.restore) }); i >= 0 {
		p.status.RestoredLvolID = volumes[i].ID
	}
	if simplyblock.IsNotFound(err) {
		return operation.Fail("pool %s is gone; make a new BackupRestore with spec.targetPool", p.status.PoolName)
	}
	return operation.Unreadable(err)
}

func (p *pass) volume(ctx context.Context) (storage.Volume, error) {
	cluster, err := backups.ClusterByUUID(ctx, p.Client, p.status.ClusterUUID)
	if err != nil {
		return storage.Volume{}, err
	}
	volume, err := operation.Lookup(ctx, p.Env.Env, cluster, func() (storage.Volume, error) {
		return p.Backend.Volume(ctx, p.status.ClusterUUID, p.status.PoolUUID, p.status.RestoredLvolID)
	})
	if simplyblock.IsNotFound(err) || volume.Deleting {
		return volume, errVolumeGone
	}
	return volume, operation.Unreadable(err)
}

// verified ends a test restore that worked, and notes that on the backup.
func (p *pass) verified(ctx context.Context) error {
	backup := &v1alpha1.StorageBackup{ObjectMeta: metav1.ObjectMeta{Namespace: p.restore.Namespace, Name: p.restore.Spec.BackupRef.Name}}
	err := p.Live.Get(ctx, client.ObjectKeyFromObject(backup), backup)
	if before := backup.DeepCopy(); err == nil && backup.Status.BackupID == p.status.BackupID {
		backup.Status.VerifiedAt = p.Now()
		err = operation.SaveStatus(ctx, p.Client, backup, before)
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("marking the backup as verified: %w", err)
	}
	return p.finish(ctx, v1alpha1.RestoreDone, "backup "+backup.Name+" was restored to a scratch volume")
}

// discard deletes the restore's volume, unless a PV has taken it over.
func (p *pass) discard(ctx context.Context) (*operation.Wait, error) {
	if p.status.StartedAt == nil || p.status.PVName != "" {
		return nil, nil
	}
	if cluster, _, err := p.cluster(ctx); cluster == nil {
		return nil, err
	}
	if taken, err := p.takenOver(ctx); taken || err != nil {
		return nil, err
	}
	var err error
	if p.status.RestoredLvolID == "" {
		err = p.findVolume(ctx)
	}
	if err == nil && p.status.RestoredLvolID != "" {
		_, err = p.volume(ctx)
	}
	if _, gone := errors.AsType[*operation.FailureError](err); gone || (err == nil && p.status.RestoredLvolID == "") {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	err = p.Backend.DeleteVolume(ctx, p.status.ClusterUUID, p.status.PoolUUID, p.status.RestoredLvolID)
	if simplyblock.IsRefused(err) {
		return operation.Blocked("waiting to delete the unfinished volume; no call stops a restore", err.Error()), nil
	}
	return nil, operation.Unreadable(err)
}

// takenOver reports whether the volume has a PV. A restore that is deleted between making its PVC
// and its PV makes the PV first, since the PVC is the user's by then.
func (p *pass) takenOver(ctx context.Context) (bool, error) {
	if pvs, err := claims.PVs(ctx, p.Client, p.status.RestoredLvolID); len(pvs) > 0 || err != nil {
		return true, err
	}
	if err := p.Live.Get(ctx, client.ObjectKey{Name: manifest.RestoredName(p.restore)}, &corev1.PersistentVolume{}); client.IgnoreNotFound(err) != nil || err == nil {
		return true, err
	}
	if p.status.Phase != v1alpha1.RestorePVCBinding {
		return false, nil
	}
	pvc, err := p.ownClaim(ctx)
	if pvc != nil {
		err = p.createPV(ctx, pvc)
	}
	if _, failed := errors.AsType[*operation.FailureError](err); failed {
		return false, nil
	}
	return pvc != nil, err
}
