// Package manual_test runs the manifests and kubectl commands that documents print: Ballast's own
// manual, and the published pages that it promises to honour.
package manual_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
)

func TestMain(m *testing.M) { harness.Main(m) }

// snippet is a kubectl command, a manifest, or a part of one.
type snippet struct {
	page, text string
	used       bool
}

func (s *snippet) command() bool { return strings.HasPrefix(s.text, "kubectl ") }

func readSnippets(t *testing.T, path string) (snippets []*snippet) {
	t.Helper()
	// A transcript's commands are run too, without their prompt.
	lines := strings.Split(strings.ReplaceAll(readPage(t, path), "\n$ kubectl ", "\nkubectl "), "\n")
	for i := 0; i < len(lines); i++ {
		first, start := strings.TrimSpace(lines[i]), i
		var goesOn func() bool
		switch {
		case strings.HasPrefix(first, "kubectl ") && strings.HasSuffix(first, "<<EOF"):
			goesOn = func() bool { return lines[i] != "EOF" }
		case strings.HasPrefix(first, "kubectl "):
			goesOn = func() bool { return strings.HasSuffix(lines[i], `\`) }
		case beginsYAML(first):
			goesOn = func() bool { return !endsYAML.MatchString(lines[i+1]) }
		default:
			continue
		}
		for i+1 < len(lines) && goesOn() {
			i++
		}
		text := strings.TrimSpace(strings.Join(lines[start:i+1], "\n"))
		snippets = append(snippets, &snippet{page: filepath.Base(path), text: strings.TrimSuffix(text, " &&")})
	}
	return snippets
}

// endsYAML matches a blank line, a fence and a bullet.
var endsYAML = regexp.MustCompile("^\\s*($|```|•)")

func beginsYAML(line string) bool {
	key, _, found := strings.Cut(line, ":")
	return found && slices.Contains([]string{"apiVersion", "kind", "spec", "nodeConfigs", "nodeManagerFeatures"}, key)
}

// shell runs commands as a user does: in the checkout, with a kubectl that talks to the sandbox.
type shell struct {
	env *harness.Env
	// tools come first on the PATH.
	tools string
}

func (s shell) command(ctx context.Context, script string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "bash", "-e", "-o", "pipefail", "-c", script)
	cmd.Dir = prereq.Root()
	cmd.Env = append(os.Environ(), "KUBECONFIG="+s.env.Sandbox.Kubeconfig, "KUBECACHEDIR="+s.env.Sandbox.KubectlCache(),
		"PATH="+strings.Join([]string{s.tools, s.env.Sandbox.KubeBin, os.Getenv("PATH")}, string(os.PathListSeparator)))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// run repeats a command until it succeeds and prints every wanted text. With none wanted, it runs once.
func (s shell) run(t *testing.T, script string, wants ...string) {
	t.Helper()
	words := strings.Fields(script)
	if slices.Contains(words, "-w") || slices.Contains(words, "--watch") {
		s.watch(t, script, wants)
		return
	}
	try := func() error {
		ctx, cancel := context.WithTimeout(t.Context(), harness.Timeout)
		defer cancel()
		if output, err := s.command(ctx, script).CombinedOutput(); err != nil || !harness.ContainsAll(string(output), wants...) {
			return fmt.Errorf("%s\nshould print %q, but printed:\n%s%v", script, wants, output, err) //nolint:errorlint // It may be nil.
		}
		return nil
	}
	if len(wants) == 0 {
		require.NoError(t, try())
	} else {
		harness.Eventually(t, try)
	}
}

func (s shell) watch(t *testing.T, script string, wants []string) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	cmd, output := s.command(ctx, script), &transcript{}
	cmd.Stdout, cmd.Stderr = output, output
	require.NoError(t, cmd.Start())
	defer func() {
		stop()
		_ = cmd.Wait() // A watch ends only by being killed.
	}()
	harness.Eventually(t, func() error {
		if text := output.String(); text == "" || !harness.ContainsAll(text, wants...) || strings.HasPrefix(strings.ToLower(text), "error") {
			return fmt.Errorf("%s\nshould print %q, but printed:\n%s", script, wants, text)
		}
		return nil
	})
}

type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// asCommand returns what a user types to apply a manifest, or to merge a part into the example.
func asCommand(yaml, flags string) string {
	const body = " <<'YAML'\n%s\nYAML"
	if strings.HasPrefix(yaml, "apiVersion:") {
		return fmt.Sprintf("kubectl apply -n simplyblock %s -f -"+body, flags, yaml)
	}
	target := "storagecluster simplyblock-cluster"
	if strings.HasPrefix(yaml, "nodeConfigs:") {
		target = "storagenodeset simplyblock-node"
	}
	if strings.HasPrefix(yaml, "node") {
		yaml = "spec:\n  " + strings.ReplaceAll(yaml, "\n", "\n  ")
	}
	const patch = "kubectl patch -n simplyblock %s --type merge --warnings-as-errors %s --patch-file /dev/stdin"
	return fmt.Sprintf(patch+body, target, flags, yaml)
}
