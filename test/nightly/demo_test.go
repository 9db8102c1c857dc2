//go:build nightly

package nightly_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestDemo(t *testing.T) {
	t.Parallel()
	s := harness.NewSandboxCLI(t)
	harness.Program(t, "kubectl-ballast")
	output := s.Run("demo")
	assert.Regexp(t, `(?s)Blocked: drain worker-3.*Root cause\n  worker worker-2.example.com is cordoned.*Done: the node has been removed`,
		output)
	assert.Regexp(t, `(?s)Ballast holds worker-3.example.com: [^\n]*worker-2.*worker-2.example.com is back.*`+
		`node/worker-3.example.com drained.*worker-3.example.com is back`, output)
	assert.Regexp(t, `worker-1.example.com +removed +no volumes`, output)
	assert.Regexp(t, `Bytes verified: [1-9]\d* .*\nMismatches: +0\nI/O errors: +0\n`, output)
	assert.NoDirExists(t, ".kube", "kubectl's cache belongs in the sandbox's folder")
	assert.Empty(t, s.Processes())
	assert.NoDirExists(t, s.Dir)
}

func TestDemoCleansUpWhenInterrupted(t *testing.T) {
	t.Parallel()
	s := harness.NewSandboxCLI(t)
	demo := exec.CommandContext(t.Context(), s.Program, "demo", "--dir", s.Dir)
	require.NoError(t, demo.Start())
	harness.Eventually(t, func() error {
		_, err := os.Stat(filepath.Join(s.Dir, sandbox.OperatorLog))
		return err
	})
	require.NoError(t, demo.Process.Signal(os.Interrupt))
	require.EqualError(t, demo.Wait(), "exit status 1")
	assert.Empty(t, s.Processes())
	assert.NoDirExists(t, s.Dir)
}
