package topology_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/rebalance"
	"github.com/ballast-storage/ballast/internal/topology"
)

func rebalancingOf(t *testing.T, fields string) (topology.Rebalancing, topology.Problems) {
	t.Helper()
	var spec v1alpha1.VolumeAutoPlacement
	require.NoError(t, yaml.UnmarshalStrict([]byte("{"+fields+"}"), &spec))
	return topology.RebalancingOf(&spec)
}

func TestRebalancingSettings(t *testing.T) {
	settings, problems := topology.RebalancingOf(nil)
	assert.Empty(t, problems)
	assert.Equal(t, topology.Rebalancing{
		Interval: time.Minute, ProbeInterval: 5 * time.Minute, CoolDown: 10 * time.Minute, Backend: "prometheus",
		Limits: rebalance.Limits{Threshold: 80, Gap: 20, Volumes: 10, Sources: 3}, Weights: rebalance.Weights{IOPS: 1, Megabytes: 0.1},
	}, settings)

	settings, problems = rebalancingOf(t, `enabled: true, migrationEnabled: false, latencyBenchmarkEnabled: true,
		metricsBackend: controlplane,
 evaluationInterval: 1s, latencyBenchmarkInterval: 2s, defaultCoolDownSeconds: 3, imbalanceThreshold: 4, minHotColdDifferencePct: 5,
 maxVolumeMigrationsPerCycle: 6, storageNodeCandidateCount: 7, iopsWeight: 8, throughputWeight: 9`)
	assert.Empty(t, problems)
	assert.Equal(t, topology.Rebalancing{
		Enabled: true, DryRun: true, Interval: time.Second, ProbeInterval: 2 * time.Second, CoolDown: 3 * time.Second,
		Backend: "controlplane",
		Limits:  rebalance.Limits{Threshold: 4, Gap: 5, Volumes: 6, Sources: 7}, Weights: rebalance.Weights{IOPS: 8, Megabytes: 9},
	}, settings)
}

func TestInvalidRebalancingSettingsAreNamed(t *testing.T) {
	const on = "enabled: true, latencyBenchmarkEnabled: true, "
	for fields, field := range map[string]string{
		"evaluationInterval: soon":                                              "evaluationInterval",
		"latencyBenchmarkInterval: 0s":                                          "latencyBenchmarkInterval",
		"defaultCoolDownSeconds: -1":                                            "defaultCoolDownSeconds",
		"storageNodeCandidateCount: 0":                                          "storageNodeCandidateCount",
		"throughputWeight: -1":                                                  "throughputWeight",
		"enabled: true, metricsBackend: uniform":                                "latencyBenchmarkEnabled",
		on + "prometheusURL: 'user:secret@there'":                               "prometheusURL",
		on + "metricsBackend: controlplane, iopsWeight: 0, throughputWeight: 0": "iopsWeight",
	} {
		_, problems := rebalancingOf(t, fields)
		require.Len(t, problems, 1, fields)
		assert.Contains(t, problems[0], "spec.volumeAutoPlacement."+field+":")
		assert.NotContains(t, problems[0], "secret")
	}
}
