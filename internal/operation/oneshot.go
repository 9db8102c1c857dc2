package operation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/status"
)

// Request is a resource that asks for something to be done once.
type Request interface {
	status.Object
	Ops() *v1alpha1.OpsStatus
	DeadlineSeconds() *int64
}

// Action is what a request does, and what it does instead once it is cancelled or fails.
type Action struct {
	Steps, Undo []Step
	// Committed means that it is too late to cancel.
	Committed bool
	// Succeed runs when the last step holds, and returns the final message.
	Succeed func(context.Context) (string, error)
}

// UnknownAction is the failure for an action that a later version's CRD has let in.
func UnknownAction(action string) error {
	return Fail("spec.action: %q is unknown to this version of Ballast, so nothing was done; "+
		"upgrade the operator, then create the request again", action)
}

// OneShot is one pass over an unfinished request: the life cycle that all its kinds share.
type OneShot struct {
	// Steps is set by Prepare.
	Steps *Run
	// Subject, if set, gets a copy of every event.
	Subject runtime.Object

	env     deps.Env
	request Request
	saved   client.Object
	events  []status.Event
}

// NewOneShot begins a pass. ineffective names the spec's fields that the action does not use.
func NewOneShot(env deps.Env, request Request, ineffective []string) *OneShot {
	o := &OneShot{env: env, request: request}
	o.remember()
	if ops := request.Ops(); ops.Phase == "" {
		ops.Phase, ops.CreationRevision = v1alpha1.OpsPending, request.GetResourceVersion()
	}
	status.MarkIneffective(request, ineffective)
	return o
}

// Conclude saves the outcome of the pass, and returns when the next is due.
func (o *OneShot) Conclude(ctx context.Context, wait *Wait, err error) (time.Duration, error) {
	ops := o.request.Ops()
	if failure, ok := errors.AsType[*FailureError](err); ok {
		o.finish(v1alpha1.OpsFailed, failure.Cause)
		status.MarkStalled(o.request, v1alpha1.ReasonFailed, failure.Cause)
		o.Notify(status.Event{Warning: true, Reason: v1alpha1.EventOpsFailed, Message: failure.Cause})
	} else if err != nil {
		return 0, err
	}
	if wait != nil {
		wait.Overdue = wait.Overdue || ops.Phase == v1alpha1.OpsPending && time.Since(o.request.GetCreationTimestamp().Time) > o.env.Timing.Stall
		ops.Message, ops.Blockers = wait.String(), wait.Blockers
		wait.Mark(o.request)
	}
	if err := o.Save(ctx); err != nil || wait == nil {
		return 0, err
	}
	next := o.env.Timing.NextPass(ops.Call)
	if left, ok := o.timeLeft(); ok && left > 0 {
		next = min(next, left)
	}
	return next, nil
}

// Hold adds the finalizer, before a lock is taken. That reloads the request, so it is saved first.
func (o *OneShot) Hold(ctx context.Context, finalizer string) error {
	status.MarkWaiting(o.request, v1alpha1.ReasonProgressing, "starting")
	if err := o.Save(ctx); err != nil {
		return err
	}
	defer o.remember()
	return status.SetFinalizer(ctx, o.env.Client, o.request, finalizer, true)
}

// Begin marks the request as running on a cluster.
func (o *OneShot) Begin(cluster *v1alpha1.StorageCluster) {
	ops := o.request.Ops()
	ops.Phase, ops.ClusterName, ops.ClusterUUID = v1alpha1.OpsRunning, cluster.Name, cluster.Status.UUID
	if ops.StartedAt == nil {
		ops.StartedAt = new(metav1.Now())
	}
}

// Prepare sets Steps up for a running request of the given kind.
func (o *OneShot) Prepare(ctx context.Context, kind string) error {
	ops := o.request.Ops()
	cluster := &v1alpha1.StorageCluster{}
	key := client.ObjectKey{Namespace: o.request.GetNamespace(), Name: ops.ClusterName}
	if err := o.env.Client.Get(ctx, key, cluster); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading the cluster: %w", err)
	}
	if cluster.Status.UUID != ops.ClusterUUID {
		cluster = StandIn(key.Namespace, ops.ClusterUUID)
	}
	o.Steps = &Run{
		Env: o.env, Cluster: cluster, Progress: &ops.Progress, Save: o.Save, Notify: o.Notify, Annotations: o.request.GetAnnotations(),
		Holder: v1alpha1.Holder{Kind: kind, Name: o.request.GetName(), UID: o.request.GetUID()},
	}
	return nil
}

// Carry moves the action on. Whatever ends it early, service is restored before it fails.
func (o *OneShot) Carry(ctx context.Context, action Action) (*Wait, error) {
	ops := o.request.Ops()
	if ops.Step != "" && !HasStep(action.Steps, ops.Step) && !HasStep(action.Undo, ops.Step) {
		return nil, UnknownStep(ops.Progress)
	}
	if cause := o.Cancelled(); cause != "" && ops.Cancellation == nil && !action.Committed {
		o.cancel(cause)
	}
	if ops.Cancellation == nil {
		wait, err := o.Steps.Advance(ctx, action.Steps)
		failure, failed := errors.AsType[*FailureError](err)
		switch {
		case failed:
			o.cancel(failure.Cause)
		case wait != nil || err != nil:
			return wait, err
		default:
			message, err := action.Succeed(ctx)
			if err == nil {
				o.Succeed(v1alpha1.ReasonSucceeded, message)
			}
			return nil, err
		}
	}
	return o.restore(ctx, action.Undo)
}

// restore gives up after the stall time, so that a dead worker never makes anybody edit a finalizer.
func (o *OneShot) restore(ctx context.Context, undo []Step) (*Wait, error) {
	cancellation, limit := *o.request.Ops().Cancellation, o.env.Timing.Stall
	if !HasStep(undo, o.request.Ops().Step) {
		o.Steps.enterFirst(undo)
	}
	wait, err := o.Steps.Advance(ctx, undo)
	failure, failed := errors.AsType[*FailureError](err)
	switch {
	case failed:
		return nil, Fail("%s; %s", cancellation.Cause, failure.Cause)
	case err != nil:
		return nil, err
	case wait == nil:
		return nil, Fail("%s", cancellation.Cause)
	case time.Since(cancellation.Since.Time) > limit:
		return nil, Fail("%s; service could not be restored within %s (%s), so check the nodes", cancellation.Cause, limit, wait)
	}
	wait.Message = "restoring service before ending: " + wait.Message
	return wait, nil
}

// Cancelled says why the request must end early, or returns "".
func (o *OneShot) Cancelled() string {
	ops := o.request.Ops()
	left, limited := o.timeLeft()
	switch {
	case o.request.GetDeletionTimestamp() != nil:
		return "the operation was deleted"
	case limited && left <= 0:
		return fmt.Sprintf(
			"activeDeadlineSeconds (%d) passed; the last state was: %s",
			*o.request.DeadlineSeconds(),
			cmp.Or(ops.Message, "not begun"),
		)
	case o.Steps != nil && IsStandIn(o.Steps.Cluster):
		return fmt.Sprintf("StorageCluster %s was deleted", ops.ClusterName)
	}
	return ""
}

func (o *OneShot) timeLeft() (time.Duration, bool) {
	seconds := o.request.DeadlineSeconds()
	if seconds == nil {
		return 0, false
	}
	// The timestamp is rounded down, so one second more makes sure that the whole time is given.
	return time.Until(o.request.GetCreationTimestamp().Add(time.Duration(*seconds+1) * time.Second)), true
}

func (o *OneShot) cancel(cause string) {
	ops := o.request.Ops()
	ops.Cancellation = &v1alpha1.Cancellation{Cause: cause, Since: Now()}
	if len(ops.Disrupted) > 0 {
		o.Notify(status.Event{Reason: v1alpha1.EventOpsCancelled, Message: "restoring service, because " + cause})
	}
}

// SkipFulfilled ends a request that a GitOps tool has created again after it was carried out.
func (o *OneShot) SkipFulfilled(history []v1alpha1.FulfilledRequest, action string) bool {
	earlier, ok := Fulfilled(history, o.request, action)
	if ok {
		message := fmt.Sprintf("not repeated: this request comes from Git and was carried out at %s; give it a new name to run it again",
			earlier.CompletedAt.UTC().Format(time.RFC3339))
		o.Succeed(v1alpha1.EventOpsAlreadyDone, message)
		o.Notify(status.Event{Reason: v1alpha1.EventOpsAlreadyDone, Message: message})
	}
	return ok
}

// Succeed ends the request well.
func (o *OneShot) Succeed(reason, message string) {
	o.finish(v1alpha1.OpsSucceeded, message)
	status.MarkReady(o.request, reason, message)
}

func (o *OneShot) finish(phase v1alpha1.OpsPhase, message string) {
	ops := o.request.Ops()
	ops.Phase, ops.Message, ops.CompletedAt = phase, message, new(metav1.Now())
	ops.Progress, ops.Blockers, ops.Cancellation = v1alpha1.Progress{}, nil, nil
}

// Notify queues an event for when the status has been saved.
func (o *OneShot) Notify(event status.Event) { o.events = append(o.events, event) }

// Save writes the status, and only then emits the events that tell of it.
func (o *OneShot) Save(ctx context.Context) error {
	ops := o.request.Ops()
	ops.Triggered = ops.Call != nil
	if err := status.SaveStatus(ctx, o.env.Client, o.request, o.saved); err != nil {
		return err
	}
	o.remember()
	for _, event := range o.events {
		if o.env.Events.Emit(event, o.request); o.Subject != nil {
			o.env.Events.Emit(event, o.Subject)
		}
	}
	o.events = nil
	return nil
}

func (o *OneShot) remember() { o.saved, _ = o.request.DeepCopyObject().(client.Object) }

// Finished stops the polling on behalf of a finished request.
func Finished(e deps.Env, request Request) {
	e.Observer.Release(string(request.GetUID()))
	e.Observer.Forget(client.ObjectKeyFromObject(StandIn(request.GetNamespace(), request.Ops().ClusterUUID)))
}
