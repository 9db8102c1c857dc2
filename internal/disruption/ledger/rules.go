package ledger

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/queue"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Rules are the settings that claims are judged by.
type Rules struct {
	Limits queue.Limits
	Sync   safety.Sync
	// MaxWorkers bounds the workers that drains have down or resyncing.
	MaxWorkers int
	// Drained maps the workers that are in that state to the nodes that their drain stopped.
	Drained map[string][]string
	// Guard is the options of Node Guard, or nil when it is off.
	Guard *string
}

// RulesOf returns a cluster's rules.
func RulesOf(cluster *v1alpha1.StorageCluster, sync safety.Sync) Rules {
	rules := Rules{
		Limits: Limits(cluster.Spec.VolumeMigrationSettings), Sync: sync,
		MaxWorkers: int(ptr.Deref(cluster.Spec.MaxConcurrentWorkerRestarts, 1)), Drained: map[string][]string{},
	}
	if features := cluster.Spec.NodeManagerFeatures; features != nil {
		rules.Guard = features.NodeGuard
	}
	for _, drain := range cluster.Status.Drains {
		// A worker that is gone for good is a dead one, and counts against the parity alone.
		if len(drain.Disrupted) > 0 && !drain.Vanished {
			rules.Drained[drain.Worker] = drain.Disrupted
		}
	}
	return rules
}

// workerBlockers are the rules that only drains must meet.
func (r Rules) workerBlockers(budget v1alpha1.Budget, claim v1alpha1.ClaimStatus, state *storage.State, outage safety.Outage) []string {
	var workers, drained []string
	for worker, nodes := range r.Drained {
		workers, drained = append(workers, worker), append(drained, nodes...)
	}
	for _, other := range budget.Claims {
		if other.Granted && other.Worker != "" {
			workers, drained = append(workers, other.Worker), append(drained, other.Nodes...)
		}
	}
	workers = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(workers))), func(w string) bool { return w == claim.Worker })

	var blockers []string
	if len(workers) >= r.MaxWorkers {
		blockers = append(
			blockers,
			fmt.Sprintf("maxConcurrentWorkerRestarts is %d, and taken by the drain of %s; it ends when the worker is uncordoned and back in sync",
				r.MaxWorkers, prose.List(workers)),
		)
	}
	if r.Guard == nil {
		return blockers
	}
	guard, err := safety.ParseGuard(*r.Guard)
	if err != nil {
		return append(blockers, fmt.Sprintf("Node Guard releases nothing while spec.nodeManagerFeatures.nodeGuard is invalid: %v", err))
	}
	return append(blockers, guard.Blockers(state, outage, drained)...)
}
