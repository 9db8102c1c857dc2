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

func TestARebalanceWithoutAKnownCauseCountsAsAResyncOfEveryNode(t *testing.T) {
	sync := safety.Sync{MinUptime: time.Minute, Settle: time.Second}
	type read struct {
		after             time.Duration
		rebalancing, dead bool
	}
	const soon, late = 10 * time.Second, 5 * time.Minute
	began := new(metav1.NewMicroTime(storagetest.Now))
	for name, tc := range map[string]struct {
		budget  v1alpha1.Budget
		reads   []read
		unknown bool
	}{
		"nothing has happened": {reads: []read{{soon, true, false}}, unknown: true},
		"a death is no cause":  {reads: []read{{soon, false, true}, {soon, true, true}}, unknown: true},
		"nor is a node that was resumed": {
			budget: v1alpha1.Budget{Charges: []v1alpha1.Charge{{Node: "a", Resyncing: true, Resumed: true, Since: began}}},
			reads:  []read{{soon, true, false}}, unknown: true,
		},
		"a later resync does not explain it": {reads: []read{{soon, true, true}, {soon, true, false}}, unknown: true},
		"it has ended":                       {reads: []read{{soon, true, false}, {soon, false, false}}},
		"a node is back":                     {reads: []read{{soon, false, true}, {soon, true, false}, {late, true, false}}},
		"and has died again": {
			reads: []read{{soon, false, true}, {soon, true, false}, {soon, true, true}, {late, true, true}, {late, true, true}},
		},
		"before the backend showed its resync": {
			reads: []read{{soon, false, true}, {soon, false, false}, {0, false, true}, {soon, true, true}, {late, true, true}},
		},
		"it was asked for": {budget: v1alpha1.Budget{RebalanceCausedAt: began}, reads: []read{{soon, true, false}, {late, true, false}}},
		"an earlier one was": {
			budget: v1alpha1.Budget{RebalanceCausedAt: began},
			reads:  []read{{soon, true, false}, {soon, false, false}, {late, true, false}}, unknown: true,
		},
		"a migration has just ended": {
			budget: v1alpha1.Budget{Migrations: []v1alpha1.AdmittedMigration{{Name: "move", UID: "move"}}},
			reads:  []read{{late, false, false}, {soon, true, false}},
		},
	} {
		budget, now := tc.budget, storagetest.Now
		for _, r := range tc.reads {
			budget.ReadAt, now = new(metav1.NewMicroTime(now)), now.Add(r.after)
			b := storagetest.Cluster(1, 1, "a", "b", "c")
			b.ReadAt, b.Cluster.Rebalancing = now, r.rebalancing
			if r.dead {
				b = b.Is("a", storage.NodeUnreachable)
			}
			budget, _ = ledger.Next(budget, storage.Fresh{State: b.State}, ledger.Input{Rules: ledger.Rules{Sync: sync}, Now: now})
		}
		assert.Equal(t, tc.unknown, budget.UnknownResync, name)
	}
}

func TestTheRebalanceOfAJoinOrARestartHasAKnownCause(t *testing.T) {
	for name, tc := range map[string]struct {
		cause   func(*storage.State)
		unknown bool
	}{
		"an expansion":            {cause: func(s *storage.State) { s.Cluster.Status = storage.ClusterInExpansion }},
		"a node that will join":   {cause: func(s *storage.State) { s.Nodes[2].SecondaryID = "" }},
		"a node that is starting": {cause: func(s *storage.State) { s.Nodes[2].Status, s.Cluster.Rebalancing = storage.NodeInRestart, true }},
		"but not one just resumed": {
			cause: func(s *storage.State) {
				s.Nodes[2].Uptime, s.Nodes[2].OnlySuspended, s.Cluster.Rebalancing = 0, true, true
			},
			unknown: true,
		},
	} {
		budget := v1alpha1.Budget{ReadAt: new(metav1.NewMicroTime(storagetest.Now.Add(-time.Minute)))}
		before, after := storagetest.Cluster(1, 1, "a", "b", "c").State, storagetest.Cluster(1, 1, "a", "b", "c").State
		tc.cause(before)
		after.ReadAt, after.Cluster.Rebalancing = after.ReadAt.Add(time.Hour), true
		for _, state := range []*storage.State{before, after} {
			budget, _ = ledger.Next(budget, storage.Fresh{State: state}, ledger.Input{Now: state.ReadAt})
			budget.ReadAt = new(metav1.NewMicroTime(state.ReadAt))
		}
		assert.Equal(t, tc.unknown, budget.UnknownResync, name)
	}
}
