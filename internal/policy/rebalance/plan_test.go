package rebalance_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/policy/rebalance"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
	"github.com/ballast-storage/ballast/test/property"
)

var defaults = rebalance.Limits{Threshold: 80, Gap: 20, Volumes: 10, Sources: 3}

// scene is a cluster of the nodes a to d, each of which saturates at a score of 100.
type scene struct {
	storagetest.Builder
	rebalance.Inputs
	limits rebalance.Limits
}

func newScene(loads map[string][]float64) *scene {
	s := &scene{Builder: storagetest.Cluster(1, 1, "a", "b", "c", "d"), limits: defaults, Inputs: rebalance.Inputs{
		Deviations: map[string]float64{}, Scores: map[string]float64{}, Bindings: map[string]placement.Binding{}, Cooling: map[string]bool{},
	}}
	for _, node := range s.Nodes {
		sum := 0.0
		for i, score := range loads[node.ID] {
			name := fmt.Sprint(node.ID, i)
			s.Holds(node.ID, name)
			s.Scores[name], s.Bindings[name] = score, placement.Binding{PV: name}
			sum += score
		}
		s.Deviations[node.ID] = deviation(sum / 100)
	}
	return s
}

func (s *scene) pin(volume string) {
	s.Bindings[volume] = placement.Binding{PV: volume, Pins: placement.Pins{Preferred: placement.Pin{Key: "pin"}}}
}

func TestDecide(t *testing.T) {
	type loads = map[string][]float64
	crowded, pair := loads{"a": {20, 20, 20, 20}}, loads{"a": {40, 30}}
	share := func(s *scene) { s.Volumes[1].NQN = s.Volumes[0].NQN }
	for name, tc := range map[string]struct {
		loads              loads
		edit               func(*scene)
		migrations, reason string
	}{
		"below the threshold nothing moves": {loads: loads{"a": {20, 20}}},
		"moves spread, and stop once cool":  {loads: crowded, migrations: "a0>d a1>c"},
		"a giant stays":                     {loads: loads{"a": {90}}, reason: "one volume or subsystem"},
		"and so do crumbs beside it":        {loads: loads{"a": {90, 0.5}}, reason: "one volume or subsystem"},
		"its neighbour leaves instead": {
			loads: loads{"a": {80, 10}, "b": {15}, "c": {15}, "d": {15}}, migrations: "a1>d", reason: "one volume",
		},
		"no target is made worse than the source": {
			loads: loads{"a": {35, 35}, "b": {40}, "c": {40}, "d": {40}}, reason: "no move",
		},
		"a slow target counts as slow": {
			loads: loads{"a": {50, 10}, "b": {10}, "c": {42}, "d": {42}}, edit: func(s *scene) { s.Deviations["b"] = deviation(0.4) },
			migrations: "a1>d", reason: "one volume",
		},
		"latency with little I/O": {
			loads: loads{"a": {1, 1, 1}, "b": {35}}, edit: func(s *scene) { s.Deviations["a"] = 100; s.pin("a0") }, reason: "another cause",
		},
		"a tenth of a cool node's I/O is enough": {
			loads: loads{"a": {2, 2}, "b": {35}}, edit: func(s *scene) { s.Deviations["a"] = 100 }, migrations: "a0>d",
		},
		"a hot node is no yardstick": {
			loads: loads{"a": {1, 1}, "b": {90}}, edit: func(s *scene) { s.Deviations["a"] = 100 }, migrations: "a0>d", reason: "one volume",
		},
		"nor is a count of volumes": {
			loads: loads{"a": {1, 1}, "b": {35}}, edit: func(s *scene) { s.Deviations["a"], s.limits.Counted = 100, true }, migrations: "a0>d",
		},
		"latency without I/O":   {edit: func(s *scene) { s.Deviations["a"] = 200 }, reason: "another cause"},
		"a pinned volume stays": {loads: pair, edit: func(s *scene) { s.pin("a0") }, migrations: "a1>d"},
		"a cooling volume stays": {
			loads: pair, edit: func(s *scene) { s.pin("a0"); s.Cooling["a1"] = true }, reason: "pinned: a0; cooling down: a1",
		},
		"so does one without a PV": {
			loads: pair, edit: func(s *scene) { delete(s.Bindings, "a0"); s.Volumes[1].Ready = false },
			reason: "without a PV: a0; being created",
		},
		"a subsystem moves whole": {loads: crowded, edit: share, migrations: "a0>d"},
		"one pin holds it all":    {loads: crowded, edit: func(s *scene) { share(s); s.pin("a1") }, migrations: "a2>d a3>c"},
		"its volumes all count": {
			loads: crowded, edit: func(s *scene) { share(s); s.limits.Volumes = 1 }, migrations: "a2>d", reason: "has reached",
		},
		"full, sick and unmeasured nodes take nothing": {loads: crowded, reason: "no healthy node", edit: func(s *scene) {
			s.With("b", func(n *storage.Node) { n.MaxSubsystems = 0 }).With("c", func(n *storage.Node) { n.Healthy = false })
			delete(s.Deviations, "d")
		}},
		"the gap is kept":          {loads: crowded, edit: func(s *scene) { s.limits.Gap = 500 }, reason: "minHotColdDifferencePct"},
		"a stuck node blocks none": {loads: loads{"a": {90}, "b": {30, 30}}, migrations: "b0>d", reason: "one volume"},
		"unless it alone is a source": {
			loads: loads{"a": {90}, "b": {30, 30}}, edit: func(s *scene) { s.limits.Sources = 1 }, reason: "one volume",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(tc.loads)
			if tc.edit != nil {
				tc.edit(s)
			}
			plan := rebalance.Decide(rebalance.BuildNodes(s.State, s.Inputs), s.limits)
			var migrations []string
			for _, migration := range plan.Migrations {
				migrations = append(migrations, migration.VolumeID+">"+migration.Target)
			}
			reasons := strings.Join(plan.Deferred, "\n")
			assert.Equal(t, tc.migrations, strings.Join(migrations, " "))
			assert.Contains(t, reasons, tc.reason)
			assert.Equal(t, tc.reason == "", reasons == "", reasons)
			assert.Equal(t, strings.Contains(tc.reason, "pinned"), plan.PinsBlock)
		})
	}
}

func TestUnsettledClusters(t *testing.T) {
	require.Empty(t, rebalance.PauseReasons(newScene(nil).Is("d", storage.NodeRemoved).State))
	for reason, edit := range map[string]func(*storage.State){
		"degraded":        func(s *storage.State) { s.Cluster.Status = storage.ClusterDegraded },
		"moving data":     func(s *storage.State) { s.Cluster.Rebalancing = true },
		"does not report": func(s *storage.State) { s.ClusterUnreadable = true },
		"healthy: a":      func(s *storage.State) { s.Nodes[0].Status = storage.NodeSuspended },
		"healthy: b":      func(s *storage.State) { s.Nodes[1].Healthy = false },
		"migrating v":     func(s *storage.State) { s.Volumes[0].Migrating = true },
	} {
		assert.Contains(t, strings.Join(rebalance.PauseReasons(newScene(nil).Holds("a", "v").Edit(edit).State), ""), reason)
	}
}

func TestEveryMigrationIsAllowedAndHelpsAsPredicted(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		loads := map[string][]float64{}
		for _, node := range []string{"a", "b", "c", "d"} {
			loads[node] = rapid.SliceOfN(rapid.Float64Range(0.1, 12), 0, 8).Draw(t, node)
		}
		s := newScene(loads)
		s.limits = rebalance.Limits{
			Threshold: rapid.Float64Range(0, 50).Draw(t, "threshold"),
			Volumes:   rapid.IntRange(1, 6).Draw(t, "volumes"),
			Sources:   3,
		}
		load, count := map[string]float64{}, map[string]int{}
		for _, volume := range s.Volumes {
			s.Cooling[volume.NQN] = rapid.IntRange(0, 3).Draw(t, "cooling") == 0
			load[volume.NodeID] += s.Scores[volume.ID] / 100
			count[volume.NodeID]++
		}
		slots := rapid.IntRange(1, 10).Draw(t, "slots")
		for i := range s.Nodes {
			s.Nodes[i].MaxSubsystems = slots
		}
		plan := rebalance.Decide(rebalance.BuildNodes(s.State, s.Inputs), s.limits)
		require.LessOrEqual(t, len(plan.Migrations), s.limits.Volumes)
		for _, migration := range plan.Migrations {
			require.False(t, s.Cooling[migration.VolumeID], "it is cooling down, or moves twice")
			s.Cooling[migration.VolumeID] = true
			before := load[migration.Source]
			load[migration.Source] -= migration.Score / 100
			load[migration.Target] += migration.Score / 100
			count[migration.Target]++
			require.LessOrEqual(t, count[migration.Target], slots)
			require.Less(t, max(load[migration.Source], load[migration.Target]), before)
			require.InDelta(t, deviation(load[migration.Source]), migration.SourceAfter, 1e-6)
			require.InDelta(t, deviation(load[migration.Target]), migration.TargetAfter, 1e-6)
		}
	})
}

// BenchmarkPlan times a whole plan, from a cluster state of 100 nodes and 10,000 volumes.
func BenchmarkPlan(b *testing.B) {
	names := make([]string, 100)
	for i := range names {
		names[i] = fmt.Sprintf("%02d-node", i)
	}
	s, random := newScene(nil), rand.New(rand.NewPCG(1, 1))
	s.Builder = storagetest.Cluster(1, 1, names...)
	for i, node := range names {
		s.HoldsMany(node, 100)
		s.Nodes[i].MaxSubsystems, s.Deviations[node] = 200, 100*random.ExpFloat64()
	}
	for _, volume := range s.Volumes {
		s.Scores[volume.ID], s.Bindings[volume.ID] = random.ExpFloat64(), placement.Binding{PV: volume.ID}
	}
	s.limits.Sources = len(names)
	for b.Loop() {
		require.Len(b, rebalance.Decide(rebalance.BuildNodes(s.State, s.Inputs), s.limits).Migrations, defaults.Volumes)
	}
}
