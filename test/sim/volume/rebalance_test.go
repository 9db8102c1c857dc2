package volume_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
	"github.com/ballast-storage/ballast/test/sim"
)

// rebalancer drives and watches the example cluster's rebalancing.
type rebalancer struct {
	t   *testing.T
	env *sim.Env
	// busy are the three volumes that make the first node hot.
	busy []harness.Volume
}

func dryRun() sim.Options {
	return sim.Options{Example: &sandbox.Example{Volumes: 9, EditCluster: func(c *v1alpha1.StorageCluster) {
		c.Spec.VolumeAutoPlacement = &v1alpha1.VolumeAutoPlacement{Enabled: new(true), MigrationEnabled: new(false)}
	}}}
}

// startRebalancer makes the first node hot, and returns once a dry run has a plan for it.
func startRebalancer(t *testing.T, env *sim.Env) (rebalancer, *v1alpha1.RebalancingMetrics) {
	t.Helper()
	r, url := rebalancer{t, env, []harness.Volume{env.Volumes[0], env.Volumes[4], env.Volumes[8]}}, servePrometheus(t, env)
	r.set(func(s *v1alpha1.VolumeAutoPlacement) {
		s.LatencyBenchmarkEnabled, s.LatencyBenchmarkInterval, s.PrometheusURL = new(true), "2m", url
		s.EvaluationInterval = "20s"
	})
	r.says(v1alpha1.CycleBalanced)
	// Of the 16,000 IOPS that a node can serve, any two of these make it hot.
	for i, iops := range []int{4600, 4400, 4200} {
		env.Load(r.busy[i], iops)
	}
	return r, r.await(func(s *v1alpha1.RebalancingMetrics) bool { return s.MaxDeviationPct > 400 && len(s.Cycle.Plan) > 0 })
}

func (r rebalancer) set(edit func(*v1alpha1.VolumeAutoPlacement)) {
	r.t.Helper()
	cluster := r.env.Cluster()
	r.env.Edit(cluster, func() { edit(cluster.Spec.VolumeAutoPlacement) })
}

// await waits for a cycle that follows the current spec and satisfies holds.
func (r rebalancer) await(holds func(*v1alpha1.RebalancingMetrics) bool) *v1alpha1.RebalancingMetrics {
	r.t.Helper()
	cluster := r.env.Cluster()
	r.env.WaitFor(cluster, func() bool {
		status := cluster.Status.RebalancingMetrics
		return status != nil && status.Cycle != nil && status.Cycle.ObservedGeneration == cluster.Generation && holds(status)
	})
	return cluster.Status.RebalancingMetrics
}

func (r rebalancer) says(outcome v1alpha1.CycleOutcome, texts ...string) *v1alpha1.RebalancingMetrics {
	r.t.Helper()
	return r.await(func(status *v1alpha1.RebalancingMetrics) bool {
		return status.Cycle.Outcome == outcome && harness.ContainsAll(strings.Join(status.Cycle.Reasons, "\n"), texts...)
	})
}

// keeps waits for an outcome, and requires every cycle seen among the next ten to have it too.
func (r rebalancer) keeps(outcome v1alpha1.CycleOutcome, texts ...string) *v1alpha1.RebalancingMetrics {
	r.t.Helper()
	first := r.says(outcome, texts...).Cycle.Number
	return r.await(func(status *v1alpha1.RebalancingMetrics) bool {
		require.Equal(r.t, outcome, status.Cycle.Outcome, status.Cycle.Reasons)
		return status.Cycle.Number >= first+10
	})
}

// migrations returns the rebalancer's migrations as targets by PV.
func (r rebalancer) migrations() map[string][]string {
	r.t.Helper()
	var list v1alpha1.VolumeMigrationList
	labels := client.MatchingLabels{v1alpha1.LabelRebalancer: "true", "storage.simplyblock.io/cluster": sandbox.ExampleCluster}
	require.NoError(r.t, r.env.Client.List(r.t.Context(), &list, labels))
	migrations := map[string][]string{}
	for _, m := range list.Items {
		migrations[m.Spec.PVName] = append(migrations[m.Spec.PVName], m.Spec.TargetNodeUUID)
	}
	return migrations
}

// coolDown ends the dry run, and waits until the cluster is balanced.
func (r rebalancer) coolDown() {
	r.t.Helper()
	r.set(func(s *v1alpha1.VolumeAutoPlacement) { s.MigrationEnabled = nil })
	r.says(v1alpha1.CycleBalanced)
}

func TestRebalancerSaysWhatItLacks(t *testing.T) {
	sim.Run(t, dryRun(), func(t *testing.T, env *sim.Env) {
		r := rebalancer{t: t, env: env}
		r.says(v1alpha1.CycleInvalidSpec, "latencyBenchmarkEnabled", "prometheusURL")
		down := env.Serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
		r.set(func(s *v1alpha1.VolumeAutoPlacement) { s.LatencyBenchmarkEnabled, s.PrometheusURL = new(true), down })
		r.says(v1alpha1.CycleUnmeasured, "querying Prometheus")
	})
}

func TestRebalancerPlansADryRunWithEachBackendAndMigratesNothing(t *testing.T) {
	sim.Run(t, dryRun(), func(t *testing.T, env *sim.Env) {
		r, status := startRebalancer(t, env)
		plan := status.Cycle.Plan
		require.Len(t, plan, 2)
		assert.Equal(t, env.StorageNodes()[0].Status.UUID, status.HottestNodeUUID)
		assert.NotEqual(t, plan[0].TargetNodeUUID, plan[1].TargetNodeUUID)
		assert.InDelta(t, 4600+0.1*4600*4096/1e6, plan[0].Score, 0.1)
		r.set(func(s *v1alpha1.VolumeAutoPlacement) { s.MetricsBackend = v1alpha1.MetricsUniform })
		assert.InDelta(t, 1, r.says(v1alpha1.CycleDryRun).Cycle.Plan[0].Score, 0)
		r.set(func(s *v1alpha1.VolumeAutoPlacement) { s.MetricsBackend = v1alpha1.MetricsControlPlane })
		assert.Equal(t, plan, r.keeps(v1alpha1.CycleDryRun).Cycle.Plan)
		env.WaitForEvent(env.Cluster(), v1alpha1.EventRebalancingDeferred)
		assert.Empty(t, r.migrations())
	})
}

func TestRebalancerStandsStillWithoutMeasurementsAndDuringMaintenance(t *testing.T) {
	sim.Run(t, dryRun(), func(t *testing.T, env *sim.Env) {
		r, _ := startRebalancer(t, env)
		nodes := env.StorageNodes()
		r.set(func(s *v1alpha1.VolumeAutoPlacement) { s.MetricsBackend = v1alpha1.MetricsControlPlane })
		r.says(v1alpha1.CycleDryRun)
		env.Backend.SetSamplesLost(true)
		r.set(func(s *v1alpha1.VolumeAutoPlacement) { s.MigrationEnabled = nil })
		r.keeps(v1alpha1.CycleUnmeasured, "no recent I/O sample")
		env.Run(harness.Op("suspend", v1alpha1.ActionSuspend, nodes[3]))
		env.Backend.SetSamplesLost(false)
		r.keeps(v1alpha1.CyclePaused, "not online and healthy")
		r.set(func(s *v1alpha1.VolumeAutoPlacement) { s.MigrationEnabled, s.MetricsBackend = new(false), "" })
		env.Run(harness.Op("resume", v1alpha1.ActionResume, nodes[3]))
		r.says(v1alpha1.CycleDryRun)
		assert.Empty(t, r.migrations())
	})
}

// The rebalancer's counters belong to the process, so this test does not run in parallel.
func TestRebalancerCoolsTheHotNodeByItsPlanAndThenRests(t *testing.T) {
	sim.Simulate(t, dryRun(), func(t *testing.T, env *sim.Env) {
		r, dry := startRebalancer(t, env)
		plan, planned := dry.Cycle.Plan, map[string][]string{}
		for _, move := range plan {
			planned[move.PVName] = []string{move.TargetNodeUUID}
		}
		metric := func(name string, labels map[string]string) []float64 {
			return harness.MetricValues(t, prometheus.Gatherers{env.Metrics(), ctrlmetrics.Registry}, "simplyblock_rebalancer_"+name, labels)
		}
		migratingCycles := func() (total float64) {
			for _, count := range metric("evaluation_total", map[string]string{"cluster": sandbox.ExampleCluster, "result": "migrated"}) {
				total += count
			}
			return total
		}
		before, workload := migratingCycles(), env.StartWorkload(r.busy...)
		r.set(func(s *v1alpha1.VolumeAutoPlacement) { s.MigrationEnabled = nil })
		status := r.keeps(v1alpha1.CycleBalanced)
		workload.Verify()
		assert.Equal(t, planned, r.migrations())
		assert.InDelta(t, max(plan[0].TargetDeviationPct, plan[1].TargetDeviationPct), status.MaxDeviationPct, 5, "as predicted")
		assert.NotNil(t, status.LastMigrationAt)
		env.WaitForEvent(env.Cluster(), v1alpha1.EventRebalancingStarted)
		env.WaitForEvent(env.Cluster(), v1alpha1.EventRebalancingComplete)

		byUUID := map[string]string{"cluster": r.busy[0].ClusterID}
		assert.InDelta(t, 1, migratingCycles()-before, 0)
		assert.NotEmpty(t, metric("migrations_total", map[string]string{"cluster": sandbox.ExampleCluster, "source_node": dry.HottestNodeUUID}))
		assert.Equal(t, []float64{2}, metric("cooldown_volumes", byUUID))
		assert.NotEmpty(t, metric("node_latency_deviation_pct", byUUID))
		assert.NotEmpty(t, metric("max_latency_deviation_pct", byUUID))
		assert.NotEmpty(t, metric("pinned_blocked_total", nil))
	})
}

func TestRebalancerLeavesAGiantWhereItIs(t *testing.T) {
	prereq.Long(t)
	sim.Run(t, dryRun(), func(t *testing.T, env *sim.Env) {
		r, _ := startRebalancer(t, env)
		r.coolDown()
		before := r.migrations()
		env.Load(r.busy[2], 14000)
		r.keeps(v1alpha1.CycleDeferred, "would overload any node")
		assert.Equal(t, before, r.migrations())
	})
}

func TestRebalancerCoolDownsOutliveTheMigrationsAndTheOperator(t *testing.T) {
	prereq.Long(t)
	sim.Run(t, dryRun(), func(t *testing.T, env *sim.Env) {
		r, _ := startRebalancer(t, env)
		// An hour outlasts the steps below, which the default does not.
		r.set(func(s *v1alpha1.VolumeAutoPlacement) { s.DefaultCoolDownSeconds = new(int32(3600)) })
		r.coolDown()
		env.Load(r.busy[2], 5000)
		r.says(v1alpha1.CycleBalanced)
		r.set(func(s *v1alpha1.VolumeAutoPlacement) { s.MigrationEnabled = new(false) })
		manual := harness.Migration("manual", r.busy[2], env.NodeOf(r.busy[0]))
		env.Create(manual)
		env.MigrationEnds(manual, v1alpha1.MigrationCompleted)
		r.says(v1alpha1.CycleDeferred, "cooling down", r.busy[0].Name, r.busy[2].Name)
		require.NoError(t, env.Client.DeleteAllOf(t.Context(), &v1alpha1.VolumeMigration{}, client.InNamespace(sandbox.Namespace)))
		env.KillOperator()
		r.set(func(s *v1alpha1.VolumeAutoPlacement) { s.MigrationEnabled = nil })
		r.keeps(v1alpha1.CycleDeferred, "cooling down", r.busy[0].Name, r.busy[2].Name)
		assert.Empty(t, r.migrations())
		r.set(func(s *v1alpha1.VolumeAutoPlacement) { s.DefaultCoolDownSeconds = new(int32(0)) })
		r.says(v1alpha1.CycleBalanced)
		assert.Len(t, r.migrations(), 1)
	})
}
