package observer_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

const idle = 30 * time.Second

var cluster = &v1alpha1.StorageCluster{Status: v1alpha1.StorageClusterStatus{UUID: "c"}}

// backend serves a state whose uptimes run with the test's virtual clock.
type backend struct {
	sync.Mutex
	storagetest.Builder

	started time.Time
	// running is what the uptimes have grown by. It stands still while the backend is frozen.
	running                time.Duration
	frozen                 bool
	clusterErr, volumesErr error
	polls, volumePolls     int
	// nodeGlances and volumeGlances count the requests for one object.
	nodeGlances, volumeGlances int
	pvRevision                 uint64
	// deviceReads names the node of each.
	deviceReads []string
	changes     []observer.Change
}

func (b *backend) do(f func()) {
	b.Lock()
	defer b.Unlock()
	f()
}

func (b *backend) Cluster(context.Context, string) (c storage.Cluster, err error) {
	b.do(func() { c, err = b.State.Cluster, b.clusterErr })
	return c, err
}

func (b *backend) Nodes(context.Context, string) (nodes []storage.Node, _ error) {
	b.do(func() {
		b.polls++
		nodes = slices.Clone(b.State.Nodes)
		if !b.frozen {
			b.running = time.Since(b.started)
		}
		for i := range nodes {
			nodes[i].Uptime += b.running
		}
	})
	return nodes, nil
}

func (b *backend) Devices(_ context.Context, _, id string) (devices []storage.Device, _ error) {
	b.do(func() {
		node, _ := b.State.Node(id)
		devices, b.deviceReads = node.Devices, append(b.deviceReads, id)
	})
	return devices, nil
}

func (*backend) Pools(context.Context, string) ([]storage.Pool, error) {
	return []storage.Pool{{ID: "pool"}}, nil
}

func (b *backend) Volumes(context.Context, string, string) (volumes []storage.Volume, err error) {
	b.do(func() { volumes, err, b.volumePolls = slices.Clone(b.State.Volumes), b.volumesErr, b.volumePolls+1 })
	return volumes, err
}

func (b *backend) Node(_ context.Context, _, id string) (node storage.Node, _ error) {
	b.do(func() {
		b.nodeGlances++
		node, _ = b.State.Node(id)
		node.Uptime += time.Since(b.started)
	})
	return node, nil
}

func (b *backend) Volume(_ context.Context, _, _, id string) (volume storage.Volume, err error) {
	b.do(func() {
		b.volumeGlances++
		var found bool
		if volume, found = b.State.Volume(id); !found {
			err = errors.New("no such volume")
		}
	})
	return volume, err
}

func (b *backend) PVRevision(context.Context) (revision uint64) {
	b.do(func() { revision = b.pvRevision })
	return revision
}

func (*backend) BoundVolumes(context.Context, *v1alpha1.StorageCluster) (map[string]storage.Handle, error) {
	return map[string]storage.Handle{}, nil
}

func (*backend) PVCOf(context.Context, storage.Volume) string { return "" }

func (*backend) NodesOnDownWorkers(context.Context, *v1alpha1.StorageCluster, *storage.State) ([]string, error) {
	return nil, nil
}

func (*backend) Snapshots(context.Context, string, string) ([]storage.Snapshot, error) {
	return nil, nil
}

// pass moves the virtual clock, and returns the polls and changes of that time.
func (b *backend) pass(d time.Duration) (polls int, changes []observer.Change) {
	b.do(func() { b.polls, b.volumePolls, b.nodeGlances, b.volumeGlances, b.changes = 0, 0, 0, 0, nil })
	<-time.After(d)
	synctest.Wait()
	b.do(func() { polls, changes = b.polls, b.changes })
	return polls, changes
}

func observe(t *testing.T, test func(*testing.T, *observer.Observer, *backend)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		b := &backend{Builder: storagetest.Cluster(1, 1, "a", "b"), started: time.Now()}
		o := observer.New(t.Context(), b, b, idle)
		var queue workqueue.TypedRateLimitingInterface[reconcile.Request]
		require.NoError(t, o.Source(func(_ context.Context, change observer.Change) []reconcile.Request {
			b.do(func() { b.changes = append(b.changes, change) })
			return nil
		}).Start(t.Context(), queue))
		_, err := o.Cached(t.Context(), cluster)
		require.NoError(t, err)
		synctest.Wait()
		test(t, o, b)
	})
}

func TestAnIdleClusterIsPolledSlowlyAndWakesNobody(t *testing.T) {
	observe(t, func(t *testing.T, o *observer.Observer, b *backend) {
		polls, changes := b.pass(10 * idle)
		assert.Equal(t, 10, polls)
		assert.Empty(t, changes)

		o.Forget(reconcile.Request{}.NamespacedName)
		polls, _ = b.pass(10 * idle)
		assert.Zero(t, polls)
	})
}

func TestDevicesAreReadOnlyWhenTheirNodeChangesOrOnRequest(t *testing.T) {
	observe(t, func(t *testing.T, o *observer.Observer, b *backend) {
		b.do(func() { b.deviceReads = nil })
		b.pass(10 * idle)
		assert.Empty(t, b.deviceReads)

		b.do(func() { b.With("a", func(n *storage.Node) { n.OnlineDevices-- }) })
		b.pass(idle)
		assert.Equal(t, []string{"a"}, b.deviceReads)

		_, err := o.Read(t.Context(), cluster, observer.Devices)
		require.NoError(t, err)
		assert.ElementsMatch(t, []string{"a", "a", "b"}, b.deviceReads)
	})
}

func TestAnAwaitedChangeIsSeenSoonAndPollingBacksOff(t *testing.T) {
	observe(t, func(t *testing.T, o *observer.Observer, b *backend) {
		o.Await(cluster, "op", observer.Nodes, time.Now())
		b.do(func() { b.With("a", func(n *storage.Node) { n.Status = storage.NodeSuspended }) })
		_, changes := b.pass(100 * time.Millisecond)
		require.Len(t, changes, 1)
		assert.Equal(t, []string{"a"}, changes[0].Nodes.UnsortedList())

		early, _ := b.pass(10 * time.Second)
		late, _ := b.pass(10 * time.Second)
		assert.Greater(t, early, 3*late)

		o.Release("op")
		polls, _ := b.pass(idle)
		assert.LessOrEqual(t, polls, 2)
	})
}

func TestNodesAreReadEverySecondWhileOnlyVolumesAreAwaited(t *testing.T) {
	observe(t, func(t *testing.T, o *observer.Observer, b *backend) {
		o.Await(cluster, "migration", observer.Volumes, time.Now())
		polls, _ := b.pass(2500 * time.Millisecond)
		assert.Equal(t, 2, polls)
		assert.Greater(t, b.volumePolls, 20)

		b.do(func() { b.State.Nodes = nil })
		b.pass(1500 * time.Millisecond)
		for range 10 {
			b.pass(100 * time.Millisecond)
			_, err := o.Cached(t.Context(), cluster)
			require.Error(t, err, "a poll of the volumes alone must not end a failure")
		}
	})
}

func TestACurrentReadCostsNothingOnlyDuringBriskPolling(t *testing.T) {
	observe(t, func(t *testing.T, o *observer.Observer, b *backend) {
		cost := func(after time.Duration) (polls int) {
			b.pass(after)
			b.do(func() { polls = -b.polls })
			_, err := o.Current(t.Context(), cluster)
			require.NoError(t, err)
			b.do(func() { polls += b.polls })
			return polls
		}
		assert.Equal(t, 1, cost(10*time.Millisecond), "idle")
		o.Await(cluster, "op", observer.Nodes, time.Now())
		assert.Zero(t, cost(110*time.Millisecond), "brisk")
		o.Await(cluster, "op", observer.Nodes, time.Now().Add(-time.Hour))
		assert.Equal(t, 1, cost(3*time.Second), "backed off")
		assert.Zero(t, cost(10*time.Millisecond), "just read")
		b.do(func() { b.polls = 0 })
		b.pass(2 * time.Second)
		b.do(func() { assert.Equal(t, 1, b.polls, "polls that follow up") })
	})
}

func TestAnHourLongWaitCostsLittle(t *testing.T) {
	observe(t, func(t *testing.T, o *observer.Observer, b *backend) {
		o.Await(cluster, "op", observer.Volumes, time.Now().Add(-time.Hour))
		polls, _ := b.pass(time.Minute)
		assert.InDelta(t, 12, polls, 1)
	})
}

func TestAQuickWaitForNodesDoesNotListTheVolumes(t *testing.T) {
	observe(t, func(t *testing.T, o *observer.Observer, b *backend) {
		o.Await(cluster, "old", observer.Volumes, time.Now().Add(-time.Hour))
		o.Await(cluster, "new", observer.Nodes, time.Now())
		polls, _ := b.pass(time.Second)
		assert.InDelta(t, time.Second/(100*time.Millisecond), polls, 1)
		assert.Zero(t, b.volumePolls)
	})
}

func TestEmptyListsNeverPassForAClusterWithoutVolumes(t *testing.T) {
	observe(t, func(t *testing.T, o *observer.Observer, b *backend) {
		b.do(func() { b.State.Volumes = []storage.Volume{{ID: "v"}} })
		o.Await(cluster, "migration", observer.Volumes, time.Now())
		b.pass(100 * time.Millisecond)
		b.do(func() { b.State.Nodes, b.State.Volumes = nil, nil })
		b.pass(100 * time.Millisecond)
		_, err := o.Cached(t.Context(), cluster)
		assert.ErrorContains(t, err, "lists no nodes")
	})
}

func TestAFirstReadWithoutNodesFailsEvenWhileDegraded(t *testing.T) {
	b := &backend{Builder: storagetest.Cluster(1, 1)}
	b.State.Cluster.Status = storage.ClusterDegraded
	_, err := observer.New(t.Context(), b, b, idle).Cached(t.Context(), cluster)
	assert.ErrorContains(t, err, "lists no nodes")
}

func TestARemovedNodeThatTheBackendRevivesIsNoMember(t *testing.T) {
	b := &backend{Builder: storagetest.Cluster(1, 1, "a", "b", "c")}
	b.Is("b", storage.NodeOffline).Is("c", storage.NodeOffline).With("c", func(n *storage.Node) {
		n.SecondaryID, n.Devices = "", []storage.Device{{Status: storage.DeviceMigrated}, {Status: storage.DeviceJournal}}
	})
	state, err := observer.New(t.Context(), b, b, idle).Cached(t.Context(), cluster)
	require.NoError(t, err)
	assert.Len(t, state.Members(), 2)
	assert.Equal(t, storage.NodeOffline, state.Nodes[2].RevivedAs)

	b = &backend{Builder: b.Edit(func(s *storage.State) { s.Cluster.HA = false })}
	state, err = observer.New(t.Context(), b, b, idle).Cached(t.Context(), cluster)
	require.NoError(t, err)
	assert.Len(t, state.Members(), 3, "without standbys, it may be a member whose disks have failed")
}

func TestOnlyABackendWhoseTimePassesIsLive(t *testing.T) {
	observe(t, func(t *testing.T, o *observer.Observer, b *backend) {
		require.NoError(t, o.ConfirmLive(t.Context(), cluster))
		b.do(func() { b.frozen = true })
		assert.ErrorContains(t, o.ConfirmLive(t.Context(), cluster), "stale")
	})
}

func TestACrowdSharesItsReads(t *testing.T) {
	observe(t, func(t *testing.T, o *observer.Observer, b *backend) {
		for i := range 50 {
			o.Await(cluster, fmt.Sprint(i), observer.Volumes, time.Now())
			time.AfterFunc(time.Duration(i)*10*time.Millisecond, func() {
				asked := time.Now()
				state, err := o.Read(t.Context(), cluster, observer.Volumes)
				assert.True(t, err == nil && !state.ReadAt.Before(asked), "a shared reading is still a fresh one")
			})
		}
		polls, _ := b.pass(time.Second)
		assert.Equal(t, 2, polls)
	})
}

func TestNodesAreObservedWhileClusterReadsFail(t *testing.T) {
	observe(t, func(t *testing.T, o *observer.Observer, b *backend) {
		b.do(func() { b.clusterErr = &simplyblock.Error{Status: http.StatusInternalServerError} })
		state, err := o.Read(t.Context(), cluster, observer.Nodes)
		require.NoError(t, err)
		assert.True(t, state.ClusterUnreadable)
		assert.Equal(t, 1, state.Cluster.Parity, "the last known record is kept")
		assert.Len(t, state.Nodes, 2)
	})
}

func TestAnswersThatCannotBeTrueFailTheRead(t *testing.T) {
	for want, fault := range map[string]func(*backend){
		"lists no nodes": func(b *backend) { b.State.Nodes = nil },
		"stale":          func(b *backend) { b.frozen = true },
	} {
		observe(t, func(t *testing.T, o *observer.Observer, b *backend) {
			b.do(func() { fault(b) })
			_, changes := b.pass(idle)
			_, err := o.Cached(t.Context(), cluster)
			require.ErrorContains(t, err, want)
			require.Len(t, changes, 1)
			assert.True(t, changes[0].Reachability)
		})
	}
}

func TestAFailureLastsUntilWhatFailedHasBeenRead(t *testing.T) {
	observe(t, func(t *testing.T, o *observer.Observer, b *backend) {
		b.do(func() { b.volumesErr = errors.New("no volumes today") })
		_, err := o.Read(t.Context(), cluster, observer.Volumes)
		require.Error(t, err)
		synctest.Wait()

		o.Await(cluster, "test", observer.Nodes, time.Now())
		_, changes := b.pass(10 * time.Second)
		assert.Empty(t, changes, "polls of the nodes are no recovery")
		b.do(func() { assert.LessOrEqual(t, b.volumePolls, 10) })
		_, err = o.Cached(t.Context(), cluster)
		require.ErrorContains(t, err, "no volumes today")

		o.Await(cluster, "test", observer.Volumes, time.Now())
		b.do(func() { b.Is("a", storage.NodeOffline) })
		_, changes = b.pass(time.Second)
		assert.Len(t, changes, 1, "a failed node is noticed even by polls that fail")
		assert.Equal(t, storage.NodeOffline, o.LastGood(cluster).Nodes[0].Status)

		b.do(func() { b.volumesErr = nil })
		_, changes = b.pass(2 * time.Second)
		require.Len(t, changes, 1)
		assert.True(t, changes[0].Reachability)
		_, err = o.Cached(t.Context(), cluster)
		require.NoError(t, err)
	})
}
