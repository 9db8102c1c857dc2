// Package scenario_test checks the operator's behaviour in sandboxes.
package scenario_test

import (
	"testing"

	"github.com/ballast-storage/ballast/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
