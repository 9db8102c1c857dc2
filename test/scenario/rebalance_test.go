package scenario_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/local"
	"github.com/ballast-storage/ballast/internal/sandbox/process"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
)

const scrapeConfig = `
global: {scrape_interval: 500ms}
scrape_configs:
- job_name: simplyblock
  metrics_path: /api/v1/cluster/metrics
  basic_auth: {username: %q, password: %q}
  static_configs: [{targets: [%q]}]
`

func loopbackAddress(t *testing.T) string {
	t.Helper()
	port, err := local.ReservePort()
	require.NoError(t, err)
	t.Cleanup(port.Release)
	return port.Address()
}

// startPrometheus scrapes the sandbox's backend until the test ends.
func startPrometheus(t *testing.T, env *harness.Env, program, address string) {
	t.Helper()
	var cluster struct{ ID, Secret string }
	env.REST(http.MethodGet, "/clusters/"+env.Cluster().Status.UUID+"/", nil, &cluster)
	dir := t.TempDir()
	config := filepath.Join(dir, "prometheus.yml")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, scrapeConfig, cluster.ID, cluster.Secret, strings.TrimPrefix(env.Sandbox.BackendURL, "http://")), 0o600))
	server, err := process.Start(process.Spec{Path: program, Log: filepath.Join(dir, "log"), Args: []string{
		"--config.file=" + config, "--storage.tsdb.path=" + filepath.Join(dir, "data"), "--web.listen-address=" + address,
	}})
	require.NoError(t, err)
	t.Cleanup(server.Kill)
}

// rebalancer drives and watches the example cluster's rebalancing.
type rebalancer struct {
	t   *testing.T
	env *harness.Env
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

// moves returns the rebalancer's migrations as targets by PV.
func (r rebalancer) moves() map[string][]string {
	r.t.Helper()
	var list v1alpha1.VolumeMigrationList
	require.NoError(r.t, r.env.Client.List(r.t.Context(), &list, client.MatchingLabels{v1alpha1.LabelRebalancer: "true", "storage.simplyblock.io/cluster": sandbox.ExampleCluster}))
	moves := map[string][]string{}
	for _, m := range list.Items {
		moves[m.Spec.PVName] = append(moves[m.Spec.PVName], m.Spec.TargetNodeUUID)
	}
	return moves
}

func scrape(t *testing.T, address string) string {
	t.Helper()
	response, err := http.Get("http://" + address + "/metrics")
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(text)
}

func TestRebalancing(t *testing.T) {
	t.Parallel()
	program := prereq.Program(t, "prometheus")
	prometheus, metrics := loopbackAddress(t), loopbackAddress(t)
	env := harness.Start(t, harness.Options{
		Example: true, Volumes: 9, Sandbox: sandbox.Options{OperatorArgs: []string{"--metrics-bind-address=" + metrics, "--metrics-secure=false"}},
		EditCluster: func(c *v1alpha1.StorageCluster) {
			c.Spec.VolumeAutoPlacement = &v1alpha1.VolumeAutoPlacement{Enabled: new(true), MigrationEnabled: new(false), EvaluationInterval: "200ms"}
		},
	})
	nodes := env.StorageNodes()
	hot, busy := nodes[0].Status.UUID, []harness.Volume{env.Volumes[0], env.Volumes[4], env.Volumes[8]}
	r := rebalancer{t, env}

	r.says(v1alpha1.CycleInvalidSpec, "latencyBenchmarkEnabled", "prometheusURL")
	r.set(func(s *v1alpha1.VolumeAutoPlacement) {
		s.LatencyBenchmarkEnabled, s.LatencyBenchmarkInterval, s.PrometheusURL = new(true), "2s", "http://"+prometheus
	})
	r.says(v1alpha1.CycleUnmeasured, "querying Prometheus")
	// Of the 16,000 IOPS that a node can serve, any two of these make it hot.
	for i, iops := range []int{4600, 4400, 4200} {
		env.Load(busy[i], iops)
	}
	startPrometheus(t, env, program, prometheus)
	var plan []v1alpha1.PlannedMove
	planned := map[string][]string{}

	step(t, env, "a dry run plans, with each backend, and moves nothing", func(t *testing.T, env *harness.Env) {
		r := rebalancer{t, env}
		status := r.await(func(s *v1alpha1.RebalancingMetrics) bool { return s.MaxDeviationPct > 400 && len(s.Cycle.Plan) > 0 })
		plan = status.Cycle.Plan
		require.Len(t, plan, 2)
		assert.Equal(t, hot, status.HottestNodeUUID)
		assert.NotEqual(t, plan[0].TargetNodeUUID, plan[1].TargetNodeUUID)
		assert.InDelta(t, 4600+0.1*4600*4096/1e6, plan[0].Score, 0.1)
		for _, move := range plan {
			planned[move.PVName] = []string{move.TargetNodeUUID}
		}
		r.set(func(s *v1alpha1.VolumeAutoPlacement) { s.MetricsBackend = v1alpha1.MetricsUniform })
		assert.InDelta(t, 1, r.says(v1alpha1.CycleDryRun).Cycle.Plan[0].Score, 0)
		r.set(func(s *v1alpha1.VolumeAutoPlacement) { s.MetricsBackend = v1alpha1.MetricsControlPlane })
		assert.Equal(t, plan, r.keeps(v1alpha1.CycleDryRun).Cycle.Plan)
		env.WaitForEvent(env.Cluster(), v1alpha1.EventRebalancingDeferred)
		assert.Empty(t, r.moves())
	})

	step(t, env, "H17 it stands still without measurements and during maintenance", func(t *testing.T, env *harness.Env) {
		r := rebalancer{t, env}
		env.Backend.SetSamplesLost(true)
		r.set(func(s *v1alpha1.VolumeAutoPlacement) { s.MigrationEnabled = nil })
		r.keeps(v1alpha1.CycleUnmeasured, "no recent I/O sample")
		env.Run(harness.Op("suspend", v1alpha1.ActionSuspend, nodes[3]))
		env.Backend.SetSamplesLost(false)
		r.keeps(v1alpha1.CyclePaused, "not online and healthy")
		r.set(func(s *v1alpha1.VolumeAutoPlacement) { s.MigrationEnabled, s.MetricsBackend = new(false), "" })
		env.Run(harness.Op("resume", v1alpha1.ActionResume, nodes[3]))
		r.says(v1alpha1.CycleDryRun)
		assert.Empty(t, r.moves())
	})

	step(t, env, "the hot node cools down by that plan, and then nothing moves", func(t *testing.T, env *harness.Env) {
		r, workload := rebalancer{t, env}, env.StartWorkload(busy...)
		r.set(func(s *v1alpha1.VolumeAutoPlacement) { s.MigrationEnabled = nil })
		status := r.keeps(v1alpha1.CycleBalanced)
		workload.Verify()
		assert.Equal(t, planned, r.moves())
		assert.InDelta(t, max(plan[0].TargetDeviationPct, plan[1].TargetDeviationPct), status.MaxDeviationPct, 5, "as predicted")
		assert.NotNil(t, status.LastMigrationAt)
		env.WaitForEvent(env.Cluster(), v1alpha1.EventRebalancingStarted)
		env.WaitForEvent(env.Cluster(), v1alpha1.EventRebalancingComplete)
		env.Eventually(func() error {
			if text := scrape(t, metrics); !harness.ContainsAll(text,
				`simplyblock_rebalancer_evaluation_total{cluster="simplyblock-cluster",result="migrated"} 1`+"\n",
				`simplyblock_rebalancer_migrations_total{cluster="simplyblock-cluster",source_node="`+hot,
				`simplyblock_rebalancer_cooldown_volumes{cluster="`+busy[0].ClusterID+`"} 2`+"\n",
				"simplyblock_rebalancer_node_latency_deviation_pct{", "simplyblock_rebalancer_max_latency_deviation_pct{", "simplyblock_rebalancer_pinned_blocked_total{",
			) {
				return fmt.Errorf("the metrics are:\n%s", text)
			}
			return nil
		})
	})

	step(t, env, "H17 a giant stays where it is", func(t *testing.T, env *harness.Env) {
		r := rebalancer{t, env}
		env.Load(busy[2], 14000)
		r.keeps(v1alpha1.CycleDeferred, "would overload any node")
		assert.Equal(t, planned, r.moves())
	})

	step(t, env, "H17 cool-downs outlive the migrations and the operator", func(t *testing.T, env *harness.Env) {
		r := rebalancer{t, env}
		env.Load(busy[2], 5000)
		r.says(v1alpha1.CycleBalanced)
		r.set(func(s *v1alpha1.VolumeAutoPlacement) { s.MigrationEnabled = new(false) })
		manual := harness.Migration("manual", busy[2], env.NodeOf(busy[0]))
		env.Create(manual)
		env.MigrationEnds(manual, v1alpha1.MigrationCompleted)
		r.says(v1alpha1.CycleDeferred, "cooling down", busy[0].Name, busy[2].Name)
		env.Kubectl("delete", "volumemigrations", "--all")
		require.NoError(t, env.Sandbox.KillOperator())
		r.set(func(s *v1alpha1.VolumeAutoPlacement) { s.MigrationEnabled = nil })
		r.keeps(v1alpha1.CycleDeferred, "cooling down", busy[0].Name, busy[2].Name)
		assert.Empty(t, r.moves())
		r.set(func(s *v1alpha1.VolumeAutoPlacement) { s.DefaultCoolDownSeconds = new(int32(0)) })
		r.says(v1alpha1.CycleBalanced)
		assert.Len(t, r.moves(), 1)
	})
}
