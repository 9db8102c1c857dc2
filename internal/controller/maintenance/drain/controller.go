// Package drain is the drain gate. It keeps a closed disruption budget on every storage worker,
// and opens one only after the safety budget has let it stop that worker's storage.
package drain

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storageclusters/status;storageclusters/finalizers;storagenodesets/status,verbs=update
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch
// +kubebuilder:rbac:groups=policy,namespace=simplyblock,resources=poddisruptionbudgets,verbs=create;update;delete
// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=pods,verbs=patch

// Backend is all that the gate asks of the storage engine, besides the budget's verdict.
type Backend interface {
	operation.Power
	operation.Suspender
}

// Reconciler runs the gate of every worker of a cluster.
type Reconciler struct {
	deps.Env

	Backend Backend
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	// A Node has no namespace, and so wakes every cluster.
	clusters := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
		return watch.All(ctx, r.Client, &v1alpha1.StorageClusterList{}, obj.GetNamespace())
	})
	return ctrl.NewControllerManagedBy(manager).Named("drain").
		For(&v1alpha1.StorageCluster{}).
		Watches(&v1alpha1.StorageNode{}, clusters).
		Watches(&policyv1.PodDisruptionBudget{}, clusters, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&corev1.Pod{}, clusters, builder.WithPredicates(predicate.NewPredicateFuncs(func(obj client.Object) bool {
			pod, ok := obj.(*corev1.Pod)
			return ok && (manifest.Guarded(pod) || pod.Labels[manifest.LabelApp] == manifest.StorageNodeApp)
		}))).
		Watches(&corev1.Node{}, clusters, builder.WithPredicates(watch.Updates(func(before, after *corev1.Node) bool {
			return !maps.Equal(before.Annotations, after.Annotations) || disruption.Cordoned(before) != disruption.Cordoned(after) ||
				topology.WorkerReady(before) != topology.WorkerReady(after)
		}))).
		WatchesRawSource(r.Observer.Source(observer.TheCluster)).
		Complete(r)
}

// pass is one reconcile of one cluster.
type pass struct {
	*Reconciler

	cluster, saved *v1alpha1.StorageCluster
	// state is the latest reading, or nil if that failed.
	state   *storage.State
	workers []topology.Worker
	events  []workerEvent
}

type workerEvent struct {
	status.Event

	node *corev1.Node
}

// Reconcile moves every drain on, and then makes the disruption budgets match what was saved.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &v1alpha1.StorageCluster{}
	err := r.Client.Get(ctx, request.NamespacedName, cluster)
	if err == nil && len(cluster.Status.Drains) > 0 {
		// A stale copy could open a budget that has since been closed.
		cluster = &v1alpha1.StorageCluster{}
		err = r.Live.Get(ctx, request.NamespacedName, cluster)
	}
	if err != nil || cluster.Status.UUID == "" || cluster.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	p := &pass{Reconciler: r, cluster: cluster, saved: cluster.DeepCopy()}
	p.state, _ = r.Observer.Cached(ctx, cluster)
	if p.workers, err = topology.StorageWorkers(ctx, r.Client, cluster, p.state); err != nil {
		return reconcile.Result{}, err
	}
	if done, err := p.inheritDrains(ctx); !done {
		return status.Result(r.Timing.Retry, err)
	}
	again, err := p.advanceAll(ctx)
	if err == nil {
		err = p.save(ctx)
	}
	if err == nil {
		err = errors.Join(p.protect(ctx), p.mirror(ctx))
	}
	return status.Result(again, err)
}

func (p *pass) advanceAll(ctx context.Context) (again time.Duration, err error) {
	for i := range p.workers {
		if err := p.open(ctx, &p.workers[i]); err != nil {
			return 0, err
		}
	}
	var over []string
	for i := range len(p.cluster.Status.Drains) {
		d := p.newDrain(p.cluster.Status.Drains[i])
		done, err := d.advance(ctx)
		if err != nil {
			return 0, fmt.Errorf("drain of %s: %w", d.Worker, err)
		}
		if d.store(); done {
			over = append(over, d.Worker)
			p.Observer.Release(string(disruption.DrainHolder(d.Worker).UID))
		} else if next := p.Timing.NextPass(d.Call); again == 0 || next < again {
			again = next
		}
	}
	p.cluster.Status.Drains = slices.DeleteFunc(
		p.cluster.Status.Drains,
		func(d v1alpha1.WorkerDrain) bool { return slices.Contains(over, d.Worker) },
	)
	return again, p.recordStopped(ctx)
}

// open begins a drain for a worker that is asked for, and clears away a request that is over.
func (p *pass) open(ctx context.Context, worker *topology.Worker) (err error) {
	if worker.Node == nil {
		return nil
	}
	drain := disruption.DrainOf(p.cluster, worker.Name)
	uncordoned := drain != nil && drain.Cordoned && !disruption.Cordoned(worker.Node)
	if uncordoned || !disruption.Requested(worker.Node, p.Timing.DrainLapse) {
		if worker.Node, err = disruption.ForgetEvictions(ctx, p.Client, worker.Node); err != nil {
			return err
		}
	}
	wanted := func(node *corev1.Node) bool {
		return disruption.Requested(node, p.Timing.DrainLapse) || len(disruption.Stopped(node)) > 0
	}
	if drain != nil || !wanted(worker.Node) {
		return nil
	}
	// The cache may still show a drain that has just ended.
	var live corev1.Node
	if err := p.Live.Get(ctx, client.ObjectKey{Name: worker.Name}, &live); err != nil || !wanted(&live) {
		return client.IgnoreNotFound(err)
	}
	entry := v1alpha1.WorkerDrain{Worker: worker.Name, Phase: v1alpha1.DrainDetected, StartedAt: metav1.Now().Rfc3339Copy()}
	if entry.Disrupted = disruption.Stopped(&live); len(entry.Disrupted) > 0 {
		entry.Step, entry.StepStartedAt = stepReleased, new(operation.Now())
	}
	p.cluster.Status.Drains = append(p.cluster.Status.Drains, entry)
	return nil
}

// recordStopped runs before the end of a drain is saved, or it would be taken up again.
func (p *pass) recordStopped(ctx context.Context) error {
	for _, worker := range p.workers {
		var stopped []string
		if drain := disruption.DrainOf(p.cluster, worker.Name); drain != nil {
			stopped = drain.Disrupted
		}
		if worker.Node != nil {
			if err := disruption.RecordStopped(ctx, p.Client, worker.Node, stopped); err != nil {
				return err
			}
		}
	}
	return nil
}

// save writes the status, and only then emits the events that tell of it.
func (p *pass) save(ctx context.Context) error {
	if err := status.SaveStatus(ctx, p.Client, p.cluster, p.saved); err != nil {
		return err
	}
	p.saved = p.cluster.DeepCopy()
	for _, event := range p.events {
		objects := []runtime.Object{p.cluster}
		if event.node != nil {
			objects = append(objects, event.node)
		}
		p.Events.Emit(event.Event, objects...)
	}
	p.events = nil
	return nil
}
