// Package pool keeps a StoragePool's backend pool, its allowed workers and its StorageClass.
package pool

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/fleet"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/storage"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagepools,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagepools/status,verbs=update
// +kubebuilder:rbac:groups=storage.k8s.io,resources=storageclasses,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups="",resources=nodes,verbs=get;list;watch;patch

const statusActive = "active"

// Backend is what this controller needs of the control plane.
type Backend interface {
	CreatePool(ctx context.Context, cluster string, pool storage.NewPool) (storage.Pool, error)
	UpdatePool(ctx context.Context, cluster string, pool storage.Pool, maxSize int64, qos storage.QoS) error
	DeletePool(ctx context.Context, cluster, pool string) error
	AllowHost(ctx context.Context, cluster, pool, hostNQN string) error
	DisallowHost(ctx context.Context, cluster, pool, hostNQN string) error
}

type reconciler struct {
	operation.Env
	backend Backend
}

// SetUp adds the controller to the manager.
func SetUp(manager ctrl.Manager, env operation.Env, backend Backend) error {
	pools := func(ctx context.Context, namespace string) []ctrl.Request {
		return fleet.Requests(ctx, env.Client, &v1alpha1.StoragePoolList{}, namespace)
	}
	inNamespace := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
		return pools(ctx, obj.GetNamespace())
	})
	return ctrl.NewControllerManagedBy(manager).
		For(&v1alpha1.StoragePool{}).
		Watches(&v1alpha1.StorageCluster{}, inNamespace, builder.WithPredicates(fleet.ClusterChanges())).
		Watches(&corev1.Node{}, inNamespace, builder.WithPredicates(fleet.WorkerChanges())).
		Watches(&storagev1.StorageClass{}, inNamespace).
		WatchesRawSource(env.Observer.Source(func(ctx context.Context, change observer.Change) []ctrl.Request {
			return pools(ctx, change.Cluster.Namespace)
		})).
		Complete(&reconciler{env, backend})
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	pool := &v1alpha1.StoragePool{}
	if err := r.Client.Get(ctx, request.NamespacedName, pool); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if pool.DeletionTimestamp != nil {
		return fleet.Finalize(ctx, r.Env, pool, pool.DeepCopy(), v1alpha1.FinalizerPool, r.finalize(ctx, pool))
	}
	if err := operation.SetFinalizer(ctx, r.Client, pool, v1alpha1.FinalizerPool, true); err != nil {
		return operation.Result(0, err)
	}
	before := pool.DeepCopy()
	if pool.Status.Status == v1alpha1.ReasonInvalidCluster {
		pool.Status.Status = ""
	}
	return fleet.Conclude(ctx, r.Env, pool, before, 0, r.run(ctx, pool))
}

func (r *reconciler) run(ctx context.Context, pool *v1alpha1.StoragePool) error {
	workers, err := fleet.ReadWorkers(ctx, r.Client)
	if err != nil {
		return err
	}
	want, err := desired(pool, workers)
	if err != nil {
		return err
	}
	cluster, err := fleet.ReadCluster(ctx, r.Client, pool.Namespace, pool.Spec.ClusterName)
	if err != nil {
		if fleet.HasReason(err, v1alpha1.ReasonInvalidCluster) {
			pool.Status.Status = v1alpha1.ReasonInvalidCluster
		}
		return err
	}
	plan, refusal := r.converge(ctx, cluster, want)
	if !plan.exists {
		return refusal
	}
	mirror(pool, plan.have, workers)
	operation.MarkIneffective(pool, append(ignoredFields(pool), plan.notes...))
	if plan.have.Status != statusActive {
		return fleet.Wait(v1alpha1.ReasonBlocked, "the backend's pool is %s", plan.have.Status)
	}
	if err := cmp.Or(r.labelWorkers(ctx, pool, workers, pool.Status.AllowedNodes), r.ensureClass(ctx, pool, cluster), refusal); err != nil {
		return err
	}
	if len(want.unknown) > 0 {
		return fleet.Stall(v1alpha1.ReasonWorkerNotFound,
			"spec.allowedNodes: Kubernetes has no Node %s; correct the list. Until then no worker loses its access", fleet.List(want.unknown, ", "))
	}
	operation.MarkReady(pool, v1alpha1.ReasonActive, "the pool is active")
	return nil
}

// converge sends what a fresh reading shows to be missing, and returns the plan that is left. A
// pool is found by its name, so a lost reply never leads to a second one.
func (r *reconciler) converge(ctx context.Context, cluster *v1alpha1.StorageCluster, want wish) (plan, error) {
	state, err := r.Observer.Latest(ctx, cluster)
	if err != nil {
		return plan{}, fleet.Unreadable(err)
	}
	next := makePlan(want, state)
	// At most: look again, create the pool, admit its hosts.
	for round := 0; round < 3 && next.pending(); round++ {
		if round > 0 {
			if err := r.send(ctx, cluster.Status.UUID, want, next); err != nil {
				return next, err
			}
		}
		if state, err = r.Observer.Read(ctx, cluster, observer.Volumes); err != nil {
			return plan{}, fleet.Unreadable(err)
		}
		next = makePlan(want, state)
	}
	if next.pending() {
		return next, fleet.Wait(v1alpha1.ReasonProgressing, "the backend does not show the change yet").Retried()
	}
	return next, next.blocked
}

func (r *reconciler) send(ctx context.Context, cluster string, want wish, next plan) error {
	if next.create {
		if _, err := r.backend.CreatePool(ctx, cluster, want.NewPool); err != nil {
			return fleet.BackendError("creating the pool", err)
		}
	}
	if next.update {
		if err := r.backend.UpdatePool(ctx, cluster, next.have, next.maxSize, next.qos); err != nil {
			return fleet.BackendError("changing the limits (the backend refuses a capacityLimit below what volumes and snapshots take)", err)
		}
	}
	for _, host := range next.allow {
		if err := r.backend.AllowHost(ctx, cluster, next.have.ID, host); err != nil {
			return fleet.BackendError("admitting host "+host, err)
		}
	}
	for _, host := range next.disallow {
		if err := r.backend.DisallowHost(ctx, cluster, next.have.ID, host); err != nil {
			return fleet.BackendError("taking off host "+host, err)
		}
	}
	return nil
}
