package observer_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/storage"
)

// withVolumes gives the backend volumes, and has them read.
func withVolumes(t *testing.T, o *observer.Observer, b *backend, volumes ...storage.Volume) {
	t.Helper()
	b.do(func() { b.State.Volumes = volumes })
	_, err := o.Read(t.Context(), cluster, observer.Volumes)
	require.NoError(t, err)
	synctest.Wait()
}

func TestAnIdleClusterListsItsVolumesOnlyToResync(t *testing.T) {
	observe(t, func(t *testing.T, _ *observer.Observer, b *backend) {
		b.do(func() { b.State.Volumes = []storage.Volume{{ID: "without a PV", Ready: true}} })
		_, changes := b.pass(9*idle + time.Second)
		assert.Zero(t, b.volumePolls)
		assert.Empty(t, changes)
		_, changes = b.pass(idle)
		require.Len(t, changes, 1)
		assert.True(t, changes[0].Volumes.Has("without a PV"))
	})
}

func TestAHintOfAChangeListsTheVolumes(t *testing.T) {
	for name, hint := range map[string]func(*backend){
		"a PV has changed":      func(b *backend) { b.pvRevision++ },
		"a standby has changed": func(b *backend) { b.With("a", func(n *storage.Node) { n.SecondaryID = "c" }) },
		"a node is removed":     func(b *backend) { b.With("a", func(n *storage.Node) { n.Status = storage.NodeRemoved }) },
	} {
		t.Run(name, func(t *testing.T) {
			observe(t, func(t *testing.T, _ *observer.Observer, b *backend) {
				b.do(func() { hint(b) })
				b.pass(3 * idle)
				assert.Equal(t, 1, b.volumePolls)
			})
		})
	}
}

func TestAVolumeInFluxIsListedUntilItRests(t *testing.T) {
	observe(t, func(t *testing.T, o *observer.Observer, b *backend) {
		withVolumes(t, o, b, storage.Volume{ID: "v", Ready: true, Migrating: true})
		b.pass(2*idle + time.Second)
		assert.Equal(t, 2, b.volumePolls)
		b.do(func() { b.State.Volumes[0].Migrating = false })
		b.pass(4 * idle)
		assert.Equal(t, 1, b.volumePolls)
	})
}

func TestALongWaitKeepsTheVolumesCurrent(t *testing.T) {
	observe(t, func(t *testing.T, o *observer.Observer, b *backend) {
		b.pass(idle / 2)
		lists := 0
		for range 3 {
			o.Watch(cluster, "blocked", time.Now())
			b.pass(idle)
			lists += b.volumePolls
		}
		assert.Equal(t, 2, lists)
	})
}

func TestAnAwaitedNodeIsAskedForAloneUntilItSettles(t *testing.T) {
	observe(t, func(t *testing.T, o *observer.Observer, b *backend) {
		o.AwaitNode(cluster, "op", "a", time.Now())
		b.do(func() { b.With("a", func(n *storage.Node) { n.Status = storage.NodeInShutdown }) })
		polls, changes := b.pass(800 * time.Millisecond)
		assert.Zero(t, polls)
		assert.Len(t, changes, 1)
		assert.Equal(t, storage.NodeInShutdown, o.LastGood(cluster).Nodes[0].Status)

		b.do(func() { b.With("a", func(n *storage.Node) { n.Status = storage.NodeOffline }) })
		polls, _ = b.pass(100 * time.Millisecond)
		assert.Equal(t, 1, polls)
		assert.Equal(t, storage.NodeOffline, o.LastGood(cluster).Nodes[0].Status)

		b.do(func() { b.With("b", func(n *storage.Node) { n.Healthy = false }) })
		_, changes = b.pass(1200 * time.Millisecond)
		require.Len(t, changes, 1, "the other nodes are still watched")
		assert.True(t, changes[0].Nodes.Has("b"))
	})
}

func TestAFewAwaitedVolumesAreAskedForAloneAndMoreAreListed(t *testing.T) {
	observe(t, func(t *testing.T, o *observer.Observer, b *backend) {
		withVolumes(t, o, b, storage.Volume{ID: "u"}, storage.Volume{ID: "v"}, storage.Volume{ID: "w"})
		o.AwaitVolume(cluster, "first", "u", time.Now())
		o.AwaitVolume(cluster, "second", "v", time.Now())
		b.do(func() { b.State.Volumes[1].NodeID = "b" })
		_, changes := b.pass(3 * time.Second)
		assert.Zero(t, b.volumePolls)
		require.Len(t, changes, 1)
		assert.Equal(t, []string{"v"}, changes[0].Volumes.UnsortedList())

		o.AwaitVolume(cluster, "third", "w", time.Now())
		b.pass(time.Second)
		assert.Zero(t, b.volumeGlances)
		assert.Positive(t, b.volumePolls)
	})
}

func TestADecisionOnASharedSubsystemSeesItsNewMember(t *testing.T) {
	observe(t, func(t *testing.T, o *observer.Observer, b *backend) {
		withVolumes(t, o, b, storage.Volume{ID: "v", NQN: "shared", Shared: true})
		b.do(func() {
			b.State.Volumes = append(b.State.Volumes, storage.Volume{ID: "w", NQN: "shared", Shared: true})
		})
		state, err := o.ReadVolume(t.Context(), cluster, "v")
		require.NoError(t, err)
		assert.Len(t, state.Subsystem("shared"), 2)
	})
}

func TestActingOnAGrantSharesOnlyVolumesThatWereJustRead(t *testing.T) {
	observe(t, func(t *testing.T, o *observer.Observer, b *backend) {
		listsAfter := func(pause time.Duration) int {
			_, err := o.Fresh(t.Context(), cluster, observer.Safety)
			require.NoError(t, err)
			b.pass(pause)
			b.do(func() { b.With("b", func(n *storage.Node) { n.SPDKCores++ }) })
			fresh, err := o.FreshAfterGrant(t.Context(), cluster)
			require.NoError(t, err)
			assert.Equal(t, b.State.Nodes[1].SPDKCores, fresh.Nodes[1].SPDKCores, "the nodes are always read anew")
			return b.volumePolls
		}
		assert.Zero(t, listsAfter(200*time.Millisecond))
		assert.Equal(t, 1, listsAfter(time.Second))
	})
}

func TestAGrantReadsTheDevicesThatTheirNodeDoesNotVouchFor(t *testing.T) {
	for name, tc := range map[string]struct {
		edit func(*storage.Node)
		want []string
	}{
		"all is well":            {func(*storage.Node) {}, nil},
		"a failed health check":  {func(n *storage.Node) { n.Healthy = false }, []string{"a"}},
		"an offline node":        {func(n *storage.Node) { n.Status = storage.NodeOffline }, []string{"a"}},
		"a device that may join": {func(n *storage.Node) { n.Devices = []storage.Device{{Status: storage.DeviceNew}} }, []string{"a"}},
	} {
		t.Run(name, func(t *testing.T) {
			observe(t, func(t *testing.T, o *observer.Observer, b *backend) {
				b.do(func() { b.With("a", tc.edit) })
				_, err := o.Read(t.Context(), cluster, observer.Devices)
				require.NoError(t, err)
				b.do(func() { b.deviceReads = nil })
				_, err = o.Fresh(t.Context(), cluster, observer.Safety)
				require.NoError(t, err)
				assert.Equal(t, tc.want, b.deviceReads)
			})
		})
	}
}

func TestAReportGathersChangesOfVolumesButNotForEver(t *testing.T) {
	observe(t, func(t *testing.T, o *observer.Observer, b *backend) {
		queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
		defer queue.ShutDown()
		require.NoError(t, o.ReportSource(observer.TheCluster).Start(t.Context(), queue))
		seconds := 0
		for ; queue.Len() == 0 && seconds < 60; seconds++ {
			withVolumes(t, o, b, storage.Volume{ID: "v", Size: int64(seconds)})
			b.pass(time.Second)
		}
		assert.InDelta(t, 15, seconds, 1)
	})
}
