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
		WatchesRawSource(r.Observer.Source(observer.TheCluster)).
		Complete(r)
}

// Reconcile records each node's route, once the workers hold it.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &v1alpha1.StorageCluster{}
	if err := r.Client.Get(ctx, request.NamespacedName, cluster); err != nil || cluster.Status.UUID == "" {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	before := cluster.DeepCopy()
	state, err := r.Observer.Latest(ctx, cluster)
	if err == nil && !maps.EqualFunc(standing(cluster, state), state.Routes(), func(r v1alpha1.Route, hosts []string) bool { return slices.Equal(r.Hosts, hosts) }) {
		state, err = r.Observer.Read(ctx, cluster, observer.Volumes)
	}
	if err != nil {
		return reconcile.Result{}, nil //nolint:nilerr // The cluster's status tells of it, and the observer wakes us.
	}

	var retry time.Duration
	var pending []string
	held, wanted := standing(cluster, state), state.Routes()
	cluster.Status.Budget.Routes = nil
	for _, node := range slices.Sorted(maps.Keys(wanted)) {
		route, known := held[node]
		// A route seen for the first time is the one that the volumes were mounted with.
		done := !known || sets.New(route.Hosts...).HasAll(wanted[node]...)
		if !done {
			if done, err = r.connect(ctx, cluster, state, node, wanted[node]); err != nil {
				return reconcile.Result{}, err
			}
		}
		if !done {
			retry, pending = r.Timing.Retry, append(pending, node)
		} else if !known || !slices.Equal(route.Hosts, wanted[node]) {
			route = v1alpha1.Route{Node: node, Hosts: wanted[node], ConfirmedAt: metav1.NewMicroTime(state.ReadAt)}
		}
		cluster.Status.Budget.Routes = append(cluster.Status.Budget.Routes, route)
	}
	if err := operation.SaveStatus(ctx, r.Client, cluster, before); err != nil {
		return operation.Result(0, client.IgnoreNotFound(err))
	}
	// A failed Job makes way for the next attempt, and a finished one must not vouch for the next outage.
	return operation.Result(retry, pathjob.Delete(ctx, r.Client, cluster, func(job *batchv1.Job) bool {
		return !slices.Contains(pending, job.Annotations[manifest.AnnotationSubject]) || pathjob.FailedFor(job, r.Timing.Retry)
	}))
}

// standing returns the recorded routes by node, without the hosts that have been away since, even
// if no reading saw them go.
func standing(cluster *v1alpha1.StorageCluster, state *storage.State) map[string]v1alpha1.Route {
	routes := map[string]v1alpha1.Route{}
	for _, route := range cluster.Status.Budget.Routes {
		route.Hosts = slices.DeleteFunc(slices.Clone(route.Hosts), func(host string) bool {
			return slices.ContainsFunc(state.Nodes, func(n storage.Node) bool { return n.Host == host && state.OnlineAfter(n, route.ConfirmedAt.Time) })
		})
		routes[route.Node] = route
	}
	return routes
}

// connect runs a Job on each worker that uses one of the node's volumes, and reports whether all
// have succeeded. A dead worker connects anew when it is back.
func (r *Reconciler) connect(ctx context.Context, cluster *v1alpha1.StorageCluster, state *storage.State, node string, hosts []string) (bool, error) {
	volumes := state.VolumesOn(node)
	pvcs, err := claims.Of(ctx, r.Client, volumes)
	if err != nil {
		return false, err
	}
	consumers, err := claims.CachedConsumers(ctx, r.Client, pvcs)
	if err != nil || len(consumers) == 0 {
		return err == nil, err
	}
	connections, err := r.connections(ctx, cluster.Status.UUID, state, volumes)
	if err != nil || len(connections) == 0 {
		return err == nil, err
	}
	var checks pathjob.Checks
	for worker, pods := range claims.ByWorker(consumers) {
		alive, err := pathjob.CanRunOn(ctx, r.Client, worker)
		if alive {
			_, err = checks.Run(ctx, r.Client, manifest.PathJob{
				Action: manifest.ConnectPaths, Owner: cluster, OwnerKind: "StorageCluster", Subject: node,
				Occasion: strings.Join(hosts, ",") + "/" + pods, Worker: worker, Image: r.Image, Connections: connections,
			})
		}
		if err != nil {
			return false, err
		}
	}
	if problems := slices.Concat(checks.Failures, checks.Troubles); len(problems) > 0 {
		r.Events.Emit(operation.Event{Warning: true, Reason: v1alpha1.EventPathsNotReady, Message: strings.Join(problems, "; ")}, cluster)
	}
	return len(checks.Waiting)+len(checks.Failures) == 0, nil
}
