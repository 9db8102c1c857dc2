package deps

import (
	"cmp"
	"fmt"
	"time"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/safety"
)

// Timing holds the waits that flags can change.
type Timing struct {
	// Settle is how long a node must look in sync before it counts as such.
	Settle time.Duration
	// MinUptime is how long the backend lets a node run before it starts to resync it.
	MinUptime time.Duration
	// Retry is the pause before a refused or dropped request is sent again.
	Retry time.Duration
	// Call is how long a request to the backend may take.
	Call time.Duration
	// IdlePoll is the pause between reads of a cluster where nothing is awaited.
	IdlePoll time.Duration
	// DrainLapse is the silence after which eviction attempts no longer ask for a worker.
	DrainLapse time.Duration
	// ReviewLifetime is the age at which a StorageReview is deleted.
	ReviewLifetime time.Duration
	// RequestLifetime is how long a request that Ballast made itself is kept once it has finished.
	RequestLifetime time.Duration
	// Stall is how long a wait may last before it raises Stalled.
	Stall time.Duration
}

// Sync returns the times that tell when a node is back in sync.
func (t Timing) Sync() safety.Sync {
	return safety.Sync{MinUptime: t.MinUptime, Settle: t.Settle}
}

// UntilDue returns how long it is until a call may be sent again. It is zero for a first attempt.
// The pause follows the answer, or the deadline of a call whose answer was never saved.
func (t Timing) UntilDue(call *v1alpha1.Call) time.Duration {
	if call == nil {
		return 0
	}
	return max(t.Retry-time.Since(cmp.Or(call.Deadline, &call.SentAt).Time), 0)
}

// InFlight reports whether a call may still take effect although nothing shows it yet.
func (t Timing) InFlight(call *v1alpha1.Call) bool {
	return t.UntilDue(call) > 0 && !call.Refused
}

// Describe tells people how a call stands.
func (t Timing) Describe(call *v1alpha1.Call, request string) string {
	switch {
	case call.Refused:
		return fmt.Sprintf("%s refused (%s); trying again every %s", request, call.Error, t.Retry)
	case call.Error != "":
		return fmt.Sprintf("%s sent without an answer (%s); looking before trying again", request, call.Error)
	case call.SentAt.Sub(call.FirstSentAt.Time) >= t.Retry && call.Refusals == 0:
		return fmt.Sprintf("%s sent again, since the backend showed no effect; if this lasts, check the worker, "+
			"its storage-node pod and the control plane's log", request)
	}
	return request + " sent, waiting for its effect"
}

// NextReconcile returns how long a waiting operation may go without a reconcile, if nothing wakes it.
func (t Timing) NextReconcile(calls ...*v1alpha1.Call) time.Duration {
	next := t.Retry
	for _, call := range calls {
		if due := t.UntilDue(call); due > 0 {
			next = min(next, due)
		}
	}
	return next
}
