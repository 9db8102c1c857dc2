// Package pin migrates the volume of a bound PVC to the storage node that its annotation names, and
// frees an unbound PVC of a placement hint that cannot be followed.
package pin

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=patch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=volumemigrations,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storageclusters/finalizers,verbs=update

// The cache's index of the PVCs that concern this controller, and its one value.
const (
	pinnedIndex = "ballast.pinned"
	pinned      = "true"
)

var annotationKeys = slices.Concat(volumes.PinKeys,
	[]string{v1alpha1.AnnotationPinApplied, v1alpha1.AnnotationPinRejected, v1alpha1.AnnotationPinConflict})

// Reconciler follows all pins of a cluster together, since volumes can share a subsystem.
type Reconciler struct {
	deps.Env
}

// Index adds the index of pinned PVCs, which the controller needs.
func Index(ctx context.Context, indexer client.FieldIndexer) error {
	err := indexer.IndexField(ctx, &corev1.PersistentVolumeClaim{}, pinnedIndex, func(pvc client.Object) []string {
		if hasPinAnnotation(pvc) {
			return []string{pinned}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("indexing pinned PVCs: %w", err)
	}
	return nil
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	everyCluster := enqueueClusters(r.Client)
	isOrWasPinned := predicate.NewPredicateFuncs(hasPinAnnotation)
	isOrWasPinned.UpdateFunc = func(update event.UpdateEvent) bool {
		return hasPinAnnotation(update.ObjectOld) || hasPinAnnotation(update.ObjectNew)
	}
	return ctrl.NewControllerManagedBy(manager).Named("pin").
		WithOptions(watch.Options(1)).
		For(&v1alpha1.StorageCluster{}).
		Watches(&corev1.PersistentVolumeClaim{}, everyCluster, builder.WithPredicates(isOrWasPinned)).
		Watches(&corev1.PersistentVolume{}, everyCluster).
		Watches(&v1alpha1.VolumeMigration{}, everyCluster).
		Watches(&v1alpha1.StorageNodeOps{}, everyCluster).
		WatchesRawSource(r.Observer.Source(observer.TheCluster)).
		Complete(r)
}

func enqueueClusters(cache client.Client) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []reconcile.Request {
		return watch.All(ctx, cache, &v1alpha1.StorageClusterList{}, "")
	})
}

func hasPinAnnotation(pvc client.Object) bool {
	return slices.ContainsFunc(annotationKeys, func(key string) bool {
		_, present := pvc.GetAnnotations()[key]
		return present
	})
}

// Reconcile plans from cached data. If that finds work, it plans again from the API server and a fresh state, and
// applies only that plan.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &v1alpha1.StorageCluster{}
	if err := r.Client.Get(ctx, request.NamespacedName, cluster); err != nil || cluster.Status.UUID == "" || cluster.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	in, err := r.gather(ctx, r.Client, cluster)
	if err != nil || len(in.pvcs)+len(in.migrations) == 0 {
		return reconcile.Result{}, err
	}
	state, err := r.Observer.Cached(ctx, cluster)
	if err == nil {
		if p := in.plan(state, r.Timing.Retry); p.empty() {
			return reconcile.Result{RequeueAfter: p.wait}, nil
		}
		// Read the state last, so that it shows the effect of every migration that was seen finished.
		if in, err = r.gather(ctx, r.Live, cluster); err != nil {
			return reconcile.Result{}, err
		}
		state, err = r.Observer.Read(ctx, cluster, observer.Volumes)
	}
	if err != nil {
		return reconcile.Result{}, nil //nolint:nilerr // The cluster's status reports it, and the observer triggers the retry.
	}
	p := in.plan(state, r.Timing.Retry)
	return status.Result(p.wait, r.apply(status.WithStep(ctx, "pin"), p))
}
