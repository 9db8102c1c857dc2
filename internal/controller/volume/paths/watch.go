package paths

import (
	"context"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	r.batches = batches{}
	// Jobs that were started together end together.
	const gathering = 150 * time.Millisecond
	jobs := watch.Gathered(watch.Delays{Create: gathering, Update: gathering}, r.forJob)
	return ctrl.NewControllerManagedBy(manager).Named("routes").
		WithOptions(watch.Options(1)).
		For(&v1alpha1.StorageCluster{}, watch.OnChangeOf(summaryOf)).
		Watches(&batchv1.Job{}, jobs).
		Watches(&corev1.Pod{}, jobs).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(r.forConsumer),
			watch.OnChangeOf(func(pod *corev1.Pod) podSummary {
				return podSummary{pod.UID, pod.Spec.NodeName, volumes.HoldsVolumes(pod)}
			})).
		Watches(&corev1.Node{}, handler.EnqueueRequestsFromMapFunc(r.everyCluster), watch.OnChangeOf(volumes.SessionOf)).
		WatchesRawSource(r.Observer.Source(observer.TheCluster)).
		Complete(r)
}

// The summaries hold the fields whose changes affect the routes.
type (
	clusterSummary struct {
		UID     types.UID
		UUID    string
		Routes  []v1alpha1.Route
		Recheck string
		// Migrations counts those that the checks may be waiting for.
		Migrations int
		ClaimWaits bool
	}
	podSummary struct {
		uid          types.UID
		worker       string
		holdsVolumes bool
	}
)

func summaryOf(cluster *v1alpha1.StorageCluster) clusterSummary {
	return clusterSummary{
		cluster.UID,
		cluster.Status.UUID,
		cluster.Status.Budget.Routes,
		recheckOf(cluster),
		len(cluster.Status.Budget.Migrations),
		claimWaits(cluster),
	}
}

// claimWaits reports whether the budget holds a claim back. The routes are then looked at again and again, although nothing has
// changed. Uptimes are inexact, so if a route was confirmed just as its host came back, the budget's read can take the host for
// restarted where this controller's last read did not.
func claimWaits(cluster *v1alpha1.StorageCluster) bool {
	return slices.ContainsFunc(cluster.Status.Budget.Claims, func(c v1alpha1.ClaimStatus) bool { return !c.Granted && len(c.Blockers) > 0 })
}

func sameRoutes(a, b *v1alpha1.StorageCluster) bool {
	before, after := summaryOf(a), summaryOf(b)
	before.Migrations, before.ClaimWaits = after.Migrations, after.ClaimWaits
	return equality.Semantic.DeepEqual(before, after)
}

func recheckOf(cluster *v1alpha1.StorageCluster) string {
	return status.Shorten(cluster.Annotations[v1alpha1.AnnotationRecheckPaths], validation.LabelValueMaxLength)
}

func (r *Reconciler) everyCluster(ctx context.Context, _ client.Object) []reconcile.Request {
	return watch.All(ctx, r.Client, &v1alpha1.StorageClusterList{}, "")
}

func (r *Reconciler) forConsumer(ctx context.Context, obj client.Object) []reconcile.Request {
	if pod, ok := obj.(*corev1.Pod); !ok || len(volumes.NamesIn(pod)) == 0 {
		return nil
	}
	return r.everyCluster(ctx, obj)
}

// forJob wakes a cluster for its Jobs and for their pods, which report sooner than the Jobs do.
func (r *Reconciler) forJob(ctx context.Context, obj client.Object) []reconcile.Request {
	owner := obj.GetLabels()[v1alpha1.LabelPathsFor]
	if owner == "" {
		return nil
	}
	return watch.Requests(ctx, r.Client, &v1alpha1.StorageClusterList{}, obj.GetNamespace(),
		func(c *v1alpha1.StorageCluster) bool { return string(c.UID) == owner })
}
