package maintenance_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

const oldImage, newImage = "simplyblock/spdk:sandbox", "simplyblock/spdk:next"

func setImage(env *sim.Env, image string) {
	env.EditSet(func(set *v1alpha1.StorageNodeSet) { set.Spec.SPDKImage = image })
}

// images counts the serving nodes by what they run.
func images(env *sim.Env) map[string]int {
	counts := map[string]int{}
	for _, node := range env.Backend.Truth().Nodes {
		if node.Serving {
			counts[node.Image]++
		}
	}
	return counts
}

func upgradeEnds(env *sim.Env, name string, phase v1alpha1.OpsPhase) string {
	op := harness.ClusterOp(name, v1alpha1.ClusterUpgrade)
	env.Create(op)
	env.OpEnds(op, phase)
	return op.Status.Message
}

func TestAnEngineUpgradeIsAskedForAndCanBeResumedAndRolledBack(t *testing.T) {
	withDisksInUse(t, func(t *testing.T, env *sim.Env, _ v1alpha1.StorageNode, workload *harness.Workload) {
		effects := env.Effects()
		setImage(env, newImage)
		set := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet)}
		env.WaitFor(set, func() bool { return len(set.Status.OutdatedWorkers) == 4 })
		env.Pass(5 * time.Minute)
		require.Empty(t, effects(), "the edit alone restarts nothing")

		first := harness.ClusterOp("first", v1alpha1.ClusterUpgrade)
		env.Create(first)
		env.OpSays(first, "1 of 4", "back in sync")
		env.Delete(first)
		env.WaitGone(first)
		require.Equal(t, map[string]int{newImage: 2, oldImage: 2}, images(env))

		upgradeEnds(env, "rest", v1alpha1.OpsSucceeded)
		assert.Equal(t, map[string]int{newImage: 4}, images(env))
		assert.Equal(t, map[string]int{"node.shutdown": 4, "node.restart": 4}, effects())
		assert.Zero(t, env.Backend.Stats().HostsDown, "success means in sync")
		assert.Empty(t, settledSet(t, env).Status.OutdatedWorkers)
		assert.Contains(t, upgradeEnds(env, "again", v1alpha1.OpsSucceeded), "nothing to do")
		requireUnharmed(t, env, workload)
	})
}

func TestABadImageStopsTheUpgradeAtOneNode(t *testing.T) {
	for _, image := range []string{"simplyblock/spdk:missing", "simplyblock/spdk:broken"} {
		t.Run(image, func(t *testing.T) {
			withDisksInUse(t, func(t *testing.T, env *sim.Env, _ v1alpha1.StorageNode, workload *harness.Workload) {
				effects := env.Effects()
				setImage(env, image)
				assert.Regexp(t, "the upgrade stopped at worker-.*set spdkImage to "+oldImage, upgradeEnds(env, "bad", v1alpha1.OpsFailed))
				assert.Equal(t, 1, effects()["node.shutdown"])
				assert.Equal(t, map[string]int{oldImage: 4}, images(env), "the node is back on its old image")

				setImage(env, oldImage)
				upgradeEnds(env, "back", v1alpha1.OpsSucceeded)
				requireUnharmed(t, env, workload)
				assert.Empty(t, settledSet(t, env).Status.OutdatedWorkers)
			})
		})
	}
}

func TestNoNodeIsStoppedUnlessTheCommandLineWorks(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		effects := env.Effects()
		env.Delete(&appsv1.Deployment{ObjectMeta: harness.Meta("simplyblock-admin-control")})
		setImage(env, newImage)
		op := harness.ClusterOp("upgrade", v1alpha1.ClusterUpgrade)
		env.Create(op)
		env.OpSays(op, "cannot run simplyblock's command line", "simplyblock-admin-control")
		env.Delete(op)
		env.WaitGone(op)

		setImage(env, "spdk:1\n      command: [sh]")
		assert.Contains(t, upgradeEnds(env, "invalid", v1alpha1.OpsFailed), "spec.spdkImage")
		assert.Empty(t, effects())
	})
}
