// Package cluster creates or adopts a StorageCluster's backend cluster, activates it, publishes
// its credentials and mirrors its state.
package cluster

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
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

// pass is one reconcile of one cluster.
type pass struct {
	*Reconciler
	cluster *v1alpha1.StorageCluster
	// saved is the object as the API server has it.
	saved *v1alpha1.StorageCluster
	again time.Duration
}

// SetupWithManager adds the controller to the manager.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	neighbours := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
		return watch.All(ctx, r.Client, &v1alpha1.StorageClusterList{}, obj.GetNamespace())
	})
	return ctrl.NewControllerManagedBy(manager).
		For(&v1alpha1.StorageCluster{}, builder.WithPredicates(watch.Updates(func(before, after *v1alpha1.StorageCluster) bool {
			status := before.Status
			status.Budget, status.Drains, status.VolumeMoveGeneration = after.Status.Budget, after.Status.Drains, after.Status.VolumeMoveGeneration
			return before.Generation != after.Generation || !equality.Semantic.DeepEqual(status, after.Status)
		}))).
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

// Reconcile brings the backend and the status in line with the spec.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	cluster := &v1alpha1.StorageCluster{}
	if err := r.Client.Get(ctx, request.NamespacedName, cluster); err != nil {
		if apierrors.IsNotFound(err) {
			r.Observer.Forget(request.NamespacedName)
		}
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if cluster.DeletionTimestamp != nil {
		return operation.Finalize(ctx, r.Env, cluster, cluster.DeepCopy(), v1alpha1.FinalizerCluster, r.finalize(ctx, cluster))
	}
	if err := status.SetFinalizer(ctx, r.Client, cluster, v1alpha1.FinalizerCluster, true); err != nil {
		return status.Result(0, err)
	}
	// Secrets are not watched, so only a regular pass repairs them.
	p := &pass{Reconciler: r, cluster: cluster, saved: cluster.DeepCopy(), again: r.Timing.IdlePoll}
	err := p.run(ctx)
	return operation.Conclude(ctx, r.Env, cluster, p.saved, p.again, err)
}

func (p *pass) run(ctx context.Context) error {
	if err := topology.CheckClusterVersion(p.cluster); err != nil {
		return err
	}
	want, invalid := desired(p.cluster)
	if p.cluster.Status.UUID == "" {
		if invalid != nil {
			return invalid
		}
		if err := p.establish(ctx, want); err != nil {
			return err
		}
	}
	state, err := p.observe(ctx)
	if err != nil {
		return status.Unreadable(err)
	}
	if state.ClusterUnreadable {
		return status.Waiting(
			v1alpha1.ReasonProgressing,
			"the backend serves the nodes but not the cluster's record, as it does while it removes a node",
		)
	}
	if p.cluster.Status.CreatedWith == nil && invalid == nil {
		p.cluster.Status.CreatedWith = record(p.cluster, want)
	}
	mirror(p.cluster, state)
	if invalid == nil {
		status.MarkIneffective(p.cluster, ineffective(p.cluster, want, state.Cluster))
	}
	if err := cmp.Or(p.publish(ctx, state.Cluster), invalid, interruptedAction(p.cluster, state)); err != nil {
		return err
	}
	if status := state.Cluster.Status; status == storage.ClusterUnready || status == storage.ClusterInActivation {
		return p.activate(ctx, state)
	}
	p.cluster.Status.Activation = nil
	p.Observer.Release(p.name())
	if !state.Cluster.Whole() {
		return impaired(state)
	}
	status.MarkReady(p.cluster, v1alpha1.ReasonActive, "the cluster is active")
	return nil
}

// observe reads anew when the status disagrees with the last reading: the control plane writes
// there too, and may know better.
func (p *pass) observe(ctx context.Context) (*storage.State, error) {
	state, err := p.Observer.Cached(ctx, p.cluster)
	if err != nil {
		return nil, err
	}
	status := p.cluster.Status
	if status.Status != string(state.Cluster.Status) || ptr.Deref(status.Rebalancing, false) != state.Cluster.Rebalancing {
		return p.Observer.Current(ctx, p.cluster)
	}
	return state, nil
}

// save writes the status in mid-pass, to record an intent.
func (p *pass) save(ctx context.Context) error {
	if err := status.SaveStatus(ctx, p.Client, p.cluster, p.saved); err != nil {
		return err
	}
	p.saved = p.cluster.DeepCopy()
	return nil
}

func (p *pass) name() string { return "StorageCluster/" + p.cluster.Namespace + "/" + p.cluster.Name }

//nolint:gosec // Chunk and node counts are small.
func mirror(cluster *v1alpha1.StorageCluster, state *storage.State) {
	backend, status := state.Cluster, &cluster.Status
	status.Phase, status.SubPhase, status.Configured = "", "", true
	status.NQN, status.ClusterName, status.Status = backend.NQN, backend.Name, string(backend.Status)
	status.Rebalancing = new(backend.Rebalancing)
	status.ErasureCodingScheme = fmt.Sprintf("%dx%d", backend.Data, backend.Parity)
	status.MaxFaultTolerance = new(int32(backend.MaxFaultTolerance))
	status.StorageNodes = new(int32(len(state.Members())))
	restarts, _ := workerRestarts(cluster.Spec, backend)
	status.MaxConcurrentWorkerRestarts = &restarts
}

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
