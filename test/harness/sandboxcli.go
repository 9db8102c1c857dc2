package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// SandboxCLI runs the built ballast-sandbox on one folder.
type SandboxCLI struct {
	t            *testing.T
	Program, Dir string
}

// NewSandboxCLI picks a folder that needs quoting, and whose path is too long for a socket.
func NewSandboxCLI(t *testing.T) SandboxCLI {
	t.Helper()
	Program(t, "ballast")
	dir := filepath.Join(t.TempDir(), "it's a "+strings.Repeat("long ", 25)+"name")
	s := SandboxCLI{t: t, Program: Program(t, "ballast-sandbox"), Dir: dir}
	t.Cleanup(func() { _, _ = s.try("down") })
	return s
}

func (s SandboxCLI) try(args ...string) (string, error) {
	output, err := exec.Command(s.Program, append(args, "--dir", s.Dir)...).CombinedOutput() //nolint:noctx // It also runs in a cleanup.
	return string(output), err
}

// Run requires a command to succeed, and returns its output.
func (s SandboxCLI) Run(args ...string) string {
	s.t.Helper()
	output, err := s.try(args...)
	require.NoError(s.t, err, output)
	return output
}

// Refuses requires a command to fail with the message.
func (s SandboxCLI) Refuses(message string, args ...string) {
	s.t.Helper()
	output, err := s.try(args...)
	require.Error(s.t, err, output)
	assert.Contains(s.t, output, message)
}

// Script runs a line of shell after the exports of `env`.
func (s SandboxCLI) Script(line string) string {
	s.t.Helper()
	exports := s.Run("env") + "export KUBECACHEDIR=" + s.t.TempDir() + "\n"
	output, err := exec.CommandContext(s.t.Context(), "sh", "-ec", exports+line).CombinedOutput()
	require.NoError(s.t, err, string(output))
	return string(output)
}

// Processes returns the command lines that name the folder.
func (s SandboxCLI) Processes() []string {
	files, err := filepath.Glob("/proc/[0-9]*/cmdline")
	require.NoError(s.t, err)
	var found []string
	for _, file := range files {
		if line, _ := os.ReadFile(file); strings.Contains(string(line), s.Dir) {
			found = append(found, string(line))
		}
	}
	return found
}
