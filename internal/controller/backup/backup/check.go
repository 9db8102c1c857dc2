package backup

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/policy/lineage"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// maxDamaged limits the damaged backups that a BackupChain lists. The oldest are enough, since later backups inherit
// their flaws.
const maxDamaged = 100

// checkVolume records the PVC, and fails a backup that could not be restored whole, before anything is created for it.
func (s *backupScope) checkVolume(ctx context.Context, snapshots []storage.Snapshot) error {
	volume, err := s.backend.Volume(ctx, s.status.ClusterUUID, s.status.PoolUUID, s.status.LvolID)
	if err != nil {
		return volumeError(err)
	}
	if volume.ClonedFrom != "" {
		return status.Failed("spec.pvcRef: %s", backupchain.CloneRefusal)
	}
	if s.status.PVC, err = backupchain.DescribePVC(ctx, s.Env, s.cluster, s.status.PVName, volume); err != nil {
		return fmt.Errorf("recording the PVC: %w", err)
	}
	began := time.Now()
	listing, err := s.catalog.Recent(ctx, s.cluster)
	if err != nil {
		return err
	}
	refusal := s.checkBase(listing, snapshots)
	if refusal != nil {
		// Check again on a fresh listing, since the user may have applied the remedy a moment ago.
		if listing, err = s.catalog.Since(ctx, s.cluster, began); err != nil {
			return err
		}
		refusal = s.checkBase(listing, snapshots)
	}
	if listing.IsMergingAnyOf(s.status.LvolID, snapshots) {
		return status.Progressing("waiting until the backend has merged the backup of one of the volume's snapshots")
	}
	return refusal
}

// checkBase fails if the cluster cannot restore, or if the backup that this one would build on is unusable.
func (s *backupScope) checkBase(listing *backupchain.Listing, snapshots []storage.Snapshot) error {
	if why := backupchain.NoRestores(s.cluster, listing.State); why != "" {
		return status.Failed("the backup could not be restored: %s", why)
	}
	base := listing.Base(s.status.LvolID, snapshots)
	if base.ID != "" && base.VolumeID != s.status.LvolID {
		return status.Failed("the backup would lack older data, since the backend has filed that of snapshot %s "+
			"under a clone of this volume; delete that snapshot and its clones, or %s", base.SnapshotName, backupchain.CopyRemedy)
	}
	if flaw, flawed := listing.Flaw(base.ID); flawed {
		return status.Failed("the backup would build on backup %s, which %s; %s",
			flaw.BackupID, flaw.Cause, backupchain.NewChainRemedy)
	}
	return nil
}

// recordFlaws stores each volume's damaged backups in its BackupChain, because the evidence can vanish: with a deleted
// clone, or with the records of another volume that had the same numbers.
func recordFlaws(
	ctx context.Context, env deps.Env, cluster *v1alpha1.StorageCluster, audit *lineage.Audit,
) error {
	for _, volume := range audit.Volumes() {
		var damaged []v1alpha1.DamagedBackup
		for _, flaw := range audit.Flaws(volume) {
			damaged = append(damaged, v1alpha1.DamagedBackup(flaw))
		}
		damaged = damaged[:min(len(damaged), maxDamaged)]
		chain := backupchain.NewChain(cluster, volume)
		if err := env.Client.Get(ctx, client.ObjectKeyFromObject(chain), chain); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("reading BackupChain %s: %w", volume, err)
		}
		if slices.Equal(chain.Status.Damaged, damaged) {
			continue
		}
		err := backupchain.Record(ctx, env, cluster, volume, func(chain *v1alpha1.BackupChainStatus) {
			// Keep the stored flaws that the audit lacks: it may have been made before the cache showed them.
			for _, known := range chain.Damaged {
				if _, listed := audit.Backup(known.BackupID); listed && !slices.ContainsFunc(damaged, sameBackup(known)) {
					damaged = append(damaged, known)
				}
			}
			chain.Damaged = damaged
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func sameBackup(a v1alpha1.DamagedBackup) func(v1alpha1.DamagedBackup) bool {
	return func(b v1alpha1.DamagedBackup) bool { return a.BackupID == b.BackupID }
}
