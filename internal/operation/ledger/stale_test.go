package ledger_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation/ledger"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func TestOnlyANodeThatWasOutBeforeTheDisksIsStale(t *testing.T) {
	sync := safety.Sync{MinUptime: time.Minute, Settle: time.Second}
	// Each history lists the nodes that are down in readings an hour apart, while no resync ends.
	for name, tc := range map[string]struct{ history, stale []string }{
		"b fails after a":                {[]string{"a", "ab", "a"}, nil},
		"b fails before a":               {[]string{"b", "ab", "a"}, []string{"b"}},
		"both fail at once":              {[]string{"ab", "a"}, []string{"b"}},
		"b fails before a, and again":    {[]string{"b", "a", "ab", "a"}, []string{"b"}},
		"a takes writes while b is away": {[]string{"a", "b", "a"}, []string{"b"}},
	} {
		t.Run(name, func(t *testing.T) {
			var budget v1alpha1.Budget
			for hour, down := range tc.history {
				b := storagetest.Cluster(1, 1, "a", "b", "c")
				b.ReadAt, b.Cluster.Rebalancing = b.ReadAt.Add(time.Duration(hour)*time.Hour), true
				for _, node := range down {
					b.Is(string(node), storage.NodeOffline)
				}
				budget.Charges = ledger.Charges(budget, b.State, sync)
			}
			assert.Equal(t, tc.stale, ledger.Stale(budget.Charges, ledger.DownSince(budget.Charges, "a"), sync))
		})
	}
}
