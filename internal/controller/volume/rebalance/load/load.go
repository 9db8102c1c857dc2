// Package load measures the I/O of volumes.
package load

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ballast-storage/ballast/internal/policy/rebalance"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
)

const (
	parallelReads = 8
	// maxAge is also how far Prometheus looks back by default.
	maxAge = 5 * time.Minute
)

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

// Backend returns a volume's latest samples, oldest first.
type Backend interface {
	VolumeIO(ctx context.Context, cluster string, volume storage.Volume) ([]storage.IO, error)
}

// ControlPlane asks simplyblock, which takes one call for each volume.
type ControlPlane struct {
	Backend Backend
	Weights rebalance.Weights
}

// Scores rates each volume by its newest sample. A volume whose statistics the control plane fails
// to compute has no score. That is an error only if it is so with all of them.
func (c ControlPlane) Scores(ctx context.Context, cluster string, volumes []storage.Volume) (map[string]float64, error) {
	var (
		mu       sync.Mutex
		failures []error
	)
	scores := make(map[string]float64, len(volumes))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for _, volume := range volumes {
		group.Go(func() error {
			samples, err := c.samples(ctx, cluster, volume)
			mu.Lock()
			defer mu.Unlock()
			switch n := len(samples); {
			case simplyblock.IsBare(err):
				failures = append(failures, err)
			case err != nil && !simplyblock.IsNotFound(err):
				return fmt.Errorf("reading the I/O of %s from the control plane: %w", volume, err)
			case n > 0 && time.Since(samples[n-1].At) < maxAge:
				scores[volume.ID] = c.Weights.Score(samples[n-1])
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if len(failures) > 0 && len(failures) == len(volumes) {
		return nil, fmt.Errorf(
			"the control plane tells the I/O of no volume; check that it reaches its Prometheus: %w", failures[0])
	}
	return scores, nil
}

// samples returns a volume's samples, and retries once after a bare 500. The control plane makes a query for each
// figure, and fails if a scrape lands between two of them.
func (c ControlPlane) samples(ctx context.Context, cluster string, volume storage.Volume) ([]storage.IO, error) {
	samples, err := c.Backend.VolumeIO(ctx, cluster, volume)
	if simplyblock.IsBare(err) {
		return c.Backend.VolumeIO(ctx, cluster, volume)
	}
	return samples, err
}
