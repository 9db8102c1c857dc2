package sim

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"

	"github.com/ballast-storage/ballast/internal/cli"
	"github.com/ballast-storage/ballast/test/pluginscript"
)

const kubeconfig = `{apiVersion: v1, kind: Config, current-context: sim, contexts: [{name: sim, context: {cluster: sim}}],
  clusters: [{name: sim, cluster: {server: "http://kubernetes.invalid"}}]}`

// RunPlugin runs `kubectl ballast` in the test's process, as an administrator.
func (e *Env) RunPlugin(ctx context.Context, stdin string, args ...string) pluginscript.Result {
	flags := genericclioptions.NewConfigFlags(true)
	flags.KubeConfig, flags.CacheDir = new(filepath.Join(e.pluginDir, "kubeconfig")), &e.pluginDir
	flags.WrapConfigFn = func(config *rest.Config) *rest.Config {
		config.Transport, config.ContentConfig = e.Config.Transport, e.Config.ContentConfig
		return config
	}
	var stdout, stderr strings.Builder
	command := cli.CommandWith(flags)
	command.SetIn(strings.NewReader(stdin))
	command.SetOut(&stdout)
	command.SetErr(&stderr)
	code := cli.Run(ctx, command, append([]string{"kubectl-ballast"}, args...))
	return pluginscript.Result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: code}
}

// Plugin is RunPlugin for a command that must succeed. It returns the standard output.
func (e *Env) Plugin(args ...string) string {
	e.t.Helper()
	result := e.RunPlugin(e.t.Context(), "", args...)
	require.Zero(e.t, result.ExitCode, "%s%s", result.Stdout, result.Stderr)
	return result.Stdout
}

// PluginFails is RunPlugin for a command that must fail. It returns all that it printed.
func (e *Env) PluginFails(args ...string) string {
	e.t.Helper()
	result := e.RunPlugin(e.t.Context(), "", args...)
	require.NotZero(e.t, result.ExitCode, "%s%s", result.Stdout, result.Stderr)
	return result.Stdout + result.Stderr
}
