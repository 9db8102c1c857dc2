package operation

import (
	"context"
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
