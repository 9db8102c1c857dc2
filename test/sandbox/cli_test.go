package sandbox_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

// shell runs the built ballast-sandbox on one folder.
type shell struct {
	t            *testing.T
	program, dir string
}

// newShell picks a folder that needs quoting, and whose path is too long for a socket.
func newShell(t *testing.T) shell {
	t.Parallel()
	harness.Program(t, "ballast")
	dir := filepath.Join(t.TempDir(), "it's a "+strings.Repeat("long ", 25)+"name")
	s := shell{t: t, program: harness.Program(t, "ballast-sandbox"), dir: dir}
	t.Cleanup(func() { _, _ = s.try("down") })
	return s
}

func (s shell) try(args ...string) (string, error) {
	output, err := exec.Command(s.program, append(args, "--dir", s.dir)...).CombinedOutput() //nolint:noctx // It also runs in a cleanup.
	return string(output), err
}

func (s shell) run(args ...string) string {
	s.t.Helper()
	output, err := s.try(args...)
	require.NoError(s.t, err, output)
	return output
}

func (s shell) refuses(message string, args ...string) {
	s.t.Helper()
	output, err := s.try(args...)
	require.Error(s.t, err, output)
	assert.Contains(s.t, output, message)
}

// script runs a line of shell after the exports of `env`.
func (s shell) script(line string) string {
	s.t.Helper()
	exports := s.run("env") + "export KUBECACHEDIR=" + s.t.TempDir() + "\n"
	output, err := exec.CommandContext(s.t.Context(), "sh", "-ec", exports+line).CombinedOutput()
	require.NoError(s.t, err, string(output))
	return string(output)
}

// processes returns the command lines that name the folder.
func (s shell) processes() []string {
	files, err := filepath.Glob("/proc/[0-9]*/cmdline")
	require.NoError(s.t, err)
	var found []string
	for _, file := range files {
		if line, _ := os.ReadFile(file); strings.Contains(string(line), s.dir) {
			found = append(found, string(line))
		}
	}
	return found
}

func TestUpServesUntilDown(t *testing.T) {
	s := newShell(t)
	s.run("up", "--example", "--volumes", "2", "--timing", "shutdown=1s,restart=2s,sync=1s,migration=1s")
	s.refuses("already up", "up")

	assert.Equal(t, "Bound Bound", s.script(`kubectl -n simplyblock get pvc data-0 data-1 -o 'jsonpath={.items[*].status.phase}'`))
	assert.Regexp(t, `^http://127.0.0.1:\d+ \w+ nbd://127.0.0.1:\d+\n$`, s.script(`echo $SIMPLYBLOCK_WEBAPI_BASE_URL $SIMPLYBLOCK_TOKEN $BALLAST_NBD`))

	s.run("load", "data-0", "--iops", "1000")
	s.refuses("not found", "load", "default/data-0", "--iops", "1000")
	s.refuses("--iops", "load", "data-0")

	running := len(s.processes())
	s.run("fault", "kill-operator")
	s.run("fault", "stop-operator")
	assert.Len(t, s.processes(), running-1)
	s.run("fault", "start-operator")
	assert.Len(t, s.processes(), running)

	s.refuses(`no worker "worker-9"`, "fault", "kill-worker", "worker-9")
	s.refuses("no completed backup", "fault", "corrupt-backup", "unknown")
	s.refuses("not a duration", "fault", "slow", "very")
	s.run("fault", "kill-worker", harness.Worker(1))
	var stats struct {
		Requests     map[string]int
		MaxHostsDown int
	}
	require.NoError(t, json.Unmarshal([]byte(s.run("stats")), &stats))
	assert.Equal(t, 1, stats.MaxHostsDown)
	assert.Equal(t, 1, stats.Requests["POST /api/v2/clusters/"])

	s.run("down")
	assert.Empty(t, s.processes())
	assert.NoDirExists(t, s.dir)
}

func TestDownAfterTheSandboxWasKilled(t *testing.T) {
	s := newShell(t)
	s.run("up", "--no-operator", "--workers", "2")
	assert.Equal(t, "node/worker-1.example.com\nnode/worker-2.example.com\n", s.script("kubectl get nodes,validatingwebhookconfigurations -o name"))
	s.refuses("without the operator", "fault", "kill-operator")

	owner, err := sandbox.Owner(s.dir)
	require.NoError(t, err)
	require.Positive(t, owner)
	require.NoError(t, syscall.Kill(owner, syscall.SIGKILL))
	harness.Eventually(t, func() error {
		if left := s.processes(); len(left) > 0 {
			return fmt.Errorf("still running: %q", left)
		}
		return nil
	})

	notes := filepath.Join(s.dir, "notes.txt")
	require.NoError(t, os.WriteFile(notes, nil, 0o600))
	s.run("down")
	left, err := os.ReadDir(s.dir)
	require.NoError(t, err)
	assert.Len(t, left, 1)
	assert.FileExists(t, notes)
}

func TestMistakesGetClearErrors(t *testing.T) {
	s := newShell(t)
	for message, args := range map[string][]string{
		"no sandbox is up":         {"stats"},
		`unknown fault "flood"`:    {"fault", "flood"},
		"fault kill-worker WORKER": {"fault", "kill-worker"},
		`timing "nap" is unknown`:  {"up", "--timing", "nap=1s"},
		`timing settle: "soon"`:    {"up", "--timing", "settle=soon"},
		"--workers is 0":           {"up", "--workers", "0"},
		"give 1 to 200":            {"up", "--workers", "1000"},
		"give --workers 4 or more": {"up", "--example", "--workers", "3"},
		"add --example":            {"up", "--volumes", "3"},
		"drop --no-operator":       {"up", "--example", "--no-operator"},
	} {
		s.refuses(message, args...)
	}
	assert.Contains(t, s.run("down"), "Nothing to stop")
	assert.NoDirExists(t, s.dir)
}

func TestAFolderWithOtherFilesIsLeftAlone(t *testing.T) {
	s := newShell(t)
	theirs := filepath.Join(s.dir, "kubeconfig")
	require.NoError(t, os.Mkdir(s.dir, 0o750))
	require.NoError(t, os.WriteFile(theirs, nil, 0o600))
	for _, command := range []string{"up", "down", "demo"} {
		s.refuses("holds files that are not a sandbox's", command)
		assert.FileExists(t, theirs)
	}
}

func TestDemo(t *testing.T) {
	s := newShell(t)
	harness.Program(t, "kubectl-ballast")
	output := s.run("demo")
	assert.Regexp(t, `(?s)Blocked: drain worker-3.*Root cause\n  worker worker-2.example.com is cordoned.*Done: the node has been removed`, output)
	assert.Regexp(t, `(?s)Ballast holds worker-3.example.com: [^\n]*worker-2.*worker-2.example.com is back.*node/worker-3.example.com drained.*worker-3.example.com is back`, output)
	assert.Regexp(t, `worker-1.example.com +removed +no volumes`, output)
	assert.Regexp(t, `Bytes verified: [1-9]\d* .*\nMismatches: +0\nI/O errors: +0\n`, output)
	assert.Empty(t, s.processes())
	assert.NoDirExists(t, s.dir)
}

func TestDemoCleansUpWhenInterrupted(t *testing.T) {
	s := newShell(t)
	demo := exec.CommandContext(t.Context(), s.program, "demo", "--dir", s.dir)
	require.NoError(t, demo.Start())
	harness.Eventually(t, func() error {
		_, err := os.Stat(filepath.Join(s.dir, sandbox.OperatorLog))
		return err
	})
	require.NoError(t, demo.Process.Signal(os.Interrupt))
	require.EqualError(t, demo.Wait(), "exit status 1")
	assert.Empty(t, s.processes())
	assert.NoDirExists(t, s.dir)
}
