package migration

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// migrationScope holds one reconcile of an unfinished migration. A phase that hands over to another returns the new
// phase's first message as a wait. Saving that triggers the next reconcile.
type migrationScope struct {
	deps.Env

	backend  Backend
	image    string
	livePods *volumes.LivePods

	writer  *status.Writer[*v1alpha1.VolumeMigration]
	m       *v1alpha1.VolumeMigration
	cluster *v1alpha1.StorageCluster
	// target is the UUID of the node that the volume migrates to.
	target string
}

// run does the current phase's work, and turns a failure into a rollback. It returns nil once the outcome is in the status.
func (s *migrationScope) run(ctx context.Context) error {
	err := s.runPhase(ctx)
	if failure, failed := status.AsFailure(err); failed {
		err = s.rollBackTo(ctx, v1alpha1.MigrationFailed, failure.Message)
	}
	if deleted := s.m.DeletionTimestamp; status.IsUnreadable(err) && deleted != nil && time.Since(deleted.Time) > s.Timing.Stall {
		return s.finish(v1alpha1.MigrationFailed, "deleted while the backend could not be read, so the outcome is unknown")
	}
	if wait, waiting := status.AsWait(err); waiting {
		err = s.report(wait)
	}
	if err != nil {
		s.writer.RequeueAfter(s.Timing.NextReconcile(s.m.Status.Prepare, s.m.Status.Continue))
	}
	return err
}

// runPhase does the work of the phase that the status shows.
func (s *migrationScope) runPhase(ctx context.Context) error {
	if phase := s.m.Status.Phase; !known(phase) {
		return s.finish(v1alpha1.MigrationFailed, fmt.Sprintf("the stored phase %.63q is unknown to this version of "+
			"Ballast, so nothing more was done; check where the volume is, and make a new VolumeMigration", phase))
	}
	if err := s.resolve(ctx); err != nil || s.m.Status.Phase.Final() {
		return err
	}
	switch st := s.m.Status; {
	case st.Rollback != nil:
		return s.rollBack(ctx)
	case st.Phase == v1alpha1.MigrationValidating:
		return s.validate(ctx)
	case st.Phase == v1alpha1.MigrationRunning:
		return s.follow(ctx)
	}
	return s.submit(ctx)
}

func known(phase v1alpha1.MigrationPhase) bool {
	return phase.Final() || phase == v1alpha1.MigrationPending || phase == v1alpha1.MigrationValidating ||
		phase == v1alpha1.MigrationRunning
}

// report puts a wait into the message and the blockers. It returns the wait, as a stall if the migration has taken too
// long.
func (s *migrationScope) report(wait *status.Error) error {
	st := &s.m.Status
	since := cmp.Or(st.StartedAt, &s.m.CreationTimestamp)
	// Waiting in a queue that advances is not a stall.
	inQueue := st.Phase == v1alpha1.MigrationPending && st.Queued && len(wait.Blockers) == 0 && !wait.Unreadable
	overdue := !inQueue && time.Since(since.Time) > s.Timing.Stall
	if overdue && !meta.IsStatusConditionTrue(st.Conditions, v1alpha1.ConditionStalled) {
		s.warn(v1alpha1.EventMigrationStuck, "not finished after %s: %s", s.Timing.Stall, wait)
	}
	st.Message, st.Blockers = wait.Error(), wait.Blockers
	return wait.StalledIf(overdue)
}

// stopRequested says why the migration should end early, or returns "".
func (s *migrationScope) stopRequested() string {
	switch {
	case s.m.DeletionTimestamp != nil:
		return "the VolumeMigration was deleted"
	case s.m.Spec.Abort:
		return "aborted by spec.abort"
	case s.cluster != nil && operation.IsPlaceholder(s.cluster):
		return "the StorageCluster was deleted"
	}
	return ""
}

// finish puts the outcome into the status. It returns nil, so that a phase can end with it.
func (s *migrationScope) finish(phase v1alpha1.MigrationPhase, message string) error {
	st := &s.m.Status
	s.forgetAttempt()
	st.Phase, st.Message, st.CompletedAt, st.Blockers = phase, message, new(metav1.Now()), nil
	switch phase {
	case v1alpha1.MigrationCompleted:
		status.MarkReady(s.m, v1alpha1.ReasonSucceeded, message)
		s.inform(v1alpha1.EventMigrationCompleted, "%s", message)
	case v1alpha1.MigrationAborted:
		status.MarkStalled(s.m, string(v1alpha1.MigrationAborted), message)
		s.inform(v1alpha1.EventMigrationAborted, "%s", message)
	default:
		st.ErrorMessage = message
		status.MarkStalled(s.m, v1alpha1.ReasonFailed, message)
		s.warn(v1alpha1.EventMigrationFailed, "%s", message)
	}
	return nil
}

// forgetAttempt clears what the status holds about the current attempt.
func (s *migrationScope) forgetAttempt() {
	st := &s.m.Status
	st.Prepare, st.Continue, st.Rollback, st.Queued = nil, nil, nil, false
	st.Connections, st.ValidationJobs = nil, nil
}

// freshState reads the nodes and the volume's subsystem from the backend.
func (s *migrationScope) freshState(ctx context.Context) (*storage.State, error) {
	state, err := s.Observer.ReadVolume(ctx, s.cluster, s.m.Status.VolumeUUID)
	return state, status.Unreadable(err)
}

// getBackendMigration reads the backend's migration. One that vanished with its volume counts as cancelled.
func (s *migrationScope) getBackendMigration(ctx context.Context) (storage.Migration, error) {
	st := s.m.Status
	migration, err := operation.Lookup(ctx, s.Env, s.cluster, func() (storage.Migration, error) {
		return s.backend.Migration(ctx, st.ClusterUUID, st.SubsystemNQN, st.MigrationUUID)
	})
	if simplyblock.IsNotFound(err) {
		return storage.Migration{ID: st.MigrationUUID, State: storage.MigrationCancelled, Error: "the backend no longer knows it"}, nil
	}
	return migration, status.Unreadable(err)
}

// inform queues a Normal event, unless a removal speaks for the migration.
func (s *migrationScope) inform(reason, format string, args ...any) {
	if !s.m.Evacuates() {
		s.writer.Event(status.Event{Reason: reason, Message: fmt.Sprintf(format, args...)})
	}
}

// warn queues a Warning event.
func (s *migrationScope) warn(reason, format string, args ...any) {
	s.writer.Event(status.Event{Warning: true, Reason: reason, Message: fmt.Sprintf(format, args...)})
}
