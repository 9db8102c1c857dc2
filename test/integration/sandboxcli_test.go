package integration_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
)

func TestSandboxCommandUpServesUntilDown(t *testing.T) {
	t.Parallel()
	prereq.Long(t)
	s := harness.NewSandboxCLI(t)
	s.Run("up", "--example", "--volumes", "2", "--timing", "shutdown=1s,restart=2s,sync=1s,migration=1s")
	s.Refuses("already up", "up")

	assert.Equal(t, "Bound Bound", s.Script(`kubectl -n simplyblock get pvc data-0 data-1 -o 'jsonpath={.items[*].status.phase}'`))
	assert.Regexp(t, `^http://127.0.0.1:\d+ \w+ nbd://127.0.0.1:\d+\n$`,
		s.Script(`echo $SIMPLYBLOCK_WEBAPI_BASE_URL $SIMPLYBLOCK_TOKEN $BALLAST_NBD`))

	s.Run("load", "data-0", "--iops", "1000")
	s.Refuses("not found", "load", "default/data-0", "--iops", "1000")
	s.Refuses("--iops", "load", "data-0")

	running := len(s.Processes())
	s.Run("fault", "kill-operator")
	s.Run("fault", "stop-operator")
	assert.Len(t, s.Processes(), running-1)
	s.Run("fault", "start-operator")
	assert.Len(t, s.Processes(), running)

	s.Refuses(`no worker "worker-9"`, "fault", "kill-worker", "worker-9")
	s.Refuses("no completed backup", "fault", "corrupt-backup", "unknown")
	s.Refuses("not a duration", "fault", "slow", "very")
	s.Run("fault", "kill-worker", harness.Worker(1))
	var stats struct {
		Requests     map[string]int
		MaxHostsDown int
	}
	require.NoError(t, json.Unmarshal([]byte(s.Run("stats")), &stats))
	assert.Equal(t, 1, stats.MaxHostsDown)
	assert.Equal(t, 1, stats.Requests["POST /api/v2/clusters/"])

	s.Run("down")
	assert.Empty(t, s.Processes())
	assert.NoDirExists(t, s.Dir)
}

func TestSandboxCommandDownAfterTheSandboxWasKilled(t *testing.T) {
	t.Parallel()
	prereq.Long(t)
	s := harness.NewSandboxCLI(t)
	s.Run("up", "--no-operator", "--workers", "2")
	assert.Equal(t, "node/worker-1.example.com\nnode/worker-2.example.com\n",
		s.Script("kubectl get nodes,validatingwebhookconfigurations -o name"))
	s.Refuses("without the operator", "fault", "kill-operator")

	owner, err := sandbox.Owner(s.Dir)
	require.NoError(t, err)
	require.Positive(t, owner)
	require.NoError(t, syscall.Kill(owner, syscall.SIGKILL))
	harness.Eventually(t, func() error {
		if left := s.Processes(); len(left) > 0 {
			return fmt.Errorf("still running: %q", left)
		}
		return nil
	})

	notes := filepath.Join(s.Dir, "notes.txt")
	require.NoError(t, os.WriteFile(notes, nil, 0o600))
	s.Run("down")
	left, err := os.ReadDir(s.Dir)
	require.NoError(t, err)
	assert.Len(t, left, 1)
	assert.FileExists(t, notes)
}

func TestSandboxCommandMistakesGetClearErrors(t *testing.T) {
	t.Parallel()
	s := harness.NewSandboxCLI(t)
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
		s.Refuses(message, args...)
	}
	assert.Contains(t, s.Run("down"), "Nothing to stop")
	assert.NoDirExists(t, s.Dir)
}

func TestSandboxCommandAFolderWithOtherFilesIsLeftAlone(t *testing.T) {
	t.Parallel()
	s := harness.NewSandboxCLI(t)
	theirs := filepath.Join(s.Dir, "kubeconfig")
	require.NoError(t, os.Mkdir(s.Dir, 0o750))
	require.NoError(t, os.WriteFile(theirs, nil, 0o600))
	for _, command := range []string{"up", "down", "demo"} {
		s.Refuses("holds files that are not a sandbox's", command)
		assert.FileExists(t, theirs)
	}
}
