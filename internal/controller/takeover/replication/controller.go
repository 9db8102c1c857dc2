// Package replication tells the owners of PVCs that ask for replication that they get none.
package replication

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// +kubebuilder:rbac:groups=storage.k8s.io,resources=storageclasses,verbs=get;list;watch

const remedy = "protect the data with a BackupPolicy and remove the annotation, or go back to simplyblock's operator"

// Reconciler keeps a StorageCluster's Replicated condition, and warns each such PVC.
type Reconciler struct {
	deps.Env

	// warned holds, by cluster, the requests that have had their event from this process.
	warned map[types.NamespacedName]sets.Set[request]
}

// request is one PVC's request for one policy.
type request struct {
	pvc    types.UID
	policy string
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	r.warned = map[types.NamespacedName]sets.Set[request]{}
	newCluster := watch.Updates(func(before, after *v1alpha1.StorageCluster) bool {
		return before.Status.UUID != after.Status.UUID
	})
	return ctrl.NewControllerManagedBy(manager).Named("replication").
		WithOptions(watch.Options(1)).
		For(&v1alpha1.StorageCluster{}, builder.WithPredicates(newCluster)).
		Watches(&corev1.PersistentVolumeClaim{}, handler.EnqueueRequestsFromMapFunc(r.ifAsking)).
		Watches(&storagev1.StorageClass{}, handler.EnqueueRequestsFromMapFunc(r.ifAsking)).
		Complete(r)
}

// ifAsking wakes every cluster for a PVC or class that asks for replication. An update calls
// it with the old and the new object, so it also sees an annotation go.
func (r *Reconciler) ifAsking(ctx context.Context, obj client.Object) []reconcile.Request {
	policy := policyOf(obj)
	if pvc, ok := obj.(*corev1.PersistentVolumeClaim); ok {
		policy = cmp.Or(policy, policyOf(r.classOf(ctx, pvc)))
	}
	if policy == "" {
		return nil
	}
	return watch.All(ctx, r.Client, &v1alpha1.StorageClusterList{}, "")
}

func policyOf(obj client.Object) string {
	return obj.GetAnnotations()[v1alpha1.AnnotationReplicationPolicy]
}

// classOf returns a blank class for a PVC that has none.
func (r *Reconciler) classOf(ctx context.Context, pvc *corev1.PersistentVolumeClaim) *storagev1.StorageClass {
	class := &storagev1.StorageClass{}
	// A cache that has synced fails only for an object that it lacks.
	_ = r.Client.Get(ctx, client.ObjectKey{Name: ptr.Deref(pvc.Spec.StorageClassName, "")}, class)
	return class
}

// clusterOf returns the UUID of the cluster that holds a PVC's volume, or that will. It is empty
// for the PVCs of other drivers.
func (r *Reconciler) clusterOf(ctx context.Context, pvc *corev1.PersistentVolumeClaim) string {
	var pv corev1.PersistentVolume
	if r.Client.Get(ctx, client.ObjectKey{Name: pvc.Spec.VolumeName}, &pv) == nil {
		handle, _ := volumes.HandleOf(&pv)
		return handle.ClusterID
	}
	if class := r.classOf(ctx, pvc); class.Provisioner == v1alpha1.CSIDriver {
		return class.Parameters["cluster_id"]
	}
	return ""
}

// Reconcile finds the cluster's PVCs that ask for replication.
func (r *Reconciler) Reconcile(ctx context.Context, key reconcile.Request) (reconcile.Result, error) {
	cluster := &v1alpha1.StorageCluster{}
	if err := r.Client.Get(ctx, key.NamespacedName, cluster); err != nil || cluster.Status.UUID == "" {
		delete(r.warned, key.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	var pvcs corev1.PersistentVolumeClaimList
	if err := r.Client.List(ctx, &pvcs); err != nil {
		return reconcile.Result{}, fmt.Errorf("listing PVCs: %w", err)
	}
	var names []string
	requests := sets.New[request]()
	for i := range pvcs.Items {
		pvc := &pvcs.Items[i]
		asked := request{pvc.UID, cmp.Or(policyOf(pvc), policyOf(r.classOf(ctx, pvc)))}
		if asked.policy == "" || r.clusterOf(ctx, pvc) != cluster.Status.UUID {
			continue
		}
		requests.Insert(asked)
		names = append(names, client.ObjectKeyFromObject(pvc).String())
		if !r.warned[key.NamespacedName].Has(asked) {
			log.FromContext(ctx).Info("A PVC asks for replication, which Ballast does not set up", "pvc", client.ObjectKeyFromObject(pvc))
			r.warn(pvc, asked.policy)
		}
	}
	r.warned[key.NamespacedName] = requests

	writer := status.NewWriter(r.StatusConfig(), cluster, status.Shared)
	if len(names) == 0 {
		meta.RemoveStatusCondition(&cluster.Status.Conditions, v1alpha1.ConditionReplicated)
	} else {
		status.SetCondition(cluster, v1alpha1.ConditionReplicated, false, v1alpha1.ReasonNotReplicated, fmt.Sprintf(
			"PVC %s: the PVC or its StorageClass has the annotation %s, "+
				"but Ballast sets up no replication and no failover; %s",
			prose.List(names), v1alpha1.AnnotationReplicationPolicy, remedy))
	}
	return writer.Finish(ctx, nil)
}

func (r *Reconciler) warn(pvc *corev1.PersistentVolumeClaim, policy string) {
	asker := "this PVC"
	if policyOf(pvc) == "" {
		asker = "StorageClass " + ptr.Deref(pvc.Spec.StorageClassName, "")
	}
	r.Events.Emit(status.Event{Warning: true, Reason: v1alpha1.ReasonNotReplicated, Message: fmt.Sprintf(
		"%s asks for policy %.63q with the annotation %s, but Ballast sets up no replication and no failover; %s",
		asker, policy, v1alpha1.AnnotationReplicationPolicy, remedy)}, pvc)
}
