// Package budget keeps each cluster's ledger. It alone answers claims: operations state them in
// their own status, and read the answer in the StorageCluster's.
package budget

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storageclusters;storagenodeops;volumemigrations,verbs=get;list;watch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storageclusters/status,verbs=update

// Reconciler arbitrates between everything that wants to disrupt a cluster.
type Reconciler struct {
	deps.Env

	recounts *rate.Limiter
}

// recountPause spaces the writes that only change the length of the queue.
const recountPause = 500 * time.Millisecond

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	r.recounts = rate.NewLimiter(rate.Every(recountPause), 1)
	inNamespace := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
		return watch.All(ctx, r.Client, &v1alpha1.StorageClusterList{}, obj.GetNamespace())
	})
	return ctrl.NewControllerManagedBy(manager).Named("budget").
		WithOptions(controller.Options{MaxConcurrentReconciles: 4}).
		For(&v1alpha1.StorageCluster{}).
		Watches(&v1alpha1.StorageNodeOps{}, inNamespace).
		Watches(&v1alpha1.StorageClusterOps{}, inNamespace).
		Watches(&v1alpha1.VolumeMigration{}, inNamespace).
		Watches(&v1alpha1.StorageNodeSet{}, inNamespace, builder.WithPredicates(watch.AgentUpdateChanges())).
		WatchesRawSource(r.Observer.Source(observer.TheCluster)).
		Complete(r)
}

// Reconcile works the ledger out from cached data. If that moves anything that others rely on for
// safety, it works it out again from the API server and a fresh reading, and stores only that.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var cluster v1alpha1.StorageCluster
	if err := r.Client.Get(ctx, request.NamespacedName, &cluster); err != nil || cluster.Status.UUID == "" {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	last := cluster.Status.Budget

	in, err := r.gather(ctx, r.Client, &cluster)
	if err != nil {
		return reconcile.Result{}, err
	}
	in.State, in.ReadError = r.Observer.Cached(ctx, &cluster)
	if in.State != nil && (settling(last) || last.ReadAt != nil && in.State.ReadAt.Before(last.ReadAt.Time)) {
		in.State, in.ReadError = r.Observer.Read(ctx, &cluster, observer.Nodes)
	}
	next, recheck := ledger.Next(last, in.Input)

	if consequential(last, next, in.finished) || r.readmits(ctx, &cluster, next) {
		if in, err = r.gather(ctx, r.Live, &cluster); err != nil {
			return reconcile.Result{}, err
		}
		in.State, in.ReadError = r.Observer.Read(ctx, &cluster, observer.Everything)
		next, recheck = ledger.Next(last, in.Input)
	}
	r.awaitSync(&cluster, next, in)
	if len(next.Claims) > 0 && (recheck == 0 || recheck > r.Timing.Retry) {
		recheck = r.Timing.Retry // A turn lapses by time alone.
	}
	if onlyRecounts(last, next) && !r.recounts.Allow() {
		return status.Result(min(cmp.Or(recheck, recountPause), recountPause), nil)
	}
	return status.Result(recheck, r.store(ctx, &cluster, next, in))
}

func (r *Reconciler) store(ctx context.Context, cluster *v1alpha1.StorageCluster, next v1alpha1.Budget, in input) error {
	firstReading := next.ReadAt == nil && in.State != nil
	if !firstReading && equality.Semantic.DeepEqual(cluster.Status.Budget, next) {
		return nil
	}
	if in.State != nil {
		next.ReadAt = new(metav1.NewMicroTime(in.State.ReadAt))
	}
	recorded := cluster.Status.Budget.Overrides
	cluster.Status.VolumeMoveGeneration += ledger.Moved(cluster.Status.Budget, next, in.Input, in.finished)
	cluster.Status.Budget = next
	if err := r.Client.Status().Update(ctx, cluster.DeepCopy()); err != nil {
		return client.IgnoreNotFound(fmt.Errorf("saving the ledger: %w", err))
	}
	for _, record := range next.Overrides {
		if !slices.ContainsFunc(recorded, func(old v1alpha1.OverrideRecord) bool { return equality.Semantic.DeepEqual(old, record) }) {
			r.Events.Emit(operation.Overridden(record), cluster)
		}
	}
	return nil
}

// awaitSync has the cluster polled briskly while somebody waits for a node to recover.
func (r *Reconciler) awaitSync(cluster *v1alpha1.StorageCluster, budget v1alpha1.Budget, in input) {
	var since time.Time
	for _, charge := range budget.Charges {
		if in.State == nil {
			break
		}
		if node, ok := in.State.Node(charge.Node); ok && charge.Resyncing && node.Uptime > 0 {
			if started := in.State.ReadAt.Add(-node.Uptime); started.After(since) {
				since = started
			}
		}
	}
	if since.IsZero() && budget.MigrationsPaused == "" {
		r.Observer.Release(string(cluster.UID) + "/budget")
		return
	}
	r.Observer.Await(cluster, string(cluster.UID)+"/budget", observer.Nodes, since)
}

func onlyRecounts(last, next v1alpha1.Budget) bool {
	differs := last.QueuedMigrations != next.QueuedMigrations
	last.QueuedMigrations = next.QueuedMigrations
	return differs && equality.Semantic.DeepEqual(last, next)
}

// settling reports whether a charge may end with the passing of time, which only a new reading shows.
func settling(budget v1alpha1.Budget) bool {
	return slices.ContainsFunc(budget.Charges, func(c v1alpha1.Charge) bool { return c.Resyncing })
}

// consequential reports whether the change gives or ends a grant, lets a shutdown be sent, or
// frees the place of a migration that is not known to have finished.
func consequential(last, next v1alpha1.Budget, finished map[types.UID]bool) bool {
	for _, claim := range next.Claims {
		old := ledger.Answer(last, claim.Holder.UID, claim.Claim)
		if claim.Granted && (!old.Granted || claim.Overridden != old.Overridden || claim.Turn && !old.Turn) {
			return true
		}
	}
	for _, old := range last.Claims {
		if claim := ledger.Answer(next, old.Holder.UID, old.Claim); old.Granted && !claim.Granted {
			return true
		}
	}
	return slices.ContainsFunc(last.Migrations, func(m v1alpha1.AdmittedMigration) bool {
		_, ended := finished[m.UID]
		return !ledger.Admits(next, m.UID) && !ended
	})
}

// readmits reports whether a stale cache may be giving a place to a migration that has ended,
// whose move would then be counted twice.
func (r *Reconciler) readmits(ctx context.Context, cluster *v1alpha1.StorageCluster, next v1alpha1.Budget) bool {
	return slices.ContainsFunc(next.Migrations, func(entry v1alpha1.AdmittedMigration) bool {
		if ledger.Admits(cluster.Status.Budget, entry.UID) {
			return false
		}
		var m v1alpha1.VolumeMigration
		err := r.Live.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: entry.Name}, &m)
		return err != nil || m.UID != entry.UID || m.Status.Phase.Final()
	})
}
