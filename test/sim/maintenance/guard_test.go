package maintenance_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func withGuards(volumes int) sim.Options {
	return sim.Options{Example: &sandbox.Example{Volumes: volumes, EditCluster: func(cluster *v1alpha1.StorageCluster) {
		cluster.Spec.NodeManagerFeatures = &v1alpha1.NodeManagerFeatures{NodeGuard: new("")}
	}}}
}

func TestGuardsAreNotRestartedAtTheFirstInstall(t *testing.T) {
	sim.Run(t, withGuards(4), underLoad(func(t *testing.T, env *sim.Env, _ []v1alpha1.StorageNode) {
		for n := 1; n <= 4; n++ {
			pod := readyGuard(t, env, n)
			assert.True(t, strings.HasPrefix(pod.Name, "ballast-node-manager-"), pod.Name)
			assert.True(t, metav1.IsControlledBy(pod, env.Cluster()))
			assert.EqualValues(t, 86400, *pod.Spec.TerminationGracePeriodSeconds)
			guardLogs(env, pod, "safe: "+harness.Worker(n))
			env.Get(pod)
			assert.Zero(t, pod.Status.ContainerStatuses[0].RestartCount)
		}
		assert.Empty(t, guardsOn(t, env, 5), "the worker without storage")
		assert.Equal(t, metav1.ConditionTrue, waitForCondition(env, v1alpha1.ConditionNodeGuard, v1alpha1.ReasonGuarding).Status)
	}))
}

func TestGuardsThatAreIdleCauseNoWrites(t *testing.T) {
	sim.Run(t, withGuards(4), underLoad(func(t *testing.T, env *sim.Env, _ []v1alpha1.StorageNode) {
		guardNames(t, env)
		env.Pass(3 * time.Minute)
		env.Traffic.Reset()
		env.Pass(10 * time.Minute)
		writes, requests := env.Traffic.Counts()
		assert.Empty(t, writes)
		assert.GreaterOrEqual(t, requests["GET /clusters/*/storage-nodes/"], 5, "the operator must still be watching the backend")
	}))
}

func TestGuardHoldsItsDeletionWhileAPeerIsOffline(t *testing.T) {
	sim.Run(t, withGuards(4), underLoad(func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		pod := readyGuard(t, env, 3)
		env.Run(harness.Op("stop", v1alpha1.ActionShutdown, nodes[0]))
		env.WaitFor(pod, func() bool { return !topology.PodReady(pod) })
		guardLogs(env, pod, "held: ", "is offline", "Node Guard: no replica is left")

		env.Delete(pod)
		guardHolds(t, env, pod)
		assert.Len(t, guardsOn(t, env, 3), 1, "no replacement beside it")

		env.Run(harness.Op("start", v1alpha1.ActionRestart, nodes[0]))
		env.WaitGone(pod)
		readyGuard(t, env, 3)
	}))
}

func TestGuardsDeletedTogetherAreAllReplacedAndNoStorageStops(t *testing.T) {
	sim.Run(t, withGuards(4), underLoad(func(t *testing.T, env *sim.Env, _ []v1alpha1.StorageNode) {
		effects, before := env.Effects(), guardNames(t, env)
		for _, name := range before {
			env.Delete(&corev1.Pod{ObjectMeta: harness.Meta(name)})
		}
		for _, name := range before {
			env.WaitGone(&corev1.Pod{ObjectMeta: harness.Meta(name)})
		}
		for _, name := range guardNames(t, env) {
			assert.NotContains(t, before, name)
		}
		assert.Empty(t, effects())
	}))
}

func TestGuardHoldsWhileTheBackendCannotBeReadUntilAnOverride(t *testing.T) {
	sim.Run(t, withGuards(4), underLoad(func(t *testing.T, env *sim.Env, _ []v1alpha1.StorageNode) {
		pod := readyGuard(t, env, 2)
		env.Backend.SetUnreachable(true)
		guardLogs(env, pod, "held: the backend cannot be read")
		env.Delete(pod)
		guardHolds(t, env, pod)

		node := harness.Machine(harness.Worker(2))
		env.Annotate(node, v1alpha1.AnnotationOverrideReason, "backend is lost")
		env.Override(node, -time.Hour)
		guardLogs(env, pod, "the override expired")
		guardHolds(t, env, pod)

		env.Override(node, time.Hour)
		env.WaitGone(pod)
		cluster := env.Cluster()
		require.Len(t, cluster.Status.Budget.Overrides, 1)
		assert.Equal(t, harness.Worker(2), cluster.Status.Budget.Overrides[0].Holder.Name)
		assert.Contains(t, env.WaitForEvent(cluster, v1alpha1.EventBudgetOverridden).Message, "backend is lost")
	}))
}

func TestGuardSettingsChangeWithoutAGapInThePDBs(t *testing.T) {
	sim.Run(t, withGuards(4), underLoad(func(t *testing.T, env *sim.Env, _ []v1alpha1.StorageNode) {
		before := guardNames(t, env)
		assertPDBsStood := env.WatchPDBs()

		setGuard(env, &v1alpha1.NodeManagerFeatures{NodeGuard: new("MINIMUM_REPLICAS=2,WATCH_ALL_VOLUMES=true")})
		flagged := waitForCondition(env, v1alpha1.ConditionNodeGuard, v1alpha1.ReasonMinimumAboveParity)
		assert.Equal(t, metav1.ConditionFalse, flagged.Status)
		assert.Contains(t, flagged.Message, "MINIMUM_REPLICAS=2 is above the cluster's parity of 1")
		guardLogs(env, &guardsOn(t, env, 1)[0], "held: Node Guard: fewer than MINIMUM_REPLICAS=2")
		setGuard(env, &v1alpha1.NodeManagerFeatures{NodeGuard: new("WATCH_ALL_VOLUMES=true")})
		assert.Equal(t, before, guardNames(t, env), "options need no new pod")

		old := readyGuard(t, env, 1)
		setGuard(env, &v1alpha1.NodeManagerFeatures{NodeGuard: new(""), TerminationGracePeriodSeconds: new(int64(600))})
		env.Eventually(func() error {
			pods := guardsOn(t, env, 1)
			require.True(t, slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
				return pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil
			}), "one guard runs throughout")
			return complainUnless(len(pods) == 1 && pods[0].Name != old.Name, "the old guard is still there")
		})
		assert.EqualValues(t, 600, *readyGuard(t, env, 1).Spec.TerminationGracePeriodSeconds)

		setGuard(env, nil)
		noGuardsOn(t, env, 1, 2, 3, 4)
		cluster := env.Cluster()
		env.WaitFor(cluster, func() bool {
			return meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.ConditionNodeGuard) == nil
		})
		setGuard(env, &v1alpha1.NodeManagerFeatures{NodeGuard: new("")})
		guardNames(t, env)
		assertPDBsStood()
	}))
}

func TestGuardDeletedOnACordonedWorkerGoesThroughTheBudget(t *testing.T) {
	sim.Run(t, withGuards(4), underLoad(func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		pod := readyGuard(t, env, 4)
		env.Cordon(harness.Worker(4))
		env.Delete(pod)
		env.WaitGone(pod)
		assert.Equal(t, "offline", env.BackendStatus(nodes[3]), "its storage was stopped first")
		assert.Empty(t, guardsOn(t, env, 4))
		uncordonGuarded(t, env, 4, nodes[3])
	}))
}

func TestGuardIsEvictedByADrain(t *testing.T) {
	sim.Run(t, withGuards(4), underLoad(func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		pod := readyGuard(t, env, 2)
		drain(t, env, harness.Worker(2))
		env.WaitGone(pod)
		assert.Empty(t, guardsOn(t, env, 2))
		require.NoError(t, env.Testbed.Workers.Reboot(t.Context(), harness.Worker(2)))
		uncordonGuarded(t, env, 2, nodes[1])
	}))
}

func TestGuardIsClearedFromAnEmptiedWorker(t *testing.T) {
	sim.Run(t, withGuards(0), func(t *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		readyGuard(t, env, 4)
		env.Run(harness.Op("remove", v1alpha1.ActionRemove, nodes[3]))
		waitUntilCleared(t, env, 4)
	})
}

func TestGuardIsClearedIfItsWorkerDiesWhileItTerminates(t *testing.T) {
	sim.Run(t, withGuards(0), func(t *testing.T, env *sim.Env) {
		pod := readyGuard(t, env, 1)
		guardLogs(env, pod, "safe: ")
		env.StopOperator()
		env.Delete(pod)
		guardHolds(t, env, pod)
		env.KillWorker(harness.Worker(1))
		env.StartOperator()
		waitUntilCleared(t, env, 1)

		env.ReviveWorker(harness.Worker(1))
		assert.NotEqual(t, pod.Name, readyGuard(t, env, 1).Name)
	})
}

func TestGuardIsClearedFromADeletedNode(t *testing.T) {
	sim.Run(t, withGuards(0), func(t *testing.T, env *sim.Env) {
		readyGuard(t, env, 2)
		env.Delete(harness.Machine(harness.Worker(2)))
		waitUntilCleared(t, env, 2)
	})
}

func TestGuardsAreClearedWithTheirCluster(t *testing.T) {
	sim.Run(t, withGuards(0), func(t *testing.T, env *sim.Env) {
		guardNames(t, env)
		env.Delete(env.Cluster())
		noGuardsOn(t, env, 1, 2, 3, 4)
	})
}

// waitUntilCleared waits until a worker has neither a guard nor a PDB.
func waitUntilCleared(t *testing.T, env *sim.Env, worker int) {
	t.Helper()
	noGuardsOn(t, env, worker)
	env.WaitGone(manifest.WorkerPDB(env.Cluster(), harness.Worker(worker), nil, false))
}

// guardLogs waits until a guard has printed all the texts.
func guardLogs(env *sim.Env, pod *corev1.Pod, texts ...string) {
	env.Eventually(func() error {
		log := env.Testbed.Workers.Log(client.ObjectKeyFromObject(pod), pod.Spec.Containers[0].Name)
		return complainUnless(harness.ContainsAll(log, texts...), "the log lacks one of %q:\n%s", texts, log)
	})
}

func setGuard(env *sim.Env, features *v1alpha1.NodeManagerFeatures) {
	cluster := env.Cluster()
	env.Edit(cluster, func() { cluster.Spec.NodeManagerFeatures = features })
}

func guardsOn(t *testing.T, env *sim.Env, worker int) []corev1.Pod {
	t.Helper()
	var pods corev1.PodList
	require.NoError(t, env.Client.List(t.Context(), &pods, client.MatchingLabels(manifest.GuardLabels(harness.Worker(worker)))))
	return pods.Items
}

func noGuardsOn(t *testing.T, env *sim.Env, workers ...int) {
	t.Helper()
	for _, worker := range workers {
		env.Eventually(func() error {
			return complainUnless(len(guardsOn(t, env, worker)) == 0, "worker %d still has a guard", worker)
		})
	}
}

// readyGuard waits until a worker has exactly one guard, which is ready and not released.
func readyGuard(t *testing.T, env *sim.Env, worker int) *corev1.Pod {
	t.Helper()
	var pods []corev1.Pod
	env.Eventually(func() error {
		pods = guardsOn(t, env, worker)
		ready := len(pods) == 1 && topology.PodReady(&pods[0]) && pods[0].Annotations[v1alpha1.AnnotationGuardReleased] == ""
		return complainUnless(ready, "worker %d has no single ready guard: %v", worker, pods)
	})
	return &pods[0]
}

func guardNames(t *testing.T, env *sim.Env) (names []string) {
	t.Helper()
	for n := 1; n <= 4; n++ {
		names = append(names, readyGuard(t, env, n).Name)
	}
	return names
}

func guardHolds(t *testing.T, env *sim.Env, pod *corev1.Pod) {
	t.Helper()
	guardLogs(env, pod, "asked to terminate; holding")
	env.Pass(30 * time.Second)
	env.Get(pod)
	require.NotContains(t, pod.Annotations, v1alpha1.AnnotationGuardReleased)
	require.NotNil(t, pod.Status.ContainerStatuses[0].State.Running)
}

func uncordonGuarded(t *testing.T, env *sim.Env, worker int, node v1alpha1.StorageNode) {
	t.Helper()
	env.Uncordon(harness.Worker(worker))
	cluster := env.Cluster()
	env.WaitFor(cluster, func() bool { return len(cluster.Status.Drains) == 0 })
	assert.Equal(t, "online", env.BackendStatus(node))
	readyGuard(t, env, worker)
}
