package status

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Error is an error that says why an object is not Ready. Report turns it into conditions.
type Error struct {
	Reason, Message string
	// Stalled means that a person has to act.
	Stalled bool
	// Retry means that no watch will tell when the cause is gone.
	Retry bool
}

func (h *Error) Error() string { return h.Message }

// Waiting returns a Error that should end by itself.
func Waiting(reason, format string, args ...any) *Error {
	return &Error{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Stalled returns a Error that needs a person.
func Stalled(reason, format string, args ...any) *Error {
	return &Error{Reason: reason, Message: fmt.Sprintf(format, args...), Stalled: true}
}

// Retried marks the hold as one that only another attempt can clear.
func (h *Error) Retried() *Error {
	h.Retry = true
	return h
}

// HasReason reports whether err is a Error with that reason.
func HasReason(err error, reason string) bool {
	hold, ok := errors.AsType[*Error](err)
	return ok && hold.Reason == reason
}

// BackendError explains a call to the backend that failed.
func BackendError(doing string, err error) *Error {
	if errors.Is(err, storage.ErrRefused) {
		return Stalled(v1alpha1.ReasonBackendRefused, "%s: %v", doing, err).Retried()
	}
	return Waiting(v1alpha1.ReasonBackendUnavailable, "%s: %v", doing, err).Retried()
}

// Unreadable explains a reading that failed. The observer tells when one succeeds again.
func Unreadable(err error) *Error {
	if errors.Is(err, storage.ErrNotFound) {
		return Stalled(
			v1alpha1.ReasonMissing,
			"the backend does not know this cluster (%v); if it is gone for good, delete the StorageCluster and apply it again",
			err,
		)
	}
	return Waiting(v1alpha1.ReasonBackendUnavailable, "reading the backend: %v", err)
}

// Report puts an error into the object's conditions. It says whether to try again after a pause,
// and returns the error unless status now explains it fully.
func Report(obj Object, err error) (retry bool, unexplained error) {
	hold, held := errors.AsType[*Error](err)
	switch {
	case err == nil || apierrors.IsConflict(err):
		return false, err
	case apierrors.IsForbidden(err):
		MarkStalled(obj, v1alpha1.ReasonForbidden, fmt.Sprintf(
			"%v; add namespace %s to clusterNamespaces in the values of Ballast's chart", err, obj.GetNamespace()))
		return true, nil
	case apierrors.IsInvalid(err):
		MarkStalled(obj, v1alpha1.ReasonInvalidSpec, err.Error())
		return false, nil
	case !held:
		MarkWaiting(obj, v1alpha1.ReasonProgressing, err.Error())
		return false, err
	case hold.Reason == v1alpha1.ReasonBackendUnavailable:
		MarkUnknown(obj, hold)
	case hold.Stalled:
		MarkStalled(obj, hold.Reason, hold.Message)
	default:
		MarkWaiting(obj, hold.Reason, hold.Message)
	}
	return hold.Retry, nil
}

// Announce emits an event if the reason of the Ready condition has changed.
func Announce(events Events, obj, before Object) {
	ready := Ready(obj)
	if ready.Reason == Ready(before).Reason {
		return
	}
	warning := meta.IsStatusConditionTrue(obj.Standard().Conditions, v1alpha1.ConditionStalled) ||
		ready.Reason == v1alpha1.ReasonFDBNotReady || ready.Reason == v1alpha1.ReasonInvalidCluster || ready.Reason == v1alpha1.ReasonClusterImpaired
	if warning || ready.Status == metav1.ConditionTrue {
		events.Emit(Event{Warning: warning, Reason: ready.Reason, Message: ready.Message}, obj)
	}
}
