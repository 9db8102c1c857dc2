// Package paths keeps workers connected to every path of the volumes that they use. The CSI
// driver connects a volume when it is mounted, and is content with one path. A path changes when a
// node is removed, added or relocated, and the kernel gives up on one whose node is away for a
// minute. In each case the next restart would be an outage.
package paths

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
	"github.com/ballast-storage/ballast/internal/volumes/pathjob"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storageclusters/status;storageclusters/finalizers,verbs=update

// Reconciler keeps status.budget.routes, by which the budget knows the paths that it can count on.
type Reconciler struct {
	deps.Env

	Backend pathjob.Backend
	// Image is Ballast's own, which the Jobs run.
	Image string

	// batches needs no lock, since the controller has one worker.
	batches batches
}

// Reconcile records what the Jobs have confirmed, and starts those that are missing.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &v1alpha1.StorageCluster{}
	if err := r.Client.Get(ctx, request.NamespacedName, cluster); err != nil || cluster.Status.UUID == "" {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	state, unreadable := r.Observer.Cached(ctx, cluster)
	if unreadable != nil {
		return reconcile.Result{}, nil //nolint:nilerr // The cluster's status reports it, and the observer triggers the retry.
	}
	next, err := r.planRoutes(ctx, cluster, state)
	if err != nil {
		return reconcile.Result{}, err
	}
	if delay := r.batches.delay(request.NamespacedName, next, manyToCome(cluster.Status.Budget, state, next), time.Now()); delay > 0 {
		return reconcile.Result{RequeueAfter: delay}, nil
	}
	if next.needsFreshState() {
		if state, unreadable = r.newerState(ctx, cluster, next); unreadable != nil {
			return reconcile.Result{}, nil //nolint:nilerr // As above.
		}
		if next, err = r.planRoutes(ctx, cluster, state); err != nil {
			return reconcile.Result{}, err
		}
		if next.changed {
			cluster = r.refresh(ctx, cluster)
		}
	}

	// The budget relies on the routes, so they are saved under the optimistic lock, and before their Jobs are deleted.
	ctx = status.WithStep(ctx, "connect-paths")
	writer := status.NewWriter(r.StatusConfig(), cluster, status.Shared)
	stored := cluster.Status.Budget.Routes
	cluster.Status.Budget.Routes, cluster.Status.PathsRechecked = next.routes, recheckOf(cluster)
	markPathsListed(cluster, state)
	if err := writer.Save(ctx); err != nil {
		return status.Result(0, client.IgnoreNotFound(err))
	}
	logConfirmed(ctx, stored, next.routes)
	if claimWaits(cluster) {
		writer.RequeueAfter(r.Timing.Retry)
	}
	return writer.Finish(ctx, r.syncJobs(ctx, writer, cluster, state, next))
}

// newerState reads the volumes only if they seem to have changed unseen. For the hosts a recent read is enough: a route bears that
// read's time, so a host that has restarted since is not counted.
func (r *Reconciler) newerState(ctx context.Context, cluster *v1alpha1.StorageCluster, plan routePlan) (*storage.State, error) {
	failed := slices.ContainsFunc(plan.pending, func(w *routeWork) bool { return len(w.checks.Failures) > 0 })
	if plan.incomplete || failed {
		return r.Observer.Read(ctx, cluster, observer.Volumes)
	}
	return r.Observer.Recent(ctx, cluster, time.Time{})
}

// refresh returns the latest version of the cluster, unless its routes have changed. Other controllers often write the cluster's status
// while the backend is read, and losing the optimistic lock to them would waste that read.
func (r *Reconciler) refresh(ctx context.Context, cluster *v1alpha1.StorageCluster) *v1alpha1.StorageCluster {
	latest := &v1alpha1.StorageCluster{}
	err := r.Client.Get(ctx, client.ObjectKeyFromObject(cluster), latest)
	if err != nil || !sameRoutes(latest, cluster) {
		return cluster
	}
	return latest
}

// logConfirmed logs each route whose confirmed hosts have changed, since the budget counts on those.
func logConfirmed(ctx context.Context, before, after []v1alpha1.Route) {
	for _, route := range after {
		unchanged := func(old v1alpha1.Route) bool { return old.Node == route.Node && slices.Equal(old.Hosts, route.Hosts) }
		if slices.ContainsFunc(before, unchanged) {
			continue
		}
		reason := "every mount has its paths through these hosts"
		if len(route.Hosts) == 0 {
			reason = "no host is confirmed for every mount"
		}
		log.FromContext(ctx).Info("Updated the confirmed paths", "node", route.Node, "hosts", route.Hosts, "reason", reason)
	}
}

// routePlan holds the routes that follow from one cluster state, and the work that they still need.
type routePlan struct {
	routes []v1alpha1.Route
	// pending are the routes that some mount has yet to be checked for.
	pending []*routeWork
	jobs    []batchv1.Job
	// incomplete means that a pod uses a volume that the state does not list.
	incomplete bool
	// changed means that the routes differ from the stored ones, and rerouted that some differ in more
	// than their mounts: a host has come, gone or restarted.
	changed, rerouted bool
}

// needsFreshState reports whether the plan must be made again from a fresh state. The cached one is enough to see that
// nothing has changed, and to note which mounts have passed their Jobs or have gone. It never confirms a host.
func (p routePlan) needsFreshState() bool {
	if !p.changed {
		return p.incomplete
	}
	return p.incomplete || p.rerouted || slices.ContainsFunc(p.pending, (*routeWork).lacksJobs)
}

// planRoutes works out the next route of every node from the state, the mounts and the Jobs.
func (r *Reconciler) planRoutes(
	ctx context.Context, cluster *v1alpha1.StorageCluster, state *storage.State,
) (routePlan, error) {
	inventory, err := volumes.ReadMounts(ctx, r.Client, cluster.Status.UUID, state)
	if err != nil {
		return routePlan{}, err
	}
	next := routePlan{incomplete: inventory.Incomplete}
	if next.jobs, err = pathjob.List(ctx, r.Client, cluster); err != nil {
		return routePlan{}, err
	}
	stored, serving, checks := cluster.Status.Budget.Routes, state.Routes(), checksByNode(next.jobs)
	if recheckOf(cluster) != cluster.Status.PathsRechecked {
		stored = nil
	}
	for _, node := range slices.Sorted(maps.Keys(serving)) {
		s := routeInputs{
			state:   state,
			last:    v1alpha1.Route{Node: node},
			serving: serving[node],
			mounts:  inventory.ByNode[node],
			recheck: recheckOf(cluster),
		}
		if i := slices.IndexFunc(stored, func(route v1alpha1.Route) bool { return route.Node == node }); i >= 0 {
			s.last = stored[i]
		}
		w, err := r.planRoute(ctx, s, checks[node])
		if err != nil {
			return routePlan{}, err
		}
		switch recheck, err := r.planRecheck(ctx, w, checks[node]); {
		case err != nil:
			return routePlan{}, err
		case recheck != nil:
			next.pending = append(next.pending, recheck)
		}
		next.routes = append(next.routes, w.route)
		if len(w.due) > 0 {
			next.pending = append(next.pending, w)
		}
		next.rerouted = next.rerouted || s.rerouted()
	}
	next.changed = !equality.Semantic.DeepEqual(next.routes, stored)
	next.rerouted = next.rerouted || len(next.routes) != len(stored)
	return next, nil
}

// syncJobs deletes the Jobs that are no longer needed and starts the missing ones. A failure holds up only its own
// route.
func (r *Reconciler) syncJobs(
	ctx context.Context, writer *status.Writer[*v1alpha1.StorageCluster], cluster *v1alpha1.StorageCluster,
	state *storage.State, next routePlan,
) error {
	podWaits, problems, err := r.preconnect(ctx, cluster, state, next.jobs)
	if err != nil {
		return err
	}
	if len(next.pending) == 0 && !podWaits {
		return pathjob.DeleteAll(ctx, r.Client, cluster.Namespace, cluster.UID)
	}
	for i := range next.jobs {
		job := &next.jobs[i]
		// A Job's name begins with its subject. If that route is done, the Job is in nobody's way, and goes with the rest.
		isSubject := func(w *routeWork) bool { return w.route.Node == job.Annotations[manifest.AnnotationSubject] }
		needs := func(w *routeWork) bool { return w.needed.Has(job.Name) }
		if !slices.ContainsFunc(next.pending, isSubject) || slices.ContainsFunc(next.pending, needs) {
			continue
		}
		if err := pathjob.DeleteOne(ctx, r.Client, job); err != nil {
			return err
		}
	}
	r.startJobs(ctx, cluster, next.pending)
	for _, w := range next.pending {
		problems = append(problems, w.problems()...)
	}
	problems = sortedSet(problems) // Routes that share a Job share its problems.
	// One event covers all routes, since the recorder would keep only the first message of several.
	if len(problems) > 0 {
		message := strings.Join(problems, "; ")
		// This repeats while the problem lasts, so it bypasses the writer, which would log it each time.
		r.Events.Emit(status.Event{Warning: true, Reason: v1alpha1.EventPathsNotReady, Message: message}, cluster)
	}
	writer.RequeueAfter(r.Timing.Retry)
	return nil
}
