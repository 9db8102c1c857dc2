package backupchain

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/policy/lineage"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// idleFactor is how many times the length of a listing the backend is left alone afterwards. It keeps routine listings
// to a fifth of the control plane's time.
const idleFactor = 4

// CopyName stands for the snapshot and the volume in a record that a restore has imported.
const CopyName = "ballast-import"

// Catalog shares one listing of each cluster's backups among the controllers. The backend reads all
// of its records even to find one, and never purges them, so asking for each backup does not scale.
type Catalog struct {
	env     deps.Env
	backend Lister

	// listings holds each cluster's last listing. The lock is held while the backend lists, so that callers who
	// arrive meanwhile can share the result. The pointer is atomic, so that Cost needs no lock.
	listings PerCluster[atomic.Pointer[Listing]]
}

// Listing is all of a cluster's backups at one instant, with the flaws found in them.
type Listing struct {
	*lineage.Audit

	// Records are newest first. Callers must not change them.
	Records []storage.Backup
	// Copies holds the UUIDs of the records that restores have imported for their own use. Records leaves them out.
	Copies sets.Set[string]
	// State is the cluster state that the audit used.
	State *storage.State
	// Began is when the backend was asked, and Took how long it needed.
	Began time.Time
	Took  time.Duration
}

// NewCatalog returns a catalog that has listed nothing yet.
func NewCatalog(env deps.Env, backend Lister) *Catalog {
	return &Catalog{env: env, backend: backend}
}

// Since returns a listing that began after the given time.
func (c *Catalog) Since(ctx context.Context, cluster *v1alpha1.StorageCluster, at time.Time) (*Listing, error) {
	return c.read(ctx, cluster, func(last *Listing) bool { return last.Began.After(at) })
}

// Recent returns the last listing if it is recent, and lists again otherwise. It is for polling: the longer the last
// listing took, the longer it counts as recent.
func (c *Catalog) Recent(ctx context.Context, cluster *v1alpha1.StorageCluster) (*Listing, error) {
	return c.read(ctx, cluster, func(last *Listing) bool { return time.Since(last.Began) < (1+idleFactor)*last.Took })
}

// Cost returns how long the last listing took, or zero if there was none.
func (c *Catalog) Cost(cluster *v1alpha1.StorageCluster) time.Duration {
	if last := c.listings.For(cluster.Status.UUID).Value.Load(); last != nil {
		return last.Took
	}
	return 0
}

func (c *Catalog) read(
	ctx context.Context, cluster *v1alpha1.StorageCluster, reusable func(*Listing) bool,
) (*Listing, error) {
	cached := c.listings.For(cluster.Status.UUID)
	if err := cached.Lock(ctx); err != nil {
		return nil, err
	}
	defer cached.Unlock()
	if last := cached.Value.Load(); last != nil && reusable(last) {
		return last, nil
	}
	state, err := c.env.Observer.Cached(ctx, cluster)
	// The first state after the operator starts holds only the nodes.
	if err != nil || len(state.Pools) == 0 {
		state, err = c.env.Observer.Read(ctx, cluster, observer.Snapshots)
	}
	if err != nil {
		return nil, status.Unreadable(err)
	}
	listing := &Listing{State: state, Began: time.Now()}
	if listing.Records, err = c.backend.Backups(ctx, cluster.Status.UUID); err != nil {
		return nil, status.Unreadable(err)
	}
	listing.Took, listing.Copies = time.Since(listing.Began), sets.New[string]()
	listing.Records = slices.DeleteFunc(listing.Records, func(record storage.Backup) bool {
		isCopy := record.SnapshotName == CopyName && record.SourceClusterID != cluster.Status.UUID
		if isCopy {
			listing.Copies.Insert(record.ID)
		}
		return isCopy
	})
	// The audit needs the snapshots of new backups while they exist, and an idle cluster's are read only now and then.
	if time.Since(state.SnapshotsReadAt) > c.env.Timing.IdlePoll && lacksSnapshot(state, listing.Records) {
		if state, err = c.env.Observer.Read(ctx, cluster, observer.Snapshots); err != nil {
			return nil, status.Unreadable(err)
		}
		listing.State = state
	}
	known, err := c.knownFlaws(ctx, cluster)
	if err != nil {
		return nil, err
	}
	listing.Audit = lineage.NewAudit(listing.Records, state, known)
	cached.Value.Store(listing)
	return listing, nil
}

// lacksSnapshot reports whether a backup may be of a snapshot that was taken after the state's were read.
func lacksSnapshot(state *storage.State, records []storage.Backup) bool {
	const clockSkew = time.Minute
	return slices.ContainsFunc(records, func(record storage.Backup) bool {
		return record.CreatedAt.Add(clockSkew).After(state.SnapshotsReadAt) &&
			!slices.ContainsFunc(state.Snapshots, func(snapshot storage.Snapshot) bool { return snapshot.ID == record.SnapshotID })
	})
}

func (c *Catalog) knownFlaws(ctx context.Context, cluster *v1alpha1.StorageCluster) (flaws []lineage.Flaw, err error) {
	var chains v1alpha1.BackupChainList
	err = c.env.Client.List(ctx, &chains, client.InNamespace(cluster.Namespace), client.UnsafeDisableDeepCopy)
	if err != nil {
		return nil, fmt.Errorf("listing the chains: %w", err)
	}
	for i := range chains.Items {
		for _, damage := range chains.Items[i].Status.Damaged {
			flaws = append(flaws, lineage.Flaw(damage))
		}
	}
	// The objects remember too, in case somebody deletes a chain.
	var backups v1alpha1.StorageBackupList
	if err := c.env.Client.List(
		ctx,
		&backups,
		client.MatchingFields{damagedIndex: cluster.Status.UUID},
		client.UnsafeDisableDeepCopy,
	); err != nil {
		return nil, fmt.Errorf("listing the damaged backups: %w", err)
	}
	for i := range backups.Items {
		flaws = append(flaws, lineage.Flaw(*backups.Items[i].Status.Damage))
	}
	return flaws, nil
}
