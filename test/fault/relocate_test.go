package fault_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

func TestH15ARelocationSurvivesAKillAtEveryStep(t *testing.T) {
	t.Parallel()
	survive(t, map[string]int{"node.shutdown": 1, "node.restart": 1, "node.promote": 1}, []string{"POST .*/shutdown", "POST .*/restart", "POST .*/promote"},
		func(env *harness.Env, nodes []v1alpha1.StorageNode) {
			op := harness.Op("relocate", v1alpha1.ActionMigrate, nodes[0])
			op.Spec.TargetWorkerNode = harness.Worker(5)
			env.Create(op)
			harness.WaitFor(t, env, op, func() bool { return op.Status.SubPhase == v1alpha1.SubPhasePromoting })
			env.OpEnds(op, v1alpha1.OpsSucceeded)

			after := env.StorageNodes()
			assert.Len(t, after, len(nodes))
			moved := after[len(after)-1]
			assert.Equal(t, nodes[0].Status.UUID, moved.Status.UUID)
			assert.Equal(t, harness.Worker(5), moved.Spec.WorkerNode)
			assert.Equal(t, "online", env.BackendStatus(moved))
			set := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet)}
			env.Get(set)
			assert.Equal(t, []string{harness.Worker(5), harness.Worker(2), harness.Worker(3), harness.Worker(4)}, set.Spec.WorkerNodes)
		})
}
