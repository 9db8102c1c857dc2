package volume_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func TestRoutesGiveAPodThatMountsAfterARemovalTheNewStandby(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(_ *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		volume := env.AddVolume("a-stale-list", harness.VolumeOptions{StorageNode: nodes[0].Status.UUID, NoPod: true})
		env.Run(harness.Op("retire-standby", v1alpha1.ActionRemove, nodes[1]))
		conditionNames(env, v1alpha1.ConditionPathsListed, volume.Name)
		env.AddPod("afterwards", volume, harness.Worker(5))
		writes := env.StartWorkload(volume)
		env.Run(harness.Op("primary", v1alpha1.ActionRestart, nodes[0]))
		writes.Verify()
	})
}

func TestAPodMountsAfterARemovalWhileOnlyTheNewStandbyServes(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		volume := env.AddVolume("a-stale-list", harness.VolumeOptions{StorageNode: nodes[0].Status.UUID, NoPod: true})
		env.Run(harness.Op("retire-standby", v1alpha1.ActionRemove, nodes[1]))
		env.Run(harness.Op("stop-primary", v1alpha1.ActionShutdown, nodes[0]))

		began := time.Now()
		env.AddPod("meanwhile", volume, harness.Worker(5))
		assert.Less(t, time.Since(began), 30*time.Second)
		writes := env.StartWorkload(volume)
		env.Pass(time.Minute)
		env.Run(harness.Op("start-primary", v1alpha1.ActionRestart, nodes[0]))
		env.Run(harness.Op("new-standby", v1alpha1.ActionRestart, nodes[2]))
		writes.Verify()
	})
}

// cutStandby puts a volume with a pod on the first node, and breaks the network between that pod and all other nodes until its path
// has expired. Nothing goes down.
func cutStandby(t *testing.T, env *sim.Env) (v1alpha1.StorageNode, *harness.Workload) {
	primary := env.StorageNodes()[0]
	volume := env.AddVolume("data", harness.VolumeOptions{StorageNode: primary.Status.UUID, Worker: harness.Worker(5)})
	env.WaitForPaths()
	writes := env.StartWorkload(volume)
	require.NoError(t, env.Testbed.Workers.CutOff(harness.Worker(5), harness.Worker(2), harness.Worker(3), harness.Worker(4)))
	env.Pass(2 * time.Minute)
	return primary, writes
}

func TestAPathThatExpiredInABreakOfTheNetworkIsConnectedBeforeAStop(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		primary, writes := cutStandby(t, env)
		require.NoError(t, env.Testbed.Workers.CutOff(harness.Worker(5)))
		env.Run(harness.Op("restart", v1alpha1.ActionRestart, primary))
		writes.Verify()
	})
}

func TestADrainWaitsWithoutItsGrantWhileTheNetworkToAStandbyIsBroken(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		primary, writes := cutStandby(t, env)
		worker, effects := primary.Spec.WorkerNode, env.Effects()
		env.Cordon(worker)
		env.Release(worker, true)
		env.Pass(10 * time.Minute)
		require.Zero(t, effects()["node.shutdown"])
		claim := env.Cluster().Status.Budget.Claims[0]
		assert.False(t, claim.Granted, "it must hold up nobody else")
		assert.Contains(t, strings.Join(claim.Blockers, ""), "simplyblock/data")
		assert.Contains(t, env.WaitForEvent(env.Cluster(), v1alpha1.EventPathsNotReady).Message, harness.Worker(5))

		require.NoError(t, env.Testbed.Workers.CutOff(harness.Worker(5)))
		env.DrainIs(worker, v1alpha1.DrainDraining)
		env.Pass(time.Minute)
		writes.Verify()
	})
}

func TestANodeThatAPodCannotReachMayBeRestarted(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		_, writes := cutStandby(t, env)
		effects := env.Effects()
		env.Create(harness.Op("restart-standby", v1alpha1.ActionRestart, env.StorageNodes()[1]))
		env.Pass(time.Minute)
		assert.Equal(t, 1, effects()["node.restart"])
		writes.Verify()
	})
}

func TestARemovalDoesNotTakeTheLastPathThatABreakOfTheNetworkHasLeft(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		primary, writes := cutStandby(t, env)
		writes.Verify()
		effects, op := env.Effects(), harness.Op("retire-standby", v1alpha1.ActionRemove, env.StorageNodes()[1])
		require.NoError(t, env.Testbed.Workers.CutOff(harness.Worker(5), primary.Spec.WorkerNode))
		env.Create(op)
		env.Pass(10 * time.Minute)
		assert.Zero(t, effects()["node.remove"])
		env.OpSays(op, "simplyblock/data")

		require.NoError(t, env.Testbed.Workers.CutOff(harness.Worker(5)))
		env.OpEnds(op, v1alpha1.OpsSucceeded)
	})
}

func TestAPVCThatAsksForReplicationIsToldThatItGetsNone(t *testing.T) {
	sim.Run(t, sim.WithVolumes(2), func(t *testing.T, env *sim.Env) {
		volume := env.Volumes[0]
		workload := env.StartWorkload()
		env.Annotate(harness.PVC(volume), v1alpha1.AnnotationReplicationPolicy, "hourly")
		pvc := harness.PVC(volume)
		env.Get(pvc)
		event := env.WaitForEvent(pvc, v1alpha1.ReasonNotReplicated)
		assert.Equal(t, corev1.EventTypeWarning, event.Type)
		assert.Contains(t, event.Message, "hourly")
		class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: sandbox.ExampleClass}}
		env.Annotate(class, v1alpha1.AnnotationReplicationPolicy, "daily")
		conditionNames(env, v1alpha1.ConditionReplicated, env.Volumes[1].Name)

		env.Annotate(class, v1alpha1.AnnotationReplicationPolicy, "")
		env.Annotate(pvc, v1alpha1.AnnotationReplicationPolicy, "")
		conditionGoes(env, v1alpha1.ConditionReplicated)
		workload.Verify()
	})
}
