package backupindex

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
)

// The backend gives the numbers of deleted backups to new ones. An object that outlives its volume's backups, as when sbctl has deleted
// them, would then lead a restore to another volume's data.

// prunePolls is the interval between two searches for such objects, in idle polls.
const prunePolls = 10

// Prune removes the objects of the volumes whose backups are gone. It does not go by the listing alone, since the index is all that
// is left if the control plane loses its records.
func (w *Writer) Prune(ctx context.Context, cluster *v1alpha1.StorageCluster, listing *backupchain.Listing) error {
	state := w.clusters.For(cluster.Status.UUID)
	if err := state.Lock(ctx); err != nil {
		return err
	}
	defer state.Unlock()
	if time.Since(state.Value.prunedAt) < prunePolls*w.Env.Timing.IdlePoll {
		return nil
	}
	taken := sets.New[int64]()
	for _, record := range listing.Records {
		if record.Live() {
			taken.Insert(record.Number)
		}
	}
	return w.useBucket(ctx, cluster, &state.Value, func(bucket *Bucket) error {
		ids, err := bucket.Volumes(ctx)
		for i := 0; i < len(ids) && err == nil; i++ {
			if len(listing.Of(ids[i])) == 0 && state.Value.volumes[ids[i]].listed.Before(listing.Began) {
				err = bucket.removeIfStale(ctx, ids[i], taken)
			}
		}
		if err == nil {
			state.Value.prunedAt = time.Now()
		}
		return err
	})
}

// removeIfStale removes a volume's object unless one of its links still has data under a number that no other backup has taken.
func (b *Bucket) removeIfStale(ctx context.Context, id string, taken sets.Set[int64]) error {
	volume, err := b.Read(ctx, id)
	if errors.Is(err, ErrUnreadable) {
		return nil
	} else if err != nil {
		return err
	}
	for _, entry := range volume.Backups {
		if !taken.Has(entry.Number) {
			if held, err := b.holdsData(ctx, entry.Number); held || err != nil {
				return err
			}
		}
	}
	return b.remove(ctx, id)
}

// DropOverwritten removes from a bucket's volumes each link whose number a later backup has taken.
func DropOverwritten(volumes []*Volume) {
	newest := map[int64]time.Time{}
	for _, volume := range volumes {
		for _, entry := range volume.Backups {
			if entry.CreatedAt.After(newest[entry.Number]) {
				newest[entry.Number] = entry.CreatedAt
			}
		}
	}
	for _, volume := range volumes {
		volume.Backups = slices.DeleteFunc(volume.Backups, func(e Entry) bool { return e.CreatedAt.Before(newest[e.Number]) })
	}
}
