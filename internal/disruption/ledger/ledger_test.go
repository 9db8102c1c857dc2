package ledger_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/disruption/queue"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

// world feeds each ledger into the next.
type world struct {
	storagetest.Builder
	ledger.Input

	budget v1alpha1.Budget
}

func newWorld(parity int) *world {
	state := storagetest.Cluster(1, parity, "a", "b", "c", "d", "e")
	return &world{Builder: state, Input: ledger.Input{
		Now: storagetest.Now,
		Rules: ledger.Rules{
			Limits:     queue.Limits{Cluster: 4, Node: 4},
			Sync:       safety.Sync{MinUptime: time.Minute, Settle: time.Second},
			MaxWorkers: 1,
		},
	}}
}

// claim files a claim whose holder bears the node's name.
func (w *world) claim(intent v1alpha1.Intent, node string) *world {
	w.Requests = append(w.Requests, ledger.Request{
		Holder: v1alpha1.Holder{Kind: "Op", Name: node, UID: types.UID(node)},
		Claim: v1alpha1.Claim{
			Intent: intent,
			Nodes:  []string{node},
			Since:  metav1.NewMicroTime(storagetest.Now.Add(time.Duration(len(w.Requests)))),
		},
	})
	return w
}

func (w *world) migrate(name, source string) *world {
	w.Migrations = append(w.Migrations,
		ledger.Migration{Name: name, Migration: queue.Migration{ID: name, PV: name, Subsystem: name, Source: source, Target: "e", Ready: true}})
	return w
}

type outcome struct{ granted, turn, admitted string }

func (w *world) next() (o outcome) {
	w.budget, _ = ledger.Next(w.budget, storage.Fresh{State: w.State}, w.Input)
	for _, claim := range w.budget.Claims {
		if claim.Granted {
			o.granted += claim.Holder.Name
		}
		if claim.Turn {
			o.turn += claim.Holder.Name
		}
	}
	for _, migration := range w.budget.Migrations {
		o.admitted += migration.Name
	}
	return o
}

func TestTheOldestClaimIsServedFirst(t *testing.T) {
	w := newWorld(1).claim(v1alpha1.IntentStop, "c").claim(v1alpha1.IntentStop, "a")
	assert.Equal(t, outcome{granted: "c", turn: "c"}, w.next())
	assert.Contains(t, w.budget.Claims[1].Blockers[0], "c is being taken down")

	w.Requests = w.Requests[1:]
	w.Is("c", storage.NodeOffline)
	assert.Equal(t, outcome{}, w.next(), "observation takes over in the write that ends the grant")
	seen := new(metav1.NewMicroTime(w.budget.Charges[0].Since.Time))
	assert.Equal(t, []v1alpha1.Charge{{Node: "c", Since: seen, DownSince: seen}}, w.budget.Charges)
}

func TestGrantsOverlapButCallsDoNot(t *testing.T) {
	w := newWorld(2).claim(v1alpha1.IntentStop, "a").claim(v1alpha1.IntentStop, "c").claim(v1alpha1.IntentStop, "d")
	assert.Equal(t, outcome{granted: "ac", turn: "a"}, w.next())

	w.Requests[0].LastCall, w.Requests[0].InFlight = storagetest.Now, true
	assert.Equal(t, "a", w.next().turn)
	w.Requests[0].InFlight = false
	w.Is("a", storage.NodeInShutdown)
	assert.Empty(t, w.next().turn)
	w.Is("a", storage.NodeOffline)
	assert.Equal(t, "c", w.next().turn)
}

func TestAStartThatKeepsFailingStarvesNobody(t *testing.T) {
	w := newWorld(2).claim(v1alpha1.IntentStop, "c").claim(v1alpha1.IntentStart, "a")
	w.Is("a", storage.NodeOffline)
	assert.Equal(t, "a", w.next().turn, "starts go first")
	w.Requests[1].LastCall = storagetest.Now
	assert.Equal(t, "c", w.next().turn)
}

func TestAStartThatIsUnderWayDoesNotCountAsWaiting(t *testing.T) {
	w := newWorld(2).claim(v1alpha1.IntentStart, "a").claim(v1alpha1.IntentStart, "c").claim(v1alpha1.IntentStop, "d")
	w.Is("c", storage.NodeOffline)
	for _, status := range []storage.NodeStatus{storage.NodeOffline, storage.NodeInRestart} {
		w.Is("a", status)
		w.next()
		var holds []bool
		for _, claim := range w.budget.Claims {
			holds = append(holds, ledger.Holds(claim))
		}
		assert.Equal(t, []bool{true, false, false}, holds, "while a is %s", status)
	}
	w.Is("a", storage.NodeUnreachable)
	w.next()
	assert.True(t, ledger.Holds(w.budget.Claims[0]), "it waits for its worker, not for the budget")
}

func TestAGrantStopsAdmissionAndWaitsForActiveMigrations(t *testing.T) {
	w := newWorld(1).migrate("1", "b")
	assert.Equal(t, outcome{admitted: "1"}, w.next())

	w.Cluster.Rebalancing = true
	assert.Equal(t, outcome{granted: "a", admitted: "1"}, w.claim(v1alpha1.IntentStop, "a").migrate("2", "b").next())
	assert.Contains(t, w.budget.MigrationsPaused, "Op/a")

	w.Migrations, w.Cluster.Rebalancing = w.Migrations[1:], false
	assert.Equal(t, outcome{granted: "a", turn: "a"}, w.next())
}

func TestThoseWhoWaitPauseNothing(t *testing.T) {
	w := newWorld(1).claim(v1alpha1.IntentStop, "a").migrate("1", "b")
	w.Is("c", storage.NodeSuspended)
	assert.Equal(t, outcome{admitted: "1"}, w.next())
}

func TestARemovalRunsAloneButForItsOwnMigrations(t *testing.T) {
	w := newWorld(2).claim(v1alpha1.IntentRemove, "a").claim(v1alpha1.IntentStop, "c").migrate("1", "b").migrate("2", "a")
	assert.Equal(t, outcome{granted: "a", admitted: "2"}, w.next())
	assert.Equal(t, 1, w.budget.QueuedMigrations)
}

func TestAFailedReadMeansNo(t *testing.T) {
	w := newWorld(2).claim(v1alpha1.IntentStop, "a")
	w.next()
	w.State, w.ReadError = nil, errors.New("timeout")
	assert.Equal(t, outcome{granted: "a"}, w.claim(v1alpha1.IntentStop, "c").migrate("1", "b").next())
}

func TestRecheckSeesWhatHappenedSinceTheGrant(t *testing.T) {
	w := newWorld(1).claim(v1alpha1.IntentStop, "a")
	w.next()
	assert.Empty(t, ledger.Recheck(w.budget, w.budget.Claims[0], w.State, w.Sync))
	w.With("c", func(n *storage.Node) { n.Uptime = time.Second })
	assert.NotEmpty(t, ledger.Recheck(w.budget, w.budget.Claims[0], w.State, w.Sync))
}

func (w *world) drain(node string) *world {
	w.claim(v1alpha1.IntentStop, node)
	w.Requests[len(w.Requests)-1].Worker = node
	return w
}

func TestMaxWorkersBoundsOnlyDrains(t *testing.T) {
	w := newWorld(2).drain("a").drain("b").claim(v1alpha1.IntentStop, "c")
	assert.Equal(t, "ac", w.next().granted)
	assert.Contains(t, w.budget.Claims[1].Blockers[0], "maxConcurrentWorkerRestarts is 1")

	w = newWorld(2).drain("b")
	w.Is("a", storage.NodeOffline)
	w.Drained = map[string][]string{"a": {"a"}}
	assert.Empty(t, w.next().granted)
	w.Drained = nil
	assert.Equal(t, "b", w.next().granted, "a dead worker takes parity, but no slot")
}

func TestAnOverrideIsNarrowRecordedAndExpires(t *testing.T) {
	w := newWorld(1).claim(v1alpha1.IntentStop, "a").claim(v1alpha1.IntentStop, "b")
	w.Is("d", storage.NodeOffline)
	w.Requests[1].Override = &v1alpha1.Override{Until: metav1.NewTime(w.Now.Add(time.Minute)), Reason: "fire"}
	for range 2 {
		assert.Equal(t, outcome{granted: "b", turn: "b"}, w.next())
	}
	require.Len(t, w.budget.Overrides, 1)
	assert.Contains(t, w.budget.Overrides[0].Waived[0], "d is offline")

	w.Now = w.Now.Add(time.Minute)
	assert.Equal(t, outcome{}, w.next())
	assert.Len(t, w.budget.Overrides, 1)
}

func TestStoppingTheClusterWaitsForEverybodyElse(t *testing.T) {
	w := newWorld(1).claim(v1alpha1.IntentStop, "a").claim(v1alpha1.IntentStopCluster, "b")
	w.Requests[1].Nodes = []string{"a", "b", "c", "d", "e"}
	assert.Equal(t, "a", w.next().granted)
	w.Requests = w.Requests[1:]
	assert.Equal(t, outcome{granted: "b", turn: "b"}, w.migrate("1", "c").next())
}

func TestAGrantThatCannotBeUsedMakesWay(t *testing.T) {
	w := newWorld(1).migrate("1", "b")
	w.next()
	assert.Equal(t, "a", w.claim(v1alpha1.IntentStop, "a").next().granted)
	w.Is("c", storage.NodeDown)
	assert.Equal(t, "c", w.claim(v1alpha1.IntentStop, "c").next().granted)
}

func TestQueuedMigrationsDoNotOverfillTheirTarget(t *testing.T) {
	w := newWorld(1).migrate("1", "a").migrate("2", "b").migrate("3", "c")
	w.HoldsMany("e", 8)
	assert.Equal(t, "12", w.next().admitted)
}

func TestAPathDoesNotCountAfterAnOutageThatNobodySaw(t *testing.T) {
	for confirmed, granted := range map[time.Duration]string{time.Minute: "a", 2 * time.Hour: ""} {
		w := newWorld(1).claim(v1alpha1.IntentStop, "a")
		w.Holds("a", "db")
		w.budget.Routes = []v1alpha1.Route{{Node: "a", Hosts: []string{"a", "b"}, ConfirmedAt: metav1.NewMicroTime(w.Now.Add(-confirmed))}}
		assert.Equal(t, granted, w.next().granted, "the nodes have been up for an hour")
	}
}

func TestANewBudgetOverlapsNoResyncThatItDidNotSeeBegin(t *testing.T) {
	w := newWorld(2).claim(v1alpha1.IntentStop, "c")
	w.Is("a", storage.NodeOffline).Cluster.Rebalancing = true
	assert.Empty(t, w.next().granted, "any other node may be behind, which would make three")
	w.budget.ReadAt = new(metav1.NewMicroTime(storagetest.Now))
	assert.Empty(t, w.next().granted)
	assert.Equal(t, []string{"b", "c", "d", "e"}, ledger.Stale(ledger.Charges(w.budget, w.State, w.Sync), nil, w.Sync),
		"no disks may be written off either")

	requests := w.Requests
	w.Requests, w.Cluster.Rebalancing = nil, false
	w.next()
	w.Requests, w.Cluster.Rebalancing = requests, true
	ledger.ExpectRebalance(&w.budget, w.Now)
	assert.Equal(t, "c", w.next().granted, "a later one has a known cause")
}
