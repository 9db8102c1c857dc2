package operation_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/operation"
)

func TestALeaderThatWasPausedSendsNothingThatItsSuccessorHasGivenUpOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		timing := deps.Timing{Call: 30 * time.Second, Retry: 10 * time.Second}
		var call *v1alpha1.Call
		saveAndPause := func(context.Context) error {
			saved := call.DeepCopy()
			<-time.After(timing.Call)
			assert.True(t, timing.InFlight(saved), "the successor must still wait when the call could last be sent")
			<-time.After(timing.Retry)
			assert.False(t, timing.InFlight(saved))
			return nil
		}
		require.NoError(t, operation.Send(t.Context(), timing, "shutdown request", &call, saveAndPause, func(ctx context.Context) error {
			return ctx.Err()
		}))
		assert.False(t, call.Accepted)
		assert.Contains(t, call.Error, "deadline exceeded")
	})
}
