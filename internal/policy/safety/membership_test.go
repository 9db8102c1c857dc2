package safety_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func withoutStandby(n *storage.Node) { n.SecondaryID = "" }

func neverActivated(s *storage.State) {
	s.Cluster.Status = storage.ClusterUnready
	for i := range s.Nodes {
		withoutStandby(&s.Nodes[i])
	}
}

func TestStopsWaitForAnOpenExpansion(t *testing.T) {
	state := oneParity().With("d", withoutStandby).State
	assert.Contains(t, fmt.Sprint(safety.MayStop(state, safety.Outage{Nodes: []string{"a"}})), "has not taken in d")
	assert.Empty(t, safety.MayStop(state, safety.Outage{Nodes: []string{"d"}}))
}

func TestMayReactivate(t *testing.T) {
	revived := oneParity().Is("d", storage.NodeRemoved).With("d", func(n *storage.Node) { n.RevivedAs = storage.NodeOffline })
	assert.Empty(t, safety.MayReactivate(oneParity().Is("d", storage.NodeRemoved).State))
	assert.Contains(t, fmt.Sprint(safety.MayReactivate(revived.State)), "set d status removed")
	assert.Contains(t, fmt.Sprint(safety.MayReactivate(oneParity().With("d", withoutStandby).State)), "not taken in (d)")
	assert.NotEmpty(t, safety.MayReactivate(oneParity().Edit(func(s *storage.State) { s.Cluster.Status = storage.ClusterInExpansion }).State))
	assert.Contains(t, fmt.Sprint(safety.MayReactivate(storagetest.Cluster(4, 1, "a", "b").State)), "needs 6 devices")
}

func TestAClusterThatFellBackToUnreadyIsNotInSync(t *testing.T) {
	b := oneParity().Edit(func(s *storage.State) { s.Cluster.Status = storage.ClusterUnready })
	assert.Equal(t, "the cluster is unready", safety.NotInSyncReason(b.Nodes[0], b.State))
	assert.NotEmpty(t, safety.MayStop(b.State, safety.Outage{Nodes: []string{"a"}}))
	b.Edit(neverActivated)
	assert.Empty(t, safety.NotInSyncReason(b.Nodes[0], b.State), "a new cluster has nothing to sync")
}

func TestAHalfStoppedWorkerDoesNotWaitForAResyncThatWaitsForIt(t *testing.T) {
	b := storagetest.Cluster(1, 1, "a1", "a2", "b", "c", "d").Domains("ab", "cd").Edit(rebalancing)
	worker := safety.Outage{Nodes: []string{"a1", "a2"}, Resyncing: []string{"b"}}
	assert.Contains(t, fmt.Sprint(safety.MayStop(b.State, worker)), "rebalancing")
	assert.Empty(t, safety.MayStop(b.Is("a1", storage.NodeOffline).State, worker))
	worker.Resyncing = []string{"c"}
	assert.Contains(t, fmt.Sprint(safety.MayStop(b.State, worker)), "does not cover", "parity still counts")
	worker.Resyncing = nil
	assert.Contains(t, fmt.Sprint(safety.MayStop(b.State, worker)), "rebalancing", "nothing tells who is behind")
}
