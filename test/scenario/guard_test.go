package scenario_test

import (
	"context"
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
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/test/harness"
)

func TestNodeGuard(t *testing.T) {
	t.Parallel()
	var writes, readings atomic.Int64
	env := harness.Start(t, harness.Options{
		Example: true, Volumes: 4, EditCluster: guardFromTheStart,
		Sandbox: sandbox.Options{
			Timing:         "idle=300ms",
			WrapKubernetes: countRequests(&writes, func(r *http.Request) bool { return r.Method != http.MethodGet }),
			WrapBackend:    countRequests(&readings, func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/storage-nodes/") }),
		},
	})
	nodes := env.StorageNodes()
	workload := env.StartWorkload()

	step(t, env, "first install restarts no guard", func(t *testing.T, env *harness.Env) {
		for n := 1; n <= 4; n++ {
			pod := readyGuard(t, env, n)
			assert.True(t, strings.HasPrefix(pod.Name, "ballast-node-manager-"), pod.Name)
			assert.True(t, metav1.IsControlledBy(pod, env.Cluster()))
			assert.EqualValues(t, 86400, *pod.Spec.TerminationGracePeriodSeconds)
			guardLogs(t, env, pod, "safe: "+harness.Worker(n))
			env.Get(pod)
			assert.Zero(t, pod.Status.ContainerStatuses[0].RestartCount)
		}
		assert.Empty(t, guardsOn(t, env, 5), "the worker without storage")
		assert.Equal(t, metav1.ConditionTrue, guardCondition(t, env, v1alpha1.ReasonGuarding).Status)
	})

	step(t, env, "idle guards cause no writes", func(t *testing.T, _ *harness.Env) {
		written, since := writes.Load(), readings.Load()
		harness.Eventually(t, func() error {
			if now := writes.Load(); now != written {
				written, since = now, readings.Load()
			}
			return complainUnless(readings.Load() >= since+5, "no five readings have passed without a write")
		})
	})

	step(t, env, "a deleted guard holds while a peer is offline", func(t *testing.T, env *harness.Env) {
		pod := readyGuard(t, env, 3)
		env.Run(harness.Op("stop", v1alpha1.ActionShutdown, nodes[0]))
		env.WaitFor(pod, func() bool { return !topology.PodReady(pod) })
		guardLogs(t, env, pod, "held: ", "is offline", "Node Guard: no replica is left")

		env.Delete(pod)
		guardHolds(t, env, pod)
		assert.Len(t, guardsOn(t, env, 3), 1, "no replacement beside it")

		env.Run(harness.Op("start", v1alpha1.ActionRestart, nodes[0]))
		env.WaitGone(pod)
		readyGuard(t, env, 3)
	})

	step(t, env, "guards deleted together are all replaced, and no storage stops", func(t *testing.T, env *harness.Env) {
		effects, before := env.Effects(), guardNames(t, env)
		env.Kubectl("delete", "pods", "--selector", manifest.LabelRole+"="+manifest.GuardRole)
		for _, name := range guardNames(t, env) {
			assert.NotContains(t, before, name)
		}
		assert.Empty(t, effects())
	})

	step(t, env, "an unreadable backend holds, and the override releases", func(t *testing.T, env *harness.Env) {
		pod := readyGuard(t, env, 2)
		env.Backend.SetUnreachable(true)
		guardLogs(t, env, pod, "held: the backend cannot be read")
		env.Delete(pod)
		guardHolds(t, env, pod)

		override := func(until time.Time) {
			env.Kubectl("annotate", "--overwrite", "node", harness.Worker(2),
				v1alpha1.AnnotationOverrideUntil+"="+until.UTC().Format(time.RFC3339), v1alpha1.AnnotationOverrideReason+"=backend is lost")
		}
		override(time.Now().Add(-time.Hour))
		guardLogs(t, env, pod, "the override expired")
		guardHolds(t, env, pod)

		override(time.Now().Add(time.Hour))
		env.WaitGone(pod)
		cluster := env.Cluster()
		require.Len(t, cluster.Status.Budget.Overrides, 1)
		assert.Equal(t, harness.Worker(2), cluster.Status.Budget.Overrides[0].Holder.Name)
		assert.Contains(t, env.WaitForEvent(cluster, v1alpha1.EventBudgetOverridden).Message, "backend is lost")
		env.Kubectl("annotate", "node", harness.Worker(2), v1alpha1.AnnotationOverrideUntil+"-")
	})

	step(t, env, "bad options are refused by name", func(t *testing.T, env *harness.Env) {
		for _, bad := range []string{"MIN_REPLICAS=2", "MINIMUM_REPLICAS=-1", "WATCH_ALL_VOLUMES=maybe"} {
			patch := fmt.Sprintf(`{"spec":{"nodeManagerFeatures":{"nodeGuard":"MINIMUM_REPLICAS=1,%s"}}}`, bad)
			output, err := env.TryKubectl("patch", "storagecluster", sandbox.ExampleCluster, "--type=merge", "--patch", patch)
			require.Error(t, err)
			assert.Contains(t, output, fmt.Sprintf("option %q is unknown or malformed", bad))
		}
	})

	step(t, env, "no change of settings lets a budget lapse", func(t *testing.T, env *harness.Env) {
		before := guardNames(t, env)
		budgetsStood := watchGuardBudgets(t, env)

		setGuard(env, &v1alpha1.NodeManagerFeatures{NodeGuard: new("MINIMUM_REPLICAS=2,WATCH_ALL_VOLUMES=true")})
		flagged := guardCondition(t, env, v1alpha1.ReasonMinimumAboveParity)
		assert.Equal(t, metav1.ConditionFalse, flagged.Status)
		assert.Contains(t, flagged.Message, "MINIMUM_REPLICAS=2 is above the cluster's parity of 1")
		guardLogs(t, env, &guardsOn(t, env, 1)[0], "held: Node Guard: fewer than MINIMUM_REPLICAS=2")
		setGuard(env, &v1alpha1.NodeManagerFeatures{NodeGuard: new("WATCH_ALL_VOLUMES=true")})
		assert.Equal(t, before, guardNames(t, env), "options need no new pod")

		old := readyGuard(t, env, 1)
		setGuard(env, &v1alpha1.NodeManagerFeatures{NodeGuard: new(""), TerminationGracePeriodSeconds: new(int64(600))})
		harness.Eventually(t, func() error {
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
		budgetsStood()
	})

	step(t, env, "a guard deleted on a cordoned worker goes through the budget", func(t *testing.T, env *harness.Env) {
		pod := readyGuard(t, env, 4)
		env.Kubectl("cordon", harness.Worker(4))
		env.Kubectl("delete", "pod", pod.Name)
		assert.Equal(t, "offline", env.BackendStatus(nodes[3]), "its storage was stopped first")
		assert.Empty(t, guardsOn(t, env, 4))
		uncordonGuarded(t, env, 4, nodes[3])
	})

	step(t, env, "kubectl drain evicts the guard", func(t *testing.T, env *harness.Env) {
		pod := readyGuard(t, env, 2)
		output := env.Kubectl("drain", harness.Worker(2), "--force", "--delete-emptydir-data", "--ignore-daemonsets")
		assert.Contains(t, output, "pod/"+pod.Name+" evicted")
		assert.Empty(t, guardsOn(t, env, 2))
		require.NoError(t, env.Sandbox.Workers.Reboot(t.Context(), harness.Worker(2)))
		uncordonGuarded(t, env, 2, nodes[1])
	})

	workload.Verify()
	assert.Equal(t, 1, env.Backend.Stats().MaxHostsDown)
}

func TestH09GuardsAreClearedWithoutTheirWorker(t *testing.T) {
	t.Parallel()
	env := harness.Start(t, harness.Options{Example: true, EditCluster: guardFromTheStart})
	nodes := env.StorageNodes()
	cleared := func(t *testing.T, env *harness.Env, n int) {
		t.Helper()
		noGuardsOn(t, env, n)
		env.WaitGone(manifest.WorkerPDB(env.Cluster(), harness.Worker(n), nil, false))
	}

	step(t, env, "an emptied worker", func(t *testing.T, env *harness.Env) {
		readyGuard(t, env, 4)
		env.Run(harness.Op("remove", v1alpha1.ActionRemove, nodes[3]))
		cleared(t, env, 4)
	})

	step(t, env, "a worker that dies while its guard is terminating", func(t *testing.T, env *harness.Env) {
		pod := readyGuard(t, env, 1)
		guardLogs(t, env, pod, "safe: ")
		require.NoError(t, env.Sandbox.StopOperator())
		env.Delete(pod)
		guardHolds(t, env, pod)
		env.KillWorker(harness.Worker(1))
		require.NoError(t, env.Sandbox.StartOperator())
		cleared(t, env, 1)

		env.ReviveWorker(harness.Worker(1))
		assert.NotEqual(t, pod.Name, readyGuard(t, env, 1).Name)
	})

	t.Run("a deleted Node", func(t *testing.T) {
		env := env.For(t)
		require.Len(t, guardsOn(t, env, 2), 1)
		env.Kubectl("delete", "node", harness.Worker(2))
		cleared(t, env, 2)
	})

	t.Run("a deleted cluster", func(t *testing.T) {
		env := env.For(t)
		require.Len(t, guardsOn(t, env, 3), 1)
		env.Delete(env.Cluster())
		noGuardsOn(t, env, 1, 3)
	})
}

func guardFromTheStart(cluster *v1alpha1.StorageCluster) {
	cluster.Spec.NodeManagerFeatures = &v1alpha1.NodeManagerFeatures{NodeGuard: new("")}
}

func setGuard(env *harness.Env, features *v1alpha1.NodeManagerFeatures) {
	cluster := env.Cluster()
	env.Edit(cluster, func() { cluster.Spec.NodeManagerFeatures = features })
}

func countRequests(count *atomic.Int64, matches func(*http.Request) bool) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if matches(r) {
				count.Add(1)
			}
			next.ServeHTTP(w, r)
		})
	}
}

func complainUnless(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func guardsOn(t *testing.T, env *harness.Env, worker int) []corev1.Pod {
	t.Helper()
	var pods corev1.PodList
	require.NoError(t, env.Client.List(t.Context(), &pods, client.MatchingLabels(manifest.GuardLabels(harness.Worker(worker)))))
	return pods.Items
}

func noGuardsOn(t *testing.T, env *harness.Env, workers ...int) {
	t.Helper()
	for _, worker := range workers {
		harness.Eventually(t, func() error {
			return complainUnless(len(guardsOn(t, env, worker)) == 0, "worker %d still has a guard", worker)
		})
	}
}

// readyGuard waits until a worker has exactly one guard, which is ready and not released.
func readyGuard(t *testing.T, env *harness.Env, worker int) *corev1.Pod {
	t.Helper()
	var pods []corev1.Pod
	harness.Eventually(t, func() error {
		pods = guardsOn(t, env, worker)
		ready := len(pods) == 1 && topology.PodReady(&pods[0]) && pods[0].Annotations[v1alpha1.AnnotationGuardReleased] == ""
		return complainUnless(ready, "worker %d has no single ready guard: %v", worker, pods)
	})
	return &pods[0]
}

func guardNames(t *testing.T, env *harness.Env) (names []string) {
	t.Helper()
	for n := 1; n <= 4; n++ {
		names = append(names, readyGuard(t, env, n).Name)
	}
	return names
}

func guardLogs(t *testing.T, env *harness.Env, pod *corev1.Pod, texts ...string) {
	t.Helper()
	harness.Eventually(t, func() error {
		log, _ := env.TryKubectl("logs", pod.Name)
		return complainUnless(harness.ContainsAll(log, texts...), "the log lacks one of %q:\n%s", texts, log)
	})
}

func guardHolds(t *testing.T, env *harness.Env, pod *corev1.Pod) {
	t.Helper()
	guardLogs(t, env, pod, "asked to terminate; holding")
	env.Get(pod)
	require.NotContains(t, pod.Annotations, v1alpha1.AnnotationGuardReleased)
	require.NotNil(t, pod.Status.ContainerStatuses[0].State.Running)
}

func guardCondition(t *testing.T, env *harness.Env, reason string) (condition *metav1.Condition) {
	t.Helper()
	cluster := env.Cluster()
	env.WaitFor(cluster, func() bool {
		condition = meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.ConditionNodeGuard)
		return condition != nil && condition.Reason == reason
	})
	return condition
}

func uncordonGuarded(t *testing.T, env *harness.Env, worker int, node v1alpha1.StorageNode) {
	t.Helper()
	env.Kubectl("uncordon", harness.Worker(worker))
	cluster := env.Cluster()
	env.WaitFor(cluster, func() bool { return len(cluster.Status.Drains) == 0 })
	assert.Equal(t, "online", env.BackendStatus(node))
	readyGuard(t, env, worker)
}

// watchGuardBudgets returns a check that no worker's budget has been deleted, changed or opened since.
func watchGuardBudgets(t *testing.T, env *harness.Env) func() {
	t.Helper()
	var before policyv1.PodDisruptionBudgetList
	require.NoError(t, env.Client.List(t.Context(), &before))
	require.Len(t, before.Items, 4)
	ctx, cancel := context.WithTimeout(t.Context(), 5*harness.Timeout)
	t.Cleanup(cancel)
	changes, err := env.Client.Watch(ctx, &policyv1.PodDisruptionBudgetList{}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: before.ResourceVersion}})
	require.NoError(t, err)
	return func() {
		// The watch is in order, so this budget's arrival shows that nothing earlier was missed.
		last := &policyv1.PodDisruptionBudget{ObjectMeta: harness.Meta("end-of-watch")}
		env.Create(last)
		defer env.Delete(last)
		for change := range changes.ResultChan() {
			budget, ok := change.Object.(*policyv1.PodDisruptionBudget)
			require.True(t, ok, change.Object)
			if budget.Name == last.Name {
				return
			}
			i := slices.IndexFunc(before.Items, func(b policyv1.PodDisruptionBudget) bool { return b.UID == budget.UID })
			require.Equal(t, watch.Modified, change.Type, budget.Name)
			require.Equal(t, before.Items[i].Spec, budget.Spec)
			require.Zero(t, budget.Status.DisruptionsAllowed, budget.Name)
		}
		require.Fail(t, "the watch ended early")
	}
}
