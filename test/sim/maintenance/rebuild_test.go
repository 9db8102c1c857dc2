package maintenance_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
	"github.com/ballast-storage/ballast/test/sim"
)

// removeANodeSlowly leaves the cluster with a rebuild that takes five minutes.
func removeANodeSlowly(env *sim.Env) {
	nodes := env.StorageNodes()
	env.AddVolume("unused", harness.VolumeOptions{NoPod: true, StorageNode: nodes[0].Status.UUID})
	env.SetTiming(func(timing *backend.Timing) { timing.Sync = 5 * time.Minute })
	env.Run(harness.Op("retire", v1alpha1.ActionRemove, nodes[2]))
}

func TestClusterOpsStopNoNodeWhileARemovedNodesDataIsRebuilt(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		removeANodeSlowly(env)
		effects := env.Effects()
		op := harness.ClusterOp("restart", v1alpha1.ClusterRestart)
		env.Create(op)
		env.OpSays(op, "worker-3", "would cancel the rebuild for good")
		env.Backend.SetTiming(backend.RealTiming())
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		assert.Zero(t, effects()["rebuild.cancel"])
		assert.Equal(t, 3, effects()["node.shutdown"])
	})
}

func TestNodeOpsKeepNoLockOnASuspendedNodeThatARebuildWaitsFor(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		node := env.StorageNodes()[0]
		removeANodeSlowly(env)
		env.Run(harness.Op("suspend", v1alpha1.ActionSuspend, node))
		restart := harness.Op("restart", v1alpha1.ActionRestart, node)
		env.Create(restart)
		env.OpEnds(restart, v1alpha1.OpsFailed)
		assert.Contains(t, restart.Status.Message, "resume the node")
		env.Run(harness.Op("resume", v1alpha1.ActionResume, node))
		env.Run(harness.Op("again", v1alpha1.ActionRestart, node))
		assert.Zero(t, env.Backend.Stats().Effects["rebuild.cancel"])
	})
}

func TestClusterOpsWaitForTheRebuildThatARelocationIsAboutToBegin(t *testing.T) {
	prereq.Long(t)
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		env.AddVolume("unused", harness.VolumeOptions{NoPod: true})
		effects := env.Effects()
		relocate := relocation("relocate", env.StorageNodes()[0], 5)
		env.Create(relocate)
		env.WaitFor(relocate, func() bool { return relocate.Status.SubPhase == v1alpha1.SubPhaseRestarting })
		runClusterOp(env, "restart", v1alpha1.ClusterRestart)
		env.OpEnds(relocate, v1alpha1.OpsSucceeded)
		assert.Zero(t, effects()["rebuild.cancel"])
	})
}

func TestClusterOpsCancelARebuildOnlyWithAnOverrideAndTheClusterStaysDegraded(t *testing.T) {
	prereq.Long(t)
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		removeANodeSlowly(env)
		env.AddVolume("used", harness.VolumeOptions{})
		op := harness.ClusterOp("restart", v1alpha1.ClusterRestart)
		env.Create(op)
		env.OpSays(op, "pods use the cluster's volumes", "would cancel the rebuild for good")
		env.Backend.SetTiming(backend.RealTiming())
		env.Override(op, time.Hour)
		env.OpSays(op, "delete this operation to stop waiting")
		env.Pass(10 * time.Minute)
		env.OpSays(op, "the cluster is degraded")
		records := env.Cluster().Status.Budget.Overrides
		require.Len(t, records, 1)
		assert.Contains(t, strings.Join(records[0].Waived, "\n"), "rebuild")
	})
}
