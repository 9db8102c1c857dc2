package fleet

import (
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
)

const maxListed = 10

// Hold is an error that says why an object is not Ready. Report turns it into conditions.
type Hold struct { //nolint:errname // A hold is a state to report, more than a fault.
	Reason, Message string
	// Stalled means that a person has to act.
	Stalled bool
	// Retry means that no watch will tell when the cause is gone.
	Retry bool
}

func (h *Hold) Error() string { return h.Message }

// Wait returns a Hold that should end by itself.
func Wait(reason, format string, args ...any) *Hold {
	return &Hold{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Stall returns a Hold that needs a person.
func Stall(reason, format string, args ...any) *Hold {
	return &Hold{Reason: reason, Message: fmt.Sprintf(format, args...), Stalled: true}
}

// Retried marks the hold as one that only another attempt can clear.
func (h *Hold) Retried() *Hold {
	h.Retry = true
	return h
}

// HasReason reports whether err is a Hold with that reason.
func HasReason(err error, reason string) bool {
	hold, ok := errors.AsType[*Hold](err)
	return ok && hold.Reason == reason
}

// BackendError explains a call to the backend that failed.
func BackendError(doing string, err error) *Hold {
	if simplyblock.IsRefused(err) {
		return Stall(v1alpha1.ReasonBackendRefused, "%s: %v", doing, err).Retried()
	}
	return Wait(v1alpha1.ReasonBackendUnavailable, "%s: %v", doing, err).Retried()
}

// Unreadable explains a reading that failed. The observer tells when one succeeds again.
func Unreadable(err error) *Hold {
	if simplyblock.IsNotFound(err) {
		return Stall(v1alpha1.ReasonMissing, "the backend does not know this cluster (%v); if it is gone for good, delete the StorageCluster and apply it again", err)
	}
	return Wait(v1alpha1.ReasonBackendUnavailable, "reading the backend: %v", err)
}

// Report puts an error into the object's conditions. It says whether to try again after a pause,
// and returns the error unless status now explains it fully.
func Report(obj operation.Object, err error) (retry bool, unexplained error) {
	hold, held := errors.AsType[*Hold](err)
	switch {
	case err == nil || apierrors.IsConflict(err):
		return false, err
	case apierrors.IsForbidden(err):
		operation.MarkStalled(obj, v1alpha1.ReasonForbidden, fmt.Sprintf(
			"%v; add namespace %s to clusterNamespaces in the values of Ballast's chart", err, obj.GetNamespace()))
		return true, nil
	case apierrors.IsInvalid(err):
		operation.MarkStalled(obj, v1alpha1.ReasonInvalidSpec, err.Error())
		return false, nil
	case !held:
		operation.MarkWaiting(obj, v1alpha1.ReasonProgressing, err.Error())
		return false, err
	case hold.Reason == v1alpha1.ReasonBackendUnavailable:
		operation.MarkUnknown(obj, hold)
	case hold.Stalled:
		operation.MarkStalled(obj, hold.Reason, hold.Message)
	default:
		operation.MarkWaiting(obj, hold.Reason, hold.Message)
	}
	return hold.Retry, nil
}

// Ready returns an object's Ready condition, which is empty before its first status.
func Ready(obj operation.Object) metav1.Condition {
	if ready := meta.FindStatusCondition(obj.Standard().Conditions, v1alpha1.ConditionReady); ready != nil {
		return *ready
	}
	return metav1.Condition{}
}

// Announce emits an event if the reason of the Ready condition has changed.
func Announce(events operation.Events, obj, before operation.Object) {
	ready := Ready(obj)
	if ready.Reason == Ready(before).Reason {
		return
	}
	warning := meta.IsStatusConditionTrue(obj.Standard().Conditions, v1alpha1.ConditionStalled) ||
		ready.Reason == v1alpha1.ReasonFDBNotReady || ready.Reason == v1alpha1.ReasonInvalidCluster || ready.Reason == v1alpha1.ReasonClusterImpaired
	if warning || ready.Status == metav1.ConditionTrue {
		events.Emit(operation.Event{Warning: warning, Reason: ready.Reason, Message: ready.Message}, obj)
	}
}

// List joins the first few items, and counts the rest.
func List(items []string, separator string) string {
	if len(items) > maxListed {
		return fmt.Sprintf("%s%sand %d more", strings.Join(items[:maxListed], separator), separator, len(items)-maxListed)
	}
	return strings.Join(items, separator)
}
