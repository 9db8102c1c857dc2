package ledger_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func TestOnlyANodeThatWasOutBeforeTheDisksIsStale(t *testing.T) {
	sync := safety.Sync{MinUptime: time.Minute, Settle: time.Second}
	// Each history lists the nodes that are down in reads an hour apart, while no resync ends.
	for name, tc := range map[string]struct {
		history, stale []string
		// shutdown is the number of reads for which a cluster shutdown holds a grant.
		shutdown int
	}{
		"both stop in a cluster shutdown": {[]string{"b", "ab", "a"}, nil, 2},
		"a runs again after one":          {[]string{"b", "ab", "b", "ab", "a"}, []string{"b"}, 2},
		"b fails after a":                 {[]string{"a", "ab", "a"}, nil, 0},
		"b fails before a":                {[]string{"b", "ab", "a"}, []string{"b"}, 0},
		"both fail at once":               {[]string{"ab", "a"}, []string{"b"}, 0},
		"b fails before a, and again":     {[]string{"b", "a", "ab", "a"}, []string{"b"}, 0},
		"a takes writes while b is away":  {[]string{"a", "b", "a"}, []string{"b"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			budget := v1alpha1.Budget{ReadAt: &metav1.MicroTime{}} // It is older than the rebalance.
			for hour, down := range tc.history {
				b := storagetest.Cluster(1, 1, "a", "b", "c")
				b.ReadAt, b.Cluster.Rebalancing = b.ReadAt.Add(time.Duration(hour)*time.Hour), true
				for _, node := range down {
					b.Is(string(node), storage.NodeOffline)
				}
				budget.Claims = []v1alpha1.ClaimStatus{{Granted: hour < tc.shutdown, Claim: v1alpha1.Claim{Intent: v1alpha1.IntentStopCluster}}}
				budget.Charges = ledger.Charges(budget, b.State, sync)
			}
			assert.Equal(t, tc.stale, ledger.Stale(budget.Charges, ledger.DownSince(budget.Charges, "a"), sync))
		})
	}
}

func TestAResumedNodeIsStaleOnlyOnceItHasBeenOut(t *testing.T) {
	sync := safety.Sync{MinUptime: time.Minute, Settle: time.Second}
	// b is seen to have been resumed, and then read again after each minute, while the backend rebalances.
	type read struct {
		status storage.NodeStatus
		uptime time.Duration
	}
	for name, tc := range map[string]struct {
		later []read
		stale []string
		// unknown means that the rebalance is older than the ledger.
		unknown bool
	}{
		"it has just been resumed": {},
		"it has stayed up":         {later: []read{{storage.NodeOnline, time.Minute}}},
		"it has restarted unseen":  {[]read{{storage.NodeOnline, time.Second}}, []string{"b"}, false},
		"it may be the one":        {nil, []string{"b", "a", "c"}, true},
		"it has been down":         {[]read{{storage.NodeOffline, 0}, {storage.NodeOnline, time.Second}}, []string{"b"}, false},
	} {
		budget := v1alpha1.Budget{ReadAt: &metav1.MicroTime{}, UnknownResync: tc.unknown, KnownRebalance: !tc.unknown}
		for minute, r := range append([]read{{storage.NodeOnline, 0}}, tc.later...) {
			b := storagetest.Cluster(1, 1, "a", "b", "c")
			b.ReadAt, b.Cluster.Rebalancing = b.ReadAt.Add(time.Duration(minute)*time.Minute), true
			b.Nodes[1].Status, b.Nodes[1].Uptime, b.Nodes[1].OnlySuspended = r.status, r.uptime, minute == 0
			budget.ReadAt.Time = b.ReadAt.Add(-time.Minute)
			budget.Charges = ledger.Charges(budget, b.State, sync)
		}
		assert.Equal(t, tc.stale, ledger.Stale(budget.Charges, nil, sync), name)
	}
}
