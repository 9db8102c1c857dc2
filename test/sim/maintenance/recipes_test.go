package maintenance_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
	"github.com/ballast-storage/ballast/test/sim"
)

// A recipe makes the API calls by which a tool, set up as docs/recipes.md says, clears a worker for its reboot.
// Each tool goes on to the next worker as soon as it has uncordoned this one.
type recipe func(t *testing.T, env *sim.Env, worker string)

// tryDrain reports whether a drain has ended well within its timeout.
func tryDrain(t *testing.T, env *sim.Env, worker string, command kubectlDrain) bool {
	command.client = env.Client
	_, err := command.run(t.Context(), worker)
	return err == nil
}

var medik8sTaint = corev1.Taint{Key: "medik8s.io/drain", Effect: corev1.TaintEffectNoSchedule}

var recipes = map[string]recipe{
	"kured, and system-upgrade-controller with drain": func(t *testing.T, env *sim.Env, worker string) { drain(t, env, worker) },

	"talosctl upgrade": func(t *testing.T, env *sim.Env, worker string) {
		require.True(t, tryDrain(t, env, worker, kubectlDrain{timeout: time.Hour}))
	},
	"Talos's drain on the node": func(t *testing.T, env *sim.Env, worker string) {
		// This is what `kubectl ballast maintenance start` does.
		env.Release(worker, true)
		env.DrainIs(worker, v1alpha1.DrainDraining)
		tryDrain(t, env, worker, kubectlDrain{timeout: 5 * time.Minute, skipOwnerless: true}) // It reboots either way.
	},

	"OpenShift's machine config operator": func(t *testing.T, env *sim.Env, worker string) {
		for began := time.Now(); !tryDrain(t, env, worker, kubectlDrain{timeout: 90 * time.Second}); env.Pass(time.Minute) {
			require.Less(t, time.Since(began), time.Hour, "the pool is degraded")
			if time.Since(began) > 10*time.Minute {
				env.Pass(4 * time.Minute)
			}
		}
	},

	"Kubespray": func(t *testing.T, env *sim.Env, worker string) {
		for run := 0; ; run++ {
			require.Less(t, run, 10, "the playbook has failed too often")
			if tryDrain(t, env, worker, kubectlDrain{timeout: 3 * time.Minute}) ||
				tryDrain(t, env, worker, kubectlDrain{timeout: 3 * time.Minute, disableEviction: true}) {
				return
			}
		}
	},

	"medik8s NodeMaintenance": func(t *testing.T, env *sim.Env, worker string) {
		setTaint(t, env, worker, medik8sTaint, true)
		for began := time.Now(); !tryDrain(t, env, worker, kubectlDrain{timeout: 30 * time.Second}); {
			require.Less(t, time.Since(began), time.Hour)
		}
	},
}

func TestRecipesRebootWorkersInTurnWithoutAnOutage(t *testing.T) {
	t.Parallel()
	for name, clearWorker := range recipes {
		t.Run(name, func(t *testing.T) {
			prereq.Long(t)
			options := sim.WithVolumes(0)
			// The second worker is held for longer than any of these tools waits in one try.
			options.Timing = func(timing *backend.Timing) { timing.Sync = 11 * time.Minute }
			sim.Run(t, options, func(t *testing.T, env *sim.Env) {
				workload, effects := env.StartWorkload(env.AddVolume("data", harness.VolumeOptions{Worker: harness.Worker(5)})), env.Effects()
				for _, node := range env.StorageNodes()[:2] {
					worker := node.Spec.WorkerNode
					clearWorker(t, env, worker)
					require.False(t, env.Backend.Truth().Nodes[node.Status.UUID].Serving, "its storage must be stopped before the reboot")
					env.KillWorker(worker)
					env.Pass(time.Minute)
					env.ReviveWorker(worker)
					setTaint(t, env, worker, medik8sTaint, false)
					env.Uncordon(worker)
					env.Release(worker, false)
				}
				env.DrainIs(harness.Worker(2), v1alpha1.DrainRestartCalled, "back in sync")
				workload.Verify()
				assert.Equal(t, 1, env.Backend.Stats().MaxHostsDown)
				assert.Equal(t, 2, effects()["node.shutdown"])
			})
		})
	}
}

func TestAWorkerThatAHealthCheckHasFencedHoldsTheNextDrain(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, _ []v1alpha1.StorageNode) {
		fenced := harness.Worker(3)
		env.KillWorker(fenced)
		outOfService := corev1.Taint{Key: corev1.TaintNodeOutOfService, Value: "nodeshutdown", Effect: corev1.TaintEffectNoExecute}
		setTaint(t, env, fenced, outOfService, true)
		assert.Contains(t, drainInVain(t, env, one), "worker-3")
		env.ReviveWorker(fenced)
		setTaint(t, env, fenced, outOfService, false)
		drain(t, env, one)
	})
}
