// Package kubecontrollers stands in for kube-scheduler and kube-controller-manager in the
// simulation. It has what storage and drains need of them: placing pods, DaemonSets, Jobs, binding
// volumes, the life cycle of Nodes, and the status of PodDisruptionBudgets.
package kubecontrollers

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/internal/sandbox/loop"
)

// clients are what every controller here works with.
type clients struct {
	client.Client

	// live is for the reads that decide whether to create a pod, where a stale cache would make two.
	live client.Reader
}

// SetupWithManager adds the controllers.
func SetupWithManager(mgr manager.Manager) error {
	c := clients{Client: mgr.GetClient(), live: mgr.GetAPIReader()}
	unscheduled := wakeAll(c, &corev1.PodList{}, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" })
	unsettled := wakeAll(c, &corev1.PersistentVolumeClaimList{}, func(pvc *corev1.PersistentVolumeClaim) bool {
		return pvc.Status.Phase != corev1.ClaimBound || pvc.DeletionTimestamp != nil
	})
	return errors.Join(
		loop.For(mgr, &corev1.Pod{}).Named("scheduler").
			Watches(&corev1.Node{}, unscheduled).Watches(&corev1.PersistentVolumeClaim{}, unscheduled).
			Complete(reconcile.AsReconciler(c, scheduler{c})),
		loop.For(mgr, &appsv1.DaemonSet{}).Owns(&corev1.Pod{}).
			Watches(&corev1.Node{}, wakeAll(c, &appsv1.DaemonSetList{}, func(*appsv1.DaemonSet) bool { return true })).
			Complete(reconcile.AsReconciler(c, daemonSets{c})),
		loop.For(mgr, &batchv1.Job{}).Owns(&corev1.Pod{}).Complete(reconcile.AsReconciler(c, jobs{c})),
		loop.For(mgr, &corev1.PersistentVolumeClaim{}).Named("pvc-binder").
			Watches(&corev1.PersistentVolume{}, unsettled).Watches(&corev1.Pod{}, unsettled).Watches(&storagev1.StorageClass{}, unsettled).
			Complete(reconcile.AsReconciler(c, pvcBinder{c})),
		loop.For(mgr, &corev1.PersistentVolume{}).Named("pv-binder").
			Watches(&corev1.PersistentVolumeClaim{}, handler.EnqueueRequestsFromMapFunc(volumeOfPVC)).
			Complete(reconcile.AsReconciler(c, pvBinder{c})),
		loop.For(mgr, &corev1.Node{}).Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(nodeOfPod)).Complete(nodes{c}),
		loop.For(mgr, &policyv1.PodDisruptionBudget{}).Complete(reconcile.AsReconciler(c, pdbs{c})),
	)
}

// wakeAll answers any event by reconciling all the objects of a kind that match.
func wakeAll[T client.Object](cache client.Reader, blank client.ObjectList, match func(T) bool) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) (requests []reconcile.Request) {
		list, _ := blank.DeepCopyObject().(client.ObjectList)
		// A cache fails only while it shuts down, when nothing needs waking.
		_ = cache.List(ctx, list, client.UnsafeDisableDeepCopy)
		_ = meta.EachListItem(list, func(item runtime.Object) error {
			if object, ok := item.(T); ok && match(object) {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(object)})
			}
			return nil
		})
		return requests
	})
}

// done ends a reconcile. After a conflict or a deletion, the event that tells of it brings the next one.
func done(err error) (reconcile.Result, error) {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		err = nil
	}
	return reconcile.Result{}, err
}

type pdbs struct{ clients }

// Reconcile only acknowledges a PDB. The in-memory API server counts the pods at each eviction.
func (c pdbs) Reconcile(ctx context.Context, pdb *policyv1.PodDisruptionBudget) (reconcile.Result, error) {
	if pdb.Status.ObservedGeneration == pdb.Generation {
		return done(nil)
	}
	pdb.Status.ObservedGeneration = pdb.Generation
	return done(c.Status().Update(ctx, pdb))
}
