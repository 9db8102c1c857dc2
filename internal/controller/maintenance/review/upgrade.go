package review

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// planUpgrade is blocked unless each worker could be the first to go.
func (w *clusterView) planUpgrade(ctx context.Context, d *draft) error {
	protection, err := disruption.ReadProtection(ctx, w.Client, w.cluster.Namespace)
	if err != nil {
		return err
	}
	workers := slices.Clone(w.workers)
	slices.SortFunc(workers, func(a, b topology.Worker) int { return prose.CompareNames(a.Name, b.Name) })
	condensed := safety.Condense(w.state)
	// Naming the volumes takes the whole cluster state, so workers that are held alike share one wording.
	worded := map[string][]string{"": nil}
	for _, worker := range workers {
		d.block(worker.Name, protection.Conflicts(worker.Name)...)
		gist := strings.Join(w.asFirst(worker, condensed), "\n")
		if _, known := worded[gist]; !known {
			worded[gist] = w.asFirst(worker, w.state)
		}
		d.block(worker.Name, worded[gist]...)
	}
	// One drain may begin beside a dead node, but the next would wait for a resync that never ends.
	if len(d.Blockers) == 0 {
		d.block("", safety.Warnings(w.state, nil)...)
	}

	d.block("", w.webhookBlockers(ctx)...)
	if outdated := w.outdated(); len(outdated) > 0 {
		d.note("drains leave the storage engine as it is, and %s do not run their spdkImage yet; see `kubectl ballast plan engine-upgrade`",
			prose.List(outdated))
	}
	rules := ledger.RulesOf(w.cluster, safety.Sync{})
	rules.Drained = nil
	var held []string
	d.Waves, held = waves(recovered(condensed), workers, rules)
	if len(held) > 0 {
		d.note("no wave has room for %s, even once every node is back in sync", prose.List(held))
	}
	d.Estimate, d.DeadlineSeconds = estimate(w.cluster.Status.Budget.Outages, len(d.Waves)), w.cluster.Spec.DrainDeadlineSeconds
	if e, limit := d.Estimate, d.DeadlineSeconds; e != nil && limit != nil && len(d.Waves) > 1 && e.LongestSeconds > int64(*limit) {
		d.Warnings = append(d.Warnings, fmt.Sprintf("a worker may be held for %s while the one before it recovers, "+
			"and the platform waits only %s; raise its drain timeout, or pause between workers",
			time.Duration(e.LongestSeconds)*time.Second, time.Duration(*limit)*time.Second))
	}
	return nil
}

// asFirst says what would hold the worker's drain if it began now, without an override.
func (w *clusterView) asFirst(worker topology.Worker, state *storage.State) []string {
	budget := w.cluster.Status.Budget
	budget.Claims = slices.DeleteFunc(slices.Clone(budget.Claims), func(c v1alpha1.ClaimStatus) bool {
		return c.Holder == disruption.DrainHolder(worker.Name) && c.Overridden
	})
	_, answer := disruption.JudgeWorker(worker, nil, budget, state, w.input())
	return answer.Blockers
}

// recovered is the cluster as it is between two waves: every node is up, and all is in sync and rebuilt.
func recovered(state *storage.State) *storage.State {
	calm := *state
	calm.ClusterUnreadable, calm.Cluster.Status, calm.Cluster.Rebalancing = false, storage.ClusterActive, false
	calm.Nodes, calm.Volumes = state.Members(), slices.Clone(state.Volumes)
	for i := range calm.Nodes {
		if node := &calm.Nodes[i]; !node.Serving() {
			node.Status, node.Healthy, node.DevicesUnreadable = storage.NodeOnline, true, false
			node.Devices = slices.Repeat([]storage.Device{{Status: storage.DeviceOnline}}, len(node.Devices))
		} else {
			node.Devices = slices.DeleteFunc(slices.Clone(node.Devices), func(d storage.Device) bool { return d.Status == storage.DeviceFailed })
		}
	}
	for i := range calm.Volumes {
		calm.Volumes[i].Migrating = false
	}
	return &calm
}

// waves groups the workers as the ledger would if all asked at once, in the given order.
func waves(state *storage.State, workers []topology.Worker, rules ledger.Rules) (planned []v1alpha1.Wave, held []string) {
	// Without failure domains no wave outgrows the parity, which spares most of the questions.
	limit := rules.MaxWorkers
	if !state.Cluster.FailureDomains {
		limit = min(limit, state.Cluster.Parity)
	}
	for len(workers) > 0 {
		var wave v1alpha1.Wave
		var budget v1alpha1.Budget
		var later []topology.Worker
		for _, worker := range workers {
			if len(wave.Workers) < limit {
				if after, answer := ledger.DryRun(budget, disruption.DrainClaim(worker), state, ledger.Input{Rules: rules}); answer.Granted {
					budget.Claims, wave.Workers = after.Claims, append(wave.Workers, worker.Name)
					continue
				}
			}
			if len(wave.Workers) == 0 {
				held = append(held, worker.Name)
			} else {
				later = append(later, worker)
			}
		}
		workers = later
		if len(wave.Workers) > 0 {
			planned = append(planned, wave)
		}
	}
	return planned, held
}

// estimate prefers drains, which include a reboot, to restarts. It takes the median, since a node
// may have been left down on purpose.
func estimate(outages []v1alpha1.Outage, waves int) *v1alpha1.Estimate {
	fromDrains := slices.ContainsFunc(outages, func(o v1alpha1.Outage) bool { return o.Drain && o.Until != nil })
	var seconds []int64
	for _, outage := range outages {
		if outage.Until != nil && outage.Drain == fromDrains {
			seconds = append(seconds, max(outage.Until.Unix()-outage.Since.Unix(), 1))
		}
	}
	if len(seconds) == 0 {
		return nil
	}
	slices.Sort(seconds)
	median := seconds[len(seconds)/2]
	return &v1alpha1.Estimate{
		Samples:        len(seconds),
		FromDrains:     fromDrains,
		WaveSeconds:    median,
		LongestSeconds: slices.Max(seconds),
		TotalSeconds:   median * int64(waves),
	}
}
