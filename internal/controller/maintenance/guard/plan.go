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
	// request asks the drain gate for the worker.
	request bool
	// lookAgain is set when time alone will change the plan.
	lookAgain bool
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

// planAll decides for each post. A safe verdict is about losing that worker alone, so it lets
// guards go on one worker at a time.
func planAll(posts []post) []plan {
	plans := make([]plan, len(posts))
	for i, at := range posts {
		othersBusy := slices.ContainsFunc(plans, plan.restsOnVerdict) ||
			slices.ContainsFunc(posts, func(other post) bool { return other.Name != at.Name && other.changingGuard() })
		plans[i] = at.plan(!othersBusy)
	}
	return plans
}

func (at post) plan(itsTurn bool) plan {
	var p plan
	current := at.current()
	var holding bool
	for _, pod := range at.pods {
		why := at.whyRelease(pod, current, itsTurn)
		if why != "" && !released(pod) {
			p.releases = append(p.releases, release{pod, why})
		}
		free := why != "" || released(pod)
		switch {
		// A guard's rights go with its cluster, so it may never learn of that release.
		case !at.ready && (free || !running(pod)) || at.unwanted == whyDeleted:
			p.purges = append(p.purges, pod)
		case terminating(pod):
			holding = holding || !free
		case ended(pod) && !free && pod.CreationTimestamp.After(at.retryBefore):
			p.lookAgain = true // A kubelet that rejects the pod would reject the next at once.
		// A released guard on an open worker is left for the drain to evict.
		case ended(pod) || free && !at.open:
			p.deletions = append(p.deletions, pod)
		}
	}
	p.request = holding && at.cordoned && at.needsGuard()
	p.create = current == nil && at.needsGuard() && at.ready && !holding && !p.lookAgain
	return p
}

// whyRelease says why a pod need hold no longer, or returns "".
func (at post) whyRelease(pod, current *corev1.Pod, itsTurn bool) string {
	switch {
	case at.unwanted != "":
		return at.unwanted
	case at.open:
		return whyOpen
	case released(pod) || ended(pod) || pod == current:
		return ""
	case !terminating(pod):
		if current != nil && (running(current) || !running(pod)) {
			return whyReplaced
		}
	case len(at.blockers) > 0:
		if at.override != nil {
			return whyOverridden
		}
	// On a cordoned worker a deletion is a drain that skipped the eviction API, and needs a grant.
	case itsTurn && !at.cordoned:
		return whySafe
	}
	return ""
}
