package drain

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

const (
	stepStopping = "Stopping"
	stepReleased = "Released"
	stepStarting = "Starting"
)

// drain is one worker's drain during a pass. It works on a copy of its entry, since saving
// reloads the list that the entry is in.
type drain struct {
	v1alpha1.WorkerDrain

	pass      *pass
	worker    topology.Worker
	requested bool
	steps     *operation.Run
}

func (p *pass) newDrain(entry v1alpha1.WorkerDrain) *drain {
	d := &drain{WorkerDrain: *entry.DeepCopy(), pass: p}
	if i := slices.IndexFunc(p.workers, func(w topology.Worker) bool { return w.Name == entry.Worker }); i >= 0 {
		d.worker = p.workers[i]
	}
	d.requested = disruption.Requested(d.worker.Node, p.Timing.DrainLapse)
	d.steps = &operation.Run{
		Env:      p.Env,
		Cluster:  p.cluster,
		Holder:   disruption.DrainHolder(entry.Worker),
		Worker:   entry.Worker,
		Progress: &d.Progress,
		Notify:   d.notify,
		Save: func(ctx context.Context) error {
			d.store()
			return p.save(ctx)
		},
	}
	if node := d.worker.Node; node != nil {
		d.steps.Annotations = node.Annotations
	}
	return d
}

func (d *drain) store() {
	switch {
	case d.Step == stepReleased:
		d.Phase = v1alpha1.DrainDraining
	case d.Step != stepStopping && d.Step != "":
		d.Phase = v1alpha1.DrainRestartCalled
	case len(d.Disrupted) > 0:
		d.Phase = v1alpha1.DrainShutdownCalled
	default:
		d.Phase = v1alpha1.DrainDetected
	}
	*disruption.DrainOf(d.pass.cluster, d.Worker) = *d.DeepCopy()
}

// advance moves the drain on, and reports whether it is over.
func (d *drain) advance(ctx context.Context) (bool, error) {
	if len(d.worker.Nodes) == 0 {
		return d.pass.state != nil, nil // Its nodes have been removed or relocated.
	}
	d.Vanished = d.worker.Node == nil
	d.Cordoned = !d.Vanished && disruption.Cordoned(d.worker.Node)
	d.Disrupted = slices.DeleteFunc(d.Disrupted, func(id string) bool { return !slices.Contains(d.worker.Nodes, id) })
	if !d.requested && len(d.Disrupted) == 0 && d.Step != stepReleased {
		if d.Phase == v1alpha1.DrainDetected {
			d.say(false, v1alpha1.EventDrainAbandoned, "nobody asks for %s any more; its storage was not touched", d.Worker)
		}
		return true, nil
	}
	steps := []operation.Step{
		{Name: stepStopping, Do: d.stop},
		{Name: stepReleased, Do: d.awaitReturn},
		{Name: stepStarting, Do: d.start},
		{Name: "Suspending", Do: d.suspendAgain},
		{Name: "Resyncing", Do: d.awaitSync},
	}
	if d.Step != "" && !operation.HasStep(steps, d.Step) {
		return d.holdUnknown(), nil
	}
	// A worker that is asked for anew while it recovers must not wait for itself.
	if d.Phase == v1alpha1.DrainRestartCalled && d.requested && !d.pass.Timing.InFlight(d.Call) {
		d.again()
	}
	wait, err := d.steps.Advance(ctx, steps)
	if failure, ok := errors.AsType[*operation.FailureError](err); ok {
		wait, err = operation.Waiting("%s", failure.Cause), nil // The next reading drops that node.
	}
	switch {
	case err != nil:
		return false, err
	case wait == nil:
		d.say(false, v1alpha1.EventWorkerRestored, "%s is back, and its storage is as it was", d.Worker)
		return true, nil
	}
	d.report(wait)
	return false, nil
}

// holdUnknown touches nothing for a drain that a later version began, and reports whether it is
// over: once the worker's nodes all serve, there is nothing left of it to finish.
func (d *drain) holdUnknown() bool {
	d.Claim = nil
	if state := d.pass.state; state != nil && len(d.worker.Serving(state)) == len(d.worker.Nodes) {
		return true
	}
	wait := operation.Blocked("the drain cannot go on", operation.UnknownStep(d.Progress).Error()+"; start them with action restart")
	wait.Overdue = true
	d.report(wait)
	return false
}

func (d *drain) again() {
	d.steps.Enter(stepStopping)
	d.Claim, d.Serving, d.StartedAt = nil, nil, metav1.Now().Rfc3339Copy()
}

// stop takes the worker's storage down, if the budget allows, and ends by releasing the worker.
func (d *drain) stop(ctx context.Context) (*operation.Wait, error) {
	wait, err := d.stopNodes(ctx)
	if wait == nil && err == nil {
		d.Claim, d.Warnings = nil, nil
		if d.requested {
			d.say(false, v1alpha1.EventWorkerReleased, "%s is released; its pods may be evicted", d.Worker)
		}
	}
	return wait, err
}

func (d *drain) stopNodes(ctx context.Context) (*operation.Wait, error) {
	p := d.pass
	if removal := disruption.BeingRemoved(d.worker, p.cluster); removal != "" {
		d.Claim = nil
		return operation.BudgetWait([]string{removal}), nil
	}
	if p.state == nil {
		// Only an override gets a grant now, and then the nodes cannot be stopped first.
		if answer := d.steps.Claim(v1alpha1.IntentStop, d.worker.Nodes, false); !answer.Overridden {
			return operation.BudgetWait(answer.Blockers), nil
		}
		for _, id := range d.worker.Nodes {
			if !slices.ContainsFunc(p.cluster.Status.Budget.Charges, func(c v1alpha1.Charge) bool { return c.Node == id && !c.Resyncing }) {
				d.steps.Disrupt(id)
			}
		}
		return nil, nil
	}
	d.noteLoss(p.state)
	if d.worker.Dead(p.state) {
		return nil, nil
	}
	if d.abandoned(p.state) {
		// Bring back what was stopped, and stop no more.
		d.steps.Enter(stepStarting)
		d.Claim = nil
		return operation.Waiting("the drain was abandoned"), nil
	}
	for _, id := range d.worker.Nodes {
		if node, _ := p.state.Node(id); node.Serving() && !slices.Contains(d.Disrupted, id) {
			d.Suspended = slices.DeleteFunc(d.Suspended, func(other string) bool { return other == id })
			if node.Status == storage.NodeSuspended {
				d.Suspended = append(d.Suspended, id)
			}
		}
	}
	slices.Sort(d.Suspended)
	return d.steps.Stop(ctx, p.Backend, operation.Stop{Nodes: d.worker.Nodes, ForceSilent: true})
}

// abandoned reports whether nobody asks for the worker any more, halfway through its stop. Silence
// means nothing on a cordoned worker whose nodes are all offline: its SPDK pods went with them, so
// the drain has nothing left to ask for, and the worker is due to be released.
func (d *drain) abandoned(state *storage.State) bool {
	stopped := !slices.ContainsFunc(d.worker.Nodes, func(id string) bool {
		node, _ := state.Node(id)
		return node.Status != storage.NodeOffline
	})
	changing := d.pass.Timing.InFlight(d.Call) || len(state.NodesWhere(storage.Node.InTransition)) > 0
	return !d.requested && !changing && (!stopped || !d.Cordoned)
}

// awaitReturn holds the worker released until it is back and nobody asks for it.
func (d *drain) awaitReturn(ctx context.Context) (*operation.Wait, error) {
	p := d.pass
	if d.Vanished {
		return operation.Blocked(
			"waiting for the worker",
			"its Node has been deleted; bring it back under the same name, or relocate its nodes with action migrate",
		), nil
	}
	if d.requested && p.state != nil && len(d.worker.Serving(p.state)) > 0 {
		d.again()
		return operation.Waiting("a storage node of the worker is up again"), nil
	}
	agentMissing, err := topology.StorageNodePodBlocker(ctx, p.Client, p.cluster.Namespace, d.Worker)
	switch node := d.worker.Node; {
	case err != nil:
		return nil, err
	case !d.requested && (len(d.Disrupted) == 0 && !d.Cordoned || p.state != nil && len(d.worker.Serving(p.state)) > 0):
	case !topology.WorkerReady(node):
		return operation.Waiting("released; waiting for the worker to be Ready again"), nil
	case d.Cordoned:
		return operation.Waiting("released; its storage starts again when it is uncordoned"), nil
	case disruption.AskedByAnnotation(node):
		return operation.Waiting("released; its storage starts again when %s is removed", v1alpha1.AnnotationRelease), nil
	case d.requested:
		return operation.Waiting("released; its storage starts again %s after the last eviction attempt", p.Timing.DrainLapse), nil
	case agentMissing != "":
		return operation.Blocked("released; waiting for the worker", agentMissing), nil
	}
	return nil, nil
}

// start brings back the nodes that the drain stopped. Those that were down before stay down.
func (d *drain) start(ctx context.Context) (*operation.Wait, error) {
	if len(d.Disrupted) == 0 {
		return nil, nil
	}
	if closed, err := d.pass.closed(ctx, d.Worker); !closed || err != nil {
		return operation.Waiting("closing the worker's disruption budget"), err
	}
	wait, err := d.steps.Start(ctx, d.pass.Backend, operation.Start{Nodes: d.Disrupted, Worker: d.Worker})
	if wait == nil && err == nil {
		d.Claim = nil
	}
	return wait, err
}

func (d *drain) suspendAgain(ctx context.Context) (*operation.Wait, error) {
	if len(d.Suspended) == 0 {
		return nil, nil
	}
	state, err := d.steps.Read(ctx, observer.Volumes)
	if err != nil {
		return nil, err
	}
	for _, id := range d.Suspended {
		if node, _ := state.Node(id); node.Status == storage.NodeOnline && slices.Contains(d.Disrupted, id) {
			return d.steps.Suspend(ctx, d.pass.Backend, state, id, false)
		}
	}
	return nil, nil
}

// awaitSync keeps the worker's place among maxConcurrentWorkerRestarts until redundancy is back.
func (d *drain) awaitSync(context.Context) (*operation.Wait, error) {
	if slices.ContainsFunc(
		d.pass.cluster.Status.Budget.Charges,
		func(c v1alpha1.Charge) bool { return slices.Contains(d.Disrupted, c.Node) },
	) {
		return operation.Waiting("its nodes have been started; waiting until they are back in sync"), nil
	}
	return nil, nil
}
