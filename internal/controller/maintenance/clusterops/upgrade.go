package clusterops

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// maxFailedStarts is how often a node may fail to start on its new image. The backend also drops a start for passing reasons.
const maxFailedStarts = 2

// longStart tells a start that the backend has dropped, which ends at once, from one that has waited in vain for the engine.
const longStart = 2 * time.Minute

// upgrade is a rolling restart onto other images. Unlike that, it waits until each wave is in sync before it touches the next.
func (o *clusterOperation) upgrade() operation.Steps {
	return operation.Steps{
		kinds.UpgradePreparing: o.prepareUpgrade,
		kinds.WaveStopping:     o.counting(o.stopWave),
		kinds.WaveStarting:     o.counting(o.startOnNewImages),
		kinds.WaveVerifying:    o.counting(o.verifyWave),

		kinds.StartingAgain:         o.seq.IfDisrupted(o.startOnOldImages),
		kinds.UpgradeEndingCommands: o.endCommands,
	}
}

// prepareUpgrade proves that the command line can be run, since a node would otherwise be stopped for nothing. It then fixes the images,
// so that an edit of a set does not change an upgrade under way.
func (o *clusterOperation) prepareUpgrade(ctx context.Context) error {
	changes, err := topology.EngineChanges(ctx, o.env.Live, o.seq.Cluster)
	if err != nil {
		return err
	}
	if err := o.awaitUpgraded(ctx, changes); err != nil {
		return err
	}
	if len(changes) > 0 {
		switch ran, err := o.backend.TryCommandLine(ctx, o.op.Status.ClusterUUID); {
		case simplyblock.IsRefused(err):
			return status.Failed("simplyblock's command line does not work, so no node was touched (%v)", err)
		case err != nil:
			return status.Blocked("cannot run simplyblock's command line", err.Error())
		case !ran:
			return status.Progressing("trying simplyblock's command line")
		}
	} else {
		o.outcome = "nothing to do: every node runs the images that its StorageNodeSet names, or that names none"
	}
	rolling := &v1alpha1.NodeRollingRestartStatus{}
	for _, change := range changes {
		rolling.PendingNodes = append(rolling.PendingNodes, change.Node)
	}
	o.op.Status.EngineChanges, o.op.Status.NodeRollingRestartStatus = changes, rolling
	return nil
}

// awaitUpgraded waits while a node that this upgrade leaves out is unhealthy. An earlier one may have stopped at it, for its image.
func (o *clusterOperation) awaitUpgraded(ctx context.Context, changes []v1alpha1.EngineChange) error {
	state, err := o.read(ctx, observer.Nodes)
	if err != nil {
		return err
	}
	unhealthy := state.NodesWhere(func(n storage.Node) bool {
		return n.Status == storage.NodeOnline && !n.Healthy &&
			!slices.ContainsFunc(changes, func(change v1alpha1.EngineChange) bool { return change.Node == n.ID })
	})
	if len(unhealthy) > 0 {
		return status.Blocked("the upgrade cannot begin", prose.Names(unhealthy)+" has its image already, but fails its health check; "+
			"wait for it, or delete this operation and roll back")
	}
	return nil
}

// wave returns the changes of the nodes that are being upgraded now.
func (o *clusterOperation) wave() []v1alpha1.EngineChange {
	return slices.DeleteFunc(slices.Clone(o.op.Status.EngineChanges), func(change v1alpha1.EngineChange) bool {
		return !slices.Contains(o.op.Status.NodeRollingRestartStatus.CurrentNodes, change.Node)
	})
}

func (o *clusterOperation) startWaveOn(ctx context.Context, images func(v1alpha1.EngineChange) v1alpha1.Engine) error {
	state, err := o.read(ctx, observer.Nodes)
	if err != nil {
		return err
	}
	engines := map[string]v1alpha1.Engine{}
	for _, change := range o.wave() {
		engines[change.Node] = images(change)
	}
	return o.startOnWorkers(ctx, state, o.op.Status.NodeRollingRestartStatus.CurrentNodes, engines)
}

func (o *clusterOperation) startOnNewImages(ctx context.Context) error {
	st := &o.op.Status
	// A node that was down already must also get its old image back, should the new one fail.
	st.Disrupted = slices.Clone(st.NodeRollingRestartStatus.CurrentNodes)
	if call := st.Call; call != nil && call.Refused &&
		(call.Refusals >= maxFailedStarts || call.SentAt.Sub(call.FirstSentAt.Time) > longStart) {
		return o.stoppedAt(st.CallNode, fmt.Sprintf("did not start on the new image (%s)", call.Error))
	}
	return o.startWaveOn(ctx, func(change v1alpha1.EngineChange) v1alpha1.Engine { return change.To })
}

// startOnOldImages brings back those of the wave that are down. One that serves is left alone, whatever it runs.
func (o *clusterOperation) startOnOldImages(ctx context.Context) error {
	return o.startWaveOn(ctx, func(change v1alpha1.EngineChange) v1alpha1.Engine {
		if change.To.SPDKProxyImage == "" {
			change.From.SPDKProxyImage = ""
		}
		return change.From
	})
}

// verifyWave takes the images from the pods, since the backend falls back to the old ones without a word.
func (o *clusterOperation) verifyWave(ctx context.Context) error {
	state, err := o.read(ctx, observer.Nodes)
	if err != nil {
		return err
	}
	charges := o.seq.Charges(state)
	for _, change := range o.wave() {
		node, _ := state.Node(change.Node)
		charged := slices.ContainsFunc(charges, func(c v1alpha1.Charge) bool { return c.Node == node.ID })
		if err := o.verifyNode(ctx, node, change, charged); err != nil {
			return err
		}
		if charged {
			return status.Progressing("waiting until %s is back in sync: %s", node, cmp.Or(safety.NotInSyncReason(node, state), "it is settling"))
		}
	}
	if err := o.endCommands(ctx); err != nil {
		return err
	}
	return o.nextWave()
}

func (o *clusterOperation) verifyNode(ctx context.Context, node storage.Node, change v1alpha1.EngineChange, charged bool) error {
	overdue := time.Since(o.op.Status.StepStartedAt.Time) > o.env.Timing.Stall
	switch {
	case node.InTransition():
		return status.Progressing("%s is %s", node, node.Status)
	case !node.Serving():
		return o.stoppedAt(node.ID, fmt.Sprintf("turned %s before it was in sync", node.Status))
	case len(node.RemovedDevices()) > 0 || node.MustRelocate():
		return o.stoppedAt(node.ID, "has lost a disk")
	case overdue && (!node.Healthy || node.Uptime < o.env.Timing.MinUptime && node.Status == storage.NodeOnline):
		return o.stoppedAt(node.ID, fmt.Sprintf("is not steadily healthy after %s", o.env.Timing.Stall))
	}
	// The cache is enough to keep waiting, but neither to fail nor to go on.
	running, err := o.engineOf(ctx, o.env.Client, node.ID)
	if err == nil && (!charged || !running.Satisfies(change.To)) {
		running, err = o.engineOf(ctx, o.env.Live, node.ID)
	}
	if err != nil || running.Satisfies(change.To) {
		return err
	}
	return o.stoppedAt(node.ID, fmt.Sprintf("does not run the new image, but %s", cmp.Or(running.SPDKImage, "has no running SPDK pod")))
}

func (o *clusterOperation) engineOf(ctx context.Context, from client.Reader, id string) (v1alpha1.Engine, error) {
	inventory, err := topology.ReadNodeInventory(ctx, o.env.Client, o.op.Namespace)
	i := slices.IndexFunc(inventory.Nodes, func(node *v1alpha1.StorageNode) bool { return node.Status.UUID == id })
	if err != nil || i < 0 {
		return v1alpha1.Engine{}, err
	}
	engines, err := topology.ReadEngines(ctx, from, o.op.Namespace)
	return engines.Of(inventory.Nodes[i]), err
}

// stoppedAt fails the upgrade, and says how to go on or back.
func (o *clusterOperation) stoppedAt(id, what string) error {
	name, old := id, ""
	if state := o.env.Observer.LastGood(o.seq.Cluster); state != nil {
		name = state.NodeName(id)
	}
	for _, change := range o.wave() {
		old = cmp.Or(old, change.From.SPDKImage)
	}
	return status.Failed("the upgrade stopped at %s, which %s. To resume, upgrade again. To roll back, first set spdkImage to %s",
		name, what, cmp.Or(old, "the old image"))
}

func (o *clusterOperation) endCommands(ctx context.Context) error {
	switch ended, err := o.backend.EndCommands(ctx, o.op.Status.ClusterUUID); {
	case err != nil || ended:
		return err
	default:
		return status.Progressing("waiting for simplyblock's command line to end")
	}
}
