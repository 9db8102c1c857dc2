package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ImportPhase is how a BackupImport stands.
type ImportPhase string

// The phases. simplyblock's operator also wrote Exporting, which counts as Pending.
const (
	ImportPending   ImportPhase = "Pending"
	ImportImporting ImportPhase = "Importing"
	ImportDone      ImportPhase = "Done"
	ImportFailed    ImportPhase = "Failed"
)

// Final reports whether the import has ended.
func (p ImportPhase) Final() bool { return p == ImportDone || p == ImportFailed }

// The reasons of events on a BackupImport.
const (
	EventImportCompleted    = "ImportCompleted"
	EventImportFailed       = "ImportFailed"
	EventImportSourceLookup = "ImportSourceClusterLookupError"
	EventImportTargetLookup = "ImportTargetClusterLookupError"
	EventImportExportFailed = "ImportExportFailed"
	EventImportCreateFailed = "ImportStorageBackupCreateFailed"
)

// BackupImportSpec says whose backups a cluster should be able to restore.
// +kubebuilder:validation:XValidation:rule="has(self.sourceBucket) != has(self.sourceClusterName)",message="set either sourceBucket or sourceClusterName"
// +kubebuilder:validation:XValidation:rule="has(self.sourceBucket) || has(self.sourceBackupID)",message="sourceClusterName needs sourceBackupID"
type BackupImportSpec struct {
	// TargetClusterName names the StorageCluster that will restore, in this namespace.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	TargetClusterName string `json:"targetClusterName"`
	// SourceBucket is a lost cluster's bucket, simplyblock-backup-<its UUID>, in the target's S3 store.
	// +kubebuilder:validation:MaxLength=128
	SourceBucket string `json:"sourceBucket,omitempty"`
	// SourceClusterName names another StorageCluster in this namespace, which uses the same S3 store.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	SourceClusterName string `json:"sourceClusterName,omitempty"`
	// SourceBackupID is the UUID of the one backup to import. Default: all of the bucket's.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_-]{1,128}$`
	SourceBackupID string `json:"sourceBackupID,omitempty"`
}

// BackupImportStatus describes what was imported.
type BackupImportStatus struct {
	StandardStatus `json:",inline"`

	Phase   ImportPhase `json:"phase,omitempty"`
	Message string      `json:"message,omitempty"`

	SourceClusterUUID string `json:"sourceClusterUUID,omitempty"`
	TargetClusterUUID string `json:"targetClusterUUID,omitempty"`
	// ImportedBackupID and StorageBackupRef are set for an import of one backup.
	ImportedBackupID string `json:"importedBackupID,omitempty"`
	StorageBackupRef string `json:"storageBackupRef,omitempty"`
	// Imported counts the backups.
	Imported    int32        `json:"imported,omitempty"`
	CompletedAt *metav1.Time `json:"completedAt,omitempty"`
}

// SourcePhase is how far a cluster has turned to another cluster's bucket.
type SourcePhase string

// The phases.
const (
	// SourceClosing lasts until the cluster's own backups, restores and merges have ended.
	SourceClosing SourcePhase = "Closing"
	// SourceOpen lets restores read the other bucket.
	SourceOpen SourcePhase = "Open"
	// SourceReturning lasts until every node uses the cluster's own bucket again.
	SourceReturning SourcePhase = "Returning"
)

// BackupSource is set while a cluster restores another cluster's backups. Its nodes use one bucket at a time.
type BackupSource struct {
	// ClusterUUID is the other cluster's.
	ClusterUUID string      `json:"clusterUUID"`
	Phase       SourcePhase `json:"phase"`
	// Message says what the phase waits for.
	Message string `json:"message,omitempty"`
}

// BackupImport makes StorageBackups of another cluster's backups. It copies no data.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=bi
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Source",type=string,JSONPath=`.spec.sourceClusterName`
// +kubebuilder:printcolumn:name="Target",type=string,JSONPath=`.spec.targetClusterName`
// +kubebuilder:printcolumn:name="BackupRef",type=string,JSONPath=`.status.storageBackupRef`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type BackupImport struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec BackupImportSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status BackupImportStatus `json:"status,omitempty"`
}

// Standard returns the conditions and the observed generation.
func (o *BackupImport) Standard() *StandardStatus { return &o.Status.StandardStatus }

// BackupImportList is a list of BackupImport objects.
// +kubebuilder:object:root=true
type BackupImportList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []BackupImport `json:"items"`
}
