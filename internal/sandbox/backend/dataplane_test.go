package backend

import (
	"net/http"
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestIOWithNodesDown(t *testing.T) {
	for name, tc := range map[string]struct {
		layout    layout
		down      []int
		want      error
		hostsDown int
		status    clusterStatus
	}{
		"the secondary stands in":             {layout{}, []int{0}, nil, 1, clusterDegraded},
		"primary and secondary leave no path": {layout{}, []int{0, 1}, ErrNoPath, 2, clusterSuspended},
		"any two hosts are beyond one parity": {layout{}, []int{2, 3}, ErrBeyondParity, 2, clusterSuspended},
		"two nodes of a host count once":      {layout{slots: 2}, []int{0, 1}, nil, 1, clusterDegraded},
		"two parities hide one loss":          {layout{hosts: 5, twoParities: true}, []int{0}, nil, 1, clusterActive},
		"the tertiary stands in":              {layout{hosts: 5, twoParities: true}, []int{0, 1}, nil, 2, clusterDegraded},
		"three hosts are beyond two parities": {
			layout{hosts: 5, twoParities: true}, []int{2, 3, 4}, ErrBeyondParity, 3, clusterSuspended,
		},
		"a whole domain may go":                  {layout{hosts: 6, domains: 3}, []int{0, 3}, nil, 2, clusterDegraded},
		"one parity does not cover two domains":  {layout{hosts: 6, domains: 3}, []int{1, 2}, ErrBeyondParity, 2, clusterSuspended},
		"two parities cover a domain and a host": {layout{hosts: 6, domains: 3, twoParities: true}, []int{1, 4, 2}, nil, 3, clusterDegraded},
		"two parities do not cover two whole domains": {
			layout{hosts: 6, domains: 3, twoParities: true}, []int{1, 4, 2, 5}, ErrBeyondParity, 4, clusterSuspended,
		},
		"too few domains fool the monitor": {
			layout{hosts: 6, domains: 2, twoParities: true}, []int{1, 3, 5}, ErrBeyondParity, 3, clusterDegraded,
		},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, tc.layout, func(r *rig) {
				m := r.mountOn(0)
				r.stopNodes(tc.down...)
				r.settle()
				require.ErrorIs(r.t, m.write(), tc.want)
				assert.Equal(r.t, tc.want != nil, r.Stats().IOErrors == 1)
				assert.Equal(r.t, tc.hostsDown, r.Stats().MaxHostsDown)
				assert.Equal(r.t, tc.status, r.clusterView().Status)
			})
		})
	}
}

func TestRestartedHostIsDownUntilResynced(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		m := r.mountOn(0)
		r.stopNodes(2)
		r.startNode(2)
		r.settle()
		r.stopNodes(3)
		require.NoError(r.t, m.write())
		require.Equal(r.t, 1, r.Stats().MaxHostsDown)

		r.startNode(3)
		r.stopNodes(2)
		r.settle()
		require.ErrorIs(r.t, m.write(), ErrBeyondParity, "the resync waits for the other node")
		assert.Equal(r.t, 2, r.Stats().MaxHostsDown)

		r.startNode(2)
		r.settle()
		assert.NoError(r.t, m.write())
	})
}

func TestRemovedHostIsDownUntilRebuilt(t *testing.T) {
	for rebuilt, want := range map[bool]error{true: nil, false: ErrBeyondParity} {
		withRig(t, layout{}, func(r *rig) {
			m := r.mountOn(0)
			r.must(http.MethodDelete, r.node(3), "")
			r.pass(r.Timing().Remove)
			require.Equal(r.t, nodeRemoved, r.nodeView(3).Status)
			assert.Equal(r.t, r.nodeIDs[0], *r.nodeView(2).SecondaryID)
			if rebuilt {
				r.settle()
			}
			r.stopNodes(2)
			assert.ErrorIs(r.t, m.write(), want)
		})
	}
}

func TestLostDeviceCountsAsItsHost(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		m := r.mountOn(0)
		require.NoError(r.t, r.SetDeviceStatus(read[[]deviceView](r, r.node(2)+"devices/")[0].ID, "unavailable"))
		require.NoError(r.t, m.write())
		r.stopNodes(3)
		assert.ErrorIs(r.t, m.write(), ErrBeyondParity)
	})
}

func TestSuspendedSecondaryIsNotPromoted(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		m := r.mountOn(0)
		r.post(r.node(0)+"suspend", "")
		r.post(r.node(1)+"suspend", "")
		require.NoError(r.t, m.write())
		r.stopNodes(0)
		assert.ErrorIs(r.t, m.write(), ErrNoPath)
	})
}

func TestCutoverNeedsTheNewPaths(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		m := r.mountOn(0)
		require.NoError(r.t, m.write())
		changed := r.Changed()
		migration, newPaths := r.prepare(m, 1)
		<-changed
		r.HoldMigrations(true)
		require.Equal(r.t, migrationRunning, r.finish(migration).Status)
		for i := range newPaths {
			assert.Equal(r.t, PathAccessible, r.PathState(m.nqn, m.paths[i]))
			assert.Equal(r.t, PathInaccessible, r.PathState(m.nqn, newPaths[i]))
		}

		r.HoldMigrations(false)
		r.settle()
		assert.Equal(r.t, PathDead, r.PathState(m.nqn, m.paths[1]), "the old secondary's path goes, though its node is the target")
		require.ErrorIs(r.t, m.write(), ErrNoPath)
		m.mounted = false
		require.NoError(r.t, m.write())
		m.mounted, m.paths = true, newPaths
		assert.NoError(r.t, m.write())
	})
}

func TestFailedMigrationLeavesTheSourceServing(t *testing.T) {
	for name, sabotage := range map[string]func(r *rig, migration string){
		"injected":    func(r *rig, migration string) { r.FailMigrations(1); r.post(migration+"continue", "{}") },
		"target dies": func(r *rig, migration string) { r.post(migration+"continue", "{}"); r.losePod(2) },
		"revived": func(r *rig, migration string) {
			r.must(http.MethodDelete, migration, "")
			r.post(migration+"continue", "{}")
		},
		"source stays dead": func(r *rig, migration string) { r.post(migration+"continue", "{}"); r.SetHostAlive("w1", false) },
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, layout{}, func(r *rig) {
				m := r.mountOn(0)
				migration, newPaths := r.prepare(m, 2)
				sabotage(r, migration)
				r.settle()
				assert.Equal(r.t, migrationFailed, read[migrationView](r, migration).Status)
				assert.Equal(r.t, PathDead, r.PathState(m.nqn, newPaths[0]))
				assert.NoError(r.t, m.write())
			})
		})
	}
}

func TestCancelAfterCutoverLosesTheVolume(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		m := r.mountOn(0)
		migration, newPaths := r.prepare(m, 2)
		m.paths = append(m.paths, newPaths...)
		r.post(migration+"continue", "{}")
		r.pass(r.Timing().Migration * 9 / 10)
		require.Equal(r.t, phaseCleanupSource, read[migrationView](r, migration).Phase)
		r.must(http.MethodDelete, migration, "")
		r.settle()
		assert.ErrorIs(r.t, m.write(), ErrNoPath)
	})
}

func TestCloneHoldsTheSnapshotsBytes(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		const farOffset = 900 << 20
		m := r.mountOn(0)
		_, err := m.WriteAt([]byte("before"), farOffset)
		require.NoError(r.t, err)
		snapshot := r.create(m.path+"snapshots", `{"name": "snap"}`)
		_, err = m.WriteAt([]byte("after!"), farOffset)
		require.NoError(r.t, err)

		clone := r.mount(r.create(r.pool+"volumes/", `{"name": "clone", "snapshot_id": %q}`, path.Base(snapshot)))
		got := []byte("xxxxxxxx")
		_, err = clone.ReadAt(got, farOffset)
		require.NoError(r.t, err)
		assert.Equal(r.t, "before\x00\x00", string(got))
		assert.Less(r.t, read[snapshotView](r, snapshot).Used, int64(16<<20))
		_, err = clone.WriteAt(got, clone.Size()-1)
		assert.ErrorContains(r.t, err, "outside")
	})
}
