package status

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// MaxMessage is the longest message that a status keeps.
const MaxMessage = 8192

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

// SetCondition sets a condition that stands beside Ready.
func SetCondition(obj Object, kind string, holds bool, reason, message string) {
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
		Type: kind, Status: status, Reason: reason, Message: Shorten(message, MaxMessage), ObservedGeneration: obj.GetGeneration(),
	})
}

// Ready returns an object's Ready condition, which is empty before its first status.
func Ready(obj Object) metav1.Condition {
	if ready := meta.FindStatusCondition(obj.Standard().Conditions, v1alpha1.ConditionReady); ready != nil {
		return *ready
	}
	return metav1.Condition{}
}

// Mark sets Ready, Reconciling and Stalled from the error. Writer.Finish calls it; call it yourself only before a Save in mid-reconcile.
func Mark(obj Object, e *Error) {
	ready, raised := metav1.ConditionFalse, v1alpha1.ConditionStalled
	if e.Reason == v1alpha1.ReasonBackendUnavailable {
		ready = metav1.ConditionUnknown
	}
	if e.Kind == KindWaiting {
		raised = v1alpha1.ConditionReconciling
	}
	mark(obj, ready, raised, e.Reason, e.Error())
}
