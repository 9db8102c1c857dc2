// Package operation runs work that takes several steps and must survive a crash at any point.
//
// A Sequence runs named steps in order, and records each call to the backend before it is sent. Drains use it directly. A Runner adds
// the life cycle that all kinds of operation share: the lock, the deadline, cancellation and undo.
package operation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// overdueRetries is how many fruitless attempts at one call raise Stalled.
const overdueRetries = 10

// StepFunc reads the state that it needs, and makes at most one change. It returns nil once the step is done, and otherwise a
// *status.Error that says what it waits for or why it failed. It must be safe to call any number of times.
type StepFunc func(context.Context) error

// Step is one stage of a sequence. Its name is stored.
type Step struct {
	Name string
	Do   StepFunc
}

// Sequence is the progress of one holder through its steps, during one reconcile. It changes Progress in memory, and saves only to
// record a call. The holder saves the rest.
type Sequence struct {
	disruption.Claimant

	Observer *observer.Observer
	Timing   deps.Timing
	// Save writes the holder's status under an optimistic lock.
	Save func(context.Context) error
}

// NewSequence returns the sequence of the claimant's holder.
func NewSequence(env deps.Env, claimant disruption.Claimant, save func(context.Context) error) *Sequence {
	return &Sequence{Claimant: claimant, Observer: env.Observer, Timing: env.Timing, Save: save}
}

// CheckStep fails if the stored step is none of the given ones, as after a downgrade. Starting over instead could repeat a step, such
// as a restart.
func (s *Sequence) CheckStep(steps []Step) error {
	if s.Progress.Step == "" || s.index(steps) >= 0 {
		return nil
	}
	cause := fmt.Sprintf("the stored step %q is unknown to this version of Ballast, so nothing more was done", s.Progress.Step)
	if len(s.Progress.Disrupted) > 0 {
		cause += fmt.Sprintf("; nodes %s may have been left stopped or suspended, so check them", prose.List(s.Progress.Disrupted))
	}
	return status.Failed("%s", cause)
}

// Advance runs the steps from the stored one on, until one returns an error. It returns nil when the last is done.
func (s *Sequence) Advance(ctx context.Context, steps []Step) error {
	if err := s.CheckStep(steps); err != nil {
		return err
	}
	if s.Progress.Step == "" {
		s.enterFirst(steps)
	}
	logger := log.FromContext(ctx).WithValues("holder", s.Holder.String())
	for i := s.index(steps); ; i++ {
		err := steps[i].Do(log.IntoContext(ctx, logger.WithValues("step", steps[i].Name)))
		if wait, ok := status.AsWait(err); ok {
			return wait.StalledIf(time.Since(s.Progress.StepStartedAt.Time) > s.Timing.Stall)
		}
		if err != nil || i == len(steps)-1 {
			return err
		}
		s.Enter(steps[i+1].Name)
	}
}

// Enter begins a step. A step may call it to go back to an earlier one whose result no longer holds, and must then return a wait.
func (s *Sequence) Enter(step string) {
	s.Progress.Step, s.Progress.StepStartedAt, s.Progress.Call = step, new(Now()), nil
}

// enterFirst begins the first step, but keeps the recorded call, so that an undo knows of a request in flight.
func (s *Sequence) enterFirst(steps []Step) {
	call := s.Progress.Call
	s.Enter(steps[0].Name)
	s.Progress.Call = call
}

func (s *Sequence) index(steps []Step) int {
	return slices.IndexFunc(steps, func(step Step) bool { return step.Name == s.Progress.Step })
}

// Read reads part of the cluster state anew.
func (s *Sequence) Read(ctx context.Context, scope observer.Scope) (*storage.State, error) {
	state, err := s.Observer.Read(ctx, s.Cluster, scope)
	return state, status.Unreadable(err)
}

// Recent returns the nodes as they were read during this step, moments ago at most. That is enough to wait and to see a step's
// effect, but not to send a request.
func (s *Sequence) Recent(ctx context.Context) (*storage.State, error) {
	state, err := s.Observer.Recent(ctx, s.Cluster, s.Progress.StepStartedAt.Time)
	return state, status.Unreadable(err)
}

// Fresh reads all of the cluster state anew.
func (s *Sequence) Fresh(ctx context.Context) (storage.Fresh, error) {
	fresh, err := s.Observer.Fresh(ctx, s.Cluster, observer.Everything)
	return fresh, status.Unreadable(err)
}

// Await has the cluster polled quickly, backing off from the step's start or its latest call.
func (s *Sequence) Await(scope observer.Scope) {
	s.Observer.Await(s.Cluster, string(s.Holder.UID), scope, s.waitingSince())
}

// AwaitNode is Await of one node.
func (s *Sequence) AwaitNode(node string) {
	s.Observer.AwaitNode(s.Cluster, string(s.Holder.UID), node, s.waitingSince())
}

// Watch has the nodes polled once a second, so that a failure is answered before consumers give up.
func (s *Sequence) Watch() { s.Observer.Watch(s.Cluster, string(s.Holder.UID), time.Now()) }

func (s *Sequence) waitingSince() time.Time {
	if call := s.Progress.Call; call != nil {
		return call.SentAt.Time
	}
	return s.Progress.StepStartedAt.Time
}

// Call records and sends the step's request, unless the last attempt is too recent. It never returns nil: the backend's answer proves
// nothing, so the step goes on waiting until it sees the effect.
func (s *Sequence) Call(ctx context.Context, request string, send func(context.Context) error) error {
	if s.Timing.UntilDue(s.Progress.Call) == 0 {
		if err := Send(ctx, s.Timing, request, &s.Progress.Call, s.Save, send); err != nil {
			return err
		}
		if call := s.Progress.Call; call.Refused && call.Refusals == 1 {
			s.Notify(status.Event{Warning: true, Reason: v1alpha1.EventOpsRefused, Message: s.Timing.Describe(call, request)})
		}
	}
	return s.Pending(request)
}

// CallFor is Call for a step that covers several nodes. Going on to another node begins a new call.
func (s *Sequence) CallFor(ctx context.Context, node, request string, send func(context.Context) error) error {
	if s.Progress.CallNode != node {
		s.Progress.Call = nil
	}
	s.Progress.CallNode = node
	return s.Call(ctx, request, send)
}

// Pending is the wait for the effect of the step's call, which must have been sent.
func (s *Sequence) Pending(request string) *status.Error {
	s.Await(observer.Nodes)
	call := s.Progress.Call
	overdue := call.SentAt.Sub(call.FirstSentAt.Time) > overdueRetries*s.Timing.Retry
	return status.Progressing("%s", s.Timing.Describe(call, request)).StalledIf(overdue)
}

// Disrupt records that the holder is about to take a node out of normal service, so that an undo brings it back.
func (s *Sequence) Disrupt(node string) {
	if !slices.Contains(s.Progress.Disrupted, node) {
		s.Progress.Disrupted = append(s.Progress.Disrupted, node)
	}
}

// IfDisrupted skips a step of an undo unless the holder has taken a node out of service.
func (s *Sequence) IfDisrupted(do StepFunc) StepFunc {
	return func(ctx context.Context) error {
		if len(s.Progress.Disrupted) == 0 {
			return nil
		}
		return do(ctx)
	}
}

// settle is the first step of every undo. It waits until the last call has shown its effect or can have none, and keeps the grant
// until then.
func (s *Sequence) settle(context.Context) error {
	if s.Timing.InFlight(s.Progress.Call) {
		return status.Progressing("waiting for the last request to take effect or lapse")
	}
	return nil
}
