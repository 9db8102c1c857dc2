package rebalance_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/policy/rebalance"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func TestNoMigrationEndsARestrictionOrAPoolsQoS(t *testing.T) {
	for exclusion, edit := range map[rebalance.Exclusion]func(*storage.Volume){
		"":                   func(*storage.Volume) {},
		rebalance.Restricted: func(v *storage.Volume) { v.AllowedHosts = []string{"host"} },
		rebalance.PoolQoS:    func(v *storage.Volume) { v.PoolID = "limited" },
	} {
		state := storagetest.Cluster(1, 1, "a", "b").Holds("a", "x", edit).Holds("a", "y", edit).State
		state.Pools = []storage.Pool{{ID: "limited", PoolLimits: storage.PoolLimits{QoS: storage.QoS{IOPS: 1}}}}
		nodes := rebalance.BuildNodes(state, rebalance.Inputs{
			Deviations: map[string]float64{"a": 300, "b": 0},
			Scores:     map[string]float64{"x": 1, "y": 1},
			Bindings:   map[string]placement.Binding{"x": {PV: "x"}, "y": {PV: "y"}},
		})
		plan := rebalance.Decide(nodes, rebalance.Limits{Threshold: 80, Sources: 1, Volumes: 10})
		assert.Equal(t, exclusion == "", len(plan.Migrations) > 0, exclusion)
		assert.Contains(t, strings.Join(plan.Deferred, "; "), string(exclusion))
	}
}
