//go:build e2e

// Package packages_test uses Ballast as someone does who has no checkout.
package packages_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/test/prereq"
)

func run(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	// A cleanup runs after the test's context has ended.
	cmd := exec.CommandContext(context.WithoutCancel(t.Context()), program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s %v:\n%s", program, args, output)
	return string(output)
}

// checkout copies what a clone would hold if the present changes were committed.
func checkout(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	run(t, prereq.Root(), nil, "bash", "-o", "pipefail", "-c",
		`git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -x -C "$0"`, dir)
	return dir
}

func TestArchive(t *testing.T) {
	const version = "v0.0.7-e2e"
	source, dist, unpacked := checkout(t), t.TempDir(), t.TempDir()
	run(t, source, nil, "make", "dist", "VERSION="+version, "DIST="+dist, "IMAGE=example.com/ballast", "PLATFORMS=linux/"+runtime.GOARCH)
	require.NoError(t, os.RemoveAll(source))

	name := fmt.Sprintf("ballast_%s_linux_%s", version, runtime.GOARCH)
	checked := run(t, dist, nil, "sha256sum", "--check", "checksums.txt")
	for _, file := range []string{name + ".tar.gz", "ballast-0.0.7-e2e.tgz", "install.yaml", "uninstall-job.yaml", "uninstall.yaml"} {
		assert.Contains(t, checked, file+": OK")
	}
	manifests, err := os.ReadFile(filepath.Join(dist, "install.yaml"))
	require.NoError(t, err)
	assert.Contains(t, string(manifests), `image: "example.com/ballast:`+version+`"`)

	run(t, unpacked, nil, "tar", "-xzf", filepath.Join(dist, name+".tar.gz"))
	removeANode(t, filepath.Join(unpacked, name), version)
}

func TestGoInstall(t *testing.T) {
	source, bin := checkout(t), t.TempDir()
	run(t, source, []string{"GOBIN=" + bin}, "go", "install", "./cmd/...")
	require.NoError(t, os.RemoveAll(source))
	removeANode(t, bin, "devel")
}

func removeANode(t *testing.T, bin, version string) {
	t.Helper()
	empty := t.TempDir()
	shell := func(script string) string {
		return run(t, empty, []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "KUBECONFIG=none", "KUBECACHEDIR=" + empty}, "bash", "-ec", script)
	}
	for _, program := range []string{"ballast", "ballast-sandbox", "kubectl-ballast"} {
		assert.True(t, strings.HasSuffix(shell(program+" --version"), " version "+version+"\n"), program)
	}
	shell("ballast-sandbox up --example")
	t.Cleanup(func() { shell("ballast-sandbox down") })
	const inSandbox = `eval "$(ballast-sandbox env)"; `
	shell(inSandbox + "kubectl ballast node remove worker-1.example.com -n simplyblock --yes --timeout 3m")
	assert.Equal(t, "remove Succeeded",
		shell(inSandbox+"kubectl -n simplyblock get storagenodeops -o jsonpath='{.items[*].spec.action} {.items[*].status.phase}'"))

	var stats struct{ Effects map[string]int }
	require.NoError(t, json.Unmarshal([]byte(shell("ballast-sandbox stats")), &stats))
	assert.Equal(t, 1, stats.Effects["node.remove"], stats.Effects)
}
