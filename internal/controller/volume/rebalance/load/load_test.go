package load_test

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/controller/volume/rebalance/load"
	"github.com/ballast-storage/ballast/internal/policy/rebalance"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
)

type samples map[string][]storage.IO

func (s samples) VolumeIO(_ context.Context, _ string, volume storage.Volume) ([]storage.IO, error) {
	return s[volume.ID], nil
}

func TestControlPlaneWeighsTheNewestSampleUnlessItIsOld(t *testing.T) {
	now := time.Now()
	meter := load.ControlPlane{Weights: rebalance.Weights{IOPS: 2, Megabytes: 0.5}, Backend: samples{
		"busy": {{At: now.Add(-time.Minute), OPS: 1}, {At: now, OPS: 100, Bytes: 8e6}},
		"idle": {{At: now}},
		"old":  {{At: now.Add(-time.Hour), OPS: 100}},
	}}
	scores, err := meter.Scores(t.Context(), "cluster", []storage.Volume{{ID: "busy"}, {ID: "idle"}, {ID: "old"}, {ID: "new"}})
	require.NoError(t, err)
	assert.Equal(t, map[string]float64{"busy": 204, "idle": 0}, scores)
}

// failing answers so many calls for each volume with a bare 500.
type failing map[string]*atomic.Int32

func (f failing) VolumeIO(_ context.Context, _ string, volume storage.Volume) ([]storage.IO, error) {
	if f[volume.ID].Add(-1) >= 0 {
		return nil, &simplyblock.Error{Status: http.StatusInternalServerError}
	}
	return []storage.IO{{At: time.Now(), OPS: 1}}, nil
}

func TestOneVolumesFailureSparesTheOthers(t *testing.T) {
	backend := failing{"sound": {}, "raced": {}, "broken": {}}
	backend["raced"].Store(1)
	backend["broken"].Store(100)
	meter := load.ControlPlane{Weights: rebalance.Weights{IOPS: 1}, Backend: backend}
	scores, err := meter.Scores(t.Context(), "cluster", []storage.Volume{{ID: "sound"}, {ID: "raced"}, {ID: "broken"}})
	require.NoError(t, err)
	assert.Equal(t, map[string]float64{"sound": 1, "raced": 1}, scores)

	_, err = meter.Scores(t.Context(), "cluster", []storage.Volume{{ID: "broken"}})
	require.ErrorContains(t, err, "Prometheus")
}
