// Package migration runs VolumeMigrations. The backend migrates a whole NVMe subsystem and switches its paths at the
// cutover, so every worker that uses it must have the new paths before the copy starts.
package migration

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
	"github.com/ballast-storage/ballast/internal/volumes/pathjob"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=volumemigrations,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=volumemigrations/status;volumemigrations/finalizers,verbs=update

// Backend is what migrations ask of the control plane.
type Backend interface {
	pathjob.Backend
	PrepareMigration(ctx context.Context, cluster, nqn, target, hostNQN string) (storage.Migration, error)
	Migrations(ctx context.Context, cluster, nqn string) ([]storage.Migration, error)
	Migration(ctx context.Context, cluster, nqn, id string) (storage.Migration, error)
	ContinueMigration(ctx context.Context, cluster, nqn, id string) error
	CancelMigration(ctx context.Context, cluster, nqn, id string) error
	SetVolumeQoS(ctx context.Context, cluster, pool, volume string, qos storage.QoS) error
}

// Reconciler runs volume migrations.
type Reconciler struct {
	deps.Env

	Backend Backend
	// Image is Ballast's own, which the Jobs run.
	Image string

	livePods *volumes.LivePods
	// advised holds the workers that were recently told to restart their CSI driver.
	advised *cache.Expiring
	drafts  drafts
	// sweeping keeps the migrations that finish together from each deleting all Jobs. It is held across API calls, during
	// which a mutex would stop the simulation's clock.
	sweeping *semaphore.Weighted
}

// workers is the number of concurrent reconciles. It can be high, since those that run together share their reads of
// the backend.
const workers = 64

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	r.advised, r.livePods = cache.NewExpiring(), volumes.NewLivePods()
	r.sweeping = semaphore.NewWeighted(1)
	r.drafts.byKey = map[client.ObjectKey]draft{}
	return ctrl.NewControllerManagedBy(manager).Named("migration").
		WithOptions(watch.Options(workers)).
		For(&v1alpha1.VolumeMigration{}).
		Owns(&batchv1.Job{}).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(r.forPod)).
		Watches(&corev1.Node{}, handler.EnqueueRequestsFromMapFunc(r.forWorker), watch.OnChangeOf(volumes.SessionOf)).
		Watches(&v1alpha1.VolumeMigration{}, handler.Funcs{UpdateFunc: r.onMigrationUpdate}).
		Watches(&v1alpha1.StorageCluster{}, handler.Funcs{UpdateFunc: r.onClusterUpdate}).
		WatchesRawSource(r.Observer.Source(func(ctx context.Context, change observer.Change) []reconcile.Request {
			return unfinished(ctx, r.Client, change.Cluster.Namespace, func(m *v1alpha1.VolumeMigration) bool {
				return change.Reachability || len(change.Nodes) > 0 || change.Volumes.Has(m.Status.VolumeUUID) || len(m.Status.Blockers) > 0
			})
		})).
		Complete(r)
}

// unfinished returns a request for each of a namespace's unfinished migrations that matches.
func unfinished(
	ctx context.Context, cache client.Reader, namespace string, match func(*v1alpha1.VolumeMigration) bool,
) []reconcile.Request {
	return watch.Requests(ctx, cache, &v1alpha1.VolumeMigrationList{}, namespace, match, kinds.Unfinished)
}

// forPod maps a pod to migrations. A Job's pod wakes its own migration, since it reports sooner than the Job does. Any
// pod with a PVC may be a new consumer, so it wakes every migration that is not waiting in the queue.
func (r *Reconciler) forPod(ctx context.Context, obj client.Object) []reconcile.Request {
	pod, ok := obj.(*corev1.Pod)
	if !ok {
		return nil
	}
	if uid := pod.Labels[v1alpha1.LabelPathsFor]; uid != "" {
		return unfinished(ctx, r.Client, pod.Namespace, func(m *v1alpha1.VolumeMigration) bool { return string(m.UID) == uid })
	}
	if len(volumes.NamesIn(pod)) == 0 {
		return nil
	}
	return unfinished(ctx, r.Client, "", func(m *v1alpha1.VolumeMigration) bool {
		return m.Status.Phase != v1alpha1.MigrationPending || !m.Status.Queued || m.Status.Prepare != nil
	})
}

// forWorker wakes the migrations that have checked their paths on a worker.
func (r *Reconciler) forWorker(ctx context.Context, worker client.Object) []reconcile.Request {
	return unfinished(ctx, r.Client, "", func(m *v1alpha1.VolumeMigration) bool { return records(m.Status, worker.GetName()) })
}

// Reconcile takes a migration one step further.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	last := r.drafts.take(request.NamespacedName)
	m, err := r.get(ctx, request.NamespacedName)
	if err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if m.Status.Phase.Final() {
		return status.Result(0, r.cleanUp(ctx, m))
	}
	s := &migrationScope{
		Env: r.Env, backend: r.Backend, image: r.Image, livePods: r.livePods,
		writer: status.NewWriter(r.StatusConfig(), m), m: m,
	}
	if err := s.adoptInherited(ctx); err != nil {
		return status.Result(0, client.IgnoreNotFound(err))
	}
	if last.isOf(m) {
		m.Status = last.status
	} else if m.Status.Phase == "" {
		// The budget counts an evacuation's migration as queued from its creation on.
		m.Status.Phase, m.Status.CreationRevision, m.Status.Queued = v1alpha1.MigrationPending, m.ResourceVersion, m.Evacuates()
	}
	ctx = status.WithStep(ctx, stepOf(m))
	jobs := slices.Clone(m.Status.ValidationJobs)
	err = s.run(ctx)
	if next, ok := nextDraft(last, s.writer.Saved(), m, err, time.Now()); ok {
		if result, postponed := s.writer.Postpone(time.Until(next.due)); postponed {
			r.drafts.put(request.NamespacedName, next)
			return result, nil
		}
	}
	result, err := s.writer.Finish(ctx, err)
	// The stored Jobs are cleared when an attempt ends.
	if len(s.writer.Saved().Status.ValidationJobs) == 0 {
		r.adviseDriverRestart(ctx, s.cluster, jobs)
	}
	return result, err
}

// stepOf names what the migration is doing, for the log.
func stepOf(m *v1alpha1.VolumeMigration) string {
	if m.Status.Rollback != nil {
		return "RollingBack"
	}
	return string(m.Status.Phase)
}

// get returns the cached migration, or the API server's during a rollback. On the way forward a stale copy does no
// harm, since a write under an optimistic lock precedes every request. A rollback's requests have no such write.
func (r *Reconciler) get(ctx context.Context, key client.ObjectKey) (*v1alpha1.VolumeMigration, error) {
	var cached, live v1alpha1.VolumeMigration
	if err := r.Client.Get(ctx, key, &cached); err != nil || cached.Status.Rollback == nil {
		return &cached, err
	}
	return &live, r.Live.Get(ctx, key, &live)
}

// findCluster returns the StorageCluster with the given UUID in a namespace, or nil, and whether
// one there has yet to learn its UUID.
func findCluster(
	ctx context.Context, from client.Reader, namespace, uuid string,
) (cluster *v1alpha1.StorageCluster, uuidPending bool, err error) {
	var clusters v1alpha1.StorageClusterList
	if err := from.List(ctx, &clusters, client.InNamespace(namespace)); err != nil {
		return nil, false, fmt.Errorf("listing storage clusters: %w", err)
	}
	if i := slices.IndexFunc(clusters.Items, func(c v1alpha1.StorageCluster) bool { return c.Status.UUID == uuid }); i >= 0 {
		return &clusters.Items[i], false, nil
	}
	return nil, slices.ContainsFunc(clusters.Items, func(c v1alpha1.StorageCluster) bool { return c.Status.UUID == "" }), nil
}
