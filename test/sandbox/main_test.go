// Package sandbox_test checks the sandbox itself: its command line, its stand-ins, and that it
// catches an operator's mistakes.
package sandbox_test

import (
	"testing"

	"github.com/ballast-storage/ballast/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
