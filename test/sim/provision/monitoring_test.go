package provision_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

var (
	// metricInQuery captures a metric's name, and its selector if it has one.
	metricInQuery   = regexp.MustCompile(`\b((?:ballast|simplyblock|controller_runtime)_\w+?)(?:_bucket)?\b(\{[^}]*\})?`)
	labelInSelector = regexp.MustCompile(`(\w+)[=!]`)
	referenceRow    = regexp.MustCompile("(?m)^\\| `((?:ballast|simplyblock)_\\w+)` \\| (\\w+) \\| (.*?) ?\\|")
	uuidInRoute     = regexp.MustCompile(`route="[^"]*[0-9a-f]{8}-`)
)

// unservedObjects takes a CRD that is not Ballast's. test/integration checks that it is exported like this.
var unservedObjects = &dto.MetricFamily{
	Type:   dto.MetricType_GAUGE.Enum(),
	Metric: []*dto.Metric{{Label: []*dto.LabelPair{{Name: new("kind")}, {Name: new("resource_namespace")}}}},
}

// The test is not parallel, because some metrics are shared by all operators in a process.
func TestMonitoringExportsWhatTheAlertsTheDashboardAndTheManualName(t *testing.T) {
	options := sim.WithVolumes(2)
	options.Example.EditCluster = func(c *v1alpha1.StorageCluster) {
		c.Spec.DrainDeadlineSeconds = new(int32(900))
		c.Spec.VolumeAutoPlacement = &v1alpha1.VolumeAutoPlacement{
			Enabled: new(true), MigrationEnabled: new(false), MetricsBackend: v1alpha1.MetricsControlPlane,
			LatencyBenchmarkEnabled: new(true),
		}
	}
	sim.Simulate(t, options, func(t *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		const ofCluster = `cluster="simplyblock-cluster",resource_namespace="simplyblock"`
		// families collects what was exported at any time, since no one state shows every metric.
		families := map[string]*dto.MetricFamily{"ballast_unserved_objects": unservedObjects}
		shows := func(samples ...string) (text string) {
			t.Helper()
			env.Eventually(func() error {
				gathered, err := prometheus.Gatherers{env.Metrics(), ctrlmetrics.Registry}.Gather()
				var page strings.Builder
				for _, family := range gathered {
					families[family.GetName()] = family
					_, writeErr := expfmt.MetricFamilyToText(&page, family)
					require.NoError(t, writeErr)
				}
				text = page.String()
				for _, sample := range samples {
					if !strings.Contains(text, "\n"+sample) {
						err = errors.Join(err, fmt.Errorf("no sample begins with %s", sample))
					}
				}
				return err
			})
			return text
		}

		t.Log("probes, the rebalancer and a backup policy")
		env.Create(&v1alpha1.BackupPolicy{
			ObjectMeta: harness.Meta("daily"), Spec: v1alpha1.BackupPolicySpec{ClusterName: sandbox.ExampleCluster, Schedule: "24h,7"},
		})
		env.Annotate(&corev1.PersistentVolumeClaim{ObjectMeta: harness.Meta(env.Volumes[0].Name)}, v1alpha1.AnnotationBackupPolicy, "daily")
		shows("ballast_leader 1\n", "ballast_cluster_status{"+ofCluster+`,status="active"} 1`, "ballast_backup_overdue{",
			"simplyblock_rebalancer_node_latency_deviation_pct{")

		t.Log("a migration completes, an operation fails, and a node goes down")
		migration := harness.Migration("move", env.Volumes[1], nodes[2].Status.UUID)
		env.Create(migration, harness.Op("typo", v1alpha1.ActionRestart, v1alpha1.StorageNode{ObjectMeta: harness.Meta("nowhere")}))
		env.MigrationEnds(migration, v1alpha1.MigrationCompleted)
		env.Run(harness.Op("stop", v1alpha1.ActionShutdown, nodes[0]))

		t.Log("a drain and an operation wait for the budget, and an idle worker has an override")
		env.Release(harness.Worker(2), true)
		waiting := harness.Op("wait", v1alpha1.ActionRestart, nodes[2])
		env.Create(waiting)
		until := time.Now().Add(time.Hour).Truncate(time.Second)
		env.Annotate(workerNode(4), v1alpha1.AnnotationOverrideUntil, until.Format(time.RFC3339))
		text := shows(
			"ballast_migration_moves_total{"+ofCluster+"} 1\n",
			`ballast_operations{action="restart",kind="StorageNodeOps",phase="Failed",resource_namespace="simplyblock"} 1`,
			`ballast_operation_stalled{action="restart",kind="StorageNodeOps",name="wait",resource_namespace="simplyblock"} 0`,
			"ballast_budget_charged_nodes{"+ofCluster+`,state="down"} 1`,
			"ballast_budget_claims{"+ofCluster+`,state="waiting"} 2`,
			"ballast_drain_held_seconds{"+ofCluster+`,worker="`+harness.Worker(2),
			"ballast_drain_deadline_seconds{"+ofCluster+"} 900\n",
			fmt.Sprintf(`ballast_override_expiry_timestamp_seconds{kind="Node",name=%q,resource_namespace=""} %g`, harness.Worker(4),
				float64(until.Unix())),
			`ballast_backend_requests_total{code="202",method="POST",route="/clusters/{}/storage-nodes/{}/shutdown"} `,
		)
		assert.NotRegexp(t, uuidInRoute, text)

		t.Log("series end with what they describe")
		env.Release(harness.Worker(2), false)
		env.Delete(waiting)
		env.Annotate(workerNode(4), v1alpha1.AnnotationOverrideUntil, "")
		env.Eventually(func() error {
			if left := regexp.MustCompile(`(?m)^ballast_(drain_held|operation_age|override_expiry).*`).FindString(shows()); left != "" {
				return errors.New(left)
			}
			return nil
		})

		checkQueries(t, families)
		checkReference(t, families)
	})
}

func labelsOf(family *dto.MetricFamily) (names []string) {
	for _, label := range family.GetMetric()[0].GetLabel() {
		names = append(names, label.GetName())
	}
	return names
}

func checkQueries(t *testing.T, families map[string]*dto.MetricFamily) {
	panels, variables := harness.DashboardQueries(t)
	queries := slices.Concat(panels, variables)
	for _, alert := range harness.Alerts(t) {
		queries = append(queries, alert.Expr)
	}
	for _, query := range queries {
		uses := metricInQuery.FindAllStringSubmatch(query, -1)
		assert.NotEmpty(t, uses, "%s names no known metric", query)
		for _, use := range uses {
			require.NotNil(t, families[use[1]], "%s is not exported", use[1])
			for _, label := range labelInSelector.FindAllStringSubmatch(use[2], -1) {
				assert.Contains(t, labelsOf(families[use[1]]), label[1], "in %s", query)
			}
		}
	}
}

func checkReference(t *testing.T, families map[string]*dto.MetricFamily) {
	// The rebalancer's tests see this one, which takes a hot node.
	exported := map[string]string{"simplyblock_rebalancer_migrations_total": "counter cluster, source_node, target_node"}
	for name, family := range families {
		if strings.HasPrefix(name, "ballast_") || strings.HasPrefix(name, "simplyblock_") {
			exported[name] = strings.ToLower(family.GetType().String()) + " " + strings.Join(labelsOf(family), ", ")
		}
	}
	documented := map[string]string{}
	for _, row := range referenceRow.FindAllStringSubmatch(string(harness.ReadFile(t, "docs/monitoring.md")), -1) {
		documented[row[1]] = row[2] + " " + row[3]
	}
	assert.Equal(t, exported, documented, "the reference in docs/monitoring.md")
}
