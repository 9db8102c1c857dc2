package budget

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/storage"
)

// update is a new ledger with what it was worked out from.
type update struct {
	next v1alpha1.Budget
	// recheck is how soon after the state was read time alone will change it, or zero.
	recheck time.Duration
	// state is nil if the backend could not be read.
	state *storage.State
	in    ledger.Input
}

// fromCache returns the update if cached data is enough for it, and else what it needs.
func (r *Reconciler) fromCache(ctx context.Context, cluster *v1alpha1.StorageCluster) (u update, need ledger.Need, err error) {
	if u.in, err = r.gather(ctx, r.Client, cluster); err != nil {
		return u, need, err
	}
	last := cluster.Status.Budget
	u.state, u.in.ReadError = r.Observer.Cached(ctx, cluster)
	// A start needs only the nodes, and must get its turn even while the volumes cannot be read.
	starting := slices.ContainsFunc(u.in.Requests, func(r ledger.Request) bool { return r.Intent == v1alpha1.IntentStart })
	if u.state == nil && starting || u.state != nil && (predates(u.state, last) || ledger.Overtaken(last, u.state, u.in)) {
		u.state, u.in.ReadError = r.Observer.Read(ctx, cluster, observer.Nodes)
	}
	u.next, u.recheck, need = ledger.Refresh(last, u.state, u.in, ledger.NeedsCache)
	if r.readmits(ctx, cluster, u.next) {
		need = ledger.NeedsFresh
	}
	return u, need, nil
}

// fromNodes is fromCache for the end of a grant.
func (r *Reconciler) fromNodes(ctx context.Context, cluster *v1alpha1.StorageCluster) (u update, need ledger.Need, err error) {
	// A consistent list can take the API server a tenth of a second, and the next step of a restart waits for this.
	var from client.Reader = r.Client
	if !r.cacheShowsHolders(ctx, cluster) {
		from = r.Live
	}
	if u.in, err = r.gather(ctx, from, cluster); err != nil {
		return u, need, err
	}
	u.state, u.in.ReadError = r.Observer.Read(ctx, cluster, observer.Nodes)
	u.next, u.recheck, need = ledger.Refresh(cluster.Status.Budget, u.state, u.in, ledger.NeedsNodes)
	if r.readmits(ctx, cluster, u.next) {
		need = ledger.NeedsFresh
	}
	return u, need, nil
}

// cacheShowsHolders reports whether every grant is held by an operation that the cache has as the API server does.
func (r *Reconciler) cacheShowsHolders(ctx context.Context, cluster *v1alpha1.StorageCluster) bool {
	return !slices.ContainsFunc(cluster.Status.Budget.Claims, func(claim v1alpha1.ClaimStatus) bool {
		i := slices.IndexFunc(kinds.All, func(kind *kinds.Kind) bool { return kind.Name == claim.Holder.Kind })
		if !claim.Granted || i < 0 {
			return claim.Granted
		}
		key, cached, live := client.ObjectKey{Namespace: cluster.Namespace, Name: claim.Holder.Name}, kinds.All[i].New(), kinds.All[i].New()
		return cmp.Or(r.Live.Get(ctx, key, live), r.Client.Get(ctx, key, cached)) != nil ||
			cached.GetResourceVersion() != live.GetResourceVersion()
	})
}

// fromFresh is where every grant is made.
func (r *Reconciler) fromFresh(ctx context.Context, cluster *v1alpha1.StorageCluster) (update, error) {
	in, err := r.gather(ctx, r.Live, cluster)
	if err != nil {
		return update{}, err
	}
	scope := observer.Safety
	if slices.ContainsFunc(in.Requests, func(r ledger.Request) bool { return r.Intent == v1alpha1.IntentRemove }) {
		scope = observer.Devices // The other disks must have room for the node's data.
	}
	var fresh storage.Fresh
	fresh, in.ReadError = r.Observer.Fresh(ctx, cluster, scope)
	next, recheck := ledger.Next(cluster.Status.Budget, fresh, in)
	return update{next: next, recheck: recheck, state: fresh.State, in: in}, nil
}

// readmits reports whether a stale cache may be giving a place to a migration that has ended, whose move would then
// be counted twice. The newly admitted migrations wait for this answer, so they are all read at once.
func (r *Reconciler) readmits(ctx context.Context, cluster *v1alpha1.StorageCluster, next v1alpha1.Budget) bool {
	var reads errgroup.Group
	var doubted atomic.Bool
	reads.SetLimit(parallelReads)
	for _, entry := range next.Migrations {
		if ledger.Admits(cluster.Status.Budget, entry.UID) {
			continue
		}
		reads.Go(func() error {
			var m v1alpha1.VolumeMigration
			err := r.Live.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: entry.Name}, &m)
			if m.UID != entry.UID || m.Status.Phase.Final() {
				doubted.Store(true)
			}
			return err
		})
	}
	return reads.Wait() != nil || doubted.Load()
}
