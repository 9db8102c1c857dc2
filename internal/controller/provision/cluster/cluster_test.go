package cluster

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func TestActivationBlockers(t *testing.T) {
	cluster := func(data, parity int, nodes ...string) storagetest.Builder {
		b := storagetest.Cluster(data, parity, nodes...)
		for i := range b.Nodes {
			b.Nodes[i].OnlineDevices = 1
		}
		return b
	}
	for name, tc := range map[string]struct {
		state          storagetest.Builder
		pendingWorkers []string
		says           string
	}{
		"enough nodes":         {cluster(1, 1, "a", "b", "c"), nil, ""},
		"even domains":         {cluster(1, 1, "a", "b", "c", "d").Domains("ab", "cd"), nil, ""},
		"a worker to come":     {cluster(1, 1, "a", "b", "c"), []string{"d"}, "still to be added: d"},
		"no nodes":             {cluster(1, 1), nil, "needs 3 nodes"},
		"too few nodes":        {cluster(2, 1, "a", "b", "c"), nil, "needs 4 nodes"},
		"removed ones":         {cluster(1, 1, "a", "b", "c").Is("c", storage.NodeRemoved), nil, "has 2 nodes"},
		"too few hosts":        {cluster(1, 2, "a1", "a2", "b1", "b2"), nil, "at least 3 workers"},
		"too few devices":      {cluster(1, 1, "a", "b", "c").With("a", func(n *storage.Node) { n.OnlineDevices = 0 }), nil, "2 devices"},
		"a node still forming": {cluster(1, 1, "a", "b", "c").Is("a", storage.NodeInCreation), nil, "a is in_creation"},
		"an unhealthy node":    {cluster(1, 1, "a", "b", "c").With("a", func(n *storage.Node) { n.Healthy = false }), nil, "health check"},
		"one domain":           {cluster(1, 1, "a", "b", "c").Domains("abc"), nil, "3 in domain 0"},
		"uneven domains":       {cluster(1, 1, "a", "b", "c1", "c2").Domains("ab", "c"), nil, "2 in domain 0, 1 in domain 1"},
	} {
		t.Run(name, func(t *testing.T) {
			blockers := strings.Join(activationBlockers(tc.pendingWorkers, tc.state.State), "; ")
			assert.Contains(t, blockers, tc.says)
			assert.Equal(t, tc.says == "", blockers == "", blockers)
		})
	}
}

func TestDesired(t *testing.T) {
	request := func(spec v1alpha1.StorageClusterSpec) (simplyblock.NewCluster, error) {
		return desired(&v1alpha1.StorageCluster{ObjectMeta: metav1.ObjectMeta{Name: "c"}, Spec: spec})
	}
	for text, bytes := range map[string]int64{"": 0, "16": 16e9, "1.5": 15e8, "16Gi": 16 << 30, "10 gb": 10e9} {
		got, err := request(v1alpha1.StorageClusterSpec{MaxHugePagesSize: text, Stripe: &v1alpha1.Stripe{ParityChunks: new(int32(0))}})
		require.NoError(t, err)
		assert.Equal(t, bytes, got.HugePages, text)
		assert.Equal(t, []int{1, 0}, []int{got.Data, got.Parity})
	}
	for field, spec := range map[string]v1alpha1.StorageClusterSpec{
		"spec.maxHugePagesSize":               {MaxHugePagesSize: "1,5G"},
		"spec.rpcBasePort":                    {RPCBasePort: new(int32(70000))},
		"spec.warningThreshold.capacity":      {WarningThreshold: &v1alpha1.CapacityThreshold{Capacity: new(int32(120))}},
		"spec.hashicorpVaultSettings.baseURL": {HashicorpVaultSettings: &v1alpha1.VaultSettings{BaseURL: "http://vault"}},
	} {
		_, err := request(spec)
		assert.ErrorContains(t, err, field)
	}
}

func TestWithEntry(t *testing.T) {
	const ours = `{"cluster_endpoint":"e","cluster_id":"id","cluster_secret":"s"}`
	entry := &csiEntry{Endpoint: "e", Secret: "s"}
	for name, tc := range map[string]struct {
		before string
		entry  *csiEntry
		after  string
	}{
		"the first entry":      {"", entry, `{"clusters":[` + ours + `]}`},
		"beside others":        {`{"clusters":[{"x":1},null],"v":2}`, entry, `{"clusters":[{"x":1},null,` + ours + `],"v":2}`},
		"unchanged bytes":      {`{ "clusters": [ ` + ours + ` ] }`, entry, `{ "clusters": [ ` + ours + ` ] }`},
		"repaired in place":    {`{"clusters":[{"cluster_id":"ID","x":1}]}`, entry, `{"clusters":[` + ours[:len(ours)-1] + `,"x":1}]}`},
		"the last one removed": {`{"clusters":[` + ours + `]}`, nil, `{"clusters":[]}`},
		"nothing to remove":    {"", nil, ""},
	} {
		t.Run(name, func(t *testing.T) {
			after, err := withEntry([]byte(tc.before), "id", tc.entry)
			require.NoError(t, err)
			assert.Equal(t, tc.after, string(after))
		})
	}
	for _, broken := range []string{"{", "[]", `{"clusters":{}}`} {
		_, err := withEntry([]byte(broken), "id", entry)
		assert.Error(t, err, broken)
	}
}

func TestWorkerRestartsAreCappedOnlyWithoutFailureDomains(t *testing.T) {
	cluster := &v1alpha1.StorageCluster{Spec: v1alpha1.StorageClusterSpec{MaxConcurrentWorkerRestarts: new(int32(3))}}
	for _, domains := range []bool{false, true} {
		notes := ineffective(cluster, simplyblock.NewCluster{}, storage.Cluster{MaxFaultTolerance: 1, FailureDomains: domains})
		assert.Equal(t, !domains, strings.Contains(strings.Join(notes, ";"), "is capped at 1"), notes)
	}
}
