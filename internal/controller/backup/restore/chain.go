package restore

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/backupindex"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// holderOfChain returns the UUID of the other StorageCluster that keeps the backup's records, or "".
func (s *restoreScope) holderOfChain(ctx context.Context) string {
	source, _ := backupchain.ClusterByUUID(ctx, s.Client, backupchain.ForeignSource(s.status)) // The cache fails only while shutting down.
	if source == nil || s.status.Bucket != "" {
		return ""
	}
	return source.Status.UUID
}

// readChain returns the backups that the restore reads, newest first. It fails unless they hold the volume's data.
func (s *restoreScope) readChain(ctx context.Context, cluster *v1alpha1.StorageCluster) ([]storage.Backup, error) {
	if s.status.Bucket != "" {
		return s.readIndex(ctx, cluster)
	}
	holder, err := backupchain.ClusterByUUID(ctx, s.Client, s.holderOfChain(ctx))
	if err != nil {
		return nil, err
	}
	holder = cmp.Or(holder, cluster)
	listing, err := s.catalog.Since(ctx, holder, time.Now())
	if err != nil {
		return nil, err
	}
	gone := status.Failed("the backend has merged or deleted backup %s; restore a later one", s.status.BackupID)
	if foreign := backupchain.ForeignSource(s.status); foreign != "" && holder == cluster {
		gone = status.Failed("no StorageCluster has backup %s any more; import bucket %s%s", s.status.BackupID, backupindex.BucketPrefix, foreign)
	}
	chain := listing.Chain(s.status.BackupID)
	if len(chain) == 0 {
		return nil, backupchain.AwaitListed(ctx, s.Env, s.backend, holder, s.status.BackupID, gone)
	}
	if incomplete(chain[0]) {
		return nil, gone
	}
	if why := listing.Unrestorable(holder, s.status.BackupID); why != "" {
		return nil, status.Failed("spec.backupRef.name: backup %s is refused: %s", s.restore.Spec.BackupRef.Name, why)
	}
	return chain, nil
}

// readIndex reads the chain from the other cluster's bucket. That cluster may still run, and may have merged links since the import.
func (s *restoreScope) readIndex(ctx context.Context, cluster *v1alpha1.StorageCluster) ([]storage.Backup, error) {
	bucket, err := s.store.Open(ctx, cluster, s.status.SourceClusterUUID)
	var chain []storage.Backup
	if err == nil {
		chain, err = bucket.Chain(ctx, s.status.SourceLvolID, s.status.BackupID)
	}
	switch {
	case err != nil:
		return nil, status.Blocked("waiting until the bucket's index can be read", err.Error())
	case len(chain) == 0:
		return nil, status.Failed(
			"bucket %s no longer offers backup %s; import it again, and restore a later one",
			bucket.Name(),
			s.status.BackupID,
		)
	}
	return chain, nil
}

// ensureRecords returns the UUID by which the backend knows the backup. A chain from a bucket is imported first, under UUIDs of its
// own. The backend refuses those that it knows, can never correct a record, and would mix a known volume's backups with these.
func (s *restoreScope) ensureRecords(ctx context.Context, cluster *v1alpha1.StorageCluster, chain []storage.Backup) (string, error) {
	if s.status.Bucket == "" {
		return s.status.BackupID, nil
	}
	listing, err := s.catalog.Since(ctx, cluster, time.Now())
	if err != nil {
		return "", err
	}
	if why := backupchain.NoRestores(cluster, listing.State); why != "" {
		return "", status.Failed("spec.clusterName: %s", why)
	}
	copies := copiesOf(cluster.Status.UUID, chain)
	head := copies[len(copies)-1].ID
	if copies = slices.DeleteFunc(copies, func(record storage.Backup) bool { return listing.Copies.Has(record.ID) }); len(copies) == 0 {
		return head, nil
	}
	log.FromContext(ctx).
		Info("Importing the records of a chain", "records", len(copies), "reason", "the backend restores only what it has records of")
	if err = s.backend.ImportBackups(ctx, cluster.Status.UUID, copies); simplyblock.IsRepeat(err) {
		return "", status.Progressing("another restore is importing the same records")
	} else if simplyblock.IsRefused(err) {
		return "", status.Blocked("the import of the backup's records was refused, and is asked for again", err.Error())
	}
	return head, status.Unreadable(err)
}

// copiesOf returns a chain's records, oldest first, under UUIDs that depend on the target and on where the chain begins.
func copiesOf(target string, chain []storage.Backup) (copies []storage.Backup) {
	derive := func(id string) string {
		return uuid.NewSHA1(uuid.NameSpaceOID, []byte(target+chain[len(chain)-1].ID+id)).String()
	}
	previous := ""
	for _, record := range slices.Backward(chain) {
		record.ID, record.PreviousID, record.VolumeID = derive(record.ID), previous, derive(record.VolumeID)
		record.VolumeName, record.SnapshotName = backupchain.CopyName, backupchain.CopyName
		copies, previous = append(copies, record), record.ID
	}
	return copies
}

// turnToBucket runs between the saving of the request and its sending. It makes sure that the nodes read the backup's bucket.
func (s *restoreScope) turnToBucket(ctx context.Context, cluster *v1alpha1.StorageCluster) error {
	foreign := backupchain.ForeignSource(s.status)
	if err := backupchain.AwaitSource(ctx, s.Live, cluster, foreign); err != nil || foreign == "" {
		return err
	}
	return s.backend.SwitchBackupSource(ctx, cluster.Status.UUID, foreign)
}

// limitForeignWait turns a long wait to begin a restore from another cluster's bucket into its failure, since all of the cluster's own
// backups wait behind it.
func (s *restoreScope) limitForeignWait(err error) error {
	wait, waiting := status.AsWait(err)
	if !waiting || backupchain.ForeignSource(s.status) == "" || s.status.StartedAt == nil || backupchain.RestoreMayBegin(s.Timing, s.status) {
		return err
	}
	limit := backupchain.TransferTimeout
	if len(wait.Blockers) > 0 {
		limit = s.Timing.Stall
	}
	if time.Since(s.status.StartedAt.Time) < limit {
		return err
	}
	return status.Failed(
		"it could not begin within %s, and the cluster's own backups wait meanwhile: %v; make a new BackupRestore",
		limit,
		err,
	)
}
