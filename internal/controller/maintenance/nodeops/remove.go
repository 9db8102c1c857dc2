package nodeops

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/policy/removal"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// maxRemovalRefusals ends a removal that the backend keeps refusing for a reason it does not tell.
// Going on would leave the node suspended, which blocks all other maintenance.
const maxRemovalRefusals = 6

const removing = "the backend is removing the node, which cannot be cancelled; its worker must stay up until then"

type stepFunc = func(context.Context) (*operation.Wait, error)

func (p *pass) subPhaseStep(subPhase v1alpha1.SubPhase, do stepFunc) operation.Step {
	return operation.Step{Name: string(subPhase), Do: func(ctx context.Context) (*operation.Wait, error) {
		p.op.Status.SubPhase = subPhase
		return do(ctx)
	}}
}

func (p *pass) removal() []operation.Step {
	step := p.subPhaseStep
	return []operation.Step{
		step(v1alpha1.SubPhaseValidating, p.validateRemoval),
		step(v1alpha1.SubPhaseSuspending, p.suspendForRemoval),
		step(v1alpha1.SubPhaseMigrating, p.evacuate),
		step(v1alpha1.SubPhaseVerifying, p.verifyEmpty),
		step(v1alpha1.SubPhaseRemoving, p.removeNode),
	}
}

// backTo returns to an earlier sub-phase whose result no longer holds.
func (p *pass) backTo(subPhase v1alpha1.SubPhase, why string) (*operation.Wait, error) {
	p.Steps.Enter(string(subPhase))
	p.op.Status.SubPhase = subPhase
	return operation.Waiting("%s", why), nil
}

// validateRemoval checks the whole removal before anything is touched, and then gets the grant.
func (p *pass) validateRemoval(ctx context.Context) (*operation.Wait, error) {
	if p.standsInLine(ctx) {
		p.Steps.Await(observer.Nodes)
		return operation.BudgetWait(p.Steps.Claim(v1alpha1.IntentRemove, p.nodes(), false).Blockers), nil
	}
	state, node, err := p.read(ctx, observer.Snapshots)
	if err != nil || node.Status == storage.NodeRemoved {
		return nil, err
	}
	if cause := removal.Impossible(state, node); cause != "" {
		return nil, operation.Fail("%s", cause)
	}
	evacuation, err := p.plan(ctx, p.Client, state, node)
	if err != nil {
		return nil, err
	}
	p.warn(removal.Warnings(state, node))

	if blockers := removal.Obstacles(state, node, evacuation.Plan); len(blockers) > 0 {
		p.op.Status.Claim = nil
		return p.blocked("the removal cannot begin", blockers), nil
	}
	if answer := p.Steps.Claim(v1alpha1.IntentRemove, p.nodes(), false); !answer.Granted {
		p.Steps.Await(observer.Nodes)
		return operation.BudgetWait(answer.Blockers), nil
	}
	// A node that somebody had suspended beforehand is resumed too, should the removal fail.
	p.Steps.Disrupt(node.ID)
	return nil, nil
}

// standsInLine reports whether the claim has no grant yet and the last reading shows nothing else
// in the way. That spares the backend. Only a new reading may fail the removal or cost it its place.
func (p *pass) standsInLine(ctx context.Context) bool {
	claim := p.op.Status.Claim
	if claim == nil || ledger.Answer(p.Steps.Cluster.Status.Budget, p.op.UID, *claim).Granted {
		return false
	}
	state, node, ok := p.lastSeen(ctx)
	if !ok || removal.Impossible(state, node) != "" {
		return false
	}
	evacuation, err := p.plan(ctx, p.Client, state, node)
	return err == nil && len(removal.Obstacles(state, node, evacuation.Plan)) == 0
}

// lastSeen returns the last reading if it shows the node as a member. That is enough to keep waiting.
func (p *pass) lastSeen(ctx context.Context) (*storage.State, storage.Node, bool) {
	state, err := p.Observer.Cached(ctx, p.Steps.Cluster)
	if err != nil {
		return nil, storage.Node{}, false
	}
	node, listed := state.Node(p.op.Status.NodeUUID)
	return state, node, listed && node.Status != storage.NodeRemoved
}

func (p *pass) suspendForRemoval(ctx context.Context) (*operation.Wait, error) {
	if len(p.op.Status.Disrupted) == 0 {
		return nil, nil // The node was removed already.
	}
	return p.suspend(ctx)
}

// verifyEmpty confirms that every volume has left, and deletes the system volumes.
func (p *pass) verifyEmpty(ctx context.Context) (*operation.Wait, error) {
	state, node, err := p.read(ctx, observer.Volumes)
	if err != nil {
		return nil, err
	}
	evacuation, err := p.plan(ctx, p.Client, state, node)
	if err != nil {
		return nil, err
	}
	p.Steps.Await(observer.Volumes)
	switch {
	case evacuation.Pending > 0:
		return p.backTo(v1alpha1.SubPhaseMigrating, "more volumes have arrived on the node")
	case len(evacuation.System) > 0:
		return p.deleteSystemVolumes(ctx, evacuation.System)
	case len(evacuation.Deleting) > 0:
		return operation.Waiting("waiting for the backend to delete %s", prose.Names(evacuation.Deleting)), nil
	}
	return nil, nil
}

func (p *pass) deleteSystemVolumes(ctx context.Context, vols []storage.Volume) (*operation.Wait, error) {
	// Data is about to be destroyed, so the cache's word that no PV exists is not enough.
	var pvs corev1.PersistentVolumeList
	if err := p.Live.List(ctx, &pvs); err != nil {
		return nil, fmt.Errorf("listing PVs: %w", err)
	}
	for i := range pvs.Items {
		handle, _ := volumes.HandleOf(&pvs.Items[i])
		if slices.ContainsFunc(vols, func(v storage.Volume) bool { return v.ID == handle.VolumeID }) {
			return p.backTo(v1alpha1.SubPhaseMigrating, fmt.Sprintf("PV %s has appeared for a volume on the node", pvs.Items[i].Name))
		}
	}
	wait, err := p.Steps.Call(ctx, "request to delete system volumes "+prose.Names(vols), func(ctx context.Context) error {
		for _, volume := range vols {
			if err := p.Backend.DeleteVolume(ctx, p.op.Status.ClusterUUID, volume.PoolID, volume.ID); err != nil {
				return err
			}
		}
		return nil
	})
	p.Steps.Await(observer.Volumes)
	return wait, err
}

// removeNode asks for the removal, which the backend only queues, and waits until it has happened.
func (p *pass) removeNode(ctx context.Context) (*operation.Wait, error) {
	call := p.op.Status.Call
	p.Steps.Await(observer.Nodes)
	if wait, err := p.stillAwaitsBudget(ctx); wait != nil || err != nil {
		return wait, err
	}
	if _, _, member := p.lastSeen(ctx); member && call != nil && call.Accepted {
		return operation.Waiting(removing), nil
	}
	state, node, err := p.read(ctx, observer.Nodes)
	if err != nil || node.Status == storage.NodeRemoved {
		return nil, err
	}
	// Where the reply was lost, the removal may still show. One such glimpse proves nothing lasting.
	begun := state.ClusterUnreadable || node.Status == storage.NodeInShutdown || node.Status == storage.NodeOffline
	switch {
	case call != nil && (call.Accepted || !call.Refused && begun):
		return operation.Waiting(removing), nil
	case p.Timing.UntilDue(call) > 0:
		return p.Steps.Pending("removal request"), nil
	}

	if state, node, err = p.read(ctx, observer.Everything); err != nil {
		return nil, err
	}
	switch {
	case len(state.VolumesOn(node.ID)) > 0:
		return p.backTo(v1alpha1.SubPhaseVerifying, "more volumes have arrived on the node")
	case call != nil && call.Refused && call.Refusals >= maxRemovalRefusals:
		return nil, operation.Fail(
			"the backend refused the removal %d times (%s). The node holds no volumes and stays in the cluster. Likely causes: %s. The control plane's log has the reason",
			call.Refusals,
			call.Error,
			strings.Join(removal.LikelyCauses(state, node), "; "),
		)
	}
	blockers := removal.Refusals(state, node)
	switch silent, err := topology.StorageNodePodBlocker(ctx, p.Client, p.op.Namespace, p.op.Status.WorkerNode); {
	case err != nil:
		return nil, err
	case silent != "":
		blockers = append(blockers, removal.Blocker{Kind: removal.Paused, Message: silent})
	}
	if len(blockers) > 0 {
		return p.blocked("the node is empty, but cannot be removed yet", blockers), nil
	}
	if wait, err := p.Steps.Recheck(ctx, state); wait != nil || err != nil {
		return wait, err
	}
	// The grant implies this, unless it rests on an override.
	if blockers, err := p.writeOffBlockers(ctx, state, nil, nil); len(blockers) > 0 || err != nil {
		return operation.Blocked("cannot give up the node's disks", blockers...), err
	}
	return p.Steps.Call(ctx, "removal request", func(ctx context.Context) error {
		return p.Backend.RemoveNode(ctx, p.op.Status.ClusterUUID, node.ID)
	})
}

// stillAwaitsBudget returns a wait if the last reading shows only the budget in the way, as while the
// paths of the moved volumes are being checked. That spares the backend a full reading for each Job.
func (p *pass) stillAwaitsBudget(ctx context.Context) (*operation.Wait, error) {
	state, node, member := p.lastSeen(ctx)
	if !member || p.op.Status.Call != nil || len(state.VolumesOn(node.ID)) > 0 || len(removal.Refusals(state, node)) > 0 {
		return nil, nil
	}
	return p.Steps.Recheck(ctx, state)
}

// committed reports whether it is too late to cancel: the backend has, or may have, queued the
// removal. An operation that is being deleted still lets go after the stall time.
func (p *pass) committed() bool {
	status := p.op.Status
	if status.Step != string(v1alpha1.SubPhaseRemoving) || status.Call == nil {
		return false
	}
	if deleted := p.op.DeletionTimestamp; deleted != nil && operation.Now().Sub(deleted.Time) > p.Timing.Stall {
		return false
	}
	return status.Call.Accepted || !status.Call.Refused && !operation.IsStandIn(p.Steps.Cluster)
}
