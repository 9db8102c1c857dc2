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
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// pass is one reconcile of an unfinished migration. A phase that hands over to another returns the new phase's first message as a wait.
// Saving that triggers the next reconcile.
type pass struct {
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
func (p *pass) run(ctx context.Context) error {
	err := p.runPhase(ctx)
	if failure, failed := status.AsFailure(err); failed {
		err = p.rollBackTo(ctx, v1alpha1.MigrationFailed, failure.Message)
	}
	if deleted := p.m.DeletionTimestamp; status.IsUnreadable(err) && deleted != nil && time.Since(deleted.Time) > p.Timing.Stall {
		return p.finish(v1alpha1.MigrationFailed, "deleted while the backend could not be read, so the outcome is unknown")
	}
	if wait, waiting := status.AsWait(err); waiting {
		p.report(wait)
	}
	if err != nil {
		p.writer.RequeueAfter(p.Timing.NextPass(p.m.Status.Prepare, p.m.Status.Continue))
	}
	return err
}

func (p *pass) runPhase(ctx context.Context) error {
	if phase := p.m.Status.Phase; !known(phase) {
		return p.finish(v1alpha1.MigrationFailed, fmt.Sprintf("the stored phase %.63q is unknown to this version of "+
			"Ballast, so nothing more was done; check where the volume is, and make a new VolumeMigration", phase))
	}
	if err := p.resolve(ctx); err != nil || p.m.Status.Phase.Final() {
		return err
	}
	switch st := p.m.Status; {
	case st.Rollback != nil:
		return p.rollBack(ctx)
	case st.Phase == v1alpha1.MigrationValidating:
		return p.validate(ctx)
	case st.Phase == v1alpha1.MigrationRunning:
		return p.follow(ctx)
	}
	return p.submit(ctx)
}

func known(phase v1alpha1.MigrationPhase) bool {
	return phase.Final() || phase == v1alpha1.MigrationPending || phase == v1alpha1.MigrationValidating ||
		phase == v1alpha1.MigrationRunning
}

// report puts a wait into the message and the blockers, and turns it into a stall if the migration has taken too long.
func (p *pass) report(wait *status.Error) {
	st := &p.m.Status
	since := cmp.Or(st.StartedAt, &p.m.CreationTimestamp)
	// Waiting in a queue that advances is not a stall.
	inQueue := st.Phase == v1alpha1.MigrationPending && st.Queued && len(wait.Blockers) == 0 && !wait.Unreadable
	overdue := !inQueue && time.Since(since.Time) > p.Timing.Stall
	if overdue && !meta.IsStatusConditionTrue(st.Conditions, v1alpha1.ConditionStalled) {
		p.warn(v1alpha1.EventMigrationStuck, "not finished after %s: %s", p.Timing.Stall, wait)
	}
	wait.StalledIf(overdue)
	st.Message, st.Blockers = wait.Error(), wait.Blockers
}

// stopRequested says why the migration should end early, or returns "".
func (p *pass) stopRequested() string {
	switch {
	case p.m.DeletionTimestamp != nil:
		return "the VolumeMigration was deleted"
	case p.m.Spec.Abort:
		return "aborted by spec.abort"
	case p.cluster != nil && operation.IsStandIn(p.cluster):
		return "the StorageCluster was deleted"
	}
	return ""
}

// finish puts the outcome into the status. It returns nil, so that a phase can end with it.
func (p *pass) finish(phase v1alpha1.MigrationPhase, message string) error {
	st := &p.m.Status
	p.forgetAttempt()
	st.Phase, st.Message, st.CompletedAt, st.Blockers = phase, message, new(metav1.Now()), nil
	switch phase {
	case v1alpha1.MigrationCompleted:
		status.MarkReady(p.m, v1alpha1.ReasonSucceeded, message)
		p.inform(v1alpha1.EventMigrationCompleted, "%s", message)
	case v1alpha1.MigrationAborted:
		status.MarkStalled(p.m, string(v1alpha1.MigrationAborted), message)
		p.inform(v1alpha1.EventMigrationAborted, "%s", message)
	default:
		st.ErrorMessage = message
		status.MarkStalled(p.m, v1alpha1.ReasonFailed, message)
		p.warn(v1alpha1.EventMigrationFailed, "%s", message)
	}
	return nil
}

// forgetAttempt clears what the status holds about the current attempt.
func (p *pass) forgetAttempt() {
	st := &p.m.Status
	st.Prepare, st.Continue, st.Rollback, st.Queued = nil, nil, nil, false
	st.Connections, st.ValidationJobs = nil, nil
}

// freshState reads the cluster state with its volumes from the backend.
func (p *pass) freshState(ctx context.Context) (*storage.State, error) {
	state, err := p.Observer.Read(ctx, p.cluster, observer.Volumes)
	return state, status.Unreadable(err)
}

// getBackendMigration reads the backend's migration. One that vanished with its volume counts as cancelled.
func (p *pass) getBackendMigration(ctx context.Context) (storage.Migration, error) {
	st := p.m.Status
	migration, err := operation.Lookup(ctx, p.Env, p.cluster, func() (storage.Migration, error) {
		return p.backend.Migration(ctx, st.ClusterUUID, st.SubsystemNQN, st.MigrationUUID)
	})
	if simplyblock.IsNotFound(err) {
		return storage.Migration{ID: st.MigrationUUID, State: storage.MigrationCancelled, Error: "the backend no longer knows it"}, nil
	}
	return migration, status.Unreadable(err)
}

// inform queues a Normal event.
func (p *pass) inform(reason, format string, args ...any) {
	p.writer.Event(status.Event{Reason: reason, Message: fmt.Sprintf(format, args...)})
}

// warn queues a Warning event.
func (p *pass) warn(reason, format string, args ...any) {
	p.writer.Event(status.Event{Warning: true, Reason: reason, Message: fmt.Sprintf(format, args...)})
}
