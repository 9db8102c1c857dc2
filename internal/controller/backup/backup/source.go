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
func (s *backupScope) resolveVolume(ctx context.Context) error {
	if s.status.LvolID != "" && s.status.PoolUUID != "" {
		return nil
	}
	ref := s.backup.Spec.PVCRef
	switch {
	case ref == nil || ref.Name == "":
		return status.Failed("spec.pvcRef.name is missing; name the PVC to back up")
	case ref.Namespace != "" && ref.Namespace != s.backup.Namespace && s.backup.Namespace != s.cluster.Namespace:
		return status.Failed(
			"spec.pvcRef.namespace: only a StorageBackup in namespace %s may name another namespace's PVC; create this one in %.63s",
			s.cluster.Namespace, ref.Namespace)
	}
	pvc, pv, err := s.getPVC(ctx)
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
	case handle.ClusterID != s.cluster.Status.UUID:
		return status.Failed("spec.clusterName: PVC %s is in the cluster with UUID %s, which is not %s/%s; name its own cluster", ref.Name,
			handle.ClusterID, s.cluster.Namespace, s.cluster.Name)
	}
	pool, err := s.pool(ctx, handle.Pool)
	if err != nil {
		return err
	}
	s.status.ClusterUUID, s.status.LvolID, s.status.PoolUUID, s.status.PoolName = handle.ClusterID, handle.VolumeID, pool.ID, pool.Name
	s.describePV(pv)
	return nil
}

// getPVC returns the PVC and its PV. The PV is nil while the PVC is not bound.
func (s *backupScope) getPVC(ctx context.Context) (*corev1.PersistentVolumeClaim, *corev1.PersistentVolume, error) {
	ref, pvc, pv := s.backup.Spec.PVCRef, &corev1.PersistentVolumeClaim{}, &corev1.PersistentVolume{}
	key := client.ObjectKey{Namespace: cmp.Or(ref.Namespace, s.backup.Namespace), Name: ref.Name}
	err := s.Client.Get(ctx, key, pvc)
	if apierrors.IsNotFound(err) && !strings.ContainsAny(key.Namespace+key.Name, "/%") {
		err = s.Live.Get(ctx, key, pvc)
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
	if err := s.Client.Get(ctx, client.ObjectKey{Name: pvc.Spec.VolumeName}, pv); err != nil {
		return pvc, nil, client.IgnoreNotFound(err)
	}
	return pvc, pv, nil
}

// clusterOfPV serves a PVC whose cluster is in a third namespace. It returns notFound otherwise.
func (s *backupScope) clusterOfPV(ctx context.Context, notFound error) error {
	if s.backup.Spec.PVCRef == nil || backupchain.Imported(s.backup) {
		return notFound
	}
	if _, pv, _ := s.getPVC(ctx); pv != nil {
		handle, _ := volumes.HandleOf(pv)
		cluster, err := backupchain.ClusterByUUID(ctx, s.Client, handle.ClusterID)
		named := cluster != nil && cluster.Name == s.backup.Spec.ClusterName
		if err != nil || named {
			s.cluster = cluster
			return err
		}
	}
	return notFound
}

func (s *backupScope) pool(ctx context.Context, ref string) (storage.Pool, error) {
	if state, err := s.Observer.Cached(ctx, s.cluster); err == nil {
		if pool, ok := state.Pool(ref); ok {
			return pool, nil
		}
	}
	state, err := s.Observer.Read(ctx, s.cluster, observer.Volumes)
	if err != nil {
		return storage.Pool{}, status.Unreadable(err)
	}
	pool, ok := state.Pool(ref)
	if !ok {
		return pool, status.Unreadable(fmt.Errorf("the backend does not list pool %s, which the PV names", ref))
	}
	return pool, nil
}

func (s *backupScope) describePV(pv *corev1.PersistentVolume) {
	s.status.PVName, s.status.FSType = pv.Name, pv.Spec.CSI.FSType
	s.status.VolumeMode = string(ptr.Deref(pv.Spec.VolumeMode, corev1.PersistentVolumeFilesystem))
	if ref := pv.Spec.ClaimRef; ref != nil {
		s.status.PVCNamespace = ref.Namespace
	}
}

// identifyImport sets the backup ID of an imported object, which is the object's name.
func (s *backupScope) identifyImport() error {
	id, named := storage.ParseUUID(s.backup.Name)
	switch {
	case s.backup.Namespace != s.cluster.Namespace:
		return status.Failed("an imported backup must be in the cluster's namespace, %s; remove the label to make a new backup",
			s.cluster.Namespace)
	case !named:
		return status.Failed("an imported backup must bear the backup's UUID as its name; remove the label to make a new backup")
	}
	s.status.ClusterUUID, s.status.BackupID = s.cluster.Status.UUID, id
	return nil
}

// describeSource fills in the PV and the pool, which the backend's record lacks. That works only while the volume or
// its snapshot exists.
func (s *backupScope) describeSource(ctx context.Context) error {
	if backupchain.VolumeOf(s.backup) == "" {
		return nil
	}
	pvs, err := volumes.PVs(ctx, s.Client, s.status.LvolID)
	if len(pvs) > 0 && s.status.VolumeMode == "" {
		s.describePV(&pvs[0])
	}
	if err != nil || s.status.PoolUUID != "" {
		return err
	}
	state, err := s.Observer.Cached(ctx, s.cluster)
	// One fresh state serves all the objects that a discovery has created.
	if err == nil && s.sourcePool(state) == "" && state.SnapshotsReadAt.Before(s.backup.CreationTimestamp.Add(time.Second)) {
		state, err = s.Observer.Read(ctx, s.cluster, observer.Snapshots)
	}
	if err != nil {
		return status.Unreadable(err)
	}
	if pool, ok := state.Pool(s.sourcePool(state)); ok {
		s.status.PoolUUID, s.status.PoolName = pool.ID, pool.Name
	}
	return nil
}

func (s *backupScope) sourcePool(state *storage.State) string {
	for _, snapshot := range state.Snapshots {
		if snapshot.ID == s.status.SnapshotID {
			return snapshot.PoolID
		}
	}
	volume, _ := state.Volume(s.status.LvolID)
	return volume.PoolID
}
