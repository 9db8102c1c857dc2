package scenario_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

func twoParities(cluster *v1alpha1.StorageCluster) {
	cluster.Spec.Stripe = &v1alpha1.Stripe{DataChunks: new(int32(2)), ParityChunks: new(int32(2))}
}

// layout is a cluster to run maintenance on.
type layout struct {
	name    string
	workers int
	// hostsDown is the most that parity covers: with failure domains, one whole domain.
	hostsDown int
	cluster   func(*v1alpha1.StorageCluster)
	set       func(*v1alpha1.StorageNodeSet)
}

var layouts = []layout{
	{name: "1+1", workers: 5, hostsDown: 1, cluster: func(*v1alpha1.StorageCluster) {}},
	{name: "2+2", workers: 6, hostsDown: 2, cluster: twoParities},
	{
		name: "failure domains and two nodes a worker", workers: 4, hostsDown: 2,
		cluster: func(cluster *v1alpha1.StorageCluster) { cluster.Spec.EnableFailureDomains = new(true) },
		set: func(set *v1alpha1.StorageNodeSet) {
			set.Spec.SocketsToUse, set.Spec.NodeFailureDomains = []string{"0", "1"}, map[string]int32{}
			for i, worker := range set.Spec.WorkerNodes {
				set.Spec.NodeFailureDomains[worker] = int32(i % 2)
			}
		},
	},
}

// start lets as many workers go at once as the budget will.
func (l layout) start(t *testing.T, guard *string) *harness.Env {
	t.Helper()
	env := harness.Start(t, harness.Options{
		Example: true, Sandbox: sandbox.Options{Workers: l.workers + 1}, EditSet: l.set,
		EditCluster: func(cluster *v1alpha1.StorageCluster) {
			l.cluster(cluster)
			cluster.Spec.MaxConcurrentWorkerRestarts = new(int32(l.workers))
			cluster.Spec.NodeManagerFeatures = &v1alpha1.NodeManagerFeatures{NodeGuard: guard}
		},
	})
	// Half of the consumers sit on the spare worker, and must keep their paths throughout.
	for i, node := range env.StorageNodes() {
		worker := harness.Worker(l.workers + 1)
		if i%2 == 1 {
			worker = node.Spec.WorkerNode
		}
		env.Volumes = append(env.Volumes, env.AddVolume(fmt.Sprint("data-", i), harness.VolumeOptions{StorageNode: node.Status.UUID, Worker: worker}))
	}
	env.WaitIdle()
	env.BudgetsAre(l.workers)
	return env
}

// upgrade does to a worker what a platform does. It returns once the worker is uncordoned.
func upgrade(t *testing.T, env *harness.Env, worker string, drained chan<- struct{}) error {
	if output, err := env.DrainPatiently(worker); err != nil {
		return fmt.Errorf("draining %s: %w\n%s", worker, err, output)
	}
	drained <- struct{}{}
	if err := env.Sandbox.Workers.Kill(t.Context(), worker); err != nil {
		return err
	}
	if err := env.Sandbox.Workers.Revive(t.Context(), worker); err != nil {
		return err
	}
	_, err := env.TryKubectl("uncordon", worker)
	return err
}

func TestH02EveryWorkerIsUpgradedAtOnce(t *testing.T) {
	t.Parallel()
	for _, l := range layouts {
		for name, guard := range map[string]*string{"Node Guard off": nil, "Node Guard on": new("")} {
			t.Run(l.name+", "+name, func(t *testing.T) {
				t.Parallel()
				env := l.start(t, guard)
				env.Eventually(func() error {
					var guards corev1.PodList
					require.NoError(t, env.Client.List(t.Context(), &guards, client.MatchingLabels{"role": "ballast-node-manager"}, client.MatchingFields{"status.phase": "Running"}))
					if guard != nil && len(guards.Items) != l.workers {
						return fmt.Errorf("%d guards run", len(guards.Items))
					}
					return nil
				})
				nodes, workload, effects := env.StorageNodes(), env.StartWorkload(), env.Effects()

				var upgrades errgroup.Group
				drained := make(chan struct{}, l.workers)
				for i := range l.workers {
					upgrades.Go(func() error { return upgrade(t, env, harness.Worker(i+1), drained) })
				}
				restart := harness.Op("restart", v1alpha1.ActionRestart, nodes[1])
				move := harness.Migration("move", env.Volumes[0], nodes[2].Status.UUID)
				env.Create(restart, move)
				env.Eventually(func() error {
					if len(drained) < 2 {
						return fmt.Errorf("%d workers are drained: %+v", len(drained), env.Cluster().Status.Drains)
					}
					return nil
				})
				require.NoError(t, env.Sandbox.KillOperator())

				require.NoError(t, upgrades.Wait())
				env.OpEnds(restart, v1alpha1.OpsSucceeded)
				env.MigrationEnds(move, v1alpha1.MigrationCompleted)
				env.WaitIdle()
				env.BudgetsAre(l.workers)
				workload.Verify()
				for _, node := range nodes {
					assert.Equal(t, "online", env.BackendStatus(node))
				}
				assert.Zero(t, env.Backend.Stats().IOErrors)
				assert.Equal(t, l.hostsDown, env.Backend.Stats().MaxHostsDown, "as many as parity covers, and no more")
				assert.Zero(t, effects()["node.autorestart"], "every node was stopped gracefully")
				assert.Equal(t, effects()["node.shutdown"], effects()["node.restart"])
			})
		}
	}
}
