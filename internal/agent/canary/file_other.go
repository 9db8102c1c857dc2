//go:build !linux

package canary

import "errors"

// Open fails, since the page cache would answer in the volume's place.
func Open(string) (File, error) { return nil, errors.New("the canary needs Linux's direct I/O") }
