package ledger_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/test/property"
)

func TestARehearsalAnswersAsTheLedgerThenDoes(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		w := newWorld(rapid.IntRange(0, 2).Draw(t, "parity"))
		nodes := rapid.Permutation([]string{"a", "b", "c", "d", "e"}).Draw(t, "nodes")
		statuses := rapid.SampledFrom([]storage.NodeStatus{"online", "online", "online", "online", "online", "offline", "suspended"})
		for _, node := range nodes {
			w.Holds(node, "on-"+node).
				Is(node, statuses.Draw(t, "status"))
		}
		intents := rapid.SampledFrom([]v1alpha1.Intent{v1alpha1.IntentStop, v1alpha1.IntentStop, v1alpha1.IntentRemove})
		for _, node := range nodes[1:rapid.IntRange(1, 3).Draw(t, "claims")] {
			w.claim(intents.Draw(t, "intent"), node)
		}
		w.next()
		w.claim(intents.Draw(t, "intent"), nodes[0])
		request := &w.Requests[len(w.Requests)-1]
		if rapid.Bool().Draw(t, "overridden") {
			request.Override = &v1alpha1.Override{Until: metav1.NewTime(w.Now.Add(time.Hour))}
		}

		before := w.budget.DeepCopy()
		_, rehearsed := ledger.DryRun(w.budget, v1alpha1.ClaimStatus{Claim: request.Claim, Holder: request.Holder}, w.State, w.Input)
		require.Equal(t, *before, w.budget)
		w.next()
		answer := ledger.Answer(w.budget, request.Holder.UID, request.Claim)
		require.Equal(t, answer.Granted, rehearsed.Granted)
		if !answer.Granted {
			require.Equal(t, answer.Blockers, rehearsed.Blockers)
		}
	})
}

func TestOnlyPlannedOutagesAreTimed(t *testing.T) {
	w := newWorld(2).claim(v1alpha1.IntentStop, "a")
	w.next()
	w.Requests = nil
	w.Is("a", storage.NodeOffline).Is("b", storage.NodeUnreachable)
	w.next()
	require.Len(t, w.budget.Outages, 1)
	assert.Nil(t, w.budget.Outages[0].Until)

	w.Is("a", storage.NodeOnline).With("a", func(n *storage.Node) { n.Uptime = time.Hour })
	for range 2 {
		w.ReadAt = w.ReadAt.Add(time.Minute)
		w.next()
	}
	outage := w.budget.Outages[0]
	require.NotNil(t, outage.Until)
	assert.Equal(t, "a", outage.Node)
	assert.Equal(t, 2*time.Minute, outage.Until.Sub(outage.Since.Time), "until it is in sync, not only online")
}
