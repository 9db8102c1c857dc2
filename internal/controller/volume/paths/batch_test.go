package paths

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
	"github.com/ballast-storage/ballast/internal/volumes"
)

func TestAFreshReadingIsTakenForAllButBookkeeping(t *testing.T) {
	due := []volumes.Mount{mountOf("db", "data", "1")}
	unstarted, started := []*work{{due: due}}, []*work{{due: due, busy: sets.New("db")}}
	for name, tc := range map[string]struct {
		next  outlook
		fresh bool
	}{
		"nothing has changed":           {outlook{}, false},
		"a Job has passed":              {outlook{changed: true}, false},
		"another is still at work":      {outlook{changed: true, pending: started}, false},
		"a new mount needs one":         {outlook{changed: true, pending: unstarted}, true},
		"a host has come or gone":       {outlook{changed: true, rerouted: true}, true},
		"a pod uses an unlisted volume": {outlook{incomplete: true}, true},
	} {
		assert.Equal(t, tc.fresh, tc.next.needsFreshReading(), name)
	}
}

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
