// Package v1alpha1 holds the resources of the storage.simplyblock.io API group. Their schemas
// accept everything that simplyblock's own operator stored; Ballast's additions are optional.
//
// +kubebuilder:object:generate=true
// +groupName=storage.simplyblock.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion names this API.
var GroupVersion = schema.GroupVersion{Group: "storage.simplyblock.io", Version: "v1alpha1"}

// AddToScheme registers every kind of this API.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&ControlPlane{}, &ControlPlaneList{},
		&StorageCluster{}, &StorageClusterList{},
		&StorageClusterOps{}, &StorageClusterOpsList{},
		&StorageNodeSet{}, &StorageNodeSetList{},
		&StorageNode{}, &StorageNodeList{},
		&StorageNodeOps{}, &StorageNodeOpsList{},
		&StoragePool{}, &StoragePoolList{},
		&StorageReview{}, &StorageReviewList{},
		&StorageHistory{}, &StorageHistoryList{},
		&VolumeMigration{}, &VolumeMigrationList{},
		&Task{}, &TaskList{},
		&Lvol{}, &LvolList{},
		&StorageBackup{}, &StorageBackupList{},
		&BackupRestore{}, &BackupRestoreList{},
		&BackupPolicy{}, &BackupPolicyList{},
		&BackupChain{}, &BackupChainList{},
		&BackupSet{}, &BackupSetList{},
		&BackupImport{}, &BackupImportList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
