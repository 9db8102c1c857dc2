package plugin_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/agent/canary"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/pluginscript"
	"github.com/ballast-storage/ballast/test/prereq"
	"github.com/ballast-storage/ballast/test/sim"
)

type drillOutcome struct {
	Passed   bool
	Failures []string
	Workers  []struct {
		Name            string
		WritesWhileDown int
	}
	Writes, IOErrors              int
	WrittenChecksum, ReadChecksum string

	exitCode int
}

// startDrill runs a drill in the background, and returns the wait for its end.
func startDrill(ctx context.Context, t *testing.T, env *sim.Env, args ...string) func() drillOutcome {
	ended := make(chan pluginscript.Result, 1)
	env.Go(func() { ended <- env.RunPlugin(ctx, "", append([]string{"drill", "--yes", "-o", "json"}, args...)...) })
	return func() drillOutcome {
		result := <-ended
		t.Log(result.Stderr)
		outcome := drillOutcome{exitCode: result.ExitCode}
		require.NoError(t, json.Unmarshal([]byte(result.Stdout), &outcome))
		return outcome
	}
}

func (o drillOutcome) requireFailure(t *testing.T, exitCode int, cause string) {
	t.Helper()
	require.False(t, o.Passed)
	assert.Equal(t, exitCode, o.exitCode)
	assert.Regexp(t, cause, o.Failures[0])
}

func requireNoTrace(t *testing.T, env *sim.Env) {
	t.Helper()
	var pods corev1.PodList
	var pvs corev1.PersistentVolumeList
	var workers corev1.NodeList
	require.NoError(t, env.Client.List(t.Context(), &pods, client.HasLabels{manifest.LabelDrill}))
	require.NoError(t, env.Client.List(t.Context(), &pvs))
	require.NoError(t, env.Client.List(t.Context(), &workers))
	assert.Empty(t, pods.Items)
	assert.Len(t, pvs.Items, len(env.Volumes))
	for _, worker := range workers.Items {
		assert.NotContains(t, worker.Annotations, v1alpha1.AnnotationRelease, worker.Name)
	}
}

func TestADrillTakesEachWorkerDownOnceAndLeavesNothing(t *testing.T) {
	prereq.Long(t)
	sim.Run(t, sim.WithVolumes(4), func(t *testing.T, env *sim.Env) {
		workload, effects := env.StartWorkload(), env.Effects()
		// The request has to be renewed to last through this hold.
		end := startDrill(t.Context(), t, env, "--hold=90s")
		env.DrainIs(harness.Worker(1), v1alpha1.DrainDraining)
		startDrill(t.Context(), t, env)().requireFailure(t, 2, "another drill is running")

		outcome := end()
		require.True(t, outcome.Passed, outcome.Failures)
		assert.Zero(t, outcome.exitCode)
		require.Len(t, outcome.Workers, 4)
		for _, worker := range outcome.Workers {
			assert.GreaterOrEqual(t, worker.WritesWhileDown, 890, worker.Name)
		}
		assert.Len(t, outcome.ReadChecksum, 64)
		assert.Equal(t, outcome.WrittenChecksum, outcome.ReadChecksum)
		assert.Equal(t, map[string]int{"node.shutdown": 4, "node.restart": 4, "volume.create": 1, "volume.delete": 1}, effects())
		assert.Equal(t, 1, env.Backend.Stats().MaxHostsDown)
		workload.Verify()
		requireNoTrace(t, env)
		env.Plugin("check")
	})
}

func TestADrillFailsWhenAWriteIsLost(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		end := startDrill(t.Context(), t, env, "worker-2")
		env.DrainIs(harness.Worker(2), v1alpha1.DrainDraining)
		meta := manifest.CanaryMeta(env.Cluster(), "")
		env.Write(env.VolumeOf(meta.Namespace, meta.Name), 3*canary.BlockSize, make([]byte, canary.BlockSize))
		outcome := end()
		outcome.requireFailure(t, 1, `lost 1 of \d+ acknowledged writes, from block 3 on`)
		assert.NotEqual(t, outcome.WrittenChecksum, outcome.ReadChecksum)
		requireNoTrace(t, env)
	})
}

func TestADrillFailsWhenAWriteStallsWithoutAnError(t *testing.T) {
	prereq.Long(t)
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		end := startDrill(t.Context(), t, env, "worker-2")
		env.DrainIs(harness.Worker(2), v1alpha1.DrainDraining)
		env.Backend.SetIOStall(15 * time.Second)
		env.Pass(time.Second)
		env.Backend.ClearFaults()
		outcome := end()
		outcome.requireFailure(t, 1, "stalled for longer than --max-stall")
		assert.Zero(t, outcome.IOErrors)
		requireNoTrace(t, env)
	})
}

func TestADrillFailsInAnOutageAndGoesNoFurther(t *testing.T) {
	prereq.Long(t)
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		effects := env.Effects()
		end := startDrill(t.Context(), t, env, "worker-2", "worker-4")
		env.DrainIs(harness.Worker(2), v1alpha1.DrainDraining)
		env.KillWorker(harness.Worker(3))
		outcome := end()
		outcome.requireFailure(t, 1, "I/O error: writing block")
		assert.Positive(t, outcome.IOErrors)
		assert.Equal(t, 1, effects()["node.shutdown"])
		worker := harness.Machine(harness.Worker(2))
		env.Get(worker)
		assert.NotContains(t, worker.Annotations, v1alpha1.AnnotationRelease)
	})
}

func TestADrillFailsWithoutItsCanary(t *testing.T) {
	t.Parallel()
	prereq.Long(t)
	for cause, disturb := range map[string]func(*sim.Env, *corev1.Pod){
		"has been deleted|has ended": func(env *sim.Env, writer *corev1.Pod) { env.Delete(writer) },
		"has not reported for 1m0s":  func(env *sim.Env, writer *corev1.Pod) { env.KillWorker(writer.Spec.NodeName) },
	} {
		t.Run(cause, func(t *testing.T) {
			sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
				end := startDrill(t.Context(), t, env, "worker-1")
				env.DrainIs(harness.Worker(1), v1alpha1.DrainDraining)
				writer := &corev1.Pod{ObjectMeta: manifest.CanaryMeta(env.Cluster(), "-writer")}
				env.Get(writer)
				disturb(env, writer)
				end().requireFailure(t, 1, cause)
			})
		})
	}
}

func TestAnInterruptedDrillBringsTheStorageBack(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		ctx, interrupt := context.WithCancel(t.Context())
		end := startDrill(ctx, t, env)
		env.DrainIs(harness.Worker(1), v1alpha1.DrainDraining)
		interrupt()
		end().requireFailure(t, 130, "interrupted")
		requireNoTrace(t, env)
		awaitFit(t, env)
	})
}

func TestADrillLeavesAWorkerToWhoeverAsksForItMeanwhile(t *testing.T) {
	prereq.Long(t)
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		end := startDrill(t.Context(), t, env, "--hold=1m")
		env.DrainIs(harness.Worker(1), v1alpha1.DrainDraining)
		env.Plugin("maintenance", "start", "worker-1")
		end().requireFailure(t, 1, "somebody else has changed it")
		env.Pass(5 * time.Minute)
		assert.Equal(t, "offline", env.BackendStatus(env.StorageNodes()[0]))
	})
}

// A drill that loses all its rights can clean up no more than one that is killed.
func TestAKilledDrillKeepsNoStorageDownAndTheNextClearsUp(t *testing.T) {
	t.Parallel()
	prereq.Long(t)
	for name, awaitLapse := range map[string]bool{"later": true, "at once": false} {
		t.Run(name, func(t *testing.T) {
			sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
				pluginscript.New(t, env.Env)
				ctx, kill := context.WithCancel(t.Context())
				end := startDrill(ctx, t, env, "--as=drill")
				env.DrainIs(harness.Worker(1), v1alpha1.DrainDraining)
				env.Delete(&rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: "plugin-drill"}})
				kill()
				assert.Contains(t, strings.Join(end().Failures, "\n"), "the canary is not gone")
				require.Equal(t, "offline", env.BackendStatus(env.StorageNodes()[0]))
				if awaitLapse {
					awaitFit(t, env)
				}
				env.Get(&corev1.Pod{ObjectMeta: manifest.CanaryMeta(env.Cluster(), "-writer")})

				outcome := startDrill(t.Context(), t, env, "worker-2")()
				assert.True(t, outcome.Passed, outcome.Failures)
				requireNoTrace(t, env)
			})
		})
	}
}

func TestADrillStopsNothingWhileAConsumersPathsCannotBeConfirmedAnew(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		awaitFit(t, env)
		effects := env.Effects()
		env.Backend.Refuse(backend.Always, "/nics") // The check of the paths needs the nodes' addresses.
		env.Plugin("check")
		startDrill(t.Context(), t, env, "worker-1", "--timeout=1m")().requireFailure(t, 1, "path")
		assert.Zero(t, effects()["node.shutdown"])
	})
}

func TestADrillEndsWhenItsWorkerIsCordoned(t *testing.T) {
	prereq.Long(t)
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		end := startDrill(t.Context(), t, env, "worker-3", "--hold=1m")
		env.DrainIs(harness.Worker(3), v1alpha1.DrainDraining)
		assert.Contains(t, env.Plugin("volumes", "--node", "worker-3"), "ballast-drill-", "the canary must fail over")
		env.Cordon(harness.Worker(3))
		end().requireFailure(t, 1, "is cordoned")
	})
}
