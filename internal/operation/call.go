package operation

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/simplyblock"
)

// Now returns the time at the precision that a status keeps, so that it compares equal once stored.
func Now() metav1.MicroTime {
	return metav1.NewMicroTime(time.Now().Truncate(time.Microsecond))
}

// Send records an attempt in the call, saves it, and only then sends. A crash in between costs
// one retry interval, but can never hide a request. The outcome is noted in the call for the
// caller's next save; the error returned is only that of saving.
func Send(ctx context.Context, call **v1alpha1.Call, save, send func(context.Context) error) error {
	attempt := v1alpha1.Call{FirstSentAt: Now()}
	if *call != nil {
		attempt = **call
	}
	attempt.SentAt, attempt.Refused = Now(), false
	*call = new(attempt)
	if err := save(ctx); err != nil {
		return err
	}
	err := send(ctx)
	attempt.SentAt, attempt.Error = Now(), ""
	if attempt.Refused = simplyblock.IsRefused(err); attempt.Refused {
		attempt.Refusals++
	}
	if err != nil {
		attempt.Error = err.Error()
	}
	attempt.Accepted = attempt.Accepted || err == nil
	*call = &attempt
	return nil
}

// UntilDue returns how long it is until a call may be sent again. It is zero for a first attempt.
func (t Timing) UntilDue(call *v1alpha1.Call) time.Duration {
	if call == nil {
		return 0
	}
	return max(t.Retry-time.Since(call.SentAt.Time), 0)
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
		return fmt.Sprintf("%s sent again, since the backend showed no effect; if this lasts, check the worker, its storage-node pod and the control plane's log", request)
	}
	return request + " sent, waiting for its effect"
}
