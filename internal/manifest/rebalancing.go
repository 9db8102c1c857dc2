package manifest

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// Rebalancing is the VolumeMigration that carries out one migration of the plan made at that time.
func Rebalancing(cluster *v1alpha1.StorageCluster, planned time.Time, volumeID, pv, target string) *v1alpha1.VolumeMigration {
	return &v1alpha1.VolumeMigration{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cluster.Namespace, Name: fmt.Sprintf("rebalance-%s-%x", volumeID, planned.UnixMilli()),
			Labels:          map[string]string{v1alpha1.LabelRebalancer: "true", "storage.simplyblock.io/cluster": cluster.Name},
			Finalizers:      []string{v1alpha1.FinalizerOperation},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(cluster, v1alpha1.GroupVersion.WithKind("StorageCluster"))},
		},
		Spec: v1alpha1.VolumeMigrationSpec{PVName: pv, TargetNodeUUID: target},
	}
}
