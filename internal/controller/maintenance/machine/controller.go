// Package machine follows the machines of Cluster API and Karpenter. It labels the workers that they mean to take away, which is what
// package replace goes by, and holds a Machine's deletion until its storage is safe.
package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/machines"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
)

// +kubebuilder:rbac:groups="",resources=nodes,verbs=patch

// Reconciler follows all machines at once. It polls, since their kinds may be missing or in another cluster. A delay is harmless: the
// hooks and the PDBs hold meanwhile.
type Reconciler struct {
	deps.Env
	// Machines reaches those of Cluster API.
	Machines client.Client
}

var everyMachine = []reconcile.Request{{NamespacedName: client.ObjectKey{Name: "machines"}}}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	wake := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request { return everyMachine })
	hasMachine := predicate.NewPredicateFuncs(func(obj client.Object) bool {
		worker, ok := obj.(*corev1.Node)
		return ok && (machines.OfClusterAPI(worker) || machines.OfKarpenter(worker))
	})
	return ctrl.NewControllerManagedBy(manager).Named("machine").
		WithOptions(watch.Options(1)).
		Watches(&corev1.Node{}, wake, builder.WithPredicates(hasMachine,
			predicate.Or(watch.WorkerChanges(), predicate.AnnotationChangedPredicate{}))).
		Watches(&v1alpha1.StorageCluster{}, wake, watch.OnChangeOf(func(c *v1alpha1.StorageCluster) []v1alpha1.WorkerReplacement {
			return c.Status.Replacements
		})).
		Complete(r)
}

// scope is what one reconcile knows.
type scope struct {
	*Reconciler

	workers  map[string]*corev1.Node
	clusters []v1alpha1.StorageCluster
	sets     []v1alpha1.StorageNodeSet
	// storage holds each storage worker's share of every cluster, by the worker's name.
	storage map[string][]share
}

type share struct {
	cluster *v1alpha1.StorageCluster
	worker  topology.Worker
}

// Reconcile brings labels and hooks in line with the machines.
func (r *Reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	workers, err := topology.ReadWorkers(ctx, r.Client)
	maps.DeleteFunc(workers, func(_ string, w *corev1.Node) bool { return !machines.OfClusterAPI(w) && !machines.OfKarpenter(w) })
	if err != nil || len(workers) == 0 {
		return reconcile.Result{}, err
	}
	s := &scope{Reconciler: r, workers: workers, storage: map[string][]share{}}
	if err := s.observe(ctx); err != nil {
		return reconcile.Result{}, err
	}
	all, machinesErr := machines.ListMachines(ctx, r.Machines, workers)
	claims, claimsErr := machines.ListNodeClaims(ctx, r.Client, workers)
	unreadable := errors.Join(machinesErr, claimsErr)

	errs, pause := []error{s.report(ctx, all, unreadable)}, r.Timing.IdlePoll
	if unreadable == nil {
		errs = append(errs, s.labelWorkers(ctx, departures(all, claims, workers)))
	}
	for _, machine := range all {
		if errs = append(errs, s.keepHooks(ctx, machine)); machine.Deleting {
			pause = min(pause, r.Timing.Retry)
		}
	}
	return status.Result(pause, errors.Join(errs...))
}

func (s *scope) observe(ctx context.Context) error {
	var clusters v1alpha1.StorageClusterList
	var nodeSets v1alpha1.StorageNodeSetList
	if err := errors.Join(s.Client.List(ctx, &clusters), s.Client.List(ctx, &nodeSets)); err != nil {
		return fmt.Errorf("listing clusters and their sets: %w", err)
	}
	s.sets = nodeSets.Items
	s.clusters = slices.DeleteFunc(clusters.Items, func(c v1alpha1.StorageCluster) bool { return c.Status.UUID == "" })
	for i := range s.clusters {
		cluster := &s.clusters[i]
		workers, err := topology.StorageWorkers(ctx, s.Client, cluster, s.Observer.LastGood(cluster))
		if err != nil {
			return err
		}
		for _, worker := range workers {
			s.storage[worker.Name] = append(s.storage[worker.Name], share{cluster, worker})
		}
	}
	return nil
}

// report says on each cluster whether the machines of its workers are in view.
func (s *scope) report(ctx context.Context, all []machines.Machine, unreadable error) error {
	problems := map[*v1alpha1.StorageCluster][]string{}
	for name, worker := range s.workers {
		found := !machines.OfClusterAPI(worker) || slices.ContainsFunc(all, func(m machines.Machine) bool { return m.Worker == name })
		for _, share := range s.storage[name] {
			unseen := problems[share.cluster]
			if !found || unreadable != nil {
				unseen = append(unseen, name)
			}
			problems[share.cluster] = unseen
		}
	}
	var errs []error
	for i := range s.clusters {
		cluster := &s.clusters[i]
		unseen, concerned := problems[cluster]
		writer := status.NewWriter(s.StatusConfig(), cluster, status.Shared)
		switch {
		case !concerned:
			meta.RemoveStatusCondition(&cluster.Status.Conditions, v1alpha1.ConditionMachinesHeld)
		case len(unseen) == 0:
			status.SetCondition(cluster, v1alpha1.ConditionMachinesHeld, true, v1alpha1.ReasonMachinesHeld, "")
		default:
			status.SetCondition(cluster, v1alpha1.ConditionMachinesHeld, false, v1alpha1.ReasonMachinesUnreadable, fmt.Sprintf(
				"the machines of %s are not in view (%v), so only their PDBs hold them; if the Machines are in a management cluster, "+
					"set machines.kubeconfigSecret in Ballast's chart", prose.List(unseen), cmp.Or(unreadable, errors.New("none names them"))))
		}
		errs = append(errs, client.IgnoreNotFound(writer.Save(ctx)))
	}
	return errors.Join(errs...)
}
