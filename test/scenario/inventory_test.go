package scenario_test

import (
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/test/harness"
)

// awaitReason waits until a condition has the reason, for the current spec, and its message the text.
func awaitReason(t *testing.T, env *harness.Env, object status.Object, kind, reason, text string) {
	t.Helper()
	env.WaitFor(object, func() bool {
		c := meta.FindStatusCondition(object.Standard().Conditions, kind)
		return c != nil && c.ObservedGeneration == object.GetGeneration() && c.Reason == reason && strings.Contains(c.Message, text)
	})
}

func TestRealignmentAndInventory(t *testing.T) {
	t.Parallel()
	env := harness.Start(t, harness.Options{Example: true, Volumes: 2})
	nodes, cluster, effects := env.StorageNodes(), env.Cluster(), env.Effects()
	configure := func(env *harness.Env, settings v1alpha1.DataRealignment) {
		env.Edit(cluster, func() {
			cluster.Spec.VolumeMigrationSettings = &v1alpha1.VolumeMigrationSettings{DataRealignment: &settings}
		})
	}
	trigger := func(env *harness.Env) {
		env.Kubectl("annotate", "storagecluster", cluster.Name, v1alpha1.AnnotationTriggerRealignment+"=now")
	}
	realigned := func(t *testing.T, env *harness.Env, moves int64, times int) {
		t.Helper()
		env.WaitFor(cluster, func() bool {
			return cluster.Status.RealignedGeneration == moves && cluster.Annotations[v1alpha1.AnnotationTriggerRealignment] == "" &&
				meta.IsStatusConditionTrue(cluster.Status.Conditions, v1alpha1.ConditionDataAligned) && !cluster.Status.Budget.Realigning
		})
		assert.Equal(t, moves, cluster.Status.VolumeMoveGeneration)
		assert.Equal(t, times, effects()["cluster.rebalance"])
	}

	step(t, env, "a move is counted once, and realigned after its interval across a restart", func(t *testing.T, env *harness.Env) {
		for _, name := range []string{"move", "already-there"} {
			m := harness.Migration(name, env.Volumes[0], nodes[2].Status.UUID)
			env.Create(m)
			env.MigrationEnds(m, v1alpha1.MigrationCompleted)
		}
		configure(env, v1alpha1.DataRealignment{Interval: "soon"})
		awaitReason(t, env, cluster, v1alpha1.ConditionSpecApplied, v1alpha1.ReasonNoEffect, `dataRealignment.interval: "soon"`)
		awaitReason(t, env, cluster, v1alpha1.ConditionDataAligned, v1alpha1.ReasonRealignmentNotDue, "is due at")
		assert.Zero(t, effects()["cluster.rebalance"])

		whileOperatorIsDown(t, env, func() { configure(env, v1alpha1.DataRealignment{Interval: "1s"}) })
		realigned(t, env, 1, 1)
		assert.NotNil(t, cluster.Status.LastDataRealignmentAt)
		env.WaitForEvent(cluster, v1alpha1.EventDataRealignmentTriggered)
	})

	step(t, env, "the annotation waits for migrations, even deleted ones, and outlasts a refusal", func(t *testing.T, env *harness.Env) {
		configure(env, v1alpha1.DataRealignment{Interval: "1h", MinMoves: new(int32(5))})
		env.Backend.HoldMigrations(true)
		env.Backend.Refuse(1, "/rebalance")
		m := harness.Migration("held", env.Volumes[0], nodes[0].Status.UUID)
		env.Create(m)
		env.WaitFor(m, func() bool { return m.Status.Phase == v1alpha1.MigrationRunning })
		trigger(env)
		awaitReason(t, env, cluster, v1alpha1.ConditionDataAligned, v1alpha1.ReasonBlocked, "migrations are under way")
		env.Delete(m)
		env.Backend.HoldMigrations(false)
		realigned(t, env, 2, 2)
	})

	step(t, env, "a disabled realignment says so, and keeps the request", func(t *testing.T, env *harness.Env) {
		configure(env, v1alpha1.DataRealignment{Enabled: new(false)})
		trigger(env)
		env.WaitFor(cluster, func() bool {
			return meta.IsStatusConditionFalse(cluster.Status.Conditions, v1alpha1.ConditionDataAligned)
		})
		awaitReason(t, env, cluster, v1alpha1.ConditionDataAligned, v1alpha1.ReasonRealignmentDisabled, "dataRealignment.enabled")
		assert.Equal(t, 2, effects()["cluster.rebalance"])
	})

	step(t, env, "the documented command lists exactly the clones", testClones)
	step(t, env, "a Task mirrors, filters and degrades", testTasks)
}

func testClones(t *testing.T, env *harness.Env) {
	backendOnly := outsideOf(env)
	snapshot := backendOnly.create("/volumes/"+env.Volumes[1].ID+"/snapshots", outsideRequest{Name: "nightly"})
	backendOnly.create("/volumes/", outsideRequest{Name: "restored", Snapshot: path.Base(snapshot)})
	list := &v1alpha1.Lvol{ObjectMeta: harness.Meta(v1alpha1.ClusterVolumes)}
	complete := func() bool { return list.Status.Total == 3 && list.Status.Lvols[0].SourceSnapshotName == "nightly" }
	env.WaitFor(list, complete)
	assert.Equal(t, kstatus.CurrentStatus, env.KStatus(list))
	assert.Equal(t, "restored", env.Kubectl("get", "simplyblocklvol", "cluster-volumes", "-o", `jsonpath={.status.lvols[?(@.clonedFromSnapshot!="")].lvolName}`))

	env.Delete(list)
	env.WaitFor(list, complete)
	typo := &v1alpha1.Lvol{ObjectMeta: harness.Meta("typo"), Spec: v1alpha1.LvolSpec{PoolName: "no-such-pool"}}
	env.Create(typo)
	awaitReason(t, env, typo, v1alpha1.ConditionReady, v1alpha1.ReasonInvalidSpec, "spec.poolName")
	assert.Empty(t, typo.Status.Lvols)
}

func testTasks(t *testing.T, env *harness.Env) {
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
	awaitReason(t, env, all, v1alpha1.ConditionReady, v1alpha1.ReasonListed, "")
	awaitReason(t, env, all, v1alpha1.ConditionSpecApplied, v1alpha1.ReasonNoEffect, "spec.subtasks")
	awaitReason(t, env, example, v1alpha1.ConditionReady, v1alpha1.ReasonTaskNotFound, "abc123")
	awaitReason(t, env, one, v1alpha1.ConditionReady, v1alpha1.ReasonListed, "")
	want := []v1alpha1.TaskEntry{{UUID: known[0].ID, TaskType: "node_add", TaskStatus: "done", TaskResult: "Node add result: Success"}}
	assert.Equal(t, want, one.Status.Tasks)
	assert.NotContains(t, all.Status.Tasks, want[0])

	// A volume that is created while its secondary is away breaks the backend's list.
	env.Run(harness.Op("stop", v1alpha1.ActionShutdown, env.StorageNodes()[1]))
	outsideOf(env).volume("lonely", env.StorageNodes()[0])
	awaitReason(t, env, all, v1alpha1.ConditionReady, v1alpha1.ReasonTaskListFailed, "spec.taskID")
	awaitReason(t, env, one, v1alpha1.ConditionTaskListReadable, v1alpha1.ReasonTaskListFailed, "")
	assert.Equal(t, want, one.Status.Tasks)
	assert.Equal(t, kstatus.CurrentStatus, env.KStatus(one))

	env.Delete(all)
	env.WaitGone(all)
}
