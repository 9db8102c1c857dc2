package simplyblock

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// An uptime that overflowed would hide a restart.
func FuzzUptime(f *testing.F) {
	f.Add("P1DT2H5.01S")
	f.Add("P99Y9999DT9999H999999M999999999.9S")
	f.Fuzz(func(t *testing.T, text string) {
		var uptime isoDuration
		if uptime.UnmarshalText([]byte(text)) == nil {
			assert.GreaterOrEqual(t, uptime.Nanoseconds(), int64(0))
		}
	})
}
