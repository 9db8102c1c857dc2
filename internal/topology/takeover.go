package topology

import (
	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
)

// CheckClusterVersion refuses a StorageCluster that was stored under the API of simplyblock's operator
// 26.2.8 or older. The schema requires maxSubsystemCount, so only such a cluster lacks it. Its storage-node pods
// read other settings, and could not start with those that Ballast would write.
func CheckClusterVersion(cluster *v1alpha1.StorageCluster) error {
	if cluster.Spec.MaxSubsystemCount > 0 {
		return nil
	}
	return status.Stalled(v1alpha1.ReasonUnsupportedVersion,
		"spec.maxSubsystemCount: StorageCluster %s has none, so it comes from simplyblock's operator 26.2.8 or older, "+
			"and Ballast leaves its storage-node pods alone; uninstall Ballast, restore that release's CRDs "+
			"and your manifests, and upgrade simplyblock first", cluster.Name)
}
