package integration_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/sandbox/nbd"
	"github.com/ballast-storage/ballast/test/harness"
)

func checkCutover(t *testing.T, h *handmade) {
	validated := h.addVolume("validated")
	load := h.StartWorkload(validated)
	move := h.prepareMigration(validated, h.nodes[1])
	passed, log := h.runPaths("validate", validated.Worker, move)
	require.True(t, passed, log)
	h.cutOver(move)
	load.Verify()
	assert.Equal(t, h.nodes[1], h.NodeOf(validated))
	require.Zero(t, h.Backend.Stats().IOErrors)

	unvalidated := h.addVolume("unvalidated")
	require.NoError(t, h.write(unvalidated))
	h.cutOver(h.prepareMigration(unvalidated, h.nodes[1]))
	require.ErrorIs(t, h.write(unvalidated), nbd.ErrIO)

	released := h.addVolume("released")
	move = h.prepareMigration(released, h.nodes[1])
	for _, verb := range []string{"validate", "release"} {
		passed, log = h.runPaths(verb, released.Worker, move)
		require.True(t, passed, log)
	}
	require.NoError(t, h.write(released))
	h.cutOver(move)
	require.ErrorIs(t, h.write(released), nbd.ErrIO)
	assert.Equal(t, 2, h.Backend.Stats().IOErrors)

	passed, log = h.runPaths("validate", harness.Worker(4), move)
	assert.False(t, passed)
	assert.Contains(t, log, "no NVMe subsystem at all")
}

func checkHostsDown(t *testing.T, h *handmade) {
	volume, earlierErrors := h.addVolume("data"), h.Backend.Stats().IOErrors
	load := h.StartWorkload(volume)
	require.Zero(t, h.Backend.Stats().MaxHostsDown)

	output, err := h.TryKubectl("drain", harness.Worker(2), "--ignore-daemonsets")
	require.Error(t, err)
	assert.Contains(t, output, "snode-spdk-pod-")

	h.Kubectl("drain", harness.Worker(2), "--ignore-daemonsets", "--force", "--delete-emptydir-data")
	h.waitForStatus(h.url+"/storage-nodes/"+h.nodes[1]+"/", "offline", "unreachable", "down")
	assert.Equal(t, 1, h.Backend.Stats().MaxHostsDown)

	h.KillWorker(harness.Worker(2))
	load.Verify()
	require.Equal(t, 1, h.Backend.Stats().MaxHostsDown)

	// Neither host is the volume's own, so it is the lack of parity that fails it.
	h.KillWorker(harness.Worker(3))
	require.ErrorIs(t, h.write(volume), nbd.ErrIO)
	stats := h.Backend.Stats()
	assert.GreaterOrEqual(t, stats.MaxHostsDown, 2, "the control plane goes on to stop the third")
	assert.Equal(t, earlierErrors+1, stats.IOErrors)
}
