// Package pool keeps a StoragePool's backend pool, its allowed workers and its StorageClass.
package pool

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/observer"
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
		WithOptions(watch.Options(1)).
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
	writer := status.NewWriter(r.StatusConfig(), pool, status.Announce)
	s := &poolScope{Env: r.Env, backend: r.Backend, pool: pool}
	if pool.DeletionTimestamp != nil {
		return writer.Finalize(ctx, v1alpha1.FinalizerPool, s.finalize(ctx))
	}
	if err := writer.SetFinalizer(ctx, v1alpha1.FinalizerPool, true); err != nil {
		return status.Result(0, err)
	}
	if pool.Status.Status == v1alpha1.ReasonInvalidCluster {
		pool.Status.Status = ""
	}
	err := s.run(ctx)
	if message := lapseMessage(pool); message != "" && lapseMessage(writer.Saved()) == "" {
		writer.Event(status.Event{Warning: true, Reason: v1alpha1.ReasonRestrictionLapsed, Message: message})
	}
	if pool.Status.QoS != nil && writer.Saved().Status.QoS == nil {
		writer.Event(status.Event{Warning: true, Reason: v1alpha1.EventPoolTied, Message: tieWarning})
	}
	return writer.Finish(ctx, err)
}

func (s *poolScope) run(ctx context.Context) (err error) {
	if s.workers, err = topology.ReadWorkers(ctx, s.Client); err != nil {
		return err
	}
	if s.want, err = desired(s.pool, s.workers); err != nil {
		return err
	}
	if s.cluster, err = topology.ReadCluster(ctx, s.Client, s.pool.Namespace, s.pool.Spec.ClusterName); err != nil {
		if status.HasReason(err, v1alpha1.ReasonInvalidCluster) {
			s.pool.Status.Status = v1alpha1.ReasonInvalidCluster
		}
		return err
	}
	backendErr := s.converge(ctx)
	if s.next == nil || !s.next.exists {
		return backendErr
	}
	return s.finish(ctx, backendErr)
}

// poolScope is one reconcile of one pool.
type poolScope struct {
	deps.Env

	backend Backend
	pool    *v1alpha1.StoragePool
	cluster *v1alpha1.StorageCluster
	workers map[string]*corev1.Node
	want    desiredPool

	// state is the latest cluster state, use the pool's users at that time, and next what was left to do.
	state *storage.State
	use   usage
	next  *plan
	// foundOpen means that the pool had volumes and no hosts at some point of this reconcile.
	foundOpen bool
}

// finish brings the status, the workers' labels and the class in line with the backend's pool.
func (s *poolScope) finish(ctx context.Context, backendErr error) error {
	pool, have := s.pool, s.next.have
	admittedBefore := pool.Status.AllowedNodes
	if pool.Status.UUID != have.ID {
		log.FromContext(ctx).Info("Bound the object to the backend's pool of its name", "uuid", have.ID)
	}
	mirror(pool, have, s.workers)
	pool.Status.UnenforcedLimits = s.next.unenforced
	served, classNotes := asServed(pool, s.cluster, s.state, s.next)
	status.MarkIneffective(pool, slices.Concat(ignoredFields(pool), s.next.notes, classNotes))
	restrictionErr, hostErr := s.checkRestriction(ctx, admittedBefore), s.findHost(ctx)
	if have.Status != statusActive {
		return status.Waiting(v1alpha1.ReasonBlocked, "the backend's pool is %s", have.Status)
	}
	labelErr := s.relabel(ctx, pool, s.workers, labelled(served, s.workers, s.next))
	if err := cmp.Or(labelErr, s.ensureClass(ctx, served, s.cluster), backendErr, restrictionErr, hostErr, s.checkHost()); err != nil {
		return err
	}
	if len(s.want.unknown) > 0 {
		return status.Stalled(v1alpha1.ReasonWorkerNotFound,
			"spec.allowedNodes: Kubernetes has no Node %s; correct the list. Until then no worker loses its "+
				"access", prose.Join(s.want.unknown, ", "))
	}
	if restricted := meta.FindStatusCondition(pool.Status.Conditions, v1alpha1.ConditionRestricted); restricted != nil &&
		restricted.Status == metav1.ConditionFalse {
		return status.Stalled(
			restricted.Reason,
			"the pool serves volumes, but is not restricted as spec.allowedNodes asks: %s",
			restricted.Message,
		)
	}
	status.MarkReady(pool, v1alpha1.ReasonActive, "the pool is active")
	return nil
}

// converge sends the calls that a fresh cluster state shows to be needed, and leaves in next what
// remains. A pool is found by its name, so a lost reply never leads to a second one.
func (s *poolScope) converge(ctx context.Context) error {
	if err := s.replan(ctx, false); err != nil {
		return err
	}
	// The first round only confirms the cached plan. The second may create the pool, and the third admit its hosts.
	for round := 0; round < 3 && s.next.pending(); round++ {
		if round > 0 {
			if err := s.send(ctx); err != nil {
				return err
			}
		}
		if err := s.replan(ctx, true); err != nil {
			return err
		}
	}
	if s.next.pending() {
		return status.Waiting(v1alpha1.ReasonProgressing, "the backend does not show the change yet").Retried()
	}
	return s.next.blocked
}

// replan gets the cluster state, from the cache unless fresh is set, and plans. After a failure there is no plan.
func (s *poolScope) replan(ctx context.Context, fresh bool) (err error) {
	s.next = nil
	if fresh {
		s.state, err = s.Observer.Read(ctx, s.cluster, observer.Volumes)
	} else {
		s.state, err = s.Observer.Cached(ctx, s.cluster)
	}
	if err != nil {
		return status.Unreadable(err)
	}
	if s.use, err = s.readUsage(ctx, false); err != nil {
		return err
	}
	next := makePlan(s.want, s.state, s.use)
	if fresh && next.narrowsAccess() {
		// The labels go first, so that no pod is sent to a leaving worker after its pods were last listed.
		if err := s.unlabelLeavers(ctx, s.pool, s.workers, next.disallow); err != nil {
			return err
		}
		if s.use, err = s.readUsage(ctx, true); err != nil {
			return err
		}
		next = makePlan(s.want, s.state, s.use)
	}
	s.next, s.foundOpen = next, s.foundOpen || next.staysOpen
	return nil
}

func (s *poolScope) send(ctx context.Context) error {
	cluster, next, logger := s.cluster.Status.UUID, s.next, log.FromContext(ctx)
	if next.create {
		logger.Info("Creating the pool", "reason", "the backend has none of this name")
		if _, err := s.backend.CreatePool(ctx, cluster, s.want.NewPool); err != nil {
			return status.BackendError("creating the pool", err)
		}
	}
	if next.update() {
		logger.Info("Changing the pool's limits", "fields", next.changedFields())
		kept := next.have
		kept.VolumeMaxSize = next.limits.VolumeMaxSize
		if err := s.backend.UpdatePool(ctx, cluster, kept, next.limits.MaxSize, next.limits.QoS); err != nil {
			return status.BackendError(
				"changing the limits (the backend refuses while a node with volumes of the pool is down)", err)
		}
	}
	for _, host := range next.allow {
		logger.Info("Admitting a host to the pool", "host", host, "reason", "spec.allowedNodes lists its worker")
		if err := s.backend.AllowHost(ctx, cluster, next.have.ID, host); err != nil {
			return status.BackendError("admitting host "+host, err)
		}
	}
	for _, host := range next.disallow {
		logger.Info("Taking a host off the pool", "host", host, "reason", "spec.allowedNodes does not list it, and it is unused")
		if err := s.backend.DisallowHost(ctx, cluster, next.have.ID, host); err != nil {
			return status.BackendError("taking off host "+host, err)
		}
	}
	return nil
}
