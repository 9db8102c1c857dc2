package restore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// The PVC is created before the data is copied, so that nothing else can take its name: a StatefulSet would make an empty volume.
// It names a PV that does not exist yet, and stays Pending until that does.

// checkPVC checks the PVC template against the backup, and tries it out with a dry run.
func (s *restoreScope) checkPVC(ctx context.Context, cluster *v1alpha1.StorageCluster) error {
	if namespace := manifest.RestoredPVCKey(s.restore).Namespace; namespace != s.restore.Namespace && !s.byAdministrator(cluster) {
		return status.Failed(
			"spec.pvcTemplate.metadata.namespace: only a BackupRestore in namespace %s may name another; leave it out",
			cluster.Namespace,
		)
	}
	class, err := s.class(ctx, cluster)
	if err := cmp.Or(err, s.checkEncryption(ctx)); err != nil {
		return err
	}
	if s.status.FSType == "" && s.status.VolumeMode == "" {
		s.status.FSType = class.Parameters[manifest.ParameterFSType]
	}
	status.MarkIneffective(s.restore, ineffective(s.restore.Spec.PVCTemplate.Spec, class.Name))
	pvc := manifest.RestoredPVC(s.restore, class.Name)
	if err := s.checkFits(pvc); err != nil {
		return err
	}
	key, existing := client.ObjectKeyFromObject(pvc), &corev1.PersistentVolumeClaim{}
	if len(validation.IsDNS1123Subdomain(key.Name))+len(validation.IsDNS1123Label(key.Namespace)) > 0 {
		return status.Failed("spec.pvcTemplate: %.320q cannot name a PVC; use lower-case letters, digits and -", key)
	}
	if err := s.Live.Get(ctx, key, existing); err == nil {
		return s.checkExisting(ctx, existing)
	} else if !apierrors.IsNotFound(err) {
		return fmt.Errorf("reading the PVC: %w", err)
	}
	if err := refusal(s.Client.Create(ctx, pvc, client.DryRunAll), key); err != nil {
		return err
	}
	s.status.PVCName, s.status.PVCNamespace = key.Name, key.Namespace
	return nil
}

// refusal words the API server's answer to the creation of the PVC.
func refusal(answer error, pvc client.ObjectKey) error {
	switch {
	case apierrors.IsAlreadyExists(answer):
		return nameTaken(pvc.Name)
	case apierrors.IsNotFound(answer):
		return status.Stalled(v1alpha1.ReasonMissing, "spec.pvcTemplate.metadata.namespace: there is no namespace %s; create it", pvc.Namespace)
	case apierrors.IsInvalid(answer) || apierrors.IsForbidden(answer):
		return status.Failed("spec.pvcTemplate: %s", answer)
	case answer != nil:
		return fmt.Errorf("creating the PVC: %w", answer)
	}
	return nil
}

func nameTaken(name string) error {
	return status.Failed(
		"spec.pvcTemplate.metadata.name: PVC %s exists, and a restore never touches one; make a new BackupRestore with another name", name)
}

// checkFits fails for a PVC that cannot hold the backup.
func (s *restoreScope) checkFits(pvc *corev1.PersistentVolumeClaim) error {
	if request := pvc.Spec.Resources.Requests.Storage(); request.Value() < s.status.Size {
		return status.Failed(
			"spec.pvcTemplate.spec.resources.requests.storage is %s, but the backup needs %s; make a new BackupRestore that requests at least that",
			request, resource.NewQuantity(s.status.Size, resource.BinarySI))
	}
	if s.status.VolumeMode == string(corev1.PersistentVolumeBlock) && ptr.Deref(pvc.Spec.VolumeMode, "") != corev1.PersistentVolumeBlock {
		return status.Failed("spec.pvcTemplate.spec.volumeMode: the backup is of a Block volume, which a mount could format; use Block")
	}
	return nil
}

// checkExisting accepts a PVC of the restore's name only if it has no volume, and waits for just this: by its dataSourceRef, or
// because an earlier restore has left it.
func (s *restoreScope) checkExisting(ctx context.Context, pvc *corev1.PersistentVolumeClaim) error {
	// Git recreates a pruned restore, long after it was carried out.
	if operation.FromGit(s.restore) && pvc.Annotations[v1alpha1.AnnotationRestoredFrom] == s.status.BackupID {
		s.status.PVCName, s.status.PVCNamespace, s.status.PVName = pvc.Name, pvc.Namespace, pvc.Spec.VolumeName
		s.finish(v1alpha1.RestoreDone, "PVC "+pvc.Name+" was restored from this backup before, and is left as it is")
		return nil
	}
	populated := metav1.IsControlledBy(s.restore, pvc) && backupchain.AwaitedBackup(pvc) == s.restore.Spec.BackupRef.Name
	if !populated {
		if left, err := s.leftBehind(ctx, pvc); !left {
			return cmp.Or(err, nameTaken(pvc.Name))
		}
	}
	if class := ptr.Deref(pvc.Spec.StorageClassName, ""); class != s.status.StorageClassName {
		return status.Failed("PVC %s has StorageClass %q, which is not one of pool %s in the backup's cluster; create it again with %s",
			pvc.Name, class, s.status.PoolName, s.status.StorageClassName)
	}
	if err := s.checkFits(pvc); err != nil {
		return err
	}
	s.status.PVCName, s.status.PVCNamespace, s.status.PVCUID, s.status.AwaitedPVName = pvc.Name, pvc.Namespace, pvc.UID, pvc.Spec.VolumeName
	return nil
}

// leftBehind reports whether a PVC is that of a restore which has ended without a volume.
func (s *restoreScope) leftBehind(ctx context.Context, pvc *corev1.PersistentVolumeClaim) (bool, error) {
	id, _ := storage.ParseUUID(strings.TrimPrefix(pvc.Spec.VolumeName, manifest.RestoredPrefix))
	if pvc.Spec.VolumeName != manifest.RestoredPrefix+id || pvc.Status.Phase != corev1.ClaimPending || pvc.DeletionTimestamp != nil {
		return false, nil
	}
	var restores v1alpha1.BackupRestoreList
	if err := s.Live.List(ctx, &restores); err != nil {
		return false, fmt.Errorf("listing the restores: %w", err)
	}
	if slices.ContainsFunc(restores.Items, func(other v1alpha1.BackupRestore) bool {
		return manifest.RestoredPVName(&other) == pvc.Spec.VolumeName && other.DeletionTimestamp == nil && !other.Status.Phase.Final()
	}) {
		return false, nil
	}
	err := s.Live.Get(ctx, client.ObjectKey{Name: pvc.Spec.VolumeName}, &corev1.PersistentVolume{})
	return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
}

// reserve creates the PVC, and fails the restore if that has since been deleted.
func (s *restoreScope) reserve(ctx context.Context) error {
	if s.restore.Spec.Test {
		return nil
	}
	// While it is there, the cache is enough.
	cached := &corev1.PersistentVolumeClaim{}
	if s.Client.Get(ctx, manifest.RestoredPVCKey(s.restore), cached) == nil && cached.UID == s.status.PVCUID &&
		cached.DeletionTimestamp == nil {
		return nil
	}
	_, err := s.ensurePVC(ctx)
	return err
}

// ensurePVC returns the restore's PVC, which it creates the first time.
func (s *restoreScope) ensurePVC(ctx context.Context) (*corev1.PersistentVolumeClaim, error) {
	pvc, err := s.ownPVC(ctx)
	if err != nil {
		return nil, err
	}
	if pvc == nil {
		cluster, err := s.cluster(ctx)
		if err != nil {
			return nil, err
		}
		class, err := s.class(ctx, cluster)
		if err != nil {
			return nil, err
		}
		pvc = manifest.RestoredPVC(s.restore, class.Name)
		err = s.Client.Create(ctx, pvc)
		if apierrors.IsAlreadyExists(err) {
			// It may be this restore's own, from a request of the last leader that landed late.
			return nil, status.Progressing("looking whose PVC %s is, which has just been created", pvc.Name)
		} else if err != nil {
			return nil, refusal(err, client.ObjectKeyFromObject(pvc))
		}
	}
	s.status.PVCUID = pvc.UID
	return pvc, nil
}

// ownPVC returns the restore's PVC, or nil if that is not created yet. It fails if the PVC is gone, or belongs to somebody else.
func (s *restoreScope) ownPVC(ctx context.Context) (*corev1.PersistentVolumeClaim, error) {
	pvc, key := &corev1.PersistentVolumeClaim{}, manifest.RestoredPVCKey(s.restore)
	switch err := s.Live.Get(ctx, key, pvc); {
	case client.IgnoreNotFound(err) != nil:
		return nil, fmt.Errorf("reading the PVC: %w", err)
	case s.status.PVCUID != "" && (pvc.UID != s.status.PVCUID || pvc.DeletionTimestamp != nil):
		return nil, status.Failed("somebody deleted PVC %s before it was bound; make a new BackupRestore", key.Name)
	case apierrors.IsNotFound(err):
		return nil, nil
	case pvc.Spec.VolumeName == manifest.RestoredPVName(s.restore) || pvc.UID == s.status.PVCUID && pvc.Spec.VolumeName == "":
		return pvc, nil
	case pvc.UID == s.status.PVCUID:
		return nil, status.Failed("Kubernetes has bound PVC %s to PV %s, which was available and does not hold the backup's data",
			key.Name, pvc.Spec.VolumeName)
	}
	return nil, nameTaken(key.Name)
}

// releasePVC deletes the PVC of a restore that has come to nothing. One that a pod waits for stays Pending for the next restore,
// since a StatefulSet would replace it by an empty one.
func (s *restoreScope) releasePVC(ctx context.Context) error {
	if s.restore.Spec.Test {
		return nil
	}
	pvc, err := s.ownPVC(ctx)
	if _, failed := status.AsFailure(err); failed || pvc != nil && pvc.Spec.VolumeName == "" {
		return nil
	} else if pvc == nil {
		return err
	}
	// Another restore may have filled it.
	if err := s.Live.Get(ctx, client.ObjectKey{Name: pvc.Spec.VolumeName}, &corev1.PersistentVolume{}); !apierrors.IsNotFound(err) {
		return err
	}
	if named, err := volumes.NamedByPod(ctx, s.Client, client.ObjectKeyFromObject(pvc)); named || err != nil {
		return err
	}
	log.FromContext(ctx).
		Info("Deleting the restore's PVC", "pvc", client.ObjectKeyFromObject(pvc), "reason", "it has no volume, and gets none")
	unchanged := client.Preconditions{UID: &pvc.UID, ResourceVersion: &pvc.ResourceVersion}
	return client.IgnoreNotFound(s.Client.Delete(ctx, pvc, unchanged))
}

// ineffective lists the fields of the PVC template that a restore ignores.
func ineffective(spec corev1.PersistentVolumeClaimSpec, class string) (notes []string) {
	note := func(set bool, field, why string) {
		if set {
			notes = append(notes, "spec.pvcTemplate.spec."+field+": "+why)
		}
	}
	const ownPV = "the PVC is bound to the restored volume"
	note(ptr.Deref(spec.StorageClassName, class) != class, "storageClassName", "it is no class of the restore's pool, so "+class+" is used")
	note(spec.VolumeName != "", "volumeName", ownPV)
	note(spec.Selector != nil, "selector", ownPV)
	note(spec.DataSource != nil || spec.DataSourceRef != nil, "dataSource", ownPV)
	note(spec.VolumeAttributesClassName != nil, "volumeAttributesClassName", "a restored volume has none")
	return notes
}
