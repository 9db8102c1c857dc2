// Package soak_test breaks the operator from outside: at every step of its work, and at random. The
// backend judges the outcome, from its own count of hosts down, of I/O errors and of what it really did.
package soak_test

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/test/sim"
)

var everything = flag.Bool("all", false, "try every fault at every point and 200 seeds, instead of a sample")

// requireSafe checks what must hold at all times, whatever has happened to the operator.
func requireSafe(t *testing.T, env *sim.Env, parity, excusedErrors int) {
	t.Helper()
	stats := env.Backend.Stats()
	require.LessOrEqual(t, stats.MaxHostsDown, parity, "hosts down at once")
	require.Equal(t, excusedErrors, stats.IOErrors, "I/O errors")
	require.Zero(t, stats.VolumesLost, "volumes lost")
}
