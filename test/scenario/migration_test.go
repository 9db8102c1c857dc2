package scenario_test

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
)

// elsewhere returns a node that does not hold the volume.
func elsewhere(env *harness.Env, volume harness.Volume) v1alpha1.StorageNode {
	nodes, current := env.StorageNodes(), env.NodeOf(volume)
	return nodes[(slices.IndexFunc(nodes, func(n v1alpha1.StorageNode) bool { return n.Status.UUID == current })+2)%len(nodes)]
}

func validated(m *v1alpha1.VolumeMigration) []string {
	var workers []string
	for _, job := range m.Status.ValidationJobs {
		if job.Succeeded {
			workers = append(workers, job.Node)
		}
	}
	return workers
}

// sharedClass adds a pool whose volumes share subsystems.
func sharedClass(t *testing.T, env *harness.Env) string {
	t.Helper()
	env.Create(&v1alpha1.StoragePool{ObjectMeta: harness.Meta("shared"), Spec: v1alpha1.StoragePoolSpec{
		ClusterName: sandbox.ExampleCluster, StorageClassParameters: &v1alpha1.StorageClassParameters{MaxNamespacePerSubsys: "8"},
	}})
	env.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", "storagepool/shared")
	return strings.TrimSuffix(sandbox.ExampleClass, sandbox.ExamplePool) + "shared"
}

func configureMigrations(env *harness.Env, settings *v1alpha1.VolumeMigrationSettings) {
	cluster := env.Cluster()
	env.Edit(cluster, func() { cluster.Spec.VolumeMigrationSettings = settings })
}

// conditionNames waits until a condition of the cluster is false because of a volume.
func conditionNames(t *testing.T, env *harness.Env, kind, volume string) {
	t.Helper()
	cluster := env.Cluster()
	env.WaitFor(cluster, func() bool {
		condition := meta.FindStatusCondition(cluster.Status.Conditions, kind)
		return condition != nil && condition.Status == metav1.ConditionFalse && strings.Contains(condition.Message, volume)
	})
}

func conditionGoes(t *testing.T, env *harness.Env, kind string) {
	t.Helper()
	cluster := env.Cluster()
	env.WaitFor(cluster, func() bool {
		return meta.FindStatusCondition(cluster.Status.Conditions, kind) == nil
	})
}

func TestVolumeMigrations(t *testing.T) {
	t.Parallel()
	env := harness.Start(t, harness.Options{Example: true, Volumes: 4})
	nodes, volume := env.StorageNodes(), env.Volumes[0]
	workload := env.StartWorkload()

	step(t, env, "a volume in use moves, with paths on cordoned and tainted workers", func(t *testing.T, env *harness.Env) {
		env.AddPod("reader", volume, harness.Worker(5))
		env.Kubectl("cordon", harness.Worker(5))
		env.Kubectl("taint", "node", harness.Worker(5), "dedicated=db:NoSchedule")
		defer env.Kubectl("uncordon", harness.Worker(5))
		defer env.Kubectl("taint", "node", harness.Worker(5), "dedicated-")
		env.Backend.HoldMigrations(true)
		source, target := env.NodeOf(volume), elsewhere(env, volume).Status.UUID
		m := harness.Migration("move", volume, strings.ToUpper(target))
		env.Create(m)
		env.WaitFor(m, func() bool { return m.Status.Phase == v1alpha1.MigrationRunning && m.Status.Progress != "" })
		assert.ElementsMatch(t, []string{volume.Worker, harness.Worker(5)}, validated(m))
		assert.Equal(t, 60, m.Status.Connections[0].CtrlLossTmo)
		assert.Zero(t, m.Status.Connections[0].FastIOFailTmo, "the CSI driver's paths hold I/O during a break")
		assert.Equal(t, kstatus.InProgressStatus, env.KStatus(m))
		assert.Regexp(t, `PROGRESS.*\n.*Running +\S+ +\d`, env.Kubectl("get", "vmig", "move"))

		env.Backend.HoldMigrations(false)
		env.MigrationEnds(m, v1alpha1.MigrationCompleted)
		assert.Equal(t, target, env.NodeOf(volume))
		assert.Equal(t, kstatus.CurrentStatus, env.KStatus(m))
		status := m.Status
		assert.Equal(t, []string{source, volume.ID, volume.Pool, volume.ClusterID}, []string{status.SourceNodeUUID, status.VolumeUUID, status.PoolUUID, status.ClusterUUID})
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
		env.Eventually(func() error {
			var jobs batchv1.JobList
			require.NoError(t, env.Client.List(t.Context(), &jobs, client.HasLabels{v1alpha1.LabelPathsFor}))
			if len(jobs.Items) > 0 {
				return fmt.Errorf("job %s remains", jobs.Items[0].Name)
			}
			return nil
		})
	})

	step(t, env, "H16 a late consumer gets the paths, and a late abort is refused plainly", func(t *testing.T, env *harness.Env) {
		late := env.AddVolume("late", harness.VolumeOptions{Worker: harness.Worker(1)})
		env.Delete(&corev1.Pod{ObjectMeta: harness.Meta("late")})
		env.WaitGone(&corev1.Pod{ObjectMeta: harness.Meta("late")})
		env.Backend.HoldMigrations(true)
		m := harness.Migration("late", late, elsewhere(env, late).Status.UUID)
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
	})

	step(t, env, "an abort before the copy cancels it and releases the paths", func(t *testing.T, env *harness.Env) {
		effects, source := env.Effects(), env.NodeOf(volume)
		env.Backend.Refuse(backend.Always, "/continue")
		m := harness.Migration("aborted", volume, elsewhere(env, volume).Status.UUID)
		env.Create(m)
		env.MigrationSays(m, "continue request refused")
		paths := env.Sandbox.Workers.Connected(volume.ID)
		during, _ := paths()
		env.Kubectl("patch", "volumemigration", "aborted", "--type=merge", `-p={"spec":{"abort":true}}`)
		env.MigrationEnds(m, v1alpha1.MigrationAborted)
		env.WaitForEvent(m, v1alpha1.EventMigrationAborted)
		after, _ := paths()
		assert.Less(t, len(after), len(during))
		assert.Equal(t, source, env.NodeOf(volume))
		assert.Equal(t, map[string]int{"migration.create": 1, "migration.cancel": 1}, effects())
	})

	step(t, env, "a prepared migration makes way for a rebalance that waits for it", func(t *testing.T, env *harness.Env) {
		effects := env.Effects()
		env.Backend.Refuse(backend.Always, "/continue")
		m := harness.Migration("in-the-way", volume, elsewhere(env, volume).Status.UUID)
		env.Create(m)
		env.MigrationSays(m, "continue request refused")
		env.REST(http.MethodPost, "/clusters/"+volume.ClusterID+"/rebalance", nil, nil)
		assert.Contains(t, env.WaitForEvent(m, v1alpha1.EventMigrationRetry).Message, "while it rebalances")
		env.Backend.ClearFaults()
		env.MigrationEnds(m, v1alpha1.MigrationCompleted)
		assert.Equal(t, 1, effects()["migration.cutover"])
	})

	step(t, env, "H16 a failed copy leaves the source as the one owner", func(t *testing.T, env *harness.Env) {
		source := env.NodeOf(volume)
		env.Backend.FailMigrations(1)
		m := harness.Migration("failed", volume, elsewhere(env, volume).Status.UUID)
		env.Create(m)
		env.MigrationEnds(m, v1alpha1.MigrationFailed)
		assert.Contains(t, m.Status.ErrorMessage, source[:8])
		assert.Equal(t, source, env.NodeOf(volume))
		assert.Equal(t, kstatus.FailedStatus, env.KStatus(m))
		env.WaitForEvent(m, v1alpha1.EventMigrationFailed)
	})

	step(t, env, "H15 lost replies repeat no step, and requests keep their order", func(t *testing.T, env *harness.Env) {
		effects, home := env.Effects(), env.NodeOf(volume)
		env.Backend.LoseReplies(1, "/migrations/")
		env.Backend.LoseReplies(1, "/continue")
		there, back := harness.Migration("z-there", volume, elsewhere(env, volume).Status.UUID), harness.Migration("a-back", volume, home)
		env.Create(there, back)
		env.MigrationEnds(there, v1alpha1.MigrationCompleted)
		env.MigrationEnds(back, v1alpha1.MigrationCompleted)
		assert.Equal(t, home, env.NodeOf(volume))
		assert.Equal(t, map[string]int{"migration.create": 2, "migration.continue": 2, "migration.cutover": 2}, effects())
	})

	step(t, env, "a shared subsystem moves whole", func(t *testing.T, env *harness.Env) {
		class := sharedClass(t, env)
		one := env.AddVolume("one", harness.VolumeOptions{Class: class, StorageNode: nodes[0].Status.UUID, Worker: harness.Worker(2)})
		two := env.AddVolume("two", harness.VolumeOptions{Class: class, StorageNode: nodes[0].Status.UUID, Worker: harness.Worker(3)})
		writes := env.StartWorkload(one, two)
		m := harness.Migration("shared", two, nodes[2].Status.UUID)
		env.Create(m)
		env.MigrationEnds(m, v1alpha1.MigrationCompleted)
		assert.Equal(t, 2, m.Status.MemberCount)
		assert.Equal(t, nodes[2].Status.UUID, env.NodeOf(one))

		// A clone joins any subsystem with room, and Kubernetes does not know who uses this one.
		backendOnly := outside{env, "/clusters/" + one.ClusterID + "/storage-pools/" + one.Pool}
		snapshot := backendOnly.create("/volumes/"+one.ID+"/snapshots", outsideRequest{Name: "snap"})
		clone := backendOnly.create("/volumes/", outsideRequest{Name: "stowaway", Snapshot: path.Base(snapshot)})
		back := harness.Migration("shared-back", two, nodes[0].Status.UUID)
		env.Create(back)
		env.MigrationSays(back, "no PV stands for stowaway")
		backendOnly.delete(clone, snapshot)
		env.MigrationEnds(back, v1alpha1.MigrationCompleted)
		writes.Verify()
	})

	step(t, env, "a restart waits for the active migration, and later ones wait for it", func(_ *testing.T, env *harness.Env) {
		env.Backend.HoldMigrations(true)
		active := harness.Migration("active", volume, elsewhere(env, volume).Status.UUID)
		env.Create(active)
		env.MigrationSays(active, "copying")
		suspend := harness.Op("suspend", v1alpha1.ActionSuspend, elsewhere(env, volume))
		env.Create(suspend)
		env.OpSays(suspend, "VolumeMigration/active would stall")
		env.Delete(suspend)
		restart := harness.Op("restart", v1alpha1.ActionRestart, nodes[1])
		env.Create(restart)
		env.OpSays(restart, "volume migrations are under way (active)")
		later := harness.Migration("later", env.Volumes[1], elsewhere(env, env.Volumes[1]).Status.UUID)
		env.Create(later)
		env.MigrationSays(later, "StorageNodeOps/restart")
		env.Backend.HoldMigrations(false)
		env.OpEnds(restart, v1alpha1.OpsSucceeded)
		env.MigrationEnds(later, v1alpha1.MigrationCompleted)
	})

	step(t, env, "enabled false leaves a migration pending", func(t *testing.T, env *harness.Env) {
		configureMigrations(env, &v1alpha1.VolumeMigrationSettings{Enabled: new(false)})
		cluster := env.Cluster()
		env.WaitFor(cluster, func() bool { return cluster.Status.ObservedGeneration == cluster.Generation })
		m := harness.Migration("disabled", volume, elsewhere(env, volume).Status.UUID)
		env.Create(m)
		env.MigrationSays(m, "enabled: false")
		assert.Equal(t, v1alpha1.MigrationPending, m.Status.Phase)
		configureMigrations(env, nil)
		env.MigrationEnds(m, v1alpha1.MigrationCompleted)
	})

	step(t, env, "bad input fails at once and changes nothing", func(t *testing.T, env *harness.Env) {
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
	})

	step(t, env, "a claim that asks for replication is told that it gets none", func(t *testing.T, env *harness.Env) {
		annotate(env, volume, v1alpha1.AnnotationReplicationPolicy, "hourly")
		pvc := &corev1.PersistentVolumeClaim{ObjectMeta: harness.Meta(volume.Name)}
		env.Get(pvc)
		event := env.WaitForEvent(pvc, v1alpha1.ReasonNotReplicated)
		assert.Equal(t, corev1.EventTypeWarning, event.Type)
		assert.Contains(t, event.Message, "hourly")
		env.Kubectl("annotate", "storageclass", sandbox.ExampleClass, v1alpha1.AnnotationReplicationPolicy+"=daily")
		conditionNames(t, env, v1alpha1.ConditionReplicated, env.Volumes[1].Name)

		env.Kubectl("annotate", "storageclass", sandbox.ExampleClass, v1alpha1.AnnotationReplicationPolicy+"-")
		env.Kubectl("annotate", "pvc", volume.Name, v1alpha1.AnnotationReplicationPolicy+"-")
		conditionGoes(t, env, v1alpha1.ConditionReplicated)
	})

	workload.Verify()

	for _, victim := range []string{"target", "source"} {
		step(t, env, "H16 the "+victim+" dies during the copy", func(t *testing.T, env *harness.Env) {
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
			owner := map[v1alpha1.MigrationPhase]string{v1alpha1.MigrationCompleted: nodes[2].Status.UUID, v1alpha1.MigrationFailed: nodes[0].Status.UUID}
			assert.Equal(t, owner[m.Status.Phase], env.NodeOf(volume))
			env.WaitFor(&dead, func() bool { return dead.Status.Status == "online" })
			writes.Verify()
		})
	}

	step(t, env, "a pod that mounts after a removal gets the new standby", func(t *testing.T, env *harness.Env) {
		volume := env.AddVolume("a-stale-list", harness.VolumeOptions{StorageNode: nodes[0].Status.UUID, NoPod: true})
		env.Run(harness.Op("retire-standby", v1alpha1.ActionRemove, nodes[1]))
		conditionNames(t, env, v1alpha1.ConditionPathsListed, volume.Name)
		env.AddPod("afterwards", volume, harness.Worker(5))
		writes := env.StartWorkload(volume)
		env.Run(harness.Op("primary", v1alpha1.ActionRestart, nodes[0]))
		writes.Verify()
	})
}
