//go:build e2e

// Package badday_test does, with the real kubectl on real Kubernetes, what goes wrong on a bad day. The simulation
// covers the same in depth. This shows that admission, garbage collection and kubectl play along.
package badday_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

var one, two, three = harness.Worker(1), harness.Worker(2), harness.Worker(3)

func TestMain(m *testing.M) { harness.Main(m) }

// start gives a test a cluster of its own, without volumes.
func start(t *testing.T, options sandbox.Options) *harness.Env {
	t.Parallel()
	env := harness.Start(t, harness.Options{Example: true, Sandbox: options})
	env.BudgetsAre(4)
	env.WaitIdle()
	return env
}

// onEachNode adds a volume on each storage node, used from the spare worker.
func onEachNode(env *harness.Env) []harness.Volume {
	for i, node := range env.StorageNodes() {
		options := harness.VolumeOptions{StorageNode: node.Status.UUID, Worker: harness.Worker(5)}
		env.Volumes = append(env.Volumes, env.AddVolume(fmt.Sprint("data-", i), options))
	}
	env.WaitForPaths()
	return env.Volumes
}

// refused requires kubectl to fail with the text.
func refused(t *testing.T, env *harness.Env, text string, args ...string) {
	t.Helper()
	output, err := env.TryKubectl(args...)
	require.Error(t, err, output)
	require.Contains(t, output, text)
}

// ballast runs the plugin through kubectl.
func ballast(t *testing.T, env *harness.Env, args ...string) (string, error) {
	command := exec.CommandContext(t.Context(), filepath.Join(env.Sandbox.KubeBin, "kubectl"), append([]string{"ballast"}, args...)...)
	command.Env = env.PluginEnvironment()
	output, err := command.CombinedOutput()
	return string(output), err
}
