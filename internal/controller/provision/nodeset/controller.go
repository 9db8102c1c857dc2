// Package nodeset turns a StorageNodeSet into StorageNodes, and keeps the storage plane that they
// need: worker labels, per-worker configuration, the agents' DaemonSet and their names in DNS.
package nodeset

import (
	"cmp"
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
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

// pass is one reconcile of one set.
type pass struct {
	*Reconciler
	set     *v1alpha1.StorageNodeSet
	nodes   []*v1alpha1.StorageNode
	moves   topology.Relocations
	workers map[string]*corev1.Node
	cluster *v1alpha1.StorageCluster
	state   *storage.State
	// blind says why there is no cluster, or no state.
	blind error
}

// SetupWithManager adds the controllers of sets, of their agents' updates and of the SPDK pods' names to the manager.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	sets := func(ctx context.Context, namespace string) []ctrl.Request {
		return watch.All(ctx, r.Client, &v1alpha1.StorageNodeSetList{}, namespace)
	}
	inNamespace := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
		return sets(ctx, obj.GetNamespace())
	})
	everywhere := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []ctrl.Request { return sets(ctx, "") })
	return errors.Join(setUpProxies(manager, r.Env), setUpAgentUpdates(manager, r.Env), ctrl.NewControllerManagedBy(manager).
		For(&v1alpha1.StorageNodeSet{}).
		Watches(&v1alpha1.StorageNode{}, gatherUpdates(sets)).
		Watches(&v1alpha1.StorageNodeOps{}, inNamespace, builder.WithPredicates(watch.RelocationChanges())).
		Watches(&v1alpha1.StorageCluster{}, inNamespace, builder.WithPredicates(watch.ClusterChanges())).
		Watches(&v1alpha1.ControlPlane{}, everywhere, builder.WithPredicates(watch.SpecChanges())).
		Watches(&corev1.Node{}, everywhere, builder.WithPredicates(watch.WorkerChanges())).
		Watches(&corev1.Pod{}, inNamespace, builder.WithPredicates(watch.Labelled(manifest.LabelApp, manifest.StorageNodeApp))).
		Watches(&appsv1.DaemonSet{}, inNamespace, builder.WithPredicates(watch.SpecChanges())).
		Watches(&discoveryv1.EndpointSlice{}, inNamespace, builder.WithPredicates(watch.Labelled(discoveryv1.LabelServiceName, manifest.NodeAPIServiceName))).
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

// gatherUpdates wakes the sets for their nodes. Updates are gathered for a moment, since one reading
// often changes all nodes, and the set's list of them should then be written once.
func gatherUpdates(sets func(ctx context.Context, namespace string) []ctrl.Request) handler.EventHandler {
	const gathering = 250 * time.Millisecond
	type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]
	wake := func(ctx context.Context, node client.Object, q queue, delay time.Duration) {
		for _, request := range sets(ctx, node.GetNamespace()) {
			q.AddAfter(request, delay)
		}
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { wake(ctx, e.Object, q, 0) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) { wake(ctx, e.ObjectNew, q, gathering) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { wake(ctx, e.Object, q, 0) },
	}
}

// Reconcile brings the backend and the status in line with the spec.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	set := &v1alpha1.StorageNodeSet{}
	if err := r.Client.Get(ctx, request.NamespacedName, set); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	p := &pass{Reconciler: r, set: set}
	if err := p.look(ctx); err != nil {
		return ctrl.Result{}, err
	}
	if set.DeletionTimestamp != nil {
		return operation.Finalize(ctx, r.Env, set, set.DeepCopy(), v1alpha1.FinalizerNodeSet, p.dismantle(ctx))
	}
	if err := status.SetFinalizer(ctx, r.Client, set, v1alpha1.FinalizerNodeSet, true); err != nil {
		return status.Result(0, err)
	}
	before := set.DeepCopy()
	p.summarise()
	var again time.Duration
	if r.TLS.On() {
		again = r.Timing.IdlePoll // Ballast may not watch Secrets, so it looks for renewals.
	}
	return operation.Conclude(ctx, r.Env, set, before, again, p.run(ctx))
}

func (p *pass) look(ctx context.Context) error {
	roster, err := topology.ReadNodeInventory(ctx, p.Client, p.set.Namespace)
	if err != nil {
		return err
	}
	p.nodes = roster.InSet(p.set.Name)
	if p.moves, err = topology.ReadRelocations(ctx, p.Client, p.set.Namespace, p.nodes); err != nil {
		return err
	}
	if p.workers, err = topology.ReadWorkers(ctx, p.Client); err != nil {
		return err
	}
	if p.cluster, p.blind = topology.ReadCluster(ctx, p.Client, p.set.Namespace, p.set.Spec.ClusterName); p.blind != nil {
		return nil //nolint:nilerr // The status reports it.
	}
	if p.state, err = p.Observer.Cached(ctx, p.cluster); err == nil && contradicts(p.set.Status.Nodes, p.state) {
		p.state, err = p.Observer.Current(ctx, p.cluster)
	}
	if err != nil {
		p.blind = status.Unreadable(err)
	}
	return nil
}

// refresh reads the backend anew.
func (p *pass) refresh(ctx context.Context) {
	if p.cluster == nil {
		return
	}
	var err error
	if p.state, err = p.Observer.Read(ctx, p.cluster, observer.Nodes); err != nil {
		p.blind = status.Unreadable(err)
	}
}

func (p *pass) run(ctx context.Context) error {
	if err := topology.ValidateSet(p.set); err != nil {
		return err
	}
	if p.cluster == nil {
		return p.blind
	}
	if err := topology.CheckClusterVersion(p.cluster); err != nil {
		return err
	}
	if err := cmp.Or(p.syncNodes(ctx), p.build(ctx), p.blind); err != nil {
		return err
	}
	return p.judge()
}
