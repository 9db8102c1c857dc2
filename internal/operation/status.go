package operation

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

const (
	maxMessage = 8192
	// conflictPause lets the cache learn of the write that won.
	conflictPause = 20 * time.Millisecond
)

// Object is a resource with a standard status.
type Object interface {
	client.Object
	Standard() *v1alpha1.StandardStatus
}

// MarkReady says that the object is what its spec asks for.
func MarkReady(obj Object, reason, message string) {
	mark(obj, metav1.ConditionTrue, "", reason, message)
}

// MarkWaiting says that Ballast is working on the object, or waits for something that should come.
func MarkWaiting(obj Object, reason, message string) {
	mark(obj, metav1.ConditionFalse, v1alpha1.ConditionReconciling, reason, message)
}

// MarkUnknown says that the object's state could not be read.
func MarkUnknown(obj Object, err error) {
	mark(obj, metav1.ConditionUnknown, v1alpha1.ConditionReconciling, v1alpha1.ReasonBackendUnavailable, err.Error())
}

// MarkStalled says that work on the object failed, needs a person, or takes longer than expected.
func MarkStalled(obj Object, reason, message string) {
	mark(obj, metav1.ConditionFalse, v1alpha1.ConditionStalled, reason, message)
}

// MarkIneffective lists the spec's fields that have no effect, each with its reason.
func MarkIneffective(obj Object, notes []string) {
	if len(notes) == 0 {
		setCondition(obj, v1alpha1.ConditionSpecApplied, metav1.ConditionTrue, v1alpha1.ReasonApplied, "")
		return
	}
	setCondition(obj, v1alpha1.ConditionSpecApplied, metav1.ConditionFalse, v1alpha1.ReasonNoEffect, strings.Join(notes, "; "))
}

// MarkAspect sets a condition that stands beside Ready.
func MarkAspect(obj Object, kind string, holds bool, reason, message string) {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	setCondition(obj, kind, status, reason, message)
}

func mark(obj Object, ready metav1.ConditionStatus, raised, reason, message string) {
	obj.Standard().ObservedGeneration = obj.GetGeneration()
	setCondition(obj, v1alpha1.ConditionReady, ready, reason, message)
	for _, abnormal := range []string{v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled} {
		if abnormal == raised {
			setCondition(obj, abnormal, metav1.ConditionTrue, reason, message)
		} else {
			meta.RemoveStatusCondition(&obj.Standard().Conditions, abnormal)
		}
	}
}

func setCondition(obj Object, kind string, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&obj.Standard().Conditions, metav1.Condition{
		Type: kind, Status: status, Reason: reason, Message: Shorten(message, maxMessage), ObservedGeneration: obj.GetGeneration(),
	})
}

// Shorten cuts text to at most limit bytes.
func Shorten(text string, limit int) string {
	const ellipsis = "..."
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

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

// Result ends a reconcile. A lost optimistic lock is routine, and is retried without an error.
func Result(requeueAfter time.Duration, err error) (reconcile.Result, error) {
	switch {
	case apierrors.IsConflict(err):
		return reconcile.Result{RequeueAfter: conflictPause}, nil
	case err != nil:
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: requeueAfter}, nil
}
