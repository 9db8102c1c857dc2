// Package observer keeps one poller per storage cluster, and wakes the controllers whose objects
// changed. It asks quickly for the objects that are awaited, and reads the lists of volumes only for a decision or when they are likely to
// have changed.
package observer

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Observer watches every cluster that it is asked about. All methods need a StorageCluster whose
// status has a UUID.
type Observer struct {
	lifetime context.Context //nolint:containedctx // Pollers outlive the calls that start them.
	backend  Backend
	witness  Witness
	idle     time.Duration

	mu          sync.Mutex
	pollers     map[pollerKey]*poller
	subscribers []func(Change)
}

type pollerKey struct {
	object types.NamespacedName
	uuid   string
}

// New returns an observer that polls idle clusters at the given interval, until ctx ends.
func New(ctx context.Context, backend Backend, witness Witness, idle time.Duration) *Observer {
	return &Observer{lifetime: ctx, backend: backend, witness: witness, idle: idle, pollers: map[pollerKey]*poller{}}
}

// Read returns the cluster state from a read that began after this call. Concurrent callers share one.
func (o *Observer) Read(ctx context.Context, cluster *v1alpha1.StorageCluster, scope Scope) (*storage.State, error) {
	return o.poller(cluster).read(ctx, want{scope: scope})
}

// ReadVolume is Read of the nodes and of one volume's subsystem.
func (o *Observer) ReadVolume(ctx context.Context, cluster *v1alpha1.StorageCluster, volume string) (*storage.State, error) {
	return o.poller(cluster).read(ctx, want{scope: Nodes, volume: volume})
}

// Recent is Read of the nodes, unless one of the last two seconds began after since, or only a moment before.
func (o *Observer) Recent(ctx context.Context, cluster *v1alpha1.StorageCluster, since time.Time) (*storage.State, error) {
	last, _ := o.poller(cluster).latest()
	if state := last.state; state != nil && since.Sub(state.ReadAt) < moment && time.Since(state.ReadAt) < recentFor {
		return state, nil
	}
	return o.Read(ctx, cluster, Nodes)
}

// RecentVolumes is Read of Volumes, unless they are being polled briskly anyway. It is for a step that can be undone.
func (o *Observer) RecentVolumes(ctx context.Context, cluster *v1alpha1.StorageCluster) (*storage.State, error) {
	p := o.poller(cluster)
	if last, _ := p.latest(); last.state != nil && time.Since(p.lastRead().volumes) < crowdSpacing {
		return last.state, nil
	}
	return o.Read(ctx, cluster, Volumes)
}

// Fresh is Read of Safety and of the given scope. Its result has a type of its own, so that no cached or partial state can reach a
// safety decision.
func (o *Observer) Fresh(ctx context.Context, cluster *v1alpha1.StorageCluster, scope Scope) (storage.Fresh, error) {
	state, err := o.Read(ctx, cluster, Safety|scope)
	return storage.Fresh{State: state}, err
}

// FreshAfterGrant is Fresh for acting on a grant. It reads the nodes anew, but shares the volumes of a read of Safety that has
// only just ended, as the grant's usually has.
func (o *Observer) FreshAfterGrant(ctx context.Context, cluster *v1alpha1.StorageCluster) (storage.Fresh, error) {
	scope := Safety
	if time.Since(o.poller(cluster).lastRead().safety) < sharedFor {
		scope = Nodes | workerChecks | doubleChecks
	}
	state, err := o.Read(ctx, cluster, scope)
	return storage.Fresh{State: state}, err
}

// Cached returns the outcome of the last read, and reads only if there has been none. It is
// good for reporting and for waiting. Decide to act on a fresh Read.
func (o *Observer) Cached(ctx context.Context, cluster *v1alpha1.StorageCluster) (*storage.State, error) {
	p := o.poller(cluster)
	if last, ok := p.latest(); ok {
		return last.state, last.err
	}
	return o.Read(ctx, cluster, Snapshots)
}

// LastGood returns the state from the last read that got the nodes, however old, or nil. It is for noticing a failed node, which
// must work even while the volumes cannot be read. Decide to act on a fresh Read.
func (o *Observer) LastGood(cluster *v1alpha1.StorageCluster) *storage.State {
	return o.poller(cluster).lastGood()
}

// Current is for reporting what a status is suspected to know better. It reads the nodes anew, unless
// they are being polled briskly anyway. Then one more poll is sure to follow.
func (o *Observer) Current(ctx context.Context, cluster *v1alpha1.StorageCluster) (*storage.State, error) {
	p := o.poller(cluster)
	if last, _ := p.latest(); last.state != nil && p.awaited() && time.Since(last.state.ReadAt) < nodePoll {
		p.followUp()
		return last.state, nil
	}
	if _, err := o.Read(ctx, cluster, Nodes); err != nil {
		return nil, err
	}
	return o.Cached(ctx, cluster) // It fails while the volumes cannot be read.
}

// ConfirmLive returns nil once two reads show the backend's time passing. One that is stale
// fails a read within two seconds.
func (o *Observer) ConfirmLive(ctx context.Context, cluster *v1alpha1.StorageCluster) error {
	first, err := o.Read(ctx, cluster, Nodes)
	if err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, fastestGlance, false, func(ctx context.Context) (bool, error) {
		next, err := o.Read(ctx, cluster, Nodes)
		return err == nil && next.ReadAt.After(first.ReadAt), err
	})
}

// Await has the cluster polled quickly on behalf of who, backing off as since recedes. It lasts
// until Release, or for a minute after the last call.
func (o *Observer) Await(cluster *v1alpha1.StorageCluster, who string, scope Scope, since time.Time) {
	if scope == Volumes {
		scope = volumeLists
	}
	o.poller(cluster).await(who, want{scope: scope}, since)
}

// AwaitNode is Await of one node's status and health.
func (o *Observer) AwaitNode(cluster *v1alpha1.StorageCluster, who, node string, since time.Time) {
	o.poller(cluster).await(who, want{node: node}, since)
}

// AwaitVolume is Await of one volume's record.
func (o *Observer) AwaitVolume(cluster *v1alpha1.StorageCluster, who, volume string, since time.Time) {
	o.poller(cluster).await(who, want{volume: volume}, since)
}

// Watch is Await of the nodes for one who is in no hurry. It begins at a poll a second.
func (o *Observer) Watch(cluster *v1alpha1.StorageCluster, who string, since time.Time) {
	o.Await(cluster, who, Nodes, since.Add(-backoffDivisor*nodePoll))
}

// Release ends an Await.
func (o *Observer) Release(who string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, p := range o.pollers {
		p.release(who)
	}
}

// Forget stops watching a deleted cluster.
func (o *Observer) Forget(cluster types.NamespacedName) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for key, p := range o.pollers {
		if key.object == cluster {
			p.stop()
			delete(o.pollers, key)
		}
	}
}

func (o *Observer) poller(cluster *v1alpha1.StorageCluster) *poller {
	key := pollerKey{types.NamespacedName{Namespace: cluster.Namespace, Name: cluster.Name}, cluster.Status.UUID}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.pollers[key] == nil {
		object := &v1alpha1.StorageCluster{}
		object.Namespace, object.Name, object.Status.UUID = cluster.Namespace, cluster.Name, key.uuid
		o.pollers[key] = startPoller(o.lifetime, reader{o.backend, o.witness, key.uuid, object}, o.idle, func(change Change) {
			change.Cluster = key.object
			o.publish(change)
		})
	}
	return o.pollers[key]
}
