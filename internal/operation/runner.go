package operation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/status"
)

// Steps maps the names of an action's steps, and of its undo, to their code. The order comes from package kinds, and the runner
// supplies kinds.Settling.
type Steps map[string]StepFunc

// Action is the code behind one spec.action.
type Action struct {
	Steps Steps
	// Check, if set, runs once in each reconcile before any step, unless the action is committed or being undone. Its error counts as a
	// step's would.
	Check StepFunc
	// Succeeded runs when the last step is done, and returns the final message.
	Succeeded func() string
	// Committed, if set, reports whether it is too late to cancel.
	Committed func() bool
}

// Says returns a Succeeded that only gives a message.
func Says(message string) func() string { return func() string { return message } }

// Runner takes an unfinished operation through its life cycle, during one reconcile.
type Runner struct {
	// Sequence has no Cluster before LoadCluster.
	Sequence *Sequence
	// Target is the object that the operation acts on, or nil if there is none. It gets a copy of every event.
	Target kinds.Target

	env    deps.Env
	op     kinds.Operation
	writer *status.Writer[kinds.Operation]
}

func newRunner(env deps.Env, op kinds.Operation) *Runner {
	r := &Runner{env: env, op: op, writer: status.NewWriter(env.StatusConfig(), op)}
	takePlaceInLine(op)
	claimant := env.Claimant(nil, kinds.Holder(op), &op.Ops().Progress)
	claimant.Annotations, claimant.Notify = op.GetAnnotations(), r.Notify
	r.Sequence = NewSequence(env, claimant, r.Save)
	return r
}

// takePlaceInLine records the resource version of a new operation, which orders those of one second. The first write changes it.
func takePlaceInLine(op kinds.Operation) {
	if ops := op.Ops(); ops.Phase == "" {
		ops.Phase, ops.CreationRevision = v1alpha1.OpsPending, op.GetResourceVersion()
	}
}

// Begin marks the operation as running on a cluster. It must hold its lock.
func (r *Runner) Begin(cluster *v1alpha1.StorageCluster) {
	ops := r.op.Ops()
	ops.Phase, ops.ClusterName, ops.ClusterUUID = v1alpha1.OpsRunning, cluster.Name, cluster.Status.UUID
	if ops.StartedAt == nil {
		ops.StartedAt = new(metav1.Now())
	}
}

// LoadCluster gets the cluster of a running operation, or a placeholder if that has been deleted or replaced.
func (r *Runner) LoadCluster(ctx context.Context) error {
	ops, cluster := r.op.Ops(), &v1alpha1.StorageCluster{}
	key := client.ObjectKey{Namespace: r.op.GetNamespace(), Name: ops.ClusterName}
	if err := r.env.Client.Get(ctx, key, cluster); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading the cluster: %w", err)
	}
	if cluster.Status.UUID != ops.ClusterUUID {
		cluster = PlaceholderCluster(key.Namespace, ops.ClusterUUID)
	}
	r.Sequence.Cluster = cluster
	return nil
}

// Run advances the action. If it fails or is cancelled, its undo restores service before the operation ends as Failed.
func (r *Runner) Run(ctx context.Context, action Action) error {
	ops := r.op.Ops()
	steps, undo, err := r.bind(action.Steps)
	if err != nil {
		return err
	}
	if err := r.Sequence.CheckStep(slices.Concat(steps, undo)); err != nil {
		return err
	}
	committed := action.Committed != nil && action.Committed()
	if cause := r.cancellationCause(); cause != "" && ops.Cancellation == nil && !committed {
		r.cancel(cause)
	}
	if ops.Cancellation != nil {
		return r.restore(ctx, undo)
	}
	if action.Check != nil && !committed {
		err = action.Check(ctx)
	}
	if err == nil {
		err = r.Sequence.Advance(ctx, steps)
	}
	if failure, failed := status.AsFailure(err); failed {
		r.cancel(failure.Message)
		return r.restore(ctx, undo)
	}
	if err != nil {
		return err
	}
	if err := r.rememberFulfilled(ctx); err != nil {
		return err
	}
	r.Succeed(v1alpha1.ReasonSucceeded, action.Succeeded())
	return nil
}

// bind puts the action's code into the order that its kind has registered.
func (r *Runner) bind(code Steps) (steps, undo []Step, err error) {
	named := func(names []string) (bound []Step) {
		for _, name := range names {
			do := code[name]
			if name == kinds.Settling {
				do = r.Sequence.settle
			}
			if do == nil {
				err = fmt.Errorf("action %s has no code for its step %s", r.op.Action(), name)
			}
			bound = append(bound, Step{name, do})
		}
		return bound
	}
	action := kinds.Of(r.op).Actions[r.op.Action()]
	if action.Takeover != "" && action.Takeover == r.op.Ops().Step {
		action.Steps = slices.Concat([]string{action.Takeover}, action.Steps)
	}
	steps, undo = named(action.Steps), named(action.Undo)
	return steps, undo, err
}

// restore advances the undo, and fails the operation at its end. It gives up after the stall time, so that a dead worker never makes
// anybody edit a finalizer.
func (r *Runner) restore(ctx context.Context, undo []Step) error {
	cancellation, limit := *r.op.Ops().Cancellation, r.env.Timing.Stall
	if r.Sequence.index(undo) < 0 {
		r.Sequence.enterFirst(undo)
	}
	err := r.Sequence.Advance(ctx, undo)
	if err == nil {
		return status.Failed("%s", cancellation.Cause)
	}
	if failure, failed := status.AsFailure(err); failed {
		return notRestored("%s; %s", cancellation.Cause, failure.Message)
	}
	wait, waiting := status.AsWait(err)
	if !waiting {
		return err
	}
	if time.Since(cancellation.Since.Time) > limit {
		return notRestored("%s; service could not be restored within %s (%s), so check the nodes", cancellation.Cause, limit, wait)
	}
	wait.Message = "restoring service before ending: " + wait.Message
	return wait
}

// notRestored is the failure of an undo.
func notRestored(format string, args ...any) error {
	failure := status.Failed(format, args...)
	failure.Reason = v1alpha1.ReasonNotRestored
	return failure
}

// FailIfCancelled is for an operation that has not begun, and so has nothing to undo.
func (r *Runner) FailIfCancelled() error {
	if cause := r.cancellationCause(); cause != "" {
		return status.Failed("%s", cause)
	}
	return nil
}

// cancellationCause says why the operation must end early, or returns "".
func (r *Runner) cancellationCause() string {
	ops, cluster := r.op.Ops(), r.Sequence.Cluster
	left, limited := r.timeLeft()
	switch {
	case r.op.GetDeletionTimestamp() != nil:
		return "the operation was deleted"
	case limited && left <= 0:
		last := cmp.Or(ops.Message, "not begun")
		return fmt.Sprintf("activeDeadlineSeconds (%d) passed; the last state was: %s", *r.op.DeadlineSeconds(), last)
	case cluster != nil && IsPlaceholder(cluster):
		return fmt.Sprintf("StorageCluster %s was deleted", ops.ClusterName)
	}
	return ""
}

func (r *Runner) timeLeft() (left time.Duration, limited bool) {
	seconds := r.op.DeadlineSeconds()
	if seconds == nil {
		return 0, false
	}
	// The timestamp is rounded down, so one second more makes sure that the whole time is given.
	return time.Until(r.op.GetCreationTimestamp().Add(time.Duration(*seconds+1) * time.Second)), true
}

func (r *Runner) cancel(cause string) {
	ops := r.op.Ops()
	ops.Cancellation = &v1alpha1.Cancellation{Cause: cause, Since: Now()}
	if len(ops.Disrupted) > 0 {
		r.Notify(status.Event{Reason: v1alpha1.EventOpsCancelled, Message: "restoring service, because " + cause})
	}
}

// Succeed ends the operation as Succeeded.
func (r *Runner) Succeed(reason, message string) {
	r.end(v1alpha1.OpsSucceeded, message)
	status.MarkReady(r.op, reason, message)
}

// end also clears the progress, which releases any claim.
func (r *Runner) end(phase v1alpha1.OpsPhase, message string) {
	ops := r.op.Ops()
	ops.Phase, ops.Message, ops.CompletedAt = phase, message, new(metav1.Now())
	ops.Progress, ops.Blockers, ops.Cancellation = v1alpha1.Progress{}, nil, nil
}

// Notify queues an event on the operation and its target, for when the status has been saved.
func (r *Runner) Notify(event status.Event) {
	if r.Target == nil {
		r.writer.Event(event)
		return
	}
	r.writer.Event(event, r.Target)
}

// Save writes the status in mid-reconcile.
func (r *Runner) Save(ctx context.Context) error {
	ops := r.op.Ops()
	ops.Triggered = ops.Call != nil
	return r.writer.Save(ctx)
}
