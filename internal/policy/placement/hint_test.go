package placement_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func TestHint(t *testing.T) {
	cluster := func() storagetest.Builder { return storagetest.Cluster(1, 1, "a", "b", "unmeasured") }
	for name, tc := range map[string]struct {
		cluster  storagetest.Builder
		promised map[string]int
		want     string
	}{
		"the coolest measured node":  {cluster(), nil, "a"},
		"one promise is outweighed":  {cluster(), map[string]int{"a": 1}, "a"},
		"two promises are not":       {cluster(), map[string]int{"a": 2}, "b"},
		"not a suspended node":       {cluster().Is("a", storage.NodeSuspended), nil, "b"},
		"not an unhealthy node":      {cluster().With("a", func(n *storage.Node) { n.Healthy = false }), nil, "b"},
		"a promise takes a slot":     {cluster().HoldsMany("a", 9), map[string]int{"a": 1}, "b"},
		"none if the rest is unsure": {cluster().HoldsMany("a", 10).HoldsMany("b", 10), nil, ""},
	} {
		t.Run(name, func(t *testing.T) {
			node, found := placement.Hint(tc.cluster.State, map[string]float64{"a": 0, "b": 40}, tc.promised)
			assert.Equal(t, tc.want, node.ID)
			assert.Equal(t, tc.want != "", found)
		})
	}
}
