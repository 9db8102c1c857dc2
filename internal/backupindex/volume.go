// Package backupindex keeps, in a cluster's bucket, all that is needed to find and restore its backups without the cluster: one
// JSON object for each volume. It holds no key and no secret.
package backupindex

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

// format is the version of the objects.
const format = 1

// Volume lists one volume's backups, oldest first.
type Volume struct {
	Format int `json:"format"`
	// Cluster and ID are UUIDs.
	Cluster string  `json:"cluster"`
	ID      string  `json:"id"`
	Name    string  `json:"name"`
	Backups []Entry `json:"backups"`
}

// Entry is one link of the chain.
type Entry struct {
	ID       string `json:"id"`
	Previous string `json:"previous,omitempty"`
	// Number begins the keys of its data.
	Number       int64     `json:"number"`
	Size         int64     `json:"size"`
	CreatedAt    time.Time `json:"createdAt"`
	Snapshot     string    `json:"snapshot"`
	AllowedHosts []string  `json:"allowedHosts,omitempty"`
	// Merging means that the backend may have merged it into the next one since this was written.
	Merging bool                    `json:"merging,omitempty"`
	Damage  *v1alpha1.DamagedBackup `json:"damage,omitempty"`
	// Point is nil for a backup that is only there because later ones build on it.
	Point *Point `json:"point,omitempty"`
}

// Point is what Kubernetes knew of a restore point.
type Point struct {
	Suspect    bool                    `json:"suspect,omitempty"`
	Pool       string                  `json:"pool,omitempty"`
	FSType     string                  `json:"fsType,omitempty"`
	VolumeMode string                  `json:"volumeMode,omitempty"`
	PVC        *v1alpha1.BackedUpPVC   `json:"pvc,omitempty"`
	Set        *v1alpha1.SetMembership `json:"set,omitempty"`
}

// PointOf takes the point from a StorageBackup's status.
func PointOf(s *v1alpha1.StorageBackupStatus) *Point {
	return &Point{Pool: s.PoolName, FSType: s.FSType, VolumeMode: s.VolumeMode, PVC: s.PVC, Set: s.Set}
}

// Describe fills in what a StorageBackup's status lacks.
func (p *Point) Describe(s *v1alpha1.StorageBackupStatus) {
	s.PoolName, s.PVC, s.Set = cmp.Or(s.PoolName, p.Pool), cmp.Or(s.PVC, p.PVC), cmp.Or(s.Set, p.Set)
	if s.VolumeMode == "" && p.VolumeMode != "" {
		s.FSType, s.VolumeMode = p.FSType, p.VolumeMode
	}
	if s.PVC != nil {
		s.PVCNamespace = s.PVC.Namespace
	}
}

// Find returns the entry of a backup, or a zero one.
func (v *Volume) Find(id string) Entry {
	if i := slices.IndexFunc(v.Backups, func(e Entry) bool { return e.ID == id }); i >= 0 {
		return v.Backups[i]
	}
	return Entry{}
}

// Record returns an entry as the backend listed it.
func (v *Volume) Record(e Entry) storage.Backup {
	return storage.Backup{
		ID: e.ID, PreviousID: e.Previous, Number: e.Number, Status: storage.BackupCompleted, VolumeID: v.ID, VolumeName: v.Name,
		SnapshotName: e.Snapshot, SourceClusterID: v.Cluster, Size: e.Size, AllowedHosts: e.AllowedHosts, CreatedAt: e.CreatedAt,
	}
}

// Points returns the restore points that are not damaged, and have all the links that they need.
func (v *Volume) Points() (points []Entry) {
	whole := sets.New("")
	for _, entry := range v.Backups {
		if whole.Has(entry.Previous) && entry.Damage == nil && entry.ID != "" {
			whole.Insert(entry.ID)
			if entry.Point != nil {
				points = append(points, entry)
			}
		}
	}
	return points
}

// chain returns the entries that a restore point needs, newest first, or none if it is no restore point.
func (v *Volume) chain(id string) (chain []Entry) {
	if !slices.ContainsFunc(v.Points(), func(e Entry) bool { return e.ID == id }) {
		return nil
	}
	for _, entry := range slices.Backward(v.Backups) {
		if entry.ID == id {
			chain, id = append(chain, entry), entry.Previous
		}
	}
	return chain
}
