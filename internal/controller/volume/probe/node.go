package probe

import (
	"context"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/volumes/pathjob"
)

const maxProblemLength = 400

// probe takes one node's probe a step further, or says why the node is skipped. A result is saved before its Job is
// deleted.
func (s *clusterScope) probe(ctx context.Context, node *v1alpha1.StorageNode) (skipped string, err error) {
	before := node.DeepCopy()
	node.Status.LatencyMetrics = validMetrics(node, s.setOf(node))
	if node.Status.LatencyMetrics == nil && hasBaseline(before.Status.LatencyMetrics) {
		meta.RemoveStatusCondition(&node.Status.Conditions, v1alpha1.ConditionLatencyProbes)
	}
	skipped = skipReason(s.cluster, s.state, node)
	var finished *batchv1.Job
	switch i := slices.IndexFunc(s.jobs, func(job batchv1.Job) bool { return metav1.IsControlledBy(&job, node) }); {
	case i >= 0:
		if job := &s.jobs[i]; skipped != "" || job.Annotations[manifest.AnnotationSubject] != node.Status.UUID || s.follow(ctx, node, job) {
			finished = job
		}
	case skipped == "" && s.ready(node):
		delete(s.retryAt, node.Status.UUID)
		if err := s.start(ctx, node); err != nil {
			markFailed(node, err.Error())
			s.retryAt[node.Status.UUID] = time.Now().Add(s.Timing.Retry)
			s.writer.RequeueAfter(s.Timing.Retry)
		}
	}
	if err := status.SaveStatus(ctx, s.Client, node, before); err != nil || finished == nil {
		return skipped, client.IgnoreNotFound(err)
	}
	return skipped, pathjob.DeleteOne(ctx, s.Client, finished)
}

// follow stores a Job's outcome in the node, and reports whether the Job can be deleted. A failed one stays, with its
// log, until the next is due.
func (s *clusterScope) follow(ctx context.Context, node *v1alpha1.StorageNode, job *batchv1.Job) bool {
	o, began := outcomeOf(job, s.pods), manifest.ProbeBegan(job)
	if refusal, _ := pathjob.Problem(ctx, s.Client, job, s.pods); o.result == nil && refusal != "" {
		o.problem = refusal
	}
	if o.problem != "" {
		markFailed(node, o.problem)
	}
	switch m := node.Status.LatencyMetrics; {
	case o.result == nil:
		return o.ended && s.due(began.Add(s.interval))
	case manifest.IsBaseline(job) && !hasBaseline(m):
		node.Status.LatencyMetrics = &v1alpha1.LatencyMetrics{
			NodeUUID: node.Status.UUID, BaselineP50NS: o.result.P50, BaselineP99NS: o.result.P99,
			BaselineMeasuredAt: new(metav1.NewTime(began).Rfc3339Copy()), BaselineWorker: node.Spec.WorkerNode,
		}
	case !manifest.IsBaseline(job) && hasBaseline(m):
		m.P50NS, m.P99NS, m.MeasuredAt = o.result.P50, o.result.P99, new(metav1.NewMicroTime(began.Truncate(time.Microsecond)))
		status.SetCondition(node, v1alpha1.ConditionLatencyProbes, true, v1alpha1.ReasonSucceeded, "")
	}
	return true
}

// ready reports whether a node's next probe is due, and the last one has released the device.
func (s *clusterScope) ready(node *v1alpha1.StorageNode) bool {
	if m := node.Status.LatencyMetrics; m != nil && m.MeasuredAt != nil && !s.due(m.MeasuredAt.Add(s.interval)) {
		return false
	}
	return s.due(s.retryAt[node.Status.UUID]) && !slices.ContainsFunc(s.pods, func(pod corev1.Pod) bool {
		return pod.Labels[v1alpha1.LabelPathsFor] == string(node.UID) && pod.Spec.NodeName == node.Spec.WorkerNode &&
			pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
	})
}

// start creates a node's Job, or else what the Job needs.
func (s *clusterScope) start(ctx context.Context, node *v1alpha1.StorageNode) error {
	volume, ready, err := s.ensureVolume(ctx, node)
	if err != nil || !ready {
		return err
	}
	paths, err := s.backend.Paths(ctx, s.cluster.Status.UUID, volume)
	if err != nil {
		return fmt.Errorf("asking for the paths of %s: %w", volume, err)
	}
	if len(paths) == 0 || paths[0].NQN != volume.NQN {
		return fmt.Errorf("the backend lists no path to %s", volume)
	}
	job, err := manifest.ProbeJob{
		PullSecrets: s.PullSecrets,
		// The primary's path comes first.
		Node: node, Cluster: s.cluster.UID, Image: s.image, Path: pathjob.Connections(paths)[0],
		Baseline: !hasBaseline(node.Status.LatencyMetrics), Pause: s.pause, Began: time.Now(),
	}.Build()
	if err != nil {
		return err
	}
	if err := client.IgnoreAlreadyExists(s.Client.Create(ctx, job)); err != nil {
		return fmt.Errorf("creating Job %s: %w", job.Name, err)
	}
	if manifest.IsBaseline(job) {
		log.FromContext(ctx).Info("Measuring a latency baseline", "node", node.Name, "job", job.Name, "reason", "the node has none")
	}
	return nil
}

func markFailed(node *v1alpha1.StorageNode, problem string) {
	status.SetCondition(node, v1alpha1.ConditionLatencyProbes, false, v1alpha1.ReasonFailed, status.Shorten(problem, maxProblemLength))
}
