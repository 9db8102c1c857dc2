package kubecontrollers

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/internal/sandbox/csi"
	"github.com/ballast-storage/ballast/test/sim/apiserver"
)

const annotationProvisioner = "volume.kubernetes.io/storage-provisioner"

type pvcBinder struct{ clients }

// Reconcile binds a PVC to the PV that is meant for it, or hands it to its provisioner.
func (c pvcBinder) Reconcile(ctx context.Context, pvc *corev1.PersistentVolumeClaim) (reconcile.Result, error) {
	if pvc.DeletionTimestamp != nil {
		return done(c.release(ctx, pvc))
	}
	if pvc.Status.Phase == corev1.ClaimBound {
		return done(nil)
	}
	var volumes corev1.PersistentVolumeList
	if err := c.List(ctx, &volumes, client.UnsafeDisableDeepCopy); err != nil {
		return done(err)
	}
	if i := slices.IndexFunc(volumes.Items, func(pv corev1.PersistentVolume) bool { return meantFor(&pv, pvc) }); i >= 0 {
		return done(c.bind(ctx, volumes.Items[i].DeepCopy(), pvc))
	}
	var class storagev1.StorageClass
	if err := c.Get(ctx, client.ObjectKey{Name: ptr.Deref(pvc.Spec.StorageClassName, "")}, &class); err != nil {
		return done(err)
	}
	placed := *class.VolumeBindingMode == storagev1.VolumeBindingImmediate ||
		metav1.HasAnnotation(pvc.ObjectMeta, csi.AnnotationSelectedWorker)
	if !placed || pvc.Spec.VolumeName != "" || metav1.HasAnnotation(pvc.ObjectMeta, annotationProvisioner) {
		return done(nil)
	}
	metav1.SetMetaDataAnnotation(&pvc.ObjectMeta, annotationProvisioner, class.Provisioner)
	return done(c.Update(ctx, pvc))
}

func meantFor(pv *corev1.PersistentVolume, pvc *corev1.PersistentVolumeClaim) bool {
	ref := pv.Spec.ClaimRef
	if ref == nil {
		return pvc.Spec.VolumeName == pv.Name
	}
	return ref.Namespace == pvc.Namespace && ref.Name == pvc.Name && (ref.UID == "" || ref.UID == pvc.UID)
}

func (c pvcBinder) bind(ctx context.Context, pv *corev1.PersistentVolume, pvc *corev1.PersistentVolumeClaim) error {
	if pv.Spec.ClaimRef == nil || pv.Spec.ClaimRef.UID == "" {
		pv.Spec.ClaimRef = &corev1.ObjectReference{Kind: "PersistentVolumeClaim", Namespace: pvc.Namespace, Name: pvc.Name, UID: pvc.UID}
		return c.Update(ctx, pv)
	}
	if pv.Status.Phase != corev1.VolumeBound {
		pv.Status.Phase = corev1.VolumeBound
		return c.Status().Update(ctx, pv)
	}
	pvc.Spec.VolumeName = pv.Name
	if err := c.Update(ctx, pvc); err != nil {
		return err
	}
	pvc.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, AccessModes: pv.Spec.AccessModes, Capacity: pv.Spec.Capacity}
	if before, err := resource.ParseQuantity(pv.Annotations["volume.alpha.kubernetes.io/pre-resize-capacity"]); err == nil {
		pvc.Status.Capacity = corev1.ResourceList{corev1.ResourceStorage: before}
	}
	return c.Status().Update(ctx, pvc)
}

// release lets a deleted PVC go once no scheduled pod names it.
func (c pvcBinder) release(ctx context.Context, pvc *corev1.PersistentVolumeClaim) error {
	var pods corev1.PodList
	if err := c.List(ctx, &pods, client.InNamespace(pvc.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	names := func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == pvc.Name
	}
	uses := func(pod corev1.Pod) bool {
		return pod.Spec.NodeName != "" && slices.ContainsFunc(pod.Spec.Volumes, names)
	}
	if slices.ContainsFunc(pods.Items, uses) || !controllerutil.RemoveFinalizer(pvc, apiserver.PVCProtection) {
		return nil
	}
	return c.Update(ctx, pvc)
}

type pvBinder struct{ clients }

func volumeOfPVC(_ context.Context, object client.Object) []reconcile.Request {
	if pvc, ok := object.(*corev1.PersistentVolumeClaim); ok && pvc.Spec.VolumeName != "" {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: pvc.Spec.VolumeName}}}
	}
	return nil
}

// Reconcile releases a PV whose PVC is gone, and lets a deleted one go once it is not bound.
func (c pvBinder) Reconcile(ctx context.Context, pv *corev1.PersistentVolume) (reconcile.Result, error) {
	if pv.DeletionTimestamp != nil && pv.Status.Phase != corev1.VolumeBound && controllerutil.RemoveFinalizer(pv, apiserver.PVProtection) {
		return done(c.Update(ctx, pv))
	}
	phase := corev1.VolumeAvailable
	if ref := pv.Spec.ClaimRef; ref != nil && ref.UID != "" {
		var pvc corev1.PersistentVolumeClaim
		err := c.live.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &pvc)
		if client.IgnoreNotFound(err) != nil || pvc.UID == ref.UID {
			return done(err)
		}
		phase = corev1.VolumeReleased
	}
	if pv.Status.Phase == phase {
		return done(nil)
	}
	pv.Status.Phase = phase
	return done(c.Status().Update(ctx, pv))
}
