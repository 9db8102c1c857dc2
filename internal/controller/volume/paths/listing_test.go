package paths

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func TestVolumesListedWithARemovedStandbyAreNamed(t *testing.T) {
	listing := func(node string) func(*storage.Volume) { return func(v *storage.Volume) { v.ListedSecondaryID = node } }
	state := storagetest.Cluster(1, 1, "a", "b", "c").Is("b", storage.NodeRemoved).
		Holds("a", "older", listing("b")).Holds("a", "newer", listing("c"))
	cluster := &v1alpha1.StorageCluster{}
	markPathsListed(cluster, state.State)
	require.Len(t, cluster.Status.Conditions, 1)
	assert.Contains(t, cluster.Status.Conditions[0].Message, "standby of older.")

	state.Volumes[0].ListedSecondaryID = "c"
	markPathsListed(cluster, state.State)
	assert.Empty(t, cluster.Status.Conditions)
}
