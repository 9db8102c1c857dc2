package rebalance

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/volume/rebalance/load"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/policy/rebalance"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// verdict is what a cycle found and decided.
type verdict struct {
	outcome v1alpha1.CycleOutcome
	reasons []string
	// failed means that something could not be read.
	failed bool
	// state is nil if the backend was not read.
	state *storage.State
	// nodes are those with a usable measurement.
	nodes []v1alpha1.NodeLoad
	plan  rebalance.Plan
}

func (v verdict) with(outcome v1alpha1.CycleOutcome, reasons ...string) verdict {
	v.outcome, v.reasons = outcome, reasons
	return v
}

func (v verdict) unreadable(err error) verdict {
	v.failed = true
	return v.with(v1alpha1.CycleUnmeasured, err.Error())
}

func (s *clusterScope) evaluate(ctx context.Context) verdict {
	var v verdict
	if len(s.invalid) > 0 {
		v.failed = true
		return v.with(v1alpha1.CycleInvalidSpec, s.invalid...)
	}
	var nodes v1alpha1.StorageNodeList
	err := s.Client.List(ctx, &nodes, client.InNamespace(s.cluster.Namespace))
	if err == nil {
		v.state, err = s.Observer.Read(ctx, s.cluster, observer.Volumes)
	}
	if err != nil {
		return v.unreadable(fmt.Errorf("reading the cluster: %w", err))
	}
	var unmeasured []string
	v.nodes, unmeasured = s.latencies(v.state, nodes.Items)
	if pauses := slices.Concat(maintenance(s.cluster), s.workInProgress(v.state, nodes.Items), rebalance.PauseReasons(v.state)); len(
		pauses,
	) > 0 {
		return v.with(v1alpha1.CyclePaused, pauses...)
	}
	if len(unmeasured) > 0 {
		return v.with(v1alpha1.CycleUnmeasured, unmeasured...)
	}
	if slices.ContainsFunc(v.nodes, s.hot) {
		return s.decide(ctx, v)
	}
	// Query with no volumes, so that a wrong prometheusURL shows before a node is hot.
	if _, err := s.meter().Scores(ctx, s.cluster.Status.UUID, nil); err != nil {
		return v.unreadable(err)
	}
	return v.with(v1alpha1.CycleBalanced, fmt.Sprintf("no node's latency is %g%% above its baseline", s.settings.Limits.Threshold))
}

func (s *clusterScope) hot(node v1alpha1.NodeLoad) bool {
	return s.settings.Limits.Hot(node.LatencyDeviationPct)
}

// decide measures the volumes and plans.
func (s *clusterScope) decide(ctx context.Context, v verdict) verdict {
	inputs := rebalance.Inputs{Deviations: map[string]float64{}, Cooling: s.cooling(v)}
	for _, node := range v.nodes {
		inputs.Deviations[node.NodeUUID] = node.LatencyDeviationPct
	}
	var err error
	if inputs.Bindings, err = volumes.Bindings(ctx, s.Client, v.state.Volumes); err != nil {
		return v.unreadable(err)
	}
	bound := func(volume storage.Volume) bool { return inputs.Bindings[volume.ID].PV != "" }
	// The uniform backend only counts volumes, so it would take the probes' own volumes for busy ones.
	volumes := v.state.VolumesWhere(func(volume storage.Volume) bool {
		counts := bound(volume) || s.settings.Backend != v1alpha1.MetricsUniform
		return volume.Ready && counts
	})
	if inputs.Scores, err = s.meter().Scores(ctx, s.cluster.Status.UUID, volumes); err != nil {
		return v.unreadable(err)
	}
	if missing := slices.DeleteFunc(volumes, func(volume storage.Volume) bool {
		_, measured := inputs.Scores[volume.ID]
		return measured || !bound(volume) || !s.settings.Limits.Hot(inputs.Deviations[volume.NodeID])
	}); len(missing) > 0 {
		return v.with(
			v1alpha1.CycleUnmeasured,
			fmt.Sprintf(
				"metricsBackend %s has no recent I/O sample of %s; check that Prometheus scrapes the control plane's /api/v1/cluster/metrics",
				s.settings.Backend,
				prose.Names(missing),
			),
		)
	}
	limits := s.settings.Limits
	limits.Counted = s.settings.Backend == v1alpha1.MetricsUniform
	v.plan = rebalance.Decide(rebalance.BuildNodes(v.state, inputs), limits)
	switch disabled := ledger.MigrationsDisabled(s.cluster); {
	case len(v.plan.Migrations) == 0:
		return v.with(v1alpha1.CycleDeferred, v.plan.Deferred...)
	case s.settings.DryRun:
		return v.with(v1alpha1.CycleDryRun, v.plan.Deferred...)
	case disabled != "":
		return v.with(v1alpha1.CyclePaused, disabled)
	}
	return v.with(v1alpha1.CycleMigrating, v.plan.Deferred...)
}

func (s *clusterScope) meter() load.Meter {
	switch s.settings.Backend {
	case v1alpha1.MetricsUniform:
		return load.Uniform{}
	case v1alpha1.MetricsControlPlane:
		return load.ControlPlane{Backend: s.backend, Weights: s.settings.Weights}
	}
	return load.Prometheus{URL: s.settings.PrometheusURL, Weights: s.settings.Weights, Transport: s.prometheus}
}

// maintenance lists the maintenance that the cluster's status shows.
func maintenance(cluster *v1alpha1.StorageCluster) []string {
	var reasons, holders []string
	for _, claim := range cluster.Status.Budget.Claims {
		holders = append(holders, claim.Holder.String())
	}
	if name := cluster.Status.ActiveOpsRef; name != "" {
		holders = append(holders, "StorageClusterOps/"+name)
	}
	if len(holders) > 0 {
		reasons = append(reasons, "maintenance is under way: "+prose.List(holders))
	}
	if len(cluster.Status.Drains) > 0 {
		reasons = append(reasons, "a worker is being drained; see status.drains")
	}
	if len(cluster.Status.Budget.Charges) > 0 {
		reasons = append(reasons, "a node is down or not yet back in sync; see status.budget.charges")
	}
	if cluster.Status.Budget.Realigning {
		reasons = append(reasons, "a data realignment is starting")
	}
	return reasons
}

// workInProgress names the cluster's unfinished migrations and node operations.
func (s *clusterScope) workInProgress(state *storage.State, nodes []v1alpha1.StorageNode) []string {
	var names []string
	for _, m := range s.migrations {
		target, _ := storage.ParseUUID(m.Spec.TargetNodeUUID)
		_, targetInCluster := state.Node(target)
		ours := targetInCluster || m.Status.ClusterUUID == s.cluster.Status.UUID
		if ours && !m.Status.Phase.Final() {
			names = append(names, "VolumeMigration/"+m.Name)
		}
	}
	for _, node := range nodes {
		if _, ours := state.Node(node.Status.UUID); ours && node.Status.ActiveOpsRef != "" {
			names = append(names, "StorageNodeOps/"+node.Status.ActiveOpsRef)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []string{"waiting for the end of " + prose.List(names)}
}

// latencies returns the usable measurements of the nodes that can hold volumes, and what is wrong with the rest.
func (s *clusterScope) latencies(state *storage.State, objects []v1alpha1.StorageNode) (loads []v1alpha1.NodeLoad, problems []string) {
	probes, counts := map[string]*v1alpha1.LatencyMetrics{}, map[string]int{}
	for _, object := range objects {
		probes[object.Status.UUID] = object.Status.LatencyMetrics
	}
	for _, volume := range state.Volumes {
		counts[volume.NodeID]++
	}
	var missing, old, outdated []string
	for _, node := range state.NodesWhere(placement.CanReceive) {
		probe := probes[node.ID]
		switch deviation, ok := probe.Deviation(s.LatencyP99); {
		case !ok:
			missing = append(missing, node.String())
		case s.now.Sub(probe.MeasuredAt.Time) > s.settings.StaleAfter():
			old = append(old, node.String())
		case s.migratedSince(node.ID, probe.MeasuredAt.Time):
			outdated = append(outdated, node.String())
		default:
			load := v1alpha1.NodeLoad{NodeUUID: node.ID, LatencyDeviationPct: round(deviation), VolumeCount: counts[node.ID]}
			load.LastUpdated.Time = probe.MeasuredAt.Time
			loads = append(loads, load)
		}
	}
	if len(missing) > 0 {
		problems = append(problems, fmt.Sprintf("no baseline and probe yet of %s; if that lasts, look at the probe Jobs", prose.List(missing)))
	}
	if len(old) > 0 {
		problems = append(problems,
			fmt.Sprintf("the last probe of %s is more than %s old; look at the probe Jobs", prose.List(old), s.settings.StaleAfter()))
	}
	if len(outdated) > 0 {
		problems = append(problems, fmt.Sprintf("a volume has moved since the last probe of %s; waiting for the next", prose.List(outdated)))
	}
	return loads, problems
}
