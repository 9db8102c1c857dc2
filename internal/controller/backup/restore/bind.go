package restore

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// bind creates the PVC and then the PV, and waits until they are bound. In that order the PV can name the PVC by its
// UID, so that no other PVC of that name can ever bind to it.
func (s *restoreScope) bind(ctx context.Context) error {
	pv := &corev1.PersistentVolume{}
	if err := s.Live.Get(ctx, client.ObjectKey{Name: manifest.RestoredName(s.restore)}, pv); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading the PV: %w", err)
	}
	if pv.Name != "" {
		s.status.PVName = pv.Name
	}
	pvc, err := s.ownPVC(ctx)
	switch claimed := pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.UID != ""; {
	case err != nil:
		return err
	case pvc == nil && claimed:
		return status.Failed("somebody deleted PVC %s before it was bound; make a new BackupRestore", s.status.PVCName)
	case pvc == nil:
		return s.createPVC(ctx)
	case pv.Name == "":
		if err := s.createPV(ctx, pvc); err != nil {
			return err
		}
		return status.Progressing("waiting for Kubernetes to bind PVC %s", pvc.Name)
	}
	// This write also makes Kubernetes' PV controller sync the PVC now, instead of at its next periodic sync.
	if pv.Status.Phase == corev1.VolumeBound && pvc.Annotations[v1alpha1.AnnotationRestoredFrom] != s.status.BackupID {
		before := pvc.DeepCopy()
		metav1.SetMetaDataAnnotation(&pvc.ObjectMeta, v1alpha1.AnnotationRestoredFrom, s.status.BackupID)
		if err := s.Client.Patch(ctx, pvc, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
			return fmt.Errorf("annotating the PVC: %w", err)
		}
	}
	if pvc.Status.Phase != corev1.ClaimBound || pv.Status.Phase != corev1.VolumeBound {
		return status.Progressing("waiting for Kubernetes to bind PVC %s", pvc.Name)
	}
	s.finish(v1alpha1.RestoreDone, "PVC "+pvc.Name+" holds the data of backup "+s.restore.Spec.BackupRef.Name)
	return nil
}

// ownPVC returns the restore's PVC, or nil if that is not created yet. It fails if a PVC of that name belongs to
// somebody else.
func (s *restoreScope) ownPVC(ctx context.Context) (*corev1.PersistentVolumeClaim, error) {
	pvc := &corev1.PersistentVolumeClaim{}
	if err := s.Live.Get(ctx, client.ObjectKeyFromObject(manifest.RestoredPVC(s.restore, "")), pvc); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if pvc.Spec.VolumeName != manifest.RestoredName(s.restore) {
		return nil, nameTaken(pvc.Name)
	}
	return pvc, nil
}

// createPVC grows the volume to the requested size, and creates the PVC.
func (s *restoreScope) createPVC(ctx context.Context) error {
	class, volume, err := s.classAndVolume(ctx)
	if err != nil {
		return err
	}
	pvc := manifest.RestoredPVC(s.restore, class.Name)
	if size := pvc.Spec.Resources.Requests.Storage().Value(); size > volume.Size {
		if err := s.backend.GrowVolume(ctx, s.status.ClusterUUID, volume.PoolID, volume.ID, size); simplyblock.IsRefused(err) {
			return status.Blocked("growing the volume to the requested size was refused; raise the pool's limits, or lower the request",
				err.Error())
		} else if err != nil {
			return status.Unreadable(err)
		}
	}
	switch err := s.Client.Create(ctx, pvc); {
	case apierrors.IsForbidden(err) || apierrors.IsInvalid(err):
		return status.Blocked("the data is restored, but Kubernetes refuses the PVC", err.Error())
	case client.IgnoreAlreadyExists(err) != nil:
		return fmt.Errorf("creating the PVC: %w", err)
	}
	return status.Progressing("waiting for Kubernetes to bind PVC %s", pvc.Name)
}

func (s *restoreScope) createPV(ctx context.Context, pvc *corev1.PersistentVolumeClaim) error {
	class, volume, err := s.classAndVolume(ctx)
	if err != nil {
		return err
	}
	paths, err := s.backend.Paths(ctx, s.status.ClusterUUID, volume)
	if err == nil && len(paths) == 0 {
		err = errors.New("the backend lists no path to the restored volume")
	}
	if err != nil {
		return status.Unreadable(err)
	}
	if err := s.Client.Create(ctx, manifest.RestoredPV(s.restore, pvc, class, volume, paths)); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating the PV: %w", err)
	}
	return nil
}

// classAndVolume returns what both the PVC and the PV are built from: the pool's StorageClass, and the restored volume.
func (s *restoreScope) classAndVolume(ctx context.Context) (*storagev1.StorageClass, storage.Volume, error) {
	cluster, err := s.cluster(ctx)
	if err != nil {
		return nil, storage.Volume{}, err
	}
	class, err := s.class(ctx, cluster)
	if err != nil {
		return nil, storage.Volume{}, err
	}
	volume, err := s.volume(ctx)
	return class, volume, err
}
