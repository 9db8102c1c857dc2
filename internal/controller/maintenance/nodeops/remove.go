package nodeops

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/operation/nodepower"
	"github.com/ballast-storage/ballast/internal/policy/removal"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// maxRemovalRefusals ends a removal that the backend keeps refusing for a reason it does not tell.
// Going on would leave the node suspended, which blocks all other maintenance.
const maxRemovalRefusals = 6

const removing = "the backend is removing the node, which cannot be cancelled; its worker must stay up until then"

func (o *nodeOperation) removal() operation.Action {
	const removed = "the node has been removed"
	return operation.Action{
		Steps: operation.Steps{
			kinds.Recovering: o.seq.IfDisrupted(o.recoverService),
			kinds.Validating: o.asSubPhase(o.validateRemoval),
			// Validating disrupts nothing if the node was removed already.
			kinds.Suspending: o.asSubPhase(o.seq.IfDisrupted(o.suspend)),
			kinds.Migrating:  o.asSubPhase(o.evacuate),
			kinds.Verifying:  o.asSubPhase(o.verifyEmpty),
			kinds.Removing:   o.asSubPhase(o.removeNode),

			kinds.Recalling:     o.recallMigrations,
			kinds.ResumingAgain: o.seq.IfDisrupted(o.resumeAgain),
		},
		Check:     o.checkRemoval,
		Committed: o.removalCommitted,
		Succeeded: func() string {
			o.runner.Notify(status.Event{Reason: v1alpha1.EventNodeRemoved, Message: removed})
			return removed
		},
	}
}

// validateRemoval checks the whole removal before anything is touched, and then gets the grant.
func (o *nodeOperation) validateRemoval(ctx context.Context) error {
	if o.standsInLine(ctx) {
		o.seq.Await(observer.Nodes)
		return disruption.Waiting(o.seq.Request(v1alpha1.IntentRemove, o.nodes(), false).Blockers...)
	}
	state, node, err := o.read(ctx, observer.Snapshots)
	if err != nil || node.Status == storage.NodeRemoved {
		return err
	}
	if cause := removal.Impossible(state, node); cause != "" {
		return status.Failed("%s", cause)
	}
	evacuation, err := o.plan(ctx, o.env.Client, state, node)
	if err != nil {
		return err
	}
	o.warn(removal.Warnings(state, node))

	if blockers := removal.Obstacles(state, node, evacuation.Plan); len(blockers) > 0 {
		o.seq.Release()
		return o.blocked("the removal cannot begin", blockers)
	}
	// A grant would keep a newcomer that gets stuck from being restarted or removed.
	if err := operation.AwaitExpansion(ctx, o.env.Live, o.env.Timing, o.seq.Cluster); err != nil {
		o.seq.Release()
		return err
	}
	if answer := o.seq.Request(v1alpha1.IntentRemove, o.nodes(), false); !answer.Granted {
		o.seq.Await(observer.Nodes)
		return disruption.Waiting(answer.Blockers...)
	}
	// The grant overlooks a rebalance while others' migrations run, since they raise the same flag. It may also be an expansion's,
	// which would wait for the suspended node as long as the removal waited for it.
	if state.Cluster.Rebalancing {
		if safety.Rebuilding(state) {
			o.seq.Release() // The budget then says what the rebuild waits for.
		}
		o.seq.Await(observer.Nodes)
		return disruption.Waiting(safety.Rebalancing)
	}
	// A node that somebody had suspended beforehand is resumed too, should the removal fail.
	o.seq.Disrupt(node.ID)
	return nil
}

// standsInLine reports whether the claim has no grant yet and the cached state shows nothing else
// in the way. That spares the backend. Only newly read state may fail the removal or cost it its place.
func (o *nodeOperation) standsInLine(ctx context.Context) bool {
	if !o.seq.Queued() {
		return false
	}
	state, node, ok := o.cached(ctx)
	if !ok || removal.Impossible(state, node) != "" {
		return false
	}
	evacuation, err := o.plan(ctx, o.env.Client, state, node)
	return err == nil && len(removal.Obstacles(state, node, evacuation.Plan)) == 0
}

// verifyEmpty confirms that every volume has left, and deletes the system volumes.
func (o *nodeOperation) verifyEmpty(ctx context.Context) error {
	state, node, err := o.read(ctx, observer.Volumes)
	if err != nil {
		return err
	}
	evacuation, err := o.plan(ctx, o.env.Client, state, node)
	if err != nil {
		return err
	}
	o.seq.Await(observer.Volumes)
	switch {
	case evacuation.Pending > 0:
		return o.backTo(v1alpha1.SubPhaseMigrating, "more volumes have arrived on the node")
	case len(evacuation.System) > 0:
		return o.deleteSystemVolumes(ctx, evacuation.System)
	case len(evacuation.Deleting) > 0:
		return status.Progressing("waiting for the backend to delete %s", prose.Names(evacuation.Deleting))
	}
	return nil
}

func (o *nodeOperation) deleteSystemVolumes(ctx context.Context, vols []storage.Volume) error {
	// Data is about to be destroyed, so the cache's word that no PV exists is not enough.
	var pvs corev1.PersistentVolumeList
	if err := o.env.Live.List(ctx, &pvs); err != nil {
		return fmt.Errorf("listing PVs: %w", err)
	}
	for i := range pvs.Items {
		handle, _ := volumes.HandleOf(&pvs.Items[i])
		if slices.ContainsFunc(vols, func(v storage.Volume) bool { return v.ID == handle.VolumeID }) {
			return o.backTo(v1alpha1.SubPhaseMigrating, fmt.Sprintf("PV %s has appeared for a volume on the node", pvs.Items[i].Name))
		}
	}
	err := o.seq.Call(ctx, "request to delete system volumes "+prose.Names(vols), func(ctx context.Context) error {
		for _, volume := range vols {
			if err := o.backend.DeleteVolume(ctx, o.op.Status.ClusterUUID, volume.PoolID, volume.ID); err != nil {
				return err
			}
		}
		return nil
	})
	o.seq.Await(observer.Volumes)
	return err
}

// removeNode asks for the removal, which the backend only queues, and waits until it has happened.
func (o *nodeOperation) removeNode(ctx context.Context) error {
	call := o.op.Status.Call
	o.seq.Await(observer.Nodes)
	if err := o.stillAwaitsBudget(ctx); err != nil {
		return err
	}
	if _, _, member := o.cached(ctx); member && call != nil && call.Accepted {
		return status.Progressing(removing)
	}
	state, node, err := o.read(ctx, observer.Nodes)
	if err != nil || node.Status == storage.NodeRemoved {
		return err
	}
	// Where the reply was lost, the removal may still show. One such glimpse proves nothing lasting.
	begun := state.ClusterUnreadable || node.Status == storage.NodeInShutdown || node.Status == storage.NodeOffline
	switch {
	case call != nil && call.Accepted, call != nil && !call.Refused && begun:
		return status.Progressing(removing)
	case o.env.Timing.UntilDue(call) > 0:
		return o.seq.Pending("removal request")
	}

	return o.requestRemoval(ctx)
}

// requestRemoval checks everything a last time, on fresh state, and sends the request.
func (o *nodeOperation) requestRemoval(ctx context.Context) error {
	if err := nodepower.AwaitUngrantedCalls(ctx, o.seq); err != nil {
		return err
	}
	fresh, err := o.seq.Fresh(ctx)
	if err != nil {
		return err
	}
	state, node, call := fresh.State, o.nodeIn(fresh.State), o.op.Status.Call
	switch {
	case len(state.VolumesOn(node.ID)) > 0:
		return o.backTo(v1alpha1.SubPhaseVerifying, "more volumes have arrived on the node")
	case call != nil && call.Refused && call.Refusals >= maxRemovalRefusals:
		return status.Failed("the backend refused the removal %d times (%s). The node holds no volumes and stays in the cluster. "+
			"Likely causes: %s. The control plane's log has the reason",
			call.Refusals, call.Error, strings.Join(removal.LikelyCauses(state, node), "; "))
	}
	blockers := removal.Refusals(state, node)
	switch silent, err := topology.StorageNodePodBlocker(ctx, o.env.Client, o.op.Namespace, o.op.Status.WorkerNode); {
	case err != nil:
		return err
	case silent != "":
		blockers = append(blockers, removal.Blocker{Kind: removal.Paused, Message: silent})
	}
	if len(blockers) > 0 {
		return o.blocked("the node is empty, but cannot be removed yet", blockers)
	}
	if err := o.seq.AwaitLivePaths(ctx, state, node); err != nil {
		return err
	}
	if err := o.seq.Confirm(ctx, fresh); err != nil {
		return err
	}
	// The grant implies this, unless it rests on an override.
	switch blockers, err := o.writeOffBlockers(ctx, fresh, nil, nil); {
	case err != nil:
		return err
	case len(blockers) > 0:
		return status.Blocked("cannot give up the node's disks", blockers...)
	}
	return o.seq.Call(ctx, "removal request", func(ctx context.Context) error {
		return o.backend.RemoveNode(ctx, o.op.Status.ClusterUUID, node.ID)
	})
}

// stillAwaitsBudget returns a wait if the cached state shows only the budget in the way, as while the
// paths of the moved volumes are being checked. That spares the backend a full read for each Job.
func (o *nodeOperation) stillAwaitsBudget(ctx context.Context) error {
	state, node, member := o.cached(ctx)
	if !member || o.op.Status.Call != nil || len(state.VolumesOn(node.ID)) > 0 || len(removal.Refusals(state, node)) > 0 {
		return nil
	}
	if err := o.seq.StillBlocked(ctx, state); err != nil {
		return err
	}
	return o.seq.AwaitLivePaths(ctx, state, node)
}

// removalCommitted reports whether it is too late to cancel: the backend has, or may have, queued the
// removal. An operation that is being deleted still lets go after the stall time.
func (o *nodeOperation) removalCommitted() bool {
	st := o.op.Status
	if st.Step != kinds.Removing || st.Call == nil {
		return false
	}
	if deleted := o.op.DeletionTimestamp; deleted != nil && operation.Now().Sub(deleted.Time) > o.env.Timing.Stall {
		return false
	}
	unanswered := !st.Call.Refused && !operation.IsPlaceholder(o.seq.Cluster)
	return st.Call.Accepted || unanswered
}
