package pin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// HintReconciler removes the placement hints whose node cannot take a volume. The CSI driver would
// ask for that node for ever.
type HintReconciler struct {
	deps.Env
}

type staleHint struct {
	pvc   *corev1.PersistentVolumeClaim
	cause string
}

// SetupWithManager registers the controller.
func (r *HintReconciler) SetupWithManager(manager ctrl.Manager) error {
	hinted := predicate.NewPredicateFuncs(func(pvc client.Object) bool { return len(volumes.OpenHint(pvc)) > 0 })
	return ctrl.NewControllerManagedBy(manager).Named("hint").
		WithOptions(watch.Options(1)).
		For(&v1alpha1.StorageCluster{}).
		Watches(&corev1.PersistentVolumeClaim{}, enqueueClusters(r.Client), builder.WithPredicates(hinted)).
		WatchesRawSource(r.Observer.Source(observer.TheCluster)).
		Complete(r)
}

// Reconcile looks for stale hints in the cached state, and removes those that a fresh one confirms.
func (r *HintReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &v1alpha1.StorageCluster{}
	if err := r.Client.Get(ctx, request.NamespacedName, cluster); err != nil || cluster.Status.UUID == "" || cluster.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	state, err := r.Observer.Cached(ctx, cluster)
	if err == nil {
		if hints, err := r.stale(ctx, state); err != nil || len(hints) == 0 {
			return reconcile.Result{}, err
		}
		state, err = r.Observer.Read(ctx, cluster, observer.Volumes)
	}
	if err != nil {
		return reconcile.Result{}, nil //nolint:nilerr // The cluster's status reports it, and the observer triggers the retry.
	}
	hints, err := r.stale(ctx, state)
	for _, hint := range hints {
		err = errors.Join(err, r.remove(status.WithStep(ctx, "remove-hint"), hint))
	}
	return status.Result(0, err)
}

func (r *HintReconciler) stale(ctx context.Context, state *storage.State) ([]staleHint, error) {
	var hints []staleHint
	// Finding the full nodes takes a look at every volume, and hints are rare.
	if !slices.ContainsFunc(state.Nodes, func(node storage.Node) bool {
		pvcs, err := volumes.HintedAt(ctx, r.Client, node.ID)
		return err != nil || len(pvcs) > 0
	}) {
		return nil, nil
	}
	unavailable := placement.Unavailable(state)
	for _, node := range slices.Sorted(maps.Keys(unavailable)) {
		pvcs, err := volumes.HintedAt(ctx, r.Client, node)
		if err != nil {
			return nil, err
		}
		for i := range pvcs {
			hints = append(hints, staleHint{pvc: &pvcs[i], cause: unavailable[node]})
		}
	}
	return hints, nil
}

func (r *HintReconciler) remove(ctx context.Context, hint staleHint) error {
	pvc := hint.pvc.DeepCopy()
	delete(pvc.Annotations, v1alpha1.AnnotationPlacementHint)
	if err := r.Client.Patch(ctx, pvc, client.MergeFromWithOptions(hint.pvc, client.MergeFromWithOptimisticLock{})); err != nil {
		return client.IgnoreNotFound(fmt.Errorf("removing the hint of PVC %s: %w", client.ObjectKeyFromObject(pvc), err))
	}
	log.FromContext(ctx).Info("Removed a placement hint", "pvc", client.ObjectKeyFromObject(pvc), "reason", hint.cause)
	r.Events.Emit(
		status.Event{Reason: v1alpha1.EventPlacementHintRemoved, Message: hint.cause + ", so the backend chooses the volume's node"}, pvc)
	return nil
}
