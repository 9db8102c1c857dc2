package operation

import (
	"cmp"
	"time"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// Inherited reports whether simplyblock's operator began a request that Ballast has yet to take over.
func Inherited(status *v1alpha1.OpsStatus) bool {
	return status.Phase == v1alpha1.OpsRunning && status.CreationRevision == ""
}

// InheritedCall stands for a request that simplyblock's operator sent at some time since then. It
// counts as in flight, so that its effect is looked for before it is repeated.
func InheritedCall(since time.Time) *v1alpha1.Call {
	call := &v1alpha1.Call{FirstSentAt: Now(), SentAt: Now()}
	call.FirstSentAt.Time = since
	return call
}

// Inherit takes a request over, and turns that operator's flag triggered into a recorded call. It
// must come before the first save, which overwrites the flag.
func (o *OneShot) Inherit() {
	status := o.request.Ops()
	status.CreationRevision, status.StepStartedAt = o.request.GetResourceVersion(), new(Now())
	if status.Triggered {
		status.Call = InheritedCall(cmp.Or(status.StartedAt, new(o.request.GetCreationTimestamp())).Time)
	}
	o.Notify(Event{Reason: v1alpha1.EventTakenOver, Message: "continuing what simplyblock's operator began, under the safety budget"})
}
