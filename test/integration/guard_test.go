package integration_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/test/harness"
)

// enableGuards switches Node Guard on, and returns the guards of workers 1 to 4 once they are ready and have the grace period.
func enableGuards(t *testing.T, env *harness.Env, gracePeriod *int64) (guards []corev1.Pod) {
	t.Helper()
	cluster := env.Cluster()
	env.Edit(cluster, func() {
		cluster.Spec.NodeManagerFeatures = &v1alpha1.NodeManagerFeatures{NodeGuard: new(""), TerminationGracePeriodSeconds: gracePeriod}
	})
	for n := 1; n <= 4; n++ {
		env.Eventually(func() error {
			pods := guardsOn(t, env, n)
			if len(pods) != 1 || !topology.PodReady(&pods[0]) {
				return fmt.Errorf("worker %d has no single ready guard: %v", n, pods)
			}
			if *pods[0].Spec.TerminationGracePeriodSeconds != ptr.Deref(gracePeriod, 86400) {
				return fmt.Errorf("worker %d still has its old guard", n)
			}
			guards = append(guards, pods[0])
			return nil
		})
	}
	return guards
}

func guardsOn(t *testing.T, env *harness.Env, worker int) []corev1.Pod {
	t.Helper()
	var pods corev1.PodList
	require.NoError(t, env.Client.List(t.Context(), &pods, client.MatchingLabels(manifest.GuardLabels(harness.Worker(worker)))))
	return pods.Items
}

func replacesGuardsBehindClosedPDBs(t *testing.T, env *harness.Env) {
	enableGuards(t, env, nil)
	stayedClosed := env.WatchPDBs()
	enableGuards(t, env, new(int64(600)))
	stayedClosed()
}

func evictsTheGuard(t *testing.T, env *harness.Env) {
	workload := env.StartWorkload()
	guard, node := enableGuards(t, env, new(int64(600)))[1], env.StorageNodes()[1]
	env.Eventually(func() error {
		if log, _ := env.TryKubectl("logs", guard.Name); !strings.Contains(log, "safe: "+two) {
			return errors.New("the guard's log is: " + log)
		}
		return nil
	})
	assert.Contains(t, env.Kubectl(harness.DrainArgs(two)...), "pod/"+guard.Name+" evicted")
	assert.Empty(t, guardsOn(t, env, 2))

	require.NoError(t, env.Sandbox.Workers.Reboot(t.Context(), two))
	env.Uncordon(two)
	env.WaitIdle()
	assert.Equal(t, "online", env.BackendStatus(node))
	enableGuards(t, env, new(int64(600)))
	workload.Verify()
}
