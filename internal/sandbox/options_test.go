package sandbox

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTimingIsSplitBetweenBackendAndOperator(t *testing.T) {
	got, err := parseTiming("restart=2s, settle=5s,retry=3s,taskretry=4s")
	require.NoError(t, err)
	assert.Equal(t, 2*time.Second, got.backend.Restart)
	assert.Equal(t, 4*time.Second, got.backend.Retry)
	assert.Equal(t, []string{
		"--settle-time=5s", "--drain-lapse=12s", "--min-uptime=300ms", "--retry-interval=3s", "--idle-poll-interval=2s", "--baseline-pause=10ms",
	}, got.operatorFlags)
}
