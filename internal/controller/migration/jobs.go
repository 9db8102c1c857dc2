package migration

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/operation"
)

const maxJobOutput = 400

// pathChecks sums up the Jobs on a migration's workers.
type pathChecks struct {
	// waiting are the workers whose Job has not ended; troubles say what holds one up.
	waiting, troubles []string
	failures          []string
}

// checkPaths keeps one validation Job going on each of the users' workers. A worker is recorded
// before its Job is made, so that a rollback knows where paths may be left.
func (p *pass) checkPaths(ctx context.Context, users users) (pathChecks, error) {
	status := &p.m.Status
	occasions := users.occasions()
	for _, worker := range slices.Sorted(maps.Keys(occasions)) {
		entry := v1alpha1.ValidationJob{Node: worker, JobName: manifest.PathJobName(manifest.ValidatePaths, p.m, worker, occasions[worker])}
		switch i := slices.IndexFunc(status.ValidationJobs, func(j v1alpha1.ValidationJob) bool { return j.Node == worker }); {
		case i < 0:
			status.ValidationJobs = append(status.ValidationJobs, entry)
		case status.ValidationJobs[i].JobName != entry.JobName:
			status.ValidationJobs[i] = entry
		}
	}
	var checks pathChecks
	for i := range status.ValidationJobs {
		entry := &status.ValidationJobs[i]
		if _, inUse := occasions[entry.Node]; !inUse || entry.Succeeded {
			continue
		}
		if !slices.Contains(p.saved.Status.ValidationJobs, *entry) {
			checks.waiting = append(checks.waiting, entry.Node)
			continue
		}
		var err error
		if entry.Succeeded, err = p.runJob(ctx, manifest.ValidatePaths, entry.JobName, entry.Node, &checks); err != nil {
			return checks, err
		}
	}
	return checks, nil
}

// releasePaths disconnects the target's paths on every worker that was asked to connect them.
func (p *pass) releasePaths(ctx context.Context) (pathChecks, error) {
	var checks pathChecks
	prefix := "vmig-" + string(manifest.ValidatePaths)
	if err := p.deleteJobs(ctx, p.m, func(job *batchv1.Job) bool {
		return strings.HasPrefix(job.Name, prefix) && job.Status.Succeeded+job.Status.Failed == 0
	}); err != nil {
		return checks, err
	}
	for _, entry := range p.m.Status.ValidationJobs {
		var worker corev1.Node
		if err := p.Client.Get(ctx, client.ObjectKey{Name: entry.Node}, &worker); client.IgnoreNotFound(err) != nil {
			return checks, fmt.Errorf("reading worker %s: %w", entry.Node, err)
		}
		if !operation.WorkerReady(&worker) {
			continue // Nothing can run there, and the paths time out by themselves.
		}
		name := manifest.PathJobName(manifest.ReleasePaths, p.m, entry.Node, "")
		if _, err := p.runJob(ctx, manifest.ReleasePaths, name, entry.Node, &checks); err != nil {
			return checks, err
		}
	}
	return checks, nil
}

// runJob makes sure that the Job exists, and reports whether it succeeded. Anything else goes into checks.
func (p *pass) runJob(ctx context.Context, action manifest.PathAction, name, worker string, checks *pathChecks) (bool, error) {
	var job batchv1.Job
	switch err := p.Client.Get(ctx, client.ObjectKey{Namespace: p.m.Namespace, Name: name}, &job); {
	case apierrors.IsNotFound(err):
		return false, p.createJob(ctx, action, name, worker, checks)
	case err != nil:
		return false, fmt.Errorf("reading Job %s: %w", name, err)
	}
	var pods corev1.PodList
	if err := p.Client.List(ctx, &pods, client.InNamespace(job.Namespace), client.MatchingLabels{batchv1.ControllerUidLabel: string(job.UID)}); err != nil {
		return false, fmt.Errorf("listing the pods of Job %s: %w", name, err)
	}
	if job.Status.Succeeded > 0 || slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodSucceeded }) {
		return true, nil
	}
	detail := podTrouble(pods.Items)
	for _, condition := range job.Status.Conditions {
		if (condition.Type == batchv1.JobFailed || condition.Type == batchv1.JobFailureTarget) && condition.Status == corev1.ConditionTrue {
			checks.failures = append(checks.failures, fmt.Sprintf("could not %s the new paths on %s (Job %s): %s", action, worker, name, cmp.Or(detail, condition.Message)))
			return false, nil
		}
	}
	checks.waiting = append(checks.waiting, worker)
	if detail != "" {
		checks.troubles = append(checks.troubles, fmt.Sprintf("Job %s on %s: %s", name, worker, detail))
	}
	return false, nil
}

func (p *pass) createJob(ctx context.Context, action manifest.PathAction, name, worker string, checks *pathChecks) error {
	job, err := manifest.PathJob(action, p.m, name, worker, p.Image)
	if err != nil {
		return err
	}
	switch err := client.IgnoreAlreadyExists(p.Client.Create(ctx, job)); {
	// Admission, a quota or a namespace that is being deleted: waiting would hold the subsystem.
	case apierrors.IsForbidden(err) || apierrors.IsInvalid(err):
		checks.failures = append(checks.failures, fmt.Sprintf("could not %s the new paths on %s: %v", action, worker, err))
	case err != nil:
		return fmt.Errorf("creating Job %s: %w", name, err)
	default:
		checks.waiting = append(checks.waiting, worker)
	}
	return nil
}

// podTrouble returns what a Job's pods say went wrong, or "".
func podTrouble(pods []corev1.Pod) string {
	for _, pod := range pods {
		for _, container := range pod.Status.ContainerStatuses {
			if ended := container.State.Terminated; ended != nil && ended.Message != "" {
				lines := strings.Split(strings.TrimSpace(ended.Message), "\n")
				return operation.Shorten(lines[len(lines)-1], maxJobOutput)
			}
			if waiting := container.State.Waiting; waiting != nil && waiting.Message != "" {
				return operation.Shorten(waiting.Reason+": "+waiting.Message, maxJobOutput)
			}
		}
	}
	return ""
}

func (r *Reconciler) deleteJobs(ctx context.Context, m *v1alpha1.VolumeMigration, match func(*batchv1.Job) bool) error {
	var jobs batchv1.JobList
	if err := r.Client.List(ctx, &jobs, client.InNamespace(m.Namespace), client.MatchingLabels{v1alpha1.LabelMigration: string(m.UID)}); err != nil {
		return fmt.Errorf("listing Jobs: %w", err)
	}
	for i := range jobs.Items {
		if job := &jobs.Items[i]; match(job) {
			if err := r.Client.Delete(ctx, job, client.PropagationPolicy(metav1.DeletePropagationBackground)); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("deleting Job %s: %w", job.Name, err)
			}
		}
	}
	return nil
}
