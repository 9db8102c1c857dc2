package pathjob

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// staleBackend lists the primary and a removed node for every volume. It maps nodes to their interfaces.
type staleBackend map[string][]storage.Interface

func (staleBackend) Paths(_ context.Context, _ string, volume storage.Volume) ([]storage.Path, error) {
	primary := storage.Path{
		NQN: volume.NQN, Transport: "tcp", IP: "10.0.0.1", Port: 4426,
		IOQueues: 3, ReconnectDelay: 2, FastIOFailTimeout: 8, KeepAliveTimeout: 4, LossTimeout: 3600,
	}
	removed := primary
	removed.IP = "10.0.0.9"
	return []storage.Path{primary, removed}, nil
}

func (b staleBackend) Addresses(_ context.Context, _, node string) ([]storage.Interface, error) {
	return b[node], nil
}

func connectionsOf(t *testing.T, backend Backend, cluster storagetest.Builder) ([]v1alpha1.Connection, error) {
	t.Helper()
	twoPods := []volumes.Mount{{Volume: cluster.Volumes[0]}, {Volume: cluster.Volumes[0]}}
	return NewFinder(backend, "", cluster.State).Connections(t.Context(), twoPods)
}

func TestPathsLeadToTheNodesThatServeNow(t *testing.T) {
	backend := staleBackend{
		"a": {{IP: "10.0.0.1", Fabric: "TCP"}, {IP: "10.1.0.1", Fabric: "RDMA"}},
		"b": {{IP: "10.1.0.2", Fabric: "RDMA"}, {IP: "10.2.0.2", Fabric: "RDMA"}, {Fabric: "TCP"}},
	}
	cluster := func(edits ...func(*storage.Volume)) storagetest.Builder {
		return storagetest.Cluster(1, 1, "a", "b", "c").Holds("a", "db", edits...)
	}
	for name, tc := range map[string]struct {
		cluster storagetest.Builder
		want    []string
	}{
		"the standby that the list lacks": {cluster(), []string{"tcp 10.0.0.1", "tcp 10.1.0.2", "tcp 10.2.0.2"}},
		"none to a node that is down":     {cluster().Is("b", storage.NodeOffline), []string{"tcp 10.0.0.1"}},
		"no standby of a single volume":   {cluster(func(v *storage.Volume) { v.HA = false }), []string{"tcp 10.0.0.1"}},
		"RDMA only where it is offered": {
			cluster(func(v *storage.Volume) { v.Fabric = "rdma" }), []string{"rdma 10.1.0.1", "rdma 10.1.0.2", "rdma 10.2.0.2"},
		},
	} {
		connections, err := connectionsOf(t, backend, tc.cluster)
		require.NoError(t, err, name)
		var got []string
		for _, c := range connections {
			got = append(got, c.Transport+" "+c.IP)
		}
		assert.Equal(t, tc.want, got, name)
	}
}

func TestPathsHaveTheSettingsOfTheCSIDriver(t *testing.T) {
	cluster := storagetest.Cluster(1, 1, "a", "b", "c").Holds("a", "db").Is("a", storage.NodeOffline)
	connections, err := connectionsOf(t, staleBackend{"b": {{IP: "10.0.0.2", Fabric: "TCP"}}}, cluster)
	require.NoError(t, err)
	assert.Equal(t, []v1alpha1.Connection{
		{NQN: "db", IP: "10.0.0.2", Port: 4426, Transport: "tcp", NrIOQueues: 3, ReconnectDelay: 2, CtrlLossTmo: 60},
	}, connections)
}

func TestAStandbyWithoutAnAddressIsNotLeftOut(t *testing.T) {
	cluster := storagetest.Cluster(1, 1, "a", "b", "c").Holds("a", "db")
	_, err := connectionsOf(t, staleBackend{"a": {{IP: "10.0.0.1", Fabric: "TCP"}}}, cluster)
	require.ErrorContains(t, err, "no tcp data interface of b")
}
