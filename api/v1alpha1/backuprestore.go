package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// AnnotationRestoredFrom on a PVC holds the UUID of the backup that it was restored from.
const AnnotationRestoredFrom = "ballast.simplyblock.io/restored-from"

// RestorePhase is how a BackupRestore stands.
type RestorePhase string

// The phases.
const (
	RestorePending    RestorePhase = "Pending"
	RestoreInProgress RestorePhase = "InProgress"
	RestorePVCBinding RestorePhase = "PVCBinding"
	RestoreDone       RestorePhase = "Done"
	RestoreFailed     RestorePhase = "Failed"
)

// Final reports whether the restore has ended.
func (p RestorePhase) Final() bool { return p == RestoreDone || p == RestoreFailed }

// BackupRestoreSpec asks for a backup's data in a new PVC.
// +kubebuilder:validation:XValidation:rule="(has(self.test) && self.test) == (has(oldSelf.test) && oldSelf.test)",message="test is immutable"
type BackupRestoreSpec struct {
	Decoding `json:"-"`

	// ClusterName names the StorageCluster: in this namespace, or else in the operator's.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	ClusterName string `json:"clusterName"`
	// BackupRef names a StorageBackup in this namespace.
	// +kubebuilder:validation:XValidation:rule="self.name == oldSelf.name",message="is immutable"
	BackupRef BackupReference `json:"backupRef"`
	// TargetPool is a pool's name or UUID. Default: the backup's pool.
	TargetPool string `json:"targetPool,omitempty"`
	// TargetNode is the UUID of an online storage node.
	TargetNode string `json:"targetNode,omitempty"`
	// PVCTemplate describes the new PVC. What it leaves out is as it was in the PVC that was backed up.
	PVCTemplate PVCTemplate `json:"pvcTemplate"`
	// Test restores to a scratch volume, records the result on the backup and deletes the volume.
	// It makes no PVC.
	Test bool `json:"test,omitempty"`
}

// BackupReference names a StorageBackup.
type BackupReference struct {
	Name string `json:"name"`
}

// PVCTemplate describes a PVC to create.
type PVCTemplate struct {
	Metadata PVCMetadata                      `json:"metadata,omitempty"`
	Spec     corev1.PersistentVolumeClaimSpec `json:"spec"`
}

// PVCMetadata is what a template may say of a PVC's metadata.
type PVCMetadata struct {
	// Namespace defaults to the restore's. Only a restore in the cluster's namespace may name another.
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace,omitempty"`
	// Name defaults to <restore>-restored.
	Name        string            `json:"name,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// BackupRestoreStatus describes the restore and what it made.
type BackupRestoreStatus struct {
	StandardStatus `json:",inline"`

	Phase   RestorePhase `json:"phase,omitempty"`
	Message string       `json:"message,omitempty"`

	ClusterUUID       string `json:"clusterUUID,omitempty"`
	BackupID          string `json:"backupID,omitempty"`
	SourceClusterUUID string `json:"sourceClusterUUID,omitempty"`
	SourceLvolID      string `json:"sourceLvolID,omitempty"`
	FSType            string `json:"fsType,omitempty"`
	VolumeMode        string `json:"volumeMode,omitempty"`

	PoolName       string `json:"poolName,omitempty"`
	PoolUUID       string `json:"poolUUID,omitempty"`
	RestoredLvolID string `json:"restoredLvolID,omitempty"`
	PVName         string `json:"pvName,omitempty"`
	PVCName        string `json:"pvcName,omitempty"`
	PVCNamespace   string `json:"pvcNamespace,omitempty"`

	// Bucket, Size and SourcePVC are the backup's.
	Bucket    string       `json:"bucket,omitempty"`
	Size      int64        `json:"size,omitempty"`
	SourcePVC *BackedUpPVC `json:"sourcePVC,omitempty"`

	// StorageClassName is the new PVC's.
	StorageClassName string `json:"storageClassName,omitempty"`
	// PVCUID is set once the PVC exists. It is Pending until the data is there.
	PVCUID types.UID `json:"pvcUID,omitempty"`
	// AwaitedPVName is set if the PVC was left by an earlier restore, and waits for a PV of that name.
	AwaitedPVName string `json:"awaitedPVName,omitempty"`

	// Request is the last request for the restore.
	Request *Call `json:"request,omitempty"`
	// ChainLength is how many backups the restore reads.
	ChainLength int32 `json:"chainLength,omitempty"`
	// ServingNodes are the UUIDs of the volume's node and its standbys, when the copying began.
	ServingNodes []string `json:"servingNodes,omitempty"`
	// DiscardedLvolID is a volume that may lack data. It is deleted, and the restore begins again.
	DiscardedLvolID string `json:"discardedLvolID,omitempty"`

	StartedAt   *metav1.Time `json:"startedAt,omitempty"`
	CompletedAt *metav1.Time `json:"completedAt,omitempty"`
}

// BackupRestore restores a backup into a new PVC, which outlives it.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=br
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Backup",type=string,JSONPath=`.spec.backupRef.name`
// +kubebuilder:printcolumn:name="PVC",type=string,JSONPath=`.status.pvcName`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`,priority=1
type BackupRestore struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec BackupRestoreSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status BackupRestoreStatus `json:"status,omitempty"`
}

// Standard returns the conditions and the observed generation.
func (o *BackupRestore) Standard() *StandardStatus { return &o.Status.StandardStatus }

// BackupRestoreList is a list of BackupRestore objects.
// +kubebuilder:object:root=true
type BackupRestoreList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []BackupRestore `json:"items"`
}
