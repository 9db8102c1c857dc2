// Package backup makes the backups that StorageBackups ask for, and finds those that have no object.
package backup

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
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
	"github.com/ballast-storage/ballast/internal/operation"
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

// pass is one look at one StorageBackup.
type pass struct {
	*Reconciler

	backup, saved *v1alpha1.StorageBackup
	status        *v1alpha1.StorageBackupStatus
	cluster       *v1alpha1.StorageCluster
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
	backup := &v1alpha1.StorageBackup{}
	if err := r.Client.Get(ctx, request.NamespacedName, backup); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	// An old copy could take a snapshot again that has just been cleaned up.
	if backup.Status.Phase.Open() && !queued(backup) {
		backup = &v1alpha1.StorageBackup{}
		if err := r.Live.Get(ctx, request.NamespacedName, backup); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
	}
	if backup.DeletionTimestamp == nil {
		// A settled backup lacks its finalizer after an uninstall.
		if err := status.SetFinalizer(ctx, r.Client, backup, v1alpha1.FinalizerBackup, true); err != nil || settled(backup) {
			return status.Result(0, client.IgnoreNotFound(err))
		}
	}
	p := &pass{Reconciler: r, backup: backup, saved: backup.DeepCopy(), status: &backup.Status}
	step := p.advance
	if backup.DeletionTimestamp != nil {
		step = p.finalize
	}
	wait, err := operation.WaitIfUnreadable(step(ctx))
	if err != nil || wait == nil {
		return status.Result(0, err) // Even a NotFound is retried, since it may be about another object.
	}
	if p.status.Phase == "" {
		p.status.Phase = v1alpha1.BackupPending
	}
	if p.status.Phase.Open() || backup.DeletionTimestamp != nil {
		p.status.Message = wait.String()
	}
	wait.Mark(backup)
	return status.Result(backupchain.PollInterval(r.Timing.Retry, p.status.StartedAt, wait), client.IgnoreNotFound(p.save(ctx)))
}

// settled is false for a finished backup of simplyblock's operator, until Ballast has adopted it.
func settled(backup *v1alpha1.StorageBackup) bool {
	ready := meta.FindStatusCondition(backup.Status.Conditions, v1alpha1.ConditionReady)
	return !backup.Status.Phase.Open() && ready != nil &&
		(ready.Reason == v1alpha1.ReasonSucceeded || ready.Reason == v1alpha1.ReasonFailed) &&
		backup.Status.ObservedGeneration == backup.Generation
}

func (p *pass) save(ctx context.Context) error {
	if err := status.SaveStatus(ctx, p.Client, p.backup, p.saved); err != nil {
		return err
	}
	p.saved = p.backup.DeepCopy()
	return nil
}

// advance returns nil once the outcome has been saved.
func (p *pass) advance(ctx context.Context) (*operation.Wait, error) {
	if phase := p.status.Phase; !phase.Open() && !phase.Unusable() && phase != v1alpha1.BackupDone {
		return backupchain.UnknownPhase(phase), nil
	}
	if wait, err := p.findCluster(ctx); wait != nil || err != nil {
		return wait, err
	}
	if !p.status.Phase.Open() {
		return nil, p.finish(ctx, p.status.Phase, p.status.Message)
	}
	wait, err := operation.WaitIfUnreadable(p.work(ctx))
	// A backup that cannot be read may well be complete.
	if wait != nil && p.pastDeadline() && (wait.Unreadable == nil || p.status.BackupID == "") {
		err = operation.Fail("not done within %s (spec.activeDeadlineSeconds); last seen: %s", p.deadline(), wait)
	}
	if failure, ok := errors.AsType[*operation.FailureError](err); ok {
		return nil, p.finish(ctx, v1alpha1.BackupFailed, failure.Cause)
	}
	return wait, err
}

func (p *pass) work(ctx context.Context) (*operation.Wait, error) {
	steps := []func(context.Context) (*operation.Wait, error){p.resolveVolume, p.start, p.takeSnapshot, p.checkOrder, p.requestBackup}
	if p.status.BackupID != "" {
		steps = nil
	} else if backupchain.Imported(p.backup) || p.backup.Spec.SourceClusterUUID != "" {
		steps = append(steps[:0], p.identifyImport)
	}
	for _, step := range steps {
		if wait, err := step(ctx); wait != nil || err != nil {
			return wait, err
		}
	}
	return p.follow(ctx)
}

func (p *pass) findCluster(ctx context.Context) (wait *operation.Wait, err error) {
	// A cluster of the same name that comes later must not take the backup over.
	if p.cluster, err = backupchain.ClusterByUUID(ctx, p.Client, p.status.ClusterUUID); p.cluster != nil || err != nil {
		return nil, err
	}
	if p.status.ClusterUUID != "" {
		return &operation.Wait{
			Message: "no StorageCluster has the UUID " + p.status.ClusterUUID + "; create it again to adopt the cluster",
			Overdue: true,
		}, nil
	}
	p.cluster, wait, err = backupchain.Cluster(ctx, p.Env, p.backup.Namespace, p.backup.Spec.ClusterName)
	if wait != nil && wait.Overdue {
		return p.clusterOfPV(ctx, wait)
	}
	return wait, err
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
