package maintenance_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func TestNodeOpsRestartThreeNodesOneAfterAnother(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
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
}

func TestNodeOpsOfOneNodeRunInTheOrderOfCreation(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		env.StopOperator()
		// Names that sort the wrong way round, created within a second.
		suspend, resume := harness.Op("z", v1alpha1.ActionSuspend, nodes[0]), harness.Op("a", v1alpha1.ActionResume, nodes[0])
		resume.Spec.StorageNodeRef = sandbox.ExampleSet + "-" + harness.Worker(1) + "-s0-n0"
		effects := env.Effects()
		env.Create(suspend, resume)
		env.StartOperator()
		env.OpEnds(suspend, v1alpha1.OpsSucceeded)
		env.OpEnds(resume, v1alpha1.OpsSucceeded)
		assert.Equal(t, map[string]int{"node.suspend": 1, "node.resume": 1}, effects())
		assert.Equal(t, "online", env.BackendStatus(nodes[0]))
	})
}

func TestNodeOpsWaitForTheBudgetEvenWithForce(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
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
		env.WaitFor(forced, func() bool { return meta.IsStatusConditionTrue(forced.Status.Conditions, v1alpha1.ConditionReady) })
		env.OpEnds(forced, v1alpha1.OpsSucceeded)
		assert.Equal(t, kstatus.CurrentStatus, env.KStatus(forced))
	})
}

func TestNodeOpsDoNotStopANodeThatCouldNotStartAgain(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		effects := env.Effects()
		env.Cordon(harness.Worker(2))
		op := harness.Op("cordoned", v1alpha1.ActionRestart, nodes[1])
		env.Create(op)
		env.OpSays(op, "is cordoned", "uncordon it")
		env.Pass(5 * time.Minute)
		assert.Empty(t, effects())
		env.Uncordon(harness.Worker(2))
		env.OpEnds(op, v1alpha1.OpsSucceeded)
	})
}

func TestNodeOpsRepeatNoStepAfterLostReplies(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		effects := env.Effects()
		env.Backend.LoseReplies(2, "POST")
		env.Run(harness.Op("lost", v1alpha1.ActionRestart, nodes[1]))
		assert.Equal(t, oneRestart, effects())
		// The backend drops most repeated calls without an effect, so the calls are counted too.
		_, requests := env.Traffic.Counts()
		assert.Equal(t, 1, requests["POST /clusters/*/storage-nodes/*/shutdown"])
		assert.Equal(t, 1, requests["POST /clusters/*/storage-nodes/*/restart"])
	})
}

func TestNodeOpsExplainAndRetryARefusalAndThenStall(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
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
}

func TestNodeOpsSendNothingWhileTheBackendListsNothing(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		effects := env.Effects()
		env.Backend.SetEmptyHanded(true)
		op := harness.Op("blind", v1alpha1.ActionShutdown, nodes[1])
		env.Create(op)
		env.OpSays(op, "backend can be read")
		env.Pass(5 * time.Minute)
		expire(env, op)
		env.OpEnds(op, v1alpha1.OpsFailed)
		assert.Contains(t, op.Status.Message, "activeDeadlineSeconds")
		assert.Empty(t, effects())
	})
}

func TestNodeOpsStartTheNodeAgainWhenARestartIsDeleted(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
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
}

func TestNodeOpsStartTheNodeAgainAfterADeadlineDuringTheShutdown(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		// The shutdown must outlast a retry, or no reconcile sees it under way.
		env.SetTiming(func(timing *backend.Timing) { timing.Shutdown = 30 * time.Second })
		op := harness.Op("late", v1alpha1.ActionShutdown, nodes[3])
		env.Create(op)
		env.OpSays(op, "in_shutdown")
		expire(env, op)
		env.OpEnds(op, v1alpha1.OpsFailed)
		assert.Equal(t, "online", env.BackendStatus(nodes[3]))
	})
}

func TestNodeOpsFromGitRunOnceAndAPersonsEachTime(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		for _, tracked := range []bool{true, false} {
			restarts := 2
			if tracked {
				restarts = 1
			}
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
}

func TestNodeOpsWithBadInputFailAtOnceAndChangeNothing(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		effects := env.Effects()
		unknown := harness.Op("unknown", v1alpha1.ActionRestart, nodes[0])
		unknown.Spec.StorageNodeRef = harness.Worker(1)
		regex := harness.Op("regex", v1alpha1.ActionRemove, nodes[0])
		regex.Spec.Drain = &v1alpha1.DrainSettings{SystemVolumeFilterRegex: "sb-("}
		env.Create(unknown, regex)
		env.OpEnds(unknown, v1alpha1.OpsFailed)
		assert.Contains(t, unknown.Status.Message, "spec.storageNodeRef")
		env.OpEnds(regex, v1alpha1.OpsFailed)
		assert.Contains(t, regex.Status.Message, "spec.drain.systemVolumeFilterRegex")

		address := harness.Op("address", v1alpha1.ActionMigrate, nodes[0])
		address.Spec.TargetWorkerNode, address.Spec.NewSSDPCIe = harness.Worker(5), []string{"nvme0n1"}
		require.ErrorContains(t, env.Client.Create(t.Context(), address), "newSsdPcie")
		assert.Empty(t, effects())
	})
}
