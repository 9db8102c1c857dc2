// Package nodeset turns a StorageNodeSet into StorageNodes, and keeps the storage plane that they
// need: worker labels, per-worker configuration, the DaemonSet of storage-node pods, and their names in DNS.
package nodeset

import (
	"cmp"
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagenodesets,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagenodesets/status;storagenodesets/finalizers,verbs=update
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagenodes,verbs=create;patch;delete
// +kubebuilder:rbac:groups="",resources=nodes,verbs=patch

// Reconciler reconciles StorageNodeSets.
type Reconciler struct {
	deps.Env

	TLS manifest.PlaneTLS
}

// setScope is one reconcile of one set.
type setScope struct {
	deps.Env
	observed

	tls manifest.PlaneTLS
}

// SetupWithManager adds the controllers of sets, of the updates of their storage-node pods,
// and of the SPDK pods' names to the manager.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	sets := func(ctx context.Context, namespace string) []ctrl.Request {
		return watch.All(ctx, r.Client, &v1alpha1.StorageNodeSetList{}, namespace)
	}
	setsBeside := func(ctx context.Context, obj client.Object) []ctrl.Request { return sets(ctx, obj.GetNamespace()) }
	inNamespace := handler.EnqueueRequestsFromMapFunc(setsBeside)
	// One poll of the backend often changes all nodes, and the set's list of them should then be written once.
	gathered := watch.Gathered(watch.Delays{Update: 250 * time.Millisecond}, setsBeside)
	everywhere := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []ctrl.Request { return sets(ctx, "") })
	return errors.Join(setupProxies(manager, r.Env), setupPodUpdates(manager, r.Env), ctrl.NewControllerManagedBy(manager).
		WithOptions(watch.Options(1)).
		For(&v1alpha1.StorageNodeSet{}, builder.WithPredicates(watch.SpecChanges())).
		Watches(&v1alpha1.StorageNodeSet{}, gathered).
		Watches(&v1alpha1.StorageNode{}, gathered).
		Watches(&v1alpha1.StorageNodeOps{}, inNamespace, builder.WithPredicates(watch.RelocationChanges())).
		Watches(&v1alpha1.StorageCluster{}, inNamespace, builder.WithPredicates(watch.ClusterChanges())).
		Watches(&v1alpha1.ControlPlane{}, everywhere, builder.WithPredicates(watch.SpecChanges())).
		Watches(&corev1.Node{}, everywhere, builder.WithPredicates(watch.WorkerChanges())).
		Watches(&corev1.Pod{}, inNamespace, builder.WithPredicates(watch.Labelled(manifest.LabelApp, manifest.StorageNodeApp))).
		Watches(&appsv1.DaemonSet{}, inNamespace, builder.WithPredicates(watch.SpecChanges())).
		Watches(&discoveryv1.EndpointSlice{}, inNamespace,
			builder.WithPredicates(watch.Labelled(discoveryv1.LabelServiceName, manifest.NodeAPIServiceName))).
		Watches(&corev1.ConfigMap{}, inNamespace).
		Watches(&corev1.Service{}, inNamespace).
		Watches(&corev1.ServiceAccount{}, inNamespace).
		WatchesRawSource(r.Observer.Source(func(ctx context.Context, change observer.Change) []ctrl.Request {
			if !change.Reachability && len(change.Nodes) == 0 {
				return nil
			}
			return sets(ctx, change.Cluster.Namespace)
		})).
		Complete(r))
}

// Reconcile brings the StorageNodes, the storage plane and the status in line with the spec.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	set := &v1alpha1.StorageNodeSet{}
	if err := r.Client.Get(ctx, request.NamespacedName, set); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if err := disruption.RejectEarlyOverride(ctx, r.Client, set); err != nil {
		return ctrl.Result{}, err
	}
	writer := status.NewWriter(r.StatusConfig(), set, status.Announce)
	s := &setScope{Env: r.Env, observed: observed{set: set}, tls: r.TLS}
	if err := s.observe(ctx, r.Env); err != nil {
		return ctrl.Result{}, err
	}
	if set.DeletionTimestamp != nil {
		return writer.Finalize(ctx, v1alpha1.FinalizerNodeSet, s.finalize(ctx))
	}
	if err := writer.SetFinalizer(ctx, v1alpha1.FinalizerNodeSet, true); err != nil {
		return status.Result(0, err)
	}
	s.summarise()
	if r.TLS.On() {
		writer.RequeueAfter(r.Timing.IdlePoll) // Ballast may not watch Secrets, so it polls for renewals.
	}
	return writer.Finish(ctx, s.run(ctx))
}

func (s *setScope) run(ctx context.Context) error {
	if err := topology.ValidateSet(s.set); err != nil {
		return err
	}
	if s.cluster == nil {
		return s.readErr
	}
	if err := topology.CheckClusterVersion(s.cluster); err != nil {
		return err
	}
	if err := cmp.Or(s.syncNodes(ctx), s.syncPlane(ctx), s.readErr); err != nil {
		return err
	}
	return s.checkReady()
}
