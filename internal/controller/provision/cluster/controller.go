// Package cluster creates or adopts a StorageCluster's backend cluster, activates it, publishes
// its credentials and mirrors its state.
package cluster

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storageclusters,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storageclusters/status;storageclusters/finalizers,verbs=update
// +kubebuilder:rbac:groups="",resources=persistentvolumes,verbs=list
// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=secrets,verbs=get;create;update

// Backend is what this controller needs of the control plane.
type Backend interface {
	backupchain.PolicyBackend

	Endpoint() string
	Clusters(ctx context.Context) ([]storage.Cluster, error)
	Cluster(ctx context.Context, id string) (storage.Cluster, error)
	CreateCluster(ctx context.Context, spec simplyblock.NewCluster) (storage.Cluster, error)
	ActivateCluster(ctx context.Context, id string) error
	DeleteCluster(ctx context.Context, id string) error
}

// Reconciler reconciles StorageClusters.
type Reconciler struct {
	deps.Env

	Backend Backend
	// Resolver is nil if endpoints are not checked.
	Resolver Resolver
}

// clusterScope is one reconcile of one cluster.
type clusterScope struct {
	deps.Env

	backend  Backend
	resolver Resolver
	cluster  *v1alpha1.StorageCluster
	writer   *status.Writer[*v1alpha1.StorageCluster]
}

// SetupWithManager adds the controller to the manager.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	neighbours := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
		return watch.All(ctx, r.Client, &v1alpha1.StorageClusterList{}, obj.GetNamespace())
	})
	return ctrl.NewControllerManagedBy(manager).
		WithOptions(watch.Options(1)).
		For(&v1alpha1.StorageCluster{}, builder.WithPredicates(watch.Updates(needsReconcile))).
		Watches(&v1alpha1.StorageNodeSet{}, neighbours, builder.WithPredicates(watch.SpecChanges())).
		Watches(&v1alpha1.StorageNode{}, neighbours, builder.WithPredicates(watch.Updates(func(before, after *v1alpha1.StorageNode) bool {
			return before.Status.UUID != after.Status.UUID
		}))).
		WatchesRawSource(r.Observer.Source(func(_ context.Context, change observer.Change) []ctrl.Request {
			if !change.Health() {
				return nil
			}
			return []ctrl.Request{{NamespacedName: change.Cluster}}
		})).
		Complete(r)
}

// needsReconcile leaves out the changes of status that maintenance makes, which are many.
func needsReconcile(before, after *v1alpha1.StorageCluster) bool {
	old := before.Status
	old.Budget, old.Drains = after.Status.Budget, after.Status.Drains
	old.VolumeMoveGeneration = after.Status.VolumeMoveGeneration
	migrationsEnded := mirrorsRebalancing(after.Status) && !mirrorsRebalancing(before.Status)
	return migrationsEnded || before.Generation != after.Generation || !equality.Semantic.DeepEqual(old, after.Status)
}

// Reconcile brings the backend and the status in line with the spec.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	cluster := &v1alpha1.StorageCluster{}
	if err := r.Client.Get(ctx, request.NamespacedName, cluster); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	writer := status.NewWriter(r.StatusConfig(), cluster, status.Announce)
	s := &clusterScope{Env: r.Env, backend: r.Backend, resolver: r.Resolver, cluster: cluster, writer: writer}
	if cluster.DeletionTimestamp != nil {
		return writer.Finalize(ctx, v1alpha1.FinalizerCluster, s.finalize(ctx))
	}
	if err := writer.SetFinalizer(ctx, v1alpha1.FinalizerCluster, true); err != nil {
		return status.Result(0, err)
	}
	writer.RequeueAfter(r.Timing.IdlePoll) // Secrets are not watched, so only a regular reconcile repairs them.
	return writer.Finish(ctx, s.run(ctx))
}

func (s *clusterScope) run(ctx context.Context) error {
	if err := topology.CheckClusterVersion(s.cluster); err != nil {
		return err
	}
	want, invalid := desired(s.cluster)
	if s.cluster.Status.UUID == "" {
		if invalid != nil {
			return invalid
		}
		if err := s.createOrAdopt(ctx, want); err != nil {
			return err
		}
	}
	if err := s.checkBackupKeys(ctx); err != nil {
		return err
	}
	state, err := s.observe(ctx)
	if err != nil {
		return status.Unreadable(err)
	}
	if state.ClusterUnreadable {
		return status.Waiting(
			v1alpha1.ReasonProgressing,
			"the backend serves the nodes but not the cluster's record, as it does while it removes a node",
		)
	}
	mirror(s.cluster, state)
	if invalid == nil {
		recordInheritedSettings(s.cluster, want)
		status.MarkIneffective(s.cluster, ineffective(s.cluster, want, state.Cluster))
	}
	if err := cmp.Or(s.publishCredentials(ctx, state.Cluster), invalid, interruptedAction(s.cluster, state)); err != nil {
		return err
	}
	if state.Cluster.Status == storage.ClusterUnready || state.Cluster.Status == storage.ClusterInActivation {
		return s.activate(ctx, state)
	}
	s.cluster.Status.Activation = nil
	s.Observer.Release(s.observerKey())
	// A suspended cluster serves no volume, and says so itself.
	if stranded := safety.Stranded(state); len(stranded) > 0 && state.Cluster.Status != storage.ClusterSuspended {
		return status.Stalled(v1alpha1.ReasonOutage, "no path leads to %s: %s; bring a node back, or resume a suspended standby",
			prose.Names(stranded), prose.Join(notOnline(state), ", "))
	}
	if !state.Cluster.Whole() {
		return impaired(state)
	}
	status.MarkReady(s.cluster, v1alpha1.ReasonActive, "the cluster is active")
	return nil
}

// mirrorsRebalancing is false while volumes migrate or a node is being removed, since the flag then comes and goes with each step.
// The control plane itself still writes it to the status.
func mirrorsRebalancing(st v1alpha1.StorageClusterStatus) bool {
	return len(st.Budget.Migrations) == 0 && !ledger.Removing(st.Budget)
}

// observe returns the cached cluster state, or reads a new one if the status disagrees with it. The
// control plane writes to the status too, and may be ahead of the cache.
func (s *clusterScope) observe(ctx context.Context) (*storage.State, error) {
	state, err := s.Observer.Cached(ctx, s.cluster)
	if err != nil {
		return nil, err
	}
	stored := s.cluster.Status
	if stored.Status != string(state.Cluster.Status) ||
		mirrorsRebalancing(stored) && ptr.Deref(stored.Rebalancing, false) != state.Cluster.Rebalancing {
		return s.Observer.Current(ctx, s.cluster)
	}
	return state, nil
}

// observerKey names this controller to the observer, when it awaits a change.
func (s *clusterScope) observerKey() string {
	return "StorageCluster/" + s.cluster.Namespace + "/" + s.cluster.Name
}

// mirror copies the backend's record of the cluster into the status.
//
//nolint:gosec // Chunk and node counts are small.
func mirror(cluster *v1alpha1.StorageCluster, state *storage.State) {
	backend, st := state.Cluster, &cluster.Status
	st.Phase, st.SubPhase, st.Configured = "", "", true
	st.NQN, st.ClusterName, st.Status = backend.NQN, backend.Name, string(backend.Status)
	if mirrorsRebalancing(*st) {
		st.Rebalancing = new(backend.Rebalancing)
	}
	st.ErasureCodingScheme = fmt.Sprintf("%dx%d", backend.Data, backend.Parity)
	st.MaxFaultTolerance = new(int32(backend.MaxFaultTolerance))
	st.StorageNodes = new(int32(len(state.Members())))
	restarts, _ := workerRestarts(cluster.Spec, backend)
	st.MaxConcurrentWorkerRestarts = &restarts
}

// impaired explains a cluster that has been activated, but is not healthy.
func impaired(state *storage.State) error {
	message := fmt.Sprintf("the cluster is %s", state.Cluster.Status)
	if away := notOnline(state); len(away) > 0 {
		message += ": " + prose.Join(away, ", ")
	}
	if revived := safety.RevivedBlockers(state); len(revived) > 0 {
		return status.Stalled(v1alpha1.ReasonRevived, "%s; %s", message, prose.Join(revived, "; "))
	}
	if state.Cluster.Status == storage.ClusterInExpansion {
		return status.Waiting(v1alpha1.ReasonProgressing, "%s", message)
	}
	return status.Waiting(v1alpha1.ReasonClusterImpaired, "%s", message)
}

func notOnline(state *storage.State) []string {
	var away []string
	for _, node := range state.Members() {
		if node.Status != storage.NodeOnline {
			away = append(away, fmt.Sprintf("node %s is %s", node, node.Status))
		}
	}
	return away
}
