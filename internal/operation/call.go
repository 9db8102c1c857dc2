package operation

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/simplyblock"
)

// Now returns the time at the precision that a status keeps, so that it compares equal once stored.
func Now() metav1.MicroTime {
	return metav1.NewMicroTime(time.Now().Truncate(time.Microsecond))
}

// RecordThenSend is how a controller changes the backend: it saves the status, in which the caller has recorded its intent, and only
// then sends. A crash in between delays the request, but can never hide it. outcome is the backend's answer, and err a failure to save.
// The client logs the call, with the name of the request that is added to its logger here.
func RecordThenSend(ctx context.Context, request string, save, send func(context.Context) error) (outcome, err error) {
	if err := save(ctx); err != nil {
		return nil, err
	}
	return send(log.IntoContext(ctx, log.FromContext(ctx).WithValues("request", request))), nil
}

// Send is RecordThenSend for an intent that is recorded as a Call. The outcome is noted in the call for the caller's next save; the
// error returned is only that of saving.
//
// The deadline is saved with the call. So a leader that was paused after saving sends nothing that its successor has given up on.
func Send(ctx context.Context, timing deps.Timing, request string, call **v1alpha1.Call, save, send func(context.Context) error) error {
	attempt := v1alpha1.Call{FirstSentAt: Now()}
	if *call != nil {
		attempt = **call
	}
	attempt.SentAt, attempt.Refused = Now(), false
	deadline := attempt.SentAt.Add(timing.Call)
	attempt.Deadline = new(metav1.NewMicroTime(deadline))
	*call = new(attempt)
	outcome, err := RecordThenSend(ctx, request, save, func(ctx context.Context) error {
		ctx, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		return send(ctx)
	})
	if err != nil {
		return err
	}
	attempt.SentAt, attempt.Refused, attempt.Error = Now(), simplyblock.IsRefused(outcome), ""
	attempt.Deadline = nil
	if attempt.Refused {
		attempt.Refusals++
	}
	if outcome == nil {
		attempt.Accepted = true
	} else {
		attempt.Error = outcome.Error()
	}
	*call = &attempt
	return nil
}
