package review

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
	"github.com/ballast-storage/ballast/internal/topology"
)

func TestWaves(t *testing.T) {
	six := func(data, parity int) storagetest.Builder {
		return storagetest.Cluster(data, parity, "a", "b", "c", "d", "e", "f")
	}
	for name, tc := range map[string]struct {
		state       storagetest.Builder
		rules       ledger.Rules
		waves, held string
	}{
		"the limit binds":        {six(2, 2), ledger.Rules{MaxWorkers: 1}, "a b c d e f", ""},
		"the parity binds":       {six(2, 2), ledger.Rules{MaxWorkers: 6}, "ab cd ef", ""},
		"a domain goes together": {six(1, 1).Domains("ace", "bdf"), ledger.Rules{MaxWorkers: 6}, "ace bdf", ""},
		"paths part a domain":    {six(1, 1).Domains("abc", "def").Holds("a", "data"), ledger.Rules{MaxWorkers: 6}, "ac b def", ""},
		"Node Guard binds": {
			six(2, 2).Holds("a", "data"), ledger.Rules{MaxWorkers: 6, Guard: new("MINIMUM_REPLICAS=2,WATCH_ALL_VOLUMES=true")}, "a b c d e f", "",
		},
		"a dead node is restored": {six(1, 1).Is("c", storage.NodeOffline), ledger.Rules{MaxWorkers: 6}, "a b c d e f", ""},
		"a rebuild has ended": {
			six(2, 2).With("c", func(n *storage.Node) { n.Devices = append(n.Devices, storage.Device{Status: storage.DeviceFailed}) }),
			ledger.Rules{MaxWorkers: 6}, "ab cd ef", "",
		},
		"a volume holds its node": {
			six(1, 1).Holds("b", "data", func(v *storage.Volume) { v.HA = false }), ledger.Rules{MaxWorkers: 1}, "a c d e f", "b",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var workers []topology.Worker
			for _, node := range tc.state.Nodes {
				workers = append(workers, topology.Worker{Name: node.Host, Nodes: []string{node.ID}})
			}
			planned, held := waves(recovered(tc.state.State), workers, tc.rules)
			var words []string
			for _, wave := range planned {
				words = append(words, strings.Join(wave.Workers, ""))
			}
			assert.Equal(t, tc.waves, strings.Join(words, " "))
			assert.Equal(t, tc.held, strings.Join(held, ""))
		})
	}
}

func TestEstimate(t *testing.T) {
	lasting := func(seconds int, drain bool) v1alpha1.Outage {
		return v1alpha1.Outage{
			Drain: drain,
			Since: metav1.NewTime(storagetest.Now),
			Until: new(metav1.NewTime(storagetest.Now.Add(time.Duration(seconds) * time.Second))),
		}
	}
	open := v1alpha1.Outage{Drain: true}
	assert.Nil(t, estimate([]v1alpha1.Outage{open}, 3))
	assert.Equal(t, &v1alpha1.Estimate{Samples: 3, WaveSeconds: 70, LongestSeconds: 9000, TotalSeconds: 210},
		estimate([]v1alpha1.Outage{lasting(9000, false), lasting(60, false), lasting(70, false), open}, 3))
	assert.Equal(t, &v1alpha1.Estimate{Samples: 1, FromDrains: true, WaveSeconds: 400, LongestSeconds: 400, TotalSeconds: 1200},
		estimate([]v1alpha1.Outage{lasting(60, false), lasting(400, true)}, 3))
}

func TestPagesHoldEveryVolumeOnce(t *testing.T) {
	for _, count := range []int{0, pageSize, 2*pageSize + 1} {
		state := storagetest.Cluster(1, 1, "a")
		for i := range count {
			state.Holds("a", fmt.Sprintf("%05d", i))
		}
		var all []storage.Volume
		for spec, more := (v1alpha1.StorageReviewSpec{}), true; more; more = spec.After != "" {
			var volumes []storage.Volume
			volumes, spec.After = page(state.State, spec)
			require.LessOrEqual(t, len(volumes), pageSize)
			all = append(all, volumes...)
		}
		assert.Equal(t, state.Volumes, all)
	}
}

func TestTheFirstDrainOfAnUpgrade(t *testing.T) {
	state := storagetest.Cluster(1, 1, "a", "b", "c", "d").State
	worker := topology.Worker{Name: "a", Node: &corev1.Node{}, Nodes: []string{state.Nodes[0].ID}}
	blockers := func(budget v1alpha1.Budget) string {
		w := &clusterView{cluster: &v1alpha1.StorageCluster{Status: v1alpha1.StorageClusterStatus{Budget: budget}}, state: state}
		return strings.Join(w.asFirst(worker, state), "\n")
	}
	assert.Empty(t, blockers(v1alpha1.Budget{}))
	assert.Contains(t, blockers(v1alpha1.Budget{Migrations: []v1alpha1.AdmittedMigration{{Name: "move"}}}), "migrations are under way (move)")

	overridden := disruption.DrainClaim(worker)
	overridden.Granted, overridden.Overridden = true, true
	assert.NotEmpty(t, blockers(v1alpha1.Budget{Realigning: true, Claims: []v1alpha1.ClaimStatus{overridden}}))
}
