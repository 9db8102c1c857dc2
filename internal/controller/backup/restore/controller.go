// Package restore turns a backup into a new PVC, or into a scratch volume that proves it.
package restore

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=backuprestores,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=backuprestores/status,verbs=update
// +kubebuilder:rbac:groups="",resources=persistentvolumes,verbs=create
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=create;patch

const workers = 4

// Backend fills volumes from backups.
type Backend interface {
	backupchain.PolicyBackend

	Backup(ctx context.Context, cluster, id string) (storage.Backup, error)
	RestoreBackup(ctx context.Context, cluster string, restore simplyblock.Restore) (string, error)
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
}

// pass is one look at one BackupRestore.
type pass struct {
	*Reconciler

	restore, saved *v1alpha1.BackupRestore
	status         *v1alpha1.BackupRestoreStatus
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	waitingFor := func(name func(*v1alpha1.BackupRestore) string) handler.EventHandler {
		return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
			return watch.Requests(ctx, r.Client, &v1alpha1.BackupRestoreList{}, obj.GetNamespace(), func(restore *v1alpha1.BackupRestore) bool {
				return !restore.Status.Phase.Final() && name(restore) == obj.GetName()
			})
		})
	}
	return ctrl.NewControllerManagedBy(manager).Named("restore").
		For(&v1alpha1.BackupRestore{}).
		Watches(&v1alpha1.StorageBackup{}, waitingFor(func(r *v1alpha1.BackupRestore) string { return r.Spec.BackupRef.Name })).
		Watches(&corev1.PersistentVolumeClaim{}, waitingFor(func(r *v1alpha1.BackupRestore) string { return r.Status.PVCName })).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		Complete(r)
}

// Reconcile takes a restore one step further.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	restore := &v1alpha1.BackupRestore{}
	if err := r.Client.Get(ctx, request.NamespacedName, restore); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	// An old copy could ask again for a volume that has just been deleted.
	if !restore.Status.Phase.Final() {
		restore = &v1alpha1.BackupRestore{}
		if err := r.Live.Get(ctx, request.NamespacedName, restore); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
	}
	ended := restore.Status.Phase.Final() || restore.DeletionTimestamp != nil
	if !ended {
		if err := status.SetFinalizer(ctx, r.Client, restore, v1alpha1.FinalizerRestore, true); err != nil {
			return status.Result(0, client.IgnoreNotFound(err))
		}
	}
	p := &pass{Reconciler: r, restore: restore, saved: restore.DeepCopy(), status: &restore.Status}
	step := p.advance
	if ended {
		step = p.finalize
	}
	wait, err := operation.WaitIfUnreadable(step(ctx))
	if failure, ok := errors.AsType[*operation.FailureError](err); ok {
		err = p.finish(ctx, v1alpha1.RestoreFailed, failure.Cause)
	}
	if err != nil || wait == nil {
		return status.Result(0, err) // Even a NotFound is retried, since it may be about another object.
	}
	if !p.status.Phase.Final() {
		if p.status.Phase == "" {
			p.status.Phase = v1alpha1.RestorePending
		}
		wait.Overdue = wait.Overdue ||
			(len(wait.Blockers) > 0 && p.status.StartedAt != nil && time.Since(p.status.StartedAt.Time) > r.Timing.Stall)
		p.status.Message = wait.String()
		wait.Mark(restore)
	}
	return status.Result(backupchain.PollInterval(r.Timing.Retry, p.status.StartedAt, wait), client.IgnoreNotFound(p.save(ctx)))
}

func (p *pass) save(ctx context.Context) error {
	if err := status.SaveStatus(ctx, p.Client, p.restore, p.saved); err != nil {
		return err
	}
	p.saved = p.restore.DeepCopy()
	return nil
}

func (p *pass) advance(ctx context.Context) (*operation.Wait, error) {
	if p.status.Phase == "" || p.status.Phase == v1alpha1.RestorePending {
		if wait, err := p.prepare(ctx); wait != nil || err != nil || p.status.Phase.Final() {
			return wait, err
		}
	}
	if p.status.Phase == v1alpha1.RestoreInProgress {
		if wait, err := p.fill(ctx); wait != nil || err != nil {
			return wait, err
		}
		if p.restore.Spec.Test {
			return nil, p.finishTest(ctx)
		}
		if err := p.enter(ctx, v1alpha1.RestorePVCBinding, "making the PVC"); err != nil {
			return nil, err
		}
	}
	if p.status.Phase != v1alpha1.RestorePVCBinding {
		return backupchain.UnknownPhase(p.status.Phase), nil
	}
	return p.bind(ctx)
}

func (p *pass) enter(ctx context.Context, phase v1alpha1.RestorePhase, message string) error {
	p.status.Phase, p.status.Message = phase, message
	status.MarkWaiting(p.restore, v1alpha1.ReasonProgressing, message)
	return p.save(ctx)
}

func (p *pass) finish(ctx context.Context, phase v1alpha1.RestorePhase, message string) error {
	p.status.Phase, p.status.Message, p.status.CompletedAt = phase, message, backupchain.Now()
	event := p.mark()
	if err := p.save(ctx); err != nil {
		return err
	}
	p.Events.Emit(event, p.restore)
	return nil
}

// mark sets the conditions of a restore that has ended.
func (p *pass) mark() status.Event {
	if p.status.Phase == v1alpha1.RestoreFailed {
		status.MarkStalled(p.restore, v1alpha1.ReasonFailed, p.status.Message)
		return status.Event{Warning: true, Reason: v1alpha1.EventRestoreFailed, Message: p.status.Message}
	}
	status.MarkReady(p.restore, v1alpha1.ReasonSucceeded, p.status.Message)
	return status.Event{Reason: v1alpha1.EventRestoreCompleted, Message: p.status.Message}
}

// finalize deletes the volume of an ended or deleted restore, unless a PV has taken it over, and then removes the
// finalizer.
func (p *pass) finalize(ctx context.Context) (*operation.Wait, error) {
	if controllerutil.ContainsFinalizer(p.restore, v1alpha1.FinalizerRestore) {
		if wait, err := p.deleteUnusedVolume(ctx); wait != nil || err != nil {
			return wait, err
		}
		return nil, status.SetFinalizer(ctx, p.Client, p.saved, v1alpha1.FinalizerRestore, false)
	}
	if p.status.Phase.Final() {
		p.mark()
	}
	return nil, p.save(ctx)
}
