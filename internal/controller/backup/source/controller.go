// Package source lends a cluster's nodes to the restores of another cluster's backups, and takes them back. The nodes use one bucket
// at a time, so the cluster's own backups, restores and merges must all have ended first, and wait meanwhile.
package source

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/status"
)

// Backend turns a cluster to a bucket.
type Backend interface {
	backupchain.PolicyBackend
	backupchain.Lister
	SwitchBackupSource(ctx context.Context, cluster, source string) error
}

// Reconciler writes StorageCluster.status.backupSource.
type Reconciler struct {
	deps.Env
	Backend Backend
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).Named("backup-source").
		WithOptions(watch.Options(1)).
		For(&v1alpha1.StorageCluster{}, builder.WithPredicates(watch.ClusterIdentified())).
		Watches(&v1alpha1.BackupRestore{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
			restore, _ := obj.(*v1alpha1.BackupRestore)
			return watch.Requests(ctx, r.Client, &v1alpha1.StorageClusterList{}, "", func(c *v1alpha1.StorageCluster) bool {
				concerned := c.Status.BackupSource != nil || backupchain.ForeignSource(&restore.Status) != ""
				return concerned && c.Status.UUID == restore.Status.ClusterUUID
			})
		}), watch.OnChangeOf(func(restore *v1alpha1.BackupRestore) v1alpha1.RestorePhase { return restore.Status.Phase })).
		Complete(r)
}

// Reconcile takes a cluster one step towards the bucket that its restores need.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &v1alpha1.StorageCluster{}
	if err := r.Client.Get(ctx, request.NamespacedName, cluster); err != nil || cluster.Status.UUID == "" {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	writer := status.NewWriter(r.StatusConfig(), cluster, status.Shared)
	err := r.advance(status.WithStep(ctx, "switch-source"), writer, cluster)
	if source := cluster.Status.BackupSource; source != nil {
		writer.RequeueAfter(r.Timing.Retry)
		if source.Message = ""; err != nil {
			source.Message = status.Shorten(err.Error(), status.MaxMessage)
		}
	}
	return writer.Finish(ctx, err)
}

// advance saves each phase before it looks at what others do, who in turn save their intent before they look at the phase.
func (r *Reconciler) advance(ctx context.Context, writer *status.Writer[*v1alpha1.StorageCluster], cluster *v1alpha1.StorageCluster) error {
	for {
		source := cluster.Status.BackupSource
		reader := r.Live
		if source == nil {
			reader = r.Client
		}
		restores, err := copying(ctx, reader, cluster)
		if err != nil {
			return err
		}
		next, err := r.next(ctx, cluster, restores)
		if err != nil || reflect.DeepEqual(next, source) {
			return err
		}
		cluster.Status.BackupSource = next
		if err := writer.Save(ctx); err != nil {
			cluster.Status.BackupSource = source
			return err
		}
	}
}

// next does the work of the present phase, and returns what follows it.
func (r *Reconciler) next(ctx context.Context, cluster *v1alpha1.StorageCluster, restores bySource) (*v1alpha1.BackupSource, error) {
	source := cluster.Status.BackupSource
	if source == nil {
		for _, uuid := range slices.Sorted(maps.Keys(restores)) {
			if uuid != "" {
				return &v1alpha1.BackupSource{ClusterUUID: uuid, Phase: v1alpha1.SourceClosing}, nil
			}
		}
		return nil, nil
	}
	in := func(phase v1alpha1.SourcePhase) *v1alpha1.BackupSource {
		return &v1alpha1.BackupSource{ClusterUUID: source.ClusterUUID, Phase: phase}
	}
	switch wanted := len(restores[source.ClusterUUID]) > 0; {
	case source.Phase == v1alpha1.SourceClosing && !wanted:
		return nil, nil
	case source.Phase == v1alpha1.SourceClosing:
		return in(v1alpha1.SourceOpen), r.awaitOwnWork(ctx, cluster, restores[""])
	case wanted:
		return in(v1alpha1.SourceOpen), nil // Each restore turns the nodes itself, since one that has restarted has forgotten.
	case source.Phase == v1alpha1.SourceOpen:
		return in(v1alpha1.SourceReturning), nil
	}
	return nil, r.turnBack(ctx, cluster)
}

// bySource holds restores by the UUID of the other cluster whose bucket they read, or by "".
type bySource map[string][]v1alpha1.BackupRestore

// copying returns the cluster's restores that read from S3, or are about to.
func copying(ctx context.Context, reader client.Reader, cluster *v1alpha1.StorageCluster) (bySource, error) {
	var list v1alpha1.BackupRestoreList
	if err := reader.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing the restores: %w", err)
	}
	restores := bySource{}
	for _, restore := range list.Items {
		if s := &restore.Status; s.ClusterUUID == cluster.Status.UUID && s.Phase == v1alpha1.RestoreInProgress {
			restores[backupchain.ForeignSource(s)] = append(restores[backupchain.ForeignSource(s)], restore)
		}
	}
	return restores, nil
}
