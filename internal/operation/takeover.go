package operation

import (
	"cmp"
	"time"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
)

// InheritedCall stands for a request that simplyblock's operator sent at some time since then. It
// counts as in flight, so that its effect is looked for before it is repeated.
func InheritedCall(since time.Time) *v1alpha1.Call {
	call := &v1alpha1.Call{FirstSentAt: Now(), SentAt: Now()}
	call.FirstSentAt.Time = since
	return call
}

// Inherit takes a request over, and turns that operator's flag triggered into a recorded call. It
// must come before the first save, which overwrites the flag.
func (r *Runner) Inherit() {
	ops := r.op.Ops()
	ops.CreationRevision, ops.StepStartedAt = r.op.GetResourceVersion(), new(Now())
	if ops.Triggered {
		ops.Call = InheritedCall(cmp.Or(ops.StartedAt, new(r.op.GetCreationTimestamp())).Time)
	}
	r.Notify(status.Event{Reason: v1alpha1.EventTakenOver, Message: "continuing what simplyblock's operator began, under the safety budget"})
}
