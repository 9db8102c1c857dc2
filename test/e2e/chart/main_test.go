//go:build e2e

// Package chart_test installs the chart with Helm, on a sandbox that has real kubelets.
package chart_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/ballast-storage/ballast/internal/sandbox/kubebin"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
)

const (
	// distEnv names the folder with the image and the chart. It is set only inside the namespaces.
	distEnv = "BALLAST_E2E_DIST"
	version = "v0.0.2-e2e"
)

// TestMain builds the packages, then runs the tests again in network, mount and PID namespaces of
// their own. So no packet can leave, and every process and mount ends with the tests.
func TestMain(m *testing.M) {
	if os.Getenv(distEnv) != "" {
		harness.Main(m)
		return
	}
	if err := runIsolated(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runIsolated() (err error) {
	if os.Geteuid() != 0 {
		return errors.New(`a kubelet needs root: run sudo env "PATH=$PATH" make e2e`)
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	if _, err := kubebin.Find(ctx, os.Stderr); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "ballast-e2e-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	build := exec.CommandContext(ctx, "make", "-C", prereq.Root(), "image", "dist", "VERSION="+version, "DIST="+scratch, "PLATFORMS=")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build the packages: %w\n%s", err, output)
	}

	before := containerCgroups()
	defer func() {
		for _, cgroup := range containerCgroups() {
			if !slices.Contains(before, cgroup) {
				err = errors.Join(err, os.Remove(cgroup))
			}
		}
	}()
	// The shell stays as process 1, and reaps the containers' orphans.
	isolate := []string{"--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", `"$@"; exit`, "sh"}
	tests := exec.CommandContext(ctx, "unshare", append(isolate, os.Args...)...)
	tests.Env = append(os.Environ(), distEnv+"="+scratch, "TMPDIR="+scratch)
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	return tests.Run()
}

// containerCgroups lists containerd's cgroups, children first. No namespace takes them away.
func containerCgroups() (all []string) {
	for _, pattern := range []string{"k8s.io/*", "*/k8s.io/*", "k8s.io", "*/k8s.io"} {
		matches, _ := filepath.Glob(filepath.Join("/sys/fs/cgroup", pattern)) // The patterns are valid.
		for _, match := range matches {
			if path, err := filepath.EvalSymlinks(match); err == nil && isDir(path) && !slices.Contains(all, path) {
				all = append(all, path)
			}
		}
	}
	return all
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
