package backupindex

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/deps"
)

// recheckInterval is how long an object that has been written is trusted to stay as it is.
const recheckInterval = time.Hour

// Writer keeps the index of each cluster current. It does not touch S3 for a volume of which nothing has changed.
type Writer struct {
	Env   deps.Env
	Store Store

	clusters backupchain.PerCluster[written]
}

// written is what a Writer remembers of one cluster.
type written struct {
	volumes map[string]version
	// failure is the last one to reach S3. For a while it stands in for further attempts, which may each wait for a timeout.
	failure  error
	failedAt time.Time
	prunedAt time.Time
}

// version tells what a volume's object was last built from.
type version struct {
	digest [sha256.Size]byte
	listed time.Time
}

// Sync brings a volume's object up to date with the listing. It returns the object if it has had to read it, and else nil.
func (w *Writer) Sync(ctx context.Context, cluster *v1alpha1.StorageCluster, listing *backupchain.Listing, id string) (*Volume, error) {
	state := w.clusters.For(cluster.Status.UUID)
	if err := state.Lock(ctx); err != nil {
		return nil, err
	}
	defer state.Unlock()

	objects, err := backupchain.Of(ctx, w.Env.Client, id)
	if err != nil {
		return nil, err
	}
	chain := backupchain.NewChain(cluster, id)
	if err := w.Env.Client.Get(ctx, client.ObjectKeyFromObject(chain), chain); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading BackupChain %s: %w", id, err)
	}
	volume, last := build(cluster.Status.UUID, id, listing.Audit, &chain.Status, objects), state.Value.volumes[id]
	content, err := json.Marshal(volume)
	if err != nil {
		return nil, err
	}
	// A new object may lack what the stored one knows, so their number counts as a change too.
	next := version{digest: sha256.Sum256(fmt.Append(content, len(objects))), listed: listing.Began}
	unchanged := next.digest == last.digest && time.Since(last.listed) < recheckInterval
	if unchanged || len(volume.Backups) == 0 || listing.Began.Before(last.listed) || lacksAny(listing, objects) {
		return nil, nil
	}

	if err := w.useBucket(ctx, cluster, &state.Value, func(bucket *Bucket) error { return update(ctx, bucket, volume) }); err != nil {
		return nil, err
	}
	if state.Value.volumes == nil {
		state.Value.volumes = map[string]version{}
	}
	state.Value.volumes[id] = next
	return volume, nil
}

// lacksAny reports whether the listing is older than one of the good backups.
func lacksAny(listing *backupchain.Listing, objects []v1alpha1.StorageBackup) bool {
	return slices.ContainsFunc(objects, func(b v1alpha1.StorageBackup) bool {
		record, listed := listing.Backup(b.Status.BackupID)
		return b.Status.Phase == v1alpha1.BackupDone && (!listed || record.Open())
	})
}

func update(ctx context.Context, bucket *Bucket, volume *Volume) error {
	stored, err := bucket.Read(ctx, volume.ID)
	if errors.Is(err, ErrUnreadable) {
		stored = &Volume{}
	} else if err != nil {
		return err
	}
	volume.inherit(stored)
	before, beforeErr := json.Marshal(stored)
	content, err := json.Marshal(volume)
	if err := errors.Join(beforeErr, err); err != nil || bytes.Equal(before, content) {
		return err
	}
	return bucket.write(ctx, volume.ID, content)
}

// Read returns a volume's object as it is stored.
func (w *Writer) Read(ctx context.Context, cluster *v1alpha1.StorageCluster, id string) (volume *Volume, err error) {
	err = w.locked(ctx, cluster, func(bucket *Bucket, _ *written) (err error) {
		volume, err = bucket.Read(ctx, id)
		return err
	})
	return volume, err
}

// Remove deletes the object of a volume whose backups have all been deleted.
func (w *Writer) Remove(ctx context.Context, cluster *v1alpha1.StorageCluster, id string) error {
	return w.locked(ctx, cluster, func(bucket *Bucket, state *written) error {
		if state.volumes != nil {
			state.volumes[id] = version{listed: time.Now()} // No older listing may bring it back.
		}
		return bucket.remove(ctx, id)
	})
}

func (w *Writer) locked(ctx context.Context, cluster *v1alpha1.StorageCluster, use func(*Bucket, *written) error) error {
	state := w.clusters.For(cluster.Status.UUID)
	if err := state.Lock(ctx); err != nil {
		return err
	}
	defer state.Unlock()
	return w.useBucket(ctx, cluster, &state.Value, func(bucket *Bucket) error { return use(bucket, &state.Value) })
}

func (w *Writer) useBucket(ctx context.Context, cluster *v1alpha1.StorageCluster, state *written, use func(*Bucket) error) error {
	if state.failure != nil && time.Since(state.failedAt) < w.Env.Timing.IdlePoll {
		return state.failure
	}
	bucket, err := w.Store.Open(ctx, cluster, cluster.Status.UUID)
	if err == nil {
		err = use(bucket)
	}
	if !errors.Is(err, ErrUnreadable) {
		state.failure, state.failedAt = err, time.Now()
	}
	return err
}
