package bench_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

const (
	largeNodes   = 100
	largeVolumes = 5000
)

// BenchmarkAnswers times whole commands, from kubectl's start to its exit, with a fresh read of
// the backend in each. The volumes have no PVCs, which neither status nor plan upgrade reads.
func BenchmarkAnswers(b *testing.B) {
	env := harness.Start(b, harness.Options{Sandbox: sandbox.Options{Workers: largeNodes + 1, Timing: "idle=30s,monitor=1s,health=1s"}})
	ctx, cancel := context.WithTimeout(b.Context(), 10*time.Minute)
	defer cancel()
	volumes, err := env.Sandbox.CreateExample(ctx, sandbox.Example{
		Volumes:     1,
		EditCluster: func(cluster *v1alpha1.StorageCluster) { cluster.Spec.MaxConcurrentWorkerRestarts = new(int32(10)) },
		EditSet:     func(set *v1alpha1.StorageNodeSet) { set.Spec.MaxParallelNodeAdds = new(int32(largeNodes)) },
	})
	require.NoError(b, err)
	nodes := env.StorageNodes()
	for i := len(volumes); i < largeVolumes; i++ {
		env.REST(http.MethodPost, "/clusters/"+volumes[0].ClusterID+"/storage-pools/"+volumes[0].Pool+"/volumes/",
			map[string]string{"name": fmt.Sprint("volume-", i), "size": "1G", "host_id": nodes[i%len(nodes)].Status.UUID}, nil)
	}
	env.WaitIdle()
	env.BudgetsAre(largeNodes)

	measure := func(name string, exitCode int, want string, args ...string) {
		kubectlBallast(b, env, "--help") // Builds the plugin.
		b.Run(name, func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				started := time.Now()
				output, code := kubectlBallast(b, env, args...)
				times = append(times, time.Since(started))
				require.Equal(b, exitCode, code, string(output))
				require.Contains(b, string(output), want)
			}
			b.ReportMetric(slices.Max(times).Seconds(), "s-slowest")
			require.Less(b, b.Elapsed()/time.Duration(len(times)), time.Second, "the mean of %v", times)
		})
	}
	measure("status", 0, "100 nodes, 5000 volumes)\nIt can lose 1 more host.", "status")
	measure("plan upgrade", 0, "100  worker-100.example.com", "plan", "upgrade")
	env.Run(harness.Op("shutdown", v1alpha1.ActionShutdown, nodes[0]))
	measure("plan upgrade, blocked", 2, "2 hosts would be out at once", "plan", "upgrade")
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
