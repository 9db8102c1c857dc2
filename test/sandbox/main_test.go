// Package sandbox_test checks Ballast against real servers other than Kubernetes.
package sandbox_test

import (
	"testing"

	"github.com/ballast-storage/ballast/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

type body map[string]any
