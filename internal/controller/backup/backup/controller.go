// Package backup makes the backups that StorageBackups ask for, and finds those that have no object.
package backup

import (
	"context"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/backupindex"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagebackups,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagebackups/status,verbs=update;patch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get

// workers is the number of concurrent reconciles. It leaves some free to follow running backups while others queue to
// send their request.
const workers = 12

// Backend takes snapshots and backs them up.
type Backend interface {
	backupchain.PolicyBackend
	backupchain.SourceBackend

	Volume(ctx context.Context, cluster, pool, volume string) (storage.Volume, error)
	SnapshotsOf(ctx context.Context, cluster, pool, volume string) ([]storage.Snapshot, error)
	CreateSnapshot(ctx context.Context, cluster, pool, volume, name string) (string, error)
	DeleteSnapshot(ctx context.Context, cluster, pool, snapshot string) error
	CreateBackup(ctx context.Context, cluster, snapshot string) (string, error)
	Backup(ctx context.Context, cluster, id string) (storage.Backup, error)
	BackupsOf(ctx context.Context, cluster, pool, volume string) ([]storage.Backup, error)
	DeleteBackupsOf(ctx context.Context, cluster, pool, volume string) error
}

// Reconciler serves StorageBackups.
type Reconciler struct {
	deps.Env

	Backend Backend
	Catalog *backupchain.Catalog
	Index   *backupindex.Writer
	// Limit is how many backups a cluster makes at a time.
	Limit int

	turns turns
	gates backupchain.PerCluster[unansweredRequests]
}

// backupScope holds one reconcile of one StorageBackup.
type backupScope struct {
	deps.Env

	backend Backend
	catalog *backupchain.Catalog
	index   *backupindex.Writer
	limit   int
	turns   *turns
	gates   *backupchain.PerCluster[unansweredRequests]

	writer  *status.Writer[*v1alpha1.StorageBackup]
	backup  *v1alpha1.StorageBackup
	status  *v1alpha1.StorageBackupStatus
	cluster *v1alpha1.StorageCluster
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).Named("backup").
		For(&v1alpha1.StorageBackup{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&v1alpha1.StorageBackup{}, handler.Funcs{UpdateFunc: r.onUpdate, DeleteFunc: r.onDelete}).
		Watches(&v1alpha1.BackupChain{}, handler.Funcs{UpdateFunc: r.onCleanUp}).
		Watches(&v1alpha1.BackupSet{}, handler.EnqueueRequestsFromMapFunc(membersOf),
			watch.OnChangeOf(func(set *v1alpha1.BackupSet) bool { return set.Status.Phase.BeforeUpload() })).
		WithOptions(watch.Options(workers)).
		Complete(r)
}

// Reconcile takes a backup one step further.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	backup, err := r.get(ctx, request.NamespacedName)
	if err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	s := &backupScope{
		Env: r.Env, backend: r.Backend, catalog: r.Catalog, index: r.Index, limit: r.Limit, turns: &r.turns, gates: &r.gates,
		writer: status.NewWriter(r.StatusConfig(), backup), backup: backup, status: &backup.Status,
	}
	if backup.DeletionTimestamp != nil {
		ctx = status.WithStep(ctx, "delete")
		return s.writer.Finalize(ctx, v1alpha1.FinalizerBackup, s.report(s.finalize(ctx)))
	}
	// Even a settled backup needs this, since an uninstall removes the finalizer.
	if err := s.writer.SetFinalizer(ctx, v1alpha1.FinalizerBackup, true); err != nil || settled(backup) {
		return status.Result(0, client.IgnoreNotFound(err))
	}
	err = s.advance(ctx)
	if _, waiting := status.AsWait(err); err != nil && !waiting && !s.status.Phase.Open() {
		return status.Result(0, err) // A fault of the operator says nothing about a finished backup, so its status stays.
	}
	return s.writer.Finish(ctx, s.report(err))
}

// get returns the cached backup, or the API server's if it is at work. A stale copy could take a snapshot again that has just been deleted.
func (r *Reconciler) get(ctx context.Context, key client.ObjectKey) (*v1alpha1.StorageBackup, error) {
	var cached, live v1alpha1.StorageBackup
	if err := r.Client.Get(ctx, key, &cached); err != nil || !cached.Status.Phase.Open() || queued(&cached) {
		return &cached, err
	}
	return &live, r.Live.Get(ctx, key, &live)
}

// report puts the reason for an unfinished reconcile into the message, schedules the next one, and returns err.
func (s *backupScope) report(err error) error {
	if err == nil {
		return nil
	}
	if s.status.Phase == "" {
		s.status.Phase = v1alpha1.BackupPending
	}
	if s.status.Phase.Open() || s.backup.DeletionTimestamp != nil {
		s.status.Message = status.Shorten(err.Error(), status.MaxMessage)
	}
	s.writer.RequeueAfter(backupchain.PollInterval(s.Timing.Retry, s.status.StartedAt, err))
	return err
}

// settled reports whether a backup has finished, and its conditions say so for the current spec.
func settled(backup *v1alpha1.StorageBackup) bool {
	reason := status.Ready(backup).Reason
	concluded := reason == v1alpha1.ReasonSucceeded || reason == v1alpha1.ReasonFailed
	return !backup.Status.Phase.Open() && concluded && backup.Status.ObservedGeneration == backup.Generation
}

// advance takes the backup as far as it can go. It returns nil once the outcome is in the status.
func (s *backupScope) advance(ctx context.Context) error {
	if phase := s.status.Phase; !phase.Open() && !phase.Unusable() && !phase.Restorable() {
		return backupchain.UnknownPhase(phase)
	}
	if err := s.findCluster(ctx); err != nil {
		return err
	}
	if !s.status.Phase.Open() {
		return s.finish(ctx, s.status.Phase, s.status.Message)
	}
	err := s.work(ctx)
	// A requested backup that cannot be read may well be complete, so the deadline does not fail it.
	mayBeComplete := status.IsUnreadable(err) && s.status.BackupID != ""
	if wait, waiting := status.AsWait(err); waiting && s.pastDeadline() && !mayBeComplete {
		err = status.Failed("not done within %s (spec.activeDeadlineSeconds); last seen: %s", s.deadline(), wait)
	}
	if failure, failed := status.AsFailure(err); failed {
		return s.finish(ctx, v1alpha1.BackupFailed, failure.Message)
	}
	return err
}

// work gets the backup an ID, if it has none yet, and then follows it.
func (s *backupScope) work(ctx context.Context) error {
	var err error
	switch {
	case s.status.BackupID != "":
	case s.backup.Spec.SourceClusterUUID != "":
		err = status.Stalled(v1alpha1.ReasonProgressing,
			"spec.sourceClusterUUID marks the work of a BackupImport, and none has filled this object in; remove the field to make a backup")
	case backupchain.Imported(s.backup):
		err = s.identifyImport()
	default:
		err = s.create(ctx)
	}
	if err != nil {
		return err
	}
	return s.follow(ctx)
}

// create takes a snapshot and requests its backup. Each stage returns nil at once if the status shows it done.
func (s *backupScope) create(ctx context.Context) error {
	if err := s.resolveVolume(ctx); err != nil {
		return err
	}
	if err := s.start(status.WithStep(ctx, "start")); err != nil {
		return err
	}
	if err := s.awaitSet(ctx); err != nil {
		return err
	}
	if err := s.takeSnapshot(status.WithStep(ctx, "snapshot")); err != nil {
		return err
	}
	if err := s.checkOrder(status.WithStep(ctx, "check-order")); err != nil {
		return err
	}
	return s.requestBackup(status.WithStep(ctx, "back-up"))
}

// findCluster finds the backup's cluster by its UUID once that is known, so that a later cluster of the same name cannot take it over.
func (s *backupScope) findCluster(ctx context.Context) (err error) {
	if s.cluster, err = backupchain.ClusterByUUID(ctx, s.Client, s.status.ClusterUUID); s.cluster != nil || err != nil {
		return err
	}
	if uuid := s.status.ClusterUUID; uuid != "" {
		return status.Stalled(v1alpha1.ReasonProgressing, "no StorageCluster has the UUID %s; create it again to adopt the cluster", uuid)
	}
	s.cluster, err = backupchain.Cluster(ctx, s.Env, s.backup.Namespace, s.backup.Spec.ClusterName)
	if wait, waiting := status.AsWait(err); waiting && wait.Kind == status.KindStalled {
		return s.clusterOfPV(ctx, wait)
	}
	return err
}

func (s *backupScope) deadline() time.Duration {
	if seconds := s.backup.Spec.ActiveDeadlineSeconds; seconds != nil {
		return time.Duration(*seconds) * time.Second
	}
	return backupchain.TransferTimeout
}

func (s *backupScope) pastDeadline() bool {
	return s.status.StartedAt != nil && time.Since(s.status.StartedAt.Time) > s.deadline()
}
