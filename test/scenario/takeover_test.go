package scenario_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/test/harness"
)

// predecessor plays simplyblock's operator, on a cluster that Ballast has built.
type predecessor struct {
	*harness.Env

	t *testing.T
}

func operatorLease() *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: harness.Meta("283b3903.simplyblock.io")}
}

func exampleAgents() *appsv1.DaemonSet {
	return &appsv1.DaemonSet{ObjectMeta: harness.Meta("simplyblock-storage-node-ds-" + sandbox.ExampleSet)}
}

// precede stops Ballast, takes the lease, and wipes what only Ballast writes.
func precede(t *testing.T, env *harness.Env) predecessor {
	p := predecessor{env, t}
	require.NoError(t, env.Sandbox.StopOperator())
	p.holdLease("simplyblock-operator")
	require.NoError(t, env.Client.DeleteAllOf(t.Context(), &policyv1.PodDisruptionBudget{}, client.InNamespace(sandbox.Namespace)))
	cluster := env.Cluster()
	p.setStatus(cluster, func() {
		cluster.Status.StandardStatus, cluster.Status.Budget, cluster.Status.CreatedWith = v1alpha1.StandardStatus{}, v1alpha1.Budget{}, nil
	})
	for _, node := range env.StorageNodes() {
		p.setStatus(&node, func() { node.Status.StandardStatus, node.Status.Add = v1alpha1.StandardStatus{}, nil })
		worker := harness.Machine(node.Spec.WorkerNode)
		env.Edit(worker, func() { delete(worker.Annotations, v1alpha1.AnnotationAgentConfig) })
	}
	return p
}

func (p predecessor) holdLease(holder string) {
	lease := operatorLease()
	p.Edit(lease, func() { lease.Spec.HolderIdentity, lease.Spec.LeaseDurationSeconds = &holder, new(int32(3600)) })
}

// handOver returns what has happened in the backend since.
func (p predecessor) handOver() func() map[string]int {
	effects := p.Effects()
	p.holdLease("")
	require.NoError(p.t, p.Sandbox.StartOperator())
	return effects
}

func (p predecessor) setStatus(object client.Object, change func()) {
	p.t.Helper()
	p.Get(object)
	patch := client.MergeFrom(object.DeepCopyObject().(client.Object))
	change()
	require.NoError(p.t, p.Client.Status().Patch(p.t.Context(), object, patch))
}

// begin leaves an operation whose current request has been sent.
func (p predecessor) begin(op *v1alpha1.StorageNodeOps, subPhase v1alpha1.SubPhase) {
	p.Create(op)
	p.setStatus(op, func() {
		op.Status.SubPhase, op.Status.OpsStatus = subPhase, v1alpha1.OpsStatus{Phase: v1alpha1.OpsRunning, StartedAt: new(metav1.Now()), Triggered: true}
	})
	node := &v1alpha1.StorageNode{ObjectMeta: harness.Meta(op.Spec.StorageNodeRef)}
	p.setStatus(node, func() { node.Status.ActiveOpsRef = op.Name })
}

// drive repeats a request, which the backend may drop, until the node has the status.
func (p predecessor) drive(node v1alpha1.StorageNode, request string, body any, status string) {
	p.t.Helper()
	p.Eventually(func() (err error) {
		now := p.BackendStatus(node)
		if now == status {
			return nil
		}
		if !strings.HasPrefix(now, "in_") {
			_, err = p.TryREST(http.MethodPost, p.NodePath(node)+request, body, nil)
		}
		return errors.Join(err, errors.New("the node is "+now))
	})
}

func (p predecessor) stop(node v1alpha1.StorageNode) { p.drive(node, "shutdown", nil, "offline") }

// leavePlane makes the storage plane and the disruption budgets that operator's.
func (p predecessor) leavePlane() {
	set, agents := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet)}, exampleAgents()
	p.Get(set)
	owner := []metav1.OwnerReference{*metav1.NewControllerRef(set, v1alpha1.GroupVersion.WithKind("StorageNodeSet"))}
	p.Edit(agents, func() {
		agents.Annotations, agents.OwnerReferences = nil, owner
		agents.Spec.Template.Spec.Containers[0].Command = []string{"sh", "-c", "the predecessor's script"}
		agents.Spec.UpdateStrategy = appsv1.DaemonSetUpdateStrategy{Type: appsv1.RollingUpdateDaemonSetStrategyType}
	})
	p.Edit(set, func() {
		set.Spec.ContainerResources = &corev1.ResourceRequirements{}
		set.Spec.InitContainerResources = &corev1.ResourceRequirements{}
	})
	for _, object := range sharedObjects() {
		p.Edit(object, func() {
			object.SetLabels(nil)
			object.SetOwnerReferences(owner)
		})
	}
	budget := func(name string, labels, selects map[string]string) {
		p.Create(&policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.Namespace, Name: name, Labels: labels},
			Spec:       policyv1.PodDisruptionBudgetSpec{MaxUnavailable: new(intstr.FromInt32(0)), Selector: &metav1.LabelSelector{MatchLabels: selects}},
		})
	}
	budget("simplyblock-operator-self", nil, map[string]string{"app": "simplyblock-operator"})
	for _, worker := range set.Spec.WorkerNodes {
		pod := p.SPDKPod(worker)
		p.Edit(pod, func() { pod.Labels["simplyblock.io/drain-node"] = worker })
		budget("simplyblock-drain-"+worker, map[string]string{"simplyblock.io/managed-by": "drain-coordinator"}, map[string]string{"simplyblock.io/drain-node": worker})
	}
	p.WaitFor(agents, func() bool {
		status := agents.Status
		return status.ObservedGeneration == agents.Generation && status.UpdatedNumberScheduled == 4 && status.NumberReady == 4 && len(p.storagePods()) == 8
	})
}

// leaveValidationJob leaves a Job that has not started, of a migration that has ended.
func (p predecessor) leaveValidationJob() *batchv1.Job {
	move := harness.Migration("ended", p.Volumes[0], p.NodeOf(p.Volumes[0]))
	p.Create(move)
	p.setStatus(move, func() { move.Status.Phase = v1alpha1.MigrationCompleted })
	job := &batchv1.Job{ObjectMeta: harness.Meta("vmig-validate-inherited"), Spec: batchv1.JobSpec{Suspend: new(true)}}
	owner := metav1.NewControllerRef(move, v1alpha1.GroupVersion.WithKind("VolumeMigration"))
	job.OwnerReferences = []metav1.OwnerReference{*owner}
	job.Spec.Template.Spec = corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "validate", Image: "theirs"}},
	}
	p.Create(job)
	return job
}

func sharedObjects() []client.Object {
	return []client.Object{
		&corev1.ConfigMap{ObjectMeta: harness.Meta(sandbox.ExampleSet + "-per-node-config")},
		&corev1.Service{ObjectMeta: harness.Meta(manifest.NodeAPIServiceName)},
		&corev1.ServiceAccount{ObjectMeta: harness.Meta("simplyblock-storage-node-sa")},
	}
}

// storagePods returns the UIDs of the agents and the SPDK pods.
func (p predecessor) storagePods() (uids []types.UID) {
	var pods corev1.PodList
	require.NoError(p.t, p.Client.List(p.t.Context(), &pods, client.InNamespace(sandbox.Namespace)))
	for _, pod := range pods.Items {
		if pod.Labels[manifest.LabelApp] == manifest.StorageNodeApp || manifest.Guarded(&pod) {
			uids = append(uids, pod.UID)
		}
	}
	return uids
}

func TestTakeover(t *testing.T) {
	t.Parallel()
	env := harness.Start(t, harness.Options{Example: true, Volumes: 1, Sandbox: sandbox.Options{
		OperatorArgs: []string{"--leader-elect", "--latency-percentile=p99", "--zap-log-level=info"},
	}})
	step(t, env, "the plane and its budgets are adopted, and nothing restarts", adoptsThePlane)
	step(t, env, "a change to the set replaces the agents under the safety budget", replacesAgentsUnderTheBudget)
	step(t, env, "kinds that are not served are reported", reportsUnservedKinds)
	step(t, env, "a drained worker's node is started again", continuesADrain)
	step(t, env, "a rolling restart goes on from the node that is down", continuesARollingRestart)
	step(t, env, "a relocation is promoted, not repeated", continuesARelocation)
	step(t, env, "a removal and its running copy finish", continuesARemoval)
}

func adoptsThePlane(t *testing.T, env *harness.Env) {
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

	t.Log("Ballast stands by while the lease is held")
	logged := len(env.OperatorLog())
	require.NoError(t, env.Sandbox.StartOperator())
	require.NoError(t, env.Sandbox.WaitForOperator(t.Context()))
	env.Eventually(func() error {
		if !strings.Contains(env.OperatorLog()[logged:], "to acquire leader lease") {
			return errors.New("Ballast has not asked for the lease")
		}
		return nil
	})
	assert.Empty(t, env.Cluster().Status.Conditions)
	budgets, err := env.Client.Watch(t.Context(), &policyv1.PodDisruptionBudgetList{})
	require.NoError(t, err)
	defer budgets.Stop()
	p.holdLease("")

	env.OpEnds(restart, v1alpha1.OpsSucceeded)
	env.WaitGone(validation)
	env.Kubectl("wait", "--for=condition=WorkersProtected", "--timeout=1m", "storagecluster/"+sandbox.ExampleCluster)
	env.Kubectl("wait", "--for=condition=Ready", "--timeout=1m", "storagecluster,storagenodeset,storagenode,storagepool", "--all")
	for _, object := range append(sharedObjects(), agents) {
		env.WaitFor(object, func() bool { return len(object.GetOwnerReferences()) == 0 })
	}
	for _, budget := range env.BudgetsAre(4) {
		assert.Contains(t, budget.Name, "ballast-")
	}
	env.Eventually(func() error {
		if left := env.Kubectl("get", "pods", "-l", "simplyblock.io/drain-node", "-o", "name"); left != "" {
			return errors.New("still labelled: " + left)
		}
		return nil
	})
	held := map[string]bool{}
	for gone := 0; gone < 4; {
		event := <-budgets.ResultChan()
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
}

func replacesAgentsUnderTheBudget(t *testing.T, env *harness.Env) {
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
}

func reportsUnservedKinds(t *testing.T, env *harness.Env) {
	installCRD(t, env, v1alpha1.GroupVersion.String(), "ReplicationPair", "replicationpairs")
	installCRD(t, env, v1alpha1.GroupVersion.String(), "ReplicationOps", "replicationops")
	env.Apply(`{apiVersion: storage.simplyblock.io/v1alpha1, kind: ReplicationPair,
metadata: {namespace: simplyblock, name: east, finalizers: [storage.simplyblock.io/replicationpair-finalizer]}}`)
	cluster := env.Cluster()
	served := func() *metav1.Condition {
		return meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.ConditionKindsServed)
	}
	env.WaitFor(cluster, func() bool { return served() != nil })
	assert.Contains(t, served().Message, "ReplicationPair (1)")
	pair := &metav1.PartialObjectMetadata{ObjectMeta: harness.Meta("east")}
	pair.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("ReplicationPair"))
	env.Get(pair)
	env.WaitForEvent(pair, v1alpha1.ReasonKindNotServed)

	t.Log("the predecessor's webhook explains why there is no failover")
	hooks := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "simplyblock-operator-validating-webhook-configuration"}}
	env.Edit(hooks, func() {
		config := hooks.Webhooks[0].ClientConfig
		config.URL = new((*config.URL)[:strings.LastIndex(*config.URL, "/")] + "/validate-storage-simplyblock-io-v1alpha1-replicationops")
		hooks.Webhooks = append(hooks.Webhooks, admissionv1.ValidatingWebhook{
			Name: "replicationops.simplyblock.io", ClientConfig: config, SideEffects: new(admissionv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
			Rules: []admissionv1.RuleWithOperations{{Operations: []admissionv1.OperationType{admissionv1.Create}, Rule: admissionv1.Rule{
				APIGroups: []string{v1alpha1.GroupVersion.Group}, APIVersions: []string{"*"}, Resources: []string{"replicationops"},
			}}},
		})
	})
	env.Eventually(func() error {
		failover := &unstructured.Unstructured{}
		failover.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("ReplicationOps"))
		failover.SetName("failover")
		if err := client.NewNamespacedClient(env.Client, sandbox.Namespace).Create(t.Context(), failover, client.DryRunAll); !strings.Contains(fmt.Sprint(err), "does not serve replication") {
			return fmt.Errorf("the answer is: %w", err)
		}
		return nil
	})

	env.Kubectl("delete", "replicationpair", "east", "--timeout=1m")
	env.WaitFor(cluster, func() bool { return served() == nil })
}

func continuesADrain(t *testing.T, env *harness.Env) {
	p, node := precede(t, env), env.StorageNodes()[2]
	worker, set := node.Spec.WorkerNode, &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet)}
	env.Kubectl("cordon", worker)
	p.stop(node)
	p.setStatus(set, func() {
		set.Status.DrainCoordination = []v1alpha1.DrainCoordination{{Hostname: worker, Phase: v1alpha1.DrainDraining, StartedAt: metav1.Now()}}
	})
	effects := p.handOver()

	env.DrainIs(worker, v1alpha1.DrainDraining, "when it is uncordoned")
	env.BudgetsAre(3)
	env.Kubectl("uncordon", worker)
	env.DrainIs(worker, "")
	assert.Equal(t, map[string]int{"node.restart": 1}, effects())
}

func continuesARollingRestart(t *testing.T, env *harness.Env) {
	p, nodes, op := precede(t, env), env.StorageNodes(), harness.ClusterOp("roll", v1alpha1.ClusterRollingRestart)
	env.Create(op)
	p.stop(nodes[3])
	p.setStatus(op, func() {
		op.Status.OpsStatus = v1alpha1.OpsStatus{Phase: v1alpha1.OpsRunning, StartedAt: new(metav1.Now())}
		op.Status.NodeRollingRestartStatus = &v1alpha1.NodeRollingRestartStatus{
			NodePhase: "shutting-down", PhaseTriggered: true,
			ProcessedNodes: []string{nodes[0].Status.UUID, nodes[1].Status.UUID}, PendingNodes: []string{nodes[3].Status.UUID, nodes[2].Status.UUID},
		}
	})
	effects := p.handOver()

	env.OpEnds(op, v1alpha1.OpsSucceeded)
	assert.Equal(t, map[string]int{"node.shutdown": 1, "node.restart": 2}, effects())
	assert.Equal(t, 1, env.Backend.Stats().MaxHostsDown)
}

func continuesARelocation(t *testing.T, env *harness.Env) {
	p, node, target := precede(t, env), env.StorageNodes()[3], harness.Machine(harness.Worker(5))
	config := &corev1.ConfigMap{ObjectMeta: harness.Meta(sandbox.ExampleSet + "-per-node-config")}
	env.Edit(config, func() { config.Data[target.Name] = config.Data[node.Spec.WorkerNode] })
	env.Edit(target, func() {
		target.Labels[manifest.LabelSet], target.Labels[manifest.LabelNodeType] = sandbox.ExampleSet, manifest.NodeType(sandbox.ExampleCluster)
	})
	names := &discoveryv1.EndpointSlice{ObjectMeta: harness.Meta(sandbox.ExampleSet + "-storage-node-api-endpoints")}
	env.Edit(names, func() {
		names.Endpoints = append(names.Endpoints, discoveryv1.Endpoint{Addresses: []string{topology.WorkerIP(target)}, Hostname: new(manifest.ShortHost(target.Name))})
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
}

func continuesARemoval(t *testing.T, env *harness.Env) {
	nodes, volume := env.StorageNodes(), env.Volumes[0]
	env.Backend.HoldMigrations(true)
	env.Run(harness.Op("suspend", v1alpha1.ActionSuspend, nodes[0]))
	move := harness.Migration("drain-"+nodes[0].Status.UUID[:8], volume, nodes[1].Status.UUID)
	env.Create(move)
	env.WaitFor(move, func() bool { return move.Status.Phase == v1alpha1.MigrationRunning })

	p, op := precede(t, env), harness.Op("retire", v1alpha1.ActionRemove, nodes[0])
	op.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(&nodes[0], v1alpha1.GroupVersion.WithKind("StorageNode"))}
	p.begin(op, v1alpha1.SubPhaseMigrating)
	// That operator removes the node of a worker that is dropped from its set.
	set := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet)}
	env.Edit(set, func() { set.Spec.WorkerNodes = set.Spec.WorkerNodes[1:] })
	env.Edit(&nodes[0], func() { nodes[0].Finalizers = []string{v1alpha1.FinalizerNode} })
	env.Delete(&nodes[0])
	env.Edit(move, func() {
		move.Finalizers, move.Labels = nil, map[string]string{v1alpha1.LabelDrainNode: nodes[0].Status.UUID}
		move.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(op, v1alpha1.GroupVersion.WithKind("StorageNodeOps"))}
	})
	p.setStatus(move, func() {
		status := &move.Status
		status.StandardStatus, status.CreationRevision, status.Queued = v1alpha1.StandardStatus{}, "", false
		status.Prepare, status.Continue, status.Connections, status.ValidationJobs = nil, nil, nil, nil
	})
	workload, effects := env.StartWorkload(), p.handOver()

	env.WaitFor(move, func() bool { return len(move.Finalizers) == 1 })
	env.Backend.HoldMigrations(false)
	env.WaitGone(&nodes[0])
	workload.Verify()
	assert.Equal(t, nodes[1].Status.UUID, env.NodeOf(volume))
	assert.Subset(t, effects(), map[string]int{"migration.cutover": 1, "node.remove": 1})
	assert.NotContains(t, effects(), "migration.create")
}
