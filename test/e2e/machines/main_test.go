//go:build e2e

// Package machines_test has the real controllers of Cluster API and Karpenter replace every storage machine, while a workload writes.
// The sandbox's workers are their kubelets.
package machines_test

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/process"
	"github.com/ballast-storage/ballast/test/harness"
)

const storageWorkers = 3

func TestMain(m *testing.M) { harness.Main(m) }

// platform is a sandbox whose only own worker runs the consumers.
type platform struct {
	*harness.Env

	t *testing.T
}

func start(t *testing.T) platform {
	t.Parallel()
	env := harness.Start(t, harness.Options{Sandbox: sandbox.Options{Workers: 1}})
	env.Timeout = 10 * time.Minute
	return platform{env, t}
}

// run installs a program's CRDs, and starts it with the administrator's rights.
func (p platform) run(name string, args ...string) {
	path, err := exec.LookPath(name)
	require.NoError(p.t, err, "make e2e builds it")
	p.Kubectl("create", "-f", path+"-crds")
	p.Kubectl("wait", "--for=condition=Established", "crd", "--all")
	log := filepath.Join(p.t.TempDir(), name+".log")
	child, err := process.Start(process.Spec{Path: path, Args: args, Env: []string{"KUBECONFIG=" + p.Sandbox.Kubeconfig}, Log: log})
	require.NoError(p.t, err)
	p.t.Cleanup(func() {
		child.Stop(0)
		if p.t.Failed() {
			p.t.Logf("The log of %s ends:\n%s", name, process.Tail(log, 30))
		}
	})
}

// every repeats a provider's work until the test ends. An error is tried again, as a controller would.
func (p platform) every(work func(context.Context) error) {
	var running sync.WaitGroup
	p.t.Cleanup(running.Wait)
	running.Go(func() {
		wait.UntilWithContext(p.t.Context(), func(ctx context.Context) {
			if err := work(ctx); err != nil && ctx.Err() == nil && !apierrors.IsConflict(err) {
				p.t.Log("The provider tries again:", err)
			}
		}, 250*time.Millisecond)
	})
}

// machines returns the names of the provider's Nodes.
func (p platform) machines() []string {
	var nodes corev1.NodeList
	require.NoError(p.t, p.Client.List(p.t.Context(), &nodes, client.HasLabels{harness.SpareLabel}))
	var names []string
	for _, node := range nodes.Items {
		names = append(names, node.Name)
	}
	return names
}

// buildStorage makes a cluster on the provider's first machines, with a volume on each node.
func (p platform) buildStorage() (first []string) {
	p.Eventually(func() error {
		if first = p.machines(); len(first) != storageWorkers ||
			slices.ContainsFunc(first, func(name string) bool { return !p.Testbed.Workers.Alive(name) }) {
			return fmt.Errorf("the provider has made %v", first)
		}
		return nil
	})
	p.CreateExample(sandbox.Example{EditSet: func(set *v1alpha1.StorageNodeSet) {
		harness.Replace(set)
		set.Spec.WorkerNodes = first
	}})
	for i, node := range p.StorageNodes() {
		options := harness.VolumeOptions{StorageNode: node.Status.UUID, Worker: harness.Worker(1)}
		p.Volumes = append(p.Volumes, p.AddVolume(fmt.Sprint("data-", i), options))
	}
	p.WaitForPaths()
	p.BudgetsAre(storageWorkers)
	return first
}

// requireReplaced runs a workload while trigger has the platform replace the machines, and judges the outcome.
func (p platform) requireReplaced(old []string, trigger func()) {
	nodes, workload := slices.Collect(maps.Keys(p.Backend.Truth().Nodes)), p.StartWorkload()
	trigger()
	p.Eventually(func() error {
		now := p.machines()
		if len(now) != storageWorkers || slices.ContainsFunc(old, func(name string) bool { return slices.Contains(now, name) }) {
			return fmt.Errorf("the machines are %v, and were %v; the replacements are %+v", now, old, p.Cluster().Status.Replacements)
		}
		return nil
	})
	p.WaitWhole()
	report, stats := workload.Verify(), p.Backend.Stats()
	p.t.Logf("%d bytes were written and verified", report.BytesVerified)
	require.ElementsMatch(p.t, nodes, slices.Collect(maps.Keys(p.Backend.Truth().Nodes)), "the nodes keep their UUIDs")
	require.Equal(p.t, 1, stats.MaxHostsDown)
	require.Zero(p.t, stats.IOErrors+stats.VolumesLost)
}
