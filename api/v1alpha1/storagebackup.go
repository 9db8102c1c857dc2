package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Labels on StorageBackups.
const (
	// LabelImported, if "true", marks an object that mirrors a backup found in the backend. It
	// counts only in the cluster's namespace, and the object's name is the backup's UUID.
	LabelImported = "storage.simplyblock.io/imported"
	// LabelScheduled, if "true", lets the PVC's BackupPolicy thin the backup. "false" keeps it.
	LabelScheduled = "ballast.simplyblock.io/scheduled"
)

// BackupPhase is how a StorageBackup stands.
type BackupPhase string

// The phases. Only a Done backup is good.
const (
	BackupPending    BackupPhase = "Pending"
	BackupInProgress BackupPhase = "InProgress"
	BackupDone       BackupPhase = "Done"
	BackupFailed     BackupPhase = "Failed"
	// BackupSuspect means that a restore of it, or of a backup that it builds on, has failed. A restore may still be tried.
	BackupSuspect BackupPhase = "Suspect"
	// BackupMerging and BackupMerged mean that the backend folds, or has folded, it into the next one.
	BackupMerging BackupPhase = "Merging"
	BackupMerged  BackupPhase = "Merged"
	// BackupDeleting and BackupMissing mean that it was deleted in the backend.
	BackupDeleting BackupPhase = "Deleting"
	BackupMissing  BackupPhase = "Missing"
)

// Open reports whether the backup is yet to be made.
func (p BackupPhase) Open() bool { return p == "" || p == BackupPending || p == BackupInProgress }

// Restorable reports whether a restore of the backup may be tried.
func (p BackupPhase) Restorable() bool { return p == BackupDone || p == BackupSuspect }

// Unusable reports whether the backup has ended without data to restore. It is false for a phase that
// this version does not know.
func (p BackupPhase) Unusable() bool {
	return p == BackupFailed || p == BackupMerging || p == BackupMerged || p == BackupDeleting || p == BackupMissing
}

// The reasons of events on backups and restores.
const (
	EventBackupCompleted  = "BackupCompleted"
	EventBackupFailed     = "BackupFailed"
	EventBackupLost       = "BackupLost"
	EventBackupsDeleted   = "BackupsDeleted"
	EventBackupsRetained  = "BackupsRetained"
	EventPolicyTakenOver  = "BackupPolicyTakenOver"
	EventRestoreCompleted = "RestoreCompleted"
	EventRestoreFailed    = "RestoreFailed"
	EventPolicyRestored   = "BackupPolicyRestored"
	EventRestoreRepeated  = "RestoreRepeated"
)

// ReasonAwaitingBackups is the reason of a StorageNode that only open backup work keeps from joining
// its cluster. No new backup, restore or fold starts meanwhile.
const ReasonAwaitingBackups = "AwaitingBackups"

// StorageBackupSpec asks for one backup of a PVC.
type StorageBackupSpec struct {
	Decoding `json:"-"`

	// ClusterName names the StorageCluster: in this namespace, or else in the operator's.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	ClusterName string `json:"clusterName"`
	// PVCRef names the PVC to back up. It is read once, when the backup starts.
	PVCRef *PVCReference `json:"pvcRef,omitempty"`
	// SnapshotName names the snapshot to take. If the volume has one of that name, it is backed
	// up instead. Default: backup-<name>.
	SnapshotName string `json:"snapshotName,omitempty"`
	// SetName names the BackupSet that takes the snapshot. The set fills it in.
	// +kubebuilder:validation:MaxLength=253
	SetName string `json:"setName,omitempty"`
	// SourceClusterUUID marks an object that a BackupImport made. Nothing is created or deleted for it.
	SourceClusterUUID string `json:"sourceClusterUUID,omitempty"`
	// DeletionPolicy Delete destroys all of the volume's backups, if this object is its last.
	// Default: Retain.
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
	// ActiveDeadlineSeconds fails a backup that has run for this long. Default: four hours.
	// +kubebuilder:validation:Minimum=1
	ActiveDeadlineSeconds *int32 `json:"activeDeadlineSeconds,omitempty"`
}

// PVCReference names a PVC.
type PVCReference struct {
	Name string `json:"name"`
	// Namespace defaults to the object's. Only an object in the cluster's namespace may name another.
	Namespace string `json:"namespace,omitempty"`
}

// StorageBackupStatus describes the backup and what it was made from.
type StorageBackupStatus struct {
	StandardStatus `json:",inline"`

	Phase   BackupPhase `json:"phase,omitempty"`
	Message string      `json:"message,omitempty"`
	// APIStatus is the backend's own word for the phase.
	APIStatus string `json:"apiStatus,omitempty"`

	ClusterUUID       string `json:"clusterUUID,omitempty"`
	SourceClusterUUID string `json:"sourceClusterUUID,omitempty"`
	PVCNamespace      string `json:"pvcNamespace,omitempty"`
	PVName            string `json:"pvName,omitempty"`
	PoolName          string `json:"poolName,omitempty"`
	PoolUUID          string `json:"poolUUID,omitempty"`
	LvolID            string `json:"lvolID,omitempty"`
	LvolName          string `json:"lvolName,omitempty"`
	NodeID            string `json:"nodeID,omitempty"`
	FSType            string `json:"fsType,omitempty"`
	// VolumeMode is the source PV's, and the default of a restore.
	VolumeMode string `json:"volumeMode,omitempty"`
	// Size is the volume's, in bytes. A restore must request at least as much.
	Size         int64               `json:"size,omitempty"`
	AllowedHosts []map[string]string `json:"allowedHosts,omitempty"`

	// PVC is the PVC as it was, and the default of a restore.
	PVC *BackedUpPVC `json:"pvc,omitempty"`
	// Set is the run of several PVCs that the backup belongs to.
	Set *SetMembership `json:"set,omitempty"`
	// Bucket is set for a backup that was imported from a lost cluster's bucket. The backend has no record of it.
	Bucket string `json:"bucket,omitempty"`
	// Damage is set for a backup that would not restore the volume's data.
	Damage *DamagedBackup `json:"damage,omitempty"`

	// SnapshotNotBefore is the time of the volume's newest snapshot when the backup began.
	SnapshotNotBefore *metav1.Time `json:"snapshotNotBefore,omitempty"`
	SnapshotID        string       `json:"snapshotID,omitempty"`
	SnapshotName      string       `json:"snapshotName,omitempty"`
	// SnapshotTakenAt is when Ballast learnt that its own snapshot exists. It is cleared when that
	// snapshot is given up, to be taken again.
	SnapshotTakenAt *metav1.MicroTime `json:"snapshotTakenAt,omitempty"`
	// SnapshotBorrowed is true if the snapshot was there before, so that Ballast never deletes it.
	SnapshotBorrowed bool `json:"snapshotBorrowed,omitempty"`

	// UnansweredAt is set while the backend may be working on a request for this backup that it has
	// not answered. No other backup of the cluster is asked for meanwhile.
	UnansweredAt *metav1.MicroTime `json:"unansweredAt,omitempty"`

	BackupID     string `json:"backupID,omitempty"`
	PrevBackupID string `json:"prevBackupID,omitempty"`
	// S3ID is the backup's number, which rises with each backup.
	S3ID int64 `json:"s3ID,omitempty"`

	// StartedAt is when the backup left the queue.
	StartedAt   *metav1.Time `json:"startedAt,omitempty"`
	CreatedAt   *metav1.Time `json:"createdAt,omitempty"`
	CompletedAt *metav1.Time `json:"completedAt,omitempty"`
	// VerifiedAt is when a test restore of this backup last succeeded.
	VerifiedAt *metav1.Time `json:"verifiedAt,omitempty"`
}

// StorageBackup is one restore point of a PVC, kept in S3.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="PVC",type=string,JSONPath=`.spec.pvcRef.name`
// +kubebuilder:printcolumn:name="BackupID",type=string,JSONPath=`.status.backupID`
// +kubebuilder:printcolumn:name="Snapshot",type=string,JSONPath=`.status.snapshotName`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Verified",type=date,JSONPath=`.status.verifiedAt`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`,priority=1
type StorageBackup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec StorageBackupSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status StorageBackupStatus `json:"status,omitempty"`
}

// Standard returns the conditions and the observed generation.
func (o *StorageBackup) Standard() *StandardStatus { return &o.Status.StandardStatus }

// StorageBackupList is a list of StorageBackup objects.
// +kubebuilder:object:root=true
type StorageBackupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []StorageBackup `json:"items"`
}
