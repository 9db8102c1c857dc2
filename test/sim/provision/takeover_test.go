package provision_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

// withInheritedFlags starts Ballast with an argument that simplyblock's Deployment has.
func withInheritedFlags() sim.Options {
	options := sim.WithVolumes(1)
	options.OperatorArgs = []string{"--latency-percentile=p99"}
	return options
}

func TestTakeoverAdoptsTheStoragePlaneAndItsPDBsAndRestartsNothing(t *testing.T) {
	sim.Run(t, withInheritedFlags(), func(t *testing.T, env *sim.Env) {
		p, node := precede(t, env), env.StorageNodes()[1]
		restart := harness.Op("restart", v1alpha1.ActionRestart, node)
		p.begin(restart, "")
		p.stop(node)
		p.drive(node, "restart", struct{}{}, "online")
		p.leavePlane()
		validation := p.leaveValidationJob()
		pods, agents, effects := p.storagePods(), exampleAgents(), env.Effects()
		env.Get(agents)
		template := agents.Spec.Template.DeepCopy()

		pdbs, err := env.Client.Watch(t.Context(), &policyv1.PodDisruptionBudgetList{})
		require.NoError(t, err)
		defer pdbs.Stop()
		env.StartOperator()

		env.OpEnds(restart, v1alpha1.OpsSucceeded)
		env.WaitGone(validation)
		awaitCondition(env, env.Cluster(), v1alpha1.ConditionWorkersProtected, v1alpha1.ReasonProtected)
		awaitAllReady(env, env.Cluster(), plainSet(), plainPool(sandbox.ExamplePool))
		for _, node := range env.StorageNodes() {
			awaitAllReady(env, &node)
		}
		for _, object := range append(sharedObjects(), agents) {
			env.WaitFor(object, func() bool { return len(object.GetOwnerReferences()) == 0 })
		}
		for _, pdb := range env.BudgetsAre(4) {
			assert.Contains(t, pdb.Name, "ballast-")
		}
		env.Eventually(func() error {
			var labelled corev1.PodList
			require.NoError(t, env.Client.List(t.Context(), &labelled, client.HasLabels{"simplyblock.io/drain-node"}))
			if len(labelled.Items) > 0 {
				return errors.New("still labelled: " + labelled.Items[0].Name)
			}
			return nil
		})
		held := map[string]bool{}
		for gone := 0; gone < 4; {
			event := <-pdbs.ResultChan()
			name := event.Object.(*policyv1.PodDisruptionBudget).Name
			held[name] = true
			if worker, inherited := strings.CutPrefix(name, "simplyblock-drain-"); inherited && event.Type == "DELETED" {
				assert.True(t, held["ballast-"+manifest.WorkerKey(worker)], "%s was unprotected for a moment", worker)
				gone++
			}
		}
		assert.Empty(t, effects())
		assert.Equal(t, template, &agents.Spec.Template)
		assert.ElementsMatch(t, pods, p.storagePods())
	})
}

func TestTakeoverReplacesTheAgentsUnderTheSafetyBudgetOnceTheSetChanges(t *testing.T) {
	sim.Run(t, withInheritedFlags(), func(t *testing.T, env *sim.Env) {
		p := precede(t, env)
		p.leavePlane()
		p.handOver()
		awaitAllReady(env, env.Cluster(), plainSet())
		env.WaitIdle()

		peer, agents := env.StorageNodes()[3], exampleAgents()
		env.Run(harness.Op("stop-peer", v1alpha1.ActionShutdown, peer))
		set := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet)}
		env.Edit(set, func() { set.Spec.ImagePullPolicy = corev1.PullNever })
		updated := func(count int32) func() bool {
			return func() bool {
				status := agents.Status
				return strings.Contains(agents.Spec.Template.Spec.Containers[0].Command[2], "node_webapp.py") &&
					status.ObservedGeneration == agents.Generation && status.UpdatedNumberScheduled == count &&
					status.NumberReady == 4
			}
		}

		t.Log("while a node is down, only its own agent is replaced")
		env.WaitFor(set, func() bool {
			return harness.ContainsAll(status.Ready(set).Message, "storage-node pod is outdated", "safety budget allows; ")
		})
		env.WaitFor(agents, updated(1))

		env.Run(harness.Op("start-peer", v1alpha1.ActionRestart, peer))
		env.WaitFor(agents, updated(4))
		env.WaitFor(set, func() bool { return set.Status.AgentUpdate == nil })
		env.WaitIdle()
		assert.Equal(t, 1, env.Backend.Stats().MaxHostsDown)
		assert.NotEmpty(t, agents.Spec.Template.Spec.Containers[0].Resources.Requests, "the pods are BestEffort")
	})
}

func TestTakeoverStartsADrainedWorkersNodeAgain(t *testing.T) {
	sim.Run(t, withInheritedFlags(), func(t *testing.T, env *sim.Env) {
		p, node := precede(t, env), env.StorageNodes()[2]
		worker, set := node.Spec.WorkerNode, &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet)}
		env.Cordon(worker)
		p.stop(node)
		p.setStatus(set, func() {
			set.Status.DrainCoordination =
				[]v1alpha1.DrainCoordination{{Hostname: worker, Phase: v1alpha1.DrainDraining, StartedAt: metav1.Now()}}
		})
		effects := p.handOver()

		env.DrainIs(worker, v1alpha1.DrainDraining, "when it is uncordoned")
		env.BudgetsAre(3)
		env.Uncordon(worker)
		env.DrainIs(worker, "")
		assert.Equal(t, map[string]int{"node.restart": 1}, effects())
	})
}

func TestTakeoverContinuesARollingRestartFromTheNodeThatIsDown(t *testing.T) {
	sim.Run(t, withInheritedFlags(), func(t *testing.T, env *sim.Env) {
		p, nodes, op := precede(t, env), env.StorageNodes(), harness.ClusterOp("roll", v1alpha1.ClusterRollingRestart)
		env.Create(op)
		p.stop(nodes[3])
		p.setStatus(op, func() {
			op.Status.OpsStatus = v1alpha1.OpsStatus{Phase: v1alpha1.OpsRunning, StartedAt: new(metav1.Now())}
			op.Status.NodeRollingRestartStatus = &v1alpha1.NodeRollingRestartStatus{
				NodePhase: "shutting-down", PhaseTriggered: true,
				ProcessedNodes: []string{nodes[0].Status.UUID, nodes[1].Status.UUID},
				PendingNodes:   []string{nodes[3].Status.UUID, nodes[2].Status.UUID},
			}
		})
		effects := p.handOver()

		env.OpEnds(op, v1alpha1.OpsSucceeded)
		assert.Equal(t, map[string]int{"node.shutdown": 1, "node.restart": 2}, effects())
		assert.Equal(t, 1, env.Backend.Stats().MaxHostsDown)
	})
}

func TestTakeoverPromotesARelocationAndDoesNotRepeatIt(t *testing.T) {
	sim.Run(t, withInheritedFlags(), func(t *testing.T, env *sim.Env) {
		p, node, target := precede(t, env), env.StorageNodes()[3], harness.Machine(harness.Worker(5))
		config := &corev1.ConfigMap{ObjectMeta: harness.Meta(sandbox.ExampleSet + "-per-node-config")}
		env.Edit(config, func() { config.Data[target.Name] = config.Data[node.Spec.WorkerNode] })
		env.Edit(target, func() {
			target.Labels[manifest.LabelSet], target.Labels[manifest.LabelNodeType] =
				sandbox.ExampleSet, manifest.NodeType(sandbox.ExampleCluster)
		})
		names := &discoveryv1.EndpointSlice{ObjectMeta: harness.Meta(sandbox.ExampleSet + "-storage-node-api-endpoints")}
		env.Edit(names, func() {
			names.Endpoints = append(names.Endpoints,
				discoveryv1.Endpoint{Addresses: []string{topology.WorkerIP(target)}, Hostname: new(manifest.ShortHost(target.Name))})
		})
		agents := exampleAgents()
		env.WaitFor(agents, func() bool { return agents.Status.NumberReady == 5 })
		op := harness.Op("relocate", v1alpha1.ActionMigrate, node)
		op.Spec.TargetWorkerNode = target.Name
		p.begin(op, v1alpha1.SubPhaseRestarting)
		p.stop(node)
		p.drive(node, "restart", map[string]string{"node_address": manifest.NodeAPIAddress(sandbox.Namespace, target.Name)}, "online")
		effects := p.handOver()

		env.OpEnds(op, v1alpha1.OpsSucceeded)
		env.Get(&node)
		assert.Equal(t, target.Name, node.Spec.WorkerNode)
		assert.Equal(t, map[string]int{"node.promote": 1}, effects())
	})
}

func TestTakeoverFinishesARemovalAndItsRunningMigration(t *testing.T) {
	sim.Run(t, withInheritedFlags(), func(t *testing.T, env *sim.Env) {
		nodes, volume := env.StorageNodes(), env.Volumes[0]
		env.Backend.HoldMigrations(true)
		env.Run(harness.Op("suspend", v1alpha1.ActionSuspend, nodes[0]))
		migration := harness.Migration("drain-"+nodes[0].Status.UUID[:8], volume, nodes[1].Status.UUID)
		env.Create(migration)
		env.WaitFor(migration, func() bool { return migration.Status.Phase == v1alpha1.MigrationRunning })

		p, op := precede(t, env), harness.Op("retire", v1alpha1.ActionRemove, nodes[0])
		op.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(&nodes[0], v1alpha1.GroupVersion.WithKind("StorageNode"))}
		p.begin(op, v1alpha1.SubPhaseMigrating)
		// That operator removes the node of a worker that is dropped from its set.
		set := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet)}
		env.Edit(set, func() { set.Spec.WorkerNodes = set.Spec.WorkerNodes[1:] })
		env.Edit(&nodes[0], func() { nodes[0].Finalizers = []string{v1alpha1.FinalizerNode} })
		env.Delete(&nodes[0])
		env.Edit(migration, func() {
			migration.Labels = map[string]string{v1alpha1.LabelDrainNode: nodes[0].Status.UUID}
			migration.OwnerReferences =
				[]metav1.OwnerReference{*metav1.NewControllerRef(op, v1alpha1.GroupVersion.WithKind("StorageNodeOps"))}
		})
		p.leaveRunning(migration)
		workload, effects := env.StartWorkload(), p.handOver()

		env.WaitFor(migration, func() bool { return len(migration.Finalizers) == 1 })
		env.Backend.HoldMigrations(false)
		env.WaitGone(&nodes[0])
		workload.Verify()
		assert.Equal(t, nodes[1].Status.UUID, env.NodeOf(volume))
		assert.Subset(t, effects(), map[string]int{"migration.cutover": 1, "node.remove": 1})
		assert.NotContains(t, effects(), "migration.create")
	})
}
