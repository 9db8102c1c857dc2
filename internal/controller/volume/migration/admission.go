package migration

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
)

// running returns the migrations that the cluster's ledger lets use the backend now.
func running(ctx context.Context, cache client.Reader, cluster *v1alpha1.StorageCluster) []v1alpha1.AdmittedMigration {
	limits := ledger.Limits(cluster.Spec.VolumeMigrationSettings)
	return ledger.Running(cluster.Status.Budget.Migrations, limits, func(entry v1alpha1.AdmittedMigration) bool {
		var m v1alpha1.VolumeMigration
		err := cache.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: entry.Name}, &m, client.UnsafeDisableDeepCopy)
		return err == nil && m.UID == entry.UID && m.Status.Phase.Final()
	})
}

// mayStart reports whether the migration may ask the backend to prepare. One that has already asked may go on.
func (s *migrationScope) mayStart(ctx context.Context) bool {
	if !s.m.Status.Queued || !ledger.Admits(s.cluster.Status.Budget, s.m.UID) {
		return false
	}
	return s.m.Status.Prepare != nil ||
		slices.ContainsFunc(running(ctx, s.Client, s.cluster), func(entry v1alpha1.AdmittedMigration) bool { return entry.UID == s.m.UID })
}

// wakeNext wakes the migrations that may start and have not got past preparing.
func (r *Reconciler) wakeNext(ctx context.Context, cluster *v1alpha1.StorageCluster, q queue) {
	for _, entry := range running(ctx, r.Client, cluster) {
		var m v1alpha1.VolumeMigration
		key := client.ObjectKey{Namespace: cluster.Namespace, Name: entry.Name}
		if r.Client.Get(ctx, key, &m, client.UnsafeDisableDeepCopy) == nil && m.Status.MigrationUUID == "" {
			q.Add(reconcile.Request{NamespacedName: key})
		}
	}
}

// onMigrationUpdate moves the line on when a migration ends.
func (r *Reconciler) onMigrationUpdate(ctx context.Context, update event.UpdateEvent, q queue) {
	before, beforeOK := update.ObjectOld.(*v1alpha1.VolumeMigration)
	after, afterOK := update.ObjectNew.(*v1alpha1.VolumeMigration)
	if !beforeOK || !afterOK || before.Status.Phase.Final() || !after.Status.Phase.Final() {
		return
	}
	if cluster, _, _ := findCluster(ctx, r.Client, after.Namespace, after.Status.ClusterUUID); cluster != nil {
		r.wakeNext(ctx, cluster, q)
	}
}

func (r *Reconciler) onClusterUpdate(ctx context.Context, update event.UpdateEvent, q queue) {
	before, beforeOK := update.ObjectOld.(*v1alpha1.StorageCluster)
	after, afterOK := update.ObjectNew.(*v1alpha1.StorageCluster)
	switch {
	case !beforeOK || !afterOK:
	case before.Status.UUID != after.Status.UUID || before.Status.Budget.MigrationsPaused != after.Status.Budget.MigrationsPaused ||
		!equality.Semantic.DeepEqual(before.Spec.VolumeMigrationSettings, after.Spec.VolumeMigrationSettings):
		for _, request := range unfinished(ctx, r.Client, after.Namespace, func(*v1alpha1.VolumeMigration) bool { return true }) {
			q.Add(request)
		}
	case !slices.Equal(before.Status.Budget.Migrations, after.Status.Budget.Migrations):
		r.wakeNext(ctx, after, q)
	}
}
