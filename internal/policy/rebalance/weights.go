package rebalance

import (
	"github.com/ballast-storage/ballast/internal/storage"
)

// Weights turn a volume's I/O into one score.
type Weights struct {
	IOPS, Megabytes float64
}

// Score rates one sample.
func (w Weights) Score(io storage.IO) float64 { return w.IOPS*io.OPS + w.Megabytes*io.Bytes/1e6 }
