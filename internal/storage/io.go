package storage

import "time"

// IO is a sample of a volume's traffic, reads and writes together.
type IO struct {
	At time.Time
	// OPS and Bytes are per second.
	OPS, Bytes float64
}
