// Package guard runs Node Guard's pods: one on each storage worker, which shows the verdict on
// that worker and, if it is deleted, holds its termination until it is released.
package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// Reconciler keeps the Node Manager pods of each cluster.
type Reconciler struct {
	deps.Env

	// Image is Ballast's own.
	Image string
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	clusters := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
		return watch.All(ctx, r.Client, &v1alpha1.StorageClusterList{}, obj.GetNamespace())
	})
	itsCluster := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, pod client.Object) []reconcile.Request {
		name := pod.GetAnnotations()[manifest.AnnotationGuardCluster]
		if name == "" {
			return nil
		}
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: pod.GetNamespace(), Name: name}}}
	})
	return ctrl.NewControllerManagedBy(manager).Named("guard").
		WithOptions(watch.Options(1)).
		For(&v1alpha1.StorageCluster{}).
		Owns(&corev1.ServiceAccount{}).
		Owns(&rbacv1.RoleBinding{}).
		Watches(&v1alpha1.StorageNode{}, clusters).
		Watches(&corev1.Pod{}, itsCluster, builder.WithPredicates(watch.Labelled(manifest.LabelRole, manifest.GuardRole))).
		Watches(&corev1.Node{}, clusters, builder.WithPredicates(watch.Updates(func(before, after *corev1.Node) bool {
			return before.Annotations[v1alpha1.AnnotationOverrideUntil] != after.Annotations[v1alpha1.AnnotationOverrideUntil] ||
				disruption.Cordoned(before) != disruption.Cordoned(after) || topology.WorkerReady(before) != topology.WorkerReady(after)
		}))).
		WatchesRawSource(r.Observer.Source(observer.TheCluster)).
		Complete(r)
}

// clusterGuards is the guards of one cluster, during one reconcile.
type clusterGuards struct {
	deps.Env

	image string

	// cluster is nil if it has been deleted, and options are nil unless it wants guards.
	cluster *v1alpha1.StorageCluster
	options *string
	// state is nil if the backend could not be read.
	state   *storage.State
	workers []workerGuards
}

// Reconcile brings a cluster's guards in line with its workers and their verdicts.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	c, err := r.get(ctx, r.Client, request.NamespacedName, false)
	if err != nil {
		return reconcile.Result{}, err
	}
	plans := planAll(c.workers)
	if slices.ContainsFunc(plans, plan.changesPods) {
		// A release cannot be taken back, and a stale cache would have a pod made twice.
		if c, err = r.get(ctx, r.Live, request.NamespacedName, slices.ContainsFunc(plans, plan.restsOnVerdict)); err != nil {
			return reconcile.Result{}, err
		}
		plans = planAll(c.workers)
	}
	if err := c.recordOverrides(ctx, plans); err != nil {
		return status.Result(0, err)
	}
	failed := c.ensurePermissions(ctx)
	var again time.Duration
	for i, plan := range plans {
		failed = errors.Join(failed, c.apply(ctx, c.workers[i], plan))
		if plan.request || plan.requeue {
			again = min(r.Timing.Retry, r.Timing.DrainLapse/requestsPerLapse)
		}
	}
	if c.cluster == nil {
		return status.Result(again, failed)
	}
	writer := status.NewWriter(r.StatusConfig(), c.cluster, status.Shared)
	writer.RequeueAfter(again)
	c.report(failed)
	return writer.Finish(ctx, failed)
}

// requestsPerLapse keeps a terminating guard's request for its worker from lapsing.
const requestsPerLapse = 3

func (r *Reconciler) get(ctx context.Context, reader client.Reader, key client.ObjectKey, needsFresh bool) (*clusterGuards, error) {
	c := &clusterGuards{Env: r.Env, image: r.Image, cluster: &v1alpha1.StorageCluster{}}
	switch err := reader.Get(ctx, key, c.cluster); {
	case apierrors.IsNotFound(err):
		c.cluster = nil
	case err != nil:
		return nil, fmt.Errorf("reading the cluster: %w", err)
	case c.cluster.DeletionTimestamp == nil && c.cluster.Spec.NodeManagerFeatures != nil:
		c.options = c.cluster.Spec.NodeManagerFeatures.NodeGuard
	}
	if c.options != nil && c.cluster.Status.UUID != "" {
		if needsFresh {
			fresh, _ := r.Observer.Fresh(ctx, c.cluster, observer.Safety)
			c.state = fresh.State
		} else {
			c.state, _ = r.Observer.Cached(ctx, c.cluster)
		}
	}
	guards, err := guardsOf(ctx, reader, key)
	if err != nil {
		return nil, err
	}
	workers, err := c.findWorkers(ctx, guards)
	for _, worker := range workers {
		c.workers = append(c.workers, c.guardsOn(worker, guards[worker.Name]))
	}
	return c, err
}

// guardsOf returns a cluster's guards by worker, oldest first.
func guardsOf(ctx context.Context, reader client.Reader, cluster client.ObjectKey) (map[string][]*corev1.Pod, error) {
	var pods corev1.PodList
	if err := reader.List(
		ctx,
		&pods,
		client.InNamespace(cluster.Namespace),
		client.MatchingLabels{manifest.LabelRole: manifest.GuardRole},
	); err != nil {
		return nil, fmt.Errorf("listing the guards: %w", err)
	}
	slices.SortFunc(pods.Items, func(a, b corev1.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	guards := map[string][]*corev1.Pod{}
	for i := range pods.Items {
		if pod := &pods.Items[i]; pod.Annotations[manifest.AnnotationGuardCluster] == cluster.Name {
			guards[pod.Spec.NodeName] = append(guards[pod.Spec.NodeName], pod)
		}
	}
	return guards, nil
}

// findWorkers returns those that should have a guard, and those that have one, sorted by name.
func (c *clusterGuards) findWorkers(ctx context.Context, guards map[string][]*corev1.Pod) (workers []topology.Worker, err error) {
	if c.options != nil {
		if workers, err = topology.StorageWorkers(ctx, c.Client, c.cluster, c.state); err != nil {
			return nil, err
		}
	}
	for name := range guards {
		if slices.ContainsFunc(workers, func(w topology.Worker) bool { return w.Name == name }) {
			continue
		}
		node := &corev1.Node{}
		if err := c.Client.Get(ctx, client.ObjectKey{Name: name}, node); apierrors.IsNotFound(err) {
			node = nil
		} else if err != nil {
			return nil, fmt.Errorf("reading worker %s: %w", name, err)
		}
		workers = append(workers, topology.Worker{Name: name, Node: node})
	}
	slices.SortFunc(workers, func(a, b topology.Worker) int { return cmp.Compare(a.Name, b.Name) })
	return workers, nil
}
