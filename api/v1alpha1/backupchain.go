package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Never stands for the time of something that has not happened.
const Never = "never"

// The conditions of a BackupChain, and their reasons. The reasons also name warnings on the PVC.
const (
	// ConditionOverdue is true when a PVC names a policy, but lacks a good backup as recent as that promises.
	ConditionOverdue = "Overdue"
	// ConditionVerified tells how the last test restore went.
	ConditionVerified = "Verified"
	// ConditionFoldable is false when the backend cannot fold the dropped backups, so that the chain only grows.
	ConditionFoldable = "Foldable"

	ReasonOnSchedule        = "OnSchedule"
	ReasonNoPolicy          = "NoPolicy"
	ReasonBackupOverdue     = "BackupOverdue"
	ReasonPolicyUnusable    = "BackupPolicyUnusable"
	ReasonForeignPolicy     = "ForeignBackupPolicy"
	ReasonTestRestoreFailed = "TestRestoreFailed"
	ReasonBackupsRefused    = "BackupsRefused"
	ReasonChainDamaged      = "BackupChainDamaged"
	ReasonChainSuspect      = "BackupChainSuspect"
	ReasonChainGrowing      = "BackupChainGrowing"
	ReasonUnrestorable      = "BackupsUnrestorable"
)

// BackupChainSpec says whose volume it is.
type BackupChainSpec struct {
	// ClusterName names the StorageCluster, in the same namespace.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	ClusterName string `json:"clusterName"`
}

// BackupChainStatus tells how well a volume is protected, and holds what Ballast must remember for it.
type BackupChainStatus struct {
	StandardStatus `json:",inline"`

	// PVCNamespace and PVCName name the volume's PVC, or the last one that it had.
	PVCNamespace string `json:"pvcNamespace,omitempty"`
	PVCName      string `json:"pvcName,omitempty"`
	// Policy is the namespace/name of the BackupPolicy that the PVC follows.
	Policy     string       `json:"policy,omitempty"`
	AttachedAt *metav1.Time `json:"attachedAt,omitempty"`
	// LastGoodBackup is the RFC 3339 time of the newest backup that is Done, or "never".
	LastGoodBackup string `json:"lastGoodBackup,omitempty"`
	// LastVerifiedBackup is that of the newest backup that has passed a test restore, or "never".
	LastVerifiedBackup string `json:"lastVerifiedBackup,omitempty"`
	// RestorePoints counts the backups that are Done.
	// +optional
	RestorePoints int32 `json:"restorePoints"`
	// Tiers count the scheduled ones among them.
	Tiers []BackupTier `json:"tiers,omitempty"`
	// LastRunAt and LastTestAt are when the schedule last began a backup and a test restore.
	LastRunAt  *metav1.Time `json:"lastRunAt,omitempty"`
	LastTestAt *metav1.Time `json:"lastTestAt,omitempty"`

	// Snapshots are those that Ballast will delete, once a newer one is backed up or the volume is gone.
	Snapshots []OwnedSnapshot `json:"snapshots,omitempty"`
	// Dropped are the backups that were thinned or deleted on purpose, and which the backend still holds.
	Dropped []BackupSpan `json:"dropped,omitempty"`
	// Spared are the manual ones among them, which are kept from a fold for a week after their deletion.
	Spared []SparedBackup `json:"spared,omitempty"`
	// Damaged are the backups that would not restore the volume's data, and so neither would any that
	// builds on them.
	Damaged []DamagedBackup `json:"damaged,omitempty"`
	// Suspect is set from when a restore fails until one of that backup, or of a later one, succeeds.
	Suspect *SuspectBackup `json:"suspect,omitempty"`
	// KeptBackTo names the backup that keeps the chain from being folded any further.
	KeptBackTo string `json:"keptBackTo,omitempty"`
	// ForeignPolicy names a policy of the backend's own that applies to the volume.
	ForeignPolicy string `json:"foreignPolicy,omitempty"`
	// FoldAge is set while the backend is told to fold. It is how old the backups to fold were when that began.
	FoldAge *metav1.Duration `json:"foldAge,omitempty"`
	// FoldVersions is how many backups the backend is told to leave.
	FoldVersions int32 `json:"foldVersions,omitempty"`
}

// DamagedBackup is a backup that the backend calls completed, but that lacks data or has another's.
type DamagedBackup struct {
	BackupID string `json:"backupID"`
	Cause    string `json:"cause"`
}

// SuspectBackup says from which backup on a chain cannot be trusted.
type SuspectBackup struct {
	// S3ID is that of the oldest suspect backup.
	S3ID int64 `json:"s3ID"`
	// FailedBackupID and FailedS3ID name the newest backup that the backend could not read back.
	FailedBackupID string `json:"failedBackupID"`
	FailedS3ID     int64  `json:"failedS3ID"`
	// Since is when the first restore failed.
	Since metav1.Time `json:"since"`
}

// BackupTier counts the restore points that one pair of the schedule keeps.
type BackupTier struct {
	Interval string `json:"interval"`
	Kept     int32  `json:"kept"`
}

// OwnedSnapshot is a snapshot that was taken for a backup.
type OwnedSnapshot struct {
	ID       string `json:"id"`
	PoolUUID string `json:"poolUUID"`
	// S3ID is that of its backup, if it has a good one.
	S3ID int64 `json:"s3ID,omitempty"`
}

// BackupSpan covers a volume's backups from one S3ID to another.
type BackupSpan struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
	// Oldest is when the first of them was made.
	Oldest metav1.Time `json:"oldest"`
}

// SparedBackup is a manual backup whose object may have been deleted by mistake.
type SparedBackup struct {
	S3ID      int64       `json:"s3ID"`
	CreatedAt metav1.Time `json:"createdAt"`
	DeletedAt metav1.Time `json:"deletedAt"`
}

// BackupChain is Ballast's record of one volume's backups. It bears the volume's UUID as its name,
// and Ballast creates it in the cluster's namespace.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="PVC-Namespace",type=string,JSONPath=`.status.pvcNamespace`
// +kubebuilder:printcolumn:name="PVC",type=string,JSONPath=`.status.pvcName`
// +kubebuilder:printcolumn:name="Policy",type=string,JSONPath=`.status.policy`
// +kubebuilder:printcolumn:name="Points",type=integer,JSONPath=`.status.restorePoints`
// +kubebuilder:printcolumn:name="Last-Good",type=string,JSONPath=`.status.lastGoodBackup`
// +kubebuilder:printcolumn:name="Last-Verified",type=string,JSONPath=`.status.lastVerifiedBackup`
// +kubebuilder:printcolumn:name="Overdue",type=string,JSONPath=`.status.conditions[?(@.type=="Overdue")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type BackupChain struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec BackupChainSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status BackupChainStatus `json:"status,omitempty"`
}

// Standard returns the conditions and the observed generation.
func (o *BackupChain) Standard() *StandardStatus { return &o.Status.StandardStatus }

// BackupChainList is a list of BackupChain objects.
// +kubebuilder:object:root=true
type BackupChainList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []BackupChain `json:"items"`
}

// OverdueBackups names the PVCs of a cluster whose backups are overdue.
func OverdueBackups(chains []BackupChain, cluster string) []string {
	var pvcs []string
	for _, chain := range chains {
		if chain.Spec.ClusterName == cluster && meta.IsStatusConditionTrue(chain.Status.Conditions, ConditionOverdue) {
			pvcs = append(pvcs, chain.Status.PVCNamespace+"/"+chain.Status.PVCName)
		}
	}
	return pvcs
}
