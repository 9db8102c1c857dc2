//go:build e2e

// Package drill_test runs check and drill as a user does: the built programs, on `ballast-sandbox up --example`.
package drill_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestADrillPassesOnTheExampleAndFailsInAnOutage(t *testing.T) {
	harness.Program(t, "kubectl-ballast")
	box := harness.NewSandboxCLI(t)
	box.Run("up", "--example")
	assert.Contains(t, box.Script("kubectl ballast check"), "is fit for maintenance")

	// The API server warns of each pod that the restricted level would refuse. Enforcing it would refuse the storage pods too.
	box.Script("kubectl label namespace simplyblock pod-security.kubernetes.io/warn=restricted --overwrite")
	log := t.TempDir() + "/log"
	var report struct {
		Passed                        bool
		Workers                       []struct{ WritesWhileDown int }
		WrittenChecksum, ReadChecksum string
	}
	output := box.Script("kubectl ballast drill --yes -o json 2>" + log + " || { cat " + log + "; exit 1; }")
	require.NoError(t, json.Unmarshal([]byte(output), &report), output)
	assert.True(t, report.Passed)
	require.Len(t, report.Workers, 4)
	for _, worker := range report.Workers {
		assert.Positive(t, worker.WritesWhileDown)
	}
	assert.Len(t, report.ReadChecksum, 64)
	assert.Equal(t, report.WrittenChecksum, report.ReadChecksum)
	assert.NotContains(t, box.Script("cat "+log), "PodSecurity")
	assert.NotContains(t, box.Script("kubectl get pods,pvc,pv -A"), "ballast-drill")
	var stats struct{ MaxHostsDown, IOErrors int }
	require.NoError(t, json.Unmarshal([]byte(box.Run("stats")), &stats))
	assert.Equal(t, 1, stats.MaxHostsDown)
	assert.Zero(t, stats.IOErrors)

	// While the drill has one worker's storage down, another that does not run the canary loses its power.
	output = box.Script(`
		kubectl ballast drill worker-1 --yes --hold 1m --timeout 30s & drill=$!
		kubectl -n simplyblock wait storagecluster simplyblock-cluster --for 'jsonpath={.status.drains[0].phase}=draining' --timeout 2m
		victim=worker-2.example.com
		if kubectl -n simplyblock get pods -l ballast.simplyblock.io/drill -o wide | grep -q $victim; then victim=worker-3.example.com; fi
		` + box.Program + ` fault kill-worker $victim --dir "` + box.Dir + `"
		wait $drill || echo "exit code $?"`)
	assert.Contains(t, output, "the canary met an I/O error")
	assert.Contains(t, output, "exit code 1")
	assert.NotContains(t, box.Script("kubectl get nodes -o yaml"), "ballast.simplyblock.io/release")
}
