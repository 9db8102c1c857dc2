// Package clusterops runs StorageClusterOps: one action on a whole cluster, once.
package clusterops

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storageclusterops,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storageclusterops/status;storageclusters/status,verbs=update
// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=pods,verbs=delete

// Backend is what cluster operations ask of the control plane.
type Backend interface {
	operation.Power
	ActivateCluster(ctx context.Context, id string) error
	ExpandCluster(ctx context.Context, id string) error
}

// Reconciler runs cluster operations.
type Reconciler struct {
	deps.Env

	Backend Backend
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	unfinished := func(ctx context.Context, namespace string) []reconcile.Request {
		return watch.Requests(ctx, r.Client, &v1alpha1.StorageClusterOpsList{}, namespace, func(op *v1alpha1.StorageClusterOps) bool {
			return !op.Status.Phase.Final()
		})
	}
	neighbours := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
		requests := unfinished(ctx, obj.GetNamespace())
		// A lock whose holder is gone must be noticed too.
		if cluster, ok := obj.(*v1alpha1.StorageCluster); ok && cluster.Status.ActiveOpsRef != "" {
			requests = append(
				requests,
				reconcile.Request{NamespacedName: client.ObjectKey{Namespace: cluster.Namespace, Name: cluster.Status.ActiveOpsRef}},
			)
		}
		return requests
	})
	return ctrl.NewControllerManagedBy(manager).Named("clusterops").
		For(&v1alpha1.StorageClusterOps{}).
		Watches(&v1alpha1.StorageCluster{}, neighbours).
		Watches(&corev1.Node{}, neighbours, builder.WithPredicates(watch.WorkerChanges())).
		Watches(&corev1.Pod{}, neighbours, builder.WithPredicates(watch.Labelled(manifest.LabelApp, manifest.StorageNodeApp))).
		WatchesRawSource(r.Observer.Source(func(ctx context.Context, change observer.Change) []reconcile.Request {
			return unfinished(ctx, change.Cluster.Namespace)
		})).
		Complete(r)
}

// Reconcile makes one pass over an operation. It reads the operation from the API server, since
// a stale copy could hide a request that was already sent.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	op := &v1alpha1.StorageClusterOps{}
	switch err := r.Live.Get(ctx, request.NamespacedName, op); {
	case apierrors.IsNotFound(err):
		return status.Result(0, r.unlock(ctx, request.NamespacedName))
	case err != nil:
		return reconcile.Result{}, fmt.Errorf("reading the operation: %w", err)
	case op.Status.Phase.Final():
		operation.Finished(r.Env, op)
		if err := r.unlock(ctx, request.NamespacedName); err != nil {
			return status.Result(0, err)
		}
		return status.Result(0, status.SetFinalizer(ctx, r.Client, op, v1alpha1.FinalizerClusterOps, false))
	}
	var ineffective []string
	if op.Spec.NodeRollingRestart != nil && op.Spec.Action != v1alpha1.ClusterRollingRestart {
		ineffective = []string{"spec.nodeRollingRestart applies only to node-rolling-restart"}
	}
	p := &pass{Reconciler: r, op: op, OneShot: operation.NewOneShot(r.Env, op, ineffective)}
	wait, err := p.progress(ctx)
	if rolling := op.Status.NodeRollingRestartStatus; rolling != nil {
		rolling.PhaseTriggered = op.Status.Call != nil
	}
	return status.Result(p.Conclude(ctx, wait, err))
}

// unlock frees any cluster that names a finished or vanished operation as its lock's holder.
func (r *Reconciler) unlock(ctx context.Context, op client.ObjectKey) error {
	var clusters v1alpha1.StorageClusterList
	if err := r.Client.List(ctx, &clusters, client.InNamespace(op.Namespace)); err != nil {
		return fmt.Errorf("listing storage clusters: %w", err)
	}
	for i := range clusters.Items {
		if cluster := &clusters.Items[i]; cluster.Status.ActiveOpsRef == op.Name {
			cluster.Status.ActiveOpsRef = ""
			return client.IgnoreNotFound(r.Client.Status().Update(ctx, cluster))
		}
	}
	return nil
}
