package paths

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	// needed are the names of the Jobs to keep.
	needed sets.Set[string]
	checks pathjob.Checks
	// busy are the workers that get no further Job for now. Mounts that arrive meanwhile share the next.
	busy sets.Set[string]
}

// planRoute works out one node's route from what the cluster's Jobs have found so far.
func (r *Reconciler) planRoute(ctx context.Context, s routeInputs, jobs []batchv1.Job) (*routeWork, error) {
	w := &routeWork{routeInputs: s, needed: sets.New[string](), busy: sets.New[string]()}
	var passed []string
	for i := range jobs {
		job := &jobs[i]
		var c check
		if job.Annotations[manifest.AnnotationSubject] != s.last.Node ||
			json.Unmarshal([]byte(job.Annotations[manifest.AnnotationCheck]), &c) != nil || !s.needs(c) {
			continue
		}
		succeeded, err := w.checks.Inspect(ctx, r.Client, job, manifest.ConnectPaths)
		if err != nil {
			return nil, err
		}
		if succeeded {
			passed = append(passed, c.Mounts...)
		} else {
			w.busy.Insert(job.Spec.Template.Spec.NodeName)
		}
		// A failed Job is deleted after the retry interval, so that it runs again.
		if !pathjob.FailedFor(job, r.Timing.Retry) {
			w.needed.Insert(job.Name)
		}
	}
	w.route, w.due = s.next(passed)
	if len(w.due) == 0 {
		w.needed, w.checks = nil, pathjob.Checks{}
	} else if len(w.busy) > 0 {
		w.route = s.whileJobsRun(w.route)
	}
	return w, nil
}

// canStart reports whether the mount's worker can run a Job, and has none at work.
func (w *routeWork) canStart(mount volumes.Mount) bool {
	return mount.Reachable() && !w.busy.Has(mount.Worker)
}

// lacksJobs reports whether startJobs would start any.
func (w *routeWork) lacksJobs() bool { return slices.ContainsFunc(w.due, w.canStart) }

// startJobs gives a Job to each worker that needs one and can run it.
func (r *Reconciler) startJobs(ctx context.Context, cluster *v1alpha1.StorageCluster, w *routeWork) error {
	byWorker := map[string][]volumes.Mount{}
	for _, mount := range w.due {
		if w.canStart(mount) {
			byWorker[mount.Worker] = append(byWorker[mount.Worker], mount)
		}
	}
	finder := newPathFinder(r.Backend, cluster.Status.UUID, w.state)
	for _, worker := range slices.Sorted(maps.Keys(byWorker)) {
		connections, err := finder.connections(ctx, byWorker[worker])
		if err != nil {
			return err
		}
		c := check{Hosts: w.serving, ReadAt: w.state.ReadAt, Recheck: w.recheck}
		for _, mount := range byWorker[worker] {
			c.Mounts = append(c.Mounts, mount.Fingerprint())
		}
		c.Mounts = sortedSet(c.Mounts)
		encoded, err := json.Marshal(c)
		if err != nil {
			return fmt.Errorf("encoding a Job's check: %w", err)
		}
		if err := w.checks.Create(ctx, r.Client, manifest.PathJob{
			PullSecrets: r.PullSecrets,
			Action:      manifest.ConnectPaths, Owner: cluster, OwnerKind: "StorageCluster", Subject: w.route.Node,
			Occasion: strings.Join(slices.Concat(c.Hosts, c.Mounts), ","), Check: string(encoded),
			Worker: worker, Image: r.Image, Connections: connections,
		}); err != nil {
			return err
		}
	}
	return nil
}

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
