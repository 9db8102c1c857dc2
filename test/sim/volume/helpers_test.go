// Package volume_test runs migrations, pins, placement, rebalancing, probes and the inventory in the simulation.
package volume_test

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

// sharedClass adds a pool whose volumes share subsystems.
func sharedClass(env *sim.Env) string {
	pool := &v1alpha1.StoragePool{ObjectMeta: harness.Meta("shared"), Spec: v1alpha1.StoragePoolSpec{
		ClusterName: sandbox.ExampleCluster, StorageClassParameters: &v1alpha1.StorageClassParameters{MaxNamespacePerSubsys: "8"},
	}}
	env.Create(pool)
	env.WaitFor(pool, func() bool { return meta.IsStatusConditionTrue(pool.Status.Conditions, v1alpha1.ConditionReady) })
	return strings.TrimSuffix(sandbox.ExampleClass, sandbox.ExamplePool) + "shared"
}

// configureMigrations returns once the operator has seen the settings.
func configureMigrations(env *sim.Env, settings *v1alpha1.VolumeMigrationSettings) {
	cluster := env.Cluster()
	env.Edit(cluster, func() { cluster.Spec.VolumeMigrationSettings = settings })
	env.WaitFor(cluster, func() bool { return cluster.Status.ObservedGeneration == cluster.Generation })
}

// conditioned is one of Ballast's objects.
type conditioned interface {
	client.Object
	Standard() *v1alpha1.StandardStatus
}

// awaitReason waits until a condition has the reason, for the current spec, and its message the text.
func awaitReason(env *sim.Env, object conditioned, kind, reason, text string) {
	env.WaitFor(object, func() bool {
		c := meta.FindStatusCondition(object.Standard().Conditions, kind)
		return c != nil && c.ObservedGeneration == object.GetGeneration() && c.Reason == reason && strings.Contains(c.Message, text)
	})
}

// conditionNames waits until a condition of the cluster is false because of a volume.
func conditionNames(env *sim.Env, kind, volume string) {
	cluster := env.Cluster()
	env.WaitFor(cluster, func() bool {
		condition := meta.FindStatusCondition(cluster.Status.Conditions, kind)
		return condition != nil && condition.Status == metav1.ConditionFalse && strings.Contains(condition.Message, volume)
	})
}

func conditionGoes(env *sim.Env, kind string) {
	cluster := env.Cluster()
	env.WaitFor(cluster, func() bool {
		return meta.FindStatusCondition(cluster.Status.Conditions, kind) == nil
	})
}

// whileOperatorIsDown runs change with no webhook to stop it, and no controller to see it.
func whileOperatorIsDown(env *sim.Env, change func()) {
	env.StopOperator()
	change()
	env.StartOperator()
}

func nodeUUIDs(env *sim.Env) (uuids []string) {
	for _, node := range env.StorageNodes() {
		uuids = append(uuids, node.Status.UUID)
	}
	return uuids
}

// awaitNoJobs waits until no Job has the label.
func awaitNoJobs(env *sim.Env, label string) {
	env.Eventually(func() error {
		var jobs batchv1.JobList
		if err := env.Client.List(context.Background(), &jobs, client.HasLabels{label}); err != nil || len(jobs.Items) == 0 {
			return err
		}
		return fmt.Errorf("job %s remains", jobs.Items[0].Name)
	})
}

// cloneInBackend makes a snapshot and a clone that Kubernetes does not know, and returns their paths.
func cloneInBackend(env *sim.Env, volume harness.Volume, snapshotName, cloneName string) (snapshot, clone string) {
	snapshot = env.REST(http.MethodPost, harness.VolumePath(volume)+"/snapshots", map[string]string{"name": snapshotName}, nil)
	request := map[string]string{"name": cloneName, "snapshot_id": path.Base(snapshot)}
	clone = env.REST(http.MethodPost, harness.PoolPath(volume)+"/volumes/", request, nil)
	return strings.TrimPrefix(snapshot, "/api/v2"), strings.TrimPrefix(clone, "/api/v2")
}
