package routes

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func TestChecksWaitOnlyForMovesAndNotForLong(t *testing.T) {
	cluster, start := types.NamespacedName{Name: "c"}, storagetest.Now
	moving := &storage.State{Volumes: []storage.Volume{{}, {Migrating: true}}}
	newMount := outlook{changed: true}

	b := batches{}
	assert.Equal(t, batchWindow, b.delay(cluster, newMount, moving, start))
	assert.Equal(t, time.Second, b.delay(cluster, newMount, moving, start.Add(batchWindow-time.Second)))
	assert.Zero(t, b.delay(cluster, newMount, moving, start.Add(batchWindow)), "moves that never end")
	assert.Zero(t, b.delay(cluster, newMount, moving, start.Add(2*batchWindow)), "a pass that failed to save")

	for name, tc := range map[string]struct {
		next  outlook
		state *storage.State
	}{
		"the moves have ended":     {newMount, &storage.State{Volumes: []storage.Volume{{}}}},
		"nothing is new":           {outlook{}, moving},
		"a host has come or gone":  {outlook{changed: true, rerouted: true}, moving},
		"Jobs are already at work": {outlook{changed: true, jobs: []batchv1.Job{{}}}, moving},
	} {
		b := batches{cluster: start}
		assert.Zero(t, b.delay(cluster, tc.next, tc.state, start), name)
		assert.Empty(t, b, name)
	}
}
