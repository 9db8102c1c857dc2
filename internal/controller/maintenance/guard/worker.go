package guard

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/topology"
)

// workerGuards is a worker with its guards, and all that decides what becomes of them.
type workerGuards struct {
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

func (c *clusterGuards) guardsOn(worker topology.Worker, pods []*corev1.Pod) workerGuards {
	w := workerGuards{Worker: worker, pods: pods, retryBefore: time.Now().Add(-c.Timing.Retry)}
	var badOverride error
	if node := worker.Node; node != nil {
		w.ready, w.cordoned = topology.WorkerReady(node), disruption.Cordoned(node)
		w.override, badOverride = disruption.OverrideIn(node.Annotations, time.Now())
	}
	switch {
	case c.cluster == nil || c.cluster.DeletionTimestamp != nil:
		w.unwanted = whyDeleted
	case c.options == nil:
		w.unwanted = "Node Guard has been switched off"
	case len(worker.Nodes) == 0 && c.state != nil:
		w.unwanted = "the worker has no storage any more"
	case disruption.Evictable(worker, c.cluster, c.state):
		w.open = true
	case c.state == nil:
		w.blockers = []string{"the backend cannot be read; wait until it can, or set " + v1alpha1.AnnotationOverrideUntil + " on the Node"}
	default:
		w.blockers = disruption.WorkerBlockers(worker, c.cluster, c.state, c.Timing.Sync())
	}
	if badOverride != nil && len(w.blockers) > 0 {
		w.blockers = append(w.blockers, badOverride.Error())
	}
	if w.unwanted == "" {
		w.revision = manifest.GuardRevision(c.cluster, c.image, c.PullSecrets)
	}
	return w
}

// needsGuard reports whether the worker has storage to protect.
func (w workerGuards) needsGuard() bool { return w.unwanted == "" && !w.open && len(w.Nodes) > 0 }

// current returns the pod that is to stay, or nil.
func (w workerGuards) current() *corev1.Pod {
	if i := slices.IndexFunc(w.pods, func(pod *corev1.Pod) bool {
		return !released(pod) && !terminating(pod) && !ended(pod) && pod.Annotations[manifest.AnnotationGuardRevision] == w.revision
	}); i >= 0 {
		return w.pods[i]
	}
	return nil
}

// changingGuard reports whether a guard is on its way out, or its successor on its way in.
func (w workerGuards) changingGuard() bool {
	return w.needsGuard() && w.ready && slices.ContainsFunc(w.pods, func(pod *corev1.Pod) bool {
		leaving := released(pod) && terminating(pod)
		arriving := !terminating(pod) && !running(pod) && trouble(pod) == ""
		return leaving || arriving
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
	switch problem := topology.PodProblem(pod); {
	case ended(pod):
		return "has ended: " + cmp.Or(problem, string(pod.Status.Phase))
	case problem != "":
		return "does not run: " + problem
	}
	return ""
}
