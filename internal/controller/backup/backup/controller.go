// Package backup makes the backups that StorageBackups ask for, and finds those that have no object.
package backup

import (
	"context"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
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
	// Limit is how many backups a cluster makes at a time.
	Limit int

	turns turns
	gates backupchain.PerCluster[unansweredRequests]
}

// pass is one reconcile of one StorageBackup.
type pass struct {
	deps.Env

	backend Backend
	catalog *backupchain.Catalog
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
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		Complete(r)
}

// Reconcile takes a backup one step further.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	backup, err := r.get(ctx, request.NamespacedName)
	if err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	p := &pass{
		Env: r.Env, backend: r.Backend, catalog: r.Catalog, limit: r.Limit, turns: &r.turns, gates: &r.gates,
		writer: status.NewWriter(r.StatusConfig(), backup), backup: backup, status: &backup.Status,
	}
	if backup.DeletionTimestamp != nil {
		ctx = status.WithStep(ctx, "delete")
		return p.writer.Finalize(ctx, v1alpha1.FinalizerBackup, p.report(p.finalize(ctx)))
	}
	// Even a settled backup needs this, since an uninstall removes the finalizer.
	if err := p.writer.SetFinalizer(ctx, v1alpha1.FinalizerBackup, true); err != nil || settled(backup) {
		return status.Result(0, client.IgnoreNotFound(err))
	}
	err = p.advance(ctx)
	if _, waiting := status.AsWait(err); err != nil && !waiting && !p.status.Phase.Open() {
		return status.Result(0, err) // A fault of the operator says nothing about a finished backup, so its status stays.
	}
	return p.writer.Finish(ctx, p.report(err))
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
func (p *pass) report(err error) error {
	if err == nil {
		return nil
	}
	if p.status.Phase == "" {
		p.status.Phase = v1alpha1.BackupPending
	}
	if p.status.Phase.Open() || p.backup.DeletionTimestamp != nil {
		p.status.Message = status.Shorten(err.Error(), status.MaxMessage)
	}
	p.writer.RequeueAfter(backupchain.PollInterval(p.Timing.Retry, p.status.StartedAt, err))
	return err
}

// settled reports whether a backup has finished, and its conditions say so for the current spec.
func settled(backup *v1alpha1.StorageBackup) bool {
	reason := status.Ready(backup).Reason
	concluded := reason == v1alpha1.ReasonSucceeded || reason == v1alpha1.ReasonFailed
	return !backup.Status.Phase.Open() && concluded && backup.Status.ObservedGeneration == backup.Generation
}

// advance takes the backup as far as it can go. It returns nil once the outcome is in the status.
func (p *pass) advance(ctx context.Context) error {
	if phase := p.status.Phase; !phase.Open() && !phase.Unusable() && phase != v1alpha1.BackupDone {
		return backupchain.UnknownPhase(phase)
	}
	if err := p.findCluster(ctx); err != nil {
		return err
	}
	if !p.status.Phase.Open() {
		return p.finish(ctx, p.status.Phase, p.status.Message)
	}
	err := p.work(ctx)
	// A requested backup that cannot be read may well be complete, so the deadline does not fail it.
	mayBeComplete := status.IsUnreadable(err) && p.status.BackupID != ""
	if wait, waiting := status.AsWait(err); waiting && p.pastDeadline() && !mayBeComplete {
		err = status.Failed("not done within %s (spec.activeDeadlineSeconds); last seen: %s", p.deadline(), wait)
	}
	if failure, failed := status.AsFailure(err); failed {
		return p.finish(ctx, v1alpha1.BackupFailed, failure.Message)
	}
	return err
}

// work gets the backup an ID, if it has none yet, and then follows it.
func (p *pass) work(ctx context.Context) error {
	var err error
	switch {
	case p.status.BackupID != "":
	case isInheritedImport(p.backup):
		err = refuseInheritedImport()
	case backupchain.Imported(p.backup):
		err = p.identifyImport()
	default:
		err = p.create(ctx)
	}
	if err != nil {
		return err
	}
	return p.follow(ctx)
}

// create takes a snapshot and requests its backup. Each stage returns nil at once if the status shows it done.
func (p *pass) create(ctx context.Context) error {
	if err := p.resolveVolume(ctx); err != nil {
		return err
	}
	if err := p.start(status.WithStep(ctx, "start")); err != nil {
		return err
	}
	if err := p.takeSnapshot(status.WithStep(ctx, "snapshot")); err != nil {
		return err
	}
	if err := p.checkOrder(status.WithStep(ctx, "check-order")); err != nil {
		return err
	}
	return p.requestBackup(status.WithStep(ctx, "back-up"))
}

// findCluster finds the backup's cluster by its UUID once that is known, so that a later cluster of the same name cannot take it over.
func (p *pass) findCluster(ctx context.Context) (err error) {
	if p.cluster, err = backupchain.ClusterByUUID(ctx, p.Client, p.status.ClusterUUID); p.cluster != nil || err != nil {
		return err
	}
	if uuid := p.status.ClusterUUID; uuid != "" {
		return status.Stalled(v1alpha1.ReasonProgressing, "no StorageCluster has the UUID %s; create it again to adopt the cluster", uuid)
	}
	p.cluster, err = backupchain.Cluster(ctx, p.Env, p.backup.Namespace, p.backup.Spec.ClusterName)
	if wait, waiting := status.AsWait(err); waiting && wait.Kind == status.KindStalled {
		return p.clusterOfPV(ctx, wait)
	}
	return err
}

func (p *pass) deadline() time.Duration {
	if seconds := p.backup.Spec.ActiveDeadlineSeconds; seconds != nil {
		return time.Duration(*seconds) * time.Second
	}
	return backupchain.TransferTimeout
}

func (p *pass) pastDeadline() bool {
	return p.status.StartedAt != nil && time.Since(p.status.StartedAt.Time) > p.deadline()
}
