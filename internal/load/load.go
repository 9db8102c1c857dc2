// Package load measures the I/O of volumes.
package load

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
)

const (
	parallelReads = 8
	// maxAge is also how far Prometheus looks back by default.
	maxAge = 5 * time.Minute
)

// Weights turn a volume's I/O into one score.
type Weights struct {
	IOPS, Megabytes float64
}

func (w Weights) score(io storage.IO) float64 { return w.IOPS*io.OPS + w.Megabytes*io.Bytes/1e6 }

// Meter measures volumes.
type Meter interface {
	// Scores returns a score by volume UUID. A volume without a recent sample has none.
	Scores(ctx context.Context, cluster string, volumes []storage.Volume) (map[string]float64, error)
}

// Uniform takes all volumes to be equally busy.
type Uniform struct{}

// Scores gives each volume 1.
func (Uniform) Scores(_ context.Context, _ string, volumes []storage.Volume) (map[string]float64, error) {
	scores := make(map[string]float64, len(volumes))
	for _, volume := range volumes {
		scores[volume.ID] = 1
	}
	return scores, nil
}

// Backend tells a volume's latest samples, oldest first.
type Backend interface {
	VolumeIO(ctx context.Context, cluster string, volume storage.Volume) ([]storage.IO, error)
}

// ControlPlane asks simplyblock, which takes one call for each volume.
type ControlPlane struct {
	Backend Backend
	Weights Weights
}

// Scores rates each volume by its newest sample.
func (c ControlPlane) Scores(ctx context.Context, cluster string, volumes []storage.Volume) (map[string]float64, error) {
	var mu sync.Mutex
	scores := make(map[string]float64, len(volumes))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for _, volume := range volumes {
		group.Go(func() error {
			samples, err := c.Backend.VolumeIO(ctx, cluster, volume)
			if err != nil && !simplyblock.IsNotFound(err) {
				return fmt.Errorf("reading the I/O of %s from the control plane: %w", volume, err)
			}
			if n := len(samples); n > 0 && time.Since(samples[n-1].At) < maxAge {
				mu.Lock()
				defer mu.Unlock()
				scores[volume.ID] = c.Weights.score(samples[n-1])
			}
			return nil
		})
	}
	return scores, group.Wait()
}
