// Package expiry deletes the finished requests that Ballast made itself, so that they do not pile up. The history keeps what they
// did. A user's request stays, since a tool that syncs from Git would make it again, and so repeat it.
package expiry

import (
	"context"
	"errors"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/requester"
	"github.com/ballast-storage/ballast/internal/requester/cause"
	"github.com/ballast-storage/ballast/internal/status"
)

// Reconciler expires requests. The rebalancer and the backup policies see to their own.
type Reconciler struct{ deps.Env }

// SetupWithManager registers a controller for each kind.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	register := func(name string, kind client.Object, do reconcile.Func) error {
		return ctrl.NewControllerManagedBy(manager).Named(name).WithOptions(watch.Options(1)).For(kind).Complete(do)
	}
	return errors.Join(
		register("migration-expiry", &v1alpha1.VolumeMigration{}, r.reconcileMigration),
		register("replacement-expiry", &v1alpha1.StorageNodeOps{}, r.reconcileOperation),
	)
}

// reconcileMigration expires the migrations of removals and of pins. One that has failed for a pin stays, since it spaces the next.
func (r *Reconciler) reconcileMigration(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	m := &v1alpha1.VolumeMigration{}
	if err := r.Client.Get(ctx, request.NamespacedName, m); err != nil || !m.Status.Phase.Final() {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	owner := metav1.GetControllerOf(m)
	switch {
	case owner == nil:
	case owner.Kind == "StorageCluster" && m.Labels[v1alpha1.LabelPinnedPV] != "" && m.Status.Phase == v1alpha1.MigrationCompleted:
		return r.expire(ctx, m, m.Status.CompletedAt)
	case m.Evacuates():
		// A removal counts its migrations for as long as it runs.
		var removal v1alpha1.StorageNodeOps
		if err := r.Client.Get(ctx, client.ObjectKey{Namespace: m.Namespace, Name: owner.Name}, &removal); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err) // The garbage collector follows a deleted owner.
		}
		if removal.UID != owner.UID {
			return reconcile.Result{}, nil
		}
		if !removal.Status.Phase.Final() {
			return reconcile.Result{RequeueAfter: r.Timing.RequestLifetime}, nil
		}
		return r.expire(ctx, m, removal.Status.CompletedAt)
	}
	return reconcile.Result{}, nil
}

// reconcileOperation expires the relocations that replaced a worker. One that has failed stays, or it would be tried again.
func (r *Reconciler) reconcileOperation(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	op := &v1alpha1.StorageNodeOps{}
	err := r.Client.Get(ctx, request.NamespacedName, op)
	if err != nil || op.Labels[v1alpha1.LabelReplacement] == "" || op.Status.Phase != v1alpha1.OpsSucceeded {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	// A person may have copied the label along with a failed replacement, but cannot copy the signature.
	note, err := r.Notary.Read(ctx, op, requester.Request)
	if note == nil || !strings.HasPrefix(note.By, cause.Replacement) {
		return reconcile.Result{}, err
	}
	return r.expire(ctx, op, op.Status.CompletedAt)
}

func (r *Reconciler) expire(ctx context.Context, request client.Object, ended *metav1.Time) (reconcile.Result, error) {
	if ended == nil || request.GetDeletionTimestamp() != nil {
		return reconcile.Result{}, nil
	}
	if left := time.Until(ended.Add(r.Timing.RequestLifetime)); left > 0 {
		return reconcile.Result{RequeueAfter: left}, nil
	}
	if err := r.Client.Delete(ctx, request, client.Preconditions{UID: new(request.GetUID())}); err != nil {
		return status.Result(0, client.IgnoreNotFound(err))
	}
	log.FromContext(ctx).Info("Deleted a finished request", "reason", "Ballast made it, and its lifetime is over")
	return reconcile.Result{}, nil
}
