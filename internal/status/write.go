package status

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// SaveStatus writes the object's status under an optimistic lock, unless it equals before.
func SaveStatus(ctx context.Context, c client.Client, obj, before client.Object) error {
	if equality.Semantic.DeepEqual(obj, before) {
		return nil
	}
	if err := c.Status().Update(ctx, obj); err != nil {
		return fmt.Errorf("saving the status of %s: %w", obj.GetName(), err)
	}
	return nil
}

// SetFinalizer adds or removes a finalizer. It reloads the object, so unsaved changes are lost.
func SetFinalizer(ctx context.Context, c client.Client, obj client.Object, finalizer string, present bool) error {
	if controllerutil.ContainsFinalizer(obj, finalizer) == present {
		return nil
	}
	before, _ := obj.DeepCopyObject().(client.Object)
	if present {
		controllerutil.AddFinalizer(obj, finalizer)
	} else {
		controllerutil.RemoveFinalizer(obj, finalizer)
	}
	err := c.Patch(ctx, obj, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if err != nil && (present || !apierrors.IsNotFound(err)) {
		return fmt.Errorf("setting the finalizers of %s: %w", obj.GetName(), err)
	}
	return nil
}

// backOff asks for another reconcile after a pause that doubles each time, as an error does, but logs nothing.
var backOff = reconcile.Result{Requeue: true} //nolint:staticcheck // Nothing else reaches the queue's rate limiter.

// Conflicted reports whether a result stands for a lost optimistic lock.
func Conflicted(result reconcile.Result) bool { return result == backOff }

// Result ends a reconcile. A lost optimistic lock is routine, and is retried without an error. The retries slow down, since a cache
// that lags makes each of them fail.
func Result(requeueAfter time.Duration, err error) (reconcile.Result, error) {
	switch {
	case apierrors.IsConflict(err):
		return backOff, nil
	case err != nil:
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: requeueAfter}, nil
}
