package provision_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func TestPoolWithQoSNamesItsNodeAndBlocksItsRemoval(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		pool := plainPool("limited")
		pool.Spec.QoS = &v1alpha1.PoolQoS{IOPS: 1000}
		env.Create(pool)
		awaitAllReady(env, pool)
		env.WaitForEvent(pool, v1alpha1.EventPoolTied)

		host := env.NodeOf(env.AddVolume("db", harness.VolumeOptions{Class: classOfPool(pool).Name, NoPod: true}))
		env.WaitFor(pool, func() bool { return pool.Status.QoS.Host == host })
		nodes := env.StorageNodes()
		node := nodes[slices.IndexFunc(nodes, func(n v1alpha1.StorageNode) bool { return n.Status.UUID == host })]

		effects, removal := env.Effects(), harness.Op("retire", v1alpha1.ActionRemove, node)
		env.Create(removal)
		env.OpSays(removal, "pool limited has QoS, and can make volumes only on")
		assert.Empty(t, effects())
		env.Delete(removal)

		env.Run(harness.Op("shutdown", v1alpha1.ActionShutdown, node))
		awaitCondition(env, pool, v1alpha1.ConditionReady, v1alpha1.ReasonCannotProvision, "makes no volume until")
	})
}

func TestPoolWhoseRestrictionIsNotEnforcedIsNotReady(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		pool := plainPool("open")
		pool.Spec.AllowedNodes = []string{harness.Worker(1)}
		env.Create(pool)
		env.WaitFor(pool, func() bool { return meta.IsStatusConditionTrue(pool.Status.Conditions, v1alpha1.ConditionStalled) })
		assert.Equal(t, metav1.ConditionFalse, status.Ready(pool).Status)
		assert.Contains(t, status.Ready(pool).Message, "dhchap: true")

		env.Edit(pool, func() { pool.Spec.AllowedNodes = nil })
		awaitAllReady(env, pool)
	})
}

func TestSetShowsThatItsAgentsTakeCommandsFromAnybody(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(_ *testing.T, env *sim.Env) {
		set := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet)}
		awaitCondition(env, set, v1alpha1.ConditionAgentsAuthenticate, v1alpha1.ReasonOpenPort, "port 5000", "mutual TLS")
	})
}
