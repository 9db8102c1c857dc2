package history_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
	"github.com/ballast-storage/ballast/test/sim"
)

func TestADrainAndARemovalOutliveTheirRequestsAndTheOperator(t *testing.T) {
	prereq.Long(t)
	sim.Run(t, sim.Options{Workers: 5, Example: &sandbox.Example{Volumes: 15}}, func(t *testing.T, env *sim.Env) {
		assert.Empty(t, history(t, env))
		env.Cordon(one)
		require.Error(t, as(t, env, "alice").SubResource("eviction").Create(t.Context(), env.SPDKPod(one), &policyv1.Eviction{}))
		env.DrainIs(one, v1alpha1.DrainDraining)
		env.Uncordon(one)
		ended(t, env, v1alpha1.HistoryKindDrain, 1)
		env.WaitIdle()

		env.Pass(time.Minute)
		between := time.Now()
		nodes := env.StorageNodes()
		node := nodes[slices.IndexFunc(nodes, func(n v1alpha1.StorageNode) bool { return n.Status.UUID == env.NodeOf(env.Volumes[0]) })]
		removal := harness.Op("removal", v1alpha1.ActionRemove, node)
		env.Traffic.Reset()
		require.NoError(t, as(t, env, "bob").Create(t.Context(), removal))
		env.OpEnds(removal, v1alpha1.OpsSucceeded)
		moved := *removal.Status.VolumesMigrated
		ended(t, env, "VolumeMigration", moved)
		writes, _ := env.Traffic.Counts()
		assert.LessOrEqual(t, writes["PUT storagehistories/status"], moved+4, "one for each volume, and a few for the removal itself")

		env.Delete(removal)
		env.WaitGone(removal)
		var events eventsv1.EventList
		require.NoError(t, env.Client.List(t.Context(), &events))
		require.NotEmpty(t, events.Items)
		for i := range events.Items {
			require.NoError(t, client.IgnoreNotFound(env.Client.Delete(t.Context(), &events.Items[i])))
		}
		before := history(t, env)
		env.Traffic.Reset()
		env.KillOperator()
		env.Pass(5 * time.Minute)
		assert.Equal(t, before, history(t, env))
		writes, _ = env.Traffic.Counts()
		assert.Zero(t, writes["PUT storagehistories/status"])

		drain := ended(t, env, v1alpha1.HistoryKindDrain, 1, "--node", one)[0]
		assert.Equal(t, "drain "+one+" | alice | Succeeded", told(drain))
		assert.True(t, slices.ContainsFunc(drain.Waits, func(w v1alpha1.HistoryWait) bool {
			return w.Step == "Resyncing" && *w.Seconds >= 30 && strings.Contains(w.Reason, "back in sync")
		}), "%+v", drain.Waits)
		for _, name := range []string{node.Name, node.Spec.WorkerNode, node.Status.UUID[:8]} {
			assert.Equal(t, "remove node on "+node.Spec.WorkerNode+" | bob | Succeeded", told(ended(t, env, "StorageNodeOps", 1, "--node", name)[0]))
		}
		ofClaim := history(t, env, "--claim", env.Volumes[0].Name)
		require.Len(t, ofClaim, 1)
		assert.Equal(t, "removal StorageNodeOps/removal", ofClaim[0].Requester)
		assert.Equal(t, before[:len(before)-1], history(t, env, "--since", between.Format(time.RFC3339)))
		assert.Empty(t, history(t, env, "--since", "1m"))
		assert.Empty(t, history(t, env, "--node", "worker-9"))

		assert.Regexp(t, `(?s)remove node on \S+ +bob .*drain `+one+` +alice `, env.Plugin("history", "--since", "2d"))
		assert.Contains(t, env.Plugin("history", "-o", "wide"), "Resyncing: its nodes have been started")
		assert.Regexp(t, `"Work ended".*"requester"="alice".*"outcome"="Succeeded".*in Resyncing`, env.OperatorLog())
	})
}

func TestAHeldDrainTellsWhyAndWhoOverrodeIt(t *testing.T) {
	sim.Run(t, sim.WithVolumes(2), func(t *testing.T, env *sim.Env) {
		env.Plugin("maintenance", "start", one)
		annotate(t, as(t, env, "alice"), harness.Machine(two), map[string]string{v1alpha1.AnnotationRelease: "true"})
		env.DrainIs(two, v1alpha1.DrainDetected, "down for a drain")
		env.Pass(10 * time.Minute)
		env.KillOperator()
		env.Pass(10 * time.Minute)
		env.Release(two, false)
		held := ended(t, env, v1alpha1.HistoryKindDrain, 1)[0]
		assert.Equal(t, "drain "+two+" for maintenance | alice | Cancelled", told(held))
		longest := slices.MaxFunc(held.Waits, func(a, b v1alpha1.HistoryWait) int { return int(*a.Seconds - *b.Seconds) })
		assert.InDelta(t, 1200, *longest.Seconds, 60)
		assert.Contains(t, longest.Reason, "down for a drain")

		annotate(t, as(t, env, "bob"), harness.Machine(two), map[string]string{
			v1alpha1.AnnotationOverrideUntil: time.Now().Add(time.Hour).Format(time.RFC3339), v1alpha1.AnnotationOverrideReason: "kernel fix",
		})
		env.Release(two, true)
		override := ended(t, env, v1alpha1.HistoryKindOverride, 1, "--node", two)[0]
		assert.Equal(t, "override the safety budget for Node/"+two+" | bob | Used", told(override))
		assert.Contains(t, override.Message, "kernel fix")
		assert.Equal(t, "drain "+one+" for maintenance | admin | ", told(history(t, env, "--node", one)[0]))
	})
}

func TestRequestsThatEndWhileTheOperatorRestartsHaveAnEntry(t *testing.T) {
	prereq.Long(t)
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		env.Plugin("maintenance", "start", one)
		held := harness.ClusterOp("held", v1alpha1.ClusterRollingRestart)
		waiting := harness.Backup("waiting", env.Volumes[0])
		waiting.Spec.ClusterName = "missing"
		env.Create(held, waiting)
		env.WaitFor(held, func() bool { return held.Status.Phase == v1alpha1.OpsRunning })
		begun(t, env, waiting)

		env.StopOperator()
		env.Delete(held)
		env.Edit(waiting, func() { waiting.Finalizers = nil })
		env.Delete(waiting)
		env.WaitGone(waiting)
		env.StartOperator()
		assert.Equal(t, "node-rolling-restart cluster "+env.Cluster().Name+" | admin | Cancelled",
			told(ended(t, env, "StorageClusterOps", 1, "--node", two)[0]))
		assert.Equal(t, v1alpha1.OutcomeDeleted, ended(t, env, "StorageBackup", 1)[0].Outcome)
	})
}

func TestADeletedHistoryIsStoredAgain(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		env.Run(harness.Op("suspend", v1alpha1.ActionSuspend, env.StorageNodes()[0]))
		ended(t, env, "StorageNodeOps", 1)
		env.Delete(&v1alpha1.StorageHistory{ObjectMeta: harness.Meta("maintenance")})
		env.Run(harness.Op("resume", v1alpha1.ActionResume, env.StorageNodes()[0]))
		assert.Equal(t, "suspend", ended(t, env, "StorageNodeOps", 2)[1].Name)
	})
}
