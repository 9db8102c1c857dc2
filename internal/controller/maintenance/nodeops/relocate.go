package nodeops

import (
	"context"
	"fmt"
	"time"

	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/operation/nodepower"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// maxReturns ends a relocation that keeps failing, since every round stops a healthy node.
const maxReturns = 3

// recoveryRetries is how many retry intervals the backend gets to start the nodes of a suspended cluster.
const recoveryRetries = 12

// relocation is an operation with action migrate, which takes a node to another worker.
type relocation struct{ *nodeOperation }

func (r relocation) action() operation.Action {
	return operation.Action{
		Steps: operation.Steps{
			kinds.Preparing: r.asSubPhase(r.prepare),
			kinds.Adopting:  r.adoptOnSource,
			kinds.Migrating: r.asSubPhase(r.leave),
			// The sub-phase follows only once the restart has been sent; see noteStart.
			kinds.Restarting: r.restartOnTarget,
			kinds.Promoting:  r.asSubPhase(r.promote),
			kinds.Repointing: r.updateTopology,
			kinds.Completing: r.complete,

			kinds.RepointingAnyway: r.ifMoved(r.updateTopology, nil),
			kinds.StartingAgain:    r.ifMoved(r.startOnTarget, r.seq.IfDisrupted(r.startAgain)),
			kinds.PromotingAnyway:  r.ifMoved(r.sendPromote, nil),
			kinds.CompletingAnyway: r.ifMoved(r.completeCancelled, nil),
		},
		Succeeded: operation.Says("the node is online on " + r.target()),
	}
}

func (r relocation) source() string { return r.op.Status.WorkerNode }
func (r relocation) target() string { return r.op.Spec.TargetWorkerNode }

// record is nil until the target has passed its checks.
func (r relocation) record() *v1alpha1.Relocation { return r.op.Status.Relocation }

// moved reports whether the backend has stored the target's address for the node, which is where it would start it.
func (r relocation) moved(node storage.Node) bool {
	return r.record() != nil && r.record().TargetIP != "" && node.Host == r.record().TargetIP
}

// leave stops the node under the budget, since a forced restart checks no fault tolerance. One that
// is surely dead is charged already, and the cluster may never be healthy until it has moved.
func (r relocation) leave(ctx context.Context) error {
	state, node, err := r.read(ctx, observer.Nodes)
	if err != nil || r.moved(node) || node.Status == storage.NodeOffline || node.Status == storage.NodeSchedulable ||
		node.Status == storage.NodeInRestart {
		return err
	}
	// On a live worker, a node that the backend cannot reach may still carry I/O.
	alive, err := topology.WorkerAlive(ctx, r.env.Client, r.source())
	if err != nil {
		return err
	}
	if !alive && !node.Serving() && node.Status != storage.NodeInShutdown {
		return nil
	}
	if node.Serving() && !r.env.Timing.InFlight(r.op.Status.Call) {
		if !node.WorkerDown && node.HasNewDevice() && !r.record().Adopted {
			r.seq.Release()
			r.seq.Enter(kinds.Adopting)
			return status.Progressing("%s has found new disks", node)
		}
		if err := r.awaitTarget(ctx, state); err != nil {
			return err
		}
		if err := r.awaitSiblings(ctx, state, node); err != nil {
			return err
		}
		// The budget's grant implies this check. An override must not stop a node that cannot be relocated.
		if _, overridden := r.op.Annotations[v1alpha1.AnnotationOverrideUntil]; overridden {
			if err := r.awaitRebuildable(ctx); err != nil {
				return err
			}
		}
	}
	options := nodepower.StopOptions{Nodes: r.nodes(), RestartOn: r.target(), ForceSilent: ptr.Deref(r.op.Spec.Force, true)}
	return nodepower.Stop(ctx, r.seq, r.backend, options)
}

func (r relocation) restartOnTarget(ctx context.Context) error {
	state, node, err := r.read(ctx, observer.Nodes)
	if err != nil {
		return err
	}
	r.noteStart()
	switch {
	case node.Serving() && r.moved(node):
		return nil
	case node.InTransition():
		r.seq.Await(observer.Nodes)
		return r.awaitTransition(ctx, node)
	case r.moved(node):
		// The backend has the new address already, so it is too late for the checks below.
	case r.env.Timing.InFlight(r.op.Status.Call):
		return r.seq.Pending("restart request")
	case node.Serving():
		return r.retryFromSource()
	default:
		if err := r.awaitTarget(ctx, state); err != nil {
			return err
		}
		if err := r.awaitRebuildable(ctx); err != nil {
			return err
		}
		if err := r.awaitConsent(ctx, state); err != nil {
			return err
		}
	}
	err = r.startOnTarget(ctx)
	r.noteStart()
	if err != nil {
		return err
	}
	// The node has come up since the state above was read, and only a newer one tells where.
	return r.restartOnTarget(ctx)
}

// leftToBackend holds for a while after the node was last started or seen up, if the cluster is suspended. The backend then stops
// every node that comes up, until it sees all of them down at once. A prompt restart would keep it from ever seeing that.
func (r relocation) leftToBackend(state *storage.State) bool {
	since := r.op.Status.StepStartedAt.Time
	if call := r.op.Status.Call; call != nil && !call.Refused {
		since = call.SentAt.Time
	}
	return state.Cluster.Status == storage.ClusterSuspended && time.Since(since) < recoveryRetries*r.env.Timing.Retry
}

// awaitTransition waits for a node that is stopping or starting, and names the old pod if that is what holds it.
func (r relocation) awaitTransition(ctx context.Context, node storage.Node) error {
	wait := status.Progressing("%s is %s", node, node.Status)
	blocker, err := r.oldPodBlocker(ctx, node)
	if err != nil {
		return err
	}
	if blocker != "" {
		return wait.BlockedBy(blocker)
	}
	return wait
}

func (r relocation) startOnTarget(ctx context.Context) error {
	spec := r.op.Spec
	force := ptr.Deref(spec.Force, true)
	state, node, err := r.read(ctx, observer.Nodes)
	if err != nil {
		return err
	}
	down := !node.Serving() && !node.InTransition()
	if down && r.moved(node) && r.leftToBackend(state) && !r.env.Timing.InFlight(r.op.Status.Call) {
		return r.waitWithoutClaim("the cluster is suspended; waiting for the backend to start its nodes")
	}
	if node.Dead() && !r.env.Timing.InFlight(r.op.Status.Call) {
		if !force && node.Status != storage.NodeOffline {
			return r.waitWithoutClaim("cannot start the node", fmt.Sprintf("%s is %s, and an unforced restart takes only an offline node; "+
				"remove spec.force", node, node.Status))
		}
		switch blocker, err := r.oldPodBlocker(ctx, node); {
		case err != nil:
			return err
		case blocker != "":
			return r.waitWithoutClaim("cannot start the node", blocker)
		}
	}
	options := nodepower.StartOptions{Nodes: r.nodes(), Worker: r.target(), Revive: true, Restart: simplyblock.Restart{
		Force: force, ReattachVolume: isTrue(spec.ReattachVolume),
		Address: manifest.NodeAPIAddress(r.op.Namespace, r.target()), NewDevices: topology.NewDevices(r.op),
	}}
	return nodepower.Start(ctx, r.seq, r.backend, options)
}

// noteStart ends sub-phase Migrating once the restart may have been sent.
func (r relocation) noteStart() {
	if call := r.op.Status.Call; call == nil || call.Refused || r.record().Started {
		return
	}
	r.record().Started, r.op.Status.SubPhase = true, v1alpha1.SubPhaseRestarting
	r.runner.Notify(status.Event{Reason: v1alpha1.EventMigrateStarted, Message: "restarting the node on " + r.target()})
}

// retryFromSource goes back to stopping the node, which has come up on its old worker. That happens because the backend retries a
// failed restart at the address that it had stored.
func (r relocation) retryFromSource() error {
	record := r.record()
	r.seq.Release()
	record.Started = false
	record.Returns++
	if record.Returns >= maxReturns {
		return status.Failed("the node came back on %s %d times, and stays there; check that %s has its devices and data interfaces, "+
			"and read the control plane's log", r.source(), record.Returns, r.target())
	}
	message := fmt.Sprintf("the backend brought the node back on %s instead of %s; trying again under the safety budget",
		r.source(), r.target())
	r.runner.Notify(status.Event{Warning: true, Reason: v1alpha1.EventMigrateReturned, Message: message})
	r.keepWarning(message)
	return r.backTo(v1alpha1.SubPhaseMigrating, message)
}

func (r relocation) complete(ctx context.Context) error {
	if err := r.awaitPlane(ctx); err != nil {
		return err
	}
	message := fmt.Sprintf("the node has moved from %s to %s", r.source(), r.target())
	r.runner.Notify(status.Event{Reason: v1alpha1.EventMigrateCompleted, Message: message})
	return nil
}

func (r relocation) completeCancelled(ctx context.Context) error {
	if err := r.complete(ctx); err != nil {
		return err
	}
	return status.Failed("the node had already moved, and is online on %s", r.target())
}

// ifMoved picks a step of the undo by the worker that the node has ended up on.
func (r relocation) ifMoved(onTarget, onSource operation.StepFunc) operation.StepFunc {
	return func(ctx context.Context) error {
		if r.record() == nil || r.record().TargetIP == "" {
			return nil
		}
		_, node, err := r.read(ctx, observer.Nodes)
		switch {
		case err != nil:
			return err
		case r.moved(node):
			return onTarget(ctx)
		case node.InTransition():
			r.seq.Await(observer.Nodes)
			return status.Progressing("%s is %s", node, node.Status)
		case onSource == nil:
			return nil
		}
		return onSource(ctx)
	}
}

// waitWithoutClaim waits without a claim, so as to hold up nobody else.
func (r relocation) waitWithoutClaim(message string, blockers ...string) *status.Error {
	r.seq.Release()
	r.seq.Await(observer.Nodes)
	return status.Blocked(message, blockers...)
}
