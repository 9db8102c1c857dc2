package maintenance_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
	"github.com/ballast-storage/ballast/test/sim"
)

func withDisksInUse(t *testing.T, test func(t *testing.T, env *sim.Env, node v1alpha1.StorageNode, workload *harness.Workload)) {
	sim.Run(t, sim.Options{Example: &sandbox.Example{}}, func(t *testing.T, env *sim.Env) {
		useEachNode(env)
		test(t, env, env.StorageNodes()[0], env.StartWorkload())
	})
}

func TestAFailedDiskIsShownRebuiltAndReplaced(t *testing.T) {
	withDisksInUse(t, func(t *testing.T, env *sim.Env, node v1alpha1.StorageNode, workload *harness.Workload) {
		failed := func() []float64 {
			return harness.MetricValues(t, env.Metrics(), "ballast_node_failed_devices", map[string]string{"worker": harness.Worker(1)})
		}
		require.NoError(t, env.Backend.FailDevice(harness.Worker(1)))
		assert.Contains(t, env.WaitForEvent(&node, v1alpha1.ReasonDeviceLost).Message, "remove-device")
		assert.Equal(t, []float64{1}, failed())
		held := harness.Op("held", v1alpha1.ActionRestart, env.StorageNodes()[2])
		env.Create(held)
		env.OpSays(held, "has lost a device")

		env.Run(harness.Op("rebuild", v1alpha1.ActionRemoveDevice, node))
		assert.Zero(t, env.Backend.Truth().Nodes[node.Status.UUID].LostDisks)
		env.OpEnds(held, v1alpha1.OpsSucceeded)
		assert.Equal(t, []float64{0}, failed())

		early := harness.Op("early", v1alpha1.ActionReplaceDevice, node)
		env.Create(early)
		env.OpEnds(early, v1alpha1.OpsFailed)
		assert.Contains(t, early.Status.Message, "found no new disk")

		require.NoError(t, env.Backend.SwapDevices(harness.Worker(1)))
		env.Run(harness.Op("replace", v1alpha1.ActionReplaceDevice, node))
		assert.Equal(t, 2, env.Backend.Truth().Nodes[node.Status.UUID].Disks)
		assert.Zero(t, env.Backend.Stats().HostsDown, "success means in sync")
		assert.False(t, env.Backend.Truth().Nodes[node.Status.UUID].JournalLost)
		requireUnharmed(t, env, workload)
		assert.Zero(t, env.Backend.Stats().Effects["rebuild.cancel"])
	})
}

func TestAWorkingDiskIsTakenOutOnlyWithinTheBudget(t *testing.T) {
	prereq.Long(t)
	withDisksInUse(t, func(t *testing.T, env *sim.Env, node v1alpha1.StorageNode, workload *harness.Workload) {
		unknown := harness.Op("unknown", v1alpha1.ActionRemoveDevice, node)
		unknown.Spec.Device = "nvme9"
		env.Create(unknown)
		env.OpEnds(unknown, v1alpha1.OpsFailed)
		assert.Contains(t, unknown.Status.Message, "spec.device")

		env.Release(harness.Worker(3), true)
		env.DrainIs(harness.Worker(3), v1alpha1.DrainDraining)
		op := harness.Op("worn", v1alpha1.ActionRemoveDevice, node)
		op.Spec.Device = " 02:00.0"
		env.Create(op)
		env.OpSays(op, "2 hosts would be out")
		env.Release(harness.Worker(3), false)
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		assert.Equal(t, 1, env.Backend.Truth().Nodes[node.Status.UUID].Disks)
		requireUnharmed(t, env, workload)
	})
}

func TestNoDiskIsWrittenOffThatTheOthersCannotRebuild(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		require.NoError(t, errors.Join(env.Backend.FailDevice(harness.Worker(1)), env.Backend.FailDevice(harness.Worker(3))))
		op := harness.Op("rebuild", v1alpha1.ActionRemoveDevice, env.StorageNodes()[0])
		env.Create(op)
		env.WaitFor(op, func() bool { return op.Status.Phase.Final() || strings.Contains(op.Status.Message, "cannot rebuild") })
		env.Pass(5 * time.Minute)
		assert.Zero(t, env.Backend.Stats().Effects["node.promote"])
		assert.Zero(t, env.Backend.Stats().VolumesLost)
	})
}

func TestADiskThatFailedLongBeforeAnotherWorkersRebootIsRebuilt(t *testing.T) {
	prereq.Long(t)
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		require.NoError(t, env.Backend.FailDevice(harness.Worker(1)))
		env.Pass(10 * time.Minute)
		third := env.StorageNodes()[2]
		restart := harness.Op("restart", v1alpha1.ActionRestart, third)
		restart.Annotations = map[string]string{v1alpha1.AnnotationOverrideUntil: time.Now().Add(time.Hour).Format(time.RFC3339)}
		env.Run(restart)
		env.Pass(10 * time.Minute)
		env.Run(harness.Op("rebuild", v1alpha1.ActionRemoveDevice, env.StorageNodes()[0]))
		assert.Zero(t, env.Backend.Stats().VolumesLost)
	})
}

func TestARetiredDiskThatTheBackendListsAgainIsNamedAndHoldsTheBudget(t *testing.T) {
	prereq.Long(t)
	withDisksInUse(t, func(t *testing.T, env *sim.Env, node v1alpha1.StorageNode, _ *harness.Workload) {
		require.NoError(t, errors.Join(env.Backend.FailDevice(harness.Worker(1)), env.Backend.SwapDevices(harness.Worker(1))))
		replace := harness.Op("replace", v1alpha1.ActionReplaceDevice, node)
		env.Pass(time.Minute)
		env.Run(replace)
		neighbour := env.StorageNodes()[1]
		env.Run(harness.Op("neighbour", v1alpha1.ActionRestart, neighbour))
		env.Backend.ReadmitDevices(node.Status.UUID)
		env.WaitFor(&node, func() bool { return strings.Contains(status.Ready(&node).Message, "which is gone") })
		held := harness.Op("held", v1alpha1.ActionRestart, env.StorageNodes()[2])
		env.Create(held)
		env.OpSays(held, "restart that node")
		env.Delete(held)

		env.Pass(5 * time.Minute)
		restart := harness.Op("restart", v1alpha1.ActionRestart, node)
		restart.Annotations = map[string]string{v1alpha1.AnnotationOverrideUntil: time.Now().Add(time.Hour).Format(time.RFC3339)}
		env.Run(restart)
		env.Run(harness.Op("forget", v1alpha1.ActionRemoveDevice, node))
		env.WaitWhole()
		assert.Zero(t, env.Backend.Stats().VolumesLost)
		assert.Equal(t, 2, env.Backend.Truth().Nodes[node.Status.UUID].Disks)
	})
}
