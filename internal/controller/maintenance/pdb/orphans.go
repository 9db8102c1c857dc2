package pdb

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/status"
)

// OrphanReconciler looks after the PDBs whose StorageCluster has been deleted. Their storage still runs, and nothing could stop it
// safely, so they stay closed until the cluster is applied again. One is open only while its worker has an override, or no SPDK pod.
type OrphanReconciler struct {
	deps.Env
}

// SetupWithManager registers the controller.
func (r *OrphanReconciler) SetupWithManager(manager ctrl.Manager) error {
	naming := func(key string) handler.EventHandler {
		return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
			return watch.Requests(ctx, r.Client, &policyv1.PodDisruptionBudgetList{}, obj.GetNamespace(),
				func(pdb *policyv1.PodDisruptionBudget) bool { return pdb.Annotations[key] == obj.GetName() })
		})
	}
	return ctrl.NewControllerManagedBy(manager).Named("orphaned-pdb").
		WithOptions(watch.Options(1)).
		For(&policyv1.PodDisruptionBudget{}, builder.WithPredicates(predicate.AnnotationChangedPredicate{})).
		Watches(&v1alpha1.StorageCluster{}, naming(manifest.AnnotationPDBCluster),
			builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&corev1.Node{}, naming(manifest.AnnotationPDBWorker), builder.WithPredicates(predicate.AnnotationChangedPredicate{})).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, pod client.Object) []reconcile.Request {
			return watch.Requests(
				ctx,
				r.Client,
				&policyv1.PodDisruptionBudgetList{},
				pod.GetNamespace(),
				func(pdb *policyv1.PodDisruptionBudget) bool {
					orphaned, _ := disruption.Orphaned(ctx, r.Client, pdb)
					return orphaned
				},
			)
		}), builder.WithPredicates(watch.Labelled(manifest.LabelRole, manifest.SPDKRole))).
		Complete(r)
}

// Reconcile opens or closes an orphaned PDB. It deletes one only with its worker, since nothing else records what there is to protect.
func (r *OrphanReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var pdb policyv1.PodDisruptionBudget
	if err := r.Client.Get(ctx, request.NamespacedName, &pdb); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if orphaned, err := disruption.Orphaned(ctx, r.Client, &pdb); !orphaned {
		return reconcile.Result{}, err
	}
	var worker corev1.Node
	switch err := r.Live.Get(ctx, client.ObjectKey{Name: pdb.Annotations[manifest.AnnotationPDBWorker]}, &worker); {
	case apierrors.IsNotFound(err):
		return reconcile.Result{}, client.IgnoreNotFound(
			logged(ctx, "Deleted the PDB of a worker that is gone", &pdb, r.Client.Delete(ctx, &pdb)),
		)
	case err != nil:
		return reconcile.Result{}, fmt.Errorf("reading the PDB's worker: %w", err)
	}
	if err := disruption.RejectEarlyOverride(ctx, r.Client, &worker); err != nil {
		return reconcile.Result{}, err
	}
	override, _ := disruption.OverrideIn(worker.Annotations, time.Now())
	var expiry time.Duration
	if override != nil {
		expiry = time.Until(override.Until.Time) + time.Second
	}
	return status.Result(expiry, r.protect(ctx, &pdb, &worker, override))
}

func (r *OrphanReconciler) protect(
	ctx context.Context,
	pdb *policyv1.PodDisruptionBudget,
	worker *corev1.Node,
	override *v1alpha1.Override,
) error {
	guarded, err := disruption.ReadProtection(ctx, r.Client, pdb.Namespace)
	if err != nil {
		return err
	}
	storagePods := slices.DeleteFunc(guarded.On(worker.Name), func(pod *corev1.Pod) bool {
		return !disruption.Selects(*pdb, pod) || pod.Labels[manifest.LabelRole] != manifest.SPDKRole
	})
	open := override != nil || len(storagePods) == 0
	if err := markDeletable(ctx, r.Client, storagePods, open); err != nil || open == manifest.PDBIsOpen(pdb) {
		return err
	}
	if open && len(storagePods) > 0 {
		// There is no ledger to record this in.
		r.Events.Emit(disruption.OverrideEvent(v1alpha1.OverrideRecord{
			Override: *override, Holder: disruption.DrainHolder(worker.Name), Waived: []string{disruption.OrphanBlocker(pdb)},
		}), worker)
	}
	manifest.SetPDBOpen(pdb, open)
	ctx = log.IntoContext(ctx, log.FromContext(ctx).WithValues("open", open))
	return client.IgnoreNotFound(logged(ctx, "Changed the PDB of a deleted cluster", pdb, r.Client.Update(ctx, pdb)))
}
