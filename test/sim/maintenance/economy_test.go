package maintenance_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

const volumeList = "GET /clusters/*/storage-pools/*/volumes/"

func migrationsOf(env *sim.Env, t *testing.T) []v1alpha1.VolumeMigration {
	t.Helper()
	var list v1alpha1.VolumeMigrationList
	require.NoError(t, env.Client.List(t.Context(), &list))
	return list.Items
}

func TestAShutdownAndAMoveEachListTheVolumesOnce(t *testing.T) {
	options := sim.WithVolumes(2)
	options.OperatorArgs = []string{"--idle-poll-interval=1h"}
	sim.Run(t, options, func(t *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		listsOf := func(work func()) int {
			env.WaitIdle()
			env.Pass(time.Minute)
			env.Traffic.Reset()
			work()
			env.Pass(time.Minute)
			_, requests := env.Traffic.Counts()
			return requests[volumeList]
		}
		assert.Equal(t, 1, listsOf(func() {
			m := harness.Migration("move", env.Volumes[0], nodes[2].Status.UUID)
			env.Create(m)
			env.MigrationEnds(m, v1alpha1.MigrationCompleted)
		}))
		assert.Equal(t, 1, listsOf(func() { env.Run(harness.Op("stop", v1alpha1.ActionShutdown, nodes[0])) }))
	})
}

func TestARemovalsMigrationsSayWhatTheyWaitForAndExpire(t *testing.T) {
	options := sim.WithVolumes(5)
	options.OperatorArgs = []string{"--request-lifetime=10m"}
	options.Example.EditCluster = func(cluster *v1alpha1.StorageCluster) {
		cluster.Spec.VolumeMigrationSettings = &v1alpha1.VolumeMigrationSettings{MaxConcurrent: new(int32(1))}
	}
	options.Timing = func(timing *backend.Timing) { timing.Migration = time.Minute }
	sim.Run(t, options, func(t *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		// A user's migration stays even if it bears a removal's label.
		users := harness.Migration("users", env.Volumes[1], nodes[2].Status.UUID)
		users.Labels = map[string]string{v1alpha1.LabelDrainNode: nodes[1].Status.UUID}
		env.Create(users)
		env.MigrationEnds(users, v1alpha1.MigrationCompleted)

		op := harness.Op("retire", v1alpha1.ActionRemove, nodes[0])
		env.Create(op)
		env.OpSays(op, "moving volumes")
		env.Pass(15 * time.Second)
		var messages []string
		for _, m := range migrationsOf(env, t) {
			if metav1.IsControlledBy(&m, op) {
				messages = append(messages, m.Status.Message)
			}
		}
		assert.ElementsMatch(t, []string{
			"the backend is copying; avoid starting a pod with this volume until the copy ends: if the cutover comes within seconds of that, " +
				"its I/O stalls until Ballast has connected the new paths",
			"queued; at most 1 migrations run at once, 8 per node",
		}, messages)

		env.OpEnds(op, v1alpha1.OpsSucceeded)
		env.Pass(9 * time.Minute)
		assert.Len(t, migrationsOf(env, t), 3)
		env.Pass(11 * time.Minute)
		require.Len(t, migrationsOf(env, t), 1)
		env.Get(users)
		env.Get(op)
	})
}
