package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// bind creates the PV, and waits until it is bound. It names the PVC by its UID, so that no other PVC of that name can ever bind to it.
func (s *restoreScope) bind(ctx context.Context) error {
	pv := &corev1.PersistentVolume{}
	if err := s.Live.Get(ctx, client.ObjectKey{Name: manifest.RestoredPVName(s.restore)}, pv); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading the PV: %w", err)
	}
	if pv.Name != "" {
		if handle, _ := volumes.HandleOf(pv); !strings.EqualFold(handle.VolumeID, s.status.RestoredLvolID) {
			return status.Failed("another restore has filled PVC %s first", s.status.PVCName)
		}
		s.status.PVName = pv.Name
		if ref := pv.Spec.ClaimRef; ref != nil {
			s.status.PVCUID = cmp.Or(s.status.PVCUID, ref.UID)
		}
	}
	pvc, err := s.ensurePVC(ctx)
	if err != nil {
		return err
	}
	if pv.Name == "" {
		if err := s.createPV(ctx, pvc); err != nil {
			return err
		}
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
	if err := s.restorePolicy(ctx); err != nil {
		return err
	}
	s.finish(v1alpha1.RestoreDone, "PVC "+pvc.Name+" holds the data of backup "+s.restore.Spec.BackupRef.Name)
	return nil
}

// createPV gives the volume the size and the limits that the PVC calls for, and hands it over.
func (s *restoreScope) createPV(ctx context.Context, pvc *corev1.PersistentVolumeClaim) error {
	cluster, err := s.cluster(ctx)
	if err != nil {
		return err
	}
	class, err := s.class(ctx, cluster)
	if err != nil {
		return err
	}
	volume, err := s.volume(ctx)
	if err != nil {
		return err
	}
	if err := cmp.Or(s.grow(ctx, &volume, pvc), s.limit(ctx, cluster, volume, s.limits(class))); err != nil {
		return err
	}
	paths, err := s.backend.Paths(ctx, s.status.ClusterUUID, volume)
	if err == nil && len(paths) == 0 {
		err = errors.New("the backend lists no path to the restored volume")
	}
	if err != nil {
		return status.Unreadable(err)
	}
	// A later backup reads from the PV whether the volume is encrypted.
	if source := s.status.SourcePVC; source != nil && source.Encrypted != manifest.Encrypts(class.Parameters) {
		class.Parameters["encryption"] = strconv.FormatBool(source.Encrypted)
	}
	if err := s.Client.Create(ctx, manifest.RestoredPV(s.restore, pvc, class, volume, paths)); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating the PV: %w", err)
	}
	return nil
}

func (s *restoreScope) grow(ctx context.Context, volume *storage.Volume, pvc *corev1.PersistentVolumeClaim) error {
	size := pvc.Spec.Resources.Requests.Storage().Value()
	if size <= volume.Size {
		return nil
	}
	err := s.backend.GrowVolume(ctx, s.status.ClusterUUID, volume.PoolID, volume.ID, size)
	if simplyblock.IsRefused(err) {
		return status.Blocked(
			"growing the volume to the requested size was refused; raise the pool's limits, or restore with a lower request",
			err.Error(),
		)
	}
	volume.Size = size
	return status.Unreadable(err)
}

// limit sets the volume's own QoS limits, which the backend restores without.
func (s *restoreScope) limit(ctx context.Context, cluster *v1alpha1.StorageCluster, volume storage.Volume, qos storage.QoS) error {
	if qos == volume.QoS {
		return nil
	}
	state, err := s.Observer.Read(ctx, cluster, observer.Volumes)
	if err != nil {
		return status.Unreadable(err)
	}
	if pool, _ := state.Pool(volume.PoolID); pool.QoS != (storage.QoS{}) {
		status.MarkIneffective(s.restore, append(ineffective(s.restore.Spec.PVCTemplate.Spec, s.status.StorageClassName),
			"the volume's own QoS limits are not set, since pool "+pool.Name+" has limits and the backend allows only one of the two"))
		return nil
	}
	if err = s.backend.SetVolumeQoS(ctx, s.status.ClusterUUID, volume.PoolID, volume.ID, qos); simplyblock.IsRefused(err) {
		return status.Blocked("the volume's QoS limits were refused, and are asked for again", err.Error())
	}
	return status.Unreadable(err)
}

// restorePolicy creates the PVC's BackupPolicy again, if that was lost with its namespace and the PVC is back in its own. A policy
// that somebody has deleted stays deleted.
func (s *restoreScope) restorePolicy(ctx context.Context) error {
	source := s.status.SourcePVC
	if source == nil || source.Policy == nil || source.Namespace != s.status.PVCNamespace {
		return nil
	}
	cluster, err := s.cluster(ctx)
	if err != nil || !s.byAdministrator(cluster) {
		return err
	}
	policy := &v1alpha1.BackupPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: source.Policy.Name}, Spec: *source.Policy.Spec.DeepCopy(),
	}
	if policy.Spec.ClusterName = cluster.Name; source.Policy.Namespace == source.Namespace {
		policy.Namespace = source.Namespace
	}
	var namespace corev1.Namespace
	if err := s.Live.Get(
		ctx,
		client.ObjectKey{Name: policy.Namespace},
		&namespace,
	); err != nil ||
		namespace.UID == source.Policy.NamespaceUID {
		return client.IgnoreNotFound(err)
	}
	event := status.Event{
		Reason:  v1alpha1.EventPolicyRestored,
		Message: fmt.Sprintf("created BackupPolicy %s again", client.ObjectKeyFromObject(policy)),
	}
	switch err := s.Client.Create(ctx, policy); {
	case apierrors.IsAlreadyExists(err):
		return nil
	case apierrors.IsInvalid(err) || apierrors.IsForbidden(err):
		event.Warning, event.Message = true, "the PVC is not backed up until its BackupPolicy is applied again: "+err.Error()
	case err != nil:
		return fmt.Errorf("creating the BackupPolicy: %w", err)
	}
	s.writer.Event(event)
	return nil
}
