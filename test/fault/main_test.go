// Package fault_test breaks the operator from outside: at every step of its work, and at random.
package fault_test

import (
	"context"
	"flag"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/wait"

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
	// These checks list much, and would take the processor from the operator at the usual pace.
	var complaint error
	err := wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(context.Context) (bool, error) {
		complaint = check()
		return complaint == nil, nil
	})
	require.NoError(t, err, "%v", complaint)
}
