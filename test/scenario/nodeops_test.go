package scenario_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
)

var oneRestart = map[string]int{"node.shutdown": 1, "node.restart": 1}

// step runs a subtest on a shared sandbox, from an idle cluster and without faults. The steps
// build on each other, so the first failure ends the test.
func step(t *testing.T, env *harness.Env, name string, test func(*testing.T, *harness.Env)) {
	t.Helper()
	if !t.Run(name, func(t *testing.T) {
		defer env.Backend.SetTiming(env.Backend.Timing())
		defer env.Backend.ClearFaults()
		env.For(t).WaitIdle()
		test(t, env.For(t))
	}) {
		t.FailNow()
	}
}

func slowDown(env *harness.Env, edit func(*backend.Timing)) {
	timing := env.Backend.Timing()
	edit(&timing)
	env.Backend.SetTiming(timing)
}

func TestNodeOperations(t *testing.T) {
	t.Parallel()
	env := harness.Start(t, harness.Options{Example: true, Volumes: 4})
	nodes := env.StorageNodes()
	workload := env.StartWorkload()

	step(t, env, "three restarts at once go one after another", func(t *testing.T, env *harness.Env) {
		effects := env.Effects()
		var ops []*v1alpha1.StorageNodeOps
		for i, node := range nodes[:3] {
			ops = append(ops, harness.Op(fmt.Sprint("restart-", i), v1alpha1.ActionRestart, node))
			env.Create(ops[i])
		}
		for _, op := range ops {
			env.OpEnds(op, v1alpha1.OpsSucceeded)
			assert.NotNil(t, op.Status.StartedAt)
			assert.NotNil(t, op.Status.CompletedAt)
		}
		assert.Equal(t, map[string]int{"node.shutdown": 3, "node.restart": 3}, effects())
		assert.Equal(t, 1, env.Backend.Stats().MaxHostsDown)
	})

	step(t, env, "one node's operations are served in the order of creation", func(t *testing.T, env *harness.Env) {
		require.NoError(t, env.Sandbox.StopOperator())
		// Names that sort the wrong way round, created within a second.
		suspend, resume := harness.Op("z", v1alpha1.ActionSuspend, nodes[0]), harness.Op("a", v1alpha1.ActionResume, nodes[0])
		resume.Spec.StorageNodeRef = sandbox.ExampleSet + "-" + harness.Worker(1) + "-s0-n0"
		effects := env.Effects()
		env.Create(suspend, resume)
		require.NoError(t, env.Sandbox.StartOperator())
		env.OpEnds(suspend, v1alpha1.OpsSucceeded)
		env.OpEnds(resume, v1alpha1.OpsSucceeded)
		assert.Equal(t, map[string]int{"node.suspend": 1, "node.resume": 1}, effects())
		assert.Equal(t, "online", env.BackendStatus(nodes[0]))
	})

	step(t, env, "H24 force does not skip the budget, and conditions tell the truth", func(t *testing.T, env *harness.Env) {
		env.Run(harness.Op("stop-0", v1alpha1.ActionShutdown, nodes[0]))
		assert.Equal(t, "offline", env.BackendStatus(nodes[0]))

		forced := harness.Op("forced", v1alpha1.ActionRestart, nodes[2])
		forced.Spec.Force = new(true)
		env.Create(forced)
		assert.Equal(t, kstatus.InProgressStatus, env.KStatus(forced), "before the operator has seen it")
		env.OpSays(forced, "safety budget", "worker-1", "offline", "restart it")
		assert.Equal(t, kstatus.InProgressStatus, env.KStatus(forced))
		locked := nodes[2]
		env.WaitFor(&locked, func() bool { return locked.Status.ActiveOpsRef == forced.Name })

		suspend := harness.Op("suspend-offline", v1alpha1.ActionSuspend, nodes[0])
		env.Create(suspend)
		env.OpEnds(suspend, v1alpha1.OpsFailed)
		assert.Equal(t, kstatus.FailedStatus, env.KStatus(suspend))
		assert.Contains(t, env.WaitForEvent(&nodes[0], v1alpha1.EventOpsFailed).Message, "offline", "mirrored on the node")

		env.Run(harness.Op("start-0", v1alpha1.ActionRestart, nodes[0]))
		env.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", "snops/forced")
		env.OpEnds(forced, v1alpha1.OpsSucceeded)
		assert.Equal(t, kstatus.CurrentStatus, env.KStatus(forced))
	})

	step(t, env, "a restart does not stop a node that could not start again", func(t *testing.T, env *harness.Env) {
		effects := env.Effects()
		env.Kubectl("cordon", harness.Worker(2))
		op := harness.Op("cordoned", v1alpha1.ActionRestart, nodes[1])
		env.Create(op)
		env.OpSays(op, "is cordoned", "uncordon it")
		assert.Empty(t, effects())
		env.Kubectl("uncordon", harness.Worker(2))
		env.OpEnds(op, v1alpha1.OpsSucceeded)
	})

	step(t, env, "H15 lost replies repeat no step", func(t *testing.T, env *harness.Env) {
		effects := env.Effects()
		env.Backend.LoseReplies(2, "POST")
		env.Run(harness.Op("lost", v1alpha1.ActionRestart, nodes[1]))
		assert.Equal(t, oneRestart, effects())
	})

	step(t, env, "H15 a refusal is explained, retried and in the end called stalled", func(t *testing.T, env *harness.Env) {
		env.Backend.Refuse(backend.Always, "/shutdown")
		op := harness.Op("refused", v1alpha1.ActionRestart, nodes[1])
		env.Create(op)
		env.OpSays(op, "refused", "500", "trying again")
		env.WaitForEvent(op, v1alpha1.EventOpsRefused)
		env.WaitFor(op, func() bool { return env.KStatus(op) == kstatus.FailedStatus })
		assert.Equal(t, v1alpha1.OpsRunning, op.Status.Phase)
		env.Backend.ClearFaults()
		env.OpEnds(op, v1alpha1.OpsSucceeded)
	})

	step(t, env, "H15 nothing is sent on a failed reading, until the deadline", func(t *testing.T, env *harness.Env) {
		effects := env.Effects()
		env.Backend.SetEmptyHanded(true)
		op := harness.Op("blind", v1alpha1.ActionShutdown, nodes[1])
		env.Create(op)
		env.OpSays(op, "backend can be read")
		env.Edit(op, func() { op.Spec.ActiveDeadlineSeconds = new(int64(1)) })
		env.OpEnds(op, v1alpha1.OpsFailed)
		assert.Contains(t, op.Status.Message, "activeDeadlineSeconds")
		assert.Empty(t, effects())
	})

	step(t, env, "deleting a running restart starts its node again", func(t *testing.T, env *harness.Env) {
		effects := env.Effects()
		env.Backend.Refuse(backend.Always, "/restart")
		op := harness.Op("deleted", v1alpha1.ActionRestart, nodes[3])
		env.Create(op)
		env.OpSays(op, "restart request refused")
		env.Delete(op)
		env.OpSays(op, "restoring service")
		env.Backend.ClearFaults()
		env.WaitGone(op)
		assert.Equal(t, "online", env.BackendStatus(nodes[3]))
		assert.Equal(t, oneRestart, effects())
	})

	step(t, env, "a deadline during the shutdown restores service too", func(t *testing.T, env *harness.Env) {
		slowDown(env, func(timing *backend.Timing) { timing.Shutdown = 4 * time.Second })
		op := harness.Op("late", v1alpha1.ActionShutdown, nodes[3])
		env.Create(op)
		env.OpSays(op, "in_shutdown")
		env.Edit(op, func() { op.Spec.ActiveDeadlineSeconds = new(int64(1)) })
		env.OpEnds(op, v1alpha1.OpsFailed)
		assert.Equal(t, "online", env.BackendStatus(nodes[3]))
	})

	step(t, env, "H21 a request from Git runs once, a person's each time", func(t *testing.T, env *harness.Env) {
		for tracked, restarts := range map[bool]int{true: 1, false: 2} {
			effects := env.Effects()
			var op *v1alpha1.StorageNodeOps
			for range 2 {
				op = harness.Op(fmt.Sprint("again-", tracked), v1alpha1.ActionRestart, nodes[0])
				if tracked {
					op.Labels = map[string]string{"kustomize.toolkit.fluxcd.io/name": "storage"}
				}
				env.Run(op)
				env.Delete(op)
			}
			assert.Equal(t, restarts, effects()["node.restart"])
			assert.Equal(t, tracked, harness.ContainsAll(op.Status.Message, "not repeated", "new name"))
		}
	})

	step(t, env, "bad input fails at once and changes nothing", func(t *testing.T, env *harness.Env) {
		effects := env.Effects()
		unknown := harness.Op("unknown", v1alpha1.ActionRestart, nodes[0])
		unknown.Spec.StorageNodeRef = harness.Worker(1)
		regex := harness.Op("regex", v1alpha1.ActionRemove, nodes[0])
		regex.Spec.Drain = &v1alpha1.DrainSettings{SystemVolumeFilterRegex: "sb-("}
		for op, field := range map[*v1alpha1.StorageNodeOps]string{unknown: "spec.storageNodeRef", regex: "spec.drain.systemVolumeFilterRegex"} {
			env.Create(op)
			env.OpEnds(op, v1alpha1.OpsFailed)
			assert.Contains(t, op.Status.Message, field)
		}
		address := harness.Op("address", v1alpha1.ActionMigrate, nodes[0])
		require.ErrorContains(t, env.Client.Create(t.Context(), address), "targetWorkerNode")
		address.Spec.TargetWorkerNode, address.Spec.NewSSDPCIe = harness.Worker(5), []string{"nvme0n1"}
		require.ErrorContains(t, env.Client.Create(t.Context(), address), "newSsdPcie")
		output, err := env.TryKubectl("patch", "snops", "regex", "--type=merge", `-p={"spec":{"action":"restart"}}`)
		require.Error(t, err)
		assert.Contains(t, output, "immutable")
		assert.Empty(t, effects())
	})

	workload.Verify()
	assert.Equal(t, 1, env.Backend.Stats().MaxHostsDown)
}
