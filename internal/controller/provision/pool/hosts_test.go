package pool

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

func TestNoHostIsShutOutWhileItMayUseThePool(t *testing.T) {
	type hosts = []string
	for name, tc := range map[string]struct {
		have, want, allow, disallow      hosts
		podOn, blocked                   string
		noVolume, noPV, suspended, notes bool
	}{
		"an idle worker leaves": {have: hosts{"x", "y"}, want: hosts{"x"}, podOn: "x", disallow: hosts{"y"}},
		"a busy worker stays": {have: hosts{"x"}, want: hosts{"y"}, podOn: "x", allow: hosts{"y"},
			blocked: "ns/db"},
		"even if the backend lists none": {have: hosts{"x", "y"}, want: hosts{"y"}, podOn: "x",
			noVolume: true, blocked: "ns/db"},
		"an emptied list keeps them all":   {have: hosts{"x", "y"}, notes: true},
		"unless the pool is empty":         {have: hosts{"x"}, noVolume: true, noPV: true, disallow: hosts{"x"}},
		"an open pool in use stays open":   {want: hosts{"x"}, podOn: "x", blocked: "stays open"},
		"an idle open pool is restricted":  {want: hosts{"x"}, allow: hosts{"x"}},
		"a deleted worker's host leaves":   {have: hosts{"x", "gone"}, want: hosts{"x"}, disallow: hosts{"gone"}},
		"an outside host may have volumes": {have: hosts{"x", "vm"}, want: hosts{"x"}, noPV: true, blocked: "no PV"},
		"a suspended standby holds it up": {have: hosts{"x"}, want: hosts{"x", "y"}, suspended: true,
			blocked: "suspended"},
	} {
		t.Run(name, func(t *testing.T) {
			state, want := poolWith(storage.PoolLimits{}), wishFor(storage.PoolLimits{})
			state.Pools[0].DHCHAP, state.Pools[0].AllowedHosts = true, tc.have
			want.DHCHAP, want.hosts = true, sets.New(tc.want...)
			use := usage{workers: map[string]string{"x": "x", "y": "y"}}
			if !tc.noVolume {
				state.Volumes = []storage.Volume{{ID: "v", PoolID: "id", NodeID: "a", HA: true}}
			}
			if !tc.noPV {
				use.createdAt = map[string]time.Time{"v": {}}
			}
			if tc.podOn != "" {
				use.pods = []volumes.Consumer{{Pod: client.ObjectKey{Namespace: "ns", Name: "db"}, Worker: tc.podOn}}
			}
			if tc.suspended {
				state.Nodes[1].Status = storage.NodeSuspended
			}
			next := makePlan(want, state, use)
			assert.ElementsMatch(t, tc.allow, next.allow)
			assert.ElementsMatch(t, tc.disallow, next.disallow)
			assert.Equal(t, tc.notes, len(next.notes) > 0)
			if tc.blocked == "" {
				require.NoError(t, next.blocked)
			} else {
				require.ErrorContains(t, next.blocked, tc.blocked)
			}
		})
	}
}

func TestAVolumeThatMissedAHostIsNamed(t *testing.T) {
	state, want := poolWith(storage.PoolLimits{},
		storage.Volume{Name: "short", NQN: "1", PoolID: "id", Ready: true, AllowedHosts: []string{"x"}},
		storage.Volume{Name: "founder", NQN: "2", PoolID: "id", Ready: true, AllowedHosts: []string{"x", "y"}},
		storage.Volume{Name: "joiner", NQN: "2", PoolID: "id", Ready: true},
	), wishFor(storage.PoolLimits{})
	state.Pools[0].DHCHAP, state.Pools[0].AllowedHosts = true, []string{"x", "y"}
	want.DHCHAP, want.hosts = true, sets.New("x", "y")
	notes := makePlan(want, state, usage{}).notes
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0], "workers to short;")
}
