// Package restore turns a backup into a new PVC, or into a scratch volume that proves it.
package restore

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/backupindex"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=backuprestores,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=backuprestores/status,verbs=update
// +kubebuilder:rbac:groups="",resources=persistentvolumes,verbs=create
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=create;patch;delete
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=backuppolicies,verbs=create

const workers = 4

// Backend fills volumes from backups.
type Backend interface {
	backupchain.PolicyBackend

	Backup(ctx context.Context, cluster, id string) (storage.Backup, error)
	RestoreBackup(ctx context.Context, cluster string, restore simplyblock.Restore) (string, error)
	ImportBackups(ctx context.Context, cluster string, backups []storage.Backup) error
	SwitchBackupSource(ctx context.Context, cluster, source string) error
	SetVolumeQoS(ctx context.Context, cluster, pool, volume string, qos storage.QoS) error
	Tasks(ctx context.Context, cluster string) ([]storage.Task, error)
	Volume(ctx context.Context, cluster, pool, volume string) (storage.Volume, error)
	Volumes(ctx context.Context, cluster, pool string) ([]storage.Volume, error)
	Paths(ctx context.Context, cluster string, volume storage.Volume) ([]storage.Path, error)
	GrowVolume(ctx context.Context, cluster, pool, volume string, size int64) error
	DeleteVolume(ctx context.Context, cluster, pool, volume string) error
}

// Reconciler serves BackupRestores.
type Reconciler struct {
	deps.Env

	Backend Backend
	Catalog *backupchain.Catalog
	Store   backupindex.Store
}

// restoreScope holds one reconcile of one BackupRestore.
type restoreScope struct {
	deps.Env

	backend Backend
	catalog *backupchain.Catalog
	store   backupindex.Store

	writer  *status.Writer[*v1alpha1.BackupRestore]
	restore *v1alpha1.BackupRestore
	status  *v1alpha1.BackupRestoreStatus
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	unfinished := func(concerns func(*v1alpha1.BackupRestore, client.Object) bool) handler.EventHandler {
		return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
			return watch.Requests(ctx, r.Client, &v1alpha1.BackupRestoreList{}, "", func(restore *v1alpha1.BackupRestore) bool {
				return !restore.Status.Phase.Final() && concerns(restore, obj)
			})
		})
	}
	return ctrl.NewControllerManagedBy(manager).Named("restore").
		For(&v1alpha1.BackupRestore{}).
		Watches(&v1alpha1.StorageBackup{}, unfinished(func(restore *v1alpha1.BackupRestore, backup client.Object) bool {
			return restore.Namespace == backup.GetNamespace() && restore.Spec.BackupRef.Name == backup.GetName()
		})).
		Watches(&corev1.PersistentVolumeClaim{}, unfinished(func(restore *v1alpha1.BackupRestore, pvc client.Object) bool {
			return manifest.RestoredPVCKey(restore) == client.ObjectKeyFromObject(pvc)
		})).
		Watches(&v1alpha1.StorageCluster{}, unfinished(func(*v1alpha1.BackupRestore, client.Object) bool { return true }),
			watch.OnChangeOf(func(cluster *v1alpha1.StorageCluster) *v1alpha1.BackupSource { return cluster.Status.BackupSource })).
		WithOptions(watch.Options(workers)).
		Complete(r)
}

// Reconcile takes a restore one step further.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	restore, err := r.get(ctx, request.NamespacedName)
	if err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	s := &restoreScope{
		Env: r.Env, backend: r.Backend, catalog: r.Catalog, store: r.Store,
		writer: status.NewWriter(r.StatusConfig(), restore), restore: restore, status: &restore.Status,
	}
	switch {
	case restore.Status.Phase.Final():
		return s.cleanUp(status.WithStep(ctx, "clean-up"))
	case restore.DeletionTimestamp != nil:
		ctx = status.WithStep(ctx, "delete")
		return s.writer.Finalize(ctx, v1alpha1.FinalizerRestore, s.report(s.undo(ctx)))
	}
	if err := s.writer.SetFinalizer(ctx, v1alpha1.FinalizerRestore, true); err != nil {
		return status.Result(0, client.IgnoreNotFound(err))
	}
	begun := cmp.Or(restore.Status.Phase, v1alpha1.RestorePending) != v1alpha1.RestorePending
	if err = operation.FailIfRestored(restore); err == nil || begun {
		err = s.advance(ctx)
	}
	if failure, failed := status.AsFailure(err); failed {
		s.finish(v1alpha1.RestoreFailed, failure.Message)
		err = nil
	}
	return s.writer.Finish(ctx, s.report(err))
}

// get returns the cached restore if it has ended, and else the API server's. A stale copy could ask again for a volume that has just been
// deleted.
func (r *Reconciler) get(ctx context.Context, key client.ObjectKey) (*v1alpha1.BackupRestore, error) {
	var cached, live v1alpha1.BackupRestore
	if err := r.Client.Get(ctx, key, &cached); err != nil || cached.Status.Phase.Final() {
		return &cached, err
	}
	return &live, r.Live.Get(ctx, key, &live)
}

// report puts the reason for an unfinished reconcile into the message, schedules the next one, and returns err. A restore that is blocked
// after the stall time is stalled.
func (s *restoreScope) report(err error) error {
	if err == nil {
		return nil
	}
	if s.status.Phase == "" {
		s.status.Phase = v1alpha1.RestorePending
	}
	if wait, waiting := status.AsWait(err); waiting && len(wait.Blockers) > 0 && s.status.StartedAt != nil {
		err = wait.StalledIf(time.Since(s.status.StartedAt.Time) > s.Timing.Stall)
	}
	s.status.Message = status.Shorten(err.Error(), status.MaxMessage)
	s.writer.RequeueAfter(backupchain.PollInterval(s.Timing.Retry, s.status.StartedAt, err))
	return err
}

// advance takes the restore through its phases. It returns nil once the outcome is in the status.
func (s *restoreScope) advance(ctx context.Context) error {
	if s.status.Phase == "" || s.status.Phase == v1alpha1.RestorePending {
		if err := s.prepare(status.WithStep(ctx, "prepare")); err != nil || s.status.Phase.Final() {
			return err
		}
	}
	if s.status.Phase == v1alpha1.RestoreInProgress {
		if err := s.reserve(status.WithStep(ctx, "reserve")); err != nil {
			return err
		}
		if err := s.fill(status.WithStep(ctx, "copy")); err != nil {
			return err
		}
		if s.restore.Spec.Test {
			return s.finishTest(ctx)
		}
		if err := s.enter(ctx, v1alpha1.RestorePVCBinding, "making the PVC"); err != nil {
			return err
		}
	}
	if s.status.Phase != v1alpha1.RestorePVCBinding {
		return backupchain.UnknownPhase(s.status.Phase)
	}
	return s.bind(status.WithStep(ctx, "bind"))
}

func (s *restoreScope) enter(ctx context.Context, phase v1alpha1.RestorePhase, message string) error {
	s.status.Phase, s.status.Message = phase, message
	status.MarkWaiting(s.restore, v1alpha1.ReasonProgressing, message)
	return s.writer.Save(ctx)
}

// finish puts the outcome into the status.
func (s *restoreScope) finish(phase v1alpha1.RestorePhase, message string) {
	s.status.Phase, s.status.Message, s.status.CompletedAt = phase, message, backupchain.Now()
	markOutcome(s.restore)
	if phase == v1alpha1.RestoreFailed {
		s.writer.Event(status.Event{Warning: true, Reason: v1alpha1.EventRestoreFailed, Message: message})
	} else {
		s.writer.Event(status.Event{Reason: v1alpha1.EventRestoreCompleted, Message: message})
	}
}

// markOutcome sets the conditions of a restore that has ended.
func markOutcome(restore *v1alpha1.BackupRestore) {
	if restore.Status.Phase == v1alpha1.RestoreFailed {
		status.MarkStalled(restore, v1alpha1.ReasonFailed, restore.Status.Message)
	} else {
		status.MarkReady(restore, v1alpha1.ReasonSucceeded, restore.Status.Message)
	}
}

// cleanUp deletes the unused volume and PVC of a restore that has ended, and then removes the finalizer. The outcome stays in the
// status meanwhile.
func (s *restoreScope) cleanUp(ctx context.Context) (reconcile.Result, error) {
	if !controllerutil.ContainsFinalizer(s.restore, v1alpha1.FinalizerRestore) {
		markOutcome(s.restore) // This covers a new generation, and a restore that simplyblock's operator finished.
		return s.writer.Finish(ctx, nil)
	}
	err := s.undo(ctx)
	if _, waiting := status.AsWait(err); waiting {
		s.writer.RequeueAfter(s.Timing.Retry)
		return s.writer.Finish(ctx, nil)
	}
	if err != nil {
		return status.Result(0, err)
	}
	return s.writer.Finalize(ctx, v1alpha1.FinalizerRestore, nil)
}
