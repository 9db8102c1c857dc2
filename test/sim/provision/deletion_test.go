package provision_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func TestDeletingObjectsWithoutABackendCounterpartWorks(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(_ *testing.T, env *sim.Env) {
		env.Backend.SetUnreachable(true)
		cluster, pool, set := plainCluster("never"), plainPool("never"), plainSet(5)
		node := &v1alpha1.StorageNode{
			ObjectMeta: harness.Meta("never"), Spec: v1alpha1.StorageNodeSpec{StorageNodeSetRef: "none", WorkerNode: harness.Worker(5)},
		}
		node.Finalizers = []string{v1alpha1.FinalizerNode}
		cluster.Spec.DeletionPolicy, pool.Spec.DeletionPolicy = v1alpha1.DeletionDelete, v1alpha1.DeletionDelete
		pool.Spec.ClusterName, set.Name, set.Spec.ClusterName = "none", "never", "none"
		env.Create(cluster, pool, set, node)
		awaitCondition(env, cluster, v1alpha1.ConditionReady, v1alpha1.ReasonBackendUnavailable)
		awaitCondition(env, set, v1alpha1.ConditionReady, v1alpha1.ReasonInvalidCluster)
		awaitStalled(env, node, v1alpha1.ReasonInvalidSet)
		env.WaitFor(pool, func() bool { return pool.Status.Status == "InvalidClusterReference" })
		for _, obj := range []client.Object{cluster, pool, set, node} {
			env.Delete(obj)
			env.WaitGone(obj)
		}
	})
}

func TestDeletingAStorageNodeNeverRemovesItsNode(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		defer expectNothingSent(t, env)()
		node := nodeOnWorker(env, 1)
		env.Edit(node, func() { node.Finalizers = []string{v1alpha1.FinalizerNode} })
		old := node.DeepCopy()
		env.Delete(node)
		env.WaitFor(node, func() bool { return node.UID != old.UID && node.Status.UUID == old.Status.UUID })
	})
}

func TestDeletingASetThatNeverMadeANodeLeavesNothingBehind(t *testing.T) {
	sim.Run(t, sim.Options{Workers: 2}, func(t *testing.T, env *sim.Env) {
		cluster, first := plainCluster(sandbox.ExampleCluster), plainSet(1)
		env.Create(cluster, first)
		awaitAllReady(env, first)

		set, worker := plainSet(2), workerNode(2)
		set.Name = "short-lived"
		env.Edit(worker, func() { worker.Spec.Unschedulable = true })
		env.Create(set)
		awaitCondition(env, set, v1alpha1.ConditionReady, v1alpha1.ReasonProgressing, "cordoned")
		env.WaitFor(worker, func() bool { return worker.Labels["io.simplyblock.storagenodeset"] == set.Name })
		env.Delete(set)
		env.WaitGone(set)
		env.WaitGone(&appsv1.DaemonSet{ObjectMeta: harness.Meta("simplyblock-storage-node-ds-short-lived")})
		env.Get(worker)
		assert.NotContains(t, worker.Labels, "io.simplyblock.storagenodeset")
	})
}

func TestDeletingEverythingAndApplyingItAgainAdoptsAll(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		defer expectNothingSent(t, env)()
		load := env.StartWorkload()
		cluster, set, pool, nodes := env.Cluster(), plainSet(), plainPool(sandbox.ExamplePool), env.StorageNodes()
		agents := &appsv1.DaemonSet{ObjectMeta: harness.Meta("simplyblock-storage-node-ds-simplyblock-node")}
		for _, obj := range []client.Object{set, pool, agents} {
			env.Get(obj)
		}
		agentsUID := agents.UID
		for _, obj := range []client.Object{cluster, set, pool} {
			require.NoError(t, env.Client.Delete(t.Context(), obj, client.PropagationPolicy(metav1.DeletePropagationForeground)))
		}
		for _, obj := range []client.Object{cluster, set, pool, &nodes[0]} {
			env.WaitGone(obj)
		}
		assert.Contains(t, csiSecret(env), cluster.Status.UUID, "a PV still names the cluster")
		awaitPlane(env, 1, true)

		newCluster := &v1alpha1.StorageCluster{ObjectMeta: harness.Meta(cluster.Name), Spec: cluster.Spec}
		newSet := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(set.Name), Spec: set.Spec}
		newPool := &v1alpha1.StoragePool{ObjectMeta: harness.Meta(pool.Name), Spec: pool.Spec}
		env.Create(newPool, newSet, newCluster)
		awaitAllReady(env, newCluster, newSet, newPool)
		assert.Equal(t, cluster.Status.UUID, newCluster.Status.UUID)
		assert.Equal(t, pool.Status.UUID, newPool.Status.UUID)
		for i, node := range env.StorageNodes() {
			assert.Equal(t, []string{nodes[i].Name, nodes[i].Status.UUID}, []string{node.Name, node.Status.UUID})
		}
		env.Get(agents)
		assert.Equal(t, agentsUID, agents.UID)
		load.Verify()
	})
}
