package scenario_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
)

func TestLatencyProbes(t *testing.T) {
	t.Parallel()
	env := harness.Start(t, harness.Options{Example: true, Volumes: 2})
	cluster, nodes := env.Cluster(), env.StorageNodes()
	hot, inherited, leaving := &nodes[0], &nodes[2], &nodes[3]
	pools := "/clusters/" + cluster.Status.UUID + "/storage-pools/"
	configure := func(enabled bool, interval string) {
		env.Edit(cluster, func() {
			cluster.Spec.VolumeAutoPlacement = &v1alpha1.VolumeAutoPlacement{LatencyBenchmarkEnabled: &enabled, LatencyBenchmarkInterval: interval}
		})
	}
	awaitCondition := func(reason string, texts ...string) {
		env.WaitFor(cluster, func() bool {
			c := meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.ConditionLatencyProbes)
			return c != nil && c.Reason == reason && harness.ContainsAll(c.Message, texts...)
		})
	}

	t.Log("simplyblock's operator has left a volume and a baseline")
	volumes := strings.TrimPrefix(env.REST(http.MethodPost, pools, map[string]string{"name": "fio-benchmark"}, nil), "/api/v2") + "volumes/"
	oldName := "simplyblock-rebalancer-" + inherited.Status.UUID
	env.REST(http.MethodPost, volumes, map[string]string{"name": oldName, "size": "1GiB", "host_id": inherited.Status.UUID}, nil)
	oldBaseline := v1alpha1.LatencyMetrics{NodeUUID: inherited.Status.UUID, BaselineP50NS: 150_000, BaselineP99NS: 950_000}
	set := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(hot.Spec.StorageNodeSetRef)}
	env.Get(set)
	patch := client.MergeFrom(set.DeepCopy())
	set.Status.LatencyMetrics = []v1alpha1.LatencyMetrics{oldBaseline}
	require.NoError(t, env.Client.Status().Patch(t.Context(), set, patch))

	t.Log("the cluster says why it is not probed")
	configure(true, "often")
	awaitCondition(v1alpha1.ReasonInvalidSpec, "latencyBenchmarkInterval", "often")
	env.Backend.Refuse(backend.Always, "POST /api/v2"+volumes)
	configure(true, "1s")
	awaitCondition(v1alpha1.ReasonFailed, hot.Name, "500")
	env.Backend.ClearFaults()

	t.Log("each node gets one volume and one baseline")
	awaitCondition(v1alpha1.ReasonSucceeded)
	assert.ElementsMatch(t, []string{
		"sb-fio-baseline-" + hot.Status.UUID, "sb-fio-baseline-" + nodes[1].Status.UUID, oldName, "sb-fio-baseline-" + leaving.Status.UUID,
	}, backendNames(env, volumes))
	env.WaitFor(set, func() bool { return len(set.Status.LatencyMetrics) == len(nodes) })
	oldBaseline.BaselineWorker = inherited.Spec.WorkerNode
	assert.Contains(t, set.Status.LatencyMetrics, oldBaseline)
	env.Get(inherited)
	assert.Equal(t, oldBaseline.BaselineP50NS, inherited.Status.LatencyMetrics.BaselineP50NS)

	t.Log("load raises the latency of its node alone")
	assert.Zero(t, nextDeviation(t, env, hot))
	env.Load(env.Volumes[0], 10_000)
	assert.Greater(t, nextDeviation(t, env, hot), 100.0)
	assert.Zero(t, nextDeviation(t, env, &nodes[1]))

	t.Log("a node gets a new baseline on another worker")
	relocation := harness.Op("relocate", v1alpha1.ActionMigrate, *inherited)
	relocation.Spec.TargetWorkerNode = harness.Worker(5)
	env.Run(relocation)
	env.WaitFor(set, func() bool {
		return slices.ContainsFunc(set.Status.LatencyMetrics, func(m v1alpha1.LatencyMetrics) bool { return m.BaselineWorker == harness.Worker(5) })
	})
	assert.Len(t, set.Status.LatencyMetrics, len(nodes))
	assert.Zero(t, nextDeviation(t, env, inherited))
	assert.NotEqual(t, oldBaseline.BaselineP50NS, inherited.Status.LatencyMetrics.BaselineP50NS)

	t.Log("a benchmark volume blocks no removal, whatever the filter")
	removal := harness.Op("remove", v1alpha1.ActionRemove, *leaving)
	removal.Spec.Drain = &v1alpha1.DrainSettings{SystemVolumeFilterRegex: "^scratch-"}
	env.Run(removal)
	env.WaitFor(set, func() bool { return len(set.Status.LatencyMetrics) == len(nodes)-1 })
	assert.Greater(t, nextDeviation(t, env, hot), 100.0)
	assert.Len(t, backendNames(env, volumes), len(nodes)-1)

	t.Log("switching off leaves only the baselines")
	configure(false, "1s")
	env.WaitFor(cluster, func() bool {
		return meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.ConditionLatencyProbes) == nil
	})
	assert.NotContains(t, backendNames(env, pools), "fio-benchmark")
	env.Eventually(func() error {
		var jobs batchv1.JobList
		if err := env.Client.List(t.Context(), &jobs, client.HasLabels{v1alpha1.LabelProbeOf}); err != nil || len(jobs.Items) == 0 {
			return err
		}
		return fmt.Errorf("%s is left", jobs.Items[0].Name)
	})
	env.Get(hot)
	assert.Nil(t, hot.Status.LatencyMetrics.MeasuredAt)
	assert.Positive(t, hot.Status.LatencyMetrics.BaselineP50NS)
	assert.Equal(t, hot.Status.UUID, env.NodeOf(env.Volumes[0]))

	t.Log("switching on again creates the pool")
	configure(true, "1s")
	assert.Greater(t, nextDeviation(t, env, hot), 100.0)
	assert.Contains(t, backendNames(env, pools), "fio-benchmark")
}

// nextDeviation returns a node's deviation in the first probe that begins from now on.
func nextDeviation(t *testing.T, env *harness.Env, node *v1alpha1.StorageNode) float64 {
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

func backendNames(env *harness.Env, list string) []string {
	var objects []struct{ Name string }
	env.REST(http.MethodGet, list, nil, &objects)
	var names []string
	for _, object := range objects {
		names = append(names, object.Name)
	}
	slices.Sort(names)
	return names
}
