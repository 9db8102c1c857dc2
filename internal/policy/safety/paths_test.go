package safety_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func TestUnconfirmedPathsHoldOnlyTheirOwnNodes(t *testing.T) {
	state := storagetest.Cluster(1, 1, "a", "b", "c", "d").Holds("a", "db").State
	for node, held := range map[string]bool{"a": true, "b": true, "c": false} {
		blockers := safety.MayStop(state, safety.Outage{Nodes: []string{node}, Connected: map[string][]string{"a": nil}})
		assert.Equal(t, held, len(blockers) > 0, "%s: %v", node, blockers)
	}
}
