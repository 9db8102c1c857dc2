package integration_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
)

var one, two = harness.Worker(1), harness.Worker(2)

func TestWorkerDrains(t *testing.T) {
	t.Parallel()
	var traffic harness.Traffic
	env := harness.Start(t, harness.Options{Example: true, Volumes: 2, Sandbox: traffic.Watch(sandbox.Options{Timing: "lapse=8s,idle=1s"})})
	env.BudgetsAre(4)
	// A real restart outlasts the minute for which Linux keeps a dead path. So must these.
	env.Sandbox.Workers.SpeedUpPathLoss(600)

	step(t, env, "a dry run says that a worker is safe, and changes nothing", dryRunChangesNothing)
	step(t, env, "kubectl drain waits for the last worker's resync, and ends once the storage has stopped", drainsInTurn)
	step(t, env, "kubectl drain and its dry run print why a worker is held", drainSaysWhy)
	step(t, env, "somebody else's PDB is named", namesAForeignPDB)
	step(t, env, "the history names who asked", namesWhoAsked)
	step(t, env, "with the operator stopped, storage stays held and all else stays writable", holdsWithoutTheOperator)
	t.Run("with Node Guard", func(t *testing.T) {
		prereq.Long(t)
		step(t, env, "idle guards cause no writes", func(t *testing.T, env *harness.Env) {
			enableGuards(t, env, nil)
			awaitSilence(env, &traffic)
		})
		step(t, env, "no PDB opens while the guards are replaced", replacesGuardsBehindClosedPDBs)
		step(t, env, "kubectl drain evicts the guard", evictsTheGuard)
	})
	assert.Equal(t, 1, env.Backend.Stats().MaxHostsDown)
}

func dryRunChangesNothing(t *testing.T, env *harness.Env) {
	effects, machine := env.Effects(), harness.Machine(one)
	env.Cordon(one)
	assert.Contains(t, dryRun(env, one), "dry run: "+one+" is safe to drain")
	assert.Empty(t, effects())
	assert.Empty(t, env.Cluster().Status.Drains)
	env.Get(machine)
	assert.NotContains(t, machine.Annotations, v1alpha1.AnnotationEvictionAttempt)
	env.Uncordon(one)
}

func drainsInTurn(t *testing.T, env *harness.Env) {
	workload := env.StartWorkload()
	env.Kubectl(harness.DrainArgs(one)...)
	env.DrainIs(one, v1alpha1.DrainDraining, "uncordoned")
	assert.Equal(t, "offline", env.BackendStatus(env.StorageNodes()[0]))
	env.SetTiming(func(timing *backend.Timing) { timing.Sync = 8 * time.Second })
	env.Uncordon(one)
	env.DrainIs(one, v1alpha1.DrainRestartCalled, "back in sync")

	assert.Contains(t, env.Kubectl(harness.DrainArgs(two)...), "is not yet back in sync")
	env.SetTiming(func(timing *backend.Timing) { timing.Sync = backend.DefaultTiming().Sync })
	env.Uncordon(two)
	env.WaitForEvent(env.Cluster(), v1alpha1.EventWorkerRestored)
	env.WaitIdle()
	workload.Verify()
}

func drainSaysWhy(t *testing.T, env *harness.Env) {
	dead := env.StorageNodes()[2]
	env.Run(harness.Op("dead", v1alpha1.ActionShutdown, dead))
	effects := env.Effects()
	beforehand := dryRun(env, one)
	output, err := env.TryKubectl(harness.DrainArgs(one, "--timeout=4s")...)
	require.Error(t, err)
	for _, reason := range []string{"worker-3", "is offline (restart it", "data-0"} {
		assert.Contains(t, beforehand, reason)
		assert.Contains(t, output, reason)
	}
	env.Uncordon(one)
	env.DrainIs(one, "")
	assert.Empty(t, effects())
	env.Run(harness.Op("revived", v1alpha1.ActionRestart, dead))
}

func namesAForeignPDB(t *testing.T, env *harness.Env) {
	foreign := &policyv1.PodDisruptionBudget{ObjectMeta: harness.Meta("platform-wide")}
	foreign.Spec.Selector = &metav1.LabelSelector{}
	env.Create(foreign)
	assert.Contains(t, protection(env, v1alpha1.ReasonConflictingBudget), "platform-wide")
	assert.Contains(t, dryRun(env, one), "PodDisruptionBudget platform-wide")
	env.Delete(foreign)
	protection(env, v1alpha1.ReasonProtected)
	for _, pdb := range env.BudgetsAre(4) {
		env.WaitFor(&pdb, func() bool { return pdb.Status.ExpectedPods == 2 })
	}
}

func holdsWithoutTheOperator(t *testing.T, env *harness.Env) {
	pending := &corev1.Pod{ObjectMeta: harness.Meta("starting"), Spec: corev1.PodSpec{
		NodeSelector: map[string]string{corev1.LabelHostname: one}, SchedulingGates: []corev1.PodSchedulingGate{{Name: "never"}},
		Containers: []corev1.Container{{Name: "spdk", Image: "spdk"}},
	}}
	pending.Labels = map[string]string{"role": "simplyblock-storage-node"}
	env.Create(pending)
	assert.Contains(t, protection(env, v1alpha1.ReasonUnprotected), "starting on "+one+" is Pending")
	env.Delete(pending)

	unready := pending.DeepCopy()
	unready.ObjectMeta, unready.Spec.SchedulingGates = harness.Meta("unready"), nil
	unready.Labels, unready.Spec.ReadinessGates = env.SPDKPod(one).Labels, []corev1.PodReadinessGate{{ConditionType: "example.com/never"}}
	env.Create(unready)
	env.WaitFor(unready, func() bool { return unready.Status.Phase == corev1.PodRunning })
	env.StopOperator()

	require.ErrorContains(t, env.Evict(unready), "disruption budget")
	env.Annotate(unready, v1alpha1.AnnotationDeletable, "true")
	env.Delete(unready)
	for i := range env.StorageNodes() {
		require.ErrorContains(t, env.Evict(env.SPDKPod(harness.Worker(i+1))), "disruption budget")
	}
	_, err := env.TryKubectl(harness.DrainArgs(two, "--timeout=3s")...)
	require.Error(t, err)
	env.Kubectl("uncordon", two)
	env.Kubectl("label", "node", one, "team=db")
	require.NoError(t, env.Evict(plainPod(env, "ordinary", one, "web")))
	env.Kubectl("annotate", "pvc", env.AddVolume("while-down", harness.VolumeOptions{}).Name, "note=writable")
	env.StartOperator()
}

func protection(env *harness.Env, reason string) string {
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

func plainPod(env *harness.Env, name, worker, app string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: harness.Meta(name), Spec: corev1.PodSpec{
		NodeName: worker, Containers: []corev1.Container{{Name: "main", Image: "app"}},
	}}
	pod.Labels = map[string]string{"app": app}
	env.Create(pod)
	env.WaitFor(pod, func() bool { return pod.Status.Phase == corev1.PodRunning })
	return pod
}
