package operation

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// PlaceholderCluster takes the place of a deleted StorageCluster, so that work under way can still restore service. It has no ledger,
// and so grants nothing.
func PlaceholderCluster(namespace, uuid string) *v1alpha1.StorageCluster {
	return &v1alpha1.StorageCluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: uuid},
		Status:     v1alpha1.StorageClusterStatus{UUID: uuid},
	}
}

// IsPlaceholder reports whether the cluster came from PlaceholderCluster.
func IsPlaceholder(cluster *v1alpha1.StorageCluster) bool { return cluster.UID == "" }
