package nodeops

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation"
)

// pass is one reconcile of an unfinished operation.
type pass struct {
	*Reconciler

	op, saved *v1alpha1.StorageNodeOps
	// node is nil when the StorageNode does not exist.
	node   *v1alpha1.StorageNode
	steps  *operation.Run
	events []operation.Event
}

// action is what an operation does, and what it does instead once it is cancelled.
type action struct {
	steps, undo []operation.Step
	success     string
}

func (p *pass) run(ctx context.Context) (time.Duration, error) {
	wait, err := p.progress(ctx)
	if failure, ok := errors.AsType[*operation.FailureError](err); ok {
		p.fail(failure.Cause)
	} else if err != nil {
		return 0, err
	}
	if wait != nil {
		p.op.Status.Message, p.op.Status.Blockers = wait.String(), wait.Blockers
		wait.Mark(p.op)
	}
	if err := p.save(ctx); err != nil || wait == nil {
		return 0, err
	}
	next := p.Timing.NextPass(p.op.Status.Call)
	if left, ok := p.timeLeft(); ok && left > 0 {
		next = min(next, left)
	}
	return next, nil
}

func (p *pass) progress(ctx context.Context) (*operation.Wait, error) {
	if err := p.findNode(ctx); err != nil {
		return nil, err
	}
	if p.op.Status.Phase != v1alpha1.OpsRunning || p.op.Status.NodeUUID == "" {
		if wait, err := p.begin(ctx); wait != nil || err != nil || p.op.Status.Phase.Final() {
			return wait, err
		}
	}
	if err := p.prepareSteps(ctx); err != nil {
		return nil, err
	}
	action := p.action()
	if cause := p.cancelled(); cause != "" && p.op.Status.Cancellation == nil && !p.committed() {
		p.cancel(cause)
	}
	if p.op.Status.Cancellation == nil {
		wait, err := p.steps.Advance(ctx, action.steps)
		failure, failed := errors.AsType[*operation.FailureError](err)
		switch {
		case failed:
			p.cancel(failure.Cause)
		case wait != nil || err != nil:
			return wait, err
		default:
			return nil, p.succeed(ctx, action.success)
		}
	}
	return p.restore(ctx, action.undo)
}

// restore undoes a cancelled operation, and then fails it. It gives up after the stall time, so
// that a dead worker never makes anybody edit a finalizer.
func (p *pass) restore(ctx context.Context, undo []operation.Step) (*operation.Wait, error) {
	cancellation := p.op.Status.Cancellation
	wait, err := p.steps.Advance(ctx, undo)
	failure, failed := errors.AsType[*operation.FailureError](err)
	switch {
	case failed:
		return nil, operation.Fail("%s; %s", cancellation.Cause, failure.Cause)
	case err != nil:
		return nil, err
	case wait == nil:
		return nil, operation.Fail("%s", cancellation.Cause)
	case time.Since(cancellation.Since.Time) > p.Timing.Stall:
		return nil, operation.Fail("%s; service could not be restored within %s (%s), so check the node", cancellation.Cause, p.Timing.Stall, wait)
	}
	wait.Message = "restoring service before ending: " + wait.Message
	return wait, nil
}

func (p *pass) prepareSteps(ctx context.Context) error {
	status := &p.op.Status
	cluster := &v1alpha1.StorageCluster{}
	if err := p.Client.Get(ctx, client.ObjectKey{Namespace: p.op.Namespace, Name: status.ClusterName}, cluster); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading the cluster: %w", err)
	}
	if cluster.Status.UUID != status.ClusterUUID {
		cluster = operation.StandIn(p.op.Namespace, status.ClusterUUID)
	}
	p.steps = &operation.Run{
		Env: p.Env, Cluster: cluster, Progress: &status.Progress, Save: p.save, Notify: p.notify, Annotations: p.op.Annotations,
		Holder: v1alpha1.Holder{Kind: "StorageNodeOps", Name: p.op.Name, UID: p.op.UID},
	}
	return nil
}

// cancelled says why the operation must end early, or returns "".
func (p *pass) cancelled() string {
	left, limited := p.timeLeft()
	switch {
	case p.op.DeletionTimestamp != nil:
		return "the operation was deleted"
	case limited && left <= 0 && p.op.Status.Message != "":
		return fmt.Sprintf("activeDeadlineSeconds (%d) passed while %s", *p.op.Spec.ActiveDeadlineSeconds, p.op.Status.Message)
	case p.steps != nil && operation.IsStandIn(p.steps.Cluster):
		return fmt.Sprintf("StorageCluster %s was deleted", p.op.Status.ClusterName)
	}
	return ""
}

func (p *pass) timeLeft() (time.Duration, bool) {
	seconds := p.op.Spec.ActiveDeadlineSeconds
	if seconds == nil {
		return 0, false
	}
	return time.Until(p.op.CreationTimestamp.Add(time.Duration(*seconds) * time.Second)), true
}

func (p *pass) cancel(cause string) {
	p.op.Status.Cancellation = &v1alpha1.Cancellation{Cause: cause, Since: operation.Now()}
	if len(p.op.Status.Disrupted) > 0 {
		p.notify(operation.Event{Reason: v1alpha1.EventOpsCancelled, Message: "restoring service, because " + cause})
	}
}

func (p *pass) succeed(ctx context.Context, message string) error {
	if err := p.rememberFulfilled(ctx); err != nil {
		return err
	}
	if p.op.Spec.Action == v1alpha1.ActionRemove {
		p.notify(operation.Event{Reason: v1alpha1.EventNodeRemoved, Message: message})
	}
	p.finish(v1alpha1.OpsSucceeded, message)
	operation.MarkReady(p.op, v1alpha1.ReasonSucceeded, message)
	return nil
}

func (p *pass) fail(cause string) {
	p.finish(v1alpha1.OpsFailed, cause)
	operation.MarkStalled(p.op, v1alpha1.ReasonFailed, cause)
	p.notify(operation.Event{Warning: true, Reason: v1alpha1.EventOpsFailed, Message: cause})
}

func (p *pass) finish(phase v1alpha1.OpsPhase, message string) {
	status := &p.op.Status
	status.Phase, status.Message, status.CompletedAt = phase, message, new(metav1.Now())
	status.Progress, status.Blockers, status.Cancellation = v1alpha1.Progress{}, nil, nil
}

func (p *pass) notify(event operation.Event) { p.events = append(p.events, event) }

// save writes the status, and only then emits the events that tell of it.
func (p *pass) save(ctx context.Context) error {
	p.op.Status.Triggered = p.op.Status.Call != nil
	operation.MarkIneffective(p.op, ineffective(p.op.Spec))
	if err := operation.SaveStatus(ctx, p.Client, p.op, p.saved); err != nil {
		return err
	}
	p.saved = p.op.DeepCopy()
	objects := []runtime.Object{p.op}
	if p.node != nil {
		objects = append(objects, p.node)
	}
	for _, event := range p.events {
		p.Events.Emit(event, objects...)
	}
	p.events = nil
	return nil
}
