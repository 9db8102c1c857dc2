package volume_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/jsonpath"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func TestInventoryListsExactlyTheClonesWithTheDocumentedQuery(t *testing.T) {
	sim.Run(t, sim.WithVolumes(2), func(t *testing.T, env *sim.Env) {
		cloneInBackend(env, env.Volumes[1], "nightly", "restored")
		list := &v1alpha1.Lvol{ObjectMeta: harness.Meta(v1alpha1.ClusterVolumes)}
		complete := func() bool { return list.Status.Total == 3 && list.Status.Lvols[0].SourceSnapshotName == "nightly" }
		env.WaitFor(list, complete)
		assert.Equal(t, kstatus.CurrentStatus, env.KStatus(list))
		query := jsonpath.New("clones").AllowMissingKeys(true) // As kubectl does.
		require.NoError(t, query.Parse(`{.status.lvols[?(@.clonedFromSnapshot!="")].lvolName}`))
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(list)
		require.NoError(t, err)
		var clones strings.Builder
		require.NoError(t, query.Execute(&clones, content))
		assert.Equal(t, "restored", clones.String())

		env.Delete(list)
		env.WaitFor(list, complete)
		typo := &v1alpha1.Lvol{ObjectMeta: harness.Meta("typo"), Spec: v1alpha1.LvolSpec{PoolName: "no-such-pool"}}
		env.Create(typo)
		awaitReason(env, typo, v1alpha1.ConditionReady, v1alpha1.ReasonInvalidSpec, "spec.poolName")
		assert.Empty(t, typo.Status.Lvols)
	})
}

func TestTaskMirrorsFiltersAndDegrades(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		var known []struct{ ID string }
		env.REST(http.MethodGet, "/clusters/"+env.Volumes[0].ClusterID+"/tasks/", nil, &known)
		require.NotEmpty(t, known)
		task := func(name, id string) *v1alpha1.Task {
			object := &v1alpha1.Task{
				ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.Namespace, Name: name, Finalizers: []string{v1alpha1.FinalizerTask}},
				Spec:       v1alpha1.TaskSpec{ClusterName: sandbox.ExampleCluster, TaskID: id, Subtasks: new(true)},
			}
			env.Create(object)
			return object
		}
		all, one, example := task("all", ""), task("one", strings.ToUpper(known[0].ID)), task("example", "abc123")
		awaitReason(env, all, v1alpha1.ConditionReady, v1alpha1.ReasonListed, "")
		awaitReason(env, all, v1alpha1.ConditionSpecApplied, v1alpha1.ReasonNoEffect, "spec.subtasks")
		awaitReason(env, example, v1alpha1.ConditionReady, v1alpha1.ReasonTaskNotFound, "abc123")
		awaitReason(env, one, v1alpha1.ConditionReady, v1alpha1.ReasonListed, "")
		want := []v1alpha1.TaskEntry{{UUID: known[0].ID, TaskType: "node_add", TaskStatus: "done", TaskResult: "Node add result: Success"}}
		assert.Equal(t, want, one.Status.Tasks)
		assert.NotContains(t, all.Status.Tasks, want[0])

		// A volume that is created while its secondary is away breaks the backend's list.
		env.Run(harness.Op("stop", v1alpha1.ActionShutdown, env.StorageNodes()[1]))
		lonely := map[string]string{"name": "lonely", "size": "1GiB", "host_id": env.StorageNodes()[0].Status.UUID}
		env.REST(http.MethodPost, harness.PoolPath(env.Volumes[0])+"/volumes/", lonely, nil)
		awaitReason(env, all, v1alpha1.ConditionReady, v1alpha1.ReasonTaskListFailed, "spec.taskID")
		awaitReason(env, one, v1alpha1.ConditionTaskListReadable, v1alpha1.ReasonTaskListFailed, "")
		assert.Equal(t, want, one.Status.Tasks)
		assert.Equal(t, kstatus.CurrentStatus, env.KStatus(one))

		env.Delete(all)
		env.WaitGone(all)
	})
}
