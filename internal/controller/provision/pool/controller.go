// Package pool keeps a StoragePool's backend pool, its allowed workers and its StorageClass.
package pool

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagepools,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagepools/status,verbs=update
// +kubebuilder:rbac:groups=storage.k8s.io,resources=storageclasses,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups="",resources=nodes,verbs=get;list;watch;patch

const statusActive = "active"

// Backend is what this controller needs of the control plane.
type Backend interface {
	CreatePool(ctx context.Context, cluster string, pool simplyblock.NewPool) (storage.Pool, error)
	UpdatePool(ctx context.Context, cluster string, pool storage.Pool, maxSize int64, qos storage.QoS) error
	DeletePool(ctx context.Context, cluster, pool string) error
	AllowHost(ctx context.Context, cluster, pool, hostNQN string) error
	DisallowHost(ctx context.Context, cluster, pool, hostNQN string) error
	Migrations(ctx context.Context, cluster, nqn string) ([]storage.Migration, error)
}

// Reconciler reconciles StoragePools.
type Reconciler struct {
	deps.Env

	Backend Backend
}

// SetupWithManager adds the controller to the manager.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	pools := func(ctx context.Context, namespace string) []ctrl.Request {
		return watch.All(ctx, r.Client, &v1alpha1.StoragePoolList{}, namespace)
	}
	inNamespace := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
		return pools(ctx, obj.GetNamespace())
	})
	return ctrl.NewControllerManagedBy(manager).
		For(&v1alpha1.StoragePool{}).
		Watches(&v1alpha1.StorageCluster{}, inNamespace, builder.WithPredicates(watch.ClusterChanges())).
		Watches(&corev1.Node{}, inNamespace, builder.WithPredicates(watch.WorkerChanges())).
		Watches(&storagev1.StorageClass{}, inNamespace).
		WatchesRawSource(r.Observer.Source(func(ctx context.Context, change observer.Change) []ctrl.Request {
			return pools(ctx, change.Cluster.Namespace)
		})).
		Complete(r)
}

// Reconcile brings the backend and the status in line with the spec.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	pool := &v1alpha1.StoragePool{}
	if err := r.Client.Get(ctx, request.NamespacedName, pool); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if pool.DeletionTimestamp != nil {
		return operation.Finalize(ctx, r.Env, pool, pool.DeepCopy(), v1alpha1.FinalizerPool, r.finalize(ctx, pool))
	}
	if err := status.SetFinalizer(ctx, r.Client, pool, v1alpha1.FinalizerPool, true); err != nil {
		return status.Result(0, err)
	}
	before := pool.DeepCopy()
	if pool.Status.Status == v1alpha1.ReasonInvalidCluster {
		pool.Status.Status = ""
	}
	err := r.run(ctx, pool)
	r.announceLapse(pool, before)
	return operation.Conclude(ctx, r.Env, pool, before, 0, err)
}

func (r *Reconciler) run(ctx context.Context, pool *v1alpha1.StoragePool) error {
	workers, err := topology.ReadWorkers(ctx, r.Client)
	if err != nil {
		return err
	}
	want, err := desired(pool, workers)
	if err != nil {
		return err
	}
	cluster, err := topology.ReadCluster(ctx, r.Client, pool.Namespace, pool.Spec.ClusterName)
	if err != nil {
		if status.HasReason(err, v1alpha1.ReasonInvalidCluster) {
			pool.Status.Status = v1alpha1.ReasonInvalidCluster
		}
		return err
	}
	p := &pass{Reconciler: r, pool: pool, cluster: cluster, workers: workers, want: want}
	refusal := p.converge(ctx)
	if p.next == nil || !p.next.exists {
		return refusal
	}
	return p.finish(ctx, refusal)
}

// pass is one reconcile of a pool whose spec is valid and whose cluster exists.
type pass struct {
	*Reconciler

	pool    *v1alpha1.StoragePool
	cluster *v1alpha1.StorageCluster
	workers map[string]*corev1.Node
	want    wish

	// state is the last reading, use the pool's users then, and next what was left to do.
	state *storage.State
	use   usage
	next  *plan
	// foundOpen means that the pool had volumes and no hosts at some reading of this pass.
	foundOpen bool
}

// finish brings the status, the workers' labels and the class in line with the backend's pool.
func (p *pass) finish(ctx context.Context, refusal error) error {
	pool, have := p.pool, p.next.have
	admittedBefore := pool.Status.AllowedNodes
	mirror(pool, have, p.workers)
	pool.Status.UnenforcedLimits = p.next.unenforced
	served, classNotes := asServed(pool, p.cluster, p.state, p.next)
	status.MarkIneffective(pool, slices.Concat(ignoredFields(pool), p.next.notes, classNotes))
	unjudged := p.judgeRestriction(ctx, admittedBefore)
	if have.Status != statusActive {
		return status.Waiting(v1alpha1.ReasonBlocked, "the backend's pool is %s", have.Status)
	}
	unlabelled := p.relabel(ctx, pool, p.workers, labelled(served, p.workers, p.next))
	if err := cmp.Or(unlabelled, p.ensureClass(ctx, served, p.cluster), refusal, unjudged); err != nil {
		return err
	}
	if len(p.want.unknown) > 0 {
		return status.Stalled(v1alpha1.ReasonWorkerNotFound,
			"spec.allowedNodes: Kubernetes has no Node %s; correct the list. Until then no worker loses its "+
				"access", prose.Join(p.want.unknown, ", "))
	}
	message := "the pool is active"
	if meta.IsStatusConditionFalse(pool.Status.Conditions, v1alpha1.ConditionRestricted) {
		message += ", but not restricted as asked; see the condition " + v1alpha1.ConditionRestricted
	}
	status.MarkReady(pool, v1alpha1.ReasonActive, message)
	return nil
}

// converge sends what a fresh reading shows to be missing, and leaves the plan of what remains. A
// pool is found by its name, so a lost reply never leads to a second one.
func (p *pass) converge(ctx context.Context) error {
	if err := p.look(ctx, false); err != nil {
		return err
	}
	// At most: look again, create the pool, admit its hosts.
	for round := 0; round < 3 && p.next.pending(); round++ {
		if round > 0 {
			if err := p.send(ctx); err != nil {
				return err
			}
		}
		if err := p.look(ctx, true); err != nil {
			return err
		}
	}
	if p.next.pending() {
		return status.Waiting(v1alpha1.ReasonProgressing, "the backend does not show the change yet").Retried()
	}
	return p.next.blocked
}

// look reads the backend and plans. After a failure there is no plan.
func (p *pass) look(ctx context.Context, fresh bool) (err error) {
	p.next = nil
	if fresh {
		p.state, err = p.Observer.Read(ctx, p.cluster, observer.Volumes)
	} else {
		p.state, err = p.Observer.Cached(ctx, p.cluster)
	}
	if err != nil {
		return status.Unreadable(err)
	}
	if p.use, err = p.readUsage(ctx, false); err != nil {
		return err
	}
	next := makePlan(p.want, p.state, p.use)
	if fresh && next.narrowsAccess() {
		// The labels go first, so that no pod is sent to a leaving worker after the last look at it.
		if err := p.unlabelLeavers(ctx, p.pool, p.workers, next.disallow); err != nil {
			return err
		}
		if p.use, err = p.readUsage(ctx, true); err != nil {
			return err
		}
		next = makePlan(p.want, p.state, p.use)
	}
	p.next, p.foundOpen = next, p.foundOpen || next.staysOpen
	return nil
}

func (p *pass) send(ctx context.Context) error {
	cluster, next := p.cluster.Status.UUID, p.next
	if next.create {
		if _, err := p.Backend.CreatePool(ctx, cluster, p.want.NewPool); err != nil {
			return status.BackendError("creating the pool", err)
		}
	}
	if next.update() {
		kept := next.have
		kept.VolumeMaxSize = next.limits.VolumeMaxSize
		if err := p.Backend.UpdatePool(ctx, cluster, kept, next.limits.MaxSize, next.limits.QoS); err != nil {
			return status.BackendError(
				"changing the limits (the backend refuses while a node with volumes of the pool is down)", err)
		}
	}
	for _, host := range next.allow {
		if err := p.Backend.AllowHost(ctx, cluster, next.have.ID, host); err != nil {
			return status.BackendError("admitting host "+host, err)
		}
	}
	for _, host := range next.disallow {
		if err := p.Backend.DisallowHost(ctx, cluster, next.have.ID, host); err != nil {
			return status.BackendError("taking off host "+host, err)
		}
	}
	return nil
}
