package bench_test

import (
	"errors"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/test/harness"
)

// answer times a whole command, from kubectl's start to its exit, with a fresh read of the backend in it. It reports the slowest of five.
func (r *rig) answer(b *testing.B, exitCode int, want string, args ...string) cost {
	kubectlBallast(b, r.Env, "--help") // Builds the plugin.
	var slowest cost
	for range 5 {
		c := r.measure(b, func() float64 {
			started := time.Now()
			output, code := kubectlBallast(b, r.Env, args...)
			require.Equal(b, exitCode, code, string(output))
			require.Contains(b, string(output), want)
			return time.Since(started).Seconds()
		})
		if c.seconds > slowest.seconds {
			slowest = c
		}
	}
	slowest.report(b)
	return slowest
}

// kubectlBallast returns the plugin's output and exit code.
func kubectlBallast(t testing.TB, env *harness.Env, args ...string) ([]byte, int) {
	command := exec.CommandContext(t.Context(), filepath.Join(env.Sandbox.KubeBin, "kubectl"), append([]string{"ballast"}, args...)...)
	command.Env = env.PluginEnvironment()
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		require.Empty(t, string(exit.Stderr))
		return output, exit.ExitCode()
	}
	require.NoError(t, err)
	return output, 0
}
