package rebalance

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
	"github.com/ballast-storage/ballast/internal/topology"
)

func TestOnlyFreshLatenciesCount(t *testing.T) {
	ago := func(minutes int) time.Time { return storagetest.Now.Add(-time.Duration(minutes) * time.Minute) }
	s := &clusterScope{

		now:      storagetest.Now,
		settings: topology.Rebalancing{ProbeInterval: 5 * time.Minute},
		status: &v1alpha1.RebalancingMetrics{
			RecentMoves: []v1alpha1.RecentMove{
				{SourceNodeUUID: "source", TargetNodeUUID: "target", EndedAt: metav1.NewTime(ago(1))},
				{SourceNodeUUID: "fresh", TargetNodeUUID: "target", EndedAt: metav1.NewTime(ago(16))},
			},
		},
	}
	var nodes []v1alpha1.StorageNode
	for id, age := range map[string]int{"fresh": 15, "old": 17, "source": 2, "target": 2} {
		nodes = append(nodes, v1alpha1.StorageNode{Status: v1alpha1.StorageNodeStatus{UUID: id, LatencyMetrics: &v1alpha1.LatencyMetrics{
			BaselineP50NS: 100, P50NS: 150, BaselineP99NS: 200, P99NS: 600, MeasuredAt: new(metav1.NewMicroTime(ago(age))),
		}}})
	}
	state := storagetest.Cluster(1, 1, "fresh", "new", "old", "source", "target").State
	for p99, deviation := range map[bool]float64{false: 50, true: 200} {
		s.LatencyP99 = p99
		loads, problems := s.latencies(state, nodes)
		assert.Equal(t, []v1alpha1.NodeLoad{{NodeUUID: "fresh", LatencyDeviationPct: deviation, LastUpdated: metav1.NewTime(ago(15))}}, loads)
		require.Len(t, problems, 3)
		assert.Contains(t, problems[0], "no baseline and probe yet of new;")
		assert.Contains(t, problems[1], "old is more than 16m0s old")
		assert.Contains(t, problems[2], "moved since the last probe of source, target;")
	}
}

func TestEveryKindOfMaintenanceCounts(t *testing.T) {
	assert.Empty(t, maintenance(&v1alpha1.StorageCluster{}))
	for reason, status := range map[string]v1alpha1.StorageClusterStatus{
		"StorageNodeOps/restart": {
			Budget: v1alpha1.Budget{Claims: []v1alpha1.ClaimStatus{{Holder: v1alpha1.Holder{Kind: "StorageNodeOps", Name: "restart"}}}},
		},
		"StorageClusterOps/upgrade": {ActiveOpsRef: "upgrade"},
		"drained":                   {Drains: []v1alpha1.WorkerDrain{{}}},
		"back in sync":              {Budget: v1alpha1.Budget{Charges: []v1alpha1.Charge{{}}}},
		"realignment":               {Budget: v1alpha1.Budget{Realigning: true}},
	} {
		assert.Contains(t, strings.Join(maintenance(&v1alpha1.StorageCluster{Status: status}), ""), reason)
	}
}
