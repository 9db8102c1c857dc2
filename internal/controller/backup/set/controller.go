// Package set backs up several PVCs as of one moment. It creates their StorageBackups, and takes the snapshots for them: all at
// once, between the freeze and the thaw of the application. Each backup then uploads its own.
package set

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/freeze"
	"github.com/ballast-storage/ballast/internal/policy/retention"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=backupsets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=backupsets/status,verbs=update

const (
	// workers is generous, since a reconcile lasts as long as its freeze.
	workers = 16
	// gatherRetries is how many retry intervals a set waits for all of its backups to be ready.
	gatherRetries = 30
)

// Backend takes snapshots.
type Backend interface {
	CreateSnapshot(ctx context.Context, cluster, pool, volume, name string) (string, error)
}

// Reconciler serves BackupSets.
type Reconciler struct {
	deps.Env
	Backend Backend
	Exec    freeze.Exec

	// busy holds the namespaces in which a reconcile runs. One at a time keeps a thaw from ending another set's freeze, and one
	// tenant's hooks from occupying all workers.
	busy sync.Map
}

// setScope holds one reconcile of one BackupSet.
type setScope struct {
	deps.Env
	backend Backend
	exec    freeze.Exec
	writer  *status.Writer[*v1alpha1.BackupSet]
	set     *v1alpha1.BackupSet
	status  *v1alpha1.BackupSetStatus
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).Named("backupset").
		WithOptions(watch.Options(workers)).
		For(&v1alpha1.BackupSet{}, builder.WithPredicates(watch.SpecChanges())).
		Watches(&v1alpha1.StorageBackup{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
			if backup, _ := obj.(*v1alpha1.StorageBackup); backup.Spec.SetName != "" {
				return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: backup.Namespace, Name: backup.Spec.SetName}}}
			}
			return nil
		}), watch.OnChangeOf(func(b *v1alpha1.StorageBackup) v1alpha1.BackupPhase { return b.Status.Phase })).
		Complete(r)
}

// Reconcile takes a set one step further.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	if _, taken := r.busy.LoadOrStore(request.Namespace, struct{}{}); taken {
		return reconcile.Result{RequeueAfter: r.Timing.Retry / 10}, nil
	}
	defer r.busy.Delete(request.Namespace)

	set := &v1alpha1.BackupSet{}
	if err := r.Client.Get(ctx, request.NamespacedName, set); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	s := &setScope{
		Env:     r.Env,
		backend: r.Backend,
		exec:    r.Exec,
		writer:  status.NewWriter(r.StatusConfig(), set),
		set:     set,
		status:  &set.Status,
	}
	err := s.recover(status.WithStep(ctx, "thaw"))
	if set.DeletionTimestamp != nil {
		return s.writer.Finalize(ctx, v1alpha1.FinalizerThaw, err)
	}
	if err == nil {
		err = s.advance(ctx)
	}
	if failure, failed := status.AsFailure(err); failed {
		s.finish(v1alpha1.SetFailed, failure.Message)
		err = nil
	} else if err != nil && !s.status.Phase.Final() {
		s.status.Phase, s.status.Message = cmp.Or(s.status.Phase, v1alpha1.SetPending), status.Shorten(err.Error(), status.MaxMessage)
		s.writer.RequeueAfter(r.Timing.Retry)
	}
	return s.writer.Finish(ctx, err)
}

// advance takes the set through its phases. It returns nil once the outcome is in the status.
func (s *setScope) advance(ctx context.Context) error {
	switch s.status.Phase {
	case "", v1alpha1.SetPending:
		if err := s.begin(ctx); err != nil {
			return err
		}
		fallthrough
	case v1alpha1.SetInProgress:
		if err := s.recover(ctx); err != nil {
			return err
		}
		if err := s.follow(ctx); err != nil {
			return err
		}
		fallthrough
	case v1alpha1.SetDone, v1alpha1.SetFailed:
		return s.expireOlder(ctx)
	default:
		return backupchain.UnknownPhase(s.status.Phase)
	}
}

// follow ends the set once all of its backups have ended.
func (s *setScope) follow(ctx context.Context) error {
	var open []string
	for _, member := range s.status.Members {
		backup, err := s.backupOf(ctx, member)
		switch {
		case err != nil:
			return err
		case backup == nil:
			s.noteProblem("StorageBackup %s was deleted", member.Backup)
		case backup.Status.Phase.Open():
			open = append(open, member.PVC)
		case backup.Status.Phase != v1alpha1.BackupDone:
			s.noteProblem("the backup of PVC %s is %s: %s", member.PVC, backup.Status.Phase, backup.Status.Message)
		case backup.Status.Set == nil || !backup.Status.Set.Together:
			s.noteProblem("the snapshot of PVC %s had to be taken again, apart from the others", member.PVC)
		}
	}
	switch {
	case len(open) > 0:
		return status.Progressing("waiting for the backups of %s", prose.List(open))
	case s.status.Problem != "":
		return status.Failed("%s; those of its backups that are Done each restore their own PVC", s.status.Problem)
	case s.status.Caveat != "":
		s.finish(v1alpha1.SetDone, "the backups are done, but not of the whole application: "+s.status.Caveat)
	case s.status.Consistent:
		s.finish(v1alpha1.SetDone, fmt.Sprintf("the snapshots are consistent, and at most %s apart", s.status.Spread.Duration))
	default:
		s.finish(v1alpha1.SetDone, fmt.Sprintf("the snapshots are at most %s apart; without spec.hooks in the policy, "+
			"they need not be consistent with each other", s.status.Spread.Duration))
	}
	return nil
}

// backupOf returns nil if the member's backup does not exist.
func (s *setScope) backupOf(ctx context.Context, member v1alpha1.SetMember) (*v1alpha1.StorageBackup, error) {
	backup := &v1alpha1.StorageBackup{}
	err := s.Client.Get(ctx, client.ObjectKey{Namespace: s.set.Namespace, Name: member.Backup}, backup)
	if err != nil || backup.Spec.SetName != s.set.Name {
		return nil, client.IgnoreNotFound(err)
	}
	return backup, nil
}

// noteProblem keeps the first reason for the set to fail.
func (s *setScope) noteProblem(format string, args ...any) {
	s.status.Problem = cmp.Or(s.status.Problem, status.Shorten(fmt.Sprintf(format, args...), status.MaxMessage/2))
}

func (s *setScope) finish(phase v1alpha1.SetPhase, message string) {
	s.status.Phase, s.status.Message = phase, message
	if phase == v1alpha1.SetDone {
		status.MarkReady(s.set, v1alpha1.ReasonSucceeded, message)
		return
	}
	s.status.Consistent = false
	status.MarkStalled(s.set, v1alpha1.ReasonFailed, message)
	s.writer.Event(status.Event{Warning: true, Reason: v1alpha1.EventSetFailed, Message: message})
}

// expireOlder deletes the policy's scheduled sets but for the last few. Their backups remember all that a restore needs.
func (s *setScope) expireOlder(ctx context.Context) error {
	sets, err := backupchain.SetsOf(ctx, s.Client, s.set.Namespace, s.set.Spec.PolicyName)
	sets = slices.DeleteFunc(sets, func(set v1alpha1.BackupSet) bool { return set.Labels[v1alpha1.LabelScheduled] != "true" })
	for _, set := range sets[min(len(sets), retention.SetAttempts):] {
		if err == nil && set.Status.Phase.Final() && set.DeletionTimestamp == nil {
			err = client.IgnoreNotFound(s.Client.Delete(ctx, set.DeepCopy()))
		}
	}
	return err
}
