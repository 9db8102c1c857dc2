package cluster

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func TestAnActionInTheSpecIsNeverDroppedInSilence(t *testing.T) {
	state := storagetest.Cluster(1, 1, "a", "b", "c").Is("b", storage.NodeOffline).State
	inherited := func(action, state string) *v1alpha1.StorageCluster {
		cluster := &v1alpha1.StorageCluster{Spec: v1alpha1.StorageClusterSpec{Action: action}}
		cluster.Status.ActionStatus = &v1alpha1.InheritedAction{Action: action, State: state}
		return cluster
	}
	recycle := inherited("node-recycle", "running")
	require.ErrorContains(t, interruptedAction(recycle, state), "b is offline")
	require.ErrorContains(t, interruptedAction(recycle, state), "node-rolling-restart")

	recycle.Spec.Action = ""
	require.NoError(t, interruptedAction(recycle, state), "removing the field is the remedy")
	require.NoError(t, interruptedAction(inherited("restart", "success"), state))
	require.NoError(t, interruptedAction(inherited("activate", "running"), state))

	assert.Len(t, unsupported(inherited("restart", "success").Spec), 1)
	assert.Empty(t, unsupported(inherited("activate", "success").Spec), "Ballast activates a cluster unasked")
}
