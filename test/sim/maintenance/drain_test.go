package maintenance_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/examples"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
	"github.com/ballast-storage/ballast/test/sim"
	"github.com/ballast-storage/ballast/test/sim/apiserver"
)

var one, two, three = harness.Worker(1), harness.Worker(2), harness.Worker(3)

// protection waits until the condition WorkersProtected has the reason, and returns its message.
func protection(env *sim.Env, reason string) string {
	return waitForCondition(env, v1alpha1.ConditionWorkersProtected, reason).Message
}

// applyExampleCluster applies the StorageCluster of the examples folder.
func applyExampleCluster(t *testing.T, env *sim.Env) {
	t.Helper()
	document, err := examples.FS.ReadFile("cluster.yaml")
	require.NoError(t, err)
	env.Apply(string(document))
}

func plainPod(env *sim.Env, name, worker, app string) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: harness.Meta(name),
		Spec:       corev1.PodSpec{NodeName: worker, Containers: []corev1.Container{{Name: "main", Image: "app"}}},
	}
	pod.Labels = map[string]string{"app": app}
	env.Create(pod)
	env.WaitFor(pod, func() bool { return pod.Status.Phase == corev1.PodRunning })
	return pod
}

func TestDrainAsADryRunChangesNothingAndLeavesTheBudgetToOthers(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		effects := env.Effects()
		env.Cordon(one)
		assert.Contains(t, dryRunDrain(t, env, one), "dry run: "+one+" is safe to drain")
		env.Run(harness.Op("meanwhile", v1alpha1.ActionRestart, nodes[2]))
		assert.Equal(t, oneRestart, effects())
		assert.Empty(t, env.Cluster().Status.Drains)
		machine := harness.Machine(one)
		env.Get(machine)
		assert.NotContains(t, machine.Annotations, v1alpha1.AnnotationEvictionAttempt)
		env.Uncordon(one)
	})
}

func TestDrainOfTheNextWorkerWaitsForTheResync(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		drain(t, env, one)
		env.DrainIs(one, v1alpha1.DrainDraining, "uncordoned")
		assert.Equal(t, "offline", env.BackendStatus(nodes[0]))
		env.Uncordon(one)
		env.DrainIs(one, v1alpha1.DrainRestartCalled, "back in sync")

		output := drain(t, env, two)
		assert.Contains(t, output, "is not yet back in sync")
		env.Uncordon(two)
		env.WaitForEvent(env.Cluster(), v1alpha1.EventWorkerRestored)
		env.WaitIdle()
		assertAllNodesAre(t, env, "online")
	})
}

func TestDrainOfAWorkerWithoutStorageIsNeverHeld(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, _ []v1alpha1.StorageNode) {
		pod := plainPod(env, "web", harness.Worker(5), "web")
		assert.Empty(t, drain(t, env, harness.Worker(5)))
		env.WaitGone(pod)
	})
}

func TestDrainNeedsNoCordon(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		taint := corev1.Taint{Key: "karpenter.sh/disrupted", Effect: corev1.TaintEffectNoSchedule}
		setTaint(t, env, one, taint, true)
		require.True(t, apierrors.IsTooManyRequests(env.Evict(env.SPDKPod(one))))
		env.DrainIs(one, v1alpha1.DrainDraining)
		setTaint(t, env, one, taint, false)
		env.DrainIs(one, "")
		assert.Equal(t, "online", env.BackendStatus(nodes[0]))
	})
}

func TestDrainByAnnotationReturnsNodesToTheStatusTheyHad(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		env.Run(harness.Op("suspend", v1alpha1.ActionSuspend, nodes[0]))
		env.Release(one, true)
		env.DrainIs(one, v1alpha1.DrainDraining, v1alpha1.AnnotationRelease)
		env.BudgetsAre(3)
		restart := harness.Op("too-early", v1alpha1.ActionRestart, nodes[0])
		env.Create(restart)
		env.OpSays(restart, "is being drained")
		env.Delete(restart)
		env.WaitGone(restart)
		env.Release(one, false)
		env.DrainIs(one, "")
		env.BudgetsAre(4)
		assert.Equal(t, "suspended", env.BackendStatus(nodes[0]))
		env.Run(harness.Op("resume", v1alpha1.ActionResume, nodes[0]))
	})
}

func TestNodeOpsKeepTheLastPathOfAWorkerWhoseKubeletIsSilent(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		volume := env.AddVolume("silent", harness.VolumeOptions{StorageNode: nodes[0].Status.UUID, Worker: harness.Worker(5)})
		writes := env.StartWorkload(volume)
		env.WaitForPaths()
		require.NoError(t, env.Testbed.Workers.SetSilent(t.Context(), volume.Worker, true))
		env.Run(harness.Op("standby", v1alpha1.ActionRestart, nodes[1]))
		paths, _ := env.Testbed.Workers.Connected(volume.ID)()
		require.Len(t, paths, 1, "the kernel has given up on the standby")

		primary := harness.Op("primary", v1alpha1.ActionRestart, nodes[0])
		env.Create(primary)
		env.OpSays(primary, "silent", "have yet to connect")
		cluster := env.Cluster()
		env.WaitFor(cluster, func() bool {
			return slices.ContainsFunc(env.Events(cluster, v1alpha1.EventPathsNotReady), func(e corev1.Event) bool {
				return strings.Contains(e.Message, volume.Worker+" is not Ready")
			})
		})
		require.NoError(t, env.Testbed.Workers.SetSilent(t.Context(), volume.Worker, false))
		env.OpEnds(primary, v1alpha1.OpsSucceeded)
		writes.Verify()
		pod := &corev1.Pod{ObjectMeta: harness.Meta(volume.Name)}
		env.Delete(pod)
		env.WaitGone(pod)
		env.WaitForPaths()
	})
}

func TestDrainEvictsTheControlPlaneOnlyAfterTheStorageHasStopped(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, _ []v1alpha1.StorageNode) {
		api := plainPod(env, "webappapi", one, "simplyblock-webappapi")
		env.Cordon(one)
		env.Pass(time.Second) // The webhook reads the cordon from its cache.
		require.ErrorContains(t, env.Evict(api), "needed to stop the storage")
		drain(t, env, one)
		env.WaitGone(api)
		env.Uncordon(one)
		env.WaitIdle()
	})
}

func TestDrainEvictsTheControlPlaneFromAWorkerWhoseStorageIsDown(t *testing.T) {
	runUnderLoad(t, func(_ *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		// With its storage down already, such a pod is all that can ask for the worker.
		env.Run(harness.Op("down", v1alpha1.ActionShutdown, nodes[0]))
		api := plainPod(env, "webappapi", one, "simplyblock-webappapi")
		env.Cordon(one)
		env.Eventually(func() error { return env.Evict(api) })
		env.Uncordon(one)
		env.Run(harness.Op("up", v1alpha1.ActionRestart, nodes[0]))
	})
}

func TestDrainShowsAllReasonsTogetherAndLeavesNoTraceWhenAbandoned(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		outsideOf(env).create("/volumes/", outsideRequest{Name: "scratch", Size: "1GiB", Node: nodes[0].Status.UUID, HAType: "single"})
		env.Run(harness.Op("dead", v1alpha1.ActionShutdown, nodes[2]))
		effects := env.Effects()
		reasons := []string{"worker-3", "is offline (restart it", "data-0", "only one node serves scratch"}
		beforehand := dryRunDrain(t, env, one)
		output := drainInVain(t, env, one)
		for _, reason := range reasons {
			assert.Contains(t, beforehand, reason)
			assert.Contains(t, output, reason)
		}
		env.DrainIs(one, v1alpha1.DrainDetected, reasons...)
		env.DrainIs(one, "")
		env.WaitForEvent(env.Cluster(), v1alpha1.EventDrainAbandoned)
		assert.Empty(t, effects())
	})
}

func TestDrainOfADeadNodesOwnWorkerCostsNothingMore(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		env.Run(harness.Op("dead", v1alpha1.ActionShutdown, nodes[2]))
		drain(t, env, three)
		env.Uncordon(three)
		env.DrainIs(three, "")
		assert.Equal(t, "offline", env.BackendStatus(nodes[2]), "it was down before")
		env.Run(harness.Op("revived", v1alpha1.ActionRestart, nodes[2]))
	})
}

func TestDrainEndsEvenIfTheClusterIsDeletedAndAppliedAgain(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		env.Release(one, true)
		machine := harness.Machine(one)
		env.DrainIs(one, v1alpha1.DrainDraining)
		env.WaitFor(machine, func() bool { return machine.Annotations[v1alpha1.AnnotationStoppedNodes] != "" })
		cluster := env.Cluster()
		env.Delete(cluster)
		env.WaitGone(cluster)
		env.Release(one, false)
		applyExampleCluster(t, env)
		env.WaitFor(machine, func() bool { return machine.Annotations[v1alpha1.AnnotationStoppedNodes] == "" })
		assert.Equal(t, "online", env.BackendStatus(nodes[0]))
	})
}

func TestDrainNamesSomebodyElsesPDB(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, _ []v1alpha1.StorageNode) {
		foreign := &policyv1.PodDisruptionBudget{
			ObjectMeta: harness.Meta("platform-wide"),
			Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}},
		}
		env.Create(foreign)
		assert.Contains(t, protection(env, v1alpha1.ReasonConflictingBudget), "platform-wide")
		assert.Contains(t, dryRunDrain(t, env, one), "PodDisruptionBudget platform-wide")
		env.Delete(foreign)
		protection(env, v1alpha1.ReasonProtected)
		var pods corev1.PodList
		require.NoError(t, env.Client.List(t.Context(), &pods))
		for _, pdb := range env.BudgetsAre(4) {
			covered := slices.DeleteFunc(slices.Clone(pods.Items), func(pod corev1.Pod) bool { return !apiserver.Selects(&pdb, &pod) })
			assert.Len(t, covered, 2, "%s covers an SPDK pod and a drain gate", pdb.Name)
		}
	})
}

func TestDrainProtectionNamesAPendingStoragePod(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, _ []v1alpha1.StorageNode) {
		pending := &corev1.Pod{ObjectMeta: harness.Meta("starting"), Spec: corev1.PodSpec{
			NodeSelector: map[string]string{corev1.LabelHostname: one}, SchedulingGates: []corev1.PodSchedulingGate{{Name: "never"}},
			Containers: []corev1.Container{{Name: "spdk", Image: "spdk"}},
		}}
		pending.Labels = map[string]string{"role": "simplyblock-storage-node"}
		env.Create(pending)
		assert.Contains(t, protection(env, v1alpha1.ReasonUnprotected), "starting on "+one+" is Pending")
		env.Delete(pending)
		protection(env, v1alpha1.ReasonProtected)
	})
}

func TestDrainIsHeldAndAllElseIsWritableWhileTheOperatorIsStopped(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		env.BudgetsAre(4)
		unready := &corev1.Pod{ObjectMeta: harness.Meta("unready"), Spec: corev1.PodSpec{
			NodeSelector:   map[string]string{corev1.LabelHostname: one},
			ReadinessGates: []corev1.PodReadinessGate{{ConditionType: "example.com/never"}},
			Containers:     []corev1.Container{{Name: "spdk", Image: "spdk"}},
		}}
		unready.Labels = env.SPDKPod(one).Labels
		env.Create(unready)
		env.WaitFor(unready, func() bool { return unready.Status.Phase == corev1.PodRunning })
		env.StopOperator()

		require.ErrorContains(t, env.Evict(unready), "disruption budget")
		env.Annotate(unready, v1alpha1.AnnotationDeletable, "true")
		env.Delete(unready)
		for i := range nodes {
			require.ErrorContains(t, env.Evict(env.SPDKPod(harness.Worker(i+1))), "disruption budget")
		}
		assert.Contains(t, drainInVain(t, env, two), "disruption budget")
		env.Uncordon(two)
		node := harness.Machine(one)
		env.Edit(node, func() { node.Labels["team"] = "db" })
		require.NoError(t, env.Evict(plainPod(env, "ordinary", one, "web")))
		volume := env.AddVolume("while-down", harness.VolumeOptions{})
		env.Annotate(&corev1.PersistentVolumeClaim{ObjectMeta: harness.Meta(volume.Name)}, "note", "writable")
		env.StartOperator()
	})
}

func TestDrainIsHeldPastItsDeadlineWhileTheBackendCannotBeRead(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, _ []v1alpha1.StorageNode) {
		effects, cluster := env.Effects(), env.Cluster()
		env.Edit(cluster, func() { cluster.Spec.DrainDeadlineSeconds = new(int32(300)) })
		env.Backend.SetUnreachable(true)
		assert.Regexp(t, "cannot be read.*the platform waits 5m", dryRunDrain(t, env, one))
		env.Release(one, true)
		env.DrainIs(one, v1alpha1.DrainDetected, "cannot be read")
		env.WaitForEvent(cluster, v1alpha1.EventDrainDeadlineNear)
		env.WaitForEvent(cluster, v1alpha1.EventDrainDeadlinePast)
		env.Pass(5 * time.Minute)
		env.BudgetsAre(4)
		env.Release(one, false)
		env.DrainIs(one, "")
		assert.Empty(t, effects())
	})
}

func TestDrainRecordsAndChargesAWorkerThatIsTakenByForce(t *testing.T) {
	sim.Run(t, sim.WithVolumes(4), func(t *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		env.Run(harness.Op("in-the-way", v1alpha1.ActionSuspend, nodes[2]))
		env.Release(one, true)
		env.DrainIs(one, v1alpha1.DrainDetected, "suspended")
		env.KillWorker(one)
		assert.Contains(t, env.WaitForEvent(env.Cluster(), v1alpha1.EventWorkerLost).Message, "worker-1")
		env.Run(harness.Op("out-of-the-way", v1alpha1.ActionResume, nodes[2]))
		env.Release(three, true)
		env.DrainIs(three, v1alpha1.DrainDetected, "2 hosts would be out", "worker-1")
		env.Release(three, false)
		env.Release(one, false)
		env.ReviveWorker(one)
		env.WaitIdle()
	})
}

func TestDrainOverrideIsNarrowExpiringAndRecorded(t *testing.T) {
	sim.Run(t, sim.WithVolumes(4), func(t *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		env.Run(harness.Op("in-the-way", v1alpha1.ActionSuspend, nodes[2]))
		env.Release(two, true)
		env.Release(one, true)
		node := harness.Machine(one)
		env.Override(node, -time.Minute)
		env.DrainIs(one, v1alpha1.DrainDetected, "expired")
		env.Override(node, 48*time.Hour)
		env.DrainIs(one, v1alpha1.DrainDetected, "more than a day")
		env.Annotate(node, v1alpha1.AnnotationOverrideUntil, "yes")
		env.DrainIs(one, v1alpha1.DrainDetected, "write a time")

		env.Annotate(node, v1alpha1.AnnotationOverrideReason, "kernel CVE")
		env.Override(node, time.Hour)
		env.DrainIs(one, v1alpha1.DrainDraining)
		env.DrainIs(two, v1alpha1.DrainDetected)
		cluster := env.Cluster()
		require.Len(t, cluster.Status.Budget.Overrides, 1)
		record := cluster.Status.Budget.Overrides[0]
		assert.Equal(t, []string{one, "kernel CVE"}, []string{record.Holder.Name, record.Reason})
		assert.Contains(t, strings.Join(record.Waived, " "), "suspended")
		assert.Contains(t, env.WaitForEvent(cluster, v1alpha1.EventBudgetOverridden).Message, "kernel CVE")
	})
}

func TestDrainGoesPastADeadNodeWithTwoParities(t *testing.T) {
	prereq.Long(t)
	options := sim.Options{Workers: 7, Example: &sandbox.Example{Volumes: 6, EditCluster: twoParities}}
	sim.Run(t, options, func(t *testing.T, env *sim.Env) {
		workload := env.StartWorkload(env.Volumes[0], env.Volumes[2], env.Volumes[3])
		env.WaitIdle()
		env.KillWorker(harness.Worker(2))
		env.BudgetsAre(5)

		output := drain(t, env, harness.Worker(1))
		assert.Contains(t, output, "the resync afterwards will wait for worker-2")
		env.Uncordon(harness.Worker(1))
		env.DrainIs(harness.Worker(1), v1alpha1.DrainRestartCalled, "back in sync")
		env.Release(harness.Worker(4), true)
		env.DrainIs(harness.Worker(4), v1alpha1.DrainDetected, "3 hosts would be out", "worker-2", "migrate")

		env.ReviveWorker(harness.Worker(2))
		env.DrainIs(harness.Worker(4), v1alpha1.DrainDraining)
		workload.Verify()
		assert.Equal(t, 2, env.Backend.Stats().MaxHostsDown)
	})
}
