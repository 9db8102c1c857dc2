// Package nodeops runs StorageNodeOps: one action on one storage node, once.
package nodeops

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagenodeops,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagenodeops/status;storagenodeops/finalizers;storagenodes/status,verbs=update
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagenodes;storagenodesets;storageclusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=volumemigrations,verbs=get;list;watch;create;delete

// Backend is what node operations ask of the control plane.
type Backend interface {
	operation.Power
	operation.Suspender
	ResumeNode(ctx context.Context, cluster, node string) error
	PromoteNode(ctx context.Context, cluster, node string) error
	RemoveNode(ctx context.Context, cluster, node string) error
	DeleteVolume(ctx context.Context, cluster, pool, volume string) error
}

// Reconciler runs node operations.
type Reconciler struct {
	deps.Env

	Backend Backend
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	unfinished := func(ctx context.Context, namespace string, match func(*v1alpha1.StorageNodeOps) bool) []reconcile.Request {
		return watch.Requests(ctx, r.Client, &v1alpha1.StorageNodeOpsList{}, namespace, func(op *v1alpha1.StorageNodeOps) bool {
			return !op.Status.Phase.Final() && match(op)
		})
	}
	running := func(op *v1alpha1.StorageNodeOps) bool { return op.Status.Phase == v1alpha1.OpsRunning }
	inNamespace := func(match func(*v1alpha1.StorageNodeOps) bool) handler.EventHandler {
		return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
			return unfinished(ctx, obj.GetNamespace(), match)
		})
	}
	pending := inNamespace(func(op *v1alpha1.StorageNodeOps) bool { return !running(op) })
	relocations := inNamespace(func(op *v1alpha1.StorageNodeOps) bool { return op.Status.Relocation != nil })
	removals := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []reconcile.Request {
		return unfinished(ctx, "", func(op *v1alpha1.StorageNodeOps) bool { return running(op) && op.Spec.Action == v1alpha1.ActionRemove })
	})
	return ctrl.NewControllerManagedBy(manager).Named("nodeops").
		WithOptions(controller.Options{MaxConcurrentReconciles: 8}).
		For(&v1alpha1.StorageNodeOps{}).
		Owns(&v1alpha1.VolumeMigration{}, builder.WithPredicates(watch.Updates(func(before, after *v1alpha1.VolumeMigration) bool {
			return before.Status.Phase.Final() != after.Status.Phase.Final() || !slices.Equal(before.Status.Blockers, after.Status.Blockers)
		}))).
		Watches(&v1alpha1.StorageNodeOps{}, pending).
		Watches(&v1alpha1.StorageNode{}, pending).
		Watches(&v1alpha1.StorageNode{}, handler.EnqueueRequestsFromMapFunc(lockHolder)).
		Watches(&v1alpha1.StorageCluster{}, inNamespace(func(*v1alpha1.StorageNodeOps) bool { return true })).
		Watches(&corev1.Node{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, worker client.Object) []reconcile.Request {
			return unfinished(ctx, "", func(op *v1alpha1.StorageNodeOps) bool {
				return op.Status.WorkerNode == worker.GetName() || op.Spec.TargetWorkerNode == worker.GetName()
			})
		})).
		Watches(&v1alpha1.StorageNodeSet{}, relocations).
		Watches(&discoveryv1.EndpointSlice{}, relocations).
		Watches(&corev1.Pod{}, relocations, builder.WithPredicates(watch.Labelled(manifest.LabelApp, manifest.StorageNodeApp))).
		Watches(&corev1.PersistentVolumeClaim{}, removals, builder.WithPredicates(predicate.AnnotationChangedPredicate{}, notCreated())).
		WatchesRawSource(r.Observer.Source(func(ctx context.Context, change observer.Change) []reconcile.Request {
			return unfinished(ctx, change.Cluster.Namespace, func(op *v1alpha1.StorageNodeOps) bool {
				return running(op) && (change.Health() || op.Spec.Action == v1alpha1.ActionRemove)
			})
		})).
		Complete(r)
}

// lockHolder makes sure that a lock whose holder is gone is noticed.
func lockHolder(_ context.Context, obj client.Object) []reconcile.Request {
	if node, ok := obj.(*v1alpha1.StorageNode); ok && node.Status.ActiveOpsRef != "" {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: node.Namespace, Name: node.Status.ActiveOpsRef}}}
	}
	return nil
}

func notCreated() predicate.Predicate {
	return predicate.Funcs{CreateFunc: func(event.CreateEvent) bool { return false }}
}

// Reconcile makes one pass over an operation. It reads the operation from the API server, since
// a stale copy could hide a request that was already sent.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	op := &v1alpha1.StorageNodeOps{}
	err := r.Client.Get(ctx, request.NamespacedName, op)
	if err == nil && !op.Status.Phase.Final() {
		op = &v1alpha1.StorageNodeOps{}
		err = r.Live.Get(ctx, request.NamespacedName, op)
	}
	switch {
	case apierrors.IsNotFound(err):
		return status.Result(0, r.unlock(ctx, request.NamespacedName))
	case err != nil:
		return reconcile.Result{}, fmt.Errorf("reading the operation: %w", err)
	case op.Status.Phase.Final():
		return status.Result(0, r.cleanUp(ctx, op))
	}
	p := &pass{Reconciler: r, OneShot: operation.NewOneShot(r.Env, op, ineffective(op.Spec)), op: op}
	wait, err := p.progress(ctx)
	return status.Result(p.Conclude(ctx, wait, err))
}

// cleanUp lets go of what a finished operation holds. The operation itself is never deleted.
func (r *Reconciler) cleanUp(ctx context.Context, op *v1alpha1.StorageNodeOps) error {
	operation.Finished(r.Env, op)
	if err := r.unlock(ctx, client.ObjectKeyFromObject(op)); err != nil {
		return err
	}
	return status.SetFinalizer(ctx, r.Client, op, v1alpha1.FinalizerOperation, false)
}
