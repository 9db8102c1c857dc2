package paths

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/volumes"
	"github.com/ballast-storage/ballast/internal/volumes/pathjob"
)

// mountsPerJob keeps a Job's list of paths below the 128 KiB that Linux allows one environment variable.
const mountsPerJob = 64

// errand is what one route needs checked on one worker.
type errand struct {
	route       *routeWork
	worker      string
	mounts      []volumes.Mount
	connections []v1alpha1.Connection
}

// mayShare reports whether the errand can go into one Job with those of other routes. A route whose hosts have changed may be
// short of paths, so its Job waits for no other's.
func (e errand) mayShare() bool { return !e.route.rerouted() && !e.route.apart.Has(e.worker) }

// startJobs starts the missing Jobs. What goes wrong is noted in the routes that it concerns.
func (r *Reconciler) startJobs(ctx context.Context, cluster *v1alpha1.StorageCluster, pending []*routeWork) {
	var all []errand
	for _, w := range pending {
		errands, err := r.errandsOf(ctx, cluster, w)
		if err != nil {
			w.checks.Failures = append(w.checks.Failures, err.Error())
		}
		all = append(all, errands...)
	}
	for _, errands := range bundle(all) {
		if err := r.startJob(ctx, cluster, errands); err != nil {
			errands[0].route.checks.Failures = append(errands[0].route.checks.Failures, err.Error())
		}
	}
}

// errandsOf returns the route's errands for the workers that can run a Job now.
func (r *Reconciler) errandsOf(ctx context.Context, cluster *v1alpha1.StorageCluster, w *routeWork) ([]errand, error) {
	byWorker := map[string][]volumes.Mount{}
	for _, mount := range w.due {
		if w.canStart(mount) {
			byWorker[mount.Worker] = append(byWorker[mount.Worker], mount)
		}
	}
	var errands []errand
	finder := pathjob.NewFinder(r.Backend, cluster.Status.UUID, w.state)
	if w.answers != nil {
		finder.Without = w.last.Recheck.Without
	}
	for _, worker := range slices.Sorted(maps.Keys(byWorker)) {
		for mounts := range slices.Chunk(byWorker[worker], mountsPerJob) {
			connections, err := finder.Connections(ctx, mounts)
			if err != nil {
				return errands, err
			}
			errands = append(errands, errand{route: w, worker: worker, mounts: mounts, connections: connections})
		}
	}
	return errands, nil
}

// bundle groups the errands into Jobs.
func bundle(errands []errand) (jobs [][]errand) {
	type openJob struct{ index, mounts int }
	open := map[string]openJob{}
	for _, e := range errands {
		if !e.mayShare() {
			jobs = append(jobs, []errand{e})
			continue
		}
		job, ok := open[e.worker]
		if !ok || job.mounts+len(e.mounts) > mountsPerJob {
			job, jobs = openJob{index: len(jobs)}, append(jobs, nil)
		}
		jobs[job.index] = append(jobs[job.index], e)
		open[e.worker] = openJob{job.index, job.mounts + len(e.mounts)}
	}
	return jobs
}

func (r *Reconciler) startJob(ctx context.Context, cluster *v1alpha1.StorageCluster, errands []errand) error {
	first := errands[0]
	job := manifest.PathJob{
		Action: manifest.ConnectPaths, Owner: cluster, OwnerKind: "StorageCluster", Subject: first.route.route.Node,
		Worker: first.worker, Image: r.Image, PullSecrets: r.PullSecrets,
	}
	var checks []check
	var occasion []string
	for _, e := range errands {
		c := check{
			Node: e.route.route.Node, Hosts: e.route.serving, ReadAt: e.route.state.ReadAt, Recheck: e.route.recheck, Answers: e.route.answers,
		}
		for _, mount := range e.mounts {
			c.Mounts = append(c.Mounts, mount.Fingerprint())
		}
		c.Mounts = sortedSet(c.Mounts)
		checks, occasion = append(checks, c), slices.Concat(occasion, c.Hosts, c.Mounts)
		if c.Answers != nil {
			occasion = append(occasion, strconv.FormatInt(c.Answers.UnixMicro(), 10))
		}
		job.Connections = append(job.Connections, e.connections...)
	}
	encoded, err := json.Marshal(checks)
	if err != nil {
		return fmt.Errorf("encoding a Job's checks: %w", err)
	}
	job.Occasion, job.Check = strings.Join(occasion, ","), string(encoded)
	return first.route.checks.Create(ctx, r.Client, job)
}
