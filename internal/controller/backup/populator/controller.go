// Package populator fills the PVCs whose dataSourceRef names a StorageBackup. It creates a BackupRestore for each, which the PVC owns.
package populator

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/status"
)

// The reasons of events on such a PVC.
const (
	eventPopulating = "PopulatingFromBackup"
	eventStuck      = "PopulationFailed"
)

// Reconciler serves such PVCs.
type Reconciler struct {
	deps.Env
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	waits := predicate.NewPredicateFuncs(func(obj client.Object) bool {
		pvc, _ := obj.(*corev1.PersistentVolumeClaim)
		return backupchain.AwaitedBackup(pvc) != ""
	})
	return ctrl.NewControllerManagedBy(manager).Named("populator").
		WithOptions(watch.Options(1)).
		For(&corev1.PersistentVolumeClaim{}, builder.WithPredicates(waits)).
		Owns(&v1alpha1.BackupRestore{}, watch.OnChangeOf(problemOf)).
		Watches(&v1alpha1.StorageBackup{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
			return watch.Requests(
				ctx,
				r.Client,
				&corev1.PersistentVolumeClaimList{},
				obj.GetNamespace(),
				func(pvc *corev1.PersistentVolumeClaim) bool {
					return backupchain.AwaitedBackup(pvc) == obj.GetName()
				},
			)
		}), builder.WithPredicates(watch.SpecChanges())).
		Complete(r)
}

// problemOf returns why a restore needs a person, or "".
func problemOf(restore *v1alpha1.BackupRestore) string {
	if meta.IsStatusConditionTrue(restore.Status.Conditions, v1alpha1.ConditionStalled) {
		return restore.Status.Message
	}
	return ""
}

// Reconcile creates a waiting PVC's restore, and passes its troubles on to the PVC, where a pod's owner looks.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	pvc := &corev1.PersistentVolumeClaim{}
	if err := r.Client.Get(ctx, request.NamespacedName, pvc); err != nil || backupchain.AwaitedBackup(pvc) == "" {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	restore := &v1alpha1.BackupRestore{ObjectMeta: metav1.ObjectMeta{Namespace: pvc.Namespace, Name: "fill-" + string(pvc.UID)}}
	err := r.Client.Get(ctx, client.ObjectKeyFromObject(restore), restore)
	if apierrors.IsNotFound(err) {
		return reconcile.Result{}, r.create(ctx, request.NamespacedName, restore)
	}
	if problem := problemOf(restore); problem != "" {
		r.warn(pvc, fmt.Sprintf("BackupRestore %s: %s; delete it to try again", restore.Name, problem))
	}
	return reconcile.Result{}, err
}

func (r *Reconciler) create(ctx context.Context, key client.ObjectKey, restore *v1alpha1.BackupRestore) error {
	// The cache holds too little of a PVC.
	pvc, backup := &corev1.PersistentVolumeClaim{}, &v1alpha1.StorageBackup{}
	if err := r.Live.Get(ctx, key, pvc); err != nil || backupchain.AwaitedBackup(pvc) == "" {
		return client.IgnoreNotFound(err)
	}
	name := backupchain.AwaitedBackup(pvc)
	if namespace := ptr.Deref(pvc.Spec.DataSourceRef.Namespace, pvc.Namespace); namespace != pvc.Namespace {
		r.warn(pvc, "spec.dataSourceRef.namespace: a PVC is filled only from a StorageBackup of its own namespace")
		return nil
	}
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: pvc.Namespace, Name: name}, backup); apierrors.IsNotFound(err) {
		r.warn(pvc, fmt.Sprintf("spec.dataSourceRef.name: waiting for StorageBackup %.253q, which is not in this namespace", name))
		return nil
	} else if err != nil {
		return fmt.Errorf("reading the backup: %w", err)
	}
	restore.Spec = v1alpha1.BackupRestoreSpec{
		ClusterName: backup.Spec.ClusterName,
		BackupRef:   v1alpha1.BackupReference{Name: name},
		PVCTemplate: v1alpha1.PVCTemplate{Metadata: v1alpha1.PVCMetadata{Name: pvc.Name}, Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: pvc.Spec.StorageClassName,
			AccessModes:      pvc.Spec.AccessModes,
			VolumeMode:       pvc.Spec.VolumeMode,
			Resources:        pvc.Spec.Resources,
		}},
	}
	if err := controllerutil.SetControllerReference(
		pvc,
		restore,
		r.Client.Scheme(),
		controllerutil.WithBlockOwnerDeletion(false),
	); err != nil {
		return err
	}
	if err := r.Client.Create(ctx, restore); apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
		r.warn(pvc, "its BackupRestore cannot be created: "+err.Error())
		return err
	} else if err != nil {
		return client.IgnoreAlreadyExists(err)
	}
	r.Events.Emit(status.Event{Reason: eventPopulating, Message: "BackupRestore " + restore.Name + " fills it from backup " + name}, pvc)
	return nil
}

func (r *Reconciler) warn(pvc *corev1.PersistentVolumeClaim, message string) {
	r.Events.Emit(status.Event{Warning: true, Reason: eventStuck, Message: message}, pvc)
}
