package guard

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/topology"
)

// post is a worker with its guards, and all that decides what becomes of them.
type post struct {
	topology.Worker

	pods            []*corev1.Pod
	ready, cordoned bool
	// unwanted says why the worker should have no guard at all, and open that it is let go.
	unwanted string
	open     bool
	// blockers are the verdict: none if the worker is safe to lose.
	blockers []string
	override *v1alpha1.Override
	// revision is that of an up-to-date pod.
	revision string
	// A pod that has ended is replaced only if it was made before retryBefore.
	retryBefore time.Time
}

func (p *pass) postOf(worker topology.Worker, pods []*corev1.Pod) post {
	at := post{Worker: worker, pods: pods, retryBefore: time.Now().Add(-p.Timing.Retry)}
	var badOverride error
	if node := worker.Node; node != nil {
		at.ready, at.cordoned = topology.WorkerReady(node), disruption.Cordoned(node)
		at.override, badOverride = operation.OverrideIn(node.Annotations, time.Now())
	}
	switch {
	case p.cluster == nil || p.cluster.DeletionTimestamp != nil:
		at.unwanted = whyDeleted
	case p.options == nil:
		at.unwanted = "Node Guard has been switched off"
	case len(worker.Nodes) == 0 && p.state != nil:
		at.unwanted = "the worker has no storage any more"
	case disruption.Evictable(worker, p.cluster, p.state):
		at.open = true
	case p.state == nil:
		at.blockers = []string{"the backend cannot be read; wait until it can, or set " + v1alpha1.AnnotationOverrideUntil + " on the Node"}
	default:
		at.blockers = disruption.Verdict(worker, p.cluster, p.state, p.Timing.Sync())
	}
	if badOverride != nil && len(at.blockers) > 0 {
		at.blockers = append(at.blockers, badOverride.Error())
	}
	if at.unwanted == "" {
		at.revision = manifest.GuardRevision(p.cluster, p.Image)
	}
	return at
}

// needsGuard reports whether the worker has storage to protect.
func (at post) needsGuard() bool { return at.unwanted == "" && !at.open && len(at.Nodes) > 0 }

// current returns the pod that is to stay, or nil.
func (at post) current() *corev1.Pod {
	if i := slices.IndexFunc(at.pods, func(pod *corev1.Pod) bool {
		return !released(pod) && !terminating(pod) && !ended(pod) && pod.Annotations[manifest.AnnotationGuardRevision] == at.revision
	}); i >= 0 {
		return at.pods[i]
	}
	return nil
}

// changingGuard reports whether a guard is on its way out, or its successor on its way in.
func (at post) changingGuard() bool {
	return at.needsGuard() && at.ready && slices.ContainsFunc(at.pods, func(pod *corev1.Pod) bool {
		return released(pod) && terminating(pod) || !terminating(pod) && !running(pod) && trouble(pod) == ""
	})
}

func released(pod *corev1.Pod) bool {
	_, ok := pod.Annotations[v1alpha1.AnnotationGuardReleased]
	return ok
}

func terminating(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }

func ended(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

func running(pod *corev1.Pod) bool {
	return !ended(pod) &&
		slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.State.Running != nil })
}

// trouble says why a pod does not run, unless it is merely starting.
func trouble(pod *corev1.Pod) string {
	if ended(pod) {
		return "has ended: " + pod.Status.Reason + " " + pod.Status.Message
	}
	for _, container := range pod.Status.ContainerStatuses {
		switch state := container.State; {
		case state.Waiting != nil && state.Waiting.Reason != "ContainerCreating":
			return "is in " + state.Waiting.Reason + ": " + state.Waiting.Message
		case state.Terminated != nil:
			return "has stopped: " + state.Terminated.Reason
		}
	}
	return ""
}
