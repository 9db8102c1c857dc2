// Package nodeops runs StorageNodeOps: one action on one storage node, once.
package nodeops

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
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
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/operation/nodepower"
	"github.com/ballast-storage/ballast/internal/status"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagenodeops,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagenodeops/status;storagenodeops/finalizers;storagenodes/status,verbs=update
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagenodes;storagenodesets;storageclusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=volumemigrations,verbs=get;list;watch;create;delete

// Backend is what node operations ask of the control plane.
type Backend interface {
	nodepower.Backend
	nodepower.Suspender
	ResumeNode(ctx context.Context, cluster, node string) error
	PromoteNode(ctx context.Context, cluster, node string) error
	RemoveDevice(ctx context.Context, cluster, node, device string) error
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
		return watch.Requests(ctx, r.Client, &v1alpha1.StorageNodeOpsList{}, namespace, match, kinds.Unfinished)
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
		WithOptions(watch.Options(8)).
		For(&v1alpha1.StorageNodeOps{}).
		Owns(&v1alpha1.VolumeMigration{}, builder.WithPredicates(watch.Updates(func(before, after *v1alpha1.VolumeMigration) bool {
			return before.Status.Phase.Final() != after.Status.Phase.Final() || !slices.Equal(before.Status.Blockers, after.Status.Blockers)
		}))).
		Watches(&v1alpha1.StorageNodeOps{}, pending).
		Watches(&v1alpha1.StorageNode{}, pending).
		Watches(&v1alpha1.StorageNode{}, handler.EnqueueRequestsFromMapFunc(operation.LockHolder)).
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

func notCreated() predicate.Predicate {
	return predicate.Funcs{CreateFunc: func(event.CreateEvent) bool { return false }}
}

// Reconcile takes an operation as far as it can go now.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	return operation.Reconcile(ctx, r.Env, request.NamespacedName, r.work)
}

func (r *Reconciler) work(ctx context.Context, runner *operation.Runner, op *v1alpha1.StorageNodeOps) error {
	status.MarkIneffective(op, ineffective(op.Spec))
	o := &nodeOperation{env: r.Env, backend: r.Backend, runner: runner, seq: runner.Sequence, op: op}
	return o.run(ctx)
}
