// Package lvol lists the backend's volumes in Lvol objects, from the observer's cached state.
package lvol

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=lvols,verbs=get;list;watch;create
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=lvols/status,verbs=update

// Reconciler keeps Lvols up to date, and creates the one named cluster-volumes.
type Reconciler struct {
	deps.Env
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	forCluster := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, cluster client.Object) []reconcile.Request {
		return r.inNamespace(ctx, cluster.GetNamespace())
	})
	return ctrl.NewControllerManagedBy(manager).Named("lvol").
		WithOptions(watch.Options(1)).
		For(&v1alpha1.Lvol{}).
		Watches(&v1alpha1.StorageCluster{}, forCluster, builder.WithPredicates(watch.ClusterIdentified())).
		WatchesRawSource(r.Observer.ReportSource(func(ctx context.Context, change observer.Change) []reconcile.Request {
			if change.Reachability || change.Pools || change.Snapshots || len(change.Volumes) > 0 {
				return r.inNamespace(ctx, change.Cluster.Namespace)
			}
			return nil
		})).
		Complete(r)
}

func (r *Reconciler) inNamespace(ctx context.Context, namespace string) []reconcile.Request {
	requests := watch.All(ctx, r.Client, &v1alpha1.LvolList{}, namespace)
	return append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: namespace, Name: v1alpha1.ClusterVolumes}})
}

// Reconcile brings one list up to date. It can be large, so changes are written together, at most
// once in a retry interval.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var list v1alpha1.StorageClusterList
	if err := r.Client.List(ctx, &list, client.InNamespace(request.Namespace)); err != nil {
		return reconcile.Result{}, fmt.Errorf("listing storage clusters: %w", err)
	}
	clusters := slices.DeleteFunc(
		list.Items,
		func(c v1alpha1.StorageCluster) bool { return c.Status.UUID == "" || c.DeletionTimestamp != nil },
	)
	slices.SortFunc(clusters, func(a, b v1alpha1.StorageCluster) int { return strings.Compare(a.Name, b.Name) })

	lvol := &v1alpha1.Lvol{}
	if err := r.Client.Get(ctx, request.NamespacedName, lvol); err != nil {
		if apierrors.IsNotFound(err) && request.Name == v1alpha1.ClusterVolumes && len(clusters) > 0 {
			return reconcile.Result{}, r.create(ctx, &clusters[0])
		}
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	writer := status.NewWriter(r.StatusConfig(), lvol)
	before := writer.Saved()
	// The conditions are set here, since whether to write now depends on whether they change.
	if wait := r.fill(ctx, lvol, clusters); wait != nil {
		status.Mark(lvol, wait)
	}
	if equality.Semantic.DeepEqual(lvol.Status, before.Status) {
		return reconcile.Result{}, nil
	}
	if last := before.Status.UpdatedAt; last != nil && before.Status.ObservedGeneration == lvol.Generation {
		if pause := r.Timing.Retry - time.Since(last.Time); pause > 0 {
			return reconcile.Result{RequeueAfter: pause}, nil
		}
	}
	lvol.Status.UpdatedAt = new(operation.Now())
	return writer.Finish(ctx, nil)
}

// create creates the default Lvol, owned by a cluster. If that is deleted and another remains, the Lvol is created
// again.
func (r *Reconciler) create(ctx context.Context, owner *v1alpha1.StorageCluster) error {
	lvol := &v1alpha1.Lvol{ObjectMeta: metav1.ObjectMeta{Namespace: owner.Namespace, Name: v1alpha1.ClusterVolumes}}
	err := controllerutil.SetOwnerReference(owner, lvol, r.Client.Scheme())
	if err == nil {
		err = client.IgnoreAlreadyExists(r.Client.Create(ctx, lvol))
	}
	if err != nil && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return fmt.Errorf("creating %s: %w", lvol.Name, err)
	}
	return nil
}

// fill puts the clusters' volumes into the status, and returns why the Lvol is not Ready, or nil. It keeps the last
// list while a cluster cannot be read.
func (r *Reconciler) fill(ctx context.Context, lvol *v1alpha1.Lvol, clusters []v1alpha1.StorageCluster) *status.Error {
	var entries []v1alpha1.LvolEntry
	clusterFound, poolFound := false, lvol.Spec.PoolName == ""
	for i := range clusters {
		cluster := &clusters[i]
		if name := lvol.Spec.ClusterName; name != "" && name != cluster.Name {
			continue
		}
		state, err := r.Observer.Cached(ctx, cluster)
		if err != nil {
			return status.Waiting(v1alpha1.ReasonBackendUnavailable,
				"the list may be out of date, since cluster %s cannot be read: %v", cluster.Name, err)
		}
		_, hasPool := state.Pool(lvol.Spec.PoolName)
		clusterFound, poolFound = true, poolFound || hasPool
		entries = append(entries, entriesOf(cluster.Name, state, lvol.Spec.PoolName)...)
	}
	show(lvol, entries)
	switch {
	case !clusterFound:
		return status.Waiting(v1alpha1.ReasonInvalidCluster,
			"spec.clusterName: no StorageCluster with a UUID matches in this namespace; create it, or correct the name",
		)
	case !poolFound:
		return status.Waiting(v1alpha1.ReasonInvalidSpec,
			"spec.poolName: the backend has no pool %.253q; create it, or correct the name", lvol.Spec.PoolName)
	}
	return nil
}
