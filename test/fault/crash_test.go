package fault_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/harness"
)

// survive does the work under checksummed writes while the operator is killed at every step. The
// backend must see exactly the given effects, and each of the given calls must have been hit.
func survive(t *testing.T, effects map[string]int, calls []string, work func(*harness.Env, []v1alpha1.StorageNode)) {
	t.Helper()
	killer := &killer{t: t}
	env := harness.Start(t, harness.Options{Example: true, Volumes: 1, Sandbox: killer.options()})
	env.WaitIdle()
	workload, since := env.StartWorkload(), env.Effects()

	disarm := killer.arm(env.Sandbox)
	work(env, env.StorageNodes())
	env.WaitIdle()

	assertKilledAround(t, disarm(), calls...)
	assert.Equal(t, effects, since())
	assert.LessOrEqual(t, env.Backend.Stats().MaxHostsDown, 1)
	workload.Verify()
}

func TestH15ARestartSurvivesAKillAtEveryStep(t *testing.T) {
	t.Parallel()
	survive(t, map[string]int{"node.shutdown": 1, "node.restart": 1}, []string{"POST .*/shutdown", "POST .*/restart"},
		func(env *harness.Env, nodes []v1alpha1.StorageNode) {
			env.Run(harness.Op("restart", v1alpha1.ActionRestart, nodes[0]))
			assert.Equal(t, "online", env.BackendStatus(nodes[0]))
		})
}

func TestH15AMigrationSurvivesAKillAtEveryStep(t *testing.T) {
	t.Parallel()
	survive(t, map[string]int{"migration.create": 1, "migration.continue": 1, "migration.cutover": 1}, []string{"POST .*/migrations/", "POST .*/continue"},
		func(env *harness.Env, nodes []v1alpha1.StorageNode) {
			m := harness.Migration("move", env.Volumes[0], nodes[2].Status.UUID)
			env.Create(m)
			env.MigrationEnds(m, v1alpha1.MigrationCompleted)
			assert.Equal(t, nodes[2].Status.UUID, env.NodeOf(env.Volumes[0]))
		})
}

func TestH15ARemovalSurvivesAKillAtEveryStep(t *testing.T) {
	t.Parallel()
	survive(t, map[string]int{"node.suspend": 1, "migration.create": 1, "migration.continue": 1, "migration.cutover": 1, "node.remove": 1},
		[]string{"POST .*/suspend", "POST .*/migrations/", "POST .*/continue", "DELETE .*/storage-nodes/.*"},
		func(env *harness.Env, nodes []v1alpha1.StorageNode) {
			op := harness.Op("retire", v1alpha1.ActionRemove, nodes[0])
			env.Create(op)
			for _, subPhase := range []v1alpha1.SubPhase{v1alpha1.SubPhaseMigrating, v1alpha1.SubPhaseRemoving} {
				harness.WaitFor(t, env, op, func() bool { return op.Status.SubPhase == subPhase })
			}
			env.OpEnds(op, v1alpha1.OpsSucceeded)
			assert.Equal(t, "removed", env.BackendStatus(nodes[0]))
			assert.Equal(t, 1, *op.Status.VolumesMigrated)
		})
}
