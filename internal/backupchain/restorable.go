package backupchain

import (
	"cmp"
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/lineage"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// The remedies that several messages share.
const (
	// CopyRemedy is for a volume that cannot have good backups. It must not be cloned for that.
	CopyRemedy = "copy the data into a new, empty PVC (one without a dataSource), and back that up"
	// NewChainRemedy is for a volume whose chain is of no more use.
	NewChainRemedy = "to begin a new chain, " + CopyRemedy + "; or give up all of this PVC's backups: " +
		"delete its StorageBackups, last of all one that has a backupID, with deletionPolicy: Delete"
)

// CloneRefusal says why a clone gets no backups.
const CloneRefusal = "the volume is a clone of a snapshot or of another PVC; the backend's backups of a clone " +
	"leave changes out, and can spoil its parent's; " + CopyRemedy

// EncryptedElsewhere says why an encrypted volume's backup is not restored in another cluster.
const EncryptedElsewhere = "the volume was encrypted, and its keys are not in the bucket; only its own cluster can restore it, " +
	"with its control plane's database and any Vault, since the backend takes no keys with an import and would hand over ciphertext"

// NoRestores says why a cluster can restore no backup at all, or returns "".
func NoRestores(cluster *v1alpha1.StorageCluster, state *storage.State) string {
	// Without a fabricType, as after an adoption, volumes that all use RDMA rule nothing out.
	if cluster.Spec.FabricType == "" || slices.Contains(topology.Fabrics(cluster, state), "tcp") {
		return ""
	}
	return "the backend restores only over TCP, which the spec.fabricType of StorageCluster " + cluster.Name +
		" leaves out; keep data that needs backups in a cluster with fabricType \"tcp,rdma\""
}

// DescribeDamage says what a flaw means for a backup.
func DescribeDamage(flaw lineage.Flaw, backupID string) string {
	return "it would not restore the volume's data: " + flaw.Describe(backupID)
}

// Damage says why a backup will never be good, or returns "".
func (l *Listing) Damage(backupID string) string {
	if flaw, flawed := l.Flaw(backupID); flawed {
		return DescribeDamage(flaw, backupID)
	}
	return ""
}

// Unrestorable says why a backup must not be restored now, or returns "".
func (l *Listing) Unrestorable(cluster *v1alpha1.StorageCluster, backupID string) string {
	return cmp.Or(l.Damage(backupID), NoRestores(cluster, l.State))
}
