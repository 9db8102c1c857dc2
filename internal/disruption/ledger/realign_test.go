package ledger_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/disruption/queue"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func TestMovedCountsWhatTheLedgerDrops(t *testing.T) {
	last := v1alpha1.Budget{Migrations: []v1alpha1.AdmittedMigration{{UID: "m", Volume: "v", Source: "a", Target: "b"}}}
	on := func(node string) ledger.Input {
		return ledger.Input{State: storagetest.Cluster(1, 1, "a", "b").Holds(node, "v").State}
	}
	for name, tc := range map[string]struct {
		next     v1alpha1.Budget
		in       ledger.Input
		finished map[types.UID]bool
		want     int64
	}{
		"still admitted":          {next: last, in: on("b")},
		"completed":               {finished: map[types.UID]bool{"m": true}, want: 1},
		"failed":                  {finished: map[types.UID]bool{"m": false}},
		"back to waiting":         {in: ledger.Input{Migrations: []ledger.Migration{{Move: queue.Move{ID: "m"}}}}},
		"deleted after the move":  {in: on("b"), want: 1},
		"deleted before the move": {in: on("a")},
		"deleted, and no reading": {want: 1},
	} {
		assert.Equal(t, tc.want, ledger.Moved(last, tc.next, tc.in, tc.finished), name)
	}
}

func TestRealignmentAndMaintenanceExcludeEachOther(t *testing.T) {
	in := ledger.Input{
		State: storagetest.Cluster(1, 1, "a", "b", "c", "d").State,
		Requests: []ledger.Request{
			{Claim: v1alpha1.Claim{Intent: v1alpha1.IntentRemove, Nodes: []string{"a"}}, Holder: v1alpha1.Holder{UID: "op"}},
		},
	}
	in.Limits = ledger.Limits(nil)
	in.Migrations = []ledger.Migration{{Move: queue.Move{ID: "m", Subsystem: "v", Source: "a", Target: "b", Ready: true}}}

	held, _ := ledger.Next(v1alpha1.Budget{Realigning: true}, in)
	assert.False(t, held.Claims[0].Granted)
	assert.Empty(t, held.Migrations)
	assert.Empty(t, ledger.MayRealign(held, in.State), "those who merely wait hold nothing up")

	busy, _ := ledger.Next(v1alpha1.Budget{}, in)
	assert.Len(t, ledger.MayRealign(busy, in.State), 2, "the removal, and its migration")
}
