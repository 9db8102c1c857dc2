// Package maintenance_test runs operations on nodes and clusters, drains and Node Guard in the simulation.
package maintenance_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

var oneRestart = map[string]int{"node.shutdown": 1, "node.restart": 1}

// clusterTest gets the storage nodes as they were at the start, in the order of their workers.
type clusterTest func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode)

// runUnderLoad runs a test on the example cluster, with a volume in use on each of its four nodes.
func runUnderLoad(t *testing.T, test clusterTest) {
	t.Helper()
	sim.Run(t, sim.WithVolumes(4), underLoad(losingPaths(test)))
}

// losingPaths has the workers give up on a dead path before its node has restarted, as they do when a
// restart takes more than a minute. Ballast must then connect the path again.
func losingPaths(test clusterTest) clusterTest {
	return func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		env.Testbed.Workers.SpeedUpPathLoss(4)
		test(t, env, nodes)
	}
}

// underLoad writes to the example's volumes throughout a test. No write may fail or get lost, and no
// two hosts may be down at once.
func underLoad(test clusterTest) func(*testing.T, *sim.Env) {
	return func(t *testing.T, env *sim.Env) {
		workload := env.StartWorkload()
		test(t, env, env.StorageNodes())
		workload.Verify()
		assert.LessOrEqual(t, env.Backend.Stats().MaxHostsDown, 1)
	}
}

func twoParities(cluster *v1alpha1.StorageCluster) {
	cluster.Spec.Stripe = &v1alpha1.Stripe{DataChunks: new(int32(2)), ParityChunks: new(int32(2))}
}

// expire gives an operation a deadline that has passed.
func expire(env *sim.Env, op *v1alpha1.StorageNodeOps) {
	env.Edit(op, func() { op.Spec.ActiveDeadlineSeconds = new(int64(1)) })
}

// waitForCondition waits until a condition of the cluster has the reason.
func waitForCondition(env *sim.Env, conditionType, reason string) (condition *metav1.Condition) {
	cluster := env.Cluster()
	env.WaitFor(cluster, func() bool {
		condition = meta.FindStatusCondition(cluster.Status.Conditions, conditionType)
		return condition != nil && condition.Reason == reason
	})
	return condition
}

func assertAllNodesAre(t *testing.T, env *sim.Env, status string) {
	t.Helper()
	for _, node := range env.StorageNodes() {
		assert.Equal(t, status, env.BackendStatus(node), node.Name)
	}
}

func complainUnless(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}

// layout is a shape of cluster to run maintenance on.
type layout struct {
	name    string
	workers int
	// hostsDown is the most that parity covers: with failure domains, one whole domain.
	hostsDown int
	cluster   func(*v1alpha1.StorageCluster)
	set       func(*v1alpha1.StorageNodeSet)
	// wrapBackend, if set, stands between the operator and the backend.
	wrapBackend func(http.Handler) http.Handler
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

// run runs a test on a cluster that lets as many workers go at once as the budget will.
func (l layout) run(t *testing.T, nodeGuard *string, test clusterTest) {
	t.Helper()
	example := &sandbox.Example{EditSet: l.set, EditCluster: func(cluster *v1alpha1.StorageCluster) {
		l.cluster(cluster)
		cluster.Spec.MaxConcurrentWorkerRestarts = new(int32(l.workers))
		cluster.Spec.NodeManagerFeatures = &v1alpha1.NodeManagerFeatures{NodeGuard: nodeGuard}
	}}
	sim.Run(t, sim.Options{Workers: l.workers + 1, Example: example, WrapBackend: l.wrapBackend}, func(t *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		// Half of the consumers sit on the spare worker, and must keep their paths throughout.
		for i, node := range nodes {
			options := harness.VolumeOptions{StorageNode: node.Status.UUID, Worker: harness.Worker(l.workers + 1)}
			if i%2 == 1 {
				options.Worker = node.Spec.WorkerNode
			}
			env.Volumes = append(env.Volumes, env.AddVolume(fmt.Sprint("data-", i), options))
		}
		env.WaitIdle()
		env.BudgetsAre(l.workers)
		test(t, env, nodes)
	})
}
