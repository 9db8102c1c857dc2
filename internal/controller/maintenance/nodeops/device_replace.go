package nodeops

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/nodepower"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// unlessReplaced skips the restart if the node had found its new disk already, as after a reboot.
func (d deviceChange) unlessReplaced(do operation.StepFunc) operation.StepFunc {
	return func(ctx context.Context) error {
		if d.record().Adopted {
			return nil
		}
		return do(ctx)
	}
}

func (d deviceChange) stopForNewDevice(ctx context.Context) error {
	return nodepower.Stop(ctx, d.seq, d.backend, nodepower.StopOptions{Nodes: d.nodes(), RestartOn: d.op.Status.WorkerNode})
}

// refreshAgent has the storage-node pod start anew, which is when it takes disks from the kernel. It does so only on a worker without
// SPDK pods, and its absence would make any other node there unreachable.
func (d deviceChange) refreshAgent(ctx context.Context) error {
	state, node, err := d.read(ctx, observer.Nodes)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(state.Members(), func(n storage.Node) bool { return n.Host == node.Host && n.Status != storage.NodeOffline }) {
		return nil
	}
	return nodepower.RefreshAgents(ctx, d.seq, d.op.Status.WorkerNode)
}

func (d deviceChange) startWithNewDevice(ctx context.Context) error {
	return nodepower.Start(ctx, d.seq, d.backend, nodepower.StartOptions{
		Nodes: d.nodes(), Worker: d.op.Status.WorkerNode, Restart: simplyblock.Restart{NewDevices: topology.NewDevices(d.op)},
	})
}

// adopt takes in what the start has found.
func (d deviceChange) adopt(ctx context.Context) error {
	d.seq.Release()
	_, node, err := d.read(ctx, observer.Devices)
	switch {
	case err != nil:
		return err
	case node.InTransition():
		return status.Progressing("%s is %s", node, node.Status)
	case node.HasNewDevice(), d.record().Adopted && awaitsPromotion(node):
		return d.promote(ctx, node)
	case !d.record().Adopted:
		return status.Failed("%s has restarted, and found no new disk; put one in, name its address in spec.newSsdPcie unless it is in the "+
			"old one's slot, and create this request again", node)
	}
	return nil
}

// awaitWhole judges the outcome by the node's disks and the budget's own count.
func (d deviceChange) awaitWhole(ctx context.Context) error {
	if err := d.awaitRebuild(ctx); err != nil {
		return err
	}
	journal := meta.FindStatusCondition(d.seq.Cluster.Status.Conditions, v1alpha1.ConditionJournalsRestored)
	state, node, err := d.read(ctx, observer.Nodes)
	switch {
	case err != nil:
		return err
	case len(node.RemovedDevices()) > 0:
		return status.Failed("device %s has failed meanwhile; create this request again", prose.Names(node.RemovedDevices()))
	case slices.ContainsFunc(d.seq.Charges(state), func(c v1alpha1.Charge) bool { return c.Node == node.ID }):
		return status.Progressing("waiting until the node is back in sync: %s", cmp.Or(safety.NotInSyncReason(node, state), "it is settling"))
	case journal != nil:
		return status.Blocked("waiting for a journal", journal.Message)
	case node.OnlineDevices <= d.record().Kept:
		return status.Failed("the backend has taken no new disk into service; see the control plane's log")
	}
	return nil
}
