package backupindex

import (
	"cmp"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/policy/lineage"
	"github.com/ballast-storage/ballast/internal/storage"
)

// build describes a volume's backups as the backend and Kubernetes know them now.
func build(cluster, id string, audit *lineage.Audit, chain *v1alpha1.BackupChainStatus, objects []v1alpha1.StorageBackup) *Volume {
	byID := make(map[string]*v1alpha1.StorageBackupStatus, len(objects))
	for i := range objects {
		// The cache may not show a new backup's ID yet, but its snapshot was saved before the request.
		byID[cmp.Or(objects[i].Status.BackupID, objects[i].Status.SnapshotID)] = &objects[i].Status
	}
	volume, dropped := &Volume{Format: format, Cluster: cluster, ID: id}, backupchain.Dropped(chain)
	mayMerge := chain.FoldAge != nil
	for _, record := range audit.Of(id) {
		merging := record.Status == storage.BackupMerging
		if cmp.Or(record.SourceClusterID, cluster) != cluster || record.Status != storage.BackupCompleted && !merging {
			continue
		}
		isDropped := dropped.Has(record.Number)
		mayMerge = mayMerge && isDropped
		entry := Entry{
			ID: record.ID, Previous: record.PreviousID, Number: record.Number, Size: record.Size, CreatedAt: record.CreatedAt.UTC(),
			Snapshot: record.SnapshotName, AllowedHosts: record.AllowedHosts, Merging: merging || mayMerge,
		}
		if flaw, flawed := audit.Flaw(record.ID); flawed {
			entry.Damage = new(v1alpha1.DamagedBackup(flaw))
		}
		object := cmp.Or(byID[record.ID], byID[record.SnapshotID], &v1alpha1.StorageBackupStatus{})
		if !merging && !isDropped && !object.Phase.Unusable() {
			phase, _ := backupchain.Judge(chain.Suspect, record.Number)
			entry.Point = PointOf(object)
			entry.Point.Suspect = phase == v1alpha1.BackupSuspect
		}
		volume.Name, volume.Backups = record.VolumeName, append(volume.Backups, entry)
	}
	return volume
}

// inherit keeps what only the stored object still knows, as after the loss of Kubernetes. A point of which nothing is known, such
// as a backup made with sbctl, gets the PVC of its nearest neighbour.
func (v *Volume) inherit(stored *Volume) {
	old := make(map[string]Entry, len(stored.Backups))
	for _, entry := range stored.Backups {
		old[entry.ID] = entry
	}
	var neighbour *Point
	var unknown []*Point
	for i := range v.Backups {
		entry := &v.Backups[i]
		entry.Damage = cmp.Or(entry.Damage, old[entry.ID].Damage)
		point := entry.Point
		if point == nil {
			continue
		}
		if before := old[entry.ID].Point; point.PVC == nil && before != nil && before.PVC != nil {
			*point = *before
		}
		if point.PVC != nil {
			neighbour = point
		} else {
			unknown = append(unknown, point)
		}
		if neighbour != nil {
			for _, p := range unknown {
				p.Pool, p.FSType, p.VolumeMode, p.PVC = neighbour.Pool, neighbour.FSType, neighbour.VolumeMode, neighbour.PVC
			}
			unknown = nil
		}
	}
}
