package maintenance_test

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

// runRemoval runs a test under load. Volumes 0 and 4 are on the first node.
func runRemoval(t *testing.T, test clusterTest) {
	t.Helper()
	sim.Run(t, sim.WithVolumes(5), underLoad(losingPaths(test)))
}

func annotate(env *sim.Env, volume harness.Volume, key, value string) {
	env.Annotate(&corev1.PersistentVolumeClaim{ObjectMeta: harness.Meta(volume.Name)}, key, value)
}

func TestRemovalOfADeadNodeIsRefusedWithTheRiskAndTheRemedy(t *testing.T) {
	runRemoval(t, func(_ *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		leaving, first, second := nodes[0], env.Volumes[0], env.Volumes[4]
		env.Run(harness.Op("stop", v1alpha1.ActionShutdown, leaving))
		op := harness.Op("dead", v1alpha1.ActionRemove, leaving)
		env.Create(op)
		env.OpEnds(op, v1alpha1.OpsFailed)
		env.OpSays(op, "cannot remove a dead node", first.Name, second.Name, "migrate")
		env.Run(harness.Op("start", v1alpha1.ActionRestart, leaving))
	})
}

func TestRemovalKeepsOtherNodesFromBeingSuspendedUntilItHasHandedOnItsRoles(t *testing.T) {
	runRemoval(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		op := harness.Op("retire", v1alpha1.ActionRemove, nodes[0])
		env.Create(op)
		env.OpSays(op, "cannot be cancelled")
		suspension := harness.Op("suspend", v1alpha1.ActionSuspend, nodes[1])
		env.Create(suspension)
		env.OpSays(suspension, "StorageNodeOps/retire is removing a node")
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		env.OpEnds(suspension, v1alpha1.OpsSucceeded)
		env.Run(harness.Op("resume", v1alpha1.ActionResume, nodes[1]))
		for _, node := range nodes[1:] {
			assert.NotEmpty(t, env.Backend.Truth().Nodes[node.Status.UUID].Standbys, node.Name)
		}
	})
}

func TestRemovalNamesAllBlockersBeforeItSuspendsAnything(t *testing.T) {
	runRemoval(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		leaving, first, second := nodes[0], env.Volumes[0], env.Volumes[4]
		backendOnly := outsideOf(env)
		backendOnly.volume("stray", leaving)
		snapshot := backendOnly.create("/volumes/"+first.ID+"/snapshots", outsideRequest{Name: "nightly"})
		backendOnly.create("/volumes/", outsideRequest{Name: "clone", Snapshot: path.Base(snapshot)})
		annotate(env, first, v1alpha1.AnnotationSelectedNode, leaving.Status.UUID)
		env.StopOperator() // Its webhook would refuse this pin.
		annotate(env, second, v1alpha1.AnnotationPinnedVolume, "worker-2")
		env.StartOperator()
		for _, node := range nodes {
			require.NoError(t, env.Backend.SetNodeCapacity(node.Status.UUID, 1<<40, 3<<38))
		}
		effects := env.Effects()
		op := harness.Op("blocked", v1alpha1.ActionRemove, leaving)
		env.Create(op)
		env.OpSays(op, "PVC simplyblock/"+first.Name, "PVC simplyblock/"+second.Name, "stray", "snapshot nightly", "307 GiB less than its data")
		assert.Equal(t, v1alpha1.SubPhaseValidating, op.Status.SubPhase)
		for _, reason := range []string{
			v1alpha1.EventPinnedVolumeBlocking, v1alpha1.EventInvalidPinTarget, v1alpha1.EventUnmanagedVolumeBlocking,
			v1alpha1.EventSnapshotBlocking, v1alpha1.EventDrainNoMigrationTarget,
		} {
			env.WaitForEvent(op, reason)
			env.WaitForEvent(&leaving, reason)
		}
		env.Run(harness.Op("others-may-work", v1alpha1.ActionRestart, nodes[2]))
		env.Delete(op)
		env.WaitGone(op)
		assert.Equal(t, oneRestart, effects())
	})
}

func TestRemovalThatIsDeletedResumesTheNodeAndWithdrawsItsMigrations(t *testing.T) {
	runRemoval(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		leaving := nodes[0]
		env.Backend.Refuse(backend.Always, "/continue")
		op := harness.Op("regretted", v1alpha1.ActionRemove, leaving)
		env.Create(op)
		env.OpSays(op, "0 done, 2 to go", "continue request refused")
		assert.Equal(t, "suspended", env.BackendStatus(leaving))
		env.Delete(op)
		env.WaitGone(op)
		assert.Equal(t, "online", env.BackendStatus(leaving))
		env.WaitIdle()
		assert.Equal(t, leaving.Status.UUID, env.NodeOf(env.Volumes[0]))
	})
}

func TestRemovalThatTheBackendKeepsRefusingResumesTheNodeAndFails(t *testing.T) {
	runRemoval(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		backendOnly := outsideOf(env)
		// The backend does not tell where a snapshot without a volume is recorded.
		parent := backendOnly.volume("parent", nodes[1])
		backendOnly.create("/volumes/"+path.Base(parent)+"/snapshots", outsideRequest{Name: "orphan"})
		backendOnly.delete(parent)
		op := harness.Op("refused", v1alpha1.ActionRemove, nodes[1])
		env.Create(op)
		env.OpEnds(op, v1alpha1.OpsFailed)
		env.OpSays(op, "Likely causes", "orphan")
		env.WaitForEvent(op, v1alpha1.EventNodeResumed)
		assert.Equal(t, "online", env.BackendStatus(nodes[1]))
	})
}

func TestRemovalEmptiesTheNodeForGoodAndItsVolumesSurviveRestarts(t *testing.T) {
	runRemoval(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		leaving, first := nodes[0], env.Volumes[0]
		probe := outsideOf(env).volume("sb-fio-baseline-"+leaving.Status.UUID, leaving)
		annotate(env, first, v1alpha1.AnnotationSelectedNode, leaving.Status.UUID)
		env.Backend.FailMigrations(1)
		effects := env.Effects()
		op := harness.Op("retire", v1alpha1.ActionRemove, leaving)
		env.Create(op)
		env.OpSays(op, "pinned to this node")
		annotate(env, first, v1alpha1.AnnotationPinnedVolume, strings.ToUpper(nodes[3].Status.UUID))
		env.OpEnds(op, v1alpha1.OpsSucceeded)

		assert.Equal(t, "removed", env.BackendStatus(leaving))
		assert.Equal(t, nodes[3].Status.UUID, env.NodeOf(first))
		assert.Equal(t, []int{2, 0}, []int{*op.Status.VolumesMigrated, *op.Status.VolumesPending})
		env.WaitForEvent(op, v1alpha1.EventMigrationRetry)
		env.WaitForEvent(&leaving, v1alpha1.EventNodeRemoved)
		_, err := env.TryREST(http.MethodGet, probe, nil, nil)
		require.ErrorContains(t, err, "404")

		worker := harness.Machine(leaving.Spec.WorkerNode)
		env.WaitFor(worker, func() bool { return worker.Labels["io.simplyblock.storagenodeset"] == "" })
		env.Run(harness.Op("retire-again", v1alpha1.ActionRemove, leaving))
		env.WaitIdle()
		assert.Equal(t, 1, effects()["node.remove"])
		assert.Zero(t, effects()["node.add"])

		for i, node := range nodes[1:] {
			env.Run(harness.Op(fmt.Sprint("afterwards-", i), v1alpha1.ActionRestart, node))
		}
	})
}

// The cached state still lists a volume whose PV is gone, which looks like one that was made outside Kubernetes.
func TestRemovalInTheQueueIsNotBlockedByADeletedVolume(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		env.SetTiming(func(timing *backend.Timing) { timing.Sync = 24 * time.Hour })
		deleted := env.AddVolume("deleted", harness.VolumeOptions{StorageNode: nodes[0].Status.UUID, NoPod: true})
		pinned := env.AddVolume("pinned", harness.VolumeOptions{StorageNode: nodes[0].Status.UUID, NoPod: true})
		env.Run(harness.Op("endless-resync", v1alpha1.ActionRestart, nodes[2]))
		op := harness.Op("queued", v1alpha1.ActionRemove, nodes[0])
		env.Create(op)
		env.OpSays(op, "waiting for the safety budget")

		env.Delete(&corev1.PersistentVolumeClaim{ObjectMeta: harness.Meta(deleted.Name)})
		env.WaitGone(&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: deleted.PV}})
		// A true blocker shows that the removal has been reconciled since.
		annotate(env, pinned, v1alpha1.AnnotationSelectedNode, nodes[0].Status.UUID)
		env.WaitForEvent(op, v1alpha1.EventPinnedVolumeBlocking)
		assert.Empty(t, env.Events(op, v1alpha1.EventUnmanagedVolumeBlocking))
	})
}

func TestRemovalSharesOneBoundedQueueWithOtherMigrations(t *testing.T) {
	example := &sandbox.Example{Volumes: 2, EditCluster: func(cluster *v1alpha1.StorageCluster) {
		cluster.Spec.VolumeMigrationSettings = &v1alpha1.VolumeMigrationSettings{
			MaxConcurrent: new(int32(4)), MaxConcurrentPerNode: new(int32(3)),
		}
	}}
	sim.Run(t, sim.Options{Example: example}, func(t *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		const volumes = 12
		for i := 1; i < volumes; i++ {
			env.AddVolume(fmt.Sprint("idle-", i), harness.VolumeOptions{StorageNode: nodes[0].Status.UUID, NoPod: true})
		}
		env.Backend.HoldMigrations(true)
		op := harness.Op("retire", v1alpha1.ActionRemove, nodes[0])
		env.Create(op)
		cluster := env.Cluster()
		env.WaitFor(cluster, func() bool {
			budget := cluster.Status.Budget
			return len(budget.Migrations) == volumes && budget.QueuedMigrations == volumes-3 && env.Backend.Stats().PeakMigrations == 3
		})
		manual := harness.Migration("manual", env.Volumes[1], nodes[2].Status.UUID)
		env.Create(manual)
		env.MigrationSays(manual, "whose volumes go first")
		env.OpSays(op, fmt.Sprintf("0 done, %d to go", volumes))

		env.Backend.HoldMigrations(false)
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		env.MigrationEnds(manual, v1alpha1.MigrationCompleted)
		assert.Equal(t, 3, env.Backend.Stats().PeakMigrationsPerNode)
		assert.Equal(t, volumes, *op.Status.VolumesMigrated)
	})
}

// removalBesideAMigration returns a removal that waits for the rebalance of a migration that hangs.
func removalBesideAMigration(env *sim.Env) *v1alpha1.StorageNodeOps {
	nodes := env.StorageNodes()
	env.Backend.HoldMigrations(true)
	moving := harness.Migration("moving", env.Volumes[0], nodes[1].Status.UUID)
	env.Create(moving)
	env.MigrationSays(moving, "copying")
	env.Pass(time.Minute) // The backend raises its flag late.

	op := harness.Op("retire", v1alpha1.ActionRemove, nodes[3])
	env.Create(op)
	env.OpSays(op, "the cluster is rebalancing")
	return op
}

// The flag of a migration can hide an expansion's rebalance, which would wait for the suspended node.
func TestARemovalSuspendsNoNodeWhileTheClusterRebalances(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		effects := env.Effects()
		op := removalBesideAMigration(env)
		assert.Zero(t, effects()["node.suspend"])
		env.Backend.HoldMigrations(false)
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		assert.Equal(t, 1, effects()["node.suspend"])
	})
}

func TestARemovalThatWaitsForARebalanceGivesItsGrantUpForARebuild(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		effects := env.Effects()
		op := removalBesideAMigration(env)
		var disks []struct{ ID string }
		env.REST(http.MethodGet, env.NodePath(env.StorageNodes()[2])+"devices/", nil, &disks)

		require.NoError(t, env.Backend.SetDeviceStatus(disks[0].ID, "failed"))
		env.OpSays(op, "worker-3")
		assert.Empty(t, ledger.Granted(env.Cluster().Status.Budget, ""))
		assert.Zero(t, effects()["node.suspend"])
	})
}

// claims reports whether the budget lists a claim of the operation.
func claims(env *sim.Env, op *v1alpha1.StorageNodeOps) bool {
	return slices.ContainsFunc(env.Cluster().Status.Budget.Claims, func(c v1alpha1.ClaimStatus) bool { return c.Holder.UID == op.UID })
}
