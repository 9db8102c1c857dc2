package soak_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

// requestKinds run once, and end in one of finalPhases.
var (
	requestKinds = []string{"StorageNodeOps", "StorageClusterOps", "VolumeMigration", "StorageBackup", "BackupSet", "BackupRestore"}
	finalPhases  = []string{"Succeeded", "Completed", "Done", "Failed", "Suspect", "Aborted"}
)

func listOf(kind schema.GroupVersionKind) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}

func objects(t *testing.T, env *sim.Env, kind schema.GroupVersionKind) []unstructured.Unstructured {
	list := listOf(kind)
	require.NoError(t, env.Client.List(t.Context(), list, client.InNamespace(sandbox.Namespace)))
	return list.Items
}

func statusOf(object *unstructured.Unstructured, field string) string {
	value, _, _ := unstructured.NestedString(object.Object, "status", field)
	return value
}

type backendNode struct {
	ID, Status string
	Host       string `json:"mgmt_ip"`
}

func backendNodes(env *sim.Env) []backendNode {
	var nodes []backendNode
	env.REST(http.MethodGet, "/clusters/"+env.Cluster().Status.UUID+"/storage-nodes/", nil, &nodes)
	return nodes
}

type backendVolume struct {
	Name      string
	Node      string `json:"storage_node_id"`
	Migrating bool
}

func backendVolumes(env *sim.Env) []backendVolume {
	pool := &v1alpha1.StoragePool{ObjectMeta: harness.Meta(sandbox.ExamplePool)}
	env.Get(pool)
	var volumes []backendVolume
	env.REST(http.MethodGet, "/clusters/"+env.Cluster().Status.UUID+"/storage-pools/"+pool.Status.UUID+"/volumes/", nil, &volumes)
	return volumes
}

// endState describes both sides in lines that hold no generated name, so that two runs compare.
func endState(t *testing.T, env *sim.Env) []string {
	var lines []string
	volumes := map[string]int{}
	for _, volume := range backendVolumes(env) {
		volumes[volume.Node]++
	}
	for _, node := range backendNodes(env) {
		lines = append(lines, fmt.Sprintf("backend node on %s is %s with %d volumes", node.Host, node.Status, volumes[node.ID]))
	}
	for _, node := range env.StorageNodes() {
		lines = append(lines, fmt.Sprintf("StorageNode on %s is %s, finalizers %v", node.Spec.WorkerNode, node.Status.Status, node.Finalizers))
	}
	for _, kind := range append([]string{"StorageCluster", "StorageNodeSet", "StoragePool", "BackupChain"}, requestKinds...) {
		for _, object := range objects(t, env, v1alpha1.GroupVersion.WithKind(kind)) {
			workers, _, _ := unstructured.NestedStringSlice(object.Object, "spec", "workerNodes")
			snapshots, _, _ := unstructured.NestedSlice(object.Object, "status", "snapshots")
			moved, _, _ := unstructured.NestedInt64(object.Object, "status", "volumesMigrated")
			lines = append(lines, fmt.Sprintf("%s is %s%s and %s, finalizers %v, workers %v, %d snapshots, %d volumes migrated",
				kind, statusOf(&object, "phase"), statusOf(&object, "status"), env.KStatus(&object),
				object.GetFinalizers(), workers, len(snapshots), moved))
		}
	}
	for _, kind := range []schema.GroupVersionKind{
		corev1.SchemeGroupVersion.WithKind("Secret"), corev1.SchemeGroupVersion.WithKind("ConfigMap"),
		corev1.SchemeGroupVersion.WithKind("Service"), corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"),
		corev1.SchemeGroupVersion.WithKind("PersistentVolume"), policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget"),
		{Group: "apps", Version: "v1", Kind: "DaemonSet"}, {Group: "storage.k8s.io", Version: "v1", Kind: "StorageClass"},
	} {
		lines = append(lines, fmt.Sprintf("%d of %s", len(objects(t, env, kind)), kind.Kind))
	}
	slices.Sort(lines)
	return lines
}

// settled says what is still going on, if anything.
func settled(t *testing.T, env *sim.Env) error {
	for _, check := range []func(*testing.T, *sim.Env) error{unfinished, leftovers, lagging} {
		if err := check(t, env); err != nil {
			return err
		}
	}
	return nil
}

// unfinished names the requests that have not ended and let go.
func unfinished(t *testing.T, env *sim.Env) error {
	var open []error
	for _, kind := range requestKinds {
		for _, request := range objects(t, env, v1alpha1.GroupVersion.WithKind(kind)) {
			phase := statusOf(&request, "phase")
			if !slices.Contains(finalPhases, phase) || request.GetDeletionTimestamp() != nil ||
				slices.Contains(request.GetFinalizers(), v1alpha1.FinalizerOperation) {
				open = append(open, fmt.Errorf("%s/%s is %s: %s", kind, request.GetName(), phase, statusOf(&request, "message")))
			}
		}
		if len(open) > 0 {
			break
		}
	}
	return errors.Join(open...)
}

// leftovers names the locks, grants, drains, migrations, realignments and Jobs that remain.
func leftovers(t *testing.T, env *sim.Env) error {
	var left []error
	status := env.Cluster().Status
	if budget := status.Budget; budget.ReadAt == nil || len(status.Drains)+len(budget.Claims)+len(budget.Migrations) > 0 ||
		slices.ContainsFunc(budget.Charges, func(c v1alpha1.Charge) bool { return c.Resyncing }) {
		left = append(left, fmt.Errorf("drains %+v, claims %+v, charges %+v, migrations %+v",
			status.Drains, budget.Claims, budget.Charges, budget.Migrations))
	}
	if status.RealignedGeneration < status.VolumeMoveGeneration {
		left = append(left, errors.New("the data of migrated volumes has not been realigned"))
	}
	for _, node := range env.StorageNodes() {
		if node.Status.ActiveOpsRef != "" {
			left = append(left, fmt.Errorf("%s is locked by %s", node.Name, node.Status.ActiveOpsRef))
		}
	}
	for _, volume := range backendVolumes(env) {
		if volume.Migrating {
			left = append(left, fmt.Errorf("the backend holds a migration of %s", volume.Name))
		}
	}
	var jobs batchv1.JobList
	require.NoError(t, env.Client.List(t.Context(), &jobs))
	for _, job := range jobs.Items {
		// Those of a failed migration stay for their logs, until their time to live ends.
		owner := &v1alpha1.VolumeMigration{}
		_ = env.Client.Get(t.Context(), client.ObjectKey{Namespace: job.Namespace, Name: job.OwnerReferences[0].Name}, owner)
		if owner.Status.Phase != v1alpha1.MigrationFailed || job.Status.Active > 0 || job.Spec.TTLSecondsAfterFinished == nil {
			left = append(left, fmt.Errorf("job %s remains", job.Name))
		}
	}
	return errors.Join(left...)
}

// lagging names what has yet to catch up with the backend.
func lagging(t *testing.T, env *sim.Env) error {
	var behind []error
	truth, away := map[string]string{}, 0
	for _, node := range backendNodes(env) {
		truth[node.ID] = node.Status
	}
	protected, cluster := 0, env.Cluster()
	for _, node := range env.StorageNodes() {
		if node.Status.Status != truth[node.Status.UUID] {
			behind = append(behind, fmt.Errorf("%s shows %s, and is %s", node.Name, node.Status.Status, truth[node.Status.UUID]))
		}
		if node.Status.Status != "removed" {
			protected++
		}
		if node.Status.Status != "removed" && node.Status.Status != "online" {
			away++
		}
	}
	if budgets := objects(t, env, policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget")); len(budgets) != protected {
		behind = append(behind, fmt.Errorf("%d disruption budgets stand for %d storage workers", len(budgets), protected))
	}
	if away == 0 && len(cluster.Status.Budget.Charges) > 0 {
		behind = append(behind, fmt.Errorf("charges remain: %+v", cluster.Status.Budget.Charges))
	}
	return errors.Join(behind...)
}

// silence is several retry intervals, and several idle polls.
const silence = 100 * time.Second

// awaitSilence waits until the operator has changed nothing for a while, although it reads the backend.
func awaitSilence(env *sim.Env) {
	env.Eventually(func() error {
		env.Traffic.Reset()
		env.Pass(silence)
		changes, requests := env.Traffic.Counts()
		for route, count := range requests {
			if !strings.HasPrefix(route, http.MethodGet) {
				changes[route] = count
			}
		}
		// client-go counts repeated events, and sends the counts minutes later.
		delete(changes, "PATCH events")
		if changes.Total() > 0 || requests["GET /clusters/*/storage-nodes/"] == 0 {
			return fmt.Errorf("the operator keeps writing, or does not read: %v, %v", changes, requests)
		}
		return nil
	})
}
