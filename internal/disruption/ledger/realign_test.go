package ledger_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/disruption/queue"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func TestMovedCountsWhatTheLedgerDrops(t *testing.T) {
	last := v1alpha1.Budget{Migrations: []v1alpha1.AdmittedMigration{{UID: "m", Volume: "v", Source: "a", Target: "b"}}}
	on := func(node string) *storage.State {
		return storagetest.Cluster(1, 1, "a", "b").Holds(node, "v").State
	}
	for name, tc := range map[string]struct {
		next     v1alpha1.Budget
		in       ledger.Input
		state    *storage.State
		finished map[types.UID]bool
		want     int64
	}{
		"still admitted":                {next: last, state: on("b")},
		"completed":                     {finished: map[types.UID]bool{"m": true}, want: 1},
		"failed":                        {finished: map[types.UID]bool{"m": false}},
		"back to waiting":               {in: ledger.Input{Migrations: []ledger.Migration{{Migration: queue.Migration{ID: "m"}}}}},
		"deleted after the move":        {state: on("b"), want: 1},
		"deleted before the move":       {state: on("a")},
		"deleted, and no cluster state": {want: 1},
	} {
		tc.in.Finished = tc.finished
		assert.Equal(t, tc.want, ledger.Moved(last, tc.next, tc.state, tc.in), name)
	}
}

func TestRealignmentAndMaintenanceExcludeEachOther(t *testing.T) {
	fresh := storage.Fresh{State: storagetest.Cluster(1, 1, "a", "b", "c", "d").State}
	in := ledger.Input{
		Requests: []ledger.Request{
			{Claim: v1alpha1.Claim{Intent: v1alpha1.IntentRemove, Nodes: []string{"a"}}, Holder: v1alpha1.Holder{UID: "op"}},
		},
	}
	in.Limits = ledger.Limits(nil)
	in.Migrations = []ledger.Migration{{Migration: queue.Migration{ID: "m", Subsystem: "v", Source: "a", Target: "b", Ready: true}}}

	held, _ := ledger.Next(v1alpha1.Budget{Realigning: true}, fresh, in)
	assert.False(t, held.Claims[0].Granted)
	assert.Empty(t, held.Migrations)
	assert.Empty(t, ledger.MayRealign(held, fresh.State), "those who merely wait hold nothing up")

	busy, _ := ledger.Next(v1alpha1.Budget{}, fresh, in)
	assert.Len(t, ledger.MayRealign(busy, fresh.State), 2, "the removal, and its migration")
}
