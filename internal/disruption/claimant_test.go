package disruption_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
	"github.com/ballast-storage/ballast/internal/topology"
)

func healthy() storagetest.Builder { return storagetest.Cluster(1, 1, "a", "b", "c", "d") }

func TestOnlyFreshStateGrants(t *testing.T) {
	in := ledger.Input{Requests: []ledger.Request{{
		Holder: v1alpha1.Holder{UID: "op"}, Claim: v1alpha1.Claim{Intent: v1alpha1.IntentStop, Nodes: []string{"a"}},
	}}}
	for _, have := range []ledger.Need{ledger.NeedsCache, ledger.NeedsNodes, ledger.NeedsFresh} {
		cached, _, need := ledger.Refresh(v1alpha1.Budget{}, healthy().State, in, have)
		assert.Equal(t, ledger.NeedsFresh, need)
		assert.Empty(t, cached.Claims)
	}

	next, _ := ledger.Next(v1alpha1.Budget{}, storage.Fresh{State: healthy().State}, in)
	assert.True(t, next.Claims[0].Granted)

	_, _, need := ledger.Refresh(next, healthy().State, ledger.Input{}, ledger.NeedsCache)
	assert.Equal(t, ledger.NeedsNodes, need, "the end of a grant")
}

// The holder's own copy of the cluster always shows the grant and the turn.
func TestConfirmGoesByTheStoredLedger(t *testing.T) {
	scheme := runtime.NewScheme()
	require.NoError(t, v1alpha1.AddToScheme(scheme))
	claim := v1alpha1.Claim{Intent: v1alpha1.IntentStop, Nodes: []string{"a"}}
	holder := v1alpha1.Holder{UID: "op"}
	with := func(claims ...v1alpha1.ClaimStatus) *v1alpha1.StorageCluster {
		cluster := &v1alpha1.StorageCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "storage", Name: "cluster"}}
		cluster.Status.Budget.Claims = claims
		return cluster
	}
	for name, stored := range map[string]*v1alpha1.StorageCluster{
		"the claim is gone":     with(),
		"the grant was revoked": with(v1alpha1.ClaimStatus{Claim: claim, Holder: holder}),
		"the turn has passed":   with(v1alpha1.ClaimStatus{Claim: claim, Holder: holder, Granted: true}),
	} {
		claimant := disruption.Claimant{
			Live: fake.NewClientBuilder().WithScheme(scheme).WithObjects(stored).Build(), Holder: holder,
			Cluster:  with(v1alpha1.ClaimStatus{Claim: claim, Holder: holder, Granted: true, Turn: true}),
			Progress: &v1alpha1.Progress{Claim: &claim},
		}
		require.True(t, claimant.Answer().Turn)
		assert.ErrorContains(t, claimant.Confirm(t.Context(), storage.Fresh{State: healthy().State}), "waiting for the safety budget", name)
	}
}

func TestWorkerBlockers(t *testing.T) {
	worker := func(name string) topology.Worker {
		return topology.Worker{Name: name, Node: &corev1.Node{}, Nodes: []string{name}}
	}
	granted := func(claim v1alpha1.ClaimStatus) v1alpha1.Budget {
		claim.Granted = true
		return v1alpha1.Budget{Claims: []v1alpha1.ClaimStatus{claim}}
	}
	ownDrain, otherDrain := disruption.DrainClaim(worker("a")), disruption.DrainClaim(worker("c"))
	removal := v1alpha1.ClaimStatus{Claim: v1alpha1.Claim{Intent: v1alpha1.IntentRemove, Nodes: []string{"a"}}}
	for name, tc := range map[string]struct {
		state  storagetest.Builder
		budget v1alpha1.Budget
		says   string
	}{
		"a whole cluster can spare it":    {state: healthy()},
		"a peer is down":                  {state: healthy().Is("c", storage.NodeOffline), says: "2 hosts would be out"},
		"it is down already":              {state: healthy().Is("a", storage.NodeOffline).Is("c", storage.NodeOffline)},
		"another drain is granted":        {healthy(), granted(otherDrain), "2 hosts would be out"},
		"another drain only waits":        {state: healthy(), budget: v1alpha1.Budget{Claims: []v1alpha1.ClaimStatus{otherDrain}}},
		"its own grant has become unsafe": {healthy().Is("c", storage.NodeOffline), granted(ownDrain), "2 hosts would be out"},
		"a removal needs it":              {healthy(), granted(removal), "is removing a node of this worker"},
		"a migration would be waited out": {state: healthy(), budget: v1alpha1.Budget{Migrations: []v1alpha1.AdmittedMigration{{Name: "m"}}}},
	} {
		cluster := &v1alpha1.StorageCluster{Status: v1alpha1.StorageClusterStatus{Budget: tc.budget}}
		says := strings.Join(disruption.WorkerBlockers(worker("a"), cluster, tc.state.State, safety.Sync{}), "\n")
		assert.Equal(t, tc.says == "", says == "", "%s: %s", name, says)
		assert.Contains(t, says, tc.says, name)
	}
}
