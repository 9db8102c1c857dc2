// Package clusterops runs StorageClusterOps: one action on a whole cluster, once.
package clusterops

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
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
	"github.com/ballast-storage/ballast/internal/simplyblock/sbctl"
	"github.com/ballast-storage/ballast/internal/status"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storageclusterops,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storageclusterops/status;storageclusters/status,verbs=update

// Backend is what cluster operations ask of the control plane.
type Backend interface {
	nodepower.Backend
	ActivateCluster(ctx context.Context, id string) error
	ExpandCluster(ctx context.Context, id string) error
	TryCommandLine(ctx context.Context, cluster string) (bool, error)
	EndCommands(ctx context.Context, cluster string) (bool, error)
}

// Reconciler runs cluster operations.
type Reconciler struct {
	deps.Env

	Backend Backend
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	unfinished := func(ctx context.Context, namespace string) []reconcile.Request {
		return watch.All(ctx, r.Client, &v1alpha1.StorageClusterOpsList{}, namespace, kinds.Unfinished)
	}
	neighbours := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
		return append(unfinished(ctx, obj.GetNamespace()), operation.LockHolder(ctx, obj)...)
	})
	return ctrl.NewControllerManagedBy(manager).Named("clusterops").
		WithOptions(watch.Options(1)).
		For(&v1alpha1.StorageClusterOps{}).
		Watches(&v1alpha1.StorageCluster{}, neighbours).
		Watches(&corev1.Node{}, neighbours, builder.WithPredicates(watch.WorkerChanges())).
		Watches(&corev1.Pod{}, neighbours, builder.WithPredicates(watch.Labelled(manifest.LabelApp, manifest.StorageNodeApp))).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []reconcile.Request {
			return unfinished(ctx, "")
		}), builder.WithPredicates(predicate.NewPredicateFuncs(sbctl.IsCommand))).
		WatchesRawSource(r.Observer.Source(func(ctx context.Context, change observer.Change) []reconcile.Request {
			return unfinished(ctx, change.Cluster.Namespace)
		})).
		Complete(r)
}

// Reconcile takes an operation as far as it can go now.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	return operation.Reconcile(ctx, r.Env, request.NamespacedName, r.work)
}

func (r *Reconciler) work(ctx context.Context, runner *operation.Runner, op *v1alpha1.StorageClusterOps) error {
	var ineffective []string
	if op.Spec.NodeRollingRestart != nil && op.Spec.Action != v1alpha1.ClusterRollingRestart {
		ineffective = []string{"spec.nodeRollingRestart applies only to node-rolling-restart"}
	}
	status.MarkIneffective(op, ineffective)

	o := &clusterOperation{env: r.Env, backend: r.Backend, runner: runner, seq: runner.Sequence, op: op}
	err := o.run(ctx)
	if rolling := op.Status.NodeRollingRestartStatus; rolling != nil {
		rolling.PhaseTriggered = op.Status.Call != nil
	}
	return err
}
