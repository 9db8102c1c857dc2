package provision_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

// predecessor plays simplyblock's operator, on a cluster that Ballast has built.
type predecessor struct {
	*sim.Env

	t *testing.T
}

func exampleAgents() *appsv1.DaemonSet {
	return &appsv1.DaemonSet{ObjectMeta: harness.Meta("simplyblock-storage-node-ds-" + sandbox.ExampleSet)}
}

// precede stops Ballast, and wipes what only Ballast writes.
func precede(t *testing.T, env *sim.Env) predecessor {
	p := predecessor{env, t}
	env.StopOperator()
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

// handOver returns what has happened in the backend since.
func (p predecessor) handOver() func() map[string]int {
	effects := p.Effects()
	p.StartOperator()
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
		op.Status.SubPhase, op.Status.OpsStatus =
			subPhase, v1alpha1.OpsStatus{Phase: v1alpha1.OpsRunning, StartedAt: new(metav1.Now()), Triggered: true}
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

// leavePlane makes the storage plane and the PDBs that operator's.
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
	createPDB := func(name string, labels, selects map[string]string) {
		p.Create(&policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.Namespace, Name: name, Labels: labels},
			Spec: policyv1.PodDisruptionBudgetSpec{
				MaxUnavailable: new(intstr.FromInt32(0)), Selector: &metav1.LabelSelector{MatchLabels: selects},
			},
		})
	}
	createPDB("simplyblock-operator-self", nil, map[string]string{"app": "simplyblock-operator"})
	for _, worker := range set.Spec.WorkerNodes {
		pod := p.SPDKPod(worker)
		p.Edit(pod, func() { pod.Labels["simplyblock.io/drain-node"] = worker })
		createPDB("simplyblock-drain-"+worker, map[string]string{"simplyblock.io/managed-by": "drain-coordinator"},
			map[string]string{"simplyblock.io/drain-node": worker})
	}
	p.WaitFor(agents, func() bool {
		status := agents.Status
		return status.ObservedGeneration == agents.Generation && status.UpdatedNumberScheduled == 4 && status.NumberReady == 4 &&
			len(p.storagePods()) == 8
	})
}

// leaveRunning leaves a migration whose copy has begun, without a record of its requests or its paths.
func (p predecessor) leaveRunning(migration *v1alpha1.VolumeMigration) {
	p.Edit(migration, func() { migration.Finalizers = nil })
	p.setStatus(migration, func() {
		status := &migration.Status
		status.StandardStatus, status.CreationRevision, status.Queued = v1alpha1.StandardStatus{}, "", false
		status.Prepare, status.Continue, status.Connections, status.ValidationJobs = nil, nil, nil, nil
	})
}

// leaveValidationJob leaves a Job that has not started, of a migration that has ended.
func (p predecessor) leaveValidationJob() *batchv1.Job {
	migration := harness.Migration("ended", p.Volumes[0], p.NodeOf(p.Volumes[0]))
	p.Create(migration)
	p.setStatus(migration, func() { migration.Status.Phase = v1alpha1.MigrationCompleted })
	job := &batchv1.Job{ObjectMeta: harness.Meta("vmig-validate-inherited"), Spec: batchv1.JobSpec{Suspend: new(true)}}
	owner := metav1.NewControllerRef(migration, v1alpha1.GroupVersion.WithKind("VolumeMigration"))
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
		if pod.Labels[manifest.LabelApp] == manifest.StorageNodeApp ||
			manifest.Guarded(&pod) && pod.Labels[manifest.LabelRole] != manifest.GateRole {
			uids = append(uids, pod.UID)
		}
	}
	return uids
}
