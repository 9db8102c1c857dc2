package clusterops

import (
	"context"
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/topology"
)

const (
	stepStopping = "shutting-down"
	stepStarting = "starting"
)

// rolling restarts the nodes wave by wave. A wave does not wait for the last one's resync: the
// budget makes it wait, unless parity or a failure domain covers both.
func (p *pass) rolling() []operation.Step {
	step := func(name string, do func(context.Context) (*operation.Wait, error)) operation.Step {
		return operation.Step{Name: name, Do: func(ctx context.Context) (*operation.Wait, error) {
			wait, err := do(ctx)
			if rolling := p.op.Status.NodeRollingRestartStatus; rolling != nil && wait != nil {
				rolling.NodePhase = p.op.Status.Step
				done := len(rolling.ProcessedNodes)
				wait.Message = fmt.Sprintf("%d of %d nodes restarted; %s", done, done+len(rolling.PendingNodes), wait.Message)
			}
			return wait, err
		}}
	}
	steps := []operation.Step{
		step(stepStopping, p.stopWave), step("snode-refresh", p.refreshAgents),
		step("restarting", p.startWave), step("rebalancing", p.awaitSync),
	}
	if p.op.Status.Step == stepTakingOver {
		return slices.Insert(steps, 0, operation.Step{Name: stepTakingOver, Do: p.findWave})
	}
	return steps
}

func (p *pass) stopWave(ctx context.Context) (*operation.Wait, error) {
	if len(p.op.Status.Disrupted) == 0 {
		if wait, err := p.chooseWave(ctx); wait != nil || err != nil {
			return wait, err
		}
	}
	if err := p.shortenWave(ctx); err != nil {
		return nil, err
	}
	wave := p.op.Status.NodeRollingRestartStatus.CurrentNodes
	if len(wave) == 0 {
		return nil, nil
	}
	return p.Steps.Stop(ctx, p.Backend, operation.Stop{Nodes: wave, ForceSilent: true})
}

// shortenWave gives up on the rest of a wave that has begun and cannot go on, so that what is down
// comes back first.
func (p *pass) shortenWave(ctx context.Context) error {
	status := &p.op.Status
	if len(status.Disrupted) == 0 || status.Claim == nil {
		return nil
	}
	rest := slices.DeleteFunc(
		slices.Clone(status.NodeRollingRestartStatus.CurrentNodes),
		func(id string) bool { return slices.Contains(status.Disrupted, id) },
	)
	unfit, err := p.unfitWorkers(ctx, nil, rest)
	if answer := ledger.Answer(p.Steps.Cluster.Status.Budget, p.op.UID, *status.Claim); !answer.Granted || len(unfit) > 0 {
		status.NodeRollingRestartStatus.CurrentNodes = slices.Clone(status.Disrupted)
	}
	return err
}

// chooseWave picks the next nodes among the workers that could start them again.
func (p *pass) chooseWave(ctx context.Context) (*operation.Wait, error) {
	state, err := p.read(ctx, observer.Nodes)
	if err != nil {
		return nil, err
	}
	members := ids(state.Members())
	if p.op.Status.NodeRollingRestartStatus == nil {
		p.op.Status.NodeRollingRestartStatus = &v1alpha1.NodeRollingRestartStatus{PendingNodes: slices.Clone(members)}
	}
	rolling := p.op.Status.NodeRollingRestartStatus
	rolling.PendingNodes = slices.DeleteFunc(rolling.PendingNodes, func(id string) bool { return !slices.Contains(members, id) })

	workers, err := topology.StorageWorkers(ctx, p.Client, p.Steps.Cluster, state)
	if err != nil {
		return nil, err
	}
	locks, err := p.locks(ctx)
	if err != nil {
		return nil, err
	}
	var candidates [][]string
	var blockers []string
	for _, worker := range workers {
		pending := slices.DeleteFunc(worker.Nodes, func(id string) bool { return !slices.Contains(rolling.PendingNodes, id) })
		unable, err := p.Steps.CannotStartOn(ctx, worker.Name)
		for _, id := range pending {
			if holder := locks[id]; holder != "" {
				unable = append(unable, fmt.Sprintf("StorageNodeOps/%s is working on %s; wait for it", holder, state.NodeName(id)))
			}
		}
		switch {
		case err != nil:
			return nil, err
		case len(pending) > 0 && len(unable) > 0:
			blockers = append(blockers, unable...)
		case len(pending) > 0:
			candidates = append(candidates, pending)
		}
	}
	rolling.CurrentNodes = safety.NextWave(state, candidates, ledger.RulesOf(p.Steps.Cluster, p.Timing.Sync()).MaxWorkers)
	if len(rolling.CurrentNodes) > 0 || len(rolling.PendingNodes) == 0 {
		return nil, nil
	}
	if p.op.Status.Claim = nil; len(blockers) == 0 {
		blockers = []string{fmt.Sprintf("no worker is known for nodes %s; apply their StorageNodeSet again", prose.List(rolling.PendingNodes))}
	}
	return operation.Blocked("waiting for workers", blockers...), nil
}

// locks maps nodes to the operations that hold them.
func (p *pass) locks(ctx context.Context) (map[string]string, error) {
	roster, err := topology.ReadNodeInventory(ctx, p.Client, p.op.Namespace)
	locks := map[string]string{}
	for _, node := range roster.Nodes {
		locks[node.Status.UUID] = node.Status.ActiveOpsRef
	}
	return locks, err
}

func (p *pass) startCurrent(ctx context.Context) (*operation.Wait, error) {
	state, err := p.read(ctx, observer.Nodes)
	if err != nil {
		return nil, err
	}
	return p.startOnWorkers(ctx, state, p.op.Status.NodeRollingRestartStatus.CurrentNodes)
}

func (p *pass) startWave(ctx context.Context) (*operation.Wait, error) {
	if wait, err := p.startCurrent(ctx); wait != nil || err != nil {
		return wait, err
	}
	rolling := p.op.Status.NodeRollingRestartStatus
	rolling.ProcessedNodes = append(rolling.ProcessedNodes, rolling.CurrentNodes...)
	rolling.PendingNodes = slices.DeleteFunc(rolling.PendingNodes, func(id string) bool { return slices.Contains(rolling.CurrentNodes, id) })
	rolling.CurrentNodes, p.op.Status.Disrupted = nil, nil
	if len(rolling.PendingNodes) == 0 {
		return nil, nil
	}
	p.Steps.Enter(stepStopping)
	return operation.Waiting("choosing the next nodes"), nil
}

func (p *pass) awaitSync(ctx context.Context) (*operation.Wait, error) {
	rolling := p.op.Status.NodeRollingRestartStatus
	restarted := func(c v1alpha1.Charge) bool { return slices.Contains(rolling.ProcessedNodes, c.Node) }
	// The cached ledger is enough to keep waiting, but may not show the last wave yet.
	charges := p.Steps.Cluster.Status.Budget.Charges
	if !slices.ContainsFunc(charges, restarted) {
		state, err := p.read(ctx, observer.Nodes)
		if err != nil {
			return nil, err
		}
		charges = p.Steps.Charges(state)
	}
	if slices.ContainsFunc(charges, restarted) {
		return operation.Waiting("waiting until all are back in sync"), nil
	}
	rolling.NodePhase = ""
	return nil, nil
}
