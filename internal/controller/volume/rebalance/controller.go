// Package rebalance migrates volumes off overloaded nodes, with ordinary VolumeMigrations.
package rebalance

import (
	"context"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/controller/volume/rebalance/load"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storageclusters/status;storageclusters/finalizers,verbs=update
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=volumemigrations,verbs=get;list;watch;create;delete

// Reconciler runs a cycle at each cluster's evaluationInterval, and keeps status.rebalancingMetrics.
type Reconciler struct {
	deps.Env

	Backend load.Backend
	// PrometheusTransport, if set, carries the queries in place of the network.
	PrometheusTransport http.RoundTripper
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	ended := watch.Updates(func(before, after *v1alpha1.VolumeMigration) bool {
		return before.Status.Phase.Final() != after.Status.Phase.Final()
	})
	maintenanceBegan := watch.Updates(func(before, after *v1alpha1.StorageCluster) bool {
		return len(maintenance(before)) == 0 && len(maintenance(after)) > 0
	})
	return ctrl.NewControllerManagedBy(manager).Named("rebalance").
		For(&v1alpha1.StorageCluster{}, builder.WithPredicates(watch.ClusterChanges())).
		Watches(&v1alpha1.StorageCluster{}, &handler.EnqueueRequestForObject{}, builder.WithPredicates(maintenanceBegan)).
		Watches(&v1alpha1.VolumeMigration{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, m client.Object) []reconcile.Request {
			return watch.Requests(ctx, r.Client, &v1alpha1.StorageClusterList{}, m.GetNamespace(), active)
		}), builder.WithPredicates(ended)).
		Complete(r)
}

// active reports whether a cluster rebalances, or has something left over from that.
func active(cluster *v1alpha1.StorageCluster) bool {
	settings, _ := topology.RebalancingOf(cluster.Spec.VolumeAutoPlacement)
	hasWork := settings.Enabled || cluster.Status.RebalancingMetrics != nil
	return cluster.Status.UUID != "" && cluster.DeletionTimestamp == nil && hasWork
}

// pass is one reconcile of one cluster.
type pass struct {
	*Reconciler

	cluster *v1alpha1.StorageCluster
	// status is the cluster's status.rebalancingMetrics.
	status     *v1alpha1.RebalancingMetrics
	settings   topology.Rebalancing
	invalid    topology.Problems
	migrations []v1alpha1.VolumeMigration
	now        time.Time
}

// Reconcile notes the migrations that ended, and runs a cycle if one is due.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &v1alpha1.StorageCluster{}
	err := r.Client.Get(ctx, request.NamespacedName, cluster)
	if apierrors.IsNotFound(err) {
		forgetGauges(request.NamespacedName)
	}
	if err != nil || !active(cluster) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	before := cluster.DeepCopy()
	if cluster.Status.RebalancingMetrics == nil {
		cluster.Status.RebalancingMetrics = &v1alpha1.RebalancingMetrics{}
	}
	p := &pass{Reconciler: r, cluster: cluster, status: cluster.Status.RebalancingMetrics, now: operation.Now().Time}
	p.settings, p.invalid = topology.RebalancingOf(cluster.Spec.VolumeAutoPlacement)
	if err := p.run(ctx, before); err != nil {
		return status.Result(0, err)
	}
	if p.status.Cycle == nil {
		return status.Result(p.settings.Interval, nil)
	}
	return status.Result(max(time.Until(p.status.Cycle.At.Add(p.settings.Interval)), time.Millisecond), nil)
}

func (p *pass) run(ctx context.Context, before *v1alpha1.StorageCluster) error {
	last := p.status.Cycle
	due := p.settings.Enabled &&
		(last == nil || last.ObservedGeneration != p.cluster.Generation || p.now.Sub(last.At.Time) >= p.settings.Interval)
	if err := p.listMigrations(ctx, due); err != nil {
		return err
	}
	ended := p.recordEnded()
	var result verdict
	switch {
	case due:
		result = p.evaluate(ctx)
		p.record(result)
	case !p.settings.Enabled:
		p.switchOff()
	}
	// The optimistic lock fails if maintenance has begun meanwhile, or if the cycle has run already.
	// The update decodes into its argument, hence the copy.
	if err := status.SaveStatus(ctx, p.Client, p.cluster.DeepCopy(), before); err != nil {
		return err
	}
	p.reportEnded(ended)
	if due {
		p.publish(result, last)
	}
	if result.outcome == v1alpha1.CycleMigrating {
		return p.createMigrations(ctx, result)
	}
	return p.deleteObsolete(ctx)
}

// listMigrations lists the namespace's migrations. A cycle reads past the cache, since it must see those of the cycle
// before.
func (p *pass) listMigrations(ctx context.Context, live bool) error {
	var from client.Reader = p.Client
	if live {
		from = p.Live
	}
	var list v1alpha1.VolumeMigrationList
	if err := from.List(ctx, &list, client.InNamespace(p.cluster.Namespace)); err != nil {
		return fmt.Errorf("listing volume migrations: %w", err)
	}
	p.migrations = list.Items
	return nil
}

// switchOff clears the status of a cluster that no longer rebalances. It keeps the cool-downs until they end, and the
// empty status until none of the rebalancer's migrations is left.
func (p *pass) switchOff() {
	forgetGauges(client.ObjectKeyFromObject(p.cluster))
	*p.status = v1alpha1.RebalancingMetrics{RecentMoves: p.status.RecentMoves}
	if len(p.status.RecentMoves) == 0 && len(p.own()) == 0 {
		p.cluster.Status.RebalancingMetrics = nil
	}
}
