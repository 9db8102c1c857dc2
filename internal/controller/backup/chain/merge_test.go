package chain

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

// madeOnA is a backend in which node a has made all backups, and can be removed.
type madeOnA struct {
	storagetest.Builder

	records []storage.Backup
	removed atomic.Bool
	reads   atomic.Int32
}

func (b *madeOnA) Nodes(context.Context, string) ([]storage.Node, error) {
	b.reads.Add(1)
	nodes := slices.Clone(b.State.Nodes)
	if b.removed.Load() {
		nodes[0].Status = storage.NodeRemoved
	}
	return nodes, nil
}

func (b *madeOnA) Cluster(context.Context, string) (storage.Cluster, error) {
	return b.State.Cluster, nil
}
func (b *madeOnA) Backups(context.Context, string) ([]storage.Backup, error) { return b.records, nil }

func (*madeOnA) Pools(context.Context, string) ([]storage.Pool, error) {
	return []storage.Pool{{ID: "pool"}}, nil
}
func (*madeOnA) Devices(context.Context, string, string) ([]storage.Device, error) { return nil, nil }
func (*madeOnA) Volumes(context.Context, string, string) ([]storage.Volume, error) { return nil, nil }
func (*madeOnA) Volume(context.Context, string, string, string) (storage.Volume, error) {
	return storage.Volume{}, nil
}

func (*madeOnA) Node(context.Context, string, string) (storage.Node, error) {
	return storage.Node{}, errors.New("no node is awaited")
}

func (*madeOnA) Snapshots(context.Context, string, string) ([]storage.Snapshot, error) {
	return nil, nil
}

func TestOnlyAMergeThatWouldBeginReadsAFreshState(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		now, scheme := time.Now(), runtime.NewScheme()
		require.NoError(t, v1alpha1.AddToScheme(scheme))
		require.NoError(t, corev1.AddToScheme(scheme))
		old := storage.Backup{
			ID:        "old",
			VolumeID:  "v",
			NodeID:    "a",
			Number:    1,
			Status:    storage.BackupCompleted,
			CreatedAt: now.Add(-48 * time.Hour),
		}
		next := old
		next.ID, next.PreviousID, next.Number, next.CreatedAt = "next", old.ID, 2, now
		backend := &madeOnA{Builder: storagetest.Cluster(1, 1, "a", "b", "c"), records: []storage.Backup{next, old}}
		ctx, stop := context.WithCancel(t.Context())
		defer func() {
			stop()
			<-time.After(time.Second) // The observer's poller may be in a pause, and must end before the bubble does.
		}()
		c := fake.NewClientBuilder().WithScheme(scheme).
			WithIndex(&v1alpha1.StorageBackup{}, "ballast.damaged", func(client.Object) []string { return nil }).Build()
		env := deps.Env{
			Client: c, Observer: observer.New(ctx, backend, deps.Witness{Cache: c}, time.Hour),
			Timing: deps.Timing{IdlePoll: time.Hour},
		}
		chain := &v1alpha1.BackupChain{ObjectMeta: metav1.ObjectMeta{Name: "v"}}
		chain.Status.Dropped = []v1alpha1.BackupSpan{{From: 1, To: 1, Oldest: metav1.NewTime(old.CreatedAt)}}
		s := &chainScope{
			Env: env, catalog: backupchain.NewCatalog(env, backend), writer: status.NewWriter(env.StatusConfig(), chain),
			chain: chain, status: &chain.Status, cluster: &v1alpha1.StorageCluster{Status: v1alpha1.StorageClusterStatus{UUID: "c"}},
		}
		check := func(mayMerge bool) (blocked bool, reads int32) {
			backend.reads.Store(0)
			blocker, err := s.findMergeBlocker(t.Context(), now, mayMerge)
			require.NoError(t, err)
			return len(blocker) > 0, backend.reads.Load()
		}
		blocked, _ := check(true)
		require.False(t, blocked)

		backend.removed.Store(true)
		_, reads := check(false)
		assert.Zero(t, reads, "no merge may begin anyway")
		blocked, _ = check(true)
		assert.True(t, blocked, "the cached state still shows the node")
		blocked, reads = check(true)
		assert.True(t, blocked)
		assert.Zero(t, reads, "the barrier is known")
	})
}
