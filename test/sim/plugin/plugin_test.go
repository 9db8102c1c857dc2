// Package plugin_test runs the plugin's commands against the simulation.
package plugin_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"

	"github.com/ballast-storage/ballast/internal/cli"
	"github.com/ballast-storage/ballast/test/pluginscript"
	"github.com/ballast-storage/ballast/test/sim"
)

// kubeconfig only has to load. The simulation's transport takes the requests.
const kubeconfig = `{apiVersion: v1, kind: Config, current-context: sim, contexts: [{name: sim, context: {cluster: sim}}],
  clusters: [{name: sim, cluster: {server: "http://kubernetes.invalid"}}]}`

// plugin runs `kubectl ballast` in this process.
type plugin struct {
	env *sim.Env
	dir string
}

func newPlugin(t *testing.T, env *sim.Env) plugin {
	p := plugin{env: env, dir: t.TempDir()}
	require.NoError(t, os.WriteFile(filepath.Join(p.dir, "kubeconfig"), []byte(kubeconfig), 0o600))
	return p
}

func (p plugin) run(ctx context.Context, stdin string, args ...string) pluginscript.Result {
	flags := genericclioptions.NewConfigFlags(true)
	flags.KubeConfig, flags.CacheDir = new(filepath.Join(p.dir, "kubeconfig")), &p.dir
	flags.WrapConfigFn = func(config *rest.Config) *rest.Config {
		config.Transport, config.ContentConfig = p.env.Config.Transport, p.env.Config.ContentConfig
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
