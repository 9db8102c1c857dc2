package csi

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// resizer stands in for the driver's resizer and the kubelet, for a claim whose volume is larger than its filesystem. The driver
// grows a filesystem only when Kubernetes asks, which it does at a mount.
type resizer struct{ *Driver }

// Reconcile raises a claim's capacity to that of its PV once a pod runs on it.
func (r resizer) Reconcile(ctx context.Context, pvc *corev1.PersistentVolumeClaim) (reconcile.Result, error) {
	if pvc.Status.Phase != corev1.ClaimBound || pvc.Status.Capacity.Storage().Cmp(*pvc.Spec.Resources.Requests.Storage()) >= 0 {
		return reconcile.Result{}, nil
	}
	var pv corev1.PersistentVolume
	var pods corev1.PodList
	if err := errors.Join(
		r.client.Get(ctx, client.ObjectKey{Name: pvc.Spec.VolumeName}, &pv), r.client.List(ctx, &pods, client.InNamespace(pvc.Namespace)),
	); err != nil || pv.Spec.Capacity.Storage().Cmp(*pvc.Status.Capacity.Storage()) <= 0 {
		return reconcile.Result{}, err
	}
	mounted := slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodRunning &&
			slices.Contains(claimsOf(ctx, &pod), reconcile.Request{NamespacedName: client.ObjectKeyFromObject(pvc)})
	})
	switch {
	case mounted:
		pvc.Status.Capacity, pvc.Status.Conditions = pv.Spec.Capacity, nil
	case len(pvc.Status.Conditions) == 0:
		pvc.Status.Conditions = []corev1.PersistentVolumeClaimCondition{
			{Type: corev1.PersistentVolumeClaimFileSystemResizePending, Status: corev1.ConditionTrue},
		}
	default:
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, r.client.Status().Update(ctx, pvc)
}

func claimsOf(_ context.Context, obj client.Object) (claims []reconcile.Request) {
	pod, _ := obj.(*corev1.Pod)
	for _, volume := range pod.Spec.Volumes {
		if source := volume.PersistentVolumeClaim; source != nil {
			claims = append(claims, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: pod.Namespace, Name: source.ClaimName}})
		}
	}
	return claims
}
