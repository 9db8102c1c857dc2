package volume_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func configureRealignment(env *sim.Env, settings v1alpha1.DataRealignment) {
	cluster := env.Cluster()
	env.Edit(cluster, func() {
		cluster.Spec.VolumeMigrationSettings = &v1alpha1.VolumeMigrationSettings{DataRealignment: &settings}
	})
}

// awaitRealignment waits until the data is realigned after exactly one migration.
func awaitRealignment(t *testing.T, env *sim.Env, cluster *v1alpha1.StorageCluster) {
	t.Helper()
	env.WaitFor(cluster, func() bool {
		return cluster.Status.RealignedGeneration == 1 && cluster.Annotations[v1alpha1.AnnotationTriggerRealignment] == "" &&
			meta.IsStatusConditionTrue(cluster.Status.Conditions, v1alpha1.ConditionDataAligned) && !cluster.Status.Budget.Realigning
	})
	assert.EqualValues(t, 1, cluster.Status.VolumeMoveGeneration)
}

func TestRealignmentCountsAMigrationOnceAndComesAfterItsIntervalAcrossARestart(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		nodes, cluster, effects := env.StorageNodes(), env.Cluster(), env.Effects()
		for _, name := range []string{"move", "already-there"} {
			m := harness.Migration(name, env.Volumes[0], nodes[2].Status.UUID)
			env.Create(m)
			env.MigrationEnds(m, v1alpha1.MigrationCompleted)
		}
		configureRealignment(env, v1alpha1.DataRealignment{Interval: "soon"})
		awaitReason(env, cluster, v1alpha1.ConditionSpecApplied, v1alpha1.ReasonNoEffect, `dataRealignment.interval: "soon"`)
		awaitReason(env, cluster, v1alpha1.ConditionDataAligned, v1alpha1.ReasonRealignmentNotDue, "is due at")
		assert.Zero(t, effects()["cluster.rebalance"])

		whileOperatorIsDown(env, func() { configureRealignment(env, v1alpha1.DataRealignment{Interval: "1s"}) })
		awaitRealignment(t, env, cluster)
		assert.Equal(t, 1, effects()["cluster.rebalance"])
		assert.NotNil(t, cluster.Status.LastDataRealignmentAt)
		env.WaitForEvent(cluster, v1alpha1.EventDataRealignmentTriggered)
	})
}

func TestRealignmentOnRequestWaitsForADeletedMigrationAndOutlastsARefusal(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		nodes, cluster, effects := env.StorageNodes(), env.Cluster(), env.Effects()
		configureRealignment(env, v1alpha1.DataRealignment{Interval: "1h", MinMoves: new(int32(5))})
		env.Backend.HoldMigrations(true)
		env.Backend.Refuse(1, "/rebalance")
		m := harness.Migration("held", env.Volumes[0], nodes[2].Status.UUID)
		env.Create(m)
		env.WaitFor(m, func() bool { return m.Status.Phase == v1alpha1.MigrationRunning })
		env.Annotate(cluster, v1alpha1.AnnotationTriggerRealignment, "now")
		awaitReason(env, cluster, v1alpha1.ConditionDataAligned, v1alpha1.ReasonBlocked, "migrations are under way")
		env.Delete(m)
		env.Backend.HoldMigrations(false)
		awaitRealignment(t, env, cluster)
		assert.Equal(t, 1, effects()["cluster.rebalance"])
	})
}

func TestRealignmentThatIsDisabledSaysSoAndKeepsTheRequest(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		cluster, effects := env.Cluster(), env.Effects()
		configureRealignment(env, v1alpha1.DataRealignment{Enabled: new(false)})
		env.Annotate(cluster, v1alpha1.AnnotationTriggerRealignment, "now")
		env.WaitFor(cluster, func() bool {
			return meta.IsStatusConditionFalse(cluster.Status.Conditions, v1alpha1.ConditionDataAligned)
		})
		awaitReason(env, cluster, v1alpha1.ConditionDataAligned, v1alpha1.ReasonRealignmentDisabled, "dataRealignment.enabled")
		env.Pass(15 * time.Minute)
		env.Get(cluster)
		assert.Contains(t, cluster.Annotations, v1alpha1.AnnotationTriggerRealignment)
		assert.Zero(t, effects()["cluster.rebalance"])
	})
}
