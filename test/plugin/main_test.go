// Package plugin_test drives the built plugin through kubectl, against sandboxes.
package plugin_test

import (
	"testing"

	"github.com/ballast-storage/ballast/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
