package volume_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func validated(m *v1alpha1.VolumeMigration) []string {
	var workers []string
	for _, job := range m.Status.ValidationJobs {
		if job.Succeeded {
			workers = append(workers, job.Node)
		}
	}
	return workers
}

func TestMigrationOfAVolumeInUseAddsPathsOnCordonedAndTaintedWorkers(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		volume := env.Volumes[0]
		workload := env.StartWorkload()
		env.AddPod("reader", volume, harness.Worker(5))
		env.Cordon(harness.Worker(5))
		tainted := harness.Machine(harness.Worker(5))
		env.WaitFor(tainted, func() bool { return len(tainted.Spec.Taints) > 0 })
		env.Edit(tainted, func() {
			tainted.Spec.Taints = append(tainted.Spec.Taints, corev1.Taint{Key: "dedicated", Value: "db", Effect: corev1.TaintEffectNoSchedule})
		})
		env.Backend.HoldMigrations(true)
		source, target := env.NodeOf(volume), env.Elsewhere(volume).Status.UUID
		m := harness.Migration("move", volume, strings.ToUpper(target))
		env.Create(m)
		env.WaitFor(m, func() bool { return m.Status.Phase == v1alpha1.MigrationRunning && m.Status.Progress != "" })
		assert.ElementsMatch(t, []string{volume.Worker, harness.Worker(5)}, validated(m))
		assert.Equal(t, 60, m.Status.Connections[0].CtrlLossTmo)
		assert.Zero(t, m.Status.Connections[0].FastIOFailTmo, "the CSI driver's paths hold I/O during a break")
		assert.Equal(t, kstatus.InProgressStatus, env.KStatus(m))
		assert.Regexp(t, `^\d`, m.Status.Progress)

		env.Backend.HoldMigrations(false)
		env.MigrationEnds(m, v1alpha1.MigrationCompleted)
		assert.Equal(t, target, env.NodeOf(volume))
		assert.Equal(t, kstatus.CurrentStatus, env.KStatus(m))
		status := m.Status
		assert.Equal(t, []string{source, volume.ID, volume.Pool, volume.ClusterID},
			[]string{status.SourceNodeUUID, status.VolumeUUID, status.PoolUUID, status.ClusterUUID})
		assert.True(t, status.MigrationUUID != "" && status.StartedAt != nil && status.CompletedAt != nil && status.MemberCount == 1)
		for _, reason := range []string{v1alpha1.EventMigrationRequested, v1alpha1.EventMigrationStarted, v1alpha1.EventMigrationCompleted} {
			env.WaitForEvent(m, reason)
		}
		env.Eventually(func() error {
			var advice string
			for _, event := range env.Events(env.Cluster(), v1alpha1.EventRestartCSINode) {
				advice += event.Message + "\n"
			}
			if !harness.ContainsAll(advice, volume.Worker, harness.Worker(5)) {
				return fmt.Errorf("a worker is not told to restart its CSI driver:\n%s", advice)
			}
			return nil
		})
		env.WaitForPaths()
		awaitNoJobs(env, v1alpha1.LabelPathsFor)
		workload.Verify()
	})
}

func TestMigrationGivesALateConsumerItsPathsAndRefusesALateAbort(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(_ *testing.T, env *sim.Env) {

		workload := env.StartWorkload()
		late := env.AddVolume("late", harness.VolumeOptions{Worker: harness.Worker(1)})
		env.Delete(&corev1.Pod{ObjectMeta: harness.Meta("late")})
		env.WaitGone(&corev1.Pod{ObjectMeta: harness.Meta("late")})
		env.Backend.HoldMigrations(true)
		m := harness.Migration("late", late, env.Elsewhere(late).Status.UUID)
		env.Create(m)
		env.MigrationSays(m, "copying")
		env.AddPod("latecomer", late, harness.Worker(2))
		env.WaitFor(m, func() bool { return slices.Contains(validated(m), harness.Worker(2)) })
		writes := env.StartWorkload(late)

		env.Edit(m, func() { m.Spec.Abort = true })
		env.MigrationSays(m, "too late to abort")
		env.WaitForEvent(m, v1alpha1.EventAbortTooLate)
		env.Backend.HoldMigrations(false)
		env.MigrationEnds(m, v1alpha1.MigrationCompleted)
		writes.Verify()
		workload.Verify()
	})
}

func TestMigrationConnectsTheNewPathsAgainAfterAConsumersWorkerHasRebooted(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(_ *testing.T, env *sim.Env) {
		worker := harness.Worker(5) // It has no storage node.
		volume := env.AddVolume("db", harness.VolumeOptions{Worker: worker})
		env.Backend.HoldMigrations(true)
		m := harness.Migration("move", volume, env.Elsewhere(volume).Status.UUID)
		env.Create(m)
		env.MigrationSays(m, "copying")
		first := m.Status.ValidationJobs[0].JobName

		env.KillWorker(worker)
		env.ReviveWorker(worker)
		env.WaitFor(m, func() bool { job := m.Status.ValidationJobs[0]; return job.JobName != first && job.Succeeded })
		workload := env.StartWorkload(volume)
		env.Backend.HoldMigrations(false)
		env.MigrationEnds(m, v1alpha1.MigrationCompleted)
		workload.Verify()
	})
}

// No Job can run on that worker, so a new check would never pass.
func TestMigrationKeepsTheCheckOfAConsumersWorkerThatIsNotReady(t *testing.T) {
	options := sim.WithVolumes(0)
	options.Workers = 6
	options.Example.EditSet = func(set *v1alpha1.StorageNodeSet) { set.Spec.WorkerNodes = set.Spec.WorkerNodes[:4] }
	sim.Run(t, options, func(_ *testing.T, env *sim.Env) {
		checked, late := harness.Worker(5), harness.Worker(6) // They have no storage nodes.
		volume := env.AddVolume("shared", harness.VolumeOptions{Worker: checked})
		env.AddPod("second", volume, late)
		env.KillWorker(late)
		m := harness.Migration("move", volume, env.Elsewhere(volume).Status.UUID)
		env.Create(m)
		env.WaitFor(m, func() bool { return slices.Contains(validated(m), checked) })

		env.KillWorker(checked)
		env.Pass(time.Minute)
		env.ReviveWorker(late)
		env.MigrationEnds(m, v1alpha1.MigrationCompleted)
	})
}

func TestMigrationConnectsAConsumerThatCameWhileTheBackendWasSlowBeforeItCopies(t *testing.T) {
	var prepared, continued atomic.Bool
	options := sim.WithVolumes(1)
	options.WrapBackend = func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch route := harness.Route(r); {
			case route == "POST /clusters/*/subsystems/*/migrations/":
				prepared.Store(true)
			case route == "GET /clusters/*/storage-pools/*/volumes/*/" && prepared.Load():
				<-time.After(5 * time.Second)
			case strings.HasSuffix(route, "/continue"):
				continued.Store(true)
				<-time.After(5 * time.Second) // Meanwhile the status stays as it was when this was sent.
			}
			next.ServeHTTP(w, r)
		})
	}
	sim.Run(t, options, func(t *testing.T, env *sim.Env) {
		volume := env.AddVolume("idle", harness.VolumeOptions{NoPod: true})
		m := harness.Migration("slow", volume, env.Elsewhere(volume).Status.UUID)
		env.Create(m)
		env.WaitFor(m, prepared.Load)
		env.Pass(time.Second)
		env.AddPod("latecomer", volume, harness.Worker(5))
		require.False(t, continued.Load(), "the pod came too late for this test")
		env.WaitFor(m, func() bool { return m.Status.Continue != nil })
		assert.Equal(t, []string{harness.Worker(5)}, validated(m))
		env.MigrationEnds(m, v1alpha1.MigrationCompleted)
	})
}

func TestMigrationAbortedBeforeTheCopyIsCancelledAndReleasesItsPaths(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		volume := env.Volumes[0]
		workload := env.StartWorkload()
		effects, source := env.Effects(), env.NodeOf(volume)
		env.Backend.Refuse(backend.Always, "/continue")
		m := harness.Migration("aborted", volume, env.Elsewhere(volume).Status.UUID)
		env.Create(m)
		env.MigrationSays(m, "continue request refused")
		paths := env.Testbed.Workers.Connected(volume.ID)
		during, _ := paths()
		env.Edit(m, func() { m.Spec.Abort = true })
		env.MigrationEnds(m, v1alpha1.MigrationAborted)
		env.WaitForEvent(m, v1alpha1.EventMigrationAborted)
		after, _ := paths()
		assert.Less(t, len(after), len(during))
		assert.Equal(t, source, env.NodeOf(volume))
		assert.Equal(t, map[string]int{"migration.create": 1, "migration.cancel": 1}, effects())
		workload.Verify()
	})
}

func TestMigrationThatIsPreparedMakesWayForTheBackendsRebalance(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		volume := env.Volumes[0]
		workload := env.StartWorkload()
		effects := env.Effects()
		env.Backend.Refuse(backend.Always, "/continue")
		m := harness.Migration("in-the-way", volume, env.Elsewhere(volume).Status.UUID)
		env.Create(m)
		env.MigrationSays(m, "continue request refused")
		env.REST(http.MethodPost, "/clusters/"+volume.ClusterID+"/rebalance", nil, nil)
		assert.Contains(t, env.WaitForEvent(m, v1alpha1.EventMigrationRetry).Message, "while it rebalances")
		env.Backend.ClearFaults()
		env.MigrationEnds(m, v1alpha1.MigrationCompleted)
		assert.Equal(t, 1, effects()["migration.cutover"])
		workload.Verify()
	})
}

func TestMigrationWithAFailedCopyLeavesTheSourceAsTheOneOwner(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		volume := env.Volumes[0]
		workload := env.StartWorkload()
		source := env.NodeOf(volume)
		env.Backend.FailMigrations(1)
		m := harness.Migration("failed", volume, env.Elsewhere(volume).Status.UUID)
		env.Create(m)
		env.MigrationEnds(m, v1alpha1.MigrationFailed)
		assert.Contains(t, m.Status.ErrorMessage, source[:8])
		assert.Equal(t, source, env.NodeOf(volume))
		assert.Equal(t, kstatus.FailedStatus, env.KStatus(m))
		env.WaitForEvent(m, v1alpha1.EventMigrationFailed)
		workload.Verify()
	})
}

func TestMigrationsKeepTheirOrderAndRepeatNoStepAfterLostReplies(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		volume := env.Volumes[0]
		workload := env.StartWorkload()
		effects, home := env.Effects(), env.NodeOf(volume)
		env.Backend.LoseReplies(1, "/migrations/")
		env.Backend.LoseReplies(1, "/continue")
		there := harness.Migration("z-there", volume, env.Elsewhere(volume).Status.UUID)
		back := harness.Migration("a-back", volume, home)
		env.Create(there, back)
		env.MigrationEnds(there, v1alpha1.MigrationCompleted)
		env.MigrationEnds(back, v1alpha1.MigrationCompleted)
		assert.Equal(t, home, env.NodeOf(volume))
		assert.Equal(t, map[string]int{"migration.create": 2, "migration.continue": 2, "migration.cutover": 2}, effects())
		workload.Verify()
	})
}

func TestMigrationTakesASharedSubsystemWhole(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		workload := env.StartWorkload()
		class := sharedClass(env)
		one := env.AddVolume("one", harness.VolumeOptions{Class: class, StorageNode: nodes[0].Status.UUID, Worker: harness.Worker(2)})
		two := env.AddVolume("two", harness.VolumeOptions{Class: class, StorageNode: nodes[0].Status.UUID, Worker: harness.Worker(3)})
		writes := env.StartWorkload(one, two)
		m := harness.Migration("shared", two, nodes[2].Status.UUID)
		env.Create(m)
		env.MigrationEnds(m, v1alpha1.MigrationCompleted)
		assert.Equal(t, 2, m.Status.MemberCount)
		assert.Equal(t, nodes[2].Status.UUID, env.NodeOf(one))

		// A clone joins any subsystem with room, and Kubernetes does not know who uses this one.
		snapshot, clone := cloneInBackend(env, one, "snap", "stowaway")
		back := harness.Migration("shared-back", two, nodes[0].Status.UUID)
		env.Create(back)
		env.MigrationSays(back, "no PV for stowaway")
		env.REST(http.MethodDelete, clone, nil, nil)
		env.REST(http.MethodDelete, snapshot, nil, nil)
		env.MigrationEnds(back, v1alpha1.MigrationCompleted)
		writes.Verify()
		workload.Verify()
	})
}

func TestMigrationUnderWayDelaysARestartWhichDelaysLaterMigrations(t *testing.T) {
	sim.Run(t, sim.WithVolumes(2), func(_ *testing.T, env *sim.Env) {
		nodes, volume := env.StorageNodes(), env.Volumes[0]
		workload := env.StartWorkload()
		env.Backend.HoldMigrations(true)
		active := harness.Migration("active", volume, env.Elsewhere(volume).Status.UUID)
		env.Create(active)
		env.MigrationSays(active, "copying")
		suspend := harness.Op("suspend", v1alpha1.ActionSuspend, env.Elsewhere(volume))
		env.Create(suspend)
		env.OpSays(suspend, "VolumeMigration/active would stall")
		env.Delete(suspend)
		restart := harness.Op("restart", v1alpha1.ActionRestart, nodes[1])
		env.Create(restart)
		env.OpSays(restart, "volume migrations are under way (active)")
		later := harness.Migration("later", env.Volumes[1], env.Elsewhere(env.Volumes[1]).Status.UUID)
		env.Create(later)
		env.MigrationSays(later, "StorageNodeOps/restart")
		env.Backend.HoldMigrations(false)
		env.OpEnds(restart, v1alpha1.OpsSucceeded)
		env.MigrationEnds(later, v1alpha1.MigrationCompleted)
		workload.Verify()
	})
}

func TestMigrationStaysPendingWhileMigrationsAreDisabled(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		volume := env.Volumes[0]
		workload := env.StartWorkload()
		configureMigrations(env, &v1alpha1.VolumeMigrationSettings{Enabled: new(false)})
		m := harness.Migration("disabled", volume, env.Elsewhere(volume).Status.UUID)
		env.Create(m)
		env.MigrationSays(m, "enabled: false")
		env.Pass(5 * time.Minute)
		env.Get(m)
		assert.Equal(t, v1alpha1.MigrationPending, m.Status.Phase)
		configureMigrations(env, nil)
		env.MigrationEnds(m, v1alpha1.MigrationCompleted)
		workload.Verify()
	})
}

func TestMigrationWithBadInputFailsAtOnceAndChangesNothing(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		nodes, volume := env.StorageNodes(), env.Volumes[0]
		workload := env.StartWorkload()
		env.Apply(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: foreign}, spec: {
			capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], csi: {driver: ebs.csi.aws.com, volumeHandle: vol-1}}}`)
		effects, target := env.Effects(), nodes[0].Status.UUID
		for i, tc := range []struct{ namespace, pv, target, cause string }{
			{sandbox.Namespace, "data-0", target, "spec.pvName: no PersistentVolume"},
			{sandbox.Namespace, "apps/data", target, "spec.pvName: no PersistentVolume"},
			{sandbox.Namespace, "foreign", target, "ebs.csi.aws.com"},
			{sandbox.Namespace, volume.PV, harness.Worker(1), "is not a UUID"},
			{sandbox.Namespace, volume.PV, volume.ID, "is not a storage node"},
			{"default", volume.PV, target, "StorageCluster's namespace"},
		} {
			m := harness.Migration(fmt.Sprint("bad-", i), volume, tc.target)
			m.Namespace, m.Spec.PVName = tc.namespace, tc.pv
			env.Create(m)
			env.MigrationEnds(m, v1alpha1.MigrationFailed)
			assert.Contains(t, m.Status.ErrorMessage, tc.cause)
		}
		assert.Empty(t, effects())
		workload.Verify()
	})
}

func TestMigrationLeavesOneOwnerIfTheTargetDiesDuringTheCopy(t *testing.T) {
	dieDuringTheCopy(t, "target")
}

func TestMigrationLeavesOneOwnerIfTheSourceDiesDuringTheCopy(t *testing.T) {
	dieDuringTheCopy(t, "source")
}

func dieDuringTheCopy(t *testing.T, victim string) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		volume := env.AddVolume(victim, harness.VolumeOptions{StorageNode: nodes[0].Status.UUID, Worker: harness.Worker(5)})
		writes := env.StartWorkload(volume)
		env.WaitForPaths()
		env.Backend.HoldMigrations(true)
		m := harness.Migration(victim+"-dies", volume, nodes[2].Status.UUID)
		env.Create(m)
		env.MigrationSays(m, "copying")
		dead := map[string]v1alpha1.StorageNode{"source": nodes[0], "target": nodes[2]}[victim]
		env.KillWorker(dead.Spec.WorkerNode)
		env.WaitFor(&dead, func() bool { return dead.Status.Status != "online" })
		env.Backend.HoldMigrations(false)
		env.ReviveWorker(dead.Spec.WorkerNode)

		env.WaitFor(m, func() bool { return m.Status.Phase.Final() })
		owner := map[v1alpha1.MigrationPhase]string{
			v1alpha1.MigrationCompleted: nodes[2].Status.UUID, v1alpha1.MigrationFailed: nodes[0].Status.UUID,
		}
		assert.Equal(t, owner[m.Status.Phase], env.NodeOf(volume))
		env.WaitFor(&dead, func() bool { return dead.Status.Status == "online" })
		writes.Verify()
	})
}
