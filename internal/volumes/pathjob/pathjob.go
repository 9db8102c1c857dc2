// Package pathjob runs the Jobs that connect and release NVMe paths on workers.
package pathjob

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// +kubebuilder:rbac:groups="",resources=nodes;pods,verbs=get;list;watch
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list;watch
// +kubebuilder:rbac:groups=batch,namespace=simplyblock,resources=jobs,verbs=create;delete;deletecollection

const (
	// CtrlLossSeconds matches the CSI driver. The backend suggests an hour, which would keep a
	// dead path around for that long.
	CtrlLossSeconds = 60
)

// Connections returns the paths as a Job takes them, with the settings that the CSI driver gives
// its own. The backend also suggests failing I/O after 8 seconds, which would turn a short break
// in the network into I/O errors, and a keep-alive time. The driver uses neither.
func Connections(paths []storage.Path) []v1alpha1.Connection {
	all := make([]v1alpha1.Connection, len(paths))
	for i, path := range paths {
		all[i] = v1alpha1.Connection{
			NQN: path.NQN, IP: path.IP, Port: path.Port, Transport: path.Transport, NrIOQueues: path.IOQueues,
			ReconnectDelay: path.ReconnectDelay, CtrlLossTmo: CtrlLossSeconds,
		}
	}
	return all
}

// Checks collects the state of the Jobs that have not succeeded.
type Checks struct {
	// Waiting are the workers whose Job has not ended. Problems say what holds such a Job up.
	Waiting, Problems []string
	Failures          []string
}

// Ensure creates the Job if it is missing, and reports whether it has succeeded. Any other state is added to the
// checks.
func (checks *Checks) Ensure(ctx context.Context, c client.Client, spec manifest.PathJob) (bool, error) {
	var job batchv1.Job
	switch err := c.Get(ctx, client.ObjectKey{Namespace: spec.Owner.GetNamespace(), Name: spec.Name()}, &job); {
	case apierrors.IsNotFound(err):
		return false, checks.Create(ctx, c, spec)
	case err != nil:
		return false, fmt.Errorf("reading Job %s: %w", spec.Name(), err)
	}
	return checks.Inspect(ctx, c, &job, spec.Action)
}

// Inspect reports whether a Job has succeeded. Any other state is added to the checks.
func (checks *Checks) Inspect(
	ctx context.Context, c client.Reader, job *batchv1.Job, action manifest.PathAction,
) (bool, error) {
	worker := job.Spec.Template.Spec.NodeName
	var pods corev1.PodList
	if err := c.List(ctx, &pods, client.InNamespace(job.Namespace),
		client.MatchingLabels{batchv1.ControllerUidLabel: string(job.UID)}); err != nil {
		return false, fmt.Errorf("listing the pods of Job %s: %w", job.Name, err)
	}
	// The pod's status shows success about a second before the Job's.
	if job.Status.Succeeded > 0 ||
		slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodSucceeded }) {
		return true, nil
	}
	detail, err := Problem(ctx, c, job, pods.Items)
	if err != nil {
		return false, err
	}
	if failure := failureOf(job); failure != nil {
		checks.fail(action, worker, fmt.Sprintf("%s (Job %s)", cmp.Or(detail, failure.Message), job.Name))
		return false, nil
	}
	checks.Waiting = append(checks.Waiting, worker)
	if detail != "" {
		checks.Problems = append(checks.Problems, fmt.Sprintf("Job %s on %s: %s", job.Name, worker, detail))
	}
	return false, nil
}

// FailedFor reports whether a Job failed at least that long ago.
func FailedFor(job *batchv1.Job, duration time.Duration) bool {
	failure := failureOf(job)
	return failure != nil && time.Since(failure.LastTransitionTime.Time) >= duration
}

func failureOf(job *batchv1.Job) *batchv1.JobCondition {
	for i, condition := range job.Status.Conditions {
		aboutFailure := condition.Type == batchv1.JobFailed || condition.Type == batchv1.JobFailureTarget
		if aboutFailure && condition.Status == corev1.ConditionTrue {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}

// Create starts a Job, unless it exists.
func (checks *Checks) Create(ctx context.Context, c client.Client, spec manifest.PathJob) error {
	job, err := spec.Build()
	if err != nil {
		return err
	}
	err = c.Create(ctx, job)
	if err == nil {
		log.FromContext(ctx).Info("Started a Job", "job", job.Name, "worker", spec.Worker, "reason", fmt.Sprintf("to %s paths", spec.Action))
	}
	switch err := client.IgnoreAlreadyExists(err); {
	// Admission, a quota or a namespace that is being deleted: waiting would not help.
	case apierrors.IsForbidden(err) || apierrors.IsInvalid(err):
		checks.fail(spec.Action, spec.Worker, err.Error())
	case err != nil:
		return fmt.Errorf("creating Job %s: %w", job.Name, err)
	default:
		checks.Waiting = append(checks.Waiting, spec.Worker)
	}
	return nil
}

func (checks *Checks) fail(action manifest.PathAction, worker, cause string) {
	checks.Failures = append(checks.Failures, fmt.Sprintf("could not %s the new paths on %s: %s", action, worker, cause))
}

// Problem says why a Job's pod does not run or has failed, or returns "". pods may include those of other Jobs.
func Problem(ctx context.Context, c client.Reader, job *batchv1.Job, pods []corev1.Pod) (string, error) {
	var hasPod bool
	for i := range pods {
		if pod := &pods[i]; pod.Labels[batchv1.ControllerUidLabel] == string(job.UID) && pod.DeletionTimestamp == nil {
			if problem := topology.PodProblem(pod); problem != "" {
				return problem, nil
			}
			hasPod = true
		}
	}
	if hasPod {
		return "", nil
	}
	return topology.RefusedPod(ctx, c, job.Namespace, job.UID)
}

// List returns an owner's Jobs.
func List(ctx context.Context, c client.Reader, owner metav1.Object) ([]batchv1.Job, error) {
	var jobs batchv1.JobList
	owned := client.MatchingLabels{v1alpha1.LabelPathsFor: string(owner.GetUID())}
	if err := c.List(ctx, &jobs, client.InNamespace(owner.GetNamespace()), owned); err != nil {
		return nil, fmt.Errorf("listing Jobs: %w", err)
	}
	return jobs.Items, nil
}

// Delete deletes those of an owner's Jobs that match.
func Delete(ctx context.Context, c client.Client, owner metav1.Object, match func(*batchv1.Job) bool) error {
	jobs, err := List(ctx, c, owner)
	for i := 0; i < len(jobs) && err == nil; i++ {
		if match(&jobs[i]) {
			err = DeleteOne(ctx, c, &jobs[i])
		}
	}
	return err
}

// DeleteAll deletes every Job of the owners in one call, with their pods. It makes none if the cache shows no such Job.
func DeleteAll(ctx context.Context, c client.Client, namespace string, owners ...types.UID) error {
	var jobs batchv1.JobList
	if err := c.List(ctx, &jobs, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing Jobs: %w", err)
	}
	wanted, found := sets.New(owners...), sets.New[string]()
	for i := range jobs.Items {
		if owner := jobs.Items[i].Labels[v1alpha1.LabelPathsFor]; wanted.Has(types.UID(owner)) && jobs.Items[i].DeletionTimestamp == nil {
			found.Insert(owner)
		}
	}
	if len(found) == 0 {
		return nil
	}
	owned, err := labels.NewRequirement(v1alpha1.LabelPathsFor, selection.In, sets.List(found))
	if err == nil {
		err = c.DeleteAllOf(ctx, &batchv1.Job{}, client.InNamespace(namespace), withPods,
			client.MatchingLabelsSelector{Selector: labels.NewSelector().Add(*owned)})
	}
	if err != nil {
		return fmt.Errorf("deleting Jobs: %w", err)
	}
	return nil
}

const withPods = client.PropagationPolicy(metav1.DeletePropagationBackground)

// DeleteOne deletes a Job with its pods. If a newer Job has the same name, it returns a conflict, so that the caller
// reconciles again.
func DeleteOne(ctx context.Context, c client.Client, job *batchv1.Job) error {
	err := c.Delete(ctx, job, withPods, client.Preconditions{UID: &job.UID})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting Job %s: %w", job.Name, err)
	}
	return nil
}
