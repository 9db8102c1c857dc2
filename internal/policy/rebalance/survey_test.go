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

func TestNoMoveEndsARestrictionOrAPoolsQoS(t *testing.T) {
	for hold, edit := range map[rebalance.Hold]func(*storage.Volume){
		"":                   func(*storage.Volume) {},
		rebalance.Restricted: func(v *storage.Volume) { v.AllowedHosts = []string{"host"} },
		rebalance.PoolQoS:    func(v *storage.Volume) { v.PoolID = "limited" },
	} {
		state := storagetest.Cluster(1, 1, "a", "b").Holds("a", "x", edit).Holds("a", "y", edit).State
		state.Pools = []storage.Pool{{ID: "limited", PoolLimits: storage.PoolLimits{QoS: storage.QoS{IOPS: 1}}}}
		nodes := rebalance.Survey(state, rebalance.Facts{
			Deviations: map[string]float64{"a": 300, "b": 0},
			Scores:     map[string]float64{"x": 1, "y": 1},
			Bindings:   map[string]placement.Binding{"x": {PV: "x"}, "y": {PV: "y"}},
		})
		plan := rebalance.Decide(nodes, rebalance.Limits{Threshold: 80, Sources: 1, Volumes: 10})
		assert.Equal(t, hold == "", len(plan.Moves) > 0, hold)
		assert.Contains(t, strings.Join(plan.Deferred, "; "), string(hold))
	}
}
