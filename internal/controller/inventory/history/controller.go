// Package history records what was done, who asked and how it went. It only watches, so it can hold up no work: it follows each change
// of the requests and drains in memory, and stores what it has seen in batches, in a few StorageHistory objects.
package history

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/status"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagehistories,verbs=get;list;create
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagehistories/status,verbs=update

// Reconciler keeps the history of all clusters, one reconcile at a time.
type Reconciler struct {
	deps.Env

	// writer stores the books. Env.Client would start a cache of them, which nothing reads.
	writer client.Client

	mu sync.Mutex
	// pending holds every change since the last reconcile, since the cache keeps neither a passing step nor a deleted request.
	pending []sighting
	// failing is true if the last reconcile could not note them.
	failing bool

	// shelf is nil until the stored history has been read.
	shelf *shelf
}

// sighting is an object as a watch showed it. It belongs to the cache, and must not be changed.
type sighting struct {
	obj  client.Object
	gone bool
	at   time.Time
}

// maxPending bounds the memory that changes take while they cannot be recorded, as when the CRD is missing.
const maxPending = 10_000

// bounded keeps of too many sightings the last of each object, and of those the newest.
func bounded(all []sighting) []sighting {
	if len(all) <= maxPending {
		return all
	}
	var kept []sighting
	seen := sets.New[types.UID]()
	for _, s := range slices.Backward(all) {
		if !seen.Has(s.obj.GetUID()) && len(kept) < maxPending/2 {
			seen.Insert(s.obj.GetUID())
			kept = append(kept, s)
		}
	}
	slices.Reverse(kept)
	return kept
}

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	r.writer = manager.GetClient()
	see := func(q queue, obj client.Object, gone bool) {
		r.mu.Lock()
		if r.pending = append(r.pending, sighting{obj, gone, time.Now()}); r.failing {
			r.pending = bounded(r.pending)
		}
		r.mu.Unlock()
		q.Add(reconcile.Request{NamespacedName: client.ObjectKey{Name: "history"}})
	}
	changes := handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { see(q, e.Object, false) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { see(q, e.Object, true) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
			if e.ObjectOld.GetUID() != e.ObjectNew.GetUID() {
				see(q, e.ObjectOld, true) // A watch that was interrupted shows a namesake as a change.
			}
			see(q, e.ObjectNew, false)
		},
	}
	controller := ctrl.NewControllerManagedBy(manager).Named("history").WithOptions(watch.Options(1)).
		Watches(&v1alpha1.StorageCluster{}, changes, watch.OnChangeOf(func(cluster *v1alpha1.StorageCluster) clusterInputs {
			return clusterInputs{cluster.Status.Drains, cluster.Status.Budget.Overrides}
		}))
	for _, kind := range []client.Object{
		&v1alpha1.StorageNodeOps{}, &v1alpha1.StorageClusterOps{}, &v1alpha1.VolumeMigration{},
		&v1alpha1.StorageBackup{}, &v1alpha1.BackupSet{}, &v1alpha1.BackupRestore{}, &v1alpha1.BackupImport{},
	} {
		controller.Watches(kind, changes)
	}
	return controller.Complete(r)
}

type clusterInputs struct {
	drains    []v1alpha1.WorkerDrain
	overrides []v1alpha1.OverrideRecord
}

// Reconcile notes what has been seen, and stores the books that are due.
func (r *Reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	noteErr := r.notePending(ctx)
	r.mu.Lock()
	r.failing = noteErr != nil
	r.mu.Unlock()
	if r.shelf == nil {
		return reconcile.Result{}, noteErr
	}
	next, err := r.shelf.store(ctx, r.writer, r.Live)
	return status.Result(next, errors.Join(noteErr, err))
}

func (r *Reconciler) notePending(ctx context.Context) (err error) {
	if r.shelf == nil {
		if r.shelf, err = readShelf(ctx, r.Live); err != nil {
			return err
		}
	}
	r.mu.Lock()
	sightings := r.pending
	r.pending = nil
	r.mu.Unlock()

	rec := recorder{Env: r.Env, shelf: r.shelf, places: &places{Env: r.Env}}
	for i, seen := range sightings {
		if err := rec.note(ctx, seen); err != nil {
			r.mu.Lock()
			r.pending = slices.Concat(sightings[i:], r.pending)
			r.mu.Unlock()
			return err
		}
	}
	// A controller starts only once its handlers have been shown all that exists.
	rec.closeUnseen(ctx)
	return nil
}
