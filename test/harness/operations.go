package harness

import (
	"net/http"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/sandbox"
)

// Op returns a StorageNodeOps to create.
func Op(name string, action v1alpha1.NodeAction, node v1alpha1.StorageNode) *v1alpha1.StorageNodeOps {
	return &v1alpha1.StorageNodeOps{ObjectMeta: Meta(name), Spec: v1alpha1.StorageNodeOpsSpec{StorageNodeRef: node.Name, Action: action}}
}

// Migration returns a VolumeMigration to create.
func Migration(name string, volume Volume, target string) *v1alpha1.VolumeMigration {
	return &v1alpha1.VolumeMigration{ObjectMeta: Meta(name), Spec: v1alpha1.VolumeMigrationSpec{PVName: volume.PV, TargetNodeUUID: target}}
}

// Run creates an operation and requires it to succeed.
func (e *Env) Run(op *v1alpha1.StorageNodeOps) {
	e.t.Helper()
	e.Create(op)
	e.OpEnds(op, v1alpha1.OpsSucceeded)
}

// OpEnds waits for an operation to end, and requires the given phase.
func (e *Env) OpEnds(op kinds.Operation, phase v1alpha1.OpsPhase) {
	e.t.Helper()
	e.WaitFor(op, func() bool { return op.Ops().Phase.Final() && len(op.GetFinalizers()) == 0 })
	require.Equal(e.t, phase, op.Ops().Phase, op.Ops().Message)
}

// OpSays waits until an operation's message holds all the texts.
func (e *Env) OpSays(op kinds.Operation, texts ...string) {
	e.t.Helper()
	e.WaitFor(op, func() bool { return op.Ops().Phase.Final() || ContainsAll(op.Ops().Message, texts...) })
	require.True(e.t, ContainsAll(op.Ops().Message, texts...), "%q lacks one of %q", op.Ops().Message, texts)
}

// ClusterOp returns a StorageClusterOps on the example cluster to create.
func ClusterOp(name string, action v1alpha1.ClusterAction) *v1alpha1.StorageClusterOps {
	return &v1alpha1.StorageClusterOps{
		ObjectMeta: Meta(name),
		Spec:       v1alpha1.StorageClusterOpsSpec{ClusterRef: sandbox.ExampleCluster, Action: action},
	}
}

// MigrationEnds waits for a migration to end, and requires the given phase.
func (e *Env) MigrationEnds(m *v1alpha1.VolumeMigration, phase v1alpha1.MigrationPhase) {
	e.t.Helper()
	e.WaitFor(m, func() bool { return m.Status.Phase.Final() && len(m.Finalizers) == 0 })
	require.Equal(e.t, phase, m.Status.Phase, m.Status.Message)
}

// MigrationSays waits until a migration's message holds the text.
func (e *Env) MigrationSays(m *v1alpha1.VolumeMigration, text string) {
	e.t.Helper()
	e.WaitFor(m, func() bool { return m.Status.Phase.Final() || strings.Contains(m.Status.Message, text) })
	require.Contains(e.t, m.Status.Message, text)
}

// ContainsAll reports whether text holds every part.
func ContainsAll(text string, parts ...string) bool {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return false
		}
	}
	return true
}

// Cluster returns the example's StorageCluster.
func (e *Env) Cluster() *v1alpha1.StorageCluster {
	e.t.Helper()
	cluster := &v1alpha1.StorageCluster{ObjectMeta: Meta(sandbox.ExampleCluster)}
	e.Get(cluster)
	return cluster
}

// WaitIdle waits until nothing is claimed from the budget, charged to it or admitted by it, and
// no node is locked or drained.
func (e *Env) WaitIdle() {
	e.t.Helper()
	cluster := e.Cluster()
	e.WaitFor(cluster, func() bool {
		budget := cluster.Status.Budget
		return budget.ReadAt != nil && len(cluster.Status.Drains)+len(budget.Claims)+len(budget.Charges)+len(budget.Migrations) == 0
	})
	for _, node := range e.StorageNodes() {
		e.WaitFor(&node, func() bool { return node.Status.ActiveOpsRef == "" })
	}
}

// NodePath returns a node's path in the backend's API.
func (e *Env) NodePath(node v1alpha1.StorageNode) string {
	e.t.Helper()
	return "/clusters/" + e.Cluster().Status.UUID + "/storage-nodes/" + node.Status.UUID + "/"
}

// BackendStatus asks the backend for a node's status.
func (e *Env) BackendStatus(node v1alpha1.StorageNode) string {
	e.t.Helper()
	var reply struct{ Status string }
	e.REST(http.MethodGet, e.NodePath(node), nil, &reply)
	return reply.Status
}

// Effects returns a function that tells what has really happened in the backend since this call.
func (e *Env) Effects() func() map[string]int {
	before := e.Backend.Stats().Effects
	return func() map[string]int {
		since := map[string]int{}
		for kind, count := range e.Backend.Stats().Effects {
			if count > before[kind] {
				since[kind] = count - before[kind]
			}
		}
		return since
	}
}

// KStatus returns what Flux and other users of kstatus make of an object.
func (e *Env) KStatus(object client.Object) kstatus.Status {
	e.t.Helper()
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	require.NoError(e.t, err)
	result, err := kstatus.Compute(&unstructured.Unstructured{Object: content})
	require.NoError(e.t, err)
	return result.Status
}
