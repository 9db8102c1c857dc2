package volume_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func configureProbes(env *sim.Env, enabled bool, interval string) {
	cluster := env.Cluster()
	env.Edit(cluster, func() {
		cluster.Spec.VolumeAutoPlacement = &v1alpha1.VolumeAutoPlacement{LatencyBenchmarkEnabled: &enabled, LatencyBenchmarkInterval: interval}
	})
}

func awaitProbes(env *sim.Env, reason string, texts ...string) {
	cluster := env.Cluster()
	env.WaitFor(cluster, func() bool {
		c := meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.ConditionLatencyProbes)
		return c != nil && c.Reason == reason && harness.ContainsAll(c.Message, texts...)
	})
}

// startProbes returns the StorageNodeSet once each of its nodes has a baseline.
func startProbes(env *sim.Env) *v1alpha1.StorageNodeSet {
	configureProbes(env, true, "1m")
	awaitProbes(env, v1alpha1.ReasonSucceeded)
	set, nodes := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet)}, env.StorageNodes()
	env.WaitFor(set, func() bool { return len(set.Status.LatencyMetrics) == len(nodes) })
	return set
}

func poolsPath(env *sim.Env) string {
	return "/clusters/" + env.Cluster().Status.UUID + "/storage-pools/"
}

// addBenchmarkPool creates the probes' pool as simplyblock's operator does, and returns the path of its volumes.
func addBenchmarkPool(env *sim.Env) string {
	pool := env.REST(http.MethodPost, poolsPath(env), map[string]string{"name": "fio-benchmark"}, nil)
	return strings.TrimPrefix(pool, "/api/v2") + "volumes/"
}

// inheritBaseline leaves a benchmark volume and a baseline for a node, as simplyblock's operator does.
func inheritBaseline(t *testing.T, env *sim.Env, volumes string, node *v1alpha1.StorageNode) v1alpha1.LatencyMetrics {
	t.Helper()
	request := map[string]string{"name": "simplyblock-rebalancer-" + node.Status.UUID, "size": "1GiB", "host_id": node.Status.UUID}
	env.REST(http.MethodPost, volumes, request, nil)
	baseline := v1alpha1.LatencyMetrics{NodeUUID: node.Status.UUID, BaselineP50NS: 150_000, BaselineP99NS: 950_000}
	set := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet)}
	env.Get(set)
	patch := client.MergeFrom(set.DeepCopy())
	set.Status.LatencyMetrics = []v1alpha1.LatencyMetrics{baseline}
	require.NoError(t, env.Client.Status().Patch(t.Context(), set, patch))
	return baseline
}

// nextDeviation returns a node's deviation in the first probe that begins from now on.
func nextDeviation(t *testing.T, env *sim.Env, node *v1alpha1.StorageNode) float64 {
	t.Helper()
	now := time.Now()
	env.WaitFor(node, func() bool {
		m := node.Status.LatencyMetrics
		return m != nil && m.MeasuredAt != nil && m.MeasuredAt.After(now)
	})
	deviation, known := node.Status.LatencyMetrics.Deviation(false)
	require.True(t, known)
	return deviation
}

func TestProbesSayWhyTheyDoNotRun(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		volumes := addBenchmarkPool(env)
		configureProbes(env, true, "often")
		awaitProbes(env, v1alpha1.ReasonInvalidSpec, "latencyBenchmarkInterval", "often")
		env.Backend.Refuse(backend.Always, "POST /api/v2"+volumes)
		configureProbes(env, true, "1m")
		awaitProbes(env, v1alpha1.ReasonFailed, env.StorageNodes()[0].Name, "500")
		env.Backend.ClearFaults()
		awaitProbes(env, v1alpha1.ReasonSucceeded)
		assert.Len(t, env.BackendNames(volumes), len(env.StorageNodes()))
	})
}

func TestProbesGiveEachNodeOneVolumeAndKeepAnInheritedBaseline(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		nodes, volumes := env.StorageNodes(), addBenchmarkPool(env)
		inherited := &nodes[2]
		oldBaseline := inheritBaseline(t, env, volumes, inherited)
		set := startProbes(env)
		assert.ElementsMatch(t, []string{
			"sb-fio-baseline-" + nodes[0].Status.UUID, "sb-fio-baseline-" + nodes[1].Status.UUID,
			"simplyblock-rebalancer-" + inherited.Status.UUID, "sb-fio-baseline-" + nodes[3].Status.UUID,
		}, env.BackendNames(volumes))
		oldBaseline.BaselineWorker = inherited.Spec.WorkerNode
		assert.Contains(t, set.Status.LatencyMetrics, oldBaseline)
		env.Get(inherited)
		assert.Equal(t, oldBaseline.BaselineP50NS, inherited.Status.LatencyMetrics.BaselineP50NS)
	})
}

func TestProbesShowThatLoadRaisesTheLatencyOfItsNodeAlone(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		hot := &nodes[0]
		startProbes(env)
		assert.Zero(t, nextDeviation(t, env, hot))
		env.Load(env.Volumes[0], 10_000)
		assert.Greater(t, nextDeviation(t, env, hot), 100.0)
		assert.Zero(t, nextDeviation(t, env, &nodes[1]))
	})
}

func TestProbesTakeANewBaselineAfterARelocation(t *testing.T) {
	sim.Run(t, sim.WithVolumes(2), func(t *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		inherited := &nodes[2]
		oldBaseline := inheritBaseline(t, env, addBenchmarkPool(env), inherited)
		set := startProbes(env)
		relocation := harness.Op("relocate", v1alpha1.ActionMigrate, *inherited)
		relocation.Spec.TargetWorkerNode = harness.Worker(5)
		env.Run(relocation)
		env.WaitFor(set, func() bool {
			return slices.ContainsFunc(set.Status.LatencyMetrics, func(m v1alpha1.LatencyMetrics) bool {
				return m.BaselineWorker == harness.Worker(5)
			})
		})
		assert.Len(t, set.Status.LatencyMetrics, len(nodes))
		assert.Zero(t, nextDeviation(t, env, inherited))
		assert.NotEqual(t, oldBaseline.BaselineP50NS, inherited.Status.LatencyMetrics.BaselineP50NS)
	})
}

func TestProbeVolumesBlockNoRemovalWhateverTheFilter(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		nodes, volumes := env.StorageNodes(), addBenchmarkPool(env)
		hot, leaving := &nodes[0], &nodes[3]
		set := startProbes(env)
		env.Load(env.Volumes[0], 10_000)
		removal := harness.Op("remove", v1alpha1.ActionRemove, *leaving)
		removal.Spec.Drain = &v1alpha1.DrainSettings{SystemVolumeFilterRegex: "^scratch-"}
		env.Run(removal)
		env.WaitFor(set, func() bool { return len(set.Status.LatencyMetrics) == len(nodes)-1 })
		assert.Greater(t, nextDeviation(t, env, hot), 100.0)
		assert.Len(t, env.BackendNames(volumes), len(nodes)-1)
	})
}

func TestProbesSwitchedOffLeaveOnlyTheBaselinesAndCanBeSwitchedOnAgain(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		hot, pools := &env.StorageNodes()[0], poolsPath(env)
		startProbes(env)
		env.Load(env.Volumes[0], 10_000)
		assert.Greater(t, nextDeviation(t, env, hot), 100.0)
		configureProbes(env, false, "1m")
		conditionGoes(env, v1alpha1.ConditionLatencyProbes)
		assert.NotContains(t, env.BackendNames(pools), "fio-benchmark")
		awaitNoJobs(env, v1alpha1.LabelProbeOf)
		env.Get(hot)
		assert.Nil(t, hot.Status.LatencyMetrics.MeasuredAt)
		assert.Positive(t, hot.Status.LatencyMetrics.BaselineP50NS)
		assert.Equal(t, hot.Status.UUID, env.NodeOf(env.Volumes[0]))

		configureProbes(env, true, "1m")
		assert.Greater(t, nextDeviation(t, env, hot), 100.0)
		assert.Contains(t, env.BackendNames(pools), "fio-benchmark")
	})
}
