package rebalance

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/policy/rebalance"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
	"github.com/ballast-storage/ballast/internal/topology"
)

func TestACountedVolumeStaysWhileItsTargetIsHot(t *testing.T) {
	const target = "bbbbbbbb-0000-4000-8000-000000000000"
	type scene struct {
		*clusterScope
		verdict
	}
	for name, tc := range map[string]struct {
		edit                func(*scene)
		remembered, cooling bool
	}{
		"the target is hot":            {func(*scene) {}, true, true},
		"the target has no probe":      {func(st *scene) { st.nodes, st.outcome = nil, v1alpha1.CycleUnmeasured }, true, true},
		"the last cycle came before":   {func(st *scene) { st.nodes, st.status.Cycle.At.Time = nil, st.now.Add(-time.Minute) }, true, true},
		"somebody has moved it on":     {func(st *scene) { st.state.Volumes[0].NodeID = "a" }, true, false},
		"the target is cool":           {func(st *scene) { st.nodes[0].LatencyDeviationPct = 79 }, false, false},
		"the target has been removed":  {func(st *scene) { st.nodes = nil }, false, false},
		"the volume's I/O is measured": {func(st *scene) { st.settings.Backend = v1alpha1.MetricsControlPlane }, false, false},
		"rebalancing is off":           {func(st *scene) { st.settings.Enabled = false }, false, false},
		"the move failed":              {func(st *scene) { st.migrations[0].Status.Phase = v1alpha1.MigrationFailed }, false, false},
		"a person asked for the move":  {func(st *scene) { st.migrations[0].Labels = nil }, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			ended, cluster := storagetest.Now, &v1alpha1.StorageCluster{}
			state := storagetest.Cluster(1, 1, "a", target).Holds(target, "giant").State
			nqn, m := state.Volumes[0].NQN, manifest.Rebalancing(cluster, ended, "giant", "pv", target)
			m.Status = v1alpha1.VolumeMigrationStatus{Phase: v1alpha1.MigrationCompleted, SubsystemNQN: nqn, CompletedAt: new(metav1.NewTime(ended))}
			st := &scene{
				&clusterScope{
					cluster:    cluster,
					now:        ended,
					migrations: []v1alpha1.VolumeMigration{*m},
					status:     &v1alpha1.RebalancingMetrics{Cycle: &v1alpha1.RebalancingCycle{At: metav1.NewMicroTime(ended.Add(time.Hour))}},
					settings: topology.Rebalancing{
						Enabled:  true,
						Backend:  v1alpha1.MetricsUniform,
						CoolDown: 10 * time.Minute,
						Limits:   rebalance.Limits{Threshold: 80},
					},
				},
				verdict{state: state, outcome: v1alpha1.CycleDeferred, nodes: []v1alpha1.NodeLoad{{NodeUUID: target, LatencyDeviationPct: 300}}},
			}
			tc.edit(st)
			require.Len(t, st.recordEnded(), 1)

			st.now, st.migrations = ended.Add(time.Hour), nil
			st.status.NodeMetrics, st.status.Cycle.Outcome = st.nodes, st.outcome
			st.recordEnded()
			assert.Equal(t, tc.remembered, len(st.status.RecentMoves) == 1)
			assert.Equal(t, tc.cooling, st.cooling(st.verdict)[nqn])
		})
	}
}
