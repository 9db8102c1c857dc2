package operator

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMemoryIsReturnedOnceAfterEachBurst(t *testing.T) {
	const mib = 1 << 20
	var bursts burstDetector
	for _, window := range []struct {
		name      string
		allocated uint64
		ended     bool
	}{
		{"start", 50 * mib, false},
		{"still busy", 60 * mib, false},
		{"quiet", 60*mib + 1, true},
		{"still quiet", 60*mib + 2, false},
		{"a little work", 63 * mib, false},
		{"quiet after little", 63 * mib, false},
		{"a little more", 69 * mib, false},
		{"quiet after enough", 69 * mib, true},
	} {
		assert.Equal(t, window.ended, bursts.ended(window.allocated), window.name)
	}
}
