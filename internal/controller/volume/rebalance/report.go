package rebalance

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/rebalance"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

const maxReason = 1024

func round(value float64) float64 { return math.Round(value*10) / 10 }

// record writes a cycle into the status.
func (p *pass) record(v verdict) {
	cycle := &v1alpha1.RebalancingCycle{
		Number:             1,
		At:                 metav1.NewMicroTime(p.now),
		ObservedGeneration: p.cluster.Generation,
		Outcome:            v.outcome,
	}
	if last := p.status.Cycle; last != nil {
		cycle.Number += last.Number
	}
	for _, reason := range v.reasons {
		cycle.Reasons = append(cycle.Reasons, status.Shorten(reason, maxReason))
	}
	for _, move := range v.plan.Moves {
		cycle.Plan = append(cycle.Plan, v1alpha1.PlannedMove{
			PVName:             move.Binding.PV,
			PVC:                move.Binding.PVC,
			Volumes:            move.Volumes,
			Score:              round(move.Score),
			SourceNodeUUID:     move.Source,
			TargetNodeUUID:     move.Target,
			SourceDeviationPct: round(move.SourceAfter),
			TargetDeviationPct: round(move.TargetAfter),
		})
	}
	now := new(metav1.NewTime(p.now))
	*p.status = v1alpha1.RebalancingMetrics{
		Cycle: cycle, NodeMetrics: v.nodes, LastEvaluatedAt: now, LastMigrationAt: p.status.LastMigrationAt, RecentMoves: p.status.RecentMoves,
	}
	if v.outcome == v1alpha1.CycleMigrating {
		p.status.LastMigrationAt = now
	}
	summarise(p.status)
}

func summarise(status *v1alpha1.RebalancingMetrics) {
	nodes := status.NodeMetrics
	if len(nodes) == 0 {
		return
	}
	byDeviation := func(a, b v1alpha1.NodeLoad) int { return cmp.Compare(a.LatencyDeviationPct, b.LatencyDeviationPct) }
	hottest, coolest := slices.MaxFunc(nodes, byDeviation), slices.MinFunc(nodes, byDeviation)
	sum := 0.0
	for _, node := range nodes {
		sum += node.LatencyDeviationPct
	}
	status.HottestNodeUUID, status.CoolestNodeUUID = hottest.NodeUUID, coolest.NodeUUID
	status.MaxDeviationPct, status.AvgDeviationPct = hottest.LatencyDeviationPct, round(sum/float64(len(nodes)))
	status.ImbalancePercent = round(hottest.LatencyDeviationPct - coolest.LatencyDeviationPct)
}

// publish updates the metrics, and tells of a hot node that is left so, unless the last cycle told the same.
func (p *pass) publish(v verdict, last *v1alpha1.RebalancingCycle) {
	p.export(v)
	cycle := p.status.Cycle
	repeated := last != nil && last.Outcome == cycle.Outcome && slices.Equal(last.Reasons, cycle.Reasons) &&
		slices.EqualFunc(last.Plan, cycle.Plan, func(a, b v1alpha1.PlannedMove) bool {
			return a.PVName == b.PVName && a.TargetNodeUUID == b.TargetNodeUUID
		})
	if repeated || !slices.ContainsFunc(v.nodes, p.hot) {
		return
	}
	var parts []string
	if v.outcome == v1alpha1.CycleDryRun {
		for _, move := range v.plan.Moves {
			parts = append(parts, "dry run: would move "+describe(v.state, move))
		}
	}
	if parts = append(parts, cycle.Reasons...); len(parts) > 0 {
		p.Events.Emit(status.Event{Reason: v1alpha1.EventRebalancingDeferred, Message: strings.Join(parts, "; ")}, p.cluster)
	}
}

func describe(state *storage.State, move rebalance.Move) string {
	return fmt.Sprintf("%s from %s to %s, which should leave them %.0f%% and %.0f%% above their baselines",
		move.Binding, state.NodeName(move.Source), state.NodeName(move.Target), move.SourceAfter, move.TargetAfter)
}

func (p *pass) announceEnds(ended []*v1alpha1.VolumeMigration) {
	for _, m := range ended {
		event := status.Event{
			Reason:  v1alpha1.EventRebalancingComplete,
			Message: fmt.Sprintf("VolumeMigration/%s ended %s: %s", m.Name, m.Status.Phase, m.Status.Message),
		}
		if m.Status.Phase != v1alpha1.MigrationCompleted {
			event.Warning, event.Reason = true, v1alpha1.EventRebalancingFailed
		}
		if p.owns(m) {
			p.Events.Emit(event, p.cluster)
		}
	}
}
