// Package pdb keeps a closed PodDisruptionBudget on every storage worker, which holds even while Ballast is down. It deletes one only
// while the worker is released by its drain, or dead. It is apart from package drain, so that a failing drain leaves no worker exposed.
package pdb

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storageclusters/status;storageclusters/finalizers,verbs=update
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch
// +kubebuilder:rbac:groups=policy,namespace=simplyblock,resources=poddisruptionbudgets,verbs=create;update;delete

// Reconciler keeps the PDBs of each cluster's workers, and its WorkersProtected condition.
type Reconciler struct {
	deps.Env
	// Image is what the drain gates run.
	Image string
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	// A Node has no namespace, and so wakes every cluster.
	clusters := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
		return watch.All(ctx, r.Client, &v1alpha1.StorageClusterList{}, obj.GetNamespace())
	})
	guardedPods := predicate.NewPredicateFuncs(func(obj client.Object) bool {
		pod, ok := obj.(*corev1.Pod)
		return ok && manifest.Guarded(pod)
	})
	edited := predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})
	return ctrl.NewControllerManagedBy(manager).Named("pdb").
		WithOptions(watch.Options(4)).
		For(&v1alpha1.StorageCluster{}, watch.OnChangeOf(inputsOf)).
		Watches(&v1alpha1.StorageNode{}, clusters).
		Watches(&policyv1.PodDisruptionBudget{}, clusters, builder.WithPredicates(edited)).
		Watches(&corev1.Pod{}, clusters, builder.WithPredicates(guardedPods)).
		Watches(&corev1.Node{}, clusters, watch.OnChangeOf(topology.WorkerReady)).
		WatchesRawSource(r.Observer.Source(observer.TheCluster)).
		Complete(r)
}

// clusterInputs is what this controller reads of a StorageCluster. The ledger changes far more often.
type clusterInputs struct {
	generation int64
	uuid       string
	condition  *metav1.Condition
	drains     []string
}

func inputsOf(cluster *v1alpha1.StorageCluster) clusterInputs {
	in := clusterInputs{
		generation: cluster.Generation,
		uuid:       cluster.Status.UUID,
		condition:  meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.ConditionWorkersProtected),
	}
	for _, drain := range cluster.Status.Drains {
		in.drains = append(in.drains, drain.Worker, string(drain.Phase), disruption.ClosingMark(&drain))
	}
	return in
}

// clusterPDBs is the PDBs of one cluster, during one reconcile.
type clusterPDBs struct {
	deps.Env

	cluster *v1alpha1.StorageCluster
	// state is the cached cluster state, or nil if the backend could not be read.
	state   *storage.State
	workers []topology.Worker
	image   string
	// requeue is set when time alone will change what is to be done.
	requeue bool
}

// Reconcile makes the PDBs match the drains as they are stored.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster, err := disruption.GetForDrains(ctx, r.Client, r.Live, request.NamespacedName)
	if cluster == nil {
		return reconcile.Result{}, err
	}
	c := &clusterPDBs{Env: r.Env, cluster: cluster, image: r.Image}
	c.state, _ = r.Observer.Cached(ctx, cluster)
	if c.workers, err = topology.StorageWorkers(ctx, r.Client, cluster, c.state); err != nil {
		return reconcile.Result{}, err
	}
	// The drain controller must take those over first. The condition that is set here would hide them from it.
	if inherited, err := disruption.InheritedDrains(ctx, r.Client, cluster, c.workers, c.state); err != nil || len(inherited) > 0 {
		return status.Result(r.Timing.Retry, err)
	}
	writer := status.NewWriter(r.StatusConfig(), cluster, status.Shared)
	if err = c.protect(ctx); c.requeue {
		writer.RequeueAfter(r.Timing.Retry)
	}
	return writer.Finish(ctx, err)
}
