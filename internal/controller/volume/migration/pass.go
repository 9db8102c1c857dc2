package migration

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// pass is one reconcile of an unfinished migration. A phase that hands over to another returns
// the new phase's first message; saving it brings the next pass.
type pass struct {
	*Reconciler

	m, saved *v1alpha1.VolumeMigration
	cluster  *v1alpha1.StorageCluster
	target   string
	events   []status.Event
	// endedJobs are the validation Jobs of the attempt that has ended in this pass.
	endedJobs []v1alpha1.ValidationJob
}

func (p *pass) run(ctx context.Context) (time.Duration, error) {
	status := &p.m.Status
	if status.Phase == "" {
		status.Phase, status.CreationRevision = v1alpha1.MigrationPending, p.m.ResourceVersion
	}
	wait, err := operation.WaitIfUnreadable(p.progress(ctx))
	if failure, ok := errors.AsType[*operation.FailureError](err); ok {
		wait, err = p.rollBackTo(v1alpha1.MigrationFailed, failure.Cause)
	}
	if err != nil {
		return 0, err
	}
	if deleted := p.m.DeletionTimestamp; wait != nil && wait.Unreadable != nil && deleted != nil && time.Since(deleted.Time) > p.Timing.Stall {
		wait, _ = p.finish(v1alpha1.MigrationFailed, "deleted while the backend could not be read, so the outcome is unknown")
	}
	if wait == nil {
		return 0, p.save(ctx)
	}
	p.report(wait)
	return p.Timing.NextPass(status.Prepare, status.Continue), p.save(ctx)
}

func (p *pass) progress(ctx context.Context) (*operation.Wait, error) {
	if phase := p.m.Status.Phase; !known(phase) {
		return p.finish(v1alpha1.MigrationFailed, fmt.Sprintf("the stored phase %.63q is unknown to this version of "+
			"Ballast, so nothing more was done; check where the volume is, and make a new VolumeMigration", phase))
	}
	if wait, err := p.resolve(ctx); wait != nil || err != nil || p.m.Status.Phase.Final() {
		return wait, err
	}
	switch status := p.m.Status; {
	case status.Rollback != nil:
		return p.rollBack(ctx)
	case status.Phase == v1alpha1.MigrationValidating:
		return p.validate(ctx)
	case status.Phase == v1alpha1.MigrationRunning:
		return p.follow(ctx)
	}
	return p.submit(ctx)
}

func known(phase v1alpha1.MigrationPhase) bool {
	return phase.Final() || phase == v1alpha1.MigrationPending || phase == v1alpha1.MigrationValidating ||
		phase == v1alpha1.MigrationRunning
}

func (p *pass) report(wait *operation.Wait) {
	status := &p.m.Status
	since := cmp.Or(status.StartedAt, &p.m.CreationTimestamp)
	// Waiting in a queue that advances is not a stall.
	inLine := status.Phase == v1alpha1.MigrationPending && status.Queued && len(wait.Blockers) == 0 && wait.Unreadable == nil
	wait.Overdue = !inLine && time.Since(since.Time) > p.Timing.Stall
	if wait.Overdue && !meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionStalled) {
		p.notify(true, v1alpha1.EventMigrationStuck, "not finished after %s: %s", p.Timing.Stall, wait)
	}
	status.Message, status.Blockers = wait.String(), wait.Blockers
	wait.Mark(p.m)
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

func (p *pass) finish(phase v1alpha1.MigrationPhase, message string) (*operation.Wait, error) {
	st := &p.m.Status
	p.forgetAttempt()
	st.Phase, st.Message, st.CompletedAt, st.Blockers = phase, message, new(metav1.Now()), nil
	switch phase {
	case v1alpha1.MigrationCompleted:
		status.MarkReady(p.m, v1alpha1.ReasonSucceeded, message)
		p.notify(false, v1alpha1.EventMigrationCompleted, "%s", message)
	case v1alpha1.MigrationAborted:
		status.MarkStalled(p.m, string(v1alpha1.MigrationAborted), message)
		p.notify(false, v1alpha1.EventMigrationAborted, "%s", message)
	default:
		st.ErrorMessage = message
		status.MarkStalled(p.m, v1alpha1.ReasonFailed, message)
		p.notify(true, v1alpha1.EventMigrationFailed, "%s", message)
	}
	return nil, nil
}

func (p *pass) forgetAttempt() {
	status := &p.m.Status
	status.Prepare, status.Continue, status.Rollback, status.Queued = nil, nil, nil, false
	p.endedJobs = append(p.endedJobs, status.ValidationJobs...)
	status.Connections, status.ValidationJobs = nil, nil
}

// freshState reads the cluster state with its volumes from the backend.
func (p *pass) freshState(ctx context.Context) (*storage.State, error) {
	state, err := p.Observer.Read(ctx, p.cluster, observer.Volumes)
	return state, operation.Unreadable(err)
}

// getBackendMigration reads the backend's migration. One that vanished with its volume counts as cancelled.
func (p *pass) getBackendMigration(ctx context.Context) (storage.Migration, error) {
	status := p.m.Status
	migration, err := operation.Lookup(ctx, p.Env, p.cluster, func() (storage.Migration, error) {
		return p.Backend.Migration(ctx, status.ClusterUUID, status.SubsystemNQN, status.MigrationUUID)
	})
	if simplyblock.IsNotFound(err) {
		return storage.Migration{ID: status.MigrationUUID, State: storage.MigrationCancelled, Error: "the backend no longer knows it"}, nil
	}
	return migration, operation.Unreadable(err)
}

func (p *pass) notify(warning bool, reason, format string, args ...any) {
	p.events = append(p.events, status.Event{Warning: warning, Reason: reason, Message: fmt.Sprintf(format, args...)})
}

// save writes the status, and only then emits the events that tell of it.
func (p *pass) save(ctx context.Context) error {
	if err := status.SaveStatus(ctx, p.Client, p.m, p.saved); err != nil {
		return err
	}
	p.saved = p.m.DeepCopy()
	p.adviseDriverRestart(p.endedJobs)
	for _, event := range p.events {
		p.Events.Emit(event, p.m)
	}
	p.events, p.endedJobs = nil, nil
	return nil
}
