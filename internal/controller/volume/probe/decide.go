package probe

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	agent "github.com/ballast-storage/ballast/internal/agent/probe"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// Why a node is not probed.
const (
	skipNotInService = "it is not in service"
	skipUnhealthy    = "it is not healthy"
	skipInactive     = "the cluster is not active"
	skipRebalancing  = "the cluster is rebalancing, which would distort the baseline"
)

func parseInterval(text string) (time.Duration, error) {
	var problems topology.Problems
	interval := problems.ProbeInterval(text)
	if len(problems) > 0 {
		return 0, errors.New(problems[0])
	}
	return interval, nil
}

// skipReason says why a node gets neither a probe nor a benchmark volume now, or returns "".
func skipReason(cluster *v1alpha1.StorageCluster, state *storage.State, node *v1alpha1.StorageNode) string {
	observed, _ := state.Node(node.Status.UUID)
	claimed := slices.ContainsFunc(cluster.Status.Budget.Claims, func(claim v1alpha1.ClaimStatus) bool {
		return slices.Contains(claim.Nodes, node.Status.UUID)
	})
	switch {
	case observed.Status != storage.NodeOnline || claimed || node.Status.ActiveOpsRef != "" || node.DeletionTimestamp != nil:
		return skipNotInService
	case !state.Cluster.Whole() && state.Cluster.Status != storage.ClusterDegraded:
		return skipInactive
	case !observed.Healthy:
		return skipUnhealthy
	case state.Cluster.Rebalancing && !hasBaseline(node.Status.LatencyMetrics):
		return skipRebalancing
	}
	return ""
}

func hasBaseline(m *v1alpha1.LatencyMetrics) bool {
	return m != nil && m.BaselineP50NS > 0 && m.BaselineP99NS > 0
}

func baselineOnly(m *v1alpha1.LatencyMetrics) *v1alpha1.LatencyMetrics {
	if !hasBaseline(m) {
		return nil
	}
	return &v1alpha1.LatencyMetrics{
		NodeUUID: m.NodeUUID, BaselineP50NS: m.BaselineP50NS, BaselineP99NS: m.BaselineP99NS, BaselineMeasuredAt: m.BaselineMeasuredAt,
		BaselineWorker: m.BaselineWorker,
	}
}

// baselineIn returns the baseline that a set records for a node, or nil.
func baselineIn(set *v1alpha1.StorageNodeSet, node string) *v1alpha1.LatencyMetrics {
	for _, m := range set.Status.LatencyMetrics {
		if m.NodeUUID == node && hasBaseline(&m) {
			return baselineOnly(&m)
		}
	}
	return nil
}

// validMetrics returns the measurements that are valid for a node on its present worker, or nil. An adopted baseline
// names no worker, and is assumed to be the present one's.
func validMetrics(node *v1alpha1.StorageNode, set *v1alpha1.StorageNodeSet) *v1alpha1.LatencyMetrics {
	m := node.Status.LatencyMetrics.DeepCopy()
	if !hasBaseline(m) {
		m = baselineIn(set, node.Status.UUID)
	}
	if m == nil {
		return nil
	}
	if m.BaselineWorker != "" && m.BaselineWorker != node.Spec.WorkerNode {
		return nil
	}
	m.BaselineWorker = node.Spec.WorkerNode
	return m
}

// outcome is the state of a probe Job. One that has not ended may already have a problem.
type outcome struct {
	ended   bool
	result  *agent.Result
	problem string
}

// outcomeOf returns the state of a Job. It checks the Job's pods first, which report sooner and in more detail.
func outcomeOf(job *batchv1.Job, pods []corev1.Pod) outcome {
	var o outcome
	for _, pod := range pods {
		if pod.Labels[batchv1.ControllerUidLabel] != string(job.UID) {
			continue
		}
		if containers := pod.Status.ContainerStatuses; pod.Status.Phase == corev1.PodSucceeded && len(containers) > 0 {
			return parseMessage(ptr.Deref(containers[0].State.Terminated, corev1.ContainerStateTerminated{}).Message)
		}
		if pod.DeletionTimestamp == nil {
			o.problem = cmp.Or(topology.PodProblem(&pod), o.problem)
		}
	}
	for _, condition := range job.Status.Conditions {
		switch {
		case condition.Status != corev1.ConditionTrue:
		case condition.Type == batchv1.JobFailed:
			o.ended, o.problem = true, cmp.Or(o.problem, condition.Message, "the Job failed")
		case condition.Type == batchv1.JobComplete:
			o.ended = true // Its pod is gone, and the result with it.
		}
	}
	return o
}

func parseMessage(message string) outcome {
	var r agent.Result
	if err := json.Unmarshal([]byte(message), &r); err != nil || r.P50 <= 0 || r.P99 <= 0 {
		return outcome{ended: true, problem: fmt.Sprintf("the probe left %.80q, which is no result; check --probe-image", message)}
	}
	return outcome{ended: true, result: &r}
}
