package paths

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/volumes"
	"github.com/ballast-storage/ballast/internal/volumes/pathjob"
)

// routeWork is one node's next route, and the state of the Jobs that check it.
type routeWork struct {
	routeInputs

	route v1alpha1.Route
	due   []volumes.Mount
	// passed are the fingerprints in the Jobs that have succeeded, and firstPass is when the first of those ended.
	passed    []string
	firstPass time.Time
	// needed are the names of the Jobs to keep.
	needed sets.Set[string]
	checks pathjob.Checks
	// busy are the workers that get no further Job for now. Mounts that arrive meanwhile share the next.
	busy sets.Set[string]
	// apart are the workers on which a shared Job has failed. The route gets Jobs of its own there, so that the paths of another
	// node cannot hold it up.
	apart sets.Set[string]
}

// jobCheck is one of a Job's checks.
type jobCheck struct {
	check

	job    *batchv1.Job
	shared bool
}

// checksByNode reads the Jobs' checks. A Job whose annotation is unreadable confirms nothing.
func checksByNode(jobs []batchv1.Job) map[string][]jobCheck {
	byNode := map[string][]jobCheck{}
	for i := range jobs {
		var checks []check
		if json.Unmarshal([]byte(jobs[i].Annotations[manifest.AnnotationCheck]), &checks) != nil {
			continue
		}
		for _, c := range checks {
			byNode[c.Node] = append(byNode[c.Node], jobCheck{check: c, job: &jobs[i], shared: len(checks) > 1})
		}
	}
	return byNode
}

// planRoute works out one node's route from what the cluster's Jobs have found so far.
func (r *Reconciler) planRoute(ctx context.Context, s routeInputs, checks []jobCheck) (*routeWork, error) {
	w, err := r.inspectJobs(ctx, s, checks)
	if err != nil {
		return nil, err
	}
	w.route, w.due = s.next(w.passed)
	w.route = s.dated(w.route, w.passed, w.firstPass)
	if len(w.due) == 0 {
		w.needed, w.checks = nil, pathjob.Checks{}
	} else if len(w.busy) > 0 {
		w.route = s.whileJobsRun(w.route)
	}
	return w, nil
}

// inspectJobs collects the state of the Jobs whose checks apply.
func (r *Reconciler) inspectJobs(ctx context.Context, s routeInputs, checks []jobCheck) (*routeWork, error) {
	w := &routeWork{
		routeInputs: s, needed: sets.New[string](), busy: sets.New[string](), apart: sets.New[string](), firstPass: time.Now(),
	}
	for _, c := range checks {
		job := c.job
		if !s.needs(c.check) {
			continue
		}
		if c.shared && pathjob.FailedFor(job, 0) {
			w.apart.Insert(job.Spec.Template.Spec.NodeName)
			w.needed.Insert(job.Name) // It stays, as the only record that sharing has failed here.
			continue
		}
		succeeded, err := w.checks.Inspect(ctx, r.Client, job, manifest.ConnectPaths)
		if err != nil {
			return nil, err
		}
		if succeeded {
			w.passed = append(w.passed, c.Mounts...)
			if ended := job.Status.CompletionTime; ended != nil && ended.Time.Before(w.firstPass) {
				w.firstPass = ended.Time
			}
		} else {
			w.busy.Insert(job.Spec.Template.Spec.NodeName)
		}
		// A failed Job is deleted after the retry interval, so that it runs again.
		if !pathjob.FailedFor(job, r.Timing.Retry) {
			w.needed.Insert(job.Name)
		}
	}
	return w, nil
}

// canStart reports whether the mount's worker can run a Job, and has none at work.
func (w *routeWork) canStart(mount volumes.Mount) bool {
	return mount.Reachable() && !w.busy.Has(mount.Worker)
}

// lacksJobs reports whether startJobs would start any for this route.
func (w *routeWork) lacksJobs() bool { return slices.ContainsFunc(w.due, w.canStart) }

// problems says what keeps the route from being confirmed, other than a Job that is under way.
func (w *routeWork) problems() []string {
	problems := slices.Concat(w.checks.Failures, w.checks.Problems)
	for _, worker := range w.route.Unreached {
		pods := slices.DeleteFunc(slices.Clone(w.due), func(m volumes.Mount) bool { return m.Worker != worker })
		problems = append(problems, fmt.Sprintf("%s is not Ready, so the paths of pod %s cannot be confirmed; "+
			"bring the worker back or, once it is powered off, delete its pods with --force", worker, prose.Names(pods)))
	}
	return problems
}
