package probe

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	agent "github.com/ballast-storage/ballast/internal/agent/probe"
	"github.com/ballast-storage/ballast/internal/storage"
)

func TestInterval(t *testing.T) {
	for text, want := range map[string]time.Duration{"": 5 * time.Minute, "90s": 90 * time.Second, "0s": 0, "50ms": 0, "-1m": 0, "5": 0} {
		got, err := parseInterval(text)
		assert.Equal(t, want, got, text)
		assert.Equal(t, want == 0, err != nil, text)
	}
}

func TestSkipReason(t *testing.T) {
	type world struct {
		cluster v1alpha1.StorageCluster
		state   storage.State
		node    v1alpha1.StorageNode
	}
	claim := func(node string) func(*world) {
		return func(w *world) {
			w.cluster.Status.Budget.Claims = []v1alpha1.ClaimStatus{{Claim: v1alpha1.Claim{Nodes: []string{node}}}}
		}
	}
	for name, tc := range map[string]struct {
		edit func(*world)
		want string
	}{
		"a peer is claimed":             {claim("b"), ""},
		"claimed":                       {claim("a"), skipNotInService},
		"suspended":                     {func(w *world) { w.state.Nodes[0].Status = storage.NodeSuspended }, skipNotInService},
		"unknown":                       {func(w *world) { w.state.Nodes = nil }, skipNotInService},
		"locked":                        {func(w *world) { w.node.Status.ActiveOpsRef = "remove" }, skipNotInService},
		"being deleted":                 {func(w *world) { w.node.DeletionTimestamp = new(metav1.Now()) }, skipNotInService},
		"unhealthy":                     {func(w *world) { w.state.Nodes[0].Healthy = false }, skipUnhealthy},
		"before activation":             {func(w *world) { w.state.Cluster.Status = storage.ClusterUnready }, skipInactive},
		"degraded":                      {func(w *world) { w.state.Cluster.Status = storage.ClusterDegraded }, ""},
		"a baseline awaits a rebalance": {func(w *world) { w.state.Cluster.Rebalancing = true }, skipRebalancing},
		"a later probe does not": {func(w *world) {
			w.state.Cluster.Rebalancing, w.node.Status.LatencyMetrics = true, &v1alpha1.LatencyMetrics{BaselineP50NS: 1, BaselineP99NS: 2}
		}, ""},
	} {
		w := world{state: storage.State{
			Cluster: storage.Cluster{Status: storage.ClusterActive, Parity: 1},
			Nodes:   []storage.Node{{ID: "a", Status: storage.NodeOnline, Healthy: true}},
		}}
		w.node.Status.UUID = "a"
		tc.edit(&w)
		assert.Equal(t, tc.want, skipReason(&w.cluster, &w.state, &w.node), name)
	}
}

func TestWhichVolumeMayBeOverwritten(t *testing.T) {
	for name, tc := range map[string]struct {
		edit func(*storage.Volume)
		want bool
	}{
		"Ballast's":              {func(*storage.Volume) {}, true},
		"an inherited one":       {func(v *storage.Volume) { v.Name = "simplyblock-rebalancer-a" }, true},
		"in another pool":        {func(v *storage.Volume) { v.PoolName = "tenant" }, false},
		"with a similar name":    {func(v *storage.Volume) { v.Name += "-copy" }, false},
		"on another node":        {func(v *storage.Volume) { v.NodeID = "b" }, false},
		"with room for others":   {func(v *storage.Volume) { v.Shared = true }, false},
		"in a foreign subsystem": {func(v *storage.Volume) { v.NQN = "nqn.c:lvol:w" }, false},
	} {
		volume := storage.Volume{ID: "v", Name: "sb-fio-baseline-a", PoolName: "fio-benchmark", NodeID: "a", NQN: "nqn.c:lvol:v"}
		tc.edit(&volume)
		got, found := volumeOf(&storage.State{Volumes: []storage.Volume{volume}}, "a")
		assert.Equal(t, tc.want, found && hasOwnSubsystem(got), name)
	}
}

func TestOutcome(t *testing.T) {
	pod := func(job string, phase corev1.PodPhase, state corev1.ContainerState) []corev1.Pod {
		return []corev1.Pod{{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{batchv1.ControllerUidLabel: job}},
			Status:     corev1.PodStatus{Phase: phase, ContainerStatuses: []corev1.ContainerStatus{{State: state}}},
		}}
	}
	exit := func(code int32, message string) corev1.ContainerState {
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Message: message}}
	}
	measured := exit(0, `{"p50_ns": 1, "p99_ns": 2}`)
	pulling := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "not found"}}
	for name, tc := range map[string]struct {
		pods      []corev1.Pod
		condition batchv1.JobConditionType
		want      outcome
	}{
		"measured": {
			pods: pod("job", corev1.PodSucceeded, measured), want: outcome{ended: true, result: &agent.Result{P50: 1, P99: 2}},
		},
		"an earlier Job's pod": {pods: pod("old", corev1.PodSucceeded, measured)},
		"no image":             {pods: pod("job", corev1.PodPending, pulling), want: outcome{problem: "ErrImagePull: not found"}},
		"failed": {
			pod("job", corev1.PodFailed, exit(1, "log\nno fio\n")), batchv1.JobFailed, outcome{ended: true, problem: "no fio"},
		},
		"out of time":         {condition: batchv1.JobFailed, want: outcome{ended: true, problem: "the Job's word"}},
		"the pod was deleted": {condition: batchv1.JobComplete, want: outcome{ended: true}},
		"no result": {
			pods: pod("job", corev1.PodSucceeded, exit(0, "{}")),
			want: outcome{ended: true, problem: `the probe left "{}", which is no result; check --probe-image`},
		},
	} {
		job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{UID: "job"}}
		job.Status.Conditions = []batchv1.JobCondition{{Type: tc.condition, Status: corev1.ConditionTrue, Message: "the Job's word"}}
		assert.Equal(t, tc.want, outcomeOf(job, tc.pods), name)
	}
}

func TestGaugesFollowTheOnlineNodes(t *testing.T) {
	g, registry, cluster := newGauges(), prometheus.NewRegistry(), types.NamespacedName{Name: "cluster"}
	registry.MustRegister(g.p50, g.p99)
	show := func(status string) map[string]float64 {
		g.show(cluster, "c", []v1alpha1.StorageNode{{Status: v1alpha1.StorageNodeStatus{
			Status: status, LatencyMetrics: &v1alpha1.LatencyMetrics{NodeUUID: "a", P50NS: 1, P99NS: 2, MeasuredAt: new(metav1.NowMicro())},
		}}})
		families, err := registry.Gather()
		require.NoError(t, err)
		values := map[string]float64{}
		for _, family := range families {
			for _, metric := range family.GetMetric() {
				name := family.GetName()
				for _, label := range metric.GetLabel() {
					name += " " + label.GetName() + "=" + label.GetValue()
				}
				values[name] = metric.GetGauge().GetValue()
			}
		}
		return values
	}
	assert.Equal(t, map[string]float64{
		"simplyblock_node_fio_write_latency_p50_ns cluster=c node=a": 1, "simplyblock_node_fio_write_latency_p99_ns cluster=c node=a": 2,
	}, show("online"))
	assert.Empty(t, show("removed"))
}
