package harness

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/process"
	"github.com/ballast-storage/ballast/internal/sandbox/workload"
)

// Timeout bounds each wait in a sandbox. It is generous, since only a failing test waits it out.
const Timeout = 2 * time.Minute

// logAlarm matches the lines of the operator's log that fail a test: a race, a panic, a missing right.
var logAlarm = regexp.MustCompile(`(?m)^.*(WARNING: DATA RACE|^panic: |^fatal error: |Observed a panic|is forbidden: [Uu]ser ).*$`)

// Options configure a sandbox.
type Options struct {
	// Sandbox needs neither Dir nor Ballast.
	Sandbox sandbox.Options
	// Example creates the example cluster, with Volumes PVCs, after the hooks have edited it.
	Example     bool
	Volumes     int
	EditCluster func(*v1alpha1.StorageCluster)
	EditSet     func(*v1alpha1.StorageNodeSet)
	EditPool    func(*v1alpha1.StoragePool)
}

// Start starts a sandbox that ends with the test. The test fails if the operator crashes, races,
// panics or lacks a right.
func Start(t testing.TB, options Options) *Env {
	t.Helper()
	options.Sandbox.Dir = t.TempDir()
	if options.Sandbox.Ballast == "" {
		options.Sandbox.Ballast = Program(t, "ballast")
	}
	box, err := sandbox.Start(t.Context(), options.Sandbox)
	require.NoError(t, err)
	env := NewEnv(t, &box.Testbed, box, workload.NBD, Timeout)
	env.Sandbox = box
	t.Cleanup(env.finish)
	if options.Example {
		env.CreateExample(sandbox.Example{
			Volumes: options.Volumes, EditCluster: options.EditCluster, EditSet: options.EditSet, EditPool: options.EditPool,
		})
	}
	return env
}

func (e *Env) finish() {
	e.Sandbox.Stop()
	assert.NoError(e.t, e.Sandbox.OperatorCrashes()) //nolint:testifylint // The logs below must still be printed.
	assert.Empty(e.t, logAlarm.FindAllString(e.OperatorLog(), 5), "in the operator's log")
	if e.t.Failed() {
		for name, lines := range map[string]int{sandbox.Log: 10, sandbox.OperatorLog: 15} {
			e.t.Logf("The end of %s:\n%s", name, process.Tail(filepath.Join(e.Sandbox.Dir, name), lines))
		}
	}
}

// Kubectl runs kubectl in the operator's namespace, and returns its output.
func (e *Env) Kubectl(args ...string) string {
	e.t.Helper()
	output, err := e.TryKubectl(args...)
	require.NoError(e.t, err, output)
	return output
}

// TryKubectl is Kubectl for a command that may fail.
func (e *Env) TryKubectl(args ...string) (string, error) {
	return e.kubectlWithin(Timeout, args)
}

func (e *Env) kubectlWithin(limit time.Duration, args []string) (string, error) {
	ctx, cancel := context.WithTimeout(e.t.Context(), limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(e.Sandbox.KubeBin, "kubectl"),
		append([]string{"--namespace", sandbox.Namespace}, args...)...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+e.Sandbox.Kubeconfig, "KUBECACHEDIR="+filepath.Join(e.Sandbox.Dir, "kubectl-cache"))
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// PluginEnvironment builds the plugin, and returns the variables with which kubectl finds it and the sandbox.
func (e *Env) PluginEnvironment() []string {
	e.t.Helper()
	plugins := filepath.Dir(Program(e.t, "kubectl-ballast"))
	return []string{
		"PATH=" + e.Sandbox.KubeBin + string(os.PathListSeparator) + plugins,
		"KUBECONFIG=" + e.Sandbox.Kubeconfig, "KUBECACHEDIR=" + e.Sandbox.KubectlCache(), "GORACE=atexit_sleep_ms=0",
	}
}

// Plugin runs `kubectl ballast` against the sandbox, requires it to succeed, and returns all that it printed.
func (e *Env) Plugin(args ...string) string {
	e.t.Helper()
	command := exec.CommandContext(e.t.Context(), Program(e.t, "kubectl-ballast"), args...)
	command.Env = e.PluginEnvironment()
	output, err := command.CombinedOutput()
	require.NoError(e.t, err, "%s", output)
	return string(output)
}
