package load_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/load"
	"github.com/ballast-storage/ballast/internal/storage"
)

type samples map[string][]storage.IO

func (s samples) VolumeIO(_ context.Context, _ string, volume storage.Volume) ([]storage.IO, error) {
	return s[volume.ID], nil
}

func TestControlPlaneWeighsTheNewestSampleUnlessItIsOld(t *testing.T) {
	now := time.Now()
	meter := load.ControlPlane{Weights: load.Weights{IOPS: 2, Megabytes: 0.5}, Backend: samples{
		"busy": {{At: now.Add(-time.Minute), OPS: 1}, {At: now, OPS: 100, Bytes: 8e6}},
		"idle": {{At: now}},
		"old":  {{At: now.Add(-time.Hour), OPS: 100}},
	}}
	scores, err := meter.Scores(t.Context(), "cluster", []storage.Volume{{ID: "busy"}, {ID: "idle"}, {ID: "old"}, {ID: "new"}})
	require.NoError(t, err)
	assert.Equal(t, map[string]float64{"busy": 204, "idle": 0}, scores)
}
