package backupchain

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestALockHoldsUpOnlyItsOwnClusterAndOnlyUntilTheContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var locks PerCluster[struct{}]
		require.NoError(t, locks.For("a").Lock(t.Context()))
		require.NoError(t, locks.For("b").Lock(t.Context()))

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.ErrorIs(t, locks.For("a").Lock(ctx), context.DeadlineExceeded)

		locks.For("a").Unlock()
		require.NoError(t, locks.For("a").Lock(t.Context()))
	})
}
