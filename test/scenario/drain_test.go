package scenario_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
)

func protection(t *testing.T, env *harness.Env, reason string) string {
	t.Helper()
	cluster := env.Cluster()
	var condition *metav1.Condition
	env.WaitFor(cluster, func() bool {
		condition = meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.ConditionWorkersProtected)
		return condition != nil && condition.Reason == reason
	})
	return condition.Message
}

// dryRun returns what a drain with --dry-run=server prints. It never ends by itself.
func dryRun(env *harness.Env, worker string) string {
	output, _ := env.TryKubectl(harness.DrainArgs(worker, "--dry-run=server", "--timeout=4s")...)
	return output
}

func overrideFor(duration time.Duration) string {
	return v1alpha1.AnnotationOverrideUntil + "=" + time.Now().Add(duration).Format(time.RFC3339)
}

func plainPod(t *testing.T, env *harness.Env, name, worker, app string) *corev1.Pod {
	t.Helper()
	pod := &corev1.Pod{ObjectMeta: harness.Meta(name), Spec: corev1.PodSpec{NodeName: worker, Containers: []corev1.Container{{Name: "main", Image: "app"}}}}
	pod.Labels = map[string]string{"app": app}
	env.Create(pod)
	env.WaitFor(pod, func() bool { return pod.Status.Phase == corev1.PodRunning })
	return pod
}

func TestDrainGate(t *testing.T) {
	t.Parallel()
	env := harness.Start(t, harness.Options{Example: true, Volumes: 4, Sandbox: sandbox.Options{Timing: "lapse=8s"}})
	nodes := env.StorageNodes()
	one, two, three := harness.Worker(1), harness.Worker(2), harness.Worker(3)
	workload := env.StartWorkload()
	env.BudgetsAre(4)
	// A real restart outlasts the minute for which Linux keeps a dead path. So must these.
	env.Sandbox.Workers.SpeedUpPathLoss(600)

	step(t, env, "H03 a cordon and a dry run change nothing, and leave the budget to others", func(t *testing.T, env *harness.Env) {
		effects := env.Effects()
		env.Kubectl("cordon", one)
		assert.Contains(t, dryRun(env, one), "dry run: "+one+" is safe to drain")
		env.Run(harness.Op("meanwhile", v1alpha1.ActionRestart, nodes[2]))
		assert.Equal(t, oneRestart, effects())
		assert.Empty(t, env.Cluster().Status.Drains)
		machine := harness.Machine(one)
		env.Get(machine)
		assert.NotContains(t, machine.Annotations, v1alpha1.AnnotationEvictionAttempt)
		env.Kubectl("uncordon", one)
	})

	step(t, env, "H01 the next worker waits for the resync, not for Ready", func(t *testing.T, env *harness.Env) {
		env.Kubectl(harness.DrainArgs(one)...)
		env.DrainIs(one, v1alpha1.DrainDraining, "uncordoned")
		assert.Equal(t, "offline", env.BackendStatus(nodes[0]))
		slowDown(env, func(timing *backend.Timing) { timing.Sync = 8 * time.Second })
		env.Kubectl("uncordon", one)
		env.DrainIs(one, v1alpha1.DrainRestartCalled, "back in sync")

		output := env.Kubectl(harness.DrainArgs(two)...)
		assert.Contains(t, output, "is not yet back in sync")
		slowDown(env, func(timing *backend.Timing) { timing.Sync = backend.DefaultTiming().Sync })
		env.Kubectl("uncordon", two)
		env.WaitForEvent(env.Cluster(), v1alpha1.EventWorkerRestored)
	})

	step(t, env, "H04 a drain needs no cordon, and a worker without storage is never held", func(t *testing.T, env *harness.Env) {
		env.Kubectl(harness.DrainArgs(harness.Worker(5))...)
		env.Kubectl("uncordon", harness.Worker(5))
		env.Kubectl("taint", "node", one, "karpenter.sh/disrupted:NoSchedule")
		require.True(t, apierrors.IsTooManyRequests(env.Evict(env.SPDKPod(one))))
		env.DrainIs(one, v1alpha1.DrainDraining)
		env.Kubectl("taint", "node", one, "karpenter.sh/disrupted-")
		env.DrainIs(one, "")
		assert.Equal(t, "online", env.BackendStatus(nodes[0]))
	})

	step(t, env, "H04 an annotation asks for a release, and nodes return to the state they had", func(t *testing.T, env *harness.Env) {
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

	step(t, env, "a worker whose kubelet is silent keeps its last path", func(t *testing.T, env *harness.Env) {
		volume := env.AddVolume("silent", harness.VolumeOptions{StorageNode: nodes[0].Status.UUID, Worker: harness.Worker(5)})
		writes := env.StartWorkload(volume)
		env.WaitForPaths()
		require.NoError(t, env.Sandbox.Workers.SetSilent(t.Context(), volume.Worker, true))
		env.Run(harness.Op("standby", v1alpha1.ActionRestart, nodes[1]))
		paths, _ := env.Sandbox.Workers.Connected(volume.ID)()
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
		require.NoError(t, env.Sandbox.Workers.SetSilent(t.Context(), volume.Worker, false))
		env.OpEnds(primary, v1alpha1.OpsSucceeded)
		writes.Verify()
		pod := &corev1.Pod{ObjectMeta: harness.Meta(volume.Name)}
		env.Delete(pod)
		env.WaitGone(pod)
		env.WaitForPaths()
	})

	step(t, env, "the control plane's pods go only after the storage has stopped", func(t *testing.T, env *harness.Env) {
		api := plainPod(t, env, "webappapi", one, "simplyblock-webappapi")
		env.Kubectl("cordon", one)
		require.ErrorContains(t, env.Evict(api), "needed to stop the storage")
		env.Kubectl(harness.DrainArgs(one)...)
		env.WaitGone(api)
		env.Kubectl("uncordon", one)

		// With its storage down already, such a pod is all that can ask for the worker.
		env.WaitIdle()
		env.Run(harness.Op("down", v1alpha1.ActionShutdown, nodes[0]))
		api = plainPod(t, env, "webappapi", one, "simplyblock-webappapi")
		env.Kubectl("cordon", one)
		env.Eventually(func() error { return env.Evict(api) })
		env.Kubectl("uncordon", one)
		env.Run(harness.Op("up", v1alpha1.ActionRestart, nodes[0]))
	})

	step(t, env, "H08 H10 all reasons show together, an abandoned drain leaves no trace", func(t *testing.T, env *harness.Env) {
		single := outsideOf(env).create("/volumes/", outsideRequest{Name: "scratch", Size: "1GiB", Node: nodes[0].Status.UUID, HAType: "single"})
		env.Run(harness.Op("dead", v1alpha1.ActionShutdown, nodes[2]))
		effects := env.Effects()
		reasons := []string{"worker-3", "is offline (restart it", "data-0", "only one node serves scratch"}
		beforehand := dryRun(env, one)
		output, err := env.TryKubectl(harness.DrainArgs(one, "--timeout=7s")...)
		require.Error(t, err)
		for _, reason := range reasons {
			assert.Contains(t, beforehand, reason)
			assert.Contains(t, output, reason)
		}
		env.DrainIs(one, v1alpha1.DrainDetected, reasons...)
		env.DrainIs(one, "")
		env.WaitForEvent(env.Cluster(), v1alpha1.EventDrainAbandoned)
		assert.Empty(t, effects())
		outsideOf(env).delete(single)
		env.Kubectl("uncordon", one)

		env.Kubectl(harness.DrainArgs(three)...) // The dead node's own worker costs nothing more.
		env.Kubectl("uncordon", three)
		env.DrainIs(three, "")
		assert.Equal(t, "offline", env.BackendStatus(nodes[2]), "it was down before")
		env.Run(harness.Op("revived", v1alpha1.ActionRestart, nodes[2]))
	})

	step(t, env, "H20 a cluster that is deleted and applied again during a drain still finishes it", func(t *testing.T, env *harness.Env) {
		env.Release(one, true)
		machine := harness.Machine(one)
		env.DrainIs(one, v1alpha1.DrainDraining)
		env.WaitFor(machine, func() bool { return machine.Annotations[v1alpha1.AnnotationStoppedNodes] != "" })
		env.Kubectl("delete", "storagecluster", sandbox.ExampleCluster)
		env.Release(one, false)
		env.Kubectl("apply", "-f", filepath.Join(prereq.Root(), "examples", "cluster.yaml"))
		env.WaitFor(machine, func() bool { return machine.Annotations[v1alpha1.AnnotationStoppedNodes] == "" })
		assert.Equal(t, "online", env.BackendStatus(nodes[0]))
	})

	step(t, env, "H06 somebody else's budget is named", func(t *testing.T, env *harness.Env) {
		foreign := &policyv1.PodDisruptionBudget{ObjectMeta: harness.Meta("platform-wide"), Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}}}
		env.Create(foreign)
		assert.Contains(t, protection(t, env, v1alpha1.ReasonConflictingBudget), "platform-wide")
		assert.Contains(t, dryRun(env, one), "PodDisruptionBudget platform-wide")
		env.Delete(foreign)
		protection(t, env, v1alpha1.ReasonProtected)
		for _, budget := range env.BudgetsAre(4) {
			env.WaitFor(&budget, func() bool { return budget.Status.ExpectedPods == 1 })
		}
	})

	step(t, env, "H05 H11 with the operator stopped, storage stays held and all else stays writable", func(t *testing.T, env *harness.Env) {
		pending := &corev1.Pod{ObjectMeta: harness.Meta("starting"), Spec: corev1.PodSpec{
			NodeSelector: map[string]string{corev1.LabelHostname: one}, SchedulingGates: []corev1.PodSchedulingGate{{Name: "never"}},
			Containers: []corev1.Container{{Name: "spdk", Image: "spdk"}},
		}}
		pending.Labels = map[string]string{"role": "simplyblock-storage-node"}
		env.Create(pending)
		assert.Contains(t, protection(t, env, v1alpha1.ReasonUnprotected), "starting on "+one+" is Pending")
		env.Delete(pending)

		unready := pending.DeepCopy()
		unready.ObjectMeta, unready.Spec.SchedulingGates = harness.Meta("unready"), nil
		unready.Labels, unready.Spec.ReadinessGates = env.SPDKPod(one).Labels, []corev1.PodReadinessGate{{ConditionType: "example.com/never"}}
		env.Create(unready)
		env.WaitFor(unready, func() bool { return unready.Status.Phase == corev1.PodRunning })
		require.NoError(t, env.Sandbox.StopOperator())

		require.ErrorContains(t, env.Evict(unready), "disruption budget")
		env.Delete(unready)
		for i := range nodes {
			require.ErrorContains(t, env.Evict(env.SPDKPod(harness.Worker(i+1))), "disruption budget")
		}
		_, err := env.TryKubectl(harness.DrainArgs(two, "--timeout=3s")...)
		require.Error(t, err)
		env.Kubectl("uncordon", two)
		env.Kubectl("label", "node", one, "team=db")
		require.NoError(t, env.Evict(plainPod(t, env, "ordinary", one, "web")))
		annotate(env, env.AddVolume("while-down", harness.VolumeOptions{}), "note", "writable")
		require.NoError(t, env.Sandbox.StartOperator())
		require.NoError(t, env.Sandbox.WaitForOperator(t.Context()))
	})

	step(t, env, "H07 H11 no deadline opens the gate while the backend cannot be read", func(t *testing.T, env *harness.Env) {
		effects, cluster := env.Effects(), env.Cluster()
		env.Edit(cluster, func() { cluster.Spec.DrainDeadlineSeconds = new(int32(8)) })
		env.Backend.SetUnreachable(true)
		assert.Regexp(t, "cannot be read.*the platform waits 8s", dryRun(env, one))
		env.Release(one, true)
		env.DrainIs(one, v1alpha1.DrainDetected, "cannot be read")
		env.WaitForEvent(cluster, v1alpha1.EventDrainDeadlineNear)
		env.WaitForEvent(cluster, v1alpha1.EventDrainDeadlinePast)
		env.BudgetsAre(4)
		env.Release(one, false)
		env.DrainIs(one, "")
		assert.Empty(t, effects())
	})

	workload.Verify()
	assert.Equal(t, 1, env.Backend.Stats().MaxHostsDown)

	step(t, env, "H07 a worker taken by force is recorded and charged", func(t *testing.T, env *harness.Env) {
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
	})

	step(t, env, "H08 an override is narrow, expiring and recorded", func(t *testing.T, env *harness.Env) {
		env.Run(harness.Op("still-in-the-way", v1alpha1.ActionSuspend, nodes[2]))
		env.Release(two, true)
		env.Release(one, true)
		for text, problem := range map[string]string{overrideFor(-time.Minute): "expired", overrideFor(48 * time.Hour): "more than a day", v1alpha1.AnnotationOverrideUntil + "=yes": "write a time"} {
			env.Kubectl("annotate", "--overwrite", "node", one, text)
			env.DrainIs(one, v1alpha1.DrainDetected, problem)
		}
		env.Kubectl("annotate", "--overwrite", "node", one, overrideFor(time.Hour), v1alpha1.AnnotationOverrideReason+"=kernel CVE")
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

func TestH10TwoParitiesDrainPastADeadNode(t *testing.T) {
	t.Parallel()
	env := harness.Start(t, harness.Options{Example: true, Volumes: 6, Sandbox: sandbox.Options{Workers: 7}, EditCluster: twoParities})
	workload := env.StartWorkload(env.Volumes[0], env.Volumes[2], env.Volumes[3])
	env.WaitIdle()
	env.KillWorker(harness.Worker(2))
	env.BudgetsAre(5)

	output := env.Kubectl(harness.DrainArgs(harness.Worker(1))...)
	assert.Contains(t, output, "the resync afterwards will wait for worker-2")
	env.Kubectl("uncordon", harness.Worker(1))
	env.DrainIs(harness.Worker(1), v1alpha1.DrainRestartCalled, "back in sync")
	env.Release(harness.Worker(4), true)
	env.DrainIs(harness.Worker(4), v1alpha1.DrainDetected, "3 hosts would be out", "worker-2", "migrate")

	env.ReviveWorker(harness.Worker(2))
	env.DrainIs(harness.Worker(4), v1alpha1.DrainDraining)
	workload.Verify()
	assert.Equal(t, 2, env.Backend.Stats().MaxHostsDown)
}
