// Package budget keeps each cluster's ledger. It alone answers claims: operations state them in
// their own status, and read the answer in the StorageCluster's.
package budget

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storageclusters;storagenodeops;volumemigrations,verbs=get;list;watch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storageclusters/status,verbs=update

// Reconciler arbitrates between everything that wants to disrupt a cluster.
type Reconciler struct {
	deps.Env

	// routine holds the clusters that have had a routine write within routinePause.
	routine *cache.Expiring
}

const (
	// routinePause spaces the writes that nobody waits for.
	routinePause = 5 * time.Second
	// stillPause spaces the reads of a backend whose uptimes have not moved on.
	stillPause = 100 * time.Millisecond
	// parallelReads limits the concurrent API reads in readmits.
	parallelReads = 16
)

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	r.routine = cache.NewExpiring()
	clusters := func(ctx context.Context, obj client.Object) []reconcile.Request {
		return watch.All(ctx, r.Client, &v1alpha1.StorageClusterList{}, obj.GetNamespace())
	}
	inNamespace := handler.EnqueueRequestsFromMapFunc(clusters)
	// A removal creates its first migrations together.
	migrations := watch.Gathered(watch.Delays{Create: 50 * time.Millisecond}, clusters)
	b := ctrl.NewControllerManagedBy(manager).Named("budget").
		WithOptions(watch.Options(4)).
		For(&v1alpha1.StorageCluster{})
	for _, kind := range kinds.All {
		b = b.Watches(kind.New(), inNamespace)
	}
	return b.
		Watches(&v1alpha1.VolumeMigration{}, migrations, builder.WithPredicates(watch.Updates(bearsOnQueue))).
		Watches(&v1alpha1.StorageNodeSet{}, inNamespace, builder.WithPredicates(watch.AgentUpdateChanges())).
		WatchesRawSource(r.Observer.Source(observer.TheCluster)).
		Complete(r)
}

// Reconcile works the ledger out from cached data. If that would change anything that others rely on for safety, such as a grant, it
// works it out again from the API server and fresh cluster state, and stores only that.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &v1alpha1.StorageCluster{}
	if err := r.Client.Get(ctx, request.NamespacedName, cluster); err != nil || cluster.Status.UUID == "" {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	u, need, err := r.fromCache(ctx, cluster)
	if err == nil && need == ledger.NeedsNodes {
		u, need, err = r.fromNodes(ctx, cluster)
	}
	if err == nil && need == ledger.NeedsFresh {
		u, err = r.fromFresh(ctx, cluster)
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	r.awaitSync(cluster, u.next, u.state)

	writer := status.NewWriter(r.StatusConfig(), cluster, status.Shared)
	if u.recheck > 0 {
		left := time.Until(u.state.ReadAt.Add(u.recheck))
		if left <= 0 {
			left = stillPause
		}
		writer.RequeueAfter(left)
	}
	if len(u.next.Claims) > 0 {
		writer.RequeueAfter(r.Timing.Retry) // A turn lapses by time alone.
	}
	if ledger.Routine(cluster.Status.Budget, u.next, u.in.Finished) && !r.routineDue(cluster) {
		writer.RequeueAfter(routinePause)
	} else if err := store(ctx, writer, cluster, u); err != nil {
		return status.Result(0, client.IgnoreNotFound(err))
	}
	return writer.Finish(ctx, nil)
}

// routineDue allows each cluster one routine write in every pause.
func (r *Reconciler) routineDue(cluster *v1alpha1.StorageCluster) bool {
	_, recent := r.routine.Get(cluster.UID)
	if !recent {
		r.routine.Set(cluster.UID, true, routinePause)
	}
	return !recent
}

// store writes the ledger under the optimistic lock, unless it is unchanged.
func store(ctx context.Context, writer *status.Writer[*v1alpha1.StorageCluster], cluster *v1alpha1.StorageCluster, u update) error {
	last, next := cluster.Status.Budget, u.next
	firstState := next.ReadAt == nil && u.state != nil
	if !firstState && equality.Semantic.DeepEqual(last, next) {
		return nil
	}
	if u.state != nil {
		next.ReadAt = new(metav1.NewMicroTime(u.state.ReadAt))
	}
	cluster.Status.VolumeMoveGeneration += ledger.Moved(last, next, u.state, u.in)
	cluster.Status.Budget = next
	for _, record := range next.Overrides {
		if !slices.ContainsFunc(last.Overrides, func(old v1alpha1.OverrideRecord) bool { return equality.Semantic.DeepEqual(old, record) }) {
			writer.Event(disruption.OverrideEvent(record))
		}
	}
	if err := writer.Save(ctx); err != nil {
		return err
	}
	logDecisions(log.FromContext(ctx), last, next)
	return nil
}

// predates reports whether the state is older than the one that the ledger was last worked out from.
func predates(state *storage.State, budget v1alpha1.Budget) bool {
	return budget.ReadAt != nil && state.ReadAt.Before(budget.ReadAt.Time)
}

// awaitSync has the cluster polled while a node recovers, and quickly if somebody waits for that.
func (r *Reconciler) awaitSync(cluster *v1alpha1.StorageCluster, budget v1alpha1.Budget, state *storage.State) {
	var since time.Time
	for _, charge := range budget.Charges {
		if state == nil {
			break
		}
		if node, ok := state.Node(charge.Node); ok && charge.Resyncing && node.Uptime > 0 {
			if started := state.ReadAt.Add(-node.Uptime); started.After(since) {
				since = started
			}
		}
	}
	// Once a node looks in sync, only time is awaited.
	recovering := slices.ContainsFunc(budget.Charges, func(c v1alpha1.Charge) bool { return c.Resyncing && c.CalmSince == nil })
	queued := slices.ContainsFunc(budget.Claims, func(c v1alpha1.ClaimStatus) bool { return !ledger.Holds(c) })
	waiting := queued || len(cluster.Status.Drains) > 0 || budget.MigrationsPaused != ""
	switch who := string(cluster.UID) + "/budget"; {
	case since.IsZero() && budget.MigrationsPaused == "":
		r.Observer.Release(who)
	case since.IsZero() || recovering && waiting:
		r.Observer.Await(cluster, who, observer.Nodes, since)
	default:
		r.Observer.Watch(cluster, who, since)
	}
}
