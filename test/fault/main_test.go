// Package fault_test breaks the operator from outside: at every step of its work, and at random.
package fault_test

import (
	"context"
	"flag"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

var (
	everything = flag.Bool("all", false, "try every fault at every point, 200 seeds and the broken operators, instead of a sample")
	operator   = flag.String("operator", "", "an operator's binary to test in place of this tree's")
	// Under a fault at each step, one operation can take hundreds of restarts.
	patience = flag.Duration("patience", 6*time.Minute, "the longest wait for a condition")
)

func TestMain(m *testing.M) { harness.Main(m) }

func await(t *testing.T, check func() error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), *patience)
	defer cancel()
	require.NoError(t, sandbox.Until(ctx, func(context.Context) error { return check() }))
}
