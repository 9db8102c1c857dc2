package maintenance_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
	"github.com/ballast-storage/ballast/test/sim"
)

// removeSlowly leaves the removal of the first node in the middle of its migrations.
func removeSlowly(env *sim.Env) *v1alpha1.StorageNodeOps {
	env.Backend.HoldMigrations(true)
	op := harness.Op("retire", v1alpha1.ActionRemove, env.StorageNodes()[0])
	env.Create(op)
	env.WaitFor(op, func() bool { return op.Status.SubPhase == v1alpha1.SubPhaseMigrating })
	env.Pass(20 * time.Second)
	return op
}

// primaryBehind returns the node that the given one stands by for.
func primaryBehind(t *testing.T, env *sim.Env, standby v1alpha1.StorageNode) v1alpha1.StorageNode {
	for _, node := range env.StorageNodes() {
		var record struct {
			Secondary string `json:"secondary_node_id"`
		}
		if env.REST(http.MethodGet, env.NodePath(node), nil, &record); record.Secondary == standby.Status.UUID {
			return node
		}
	}
	require.FailNow(t, "the node stands by for no other")
	return standby
}

func TestRemovalResumesItsNodeWhenThatIsTheLastPathAndGoesOnLater(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(_ *testing.T, env *sim.Env) {
		leaving := env.StorageNodes()[0]
		primary := primaryBehind(t, env, leaving)
		env.AddVolume("leaving", harness.VolumeOptions{StorageNode: leaving.Status.UUID, Worker: harness.Worker(5)})
		exposed := env.AddVolume("exposed", harness.VolumeOptions{StorageNode: primary.Status.UUID, Worker: harness.Worker(5)})
		data := harness.Pattern(1, 4096)
		env.Write(exposed, 0, data)
		op := removeSlowly(env)

		env.KillWorker(primary.Spec.WorkerNode)
		env.Pass(10 * time.Second)
		assert.Equal(t, "online", env.BackendStatus(leaving), "well within the minute for which a consumer holds its I/O")
		env.RequireData(exposed, data)
		env.OpSays(op, "paused", "restart that node")
		assert.Empty(t, env.Cluster().Status.Budget.Claims, "the removal's grant would block that restart")

		env.ReviveWorker(primary.Spec.WorkerNode)
		env.Backend.HoldMigrations(false)
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		env.RequireData(exposed, data)
	})
}

// The rebuild waits for the suspended node, and the removal for the rebuild.
func TestRemovalResumesItsNodeForTheRebuildOfADiskAndGoesOnLater(t *testing.T) {
	options := sim.WithVolumes(0)
	options.Workers = 6
	sim.Run(t, options, func(t *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		volume := env.AddVolume("data", harness.VolumeOptions{StorageNode: nodes[0].Status.UUID, Worker: harness.Worker(6)})
		workload, op := env.StartWorkload(volume), removeSlowly(env)
		require.NoError(t, env.Backend.FailDevice(nodes[2].Spec.WorkerNode))
		env.WaitForEvent(&nodes[2], v1alpha1.ReasonDeviceLost)

		rebuild := harness.Op("rebuild", v1alpha1.ActionRemoveDevice, nodes[2])
		env.Create(rebuild)
		env.Backend.HoldMigrations(false)
		env.OpEnds(rebuild, v1alpha1.OpsSucceeded)
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		workload.Verify()
	})
}

func TestRemovalGoesOnAfterItsOwnWorkerHasDiedAndReturned(t *testing.T) {
	prereq.Long(t)
	sim.Run(t, sim.WithVolumes(0), func(_ *testing.T, env *sim.Env) {
		volume := env.AddVolume("data", harness.VolumeOptions{StorageNode: env.StorageNodes()[0].Status.UUID, Worker: harness.Worker(5)})
		workload, op := env.StartWorkload(volume), removeSlowly(env)
		env.KillWorker(one)
		env.OpSays(op, "paused", "first cancel this removal")
		env.ReviveWorker(one)
		env.Backend.HoldMigrations(false)
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		workload.Verify()
	})
}

func TestRemovalWhoseWorkerIsDeadLetsGoOfItsLockAtOnceWhenCancelled(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		op := removeSlowly(env)
		env.KillWorker(one)
		env.OpSays(op, "first cancel this removal")
		env.Pass(time.Minute)
		began := time.Now()
		expire(env, op)
		env.OpEnds(op, v1alpha1.OpsFailed)
		assert.Less(t, time.Since(began), time.Minute)
		assert.Equal(t, v1alpha1.ReasonNotRestored, status.Ready(op).Reason)
	})
}

func TestASuspendedStandbyIsResumedWhenItBecomesTheLastPath(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		standby := env.StorageNodes()[0]
		primary := primaryBehind(t, env, standby)
		exposed, data := env.AddVolume("exposed", harness.VolumeOptions{StorageNode: primary.Status.UUID, NoPod: true}), harness.Pattern(1, 4096)
		env.Write(exposed, 0, data)
		env.Run(harness.Op("suspend", v1alpha1.ActionSuspend, standby))
		env.KillWorker(primary.Spec.WorkerNode)
		env.Pass(15 * time.Second)
		env.RequireData(exposed, data)
		env.WaitForEvent(env.Cluster(), v1alpha1.EventLastPathResumed)
	})
}

func TestAVolumeWithoutAPathIsReportedAsAnOutage(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		standby := env.StorageNodes()[0]
		primary := primaryBehind(t, env, standby)
		env.AddVolume("exposed", harness.VolumeOptions{StorageNode: primary.Status.UUID, NoPod: true})
		env.Run(harness.Op("suspend", v1alpha1.ActionSuspend, standby))
		env.Backend.Refuse(backend.Always, "/resume")
		env.KillWorker(primary.Spec.WorkerNode)
		assert.Contains(t, waitForCondition(env, v1alpha1.ConditionReady, v1alpha1.ReasonOutage).Message, "no path leads to simplyblock/exposed")
	})
}

func TestNodeOpsNeverStopAPrimaryWhileItsStandbyIsBeingSuspended(t *testing.T) {
	options := sim.WithVolumes(0)
	var slow atomic.Bool
	options.WrapBackend = func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/suspend") {
				slow.Store(true)
				<-time.After(5 * time.Second)
			}
			next.ServeHTTP(w, r)
		})
	}
	sim.Run(t, options, func(t *testing.T, env *sim.Env) {
		standby := env.StorageNodes()[0]
		primary := primaryBehind(t, env, standby)
		volume := env.AddVolume("data", harness.VolumeOptions{StorageNode: primary.Status.UUID, Worker: harness.Worker(5)})
		env.WaitForPaths()
		workload, effects := env.StartWorkload(volume), env.Effects()
		suspend, restart := harness.Op("suspend", v1alpha1.ActionSuspend, standby), harness.Op("restart", v1alpha1.ActionRestart, primary)
		env.Create(suspend)
		env.Eventually(func() error { return complainUnless(slow.Load(), "the suspension has not been sent") })
		env.Create(restart)
		env.OpEnds(suspend, v1alpha1.OpsSucceeded)
		env.OpSays(restart, "no path would lead to")
		assert.Zero(t, effects()["node.shutdown"])
		workload.Verify()
	})
}

func TestANodeThatDiedWhileSuspendedRestartsWithoutForce(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(_ *testing.T, env *sim.Env) {
		node := env.StorageNodes()[0]
		env.Run(harness.Op("suspend", v1alpha1.ActionSuspend, node))
		env.KillWorker(one)
		env.Pass(2 * time.Minute)
		env.ReviveWorker(one)
		env.Run(harness.Op("restart", v1alpha1.ActionRestart, node))
	})
}
