package maintenance_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
	"github.com/ballast-storage/ballast/test/sim"
)

// replacing is the example with replacement on, and a volume on each node that is used from the last worker.
func replacing(t *testing.T, test func(t *testing.T, env *sim.Env)) {
	sim.Run(t, sim.Options{Example: &sandbox.Example{EditSet: harness.Replace}}, func(t *testing.T, env *sim.Env) {
		useEachNode(env)
		test(t, env)
	})
}

func useEachNode(env *sim.Env) {
	consumer := env.Testbed.Workers.Names()[len(env.StorageNodes())]
	for i, node := range env.StorageNodes() {
		env.Volumes = append(
			env.Volumes,
			env.AddVolume(fmt.Sprint("data-", i), harness.VolumeOptions{StorageNode: node.Status.UUID, Worker: consumer}),
		)
	}
	env.WaitForPaths()
}

func replacementIs(env *sim.Env, worker string, phase v1alpha1.ReplacementPhase, texts ...string) {
	cluster := env.Cluster()
	env.WaitFor(cluster, func() bool {
		return slices.ContainsFunc(cluster.Status.Replacements, func(r v1alpha1.WorkerReplacement) bool {
			return r.Worker == worker && r.Phase == phase && harness.ContainsAll(r.Message, texts...)
		})
	})
}

func movesTo(env *sim.Env, node v1alpha1.StorageNode, worker string) {
	env.WaitFor(&node, func() bool { return node.Spec.WorkerNode == worker })
}

func requireUnharmed(t *testing.T, env *sim.Env, workload *harness.Workload) {
	t.Helper()
	env.WaitWhole()
	workload.Verify()
	stats := env.Backend.Stats()
	require.Equal(t, 1, stats.MaxHostsDown)
	require.Zero(t, stats.VolumesLost)
}

func sparePods(t *testing.T, env *sim.Env) []corev1.Pod {
	var pods corev1.PodList
	require.NoError(t, env.Client.List(t.Context(), &pods, client.MatchingLabels(manifest.SpareLabels(sandbox.ExampleCluster))))
	return pods.Items
}

func TestADeadWorkerIsReplacedOnlyOnceItIsSurelyOff(t *testing.T) {
	replacing(t, func(t *testing.T, env *sim.Env) {
		node, dead, workload, effects := env.StorageNodes()[0], harness.Worker(1), env.StartWorkload(), env.Effects()
		env.AddSpare("spare-1", nil)
		env.KillWorker(dead)
		replacementIs(env, dead, v1alpha1.ReplacementUnconfirmed, "does not prove that it is off", "kubectl taint node")
		env.Pass(10 * time.Minute)
		require.Zero(t, effects()["node.promote"])

		worker := machine(env, 1)
		env.Edit(worker, func() {
			worker.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeOutOfService, Effect: corev1.TaintEffectNoExecute}}
		})
		movesTo(env, node, "spare-1")
		requireUnharmed(t, env, workload)
		assert.Equal(t, "spare-1", env.Backend.Truth().Nodes[node.Status.UUID].Worker, "the node keeps its UUID")
		assert.Contains(t, settledSet(t, env).Spec.WorkerNodes, "spare-1")
	})
}

func TestAReplacementExpiresButAUsersCopyOfOneStays(t *testing.T) {
	options := sim.Options{Example: &sandbox.Example{EditSet: harness.Replace}, OperatorArgs: []string{"--request-lifetime=5m"}}
	sim.Run(t, options, func(t *testing.T, env *sim.Env) {
		node := env.StorageNodes()[0]
		copied := harness.Op("replace-copied", v1alpha1.ActionResume, node)
		copied.Labels = map[string]string{v1alpha1.LabelReplacement: sandbox.ExampleCluster}
		env.Run(copied)
		env.AddSpare("spare-1", nil)
		env.Label(harness.Worker(1), v1alpha1.LabelLeaving, "true")
		movesTo(env, node, "spare-1")
		var ops v1alpha1.StorageNodeOpsList
		require.NoError(t, env.Client.List(t.Context(), &ops))
		require.Len(t, ops.Items, 2)
		env.Pass(7 * time.Minute)
		require.NoError(t, env.Client.List(t.Context(), &ops))
		require.Len(t, ops.Items, 1)
		assert.Equal(t, copied.Name, ops.Items[0].Name)
	})
}

func TestASpareMayComeAfterTheWorkerHasGone(t *testing.T) {
	prereq.Long(t)
	replacing(t, func(t *testing.T, env *sim.Env) {
		node, gone, workload := env.StorageNodes()[0], harness.Worker(1), env.StartWorkload()
		env.Cordon(gone)
		env.Release(gone, true)
		env.DrainIs(gone, v1alpha1.DrainDraining)
		env.Destroy(gone)
		replacementIs(env, gone, v1alpha1.ReplacementAwaitingSpare, "its Node has been deleted", "waiting for a spare")
		env.DrainIs(gone, v1alpha1.DrainDraining, "waiting for a spare")
		require.Len(t, sparePods(t, env), 1, "an autoscaler is asked for one")
		env.Release(harness.Worker(3), true)
		env.DrainIs(harness.Worker(3), v1alpha1.DrainDetected, "2 hosts would be out")
		env.Release(harness.Worker(3), false)

		env.Label(harness.Worker(5), corev1.LabelHostname, "other")
		env.Label(harness.Worker(5), harness.SpareLabel, "true")
		replacementIs(env, gone, v1alpha1.ReplacementAwaitingSpare, "needs that to be the Node's name")

		// Some clouds name their workers by address.
		env.AddSpare("10.0.0.7", nil)
		movesTo(env, node, "10.0.0.7")
		env.WaitWhole()
		env.AddSpare("10.0.0.8", nil)
		env.Label(harness.Worker(2), v1alpha1.LabelLeaving, "true")
		env.Eventually(func() error { return onWorkers(env, "10.0.0.7", "10.0.0.8") })
		requireUnharmed(t, env, workload)
		assert.Empty(t, sparePods(t, env))
	})
}

func TestAReplacementThatTheClustersDeletionCancelledBeginsAgain(t *testing.T) {
	prereq.Long(t)
	replacing(t, func(t *testing.T, env *sim.Env) {
		node, cluster, workload := env.StorageNodes()[0], env.Cluster(), env.StartWorkload()
		// The drain of another worker keeps the replacement waiting until the cluster is deleted.
		env.Release(harness.Worker(3), true)
		env.DrainIs(harness.Worker(3), v1alpha1.DrainDraining)
		env.AddSpare("spare-1", nil)
		env.Label(harness.Worker(1), v1alpha1.LabelLeaving, "true")
		replacementIs(env, harness.Worker(1), v1alpha1.ReplacementRunning, v1alpha1.LabelLeaving+"=true", "2 hosts would be out")

		env.Delete(cluster)
		env.WaitGone(cluster)
		var ops v1alpha1.StorageNodeOpsList
		require.NoError(t, env.Client.List(t.Context(), &ops))
		require.Len(t, ops.Items, 1)
		env.WaitFor(&ops.Items[0], func() bool { return ops.Items[0].Status.Phase == v1alpha1.OpsFailed })

		env.Create(&v1alpha1.StorageCluster{ObjectMeta: harness.Meta(cluster.Name), Spec: cluster.Spec})
		env.Release(harness.Worker(3), false)
		movesTo(env, node, "spare-1")
		requireUnharmed(t, env, workload)
	})
}

func TestAnOperationOnAWorkerThatIsGoneGivesWayToItsReplacement(t *testing.T) {
	prereq.Long(t)
	replacing(t, func(t *testing.T, env *sim.Env) {
		node := env.StorageNodes()[0]
		env.Destroy(harness.Worker(1))
		restart := harness.Op("restart", v1alpha1.ActionRestart, node)
		env.Create(restart)
		env.WaitFor(restart, func() bool { return restart.Status.Phase == v1alpha1.OpsRunning })
		env.AddSpare("spare-1", nil)
		env.OpEnds(restart, v1alpha1.OpsFailed)
		assert.Contains(t, restart.Status.Message, "relocates its node")
		movesTo(env, node, "spare-1")
	})
}

func TestARecordThatAMoveLeavesBehindIsNotInSync(t *testing.T) {
	prereq.Long(t)
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		node, name := env.StorageNodes()[0], harness.Worker(1)
		env.Release(name, true)
		env.DrainIs(name, v1alpha1.DrainDraining)
		require.NoError(t, env.Testbed.Workers.Wipe(t.Context(), name))
		env.ReviveWorker(name)
		env.Release(name, false)
		env.DrainIs(name, v1alpha1.DrainRestartCalled, "without the disks")
		env.Destroy(name)
		env.Pass(2 * time.Minute)

		move := relocation("move", node, 5)
		env.Run(move)
		assert.Contains(t, strings.Join(move.Status.Warnings, ""), "which is gone")
		env.Pass(5 * time.Minute)
		assert.Contains(t, topology.InSyncCondition(machine(env, 5)).Message, "which is gone")

		env.Run(harness.Op("restart", v1alpha1.ActionRestart, node))
		env.Run(harness.Op("forget", v1alpha1.ActionRemoveDevice, node))
		env.WaitWhole()
		assert.Equal(t, 2, env.Backend.Truth().Nodes[node.Status.UUID].Disks)
	})
}

func onWorkers(env *sim.Env, workers ...string) error {
	for _, worker := range workers {
		if !slices.ContainsFunc(env.StorageNodes(), func(n v1alpha1.StorageNode) bool { return n.Spec.WorkerNode == worker }) {
			return fmt.Errorf("no node is on %s; the replacements are %+v", worker, env.Cluster().Status.Replacements)
		}
	}
	return nil
}

func TestNoReplacementGivesUpDisksThatTheOthersCannotRebuild(t *testing.T) {
	prereq.Long(t)
	replacing(t, func(t *testing.T, env *sim.Env) {
		env.AddSpare("spare-1", nil)
		env.KillWorker(harness.Worker(2))
		env.Pass(5 * time.Minute)
		env.KillWorker(harness.Worker(1))
		env.Delete(machine(env, 1))
		replacementIs(env, harness.Worker(1), v1alpha1.ReplacementRunning, "cannot rebuild")
		env.Pass(10 * time.Minute)
		assert.Zero(t, env.Backend.Stats().Effects["node.promote"])
		assert.Zero(t, env.Backend.Stats().VolumesLost)
	})
}

func TestAWorkerThatReturnsOnBlankDisksIsNotInSync(t *testing.T) {
	sim.Run(t, sim.Options{Example: &sandbox.Example{}}, func(t *testing.T, env *sim.Env) {
		useEachNode(env)
		node, name, workload := env.StorageNodes()[0], harness.Worker(1), env.StartWorkload()
		env.Release(name, true)
		env.DrainIs(name, v1alpha1.DrainDraining)
		require.NoError(t, env.Testbed.Workers.Wipe(t.Context(), name))
		env.ReviveWorker(name)
		env.Release(name, false)
		env.DrainIs(name, v1alpha1.DrainRestartCalled, "without the disks of its journal")
		env.Release(harness.Worker(3), true)
		env.Pass(10 * time.Minute)
		env.DrainIs(harness.Worker(3), v1alpha1.DrainDetected, "without the disks of its journal")
		env.Release(harness.Worker(3), false)
		require.Equal(t, corev1.ConditionFalse, topology.InSyncCondition(machine(env, 1)).Status)
		env.WaitFor(&node, func() bool { return strings.Contains(status.Ready(&node).Message, "node migrate") })
		inPlace := harness.Op("in-place", v1alpha1.ActionReplaceDevice, node)
		env.Create(inPlace)
		env.OpEnds(inPlace, v1alpha1.OpsFailed)
		assert.Contains(t, inPlace.Status.Message, "no disk of its journal")

		env.EditSet(harness.Replace)
		env.AddSpare("spare-1", nil)
		movesTo(env, node, "spare-1")
		requireUnharmed(t, env, workload)
		assert.Equal(t, 2, env.Backend.Truth().Nodes[node.Status.UUID].Disks)
		assert.False(t, env.Backend.Truth().Nodes[node.Status.UUID].JournalLost)
	})
}

// platformObject is a Machine or a NodeClaim.
func platformObject(group, kind, namespace, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(schema.GroupVersionKind{Group: group, Version: "v1", Kind: kind})
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

func setStatus(t *testing.T, env *sim.Env, object *unstructured.Unstructured, fields string) {
	require.NoError(
		t,
		env.Client.Status().Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(`{"status":{`+fields+`}}`))),
	)
}

const (
	preDrain     = "pre-drain.delete.hook.machine.cluster.x-k8s.io/ballast"
	preTerminate = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/ballast"
)

// clusterAPIMachine gives a worker a Machine, and waits for its hooks.
func clusterAPIMachine(t *testing.T, env *sim.Env, n int) *unstructured.Unstructured {
	m := platformObject("cluster.x-k8s.io", "Machine", "default", fmt.Sprint("machine-", n))
	m.SetLabels(map[string]string{"cluster.x-k8s.io/cluster-name": "this"})
	m.SetFinalizers([]string{"machine.cluster.x-k8s.io"})
	env.Create(m)
	setStatus(t, env, m, fmt.Sprintf(`"nodeRef":{"name":%q}`, harness.Worker(n)))
	env.Annotate(machine(env, n), "cluster.x-k8s.io/cluster-namespace", "default")
	env.Annotate(machine(env, n), "cluster.x-k8s.io/cluster-name", "this")
	env.WaitFor(m, func() bool { return m.GetAnnotations()[preDrain] != "" && m.GetAnnotations()[preTerminate] != "" })
	return m
}

func TestAMachineIsHeldUntilItsStorageHasMoved(t *testing.T) {
	sim.Run(t, sim.Options{Example: &sandbox.Example{}}, func(t *testing.T, env *sim.Env) {
		node, m := env.StorageNodes()[0], clusterAPIMachine(t, env, 1)
		env.AddSpare("spare-1", nil)
		env.Delete(m)
		env.WaitFor(m, func() bool { return strings.Contains(m.GetAnnotations()[preDrain], "set replacement.workerSelector") })

		env.EditSet(harness.Replace)
		env.WaitFor(m, func() bool { return m.GetAnnotations()[preDrain] == "" })
		assert.Equal(t, "spare-1", env.Backend.Truth().Nodes[node.Status.UUID].Worker)
		env.WaitFor(m, func() bool { return m.GetAnnotations()[preTerminate] == "" })
	})
}

func TestAMachineWithoutASpareIsDestroyedOnlyWhileItsDataCanBeRebuilt(t *testing.T) {
	prereq.Long(t)
	replacing(t, func(t *testing.T, env *sim.Env) {
		node, m := env.StorageNodes()[0], clusterAPIMachine(t, env, 1)
		env.Delete(m)
		env.WaitFor(m, func() bool { return m.GetAnnotations()[preDrain] == "" })
		env.Pass(5 * time.Minute)
		require.Equal(t, "online", env.BackendStatus(node), "the drain has not asked yet")

		// Cluster API has given up on its drain, and a disk fails elsewhere.
		require.NoError(t, env.Backend.FailDevice(harness.Worker(3)))
		setStatus(t, env, m, `"conditions":[{"type":"Deleting","status":"True","reason":"WaitingForPreTerminateHook"}]`)
		env.WaitFor(m, func() bool { return strings.Contains(m.GetAnnotations()[preTerminate], "has lost a device") })
		env.Annotate(machine(env, 1), v1alpha1.AnnotationOverrideUntil, time.Now().Add(time.Hour).Format(time.RFC3339))
		env.WaitFor(m, func() bool { return strings.Contains(m.GetAnnotations()[preTerminate], "cannot rebuild") })
		env.Pass(5 * time.Minute)
		env.Get(m)
		assert.NotEmpty(t, m.GetAnnotations()[preTerminate], "an override accepts an outage, but no loss of data")
	})
}

func TestAMachineWhoseStorageIsDownAlreadyGoesFirst(t *testing.T) {
	prereq.Long(t)
	replacing(t, func(t *testing.T, env *sim.Env) {
		first, second := clusterAPIMachine(t, env, 2), clusterAPIMachine(t, env, 1)
		env.Delete(first)
		env.WaitFor(first, func() bool { return first.GetAnnotations()[preDrain] == "" })
		env.Release(harness.Worker(2), true)
		env.DrainIs(harness.Worker(2), v1alpha1.DrainDraining)
		env.Delete(second)
		replacementIs(env, harness.Worker(1), v1alpha1.ReplacementQueued, harness.Worker(2)+" goes first")

		setStatus(t, env, first, `"conditions":[{"type":"Deleting","status":"True","reason":"WaitingForPreTerminateHook"}]`)
		env.WaitFor(first, func() bool { return first.GetAnnotations()[preTerminate] == "" })
		env.Get(second)
		assert.NotEmpty(t, second.GetAnnotations()[preDrain])
	})
}

func TestAWorkerWithTwoNodesGoesOnlyAfterBothHaveMoved(t *testing.T) {
	prereq.Long(t)
	example := &sandbox.Example{EditSet: func(set *v1alpha1.StorageNodeSet) {
		harness.Replace(set)
		set.Spec.SocketsToUse = []string{"0", "1"}
	}}
	sim.Run(t, sim.Options{Workers: 4, Example: example}, func(t *testing.T, env *sim.Env) {
		env.Label(harness.Worker(1), v1alpha1.LabelLeaving, "true")
		env.Release(harness.Worker(1), true)
		env.DrainIs(harness.Worker(1), v1alpha1.DrainDetected, "add a spare first")
		nodes := env.StorageNodes()
		env.AddSpare("spare-1", nil)
		env.AddSpare("spare-2", nil)
		movesTo(env, nodes[0], "spare-1")
		movesTo(env, nodes[1], "spare-1")
		env.WaitWhole()
		assert.Equal(t, 1, env.Backend.Stats().MaxHostsDown)
	})
}

func TestDriftedWorkersAreReplacedOneAtATime(t *testing.T) {
	prereq.Long(t)
	replacing(t, func(t *testing.T, env *sim.Env) {
		workload := env.StartWorkload()
		env.Annotate(machine(env, 3), "karpenter.sh/do-not-disrupt", "true")
		for n := 1; n <= 3; n++ {
			claim := platformObject("karpenter.sh", "NodeClaim", "", fmt.Sprint("claim-", n))
			env.Create(claim)
			setStatus(t, env, claim, fmt.Sprintf(`"nodeName":%q,"conditions":[{"type":"Drifted","status":"True"}]`, harness.Worker(n)))
			env.Label(harness.Worker(n), "karpenter.sh/nodepool", "storage")
		}
		replacementIs(env, harness.Worker(2), v1alpha1.ReplacementQueued, harness.Worker(1)+" goes first")
		for _, spare := range []string{"spare-1", "spare-2", "spare-3"} {
			env.AddSpare(spare, nil)
		}
		env.Eventually(func() error { return onWorkers(env, "spare-1", "spare-2") })
		requireUnharmed(t, env, workload)
		assert.NoError(t, onWorkers(env, harness.Worker(3)), "its owner has asked Karpenter to leave it alone")
	})
}

func TestFailureDomainsFollowZones(t *testing.T) {
	prereq.Long(t)
	sim.Run(t, sim.Options{Workers: 7}, func(t *testing.T, env *sim.Env) {
		for n, zone := range []string{"b", "a", "c", "b", "a", "c", "b"} {
			env.Label(harness.Worker(n+1), corev1.LabelTopologyZone, zone)
		}
		env.CreateExample(sandbox.Example{
			EditCluster: func(cluster *v1alpha1.StorageCluster) { cluster.Spec.EnableFailureDomains = new(true) },
			EditSet: func(set *v1alpha1.StorageNodeSet) {
				set.Spec.FailureDomainLabel, set.Spec.MaxParallelNodeAdds = corev1.LabelTopologyZone, new(int32(6))
			},
		})
		nodes := env.StorageNodes()
		for i, node := range nodes {
			require.Equal(t, int32(i%3), *node.Status.FailureDomain, node.Spec.WorkerNode)
		}

		across := relocation("across", nodes[1], 7)
		env.Create(across)
		env.OpEnds(across, v1alpha1.OpsFailed)
		assert.Contains(t, across.Status.Message, "the loss of that zone would be an outage; name a worker in zone a")

		env.EditSet(harness.Replace)
		env.Label(harness.Worker(7), harness.SpareLabel, "true")
		env.Destroy(harness.Worker(2))
		replacementIs(env, harness.Worker(2), v1alpha1.ReplacementAwaitingSpare, harness.Worker(7)+" is in zone b")
		require.Equal(t, "a", sparePods(t, env)[0].Spec.NodeSelector[corev1.LabelTopologyZone])
		env.AddSpare("spare-a", labels.Set{corev1.LabelTopologyZone: "a"})
		movesTo(env, nodes[1], "spare-a")
		env.WaitWhole()
	})
}
