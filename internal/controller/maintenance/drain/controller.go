// Package drain runs the drains of storage workers. It stops a worker's storage once the safety budget allows, releases the worker,
// and starts the storage again when the worker is back. Package pdb opens and closes the worker's PDB to match.
package drain

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation/nodepower"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storageclusters/status;storagenodesets/status,verbs=update
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch

// Backend is what drains ask of the control plane.
type Backend interface {
	nodepower.Backend
	nodepower.Suspender
}

// Reconciler runs the drains of each cluster.
type Reconciler struct {
	deps.Env

	Backend Backend
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	// A Node has no namespace, and so wakes every cluster.
	clusters := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
		return watch.All(ctx, r.Client, &v1alpha1.StorageClusterList{}, obj.GetNamespace())
	})
	return ctrl.NewControllerManagedBy(manager).Named("drain").
		WithOptions(watch.Options(4)).
		For(&v1alpha1.StorageCluster{}).
		Watches(&v1alpha1.StorageNode{}, clusters).
		Watches(&policyv1.PodDisruptionBudget{}, clusters, builder.WithPredicates(predicate.AnnotationChangedPredicate{})).
		Watches(&corev1.Pod{}, clusters, builder.WithPredicates(predicate.NewPredicateFuncs(func(obj client.Object) bool {
			pod, ok := obj.(*corev1.Pod)
			return ok && (manifest.Guarded(pod) || pod.Labels[manifest.LabelApp] == manifest.StorageNodeApp)
		}))).
		Watches(&corev1.Node{}, clusters, builder.WithPredicates(watch.Updates(func(before, after *corev1.Node) bool {
			return !maps.Equal(before.Annotations, after.Annotations) || disruption.Cordoned(before) != disruption.Cordoned(after) ||
				topology.WorkerReady(before) != topology.WorkerReady(after)
		}))).
		WatchesRawSource(r.Observer.Source(observer.TheCluster)).
		Complete(r)
}

// Reconcile takes every drain of a cluster as far as it can go now.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster, err := disruption.GetForDrains(ctx, r.Client, r.Live, request.NamespacedName)
	if cluster == nil {
		return reconcile.Result{}, err
	}
	c := &clusterDrains{Env: r.Env, backend: r.Backend, cluster: cluster, writer: status.NewWriter(r.StatusConfig(), cluster, status.Shared)}
	c.state, _ = r.Observer.Cached(ctx, cluster)
	if c.workers, err = topology.StorageWorkers(ctx, r.Client, cluster, c.state); err != nil {
		return reconcile.Result{}, err
	}
	err = c.run(ctx)
	if _, waiting := status.AsWait(err); err != nil && !waiting {
		return status.Result(0, err) // A drain that broke off halfway is not saved.
	}
	return c.writer.Finish(ctx, err)
}
