// Package routes keeps workers connected to every path of the volumes that they use. The CSI
// driver connects a volume when it is mounted. A path moves when a node is removed, added or
// relocated, and the kernel gives up on one whose node is away for a minute. Either way the next
// restart would be an outage.
package routes

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/claims"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/ledger"
	"github.com/ballast-storage/ballast/internal/operation/pathjob"
	"github.com/ballast-storage/ballast/internal/storage"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storageclusters/status;storageclusters/finalizers,verbs=update

// Backend tells a volume's paths.
type Backend interface {
	Paths(ctx context.Context, cluster string, volume storage.Volume) ([]storage.Path, error)
	Addresses(ctx context.Context, cluster, node string) ([]string, error)
}

// Reconciler keeps status.budget.routes, by which the budget knows the paths that it can count on.
type Reconciler struct {
	operation.Env

	Backend Backend
	// Image is Ballast's own, which the Jobs run.
	Image string
}

// SetUp registers the controller.
func (r *Reconciler) SetUp(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).Named("routes").
		For(&v1alpha1.StorageCluster{}).
		Owns(&batchv1.Job{}).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, pod client.Object) []reconcile.Request {
			owner := pod.GetLabels()[v1alpha1.LabelPathsFor]
			if owner == "" {
				return nil
			}
			return operation.Requests(ctx, r.Client, &v1alpha1.StorageClusterList{}, pod.GetNamespace(), func(c *v1alpha1.StorageCluster) bool { return string(c.UID) == owner })
		})).
		Watches(&corev1.Node{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, worker client.Object) []reconcile.Request {
			return operation.Requests(ctx, r.Client, &v1alpha1.StorageClusterList{}, "", func(c *v1alpha1.StorageCluster) bool {
				return slices.ContainsFunc(c.Status.Budget.Routes, func(route v1alpha1.Route) bool { return slices.Contains(route.Unreached, worker.GetName()) })
			})
		})).
		WatchesRawSource(r.Observer.Source(observer.TheCluster)).
		Complete(r)
}

// Reconcile records each node's route, once the workers hold it.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &v1alpha1.StorageCluster{}
	if err := r.Recent.Get(ctx, request.NamespacedName, cluster); err != nil || cluster.Status.UUID == "" {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	before := cluster.DeepCopy()
	state, err := r.Observer.Latest(ctx, cluster)
	if err == nil && !maps.EqualFunc(r.held(ctx, cluster, state), state.Routes(), func(r v1alpha1.Route, hosts []string) bool { return slices.Equal(r.Hosts, hosts) }) {
		state, err = r.Observer.Read(ctx, cluster, observer.Volumes)
	}
	if err != nil {
		return reconcile.Result{}, nil //nolint:nilerr // The cluster's status tells of it, and the observer wakes us.
	}

	var retry time.Duration
	var pending []string
	held, wanted := r.held(ctx, cluster, state), state.Routes()
	cluster.Status.Budget.Routes = nil
	for _, node := range slices.Sorted(maps.Keys(wanted)) {
		route, known := held[node]
		confirmed := v1alpha1.Route{Node: node, Hosts: wanted[node], Unreached: route.Unreached, ConfirmedAt: metav1.NewMicroTime(state.ReadAt)}
		switch {
		case known && slices.Equal(route.Hosts, confirmed.Hosts):
		// A route seen for the first time is the one that the volumes were mounted with.
		case !known || sets.New(route.Hosts...).HasAll(confirmed.Hosts...) || r.connect(ctx, cluster, state, &confirmed):
			route = confirmed
		default:
			retry, pending = r.Timing.Retry, append(pending, node)
		}
		cluster.Status.Budget.Routes = append(cluster.Status.Budget.Routes, route)
	}
	if err := operation.SaveStatus(ctx, r.Recent, cluster, before); err != nil {
		return operation.Result(0, client.IgnoreNotFound(err))
	}
	// A failed Job makes way for the next attempt, and a finished one must not vouch for the next outage.
	return operation.Result(retry, pathjob.Delete(ctx, r.Client, cluster, func(job *batchv1.Job) bool {
		return !slices.Contains(pending, job.Annotations[manifest.AnnotationSubject]) || pathjob.FailedFor(job, r.Timing.Retry)
	}))
}

// held returns the routes that workers are known to hold. One that a worker missed is void once
// that worker is back, since it may have kept its mounts.
func (r *Reconciler) held(ctx context.Context, cluster *v1alpha1.StorageCluster, state *storage.State) map[string]v1alpha1.Route {
	routes := ledger.Routes(cluster.Status.Budget, state)
	for node, route := range routes {
		if slices.ContainsFunc(route.Unreached, func(worker string) bool {
			alive, _ := operation.WorkerAlive(ctx, r.Client, worker)
			return alive
		}) {
			routes[node] = v1alpha1.Route{Node: node, ConfirmedAt: route.ConfirmedAt}
		}
	}
	return routes
}

// connect reports whether every live worker holds the route. What goes wrong holds up only this route.
func (r *Reconciler) connect(ctx context.Context, cluster *v1alpha1.StorageCluster, state *storage.State, route *v1alpha1.Route) bool {
	checks, err := r.runJobs(ctx, cluster, state, route)
	if err != nil {
		checks.Failures = append(checks.Failures, err.Error())
	}
	if problems := slices.Concat(checks.Failures, checks.Troubles); len(problems) > 0 {
		r.Events.Emit(operation.Event{Warning: true, Reason: v1alpha1.EventPathsNotReady, Message: strings.Join(problems, "; ")}, cluster)
	}
	return len(checks.Waiting)+len(checks.Failures) == 0
}

// runJobs keeps a Job going on each worker that uses one of the route's volumes.
func (r *Reconciler) runJobs(ctx context.Context, cluster *v1alpha1.StorageCluster, state *storage.State, route *v1alpha1.Route) (checks pathjob.Checks, err error) {
	route.Unreached = nil
	volumes := state.VolumesOn(route.Node)
	pvcs, err := claims.Of(ctx, r.Client, volumes)
	if err != nil {
		return checks, err
	}
	consumers, err := claims.CachedConsumers(ctx, r.Client, pvcs)
	if err != nil || len(consumers) == 0 {
		return checks, err
	}
	connections, err := r.connections(ctx, cluster.Status.UUID, state, volumes)
	if err != nil || len(connections) == 0 {
		return checks, err
	}
	byWorker := claims.ByWorker(consumers)
	for _, worker := range slices.Sorted(maps.Keys(byWorker)) {
		alive, err := operation.WorkerAlive(ctx, r.Client, worker)
		if alive {
			_, err = checks.Run(ctx, r.Recent, manifest.PathJob{
				Action: manifest.ConnectPaths, Owner: cluster, OwnerKind: "StorageCluster", Subject: route.Node,
				Occasion: strings.Join(route.Hosts, ",") + "/" + byWorker[worker], Worker: worker, Image: r.Image, Connections: connections,
			})
		} else {
			route.Unreached = append(route.Unreached, worker)
		}
		if err != nil {
			return checks, err
		}
	}
	return checks, nil
}
