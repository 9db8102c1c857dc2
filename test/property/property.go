// Package property runs property tests from a fixed seed, so that every run tries the same cases.
package property

import (
	"flag"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

var seedOnce sync.Once

// Check is rapid.Check with a seed. Pass -rapid.seed and -rapid.checks to explore further.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	seedOnce.Do(func() {
		if seed := flag.Lookup("rapid.seed"); seed.Value.String() == seed.DefValue {
			if err := seed.Value.Set("1"); err != nil {
				t.Fatal(err)
			}
		}
		// Under -short, rapid tries a fifth of its usual 100 cases. They are quick, and a fifth would miss rare ones.
		if checks := flag.Lookup("rapid.checks"); testing.Short() && checks.Value.String() == checks.DefValue {
			if err := checks.Value.Set("500"); err != nil {
				t.Fatal(err)
			}
		}
	})
	rapid.Check(t, property)
}
