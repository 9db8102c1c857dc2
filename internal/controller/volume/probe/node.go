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
func (p *pass) probe(ctx context.Context, node *v1alpha1.StorageNode) (skipped string, err error) {
	before := node.DeepCopy()
	node.Status.LatencyMetrics = validMetrics(node, p.setOf(node))
	if node.Status.LatencyMetrics == nil && hasBaseline(before.Status.LatencyMetrics) {
		meta.RemoveStatusCondition(&node.Status.Conditions, v1alpha1.ConditionLatencyProbes)
	}
	skipped = skipReason(p.cluster, p.state, node)
	var finished *batchv1.Job
	switch i := slices.IndexFunc(p.jobs, func(job batchv1.Job) bool { return metav1.IsControlledBy(&job, node) }); {
	case i >= 0:
		if job := &p.jobs[i]; skipped != "" || job.Annotations[manifest.AnnotationSubject] != node.Status.UUID || p.follow(node, job) {
			finished = job
		}
	case skipped == "" && p.ready(node):
		delete(p.retryAt, node.Status.UUID)
		if err := p.start(ctx, node); err != nil {
			markFailed(node, err.Error())
			p.retryAt[node.Status.UUID] = time.Now().Add(p.Timing.Retry)
			p.writer.RequeueAfter(p.Timing.Retry)
		}
	}
	if err := status.SaveStatus(ctx, p.Client, node, before); err != nil || finished == nil {
		return skipped, client.IgnoreNotFound(err)
	}
	return skipped, pathjob.DeleteOne(ctx, p.Client, finished)
}

// follow stores a Job's outcome in the node, and reports whether the Job can be deleted. A failed one stays, with its
// log, until the next is due.
func (p *pass) follow(node *v1alpha1.StorageNode, job *batchv1.Job) bool {
	o, began := outcomeOf(job, p.pods), manifest.ProbeBegan(job)
	if o.problem != "" {
		markFailed(node, o.problem)
	}
	switch m := node.Status.LatencyMetrics; {
	case o.result == nil:
		return o.ended && p.due(began.Add(p.interval))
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
func (p *pass) ready(node *v1alpha1.StorageNode) bool {
	if m := node.Status.LatencyMetrics; m != nil && m.MeasuredAt != nil && !p.due(m.MeasuredAt.Add(p.interval)) {
		return false
	}
	return p.due(p.retryAt[node.Status.UUID]) && !slices.ContainsFunc(p.pods, func(pod corev1.Pod) bool {
		return pod.Labels[v1alpha1.LabelPathsFor] == string(node.UID) && pod.Spec.NodeName == node.Spec.WorkerNode &&
			pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
	})
}

// start creates a node's Job, or else what the Job needs.
func (p *pass) start(ctx context.Context, node *v1alpha1.StorageNode) error {
	volume, ready, err := p.ensureVolume(ctx, node)
	if err != nil || !ready {
		return err
	}
	paths, err := p.backend.Paths(ctx, p.cluster.Status.UUID, volume)
	if err != nil {
		return fmt.Errorf("asking for the paths of %s: %w", volume, err)
	}
	if len(paths) == 0 || paths[0].NQN != volume.NQN {
		return fmt.Errorf("the backend lists no path to %s", volume)
	}
	job, err := manifest.ProbeJob{
		// The primary's path comes first.
		Node: node, Cluster: p.cluster.UID, Image: p.image, Path: pathjob.Connections(paths)[0],
		Baseline: !hasBaseline(node.Status.LatencyMetrics), Pause: p.pause, Began: time.Now(),
	}.Build()
	if err != nil {
		return err
	}
	if err := client.IgnoreAlreadyExists(p.Client.Create(ctx, job)); err != nil {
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
