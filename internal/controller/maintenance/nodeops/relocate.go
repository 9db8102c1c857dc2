package nodeops

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// maxReturns ends a relocation that keeps failing, since every round stops a healthy node.
const maxReturns = 3

// relocation is a pass over action migrate.
type relocation struct{ *pass }

func (r relocation) action(settle operation.Step) action {
	return action{
		success: "the node is online on " + r.target(),
		steps: []operation.Step{
			r.subPhaseStep(v1alpha1.SubPhasePreparing, r.prepare),
			r.subPhaseStep(v1alpha1.SubPhaseMigrating, r.leave),
			{Name: string(v1alpha1.SubPhaseRestarting), Do: r.restartOnTarget},
			r.subPhaseStep(v1alpha1.SubPhasePromoting, r.promote),
			{Name: "Repointing", Do: r.updateTopology},
			{Name: "Completing", Do: r.complete},
		},
		// The topology comes first, so that it is true even if the node never starts.
		undo: []operation.Step{
			settle,
			{Name: "RepointingAnyway", Do: r.ifMoved(r.updateTopology, nil)},
			{Name: "StartingAgain", Do: r.ifMoved(r.startOnTarget, r.startDisrupted)},
			{Name: "PromotingAnyway", Do: r.ifMoved(r.sendPromote, nil)},
			{Name: "CompletingAnyway", Do: r.ifMoved(r.completeCancelled, nil)},
		},
	}
}

func (r relocation) source() string { return r.op.Status.WorkerNode }
func (r relocation) target() string { return r.op.Spec.TargetWorkerNode }

// record is never kept across a save, which replaces it.
func (r relocation) record() *v1alpha1.Relocation { return r.op.Status.Relocation }

// moved goes by the address that the backend has stored, which is where it would start the node.
func (r relocation) moved(node storage.Node) bool {
	return r.record() != nil && r.record().TargetIP != "" && node.Host == r.record().TargetIP
}

// leave stops the node under the budget, since a forced restart checks no fault tolerance. One that
// is surely dead is charged already, and the cluster may never be healthy until it has moved.
func (r relocation) leave(ctx context.Context) (*operation.Wait, error) {
	state, node, err := r.read(ctx, observer.Nodes)
	if err != nil || r.moved(node) || node.Status == storage.NodeOffline || node.Status == storage.NodeSchedulable ||
		node.Status == storage.NodeInRestart {
		return nil, err
	}
	// On a live worker, a node that the backend cannot reach may still carry I/O.
	if alive, err := topology.WorkerAlive(
		ctx,
		r.Client,
		r.source(),
	); err != nil ||
		!alive && !node.Serving() && node.Status != storage.NodeInShutdown {
		return nil, err
	}
	if node.Serving() && !r.Timing.InFlight(r.op.Status.Call) {
		if wait, err := r.awaitTarget(ctx, state); wait != nil || err != nil {
			return wait, err
		}
		if wait, err := r.awaitSiblings(ctx, state, node); wait != nil || err != nil {
			return wait, err
		}
		// The budget's grant implies this check. An override must not stop a node that cannot move.
		if _, overridden := r.op.Annotations[v1alpha1.AnnotationOverrideUntil]; overridden {
			if wait, err := r.awaitRebuildable(ctx); wait != nil || err != nil {
				return wait, err
			}
		}
	}
	return r.Steps.Stop(ctx, r.Backend, operation.Stop{Nodes: r.nodes(), RestartOn: r.target(), ForceSilent: ptr.Deref(r.op.Spec.Force, true)})
}

func (r relocation) restartOnTarget(ctx context.Context) (*operation.Wait, error) {
	state, node, err := r.read(ctx, observer.Nodes)
	if err != nil {
		return nil, err
	}
	r.noteStart()
	switch {
	case node.Serving() && r.moved(node):
		return nil, nil
	case node.InTransition():
		r.Steps.Await(observer.Nodes)
		wait := operation.Waiting("%s is %s", node, node.Status)
		blocker, err := r.oldPodBlocker(ctx, node)
		if blocker != "" {
			wait.Blockers = []string{blocker}
		}
		return wait, err
	case r.moved(node):
	case r.Timing.InFlight(r.op.Status.Call):
		return r.Steps.Pending("restart request"), nil
	case node.Serving():
		return r.goRoundAgain()
	default:
		if wait, err := r.awaitTarget(ctx, state); wait != nil || err != nil {
			return wait, err
		}
		if wait, err := r.awaitRebuildable(ctx); wait != nil || err != nil {
			return wait, err
		}
		if wait, err := r.awaitConsent(ctx, state); wait != nil || err != nil {
			return wait, err
		}
	}
	wait, err := r.startOnTarget(ctx)
	if err != nil {
		return nil, err
	}
	if r.noteStart(); wait == nil {
		// It has come up since the reading above, and only the next one tells where.
		return r.restartOnTarget(ctx)
	}
	return wait, nil
}

func (r relocation) startOnTarget(ctx context.Context) (*operation.Wait, error) {
	spec := r.op.Spec
	force := ptr.Deref(spec.Force, true)
	_, node, err := r.read(ctx, observer.Nodes)
	if err != nil {
		return nil, err
	}
	if node.Dead() && !r.Timing.InFlight(r.op.Status.Call) {
		if !force && node.Status != storage.NodeOffline {
			return r.standAside(
				"cannot start the node",
				fmt.Sprintf("%s is %s, and an unforced restart takes only an offline node; remove spec.force", node, node.Status),
			), nil
		}
		switch blocker, err := r.oldPodBlocker(ctx, node); {
		case err != nil:
			return nil, err
		case blocker != "":
			return r.standAside("cannot start the node", blocker), nil
		}
	}
	return r.Steps.Start(ctx, r.Backend, operation.Start{Nodes: r.nodes(), Worker: r.target(), Revive: true, Restart: storage.Restart{
		Force: force, ReattachVolume: isTrue(spec.ReattachVolume),
		Address: manifest.NodeAPIAddress(r.op.Namespace, r.target()), NewDevices: topology.NewDevices(r.op),
	}})
}

// noteStart ends sub-phase Migrating once the restart may have been sent.
func (r relocation) noteStart() {
	if call := r.op.Status.Call; call == nil || call.Refused || r.record().Started {
		return
	}
	r.record().Started, r.op.Status.SubPhase = true, v1alpha1.SubPhaseRestarting
	r.Notify(status.Event{Reason: v1alpha1.EventMigrateStarted, Message: "restarting the node on " + r.target()})
}

// goRoundAgain follows a node that is up on its old worker. The backend retries a failed restart
// at the address that it had stored.
func (r relocation) goRoundAgain() (*operation.Wait, error) {
	record := r.record()
	record.Started, r.op.Status.Claim = false, nil
	if record.Returns++; record.Returns >= maxReturns {
		return nil, operation.Fail(
			"the node came back on %s %d times, and stays there; check that %s has its devices and data interfaces, and read the control plane's log",
			r.source(),
			record.Returns,
			r.target(),
		)
	}
	message := fmt.Sprintf(
		"the backend brought the node back on %s instead of %s; trying again under the safety budget",
		r.source(),
		r.target(),
	)
	r.Notify(status.Event{Warning: true, Reason: v1alpha1.EventMigrateReturned, Message: message})
	r.keepWarning(message)
	return r.backTo(v1alpha1.SubPhaseMigrating, message)
}

func (r relocation) complete(ctx context.Context) (*operation.Wait, error) {
	if wait, err := r.awaitPlane(ctx); wait != nil || err != nil {
		return wait, err
	}
	r.Notify(
		status.Event{Reason: v1alpha1.EventMigrateCompleted, Message: fmt.Sprintf("the node has moved from %s to %s", r.source(), r.target())},
	)
	return nil, nil
}

func (r relocation) completeCancelled(ctx context.Context) (*operation.Wait, error) {
	if wait, err := r.complete(ctx); wait != nil || err != nil {
		return wait, err
	}
	return nil, operation.Fail("the node had already moved, and is online on %s", r.target())
}

// ifMoved picks a step of the undo by the worker that the node has ended up on.
func (r relocation) ifMoved(onTarget, onSource stepFunc) stepFunc {
	return func(ctx context.Context) (*operation.Wait, error) {
		if r.record() == nil || r.record().TargetIP == "" {
			return nil, nil
		}
		_, node, err := r.read(ctx, observer.Nodes)
		switch {
		case err != nil:
			return nil, err
		case r.moved(node):
			return onTarget(ctx)
		case node.InTransition():
			r.Steps.Await(observer.Nodes)
			return operation.Waiting("%s is %s", node, node.Status), nil
		case onSource == nil:
			return nil, nil
		}
		return onSource(ctx)
	}
}

// standAside waits without a claim, so as to hold up nobody else.
func (r relocation) standAside(message string, blockers ...string) *operation.Wait {
	r.op.Status.Claim = nil
	r.Steps.Await(observer.Nodes)
	return operation.Blocked(message, blockers...)
}

// keepWarning adds a warning to the status, once.
func (r relocation) keepWarning(message string) {
	if !slices.Contains(r.op.Status.Warnings, message) {
		r.op.Status.Warnings = append(r.op.Status.Warnings, message)
	}
}
