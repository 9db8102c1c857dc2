// Package reachability finds out whether the API server can call Ballast's webhooks. If it cannot, the PDBs still hold every worker,
// but no drain is ever noticed, and Kubernetes tells nobody why.
package reachability

import (
	"cmp"
	"context"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/status"
)

// patience is how long probes may fail before that is reported. A new operator pod takes a moment to join its Service.
const patience = 20 * time.Second

// Reconciler keeps the condition WebhookReachable of each StorageCluster. It probes at its start, when a worker is cordoned and
// when the webhooks' configuration changes, and then again until a probe succeeds.
type Reconciler struct {
	deps.Env

	// failingSince is zero after a probe that succeeded. Only one reconcile runs at a time.
	failingSince time.Time
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	clusters := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []reconcile.Request {
		return watch.All(ctx, r.Client, &v1alpha1.StorageClusterList{}, "")
	})
	cordoned := watch.Updates(func(before, after *corev1.Node) bool {
		return !disruption.Cordoned(before) && disruption.Cordoned(after)
	})
	return ctrl.NewControllerManagedBy(manager).Named("webhook-reachability").
		WithOptions(watch.Options(1)).
		For(&v1alpha1.StorageCluster{}, builder.WithPredicates(watch.ClusterIdentified())).
		Watches(&corev1.Node{}, clusters, builder.WithPredicates(cordoned)).
		Watches(&admissionv1.ValidatingWebhookConfiguration{}, clusters).
		Complete(r)
}

// Reconcile probes, and reports the result.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &v1alpha1.StorageCluster{}
	if err := r.Client.Get(ctx, request.NamespacedName, cluster); err != nil || cluster.Status.UUID == "" {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	reachable, err := disruption.ProbeWebhook(ctx, r.Client, r.Namespace)
	if err != nil {
		return reconcile.Result{}, err
	}
	writer := status.NewWriter(r.StatusConfig(), cluster, status.Shared)
	if reachable {
		r.failingSince = time.Time{}
		status.SetCondition(cluster, v1alpha1.ConditionWebhookReachable, true, v1alpha1.ReasonReachable, "")
		return writer.Finish(ctx, nil)
	}
	r.failingSince = cmp.Or(r.failingSince, time.Now())
	if time.Since(r.failingSince) >= patience {
		status.SetCondition(cluster, v1alpha1.ConditionWebhookReachable, false, v1alpha1.ReasonUnreachable, disruption.WebhookUnreachable)
	}
	writer.RequeueAfter(r.Timing.Retry)
	return writer.Finish(ctx, nil)
}
