// Package paths keeps workers connected to every path of the volumes that they use. The CSI
// driver connects a volume when it is mounted, and is content with one path. A path moves when a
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
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
	"github.com/ballast-storage/ballast/internal/volumes/pathjob"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storageclusters/status;storageclusters/finalizers,verbs=update

// Backend tells a volume's paths.
type Backend interface {
	Paths(ctx context.Context, cluster string, volume storage.Volume) ([]storage.Path, error)
	Addresses(ctx context.Context, cluster, node string) ([]storage.Interface, error)
}

// Reconciler keeps status.budget.routes, by which the budget knows the paths that it can count on.
type Reconciler struct {
	deps.Env

	Backend Backend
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
		return reconcile.Result{}, nil //nolint:nilerr // The cluster's status tells of it, and the observer wakes us.
	}
	next, err := r.survey(ctx, cluster, state)
	if err != nil {
		return reconcile.Result{}, err
	}
	if delay := r.batches.delay(request.NamespacedName, next, state, time.Now()); delay > 0 {
		return reconcile.Result{RequeueAfter: delay}, nil
	}
	if next.needsFreshReading() {
		if state, unreadable = r.Observer.Read(ctx, cluster, observer.Volumes); unreadable != nil {
			return reconcile.Result{}, nil //nolint:nilerr // As above.
		}
		if next, err = r.survey(ctx, cluster, state); err != nil {
			return reconcile.Result{}, err
		}
	}
	if err := r.store(ctx, cluster, next.routes, state); err != nil {
		return status.Result(0, client.IgnoreNotFound(err))
	}
	return status.Result(r.pursue(ctx, cluster, next))
}

// store saves the routes. Other controllers often write the cluster's status during a reading. That
// is no reason to read again, so it builds on their version, unless the routes are what has changed.
func (r *Reconciler) store(
	ctx context.Context, cluster *v1alpha1.StorageCluster, routes []v1alpha1.Route, state *storage.State,
) error {
	latest := &v1alpha1.StorageCluster{}
	if err := r.Client.Get(ctx, client.ObjectKeyFromObject(cluster), latest); err != nil {
		return err
	}
	if equality.Semantic.DeepEqual(aspectOf(latest), aspectOf(cluster)) {
		cluster = latest
	}
	before := cluster.DeepCopy()
	cluster.Status.Budget.Routes = routes
	markListing(cluster, state)
	return status.SaveStatus(ctx, r.Client, cluster, before)
}

// outlook is what one reading makes of a cluster's routes.
type outlook struct {
	routes []v1alpha1.Route
	// pending are the routes that some mount has yet to be checked for.
	pending []*work
	jobs    []batchv1.Job
	// incomplete means that a pod uses a volume that the reading does not list.
	incomplete bool
	// changed means that the routes differ from the stored ones, and rerouted that some differ in more
	// than their mounts: a host has come, gone or restarted.
	changed, rerouted bool
}

// needsFreshReading is false where the last reading will do: to see that nothing has changed, and to
// note which mounts have passed their Jobs or have gone. It never confirms a host.
func (o outlook) needsFreshReading() bool {
	return o.incomplete || o.changed && (o.rerouted || slices.ContainsFunc(o.pending, (*work).lacksJobs))
}

func (r *Reconciler) survey(
	ctx context.Context, cluster *v1alpha1.StorageCluster, state *storage.State,
) (outlook, error) {
	census, err := volumes.ReadMounts(ctx, r.Client, cluster.Status.UUID, state)
	if err != nil {
		return outlook{}, err
	}
	next := outlook{incomplete: census.Incomplete}
	if next.jobs, err = pathjob.List(ctx, r.Client, cluster); err != nil {
		return outlook{}, err
	}
	stored, serving := cluster.Status.Budget.Routes, state.Routes()
	for _, node := range slices.Sorted(maps.Keys(serving)) {
		s := situation{state: state, last: v1alpha1.Route{Node: node}, serving: serving[node], mounts: census.ByNode[node]}
		if i := slices.IndexFunc(stored, func(route v1alpha1.Route) bool { return route.Node == node }); i >= 0 {
			s.last = stored[i]
		}
		w, err := r.assess(ctx, s, next.jobs)
		if err != nil {
			return outlook{}, err
		}
		if next.routes = append(next.routes, w.route); len(w.due) > 0 {
			next.pending = append(next.pending, w)
		}
		next.rerouted = next.rerouted || s.rerouted()
	}
	next.changed = !equality.Semantic.DeepEqual(next.routes, stored)
	next.rerouted = next.rerouted || len(next.routes) != len(stored)
	return next, nil
}

// pursue deletes the Jobs that have served their purpose and starts new ones. What goes wrong holds
// up only its own route.
func (r *Reconciler) pursue(
	ctx context.Context, cluster *v1alpha1.StorageCluster, next outlook,
) (time.Duration, error) {
	for i := range next.jobs {
		job := &next.jobs[i]
		if slices.ContainsFunc(next.pending, func(w *work) bool { return w.needed.Has(job.Name) }) {
			continue
		}
		if err := pathjob.DeleteOne(ctx, r.Client, job); err != nil {
			return 0, err
		}
	}
	if len(next.pending) == 0 {
		return 0, nil
	}
	var problems []string
	for _, w := range next.pending {
		if err := r.startJobs(ctx, cluster, w); err != nil {
			w.checks.Failures = append(w.checks.Failures, err.Error())
		}
		problems = append(problems, w.problems()...)
	}
	// One event tells of all routes, since the recorder would fold several into the first.
	if len(problems) > 0 {
		message := strings.Join(problems, "; ")
		r.Events.Emit(status.Event{Warning: true, Reason: v1alpha1.EventPathsNotReady, Message: message}, cluster)
	}
	return r.Timing.Retry, nil
}
