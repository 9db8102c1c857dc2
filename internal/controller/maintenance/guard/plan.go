package guard

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Why guards are released, as their logs show it.
const (
	whyOpen       = "the worker has been released, or is dead"
	whyOverridden = "the override on the Node sets the verdict aside"
	whyDeleted    = "the StorageCluster has been deleted"
	whySafe       = "the worker is safe to lose"
	whyReplaced   = "another guard takes over"
)

// plan is what to do on one worker.
type plan struct {
	releases []release
	// deletions are graceful. purges are not, and need nothing to run on the worker.
	deletions, purges []*corev1.Pod
	create            bool
	// request asks for the worker, as an eviction would.
	request bool
	// requeue is set when time alone will change the plan.
	requeue bool
}

type release struct {
	pod *corev1.Pod
	why string
}

func (p plan) changesPods() bool {
	return p.create || len(p.releases)+len(p.deletions)+len(p.purges) > 0
}

func (p plan) releasesBecause(why string) bool {
	return slices.ContainsFunc(p.releases, func(r release) bool { return r.why == why })
}

func (p plan) restsOnVerdict() bool { return p.releasesBecause(whySafe) }

// planAll decides for each worker. A safe verdict is about losing that worker alone, so it lets
// guards go on one worker at a time.
func planAll(workers []workerGuards) []plan {
	plans := make([]plan, len(workers))
	for i, w := range workers {
		othersBusy := slices.ContainsFunc(plans, plan.restsOnVerdict) ||
			slices.ContainsFunc(workers, func(other workerGuards) bool { return other.Name != w.Name && other.changingGuard() })
		plans[i] = w.plan(!othersBusy)
	}
	return plans
}

func (w workerGuards) plan(itsTurn bool) plan {
	var p plan
	current := w.current()
	var holding bool
	for _, pod := range w.pods {
		why := w.whyRelease(pod, current, itsTurn)
		if why != "" && !released(pod) {
			p.releases = append(p.releases, release{pod, why})
		}
		free := why != "" || released(pod)
		switch {
		// A guard's permissions go with its cluster, so it may never learn of that release.
		case w.unwanted == whyDeleted, !w.ready && (free || !running(pod)):
			p.purges = append(p.purges, pod)
		case terminating(pod):
			holding = holding || !free
		case ended(pod) && !free && pod.CreationTimestamp.After(w.retryBefore):
			p.requeue = true // A kubelet that rejects the pod would reject the next at once.
		// A released guard on an open worker is left for the drain to evict.
		case ended(pod), free && !w.open:
			p.deletions = append(p.deletions, pod)
		}
	}
	p.request = holding && w.cordoned && w.needsGuard()
	p.create = current == nil && w.needsGuard() && w.ready && !holding && !p.requeue
	return p
}

// whyRelease says why a pod need hold no longer, or returns "".
func (w workerGuards) whyRelease(pod, current *corev1.Pod, itsTurn bool) string {
	switch {
	case w.unwanted != "":
		return w.unwanted
	case w.open:
		return whyOpen
	case released(pod) || ended(pod) || pod == current:
		return ""
	case !terminating(pod):
		if current != nil && (running(current) || !running(pod)) {
			return whyReplaced
		}
	case len(w.blockers) > 0:
		if w.override != nil {
			return whyOverridden
		}
	// On a cordoned worker a deletion is a drain that skipped the eviction API, and needs a grant.
	case itsTurn && !w.cordoned:
		return whySafe
	}
	return ""
}
