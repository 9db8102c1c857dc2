package history_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
	"github.com/ballast-storage/ballast/test/sim"
)

func TestTheRequesterOfARequestCannotBeForged(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		create := func(user, name, note string) *v1alpha1.StorageNodeOps {
			op := harness.Op(name, v1alpha1.ActionResume, env.StorageNodes()[0])
			op.Annotations = map[string]string{v1alpha1.AnnotationRequestedBy: note}
			require.NoError(t, as(t, env, user).Create(t.Context(), op))
			return op
		}
		remove := func(op *v1alpha1.StorageNodeOps) {
			env.Delete(op)
			env.WaitGone(op)
		}
		original := create("alice", "original", "")
		note := original.Annotations[v1alpha1.AnnotationRequestedBy]
		assert.Equal(t, "alice", begun(t, env, original).Requester)
		assert.Equal(t, "mallory", begun(t, env, create("mallory", "copy", note)).Requester)

		env.BlockWebhooks(true)
		renamed := strings.Replace(note, "alice", "bob", 1)
		annotate(t, env.Client, original, map[string]string{v1alpha1.AnnotationRequestedBy: renamed})
		forgeries := map[string]string{"none": "", "plain": "alice", "copied": note, "edited": renamed}
		for _, name := range slices.Sorted(maps.Keys(forgeries)) {
			assert.Equal(t, "unknown", begun(t, env, create("mallory", name, forgeries[name])).Requester, name)
		}
		remove(original)
		assert.Equal(t, "alice", begun(t, env, original).Requester)
		namesake := create("mallory", "original", note)
		require.Less(t, namesake.CreationTimestamp.Sub(original.CreationTimestamp.Time), time.Minute)
		assert.Equal(t, "unknown", begun(t, env, namesake).Requester, "a note serves once")

		remove(namesake)
		env.Pass(2 * time.Minute)
		env.StopOperator()
		env.Delete(&v1alpha1.StorageHistory{ObjectMeta: harness.Meta("maintenance")})
		late := create("mallory", "original", note)
		env.StartOperator()
		assert.Equal(t, "unknown", begun(t, env, late).Requester, "a note expires, even if its entry is gone")
	})
}

func TestTheRequesterOfADrainCannotBeForged(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		env.Plugin("maintenance", "start", harness.Worker(3)) // This holds the drains below, so that they end at once.
		drains := 0
		ask := func(user, worker string, more map[string]string) (requester, note string) {
			node, annotations := harness.Machine(worker), map[string]string{v1alpha1.AnnotationRelease: "true"}
			maps.Copy(annotations, more)
			annotate(t, as(t, env, user), node, annotations)
			note = node.Annotations[v1alpha1.AnnotationReleaseBy]
			env.DrainIs(worker, v1alpha1.DrainDetected)
			env.Pass(time.Second) // Entries are ordered by the second.
			env.Release(worker, false)
			drains++
			return ended(t, env, v1alpha1.HistoryKindDrain, drains)[0].Requester, note
		}
		requester, note := ask("alice", one, nil)
		assert.Equal(t, "alice", requester)
		copied := map[string]string{v1alpha1.AnnotationReleaseBy: note}
		requester, _ = ask("mallory", one, copied)
		assert.Equal(t, "mallory", requester)

		env.BlockWebhooks(true)
		for _, worker := range []string{one, two} {
			requester, _ = ask("mallory", worker, copied)
			assert.Equal(t, "unknown", requester, worker)
		}
	})
}

func TestForceThatSomebodyAddsLaterIsNotTheRequesters(t *testing.T) {
	prereq.Long(t)
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		env.Plugin("maintenance", "start", one)
		restart := harness.Op("restart", v1alpha1.ActionRestart, env.StorageNodes()[1])
		require.NoError(t, as(t, env, "alice").Create(t.Context(), restart))
		begun(t, env, restart)
		env.Edit(restart, func() { restart.Spec.Force = new(true) })
		env.Plugin("maintenance", "end", one)
		assert.Equal(t, "restart node on "+two+" (forced by a later edit) | alice | Succeeded", told(ended(t, env, "StorageNodeOps", 1)[0]))

		t.Log("the history outlives the cluster")
		cluster := env.Cluster()
		env.StopOperator()
		env.Edit(cluster, func() { cluster.Finalizers = nil })
		env.Delete(cluster)
		assert.Len(t, history(t, env), 2)
	})
}
