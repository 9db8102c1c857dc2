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
func (s *clusterScope) record(v verdict) {
	cycle := &v1alpha1.RebalancingCycle{
		Number:             1,
		At:                 metav1.NewMicroTime(s.now),
		ObservedGeneration: s.cluster.Generation,
		Outcome:            v.outcome,
	}
	if last := s.status.Cycle; last != nil {
		cycle.Number += last.Number
	}
	for _, reason := range v.reasons {
		cycle.Reasons = append(cycle.Reasons, status.Shorten(reason, maxReason))
	}
	for _, migration := range v.plan.Migrations {
		cycle.Plan = append(cycle.Plan, v1alpha1.PlannedMove{
			PVName:             migration.Binding.PV,
			PVC:                migration.Binding.PVC,
			Volumes:            migration.Volumes,
			Score:              round(migration.Score),
			SourceNodeUUID:     migration.Source,
			TargetNodeUUID:     migration.Target,
			SourceDeviationPct: round(migration.SourceAfter),
			TargetDeviationPct: round(migration.TargetAfter),
		})
	}
	now := new(metav1.NewTime(s.now))
	*s.status = v1alpha1.RebalancingMetrics{
		Cycle: cycle, NodeMetrics: v.nodes, LastEvaluatedAt: now, LastMigrationAt: s.status.LastMigrationAt, RecentMoves: s.status.RecentMoves,
	}
	if v.outcome == v1alpha1.CycleMigrating {
		s.status.LastMigrationAt = now
	}
	summarise(s.status)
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

// publish updates the metrics, and emits an event if a node is left hot, unless the last cycle reported the same.
func (s *clusterScope) publish(v verdict, last *v1alpha1.RebalancingCycle) {
	s.export(v)
	cycle := s.status.Cycle
	repeated := last != nil && last.Outcome == cycle.Outcome && slices.Equal(last.Reasons, cycle.Reasons) &&
		slices.EqualFunc(last.Plan, cycle.Plan, func(a, b v1alpha1.PlannedMove) bool {
			return a.PVName == b.PVName && a.TargetNodeUUID == b.TargetNodeUUID
		})
	if repeated || !slices.ContainsFunc(v.nodes, s.hot) {
		return
	}
	var parts []string
	if v.outcome == v1alpha1.CycleDryRun {
		for _, migration := range v.plan.Migrations {
			parts = append(parts, "dry run: would move "+describe(v.state, migration))
		}
	}
	parts = append(parts, cycle.Reasons...)
	if len(parts) > 0 {
		s.writer.Event(status.Event{Reason: v1alpha1.EventRebalancingDeferred, Message: strings.Join(parts, "; ")})
	}
}

func describe(state *storage.State, migration rebalance.Migration) string {
	return fmt.Sprintf("%s from %s to %s, which should leave them %.0f%% and %.0f%% above their baselines",
		migration.Binding, state.NodeName(migration.Source), state.NodeName(migration.Target), migration.SourceAfter, migration.TargetAfter)
}

func (s *clusterScope) reportEnded(ended []*v1alpha1.VolumeMigration) {
	for _, m := range ended {
		event := status.Event{
			Reason:  v1alpha1.EventRebalancingComplete,
			Message: fmt.Sprintf("VolumeMigration/%s ended %s: %s", m.Name, m.Status.Phase, m.Status.Message),
		}
		if m.Status.Phase != v1alpha1.MigrationCompleted {
			event.Warning, event.Reason = true, v1alpha1.EventRebalancingFailed
		}
		if s.owns(m) {
			s.writer.Event(event)
		}
	}
}
