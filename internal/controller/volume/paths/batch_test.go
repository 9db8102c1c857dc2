package paths

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/internal/storage/storagetest"
	"github.com/ballast-storage/ballast/internal/volumes"
)

func TestAFreshStateIsReadForAllButBookkeeping(t *testing.T) {
	due := []volumes.Mount{mountOf("db", "data", "1")}
	unstarted, started := []*routeWork{{due: due}}, []*routeWork{{due: due, busy: sets.New("db")}}
	for name, tc := range map[string]struct {
		next  routePlan
		fresh bool
	}{
		"nothing has changed":           {routePlan{}, false},
		"a Job has passed":              {routePlan{changed: true}, false},
		"another is still at work":      {routePlan{changed: true, pending: started}, false},
		"a new mount needs one":         {routePlan{changed: true, pending: unstarted}, true},
		"a host has come or gone":       {routePlan{changed: true, rerouted: true}, true},
		"a pod uses an unlisted volume": {routePlan{incomplete: true}, true},
	} {
		assert.Equal(t, tc.fresh, tc.next.needsFreshState(), name)
	}
}

func TestChecksWaitOnlyForMigrationsAndNotForLong(t *testing.T) {
	cluster, start := types.NamespacedName{Name: "c"}, storagetest.Now
	const migrating = true
	newMount := routePlan{changed: true}

	b := batches{}
	assert.Equal(t, batchWindow, b.delay(cluster, newMount, migrating, start))
	assert.Equal(t, time.Second, b.delay(cluster, newMount, migrating, start.Add(batchWindow-time.Second)))
	assert.Zero(t, b.delay(cluster, newMount, migrating, start.Add(batchWindow)), "migrations that never end")
	assert.Zero(t, b.delay(cluster, newMount, migrating, start.Add(2*batchWindow)), "a reconcile that failed to save")

	for name, tc := range map[string]struct {
		next      routePlan
		migrating bool
	}{
		"the migrations have ended": {newMount, !migrating},
		"nothing is new":            {routePlan{}, migrating},
		"a host has come or gone":   {routePlan{changed: true, rerouted: true}, migrating},
		"Jobs are already at work":  {routePlan{changed: true, jobs: []batchv1.Job{{}}}, migrating},
	} {
		b := batches{cluster: start}
		assert.Zero(t, b.delay(cluster, tc.next, tc.migrating, start), name)
		assert.Empty(t, b, name)
	}
}
