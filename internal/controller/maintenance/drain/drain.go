package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/operation/nodepower"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// The steps of a drain. The names are stored, so they must never change.
const (
	stepStopping   = "Stopping"
	stepReleased   = "Released"
	stepStarting   = "Starting"
	stepSuspending = kinds.Suspending
	stepResyncing  = "Resyncing"
)

// drain is one worker's drain, during one reconcile. It changes its entry in the cluster's status in place.
type drain struct {
	*v1alpha1.WorkerDrain

	all    *clusterDrains
	worker topology.Worker
	// requested means that somebody is asking for the worker now.
	requested bool
	seq       *operation.Sequence
}

func (c *clusterDrains) newDrain(entry *v1alpha1.WorkerDrain) *drain {
	d := &drain{WorkerDrain: entry, all: c, worker: c.worker(entry.Worker)}
	d.requested = disruption.Requested(d.worker.Node, c.Timing.DrainLapse)

	claimant := c.Claimant(c.cluster, disruption.DrainHolder(entry.Worker), &entry.Progress)
	claimant.Worker = entry.Worker
	claimant.Notify = func(event status.Event) { c.notify(d.worker, event) }
	if node := d.worker.Node; node != nil {
		claimant.Annotations = node.Annotations
	}
	d.seq = operation.NewSequence(c.Env, claimant, func(ctx context.Context) error {
		d.setPhase()
		return c.save(ctx)
	})
	return d
}

func (d *drain) steps() []operation.Step {
	return []operation.Step{
		{Name: stepStopping, Do: d.stop},
		{Name: stepReleased, Do: d.awaitReturn},
		{Name: stepStarting, Do: d.start},
		{Name: stepSuspending, Do: d.suspendAgain},
		{Name: stepResyncing, Do: d.awaitSync},
	}
}

// setPhase derives the phase from the step. Phase draining is the release: the pdb controller and the eviction webhook go by it.
func (d *drain) setPhase() {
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
}

// advance takes the drain as far as it can go now, and reports whether it is over.
func (d *drain) advance(ctx context.Context) (bool, error) {
	if len(d.worker.Nodes) == 0 {
		return d.all.state != nil, nil // Its nodes have been removed or relocated.
	}
	d.Vanished = d.worker.Node == nil
	d.Cordoned = !d.Vanished && disruption.Cordoned(d.worker.Node)
	d.Annotated = !d.Vanished && disruption.AskedByAnnotation(d.worker.Node)
	d.Disrupted = slices.DeleteFunc(d.Disrupted, func(id string) bool { return !slices.Contains(d.worker.Nodes, id) })
	if !d.requested && len(d.Disrupted) == 0 && d.Step != stepReleased {
		if d.Phase == v1alpha1.DrainDetected {
			d.say(false, v1alpha1.EventDrainAbandoned, "nobody asks for %s any more; its storage was not touched", d.Worker)
		}
		return true, nil
	}
	if err := d.seq.CheckStep(d.steps()); err != nil {
		return d.holdUnknown(err), nil
	}
	// A worker that is asked for anew while it recovers must not wait for itself.
	if d.Phase == v1alpha1.DrainRestartCalled && d.requested && !d.all.Timing.InFlight(d.Call) {
		d.startOver()
	}
	err := d.seq.Advance(ctx, d.steps())
	if err == nil {
		d.say(false, v1alpha1.EventWorkerRestored, "%s is back, and its storage is as it was", d.Worker)
		return true, nil
	}
	// A failure is only a wait here. It means that a node has been removed, and the next cluster state drops that node.
	if wait, ok := errors.AsType[*status.Error](err); ok {
		d.report(wait)
		return false, nil
	}
	return false, err
}

// holdUnknown touches nothing for a drain that a later version began, and reports whether it is over: once the worker's nodes all
// serve, there is nothing left of it to finish.
func (d *drain) holdUnknown(cause error) bool {
	d.seq.Release()
	if state := d.all.state; state != nil && len(d.worker.Serving(state)) == len(d.worker.Nodes) {
		return true
	}
	d.report(status.Blocked("the drain cannot go on", cause.Error()+"; start them with action restart"))
	return false
}

// startOver goes back to the first step, at the end of the line.
func (d *drain) startOver() {
	d.seq.Enter(stepStopping)
	d.seq.Release()
	d.Serving, d.StartedAt = nil, metav1.Now().Rfc3339Copy()
}

// stop takes the worker's storage down, once the budget grants that. When it is done, the worker is released.
func (d *drain) stop(ctx context.Context) error {
	if err := d.stopNodes(ctx); err != nil {
		return err
	}
	d.seq.Release() // The ledger now charges the nodes by observation.
	d.Warnings = nil
	if d.requested {
		d.say(false, v1alpha1.EventWorkerReleased, "%s is released; its pods may be evicted", d.Worker)
	}
	return nil
}

func (d *drain) stopNodes(ctx context.Context) error {
	c := d.all
	if removal := disruption.BeingRemoved(d.worker, c.cluster.Status.Budget); removal != "" {
		d.seq.Release()
		return disruption.Waiting(removal)
	}
	if c.state == nil {
		// Bringing nodes back needs no volumes, so it must not wait until those can be read.
		if len(d.Disrupted) > 0 {
			if nodes, err := d.seq.Recent(ctx); err == nil && d.abandoned(nodes) {
				return d.turnBack()
			}
		}
		// Only an override gets a grant now, and then the nodes cannot be stopped first.
		if answer := d.seq.Request(v1alpha1.IntentStop, d.worker.Nodes, false); !answer.Overridden {
			return disruption.Waiting(answer.Blockers...)
		}
		for _, id := range d.worker.Nodes {
			alreadyDown := func(charge v1alpha1.Charge) bool { return charge.Node == id && !charge.Resyncing }
			if !slices.ContainsFunc(c.cluster.Status.Budget.Charges, alreadyDown) {
				d.seq.Disrupt(id)
			}
		}
		return nil
	}
	d.noteLoss(c.state)
	if d.worker.Dead(c.state) {
		return nil
	}
	if d.abandoned(c.state) {
		return d.turnBack()
	}
	if override, _ := d.seq.Override(); override == nil && len(d.Disrupted) == 0 && len(d.worker.Serving(c.state)) > 0 &&
		topology.Leaving(d.worker.Node) && safety.MustLeaveAlive(c.state, d.worker.Nodes) {
		d.seq.Release()
		return status.Blocked("the worker is going for good", "its nodes must be relocated one by one while it runs, or the backend would "+
			"suspend the cluster; add a spare first, as a surge does")
	}
	for _, id := range d.worker.Nodes {
		if node, _ := c.state.Node(id); node.Serving() && !slices.Contains(d.Disrupted, id) {
			d.Suspended = slices.DeleteFunc(d.Suspended, func(other string) bool { return other == id })
			if node.Status == storage.NodeSuspended {
				d.Suspended = append(d.Suspended, id)
			}
		}
	}
	slices.Sort(d.Suspended)
	return nodepower.Stop(ctx, d.seq, c.backend, nodepower.StopOptions{Nodes: d.worker.Nodes, ForceSilent: true})
}

// turnBack has what was stopped brought back, and no more stopped.
func (d *drain) turnBack() error {
	d.seq.Enter(stepStarting)
	d.seq.Release()
	return status.Progressing("the drain was abandoned")
}

// abandoned reports whether nobody asks for the worker any more, halfway through its stop. Silence
// means nothing on a cordoned worker whose nodes are all offline: its SPDK pods went with them, so
// the drain has nothing left to ask for, and the worker is due to be released.
func (d *drain) abandoned(state *storage.State) bool {
	stopped := !slices.ContainsFunc(d.worker.Nodes, func(id string) bool {
		node, _ := state.Node(id)
		return node.Status != storage.NodeOffline
	})
	changing := d.all.Timing.InFlight(d.Call) || len(state.NodesWhere(storage.Node.InTransition)) > 0
	return !d.requested && !changing && (!stopped || !d.Cordoned)
}

// awaitReturn keeps the worker released until it is back and nobody asks for it.
func (d *drain) awaitReturn(ctx context.Context) error {
	c := d.all
	if d.Vanished {
		if i := slices.IndexFunc(c.cluster.Status.Replacements, func(r v1alpha1.WorkerReplacement) bool { return r.Worker == d.Worker }); i >= 0 {
			return status.Progressing("its Node has been deleted; %s", c.cluster.Status.Replacements[i].Message)
		}
		return status.Blocked("waiting for the worker",
			"its Node has been deleted; bring it back under the same name, or relocate its nodes with action migrate")
	}
	serving := c.state != nil && len(d.worker.Serving(c.state)) > 0
	if d.requested && serving {
		d.startOver()
		return status.Progressing("a storage node of the worker is up again")
	}
	// A worker whose storage serves again needs its PDB at once, in whatever state its Node is.
	nothingToStart := len(d.Disrupted) == 0 && !d.Cordoned
	if !d.requested && (serving || nothingToStart) {
		return nil
	}
	switch node := d.worker.Node; {
	case !topology.WorkerReady(node):
		return status.Progressing("released; waiting for the worker to be Ready again")
	case d.Cordoned:
		return status.Progressing("released; its storage starts again when it is uncordoned")
	case disruption.AskedByAnnotation(node):
		return status.Progressing("released; its storage starts again when %s is removed", v1alpha1.AnnotationRelease)
	case d.requested:
		return status.Progressing("released; its storage starts again %s after the last eviction attempt", c.Timing.DrainLapse)
	}
	blocker, err := topology.StorageNodePodBlocker(ctx, c.Client, c.cluster.Namespace, d.Worker)
	if err != nil || blocker == "" {
		return err
	}
	return status.Blocked("released; waiting for the worker", blocker)
}

// start brings back the nodes that the drain stopped. Those that were down before stay down.
func (d *drain) start(ctx context.Context) error {
	if len(d.Disrupted) == 0 {
		return nil
	}
	if err := d.awaitClosedPDB(ctx); err != nil {
		return err
	}
	if err := nodepower.Start(ctx, d.seq, d.all.backend, nodepower.StartOptions{Nodes: d.Disrupted, Worker: d.Worker}); err != nil {
		return err
	}
	d.seq.Release()
	return nil
}

// awaitClosedPDB waits until the pdb controller has closed the worker's PDB after this drain. That the PDB exists is not enough: after
// a short release, that controller may still be about to delete it.
func (d *drain) awaitClosedPDB(ctx context.Context) error {
	var pdb policyv1.PodDisruptionBudget
	key := client.ObjectKeyFromObject(manifest.WorkerPDB(d.all.cluster, d.Worker, nil, false))
	if err := d.all.Live.Get(ctx, key, &pdb); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading PDB %s: %w", key.Name, err)
	}
	if pdb.Annotations[v1alpha1.AnnotationClosedAfter] != disruption.ClosingMark(d.WorkerDrain) {
		return status.Progressing("closing the worker's disruption budget")
	}
	return nil
}

// suspendAgain suspends the nodes that were suspended before the drain.
func (d *drain) suspendAgain(ctx context.Context) error {
	if len(d.Suspended) == 0 {
		return nil
	}
	state, err := d.seq.Read(ctx, observer.Volumes)
	if err != nil {
		return err
	}
	for _, id := range d.Suspended {
		if node, _ := state.Node(id); node.Status == storage.NodeOnline && slices.Contains(d.Disrupted, id) {
			return nodepower.Suspend(ctx, d.seq, d.all.backend, state, id, false)
		}
	}
	return nil
}

// awaitSync keeps the worker's place among maxConcurrentWorkerRestarts until redundancy is back.
func (d *drain) awaitSync(context.Context) error {
	stoppedByDrain := func(c v1alpha1.Charge) bool { return slices.Contains(d.Disrupted, c.Node) }
	if !slices.ContainsFunc(d.all.cluster.Status.Budget.Charges, stoppedByDrain) {
		return nil
	}
	var lost []string
	if state := d.all.state; state != nil {
		for _, id := range d.Disrupted {
			if node, _ := state.Node(id); node.MustRelocate() || len(node.RemovedDevices()) > 0 {
				lost = append(lost, safety.NotInSyncReason(node, state)+"; its StorageNode says what to do")
			}
		}
	}
	return status.Blocked("its nodes have been started; waiting until they are back in sync", lost...)
}
