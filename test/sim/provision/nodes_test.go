package provision_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
	"github.com/ballast-storage/ballast/test/sim"
)

// withSpareWorkers describes the example cluster on workers 1 to 4, with three more to grow onto.
func withSpareWorkers() sim.Options {
	firstFour := func(set *v1alpha1.StorageNodeSet) { set.Spec.WorkerNodes = set.Spec.WorkerNodes[:4] }
	return sim.Options{Workers: 7, Example: &sandbox.Example{EditSet: firstFour}}
}

func expandToWorker5(env *sim.Env) {
	set := plainSet()
	env.Edit(set, func() {
		set.Spec.WorkerNodes = append(set.Spec.WorkerNodes, harness.Worker(5))
		set.Spec.NodeConfigs =
			map[string]v1alpha1.NodeOverrides{harness.Worker(5): {NodeSettings: v1alpha1.NodeSettings{Expand: new(true)}}}
	})
	node := nodeOnWorker(env, 5)
	env.WaitFor(node, func() bool { return node.Status.ExpansionRecorded })
	awaitAllReady(env, set, env.Cluster())
	env.WaitIdle()
}

// removeBehindTheOperator removes the nth worker's node in the backend, and waits until the operator has noticed.
func removeBehindTheOperator(env *sim.Env, n int) *v1alpha1.StorageNode {
	node := nodeOnWorker(env, n)
	env.REST(http.MethodDelete, env.NodePath(*node), nil, nil)
	awaitCondition(env, node, v1alpha1.ConditionReady, v1alpha1.ReasonRetired)
	return node
}

func TestNodesThatJoinNeedExpandAndGoOneAtATime(t *testing.T) {
	sim.Run(t, withSpareWorkers(), func(t *testing.T, env *sim.Env) {
		set := plainSet()
		handMade := &v1alpha1.StorageNode{
			ObjectMeta: harness.Meta("by-hand"), Spec: v1alpha1.StorageNodeSpec{StorageNodeSetRef: set.Name, WorkerNode: harness.Worker(6)},
		}
		env.Create(handMade)
		env.Edit(set, func() { set.Spec.WorkerNodes = append(set.Spec.WorkerNodes, harness.Worker(5)) })
		awaitStalled(env, handMade, v1alpha1.ReasonExpandRequired, "expand: true")
		awaitStalled(env, set, v1alpha1.ReasonExpandRequired, harness.Worker(5))
		assert.Equal(t, 4, mutations(env)[routeAddHost])

		// The model arrives after the agent has started, which therefore has to start again.
		agents, before := client.MatchingFields{"spec.nodeName": harness.Worker(6)}, &corev1.PodList{}
		env.WaitFor(handMade, func() bool {
			require.NoError(t, env.Client.List(t.Context(), before, agents))
			return len(before.Items) == 1
		})
		env.Backend.HoldBackups(true)
		backup := harness.Backup("open", env.AddVolume("db", harness.VolumeOptions{NoPod: true}))
		env.Create(backup)
		env.WaitFor(backup, func() bool { return backup.Status.Phase == v1alpha1.BackupInProgress && backup.Status.BackupID != "" })
		env.Edit(handMade, func() {
			handMade.Spec.Overrides = &v1alpha1.NodeOverrides{NodeSettings: v1alpha1.NodeSettings{Expand: new(true), PCIeModel: "Fast SSD"}}
		})
		awaitCondition(env, handMade, v1alpha1.ConditionReady, v1alpha1.ReasonAwaitingBackups, "a backup of volume")
		assert.Equal(t, 4, mutations(env)[routeAddHost], "the backend would fail the add")
		env.Backend.HoldBackups(false)
		env.Edit(set, func() {
			set.Spec.NodeConfigs =
				map[string]v1alpha1.NodeOverrides{harness.Worker(5): {NodeSettings: v1alpha1.NodeSettings{Expand: new(true)}}}
		})
		awaitAllReady(env, handMade, set, env.Cluster())
		env.WaitGone(&before.Items[0])
		assert.Equal(t, 6, set.Status.OnlineNodes)
		assert.Equal(t, 6, mutations(env)[routeAddHost])
		assert.Equal(t, 2, env.Backend.Stats().Effects["cluster.expand"])
		assert.Empty(t, handMade.OwnerReferences)
		for _, node := range []*v1alpha1.StorageNode{handMade, nodeOnWorker(env, 5)} {
			env.WaitFor(node, func() bool { return node.Status.ExpansionRecorded })
		}
		env.Eventually(func() error {
			if env.Backend.Stats().Effects["cluster.record"] == 0 {
				return errors.New("the backend has not recorded the expansion")
			}
			return nil
		})

		twin := &v1alpha1.StorageNode{ObjectMeta: harness.Meta("twin"), Spec: handMade.Spec}
		env.Create(twin)
		awaitStalled(env, twin, v1alpha1.ReasonConflict, "by-hand")
		env.Delete(twin)
	})
}

func TestNodeThatIsRetiredStaysRetired(t *testing.T) {
	sim.Run(t, withSpareWorkers(), func(t *testing.T, env *sim.Env) {
		expandToWorker5(env)
		want := mutations(env)
		want[routeRemoveNode]++
		set, node := plainSet(), removeBehindTheOperator(env, 5)
		old := node.DeepCopy()
		awaitPlane(env, 5, false)
		worker := workerNode(5)
		env.Get(worker)
		assert.Subset(t, worker.Labels, map[string]string{manifest.NodeUUIDLabel(env.Cluster().Status.UUID, 0): ""},
			"the CSI driver has registered the key")

		env.Delete(node)
		env.WaitFor(node, func() bool { return node.UID != old.UID && node.Status.Status == "removed" })
		assert.Equal(t, old.Status.UUID, node.Status.UUID)
		env.WaitFor(set, func() bool { return set.Status.RemovedNodes == 1 })
		awaitAllReady(env, set)
		awaitPlane(env, 5, false)
		env.Pass(2 * time.Minute)
		assert.Equal(t, want, mutations(env), "the operator has sent nothing")
	})
}

func TestClusterRestartsAfterAnExpansionAndARemoval(t *testing.T) {
	prereq.Long(t)
	sim.Run(t, withSpareWorkers(), func(t *testing.T, env *sim.Env) {
		expandToWorker5(env)
		removeBehindTheOperator(env, 5)
		env.WaitIdle()

		op := harness.ClusterOp("restart", v1alpha1.ClusterRestart)
		env.Create(op)
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		assert.Equal(t, "removed", env.BackendStatus(*nodeOnWorker(env, 5)))
		awaitAllReady(env, env.Cluster())
	})
}

func TestNodeThatIsRetiredIsEnrolledAgainOnRequest(t *testing.T) {
	sim.Run(t, withSpareWorkers(), func(t *testing.T, env *sim.Env) {
		expandToWorker5(env)
		node := removeBehindTheOperator(env, 5)
		env.WaitIdle()
		retired := node.Status.UUID
		env.Edit(node, func() { node.Annotations[v1alpha1.AnnotationEnrollAgain] = "true" })
		awaitCondition(env, node, v1alpha1.ConditionReady, v1alpha1.ReasonOnline)
		assert.NotEqual(t, retired, node.Status.UUID)
		assert.NotContains(t, node.Annotations, v1alpha1.AnnotationEnrollAgain)

		old := node.DeepCopy()
		env.Delete(node)
		env.WaitFor(node, func() bool { return node.UID != old.UID && node.Status.ExpansionRecorded })
		assert.Equal(t, old.Status.UUID, node.Status.UUID, "the living node wins over the removed record")
	})
}

// The test makes the one edit to Kubernetes that a relocation ends with.
func TestNodeIsNotEnrolledAnewOnTheWorkerThatItHasLeft(t *testing.T) {
	sim.Run(t, withSpareWorkers(), func(t *testing.T, env *sim.Env) {
		expandToWorker5(env)
		defer expectNothingSent(t, env)()
		config := rest.CopyConfig(env.Config)
		config.BearerToken = sandbox.OperatorUser
		asOperator, err := client.New(config, client.Options{Scheme: env.Client.Scheme(), Mapper: env.Client.RESTMapper()})
		require.NoError(t, err)

		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"workerNode":%q}}`, harness.Worker(7)))
		require.NoError(t, asOperator.Patch(t.Context(), nodeOnWorker(env, 5), patch))
		awaitStalled(env, plainSet(), v1alpha1.ReasonWorkerMismatch, "from "+harness.Worker(5)+" to "+harness.Worker(7))
		assert.Len(t, env.StorageNodes(), 5)
	})
}

func TestNodeOfADroppedOrMisspeltWorkerKeepsRunning(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		defer expectNothingSent(t, env)()
		set, node := plainSet(), nodeOnWorker(env, 4)
		uid := node.UID
		env.Edit(set, func() { set.Spec.WorkerNodes[3] = "wroker-4.example.com" })
		awaitStalled(env, set, v1alpha1.ReasonWorkerMismatch, harness.Worker(4)+" is no longer listed", `no Node "wroker-4.example.com"`)
		awaitPlane(env, 4, true)
		assert.Equal(t, "online", env.BackendStatus(*node))

		env.Edit(set, func() { set.Spec.WorkerNodes[3] = harness.Worker(4) })
		awaitAllReady(env, set, node)
		assert.Equal(t, uid, node.UID)
		assert.Len(t, env.StorageNodes(), 4)
	})
}

func TestNodeWhoseAddFailedIsExplainedAndTriedAgainAfterAnEdit(t *testing.T) {
	var spoil atomic.Bool
	// The backend fails every attempt to add a worker with a domain to a cluster without any.
	addADomain := func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if spoil.Load() && r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/storage-nodes/") {
				body, _ := io.ReadAll(r.Body)
				body = bytes.Replace(body, []byte("{"), []byte(`{"failure_domain":1,`), 1)
				r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
			}
			next.ServeHTTP(w, r)
		})
	}
	sim.Run(t, sim.Options{Workers: 2, WrapBackend: addADomain}, func(t *testing.T, env *sim.Env) {
		spoil.Store(true)
		cluster, set := plainCluster(sandbox.ExampleCluster), plainSet(1)
		env.Create(cluster, set)
		awaitStalled(env, set, v1alpha1.ReasonAddFailed, "max retry reached", "too few CPUs")
		assert.Equal(t, 1, mutations(env)[routeAddHost])
		spoil.Store(false)
		env.Edit(set, func() { set.Spec.SPDKSystemMemory = "2G" })
		awaitAllReady(env, set)
		awaitCondition(env, cluster, v1alpha1.ConditionReady, v1alpha1.ReasonAwaitingNodes, "needs 3 nodes")
	})
}

func TestNodesInFailureDomainsWithTwoOnEachWorker(t *testing.T) {
	sim.Run(t, sim.Options{Workers: 4}, func(t *testing.T, env *sim.Env) {
		cluster, set := plainCluster(sandbox.ExampleCluster), plainSet(1, 2, 3)
		cluster.Spec.EnableFailureDomains, set.Spec.SocketsToUse, set.Spec.MaxParallelNodeAdds =
			new(true), []string{"0", "1"}, new(int32(2))
		set.Spec.NodeFailureDomains = map[string]int32{harness.Worker(1): 0, harness.Worker(2): 1}
		env.Create(set, cluster)

		lacking := nodeOnWorker(env, 3)
		awaitStalled(env, lacking, v1alpha1.ReasonFailureDomainMissing)
		env.WaitForEvent(lacking, v1alpha1.ReasonFailureDomainMissing)
		env.WaitFor(set, func() bool { return set.Status.OnlineNodes == 4 })
		awaitCondition(env, cluster, v1alpha1.ConditionReady, v1alpha1.ReasonAwaitingNodes, "still to be added: "+harness.Worker(3))

		env.Edit(set, func() {
			set.Spec.NodeConfigs = map[string]v1alpha1.NodeOverrides{harness.Worker(3): {FailureDomain: new(int32(0))}}
		})
		awaitCondition(env, cluster, v1alpha1.ConditionReady, v1alpha1.ReasonAwaitingNodes, "2 in domain 0, 1 in domain 1")
		assert.Zero(t, mutations(env)[routeActivate])

		env.Edit(set, func() {
			set.Spec.WorkerNodes, set.Spec.NodeFailureDomains[harness.Worker(4)] = append(set.Spec.WorkerNodes, harness.Worker(4)), 1
		})
		awaitAllReady(env, cluster, set)
		assert.Equal(t, map[string]int{routeCreateCluster: 1, routeAddHost: 4, routeActivate: 1}, mutations(env))
		nodes := env.StorageNodes()
		require.Len(t, nodes, 8)
		for i := 0; i < len(nodes); i += 2 {
			first, second := nodes[i], nodes[i+1]
			assert.Equal(t, "1", second.Spec.SocketID)
			assert.Less(t, *first.Status.Ports.RPC, *second.Status.Ports.RPC)
			assert.EqualValues(t, i/2%2, *first.Status.FailureDomain)
		}
	})
}
