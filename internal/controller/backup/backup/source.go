package backup

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// resolveVolume records in the status which volume the PVC is bound to.
func (p *pass) resolveVolume(ctx context.Context) error {
	if p.status.LvolID != "" && p.status.PoolUUID != "" {
		return nil
	}
	ref := p.backup.Spec.PVCRef
	switch {
	case ref == nil || ref.Name == "":
		return status.Failed("spec.pvcRef.name is missing; name the PVC to back up")
	case ref.Namespace != "" && ref.Namespace != p.backup.Namespace && p.backup.Namespace != p.cluster.Namespace:
		return status.Failed(
			"spec.pvcRef.namespace: only a StorageBackup in namespace %s may name another namespace's PVC; create this one in %.63s",
			p.cluster.Namespace,
			ref.Namespace,
		)
	}
	pvc, pv, err := p.getPVC(ctx)
	switch {
	case err != nil:
		return err
	case pv == nil:
		return status.Progressing("waiting until PVC %s is bound, which may take a pod that uses it", ref.Name)
	}
	handle, err := volumes.HandleOf(pv)
	if err == nil {
		err = backupchain.CheckVolumeID(pvc, handle.VolumeID)
	}
	switch {
	case err != nil:
		return status.Failed("spec.pvcRef: %s", err)
	case handle.ClusterID != p.cluster.Status.UUID:
		return status.Failed(
			"spec.clusterName: PVC %s is in the cluster with UUID %s, which is not %s/%s; name its own cluster",
			ref.Name,
			handle.ClusterID,
			p.cluster.Namespace,
			p.cluster.Name,
		)
	}
	pool, err := p.pool(ctx, handle.Pool)
	if err != nil {
		return err
	}
	p.status.ClusterUUID, p.status.LvolID, p.status.PoolUUID, p.status.PoolName = handle.ClusterID, handle.VolumeID, pool.ID, pool.Name
	p.describePV(pv)
	return nil
}

// getPVC returns the PVC and its PV. The PV is nil while the PVC is not bound.
func (p *pass) getPVC(ctx context.Context) (*corev1.PersistentVolumeClaim, *corev1.PersistentVolume, error) {
	ref, pvc, pv := p.backup.Spec.PVCRef, &corev1.PersistentVolumeClaim{}, &corev1.PersistentVolume{}
	key := client.ObjectKey{Namespace: cmp.Or(ref.Namespace, p.backup.Namespace), Name: ref.Name}
	err := p.Client.Get(ctx, key, pvc)
	if apierrors.IsNotFound(err) && !strings.ContainsAny(key.Namespace+key.Name, "/%") {
		err = p.Live.Get(ctx, key, pvc)
	}
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil, status.Failed("spec.pvcRef: there is no PVC %.253q in namespace %.63s; check the name", key.Name, key.Namespace)
	case err != nil:
		return nil, nil, fmt.Errorf("reading PVC %s: %w", key, err)
	case pvc.Status.Phase != corev1.ClaimBound:
		// Anybody can write another's PV into spec.volumeName, so that proves nothing.
		return pvc, nil, nil
	}
	if err := p.Client.Get(ctx, client.ObjectKey{Name: pvc.Spec.VolumeName}, pv); err != nil {
		return pvc, nil, client.IgnoreNotFound(err)
	}
	return pvc, pv, nil
}

// clusterOfPV serves a PVC whose cluster is in a third namespace. It returns notFound otherwise.
func (p *pass) clusterOfPV(ctx context.Context, notFound error) error {
	if p.backup.Spec.PVCRef == nil || backupchain.Imported(p.backup) {
		return notFound
	}
	if _, pv, _ := p.getPVC(ctx); pv != nil {
		handle, _ := volumes.HandleOf(pv)
		cluster, err := backupchain.ClusterByUUID(ctx, p.Client, handle.ClusterID)
		named := cluster != nil && cluster.Name == p.backup.Spec.ClusterName
		if err != nil || named {
			p.cluster = cluster
			return err
		}
	}
	return notFound
}

func (p *pass) pool(ctx context.Context, ref string) (storage.Pool, error) {
	if state, err := p.Observer.Cached(ctx, p.cluster); err == nil {
		if pool, ok := state.Pool(ref); ok {
			return pool, nil
		}
	}
	state, err := p.Observer.Read(ctx, p.cluster, observer.Volumes)
	if err != nil {
		return storage.Pool{}, status.Unreadable(err)
	}
	pool, ok := state.Pool(ref)
	if !ok {
		return pool, status.Unreadable(fmt.Errorf("the backend does not list pool %s, which the PV names", ref))
	}
	return pool, nil
}

func (p *pass) describePV(pv *corev1.PersistentVolume) {
	p.status.PVName, p.status.FSType = pv.Name, pv.Spec.CSI.FSType
	p.status.VolumeMode = string(ptr.Deref(pv.Spec.VolumeMode, corev1.PersistentVolumeFilesystem))
	if ref := pv.Spec.ClaimRef; ref != nil {
		p.status.PVCNamespace = ref.Namespace
	}
}

// identifyImport sets the backup ID of an imported object, which is the object's name.
func (p *pass) identifyImport() error {
	id, named := storage.ParseUUID(p.backup.Name)
	switch {
	case p.backup.Namespace != p.cluster.Namespace:
		return status.Failed("an imported backup must be in the cluster's namespace, %s; remove the label to make a new backup",
			p.cluster.Namespace)
	case !named:
		return status.Failed("an imported backup must bear the backup's UUID as its name; remove the label to make a new backup")
	}
	p.status.ClusterUUID, p.status.BackupID = p.cluster.Status.UUID, id
	return nil
}

// describeSource fills in the PV and the pool, which the backend's record lacks. That works only while the volume or
// its snapshot exists.
func (p *pass) describeSource(ctx context.Context) error {
	if backupchain.VolumeOf(p.backup) == "" {
		return nil
	}
	pvs, err := volumes.PVs(ctx, p.Client, p.status.LvolID)
	if len(pvs) > 0 && p.status.VolumeMode == "" {
		p.describePV(&pvs[0])
	}
	if err != nil || p.status.PoolUUID != "" {
		return err
	}
	state, err := p.Observer.Cached(ctx, p.cluster)
	// One fresh state serves all the objects that a discovery has created.
	if err == nil && p.sourcePool(state) == "" && state.ReadAt.Before(p.backup.CreationTimestamp.Add(time.Second)) {
		state, err = p.Observer.Read(ctx, p.cluster, observer.Snapshots)
	}
	if err != nil {
		return status.Unreadable(err)
	}
	if pool, ok := state.Pool(p.sourcePool(state)); ok {
		p.status.PoolUUID, p.status.PoolName = pool.ID, pool.Name
	}
	return nil
}

func (p *pass) sourcePool(state *storage.State) string {
	for _, snapshot := range state.Snapshots {
		if snapshot.ID == p.status.SnapshotID {
			return snapshot.PoolID
		}
	}
	volume, _ := state.Volume(p.status.LvolID)
	return volume.PoolID
}
