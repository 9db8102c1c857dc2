package clusterops

import (
	"context"
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/operation/nodepower"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
)

// rolling restarts the nodes wave by wave. A wave does not wait for the last one's resync: the budget makes it wait, unless parity or
// a failure domain covers both.
func (o *clusterOperation) rolling() operation.Steps {
	return operation.Steps{
		kinds.WaveTakingOver: o.findWave,
		kinds.WaveStopping:   o.counting(o.stopWave),
		kinds.WaveRefreshing: o.counting(o.refreshAgents),
		kinds.WaveStarting:   o.counting(o.startWave),
		kinds.WaveSyncing:    o.counting(o.awaitSync),

		kinds.StartingAgain: o.seq.IfDisrupted(o.startCurrent),
	}
}

// counting adds to a step's wait how many nodes have restarted.
func (o *clusterOperation) counting(do operation.StepFunc) operation.StepFunc {
	return func(ctx context.Context) error {
		err := do(ctx)
		wait, waiting := status.AsWait(err)
		if rolling := o.op.Status.NodeRollingRestartStatus; rolling != nil && waiting && !wait.Unreadable {
			rolling.NodePhase = o.op.Status.Step
			done := len(rolling.ProcessedNodes)
			wait.Message = fmt.Sprintf("%d of %d nodes restarted; %s", done, done+len(rolling.PendingNodes), wait.Message)
		}
		return err
	}
}

func (o *clusterOperation) stopWave(ctx context.Context) error {
	if len(o.op.Status.Disrupted) == 0 {
		if err := o.chooseWave(ctx); err != nil {
			return err
		}
	}
	if err := o.shortenWave(ctx); err != nil {
		return err
	}
	wave := o.op.Status.NodeRollingRestartStatus.CurrentNodes
	if len(wave) == 0 {
		return nil
	}
	return nodepower.Stop(ctx, o.seq, o.backend, nodepower.StopOptions{Nodes: wave, ForceSilent: true})
}

// chooseWave picks the next nodes among the workers that could start them again.
func (o *clusterOperation) chooseWave(ctx context.Context) error {
	state, err := o.read(ctx, observer.Nodes)
	if err != nil {
		return err
	}
	members := ids(state.Members())
	if o.op.Status.NodeRollingRestartStatus == nil {
		o.op.Status.NodeRollingRestartStatus = &v1alpha1.NodeRollingRestartStatus{PendingNodes: slices.Clone(members)}
	}
	rolling := o.op.Status.NodeRollingRestartStatus
	rolling.PendingNodes = slices.DeleteFunc(rolling.PendingNodes, func(id string) bool { return !slices.Contains(members, id) })

	workers, err := topology.StorageWorkers(ctx, o.env.Client, o.seq.Cluster, state)
	if err != nil {
		return err
	}
	locks, err := o.locks(ctx)
	if err != nil {
		return err
	}
	var candidates [][]string
	var blockers []string
	for _, worker := range workers {
		pending := slices.DeleteFunc(worker.Nodes, func(id string) bool { return !slices.Contains(rolling.PendingNodes, id) })
		unable, err := nodepower.CheckWorker(ctx, o.seq.Claimant, worker.Name)
		for _, id := range pending {
			if holder := locks[id]; holder != "" {
				unable = append(unable, fmt.Sprintf("StorageNodeOps/%s is working on %s; wait for it", holder, state.NodeName(id)))
			}
		}
		switch {
		case err != nil:
			return err
		case len(pending) > 0 && len(unable) > 0:
			blockers = append(blockers, unable...)
		case len(pending) > 0:
			candidates = append(candidates, pending)
		}
	}
	maxWorkers := ledger.RulesOf(o.seq.Cluster, o.env.Timing.Sync()).MaxWorkers
	if o.op.Spec.Action == v1alpha1.ClusterUpgrade {
		rolling.CurrentNodes = safety.NextUpgradeWave(state, candidates, maxWorkers, len(rolling.ProcessedNodes) > 0)
	} else {
		rolling.CurrentNodes = safety.NextWave(state, candidates, maxWorkers)
	}
	if len(rolling.CurrentNodes) > 0 || len(rolling.PendingNodes) == 0 {
		return nil
	}
	o.seq.Release()
	if len(blockers) == 0 {
		blockers = []string{fmt.Sprintf("no worker is known for nodes %s; apply their StorageNodeSet again", prose.List(rolling.PendingNodes))}
	}
	return status.Blocked("waiting for workers", blockers...)
}

// locks maps nodes to the operations that hold them.
func (o *clusterOperation) locks(ctx context.Context) (map[string]string, error) {
	inventory, err := topology.ReadNodeInventory(ctx, o.env.Client, o.op.Namespace)
	locks := map[string]string{}
	for _, node := range inventory.Nodes {
		locks[node.Status.UUID] = node.Status.ActiveOpsRef
	}
	return locks, err
}

func (o *clusterOperation) startCurrent(ctx context.Context) error {
	state, err := o.read(ctx, observer.Nodes)
	if err != nil {
		return err
	}
	return o.startOnWorkers(ctx, state, o.op.Status.NodeRollingRestartStatus.CurrentNodes, nil)
}

func (o *clusterOperation) startWave(ctx context.Context) error {
	if err := o.startCurrent(ctx); err != nil {
		return err
	}
	return o.nextWave()
}

// nextWave counts the wave as done, and goes back for another if nodes are left.
func (o *clusterOperation) nextWave() error {
	rolling := o.op.Status.NodeRollingRestartStatus
	rolling.ProcessedNodes = append(rolling.ProcessedNodes, rolling.CurrentNodes...)
	rolling.PendingNodes = slices.DeleteFunc(rolling.PendingNodes, func(id string) bool { return slices.Contains(rolling.CurrentNodes, id) })
	rolling.CurrentNodes, o.op.Status.Disrupted = nil, nil
	if len(rolling.PendingNodes) == 0 {
		return nil
	}
	o.seq.Enter(kinds.WaveStopping)
	return status.Progressing("choosing the next nodes")
}

func (o *clusterOperation) awaitSync(ctx context.Context) error {
	rolling := o.op.Status.NodeRollingRestartStatus
	restarted := func(c v1alpha1.Charge) bool { return slices.Contains(rolling.ProcessedNodes, c.Node) }
	// The cached ledger is enough to keep waiting, but may not show the last wave yet.
	charges := o.seq.Cluster.Status.Budget.Charges
	if !slices.ContainsFunc(charges, restarted) {
		state, err := o.read(ctx, observer.Nodes)
		if err != nil {
			return err
		}
		charges = o.seq.Charges(state)
	}
	if slices.ContainsFunc(charges, restarted) {
		return status.Progressing("waiting until all are back in sync")
	}
	rolling.NodePhase = ""
	return o.noteOldAgents(ctx)
}
