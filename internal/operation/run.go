package operation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// overdueRetries is how many fruitless attempts at one call raise Stalled.
const overdueRetries = 10

// Wait says what a step is waiting for.
type Wait struct {
	Message string
	// Blockers are what stands in the way, each with its remedy.
	Blockers []string
	// Overdue is set when the wait has outlasted what is normal for it.
	Overdue bool
	// Unreadable is set when the backend could not be read.
	Unreadable error
}

// Waiting returns a wait for something that is under way.
func Waiting(format string, args ...any) *Wait {
	return &Wait{Message: fmt.Sprintf(format, args...)}
}

// Blocked returns a wait for blockers to clear.
func Blocked(message string, blockers ...string) *Wait {
	return &Wait{Message: message, Blockers: blockers}
}

func (w *Wait) String() string {
	if len(w.Blockers) == 0 {
		return w.Message
	}
	return status.Shorten(w.Message+": "+strings.Join(w.Blockers, " | "), status.MaxMessage)
}

// Mark sets the object's conditions from the wait.
func (w *Wait) Mark(obj status.Object) {
	reason := v1alpha1.ReasonProgressing
	switch {
	case w.Unreadable != nil:
		reason = v1alpha1.ReasonBackendUnavailable
	case len(w.Blockers) > 0:
		reason = v1alpha1.ReasonBlocked
	}
	if w.Overdue {
		status.MarkStalled(obj, reason, w.String())
	} else {
		status.MarkWaiting(obj, reason, w.String())
	}
}

// FailureError ends an operation that can never succeed.
type FailureError struct{ Cause string }

func (e *FailureError) Error() string { return e.Cause }

// Fail returns a FailureError.
func Fail(format string, args ...any) error {
	return &FailureError{Cause: fmt.Sprintf(format, args...)}
}

type unreadableError struct{ error }

// Unreadable marks the error, if any, as a failed reading of the backend.
func Unreadable(err error) error {
	if err == nil {
		return nil
	}
	return unreadableError{err}
}

// WaitIfUnreadable turns a failed reading into a wait, and leaves all else as it is.
func WaitIfUnreadable(wait *Wait, err error) (*Wait, error) {
	if failed, ok := errors.AsType[unreadableError](err); ok {
		return &Wait{Message: "waiting until the backend can be read: " + failed.Error(), Unreadable: failed}, nil
	}
	return wait, err
}

// Step is one stage of an operation. Do looks at the world, makes at most one move, and returns
// what it waits for, or nil once the step holds. It must be safe to call any number of times.
type Step struct {
	Name string
	Do   func(context.Context) (*Wait, error)
}

// Run is one pass over an operation. It changes Progress in memory; the caller saves it afterwards.
type Run struct {
	deps.Env

	Cluster  *v1alpha1.StorageCluster
	Holder   v1alpha1.Holder
	Progress *v1alpha1.Progress
	// Worker is set for a drain.
	Worker string
	// Annotations are those that may hold an override: the operation's, or a drained worker's.
	Annotations map[string]string
	// Save writes the holder's status under an optimistic lock.
	Save func(context.Context) error
	// Notify queues an event for when the status has been saved.
	Notify func(status.Event)
}

// HasStep reports whether one of the steps has the name.
func HasStep(steps []Step, name string) bool {
	return slices.ContainsFunc(steps, func(s Step) bool { return s.Name == name })
}

// UnknownStep is the failure for stored progress that this build cannot continue. Starting over
// could repeat a step, such as a restart.
func UnknownStep(progress v1alpha1.Progress) error {
	cause := fmt.Sprintf("the stored step %q is unknown to this version of Ballast, so nothing more was done", progress.Step)
	if len(progress.Disrupted) > 0 {
		cause += fmt.Sprintf("; nodes %s may have been left stopped or suspended, so check them", prose.List(progress.Disrupted))
	}
	return Fail("%s", cause)
}

// enterFirst begins the steps, and keeps the call: that is how an undo learns of a request in flight.
func (r *Run) enterFirst(steps []Step) {
	call := r.Progress.Call
	r.Enter(steps[0].Name)
	r.Progress.Call = call
}

// Advance resumes the steps where Progress stands, and returns nil when the last one holds.
func (r *Run) Advance(ctx context.Context, steps []Step) (*Wait, error) {
	if r.Progress.Step == "" {
		r.enterFirst(steps)
	}
	if !HasStep(steps, r.Progress.Step) {
		return nil, UnknownStep(*r.Progress)
	}
	current := func() int { return slices.IndexFunc(steps, func(s Step) bool { return s.Name == r.Progress.Step }) }
	for {
		i := current()
		wait, err := WaitIfUnreadable(steps[i].Do(ctx))
		switch {
		case err != nil:
			return nil, err
		case wait != nil:
			wait.Overdue = wait.Overdue || time.Since(r.Progress.StepStartedAt.Time) > r.Timing.Stall
			return wait, nil
		case i == len(steps)-1:
			return nil, nil
		}
		r.Enter(steps[i+1].Name)
	}
}

// Enter begins a step. A step that finds an earlier one undone enters that, and returns a wait.
func (r *Run) Enter(step string) {
	r.Progress.Step, r.Progress.StepStartedAt, r.Progress.Call = step, new(Now()), nil
}

// Read takes a fresh reading of the cluster.
func (r *Run) Read(ctx context.Context, scope observer.Scope) (*storage.State, error) {
	state, err := r.Observer.Read(ctx, r.Cluster, scope)
	return state, Unreadable(err)
}

// Await has the cluster polled briskly, counting from the step's start or its latest call.
func (r *Run) Await(scope observer.Scope) {
	since := r.Progress.StepStartedAt.Time
	if call := r.Progress.Call; call != nil {
		since = call.SentAt.Time
	}
	r.Observer.Await(r.Cluster, string(r.Holder.UID), scope, since)
}

// Call sends the step's request, unless the last attempt is too recent, and says how it stands.
func (r *Run) Call(ctx context.Context, request string, send func(context.Context) error) (*Wait, error) {
	if r.Timing.UntilDue(r.Progress.Call) == 0 {
		if err := Send(ctx, request, &r.Progress.Call, r.Save, send); err != nil {
			return nil, err
		}
		if call := r.Progress.Call; call.Refused && call.Refusals == 1 {
			r.Notify(status.Event{Warning: true, Reason: v1alpha1.EventOpsRefused, Message: r.Timing.Describe(call, request)})
		}
	}
	return r.Pending(request), nil
}

// Pending describes the step's call, which must have been sent.
func (r *Run) Pending(request string) *Wait {
	r.Await(observer.Nodes)
	call := r.Progress.Call
	return &Wait{Message: r.Timing.Describe(call, request), Overdue: call.SentAt.Sub(call.FirstSentAt.Time) > overdueRetries*r.Timing.Retry}
}

// Disrupt records that the operation is about to take a node out of normal service.
func (r *Run) Disrupt(node string) {
	if !slices.Contains(r.Progress.Disrupted, node) {
		r.Progress.Disrupted = append(r.Progress.Disrupted, node)
	}
}
