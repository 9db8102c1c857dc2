// Package rebalance migrates volumes off overloaded nodes, with ordinary VolumeMigrations.
package rebalance

import (
	"cmp"
	"context"
	"fmt"
	"slices"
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
	"github.com/ballast-storage/ballast/internal/operation/kinds"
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
	PrometheusTransport load.Transport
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
		WithOptions(watch.Options(1)).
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

// clusterScope holds one reconcile of one cluster.
type clusterScope struct {
	deps.Env

	backend    load.Backend
	prometheus load.Transport

	writer  *status.Writer[*v1alpha1.StorageCluster]
	cluster *v1alpha1.StorageCluster
	// status is the next value of the cluster's status.rebalancingMetrics.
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
	s := &clusterScope{Env: r.Env, backend: r.Backend, prometheus: r.PrometheusTransport, cluster: cluster, now: operation.Now().Time}
	s.status = cmp.Or(cluster.Status.RebalancingMetrics.DeepCopy(), &v1alpha1.RebalancingMetrics{})
	s.settings, s.invalid = topology.RebalancingOf(cluster.Spec.VolumeAutoPlacement)
	return s.run(status.WithStep(ctx, "rebalance"))
}

func (s *clusterScope) run(ctx context.Context) (reconcile.Result, error) {
	last, due := s.status.Cycle, s.cycleDue()
	if err := s.listMigrations(ctx, due); err != nil {
		return reconcile.Result{}, err
	}
	ended := s.recordEnded()
	var result verdict
	switch {
	case due:
		result = s.evaluate(ctx)
		s.record(result)
	case !s.settings.Enabled:
		s.switchOff()
	}

	// A report is patched. A cycle that starts migrations takes the optimistic lock, which fails if maintenance has begun meanwhile.
	migrating, mode := result.outcome == v1alpha1.CycleMigrating, status.Patch
	if migrating {
		mode = status.Shared
	}
	s.writer = status.NewWriter(s.StatusConfig(), s.cluster, mode)
	s.cluster.Status.RebalancingMetrics = s.status
	s.reportEnded(ended)
	if err := s.writer.Save(ctx); err != nil {
		return status.Result(0, client.IgnoreNotFound(err))
	}
	if due {
		s.publish(result, last)
	}
	s.writer.RequeueAfter(s.untilNextCycle())
	if migrating {
		return s.writer.Finish(ctx, s.createMigrations(ctx, result))
	}
	return s.writer.Finish(ctx, s.deleteObsolete(ctx))
}

// cycleDue reports whether the interval has passed since the last cycle, or the spec has changed.
func (s *clusterScope) cycleDue() bool {
	if !s.settings.Enabled {
		return false
	}
	last := s.status.Cycle
	return last == nil || last.ObservedGeneration != s.cluster.Generation || s.now.Sub(last.At.Time) >= s.settings.Interval
}

func (s *clusterScope) untilNextCycle() time.Duration {
	if s.status == nil || s.status.Cycle == nil {
		return s.settings.Interval
	}
	return max(time.Until(s.status.Cycle.At.Add(s.settings.Interval)), time.Millisecond)
}

// listMigrations lists the namespace's migrations. A cycle reads past the cache, since it must see those of the cycle
// before.
func (s *clusterScope) listMigrations(ctx context.Context, live bool) error {
	// Other people's finished migrations start cool-downs too. The cache will do for those, since it shows the latest as unfinished.
	var cached v1alpha1.VolumeMigrationList
	if err := s.Client.List(ctx, &cached, client.InNamespace(s.cluster.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing volume migrations: %w", err)
	}
	s.migrations = slices.DeleteFunc(cached.Items, func(m v1alpha1.VolumeMigration) bool {
		return s.owns(&m) && live || !s.owns(&m) && m.Status.CompletedAt != nil && s.expired(endOf(&m))
	})
	if !live {
		return nil
	}
	current, err := kinds.ListMigrations(ctx, s.Live, s.cluster.Namespace, client.HasLabels{v1alpha1.LabelRebalancer})
	s.migrations = slices.Concat(current, slices.DeleteFunc(s.migrations, func(m v1alpha1.VolumeMigration) bool {
		return slices.ContainsFunc(current, func(other v1alpha1.VolumeMigration) bool { return other.UID == m.UID })
	}))
	return err
}

// switchOff clears the status of a cluster that no longer rebalances. It keeps the cool-downs until they end, and the
// empty status until none of the rebalancer's migrations is left.
func (s *clusterScope) switchOff() {
	forgetGauges(client.ObjectKeyFromObject(s.cluster))
	*s.status = v1alpha1.RebalancingMetrics{RecentMoves: s.status.RecentMoves}
	if len(s.status.RecentMoves) == 0 && len(s.own()) == 0 {
		s.status = nil
	}
}
