package kubecontrollers

import (
	"context"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

type jobs struct{ clients }

// Reconcile runs a Job of one completion, within its backoff limit and its deadline.
func (c jobs) Reconcile(ctx context.Context, job *batchv1.Job) (reconcile.Result, error) {
	if job.DeletionTimestamp != nil {
		return done(nil)
	}
	if len(job.Status.Conditions) > 0 {
		return c.expire(ctx, job)
	}
	pods, err := podsOf(ctx, c.live, job, job.Spec.Selector)
	if err != nil {
		return done(err)
	}
	status, active := countPods(job, pods)
	var timeLeft time.Duration
	if limit := job.Spec.ActiveDeadlineSeconds; limit != nil {
		timeLeft = time.Until(status.StartTime.Add(time.Duration(*limit) * time.Second))
	}
	switch {
	case status.Succeeded > 0:
		status.CompletionTime = new(metav1.Now())
		endJob(&status, batchv1.JobComplete, batchv1.JobReasonCompletionsReached, "Reached expected number of succeeded pods")
	case status.Failed > *job.Spec.BackoffLimit:
		endJob(&status, batchv1.JobFailed, batchv1.JobReasonBackoffLimitExceeded, "Job has reached the specified backoff limit")
	case job.Spec.ActiveDeadlineSeconds != nil && timeLeft <= 0:
		if active != nil {
			err = client.IgnoreNotFound(c.Delete(ctx, active))
			status.Active, status.Failed = 0, status.Failed+1
		}
		endJob(&status, batchv1.JobFailed, batchv1.JobReasonDeadlineExceeded, "Job was active longer than specified deadline")
	case active == nil:
		status.Active = 1
		err = c.createPod(ctx, job, job.Spec.Template.DeepCopy())
	}
	if err == nil && !equality.Semantic.DeepEqual(job.Status, status) {
		job.Status = status
		return done(c.Status().Update(ctx, job))
	}
	return reconcile.Result{RequeueAfter: timeLeft}, err
}

// countPods counts a pod that was deleted while it ran as failed.
func countPods(job *batchv1.Job, pods []corev1.Pod) (status batchv1.JobStatus, active *corev1.Pod) {
	status.StartTime = job.Status.StartTime
	if status.StartTime == nil {
		status.StartTime = new(metav1.Now())
	}
	for i, pod := range pods {
		switch {
		case pod.Status.Phase == corev1.PodSucceeded:
			status.Succeeded++
		case pod.Status.Phase == corev1.PodFailed || pod.DeletionTimestamp != nil:
			status.Failed++
		default:
			status.Active, active = 1, &pods[i]
		}
	}
	if active == nil && status.Succeeded == 0 {
		status.Failed = max(status.Failed, job.Status.Failed+job.Status.Active)
	}
	status.Failed = max(status.Failed, job.Status.Failed)
	return status, active
}

func endJob(status *batchv1.JobStatus, kind batchv1.JobConditionType, reason, message string) {
	status.Conditions = []batchv1.JobCondition{
		{Type: kind, Status: corev1.ConditionTrue, Reason: reason, Message: message, LastTransitionTime: metav1.Now()},
	}
}

// expire deletes a Job that has ended, once its time to live is over.
func (c jobs) expire(ctx context.Context, job *batchv1.Job) (reconcile.Result, error) {
	ttl := job.Spec.TTLSecondsAfterFinished
	if ttl == nil {
		return done(nil)
	}
	if left := time.Until(job.Status.Conditions[0].LastTransitionTime.Add(time.Duration(*ttl) * time.Second)); left > 0 {
		return reconcile.Result{RequeueAfter: left}, nil
	}
	return done(c.Delete(ctx, job, client.PropagationPolicy(metav1.DeletePropagationBackground), client.Preconditions{UID: &job.UID}))
}
