package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Annotations that name a PVC's BackupPolicy, in its own namespace or else the cluster's. The first wins.
const (
	AnnotationBackupPolicy       = "simplyblock.io/backup-policy"
	AnnotationLegacyBackupPolicy = "simplybk/backup-policy"
)

// Annotations that, if set, must equal the UUID of a PVC's volume for it to be backed up.
const (
	AnnotationLvolID       = "simplyblock.io/lvol-id"
	AnnotationLegacyLvolID = "simplybk/lvol-id"
)

// ConditionCapped is true when maxVersions or maxAge keeps less than the schedule asks for.
const ConditionCapped = "Capped"

// ConditionBehind is true when the backups of some of a policy's PVCs come later than its schedule says.
const ConditionBehind = "Behind"

// PolicyPhase is how a BackupPolicy stands.
type PolicyPhase string

// The phases.
const (
	PolicyPending PolicyPhase = "Pending"
	PolicyActive  PolicyPhase = "Active"
	PolicyFailed  PolicyPhase = "Failed"
)

// BackupPolicySpec says when to back up, and what to keep.
type BackupPolicySpec struct {
	Decoding `json:"-"`

	// ClusterName names the StorageCluster: in this namespace, or else in the operator's.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	ClusterName string `json:"clusterName"`
	// Selector picks the PVCs of one application, in this namespace. A PVC's annotation wins over it.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Hooks freeze the application while its snapshots are taken. They apply only to PVCs in this namespace.
	Hooks *BackupHooks `json:"hooks,omitempty"`
	// Schedule lists interval,count pairs with rising intervals, such as "15m,4 60m,11 24h,7".
	// Backups are made at the first interval, and each pair keeps count of them, an interval apart.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^(\d+[mhdw],\d+)( +\d+[mhdw],\d+)*$`
	// +kubebuilder:validation:XValidation:rule="self.matches('^(0*[1-9][0-9]*[mhdw],0*[1-9][0-9]*( +|$))+$')",messageExpression="'the pair at position %d is not interval,count with numbers from 1 and a unit of m, h, d or w; example: 15m,4 60m,11 24h,7'.format([self.find('^(0*[1-9][0-9]*[mhdw],0*[1-9][0-9]*( +|$))*').size() + 1])"
	Schedule string `json:"schedule,omitempty"`
	// MaxVersions caps the scheduled backups kept per PVC, and thins the finest tier first.
	// +kubebuilder:validation:XValidation:rule="self >= 0",message="must not be negative; 0 means no cap"
	MaxVersions int `json:"maxVersions,omitempty"`
	// MaxAge caps the age of scheduled backups, such as 7d. The newest good one always stays.
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^[1-9]\d*[mhdw]$`
	// +kubebuilder:validation:XValidation:rule="self.matches('^[1-9][0-9]*[mhdw]$')",messageExpression="'wrong at position %d: write a whole number from 1 and one of m, h, d or w; example: 7d'.format([self.find('^([1-9][0-9]*[mhdw]?)?').size() + 1])"
	MaxAge string `json:"maxAge,omitempty"`
	// TestRestoreInterval, such as 7d, has each PVC's newest backup restored to a scratch volume.
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^[1-9][0-9]*[mhdw]$')",messageExpression="'wrong at position %d: write a whole number from 1 and one of m, h, d or w; example: 7d'.format([self.find('^([1-9][0-9]*[mhdw]?)?').size() + 1])"
	TestRestoreInterval string `json:"testRestoreInterval,omitempty"`
	// ActiveDeadlineSeconds fails a scheduled backup that has run for this long, so that the
	// schedule goes on. Default: four hours.
	// +kubebuilder:validation:Minimum=1
	ActiveDeadlineSeconds *int32 `json:"activeDeadlineSeconds,omitempty"`
}

// BackupHooks are shell commands that run in each pod that uses one of the PVCs. The container needs sh, sleep and timeout.
type BackupHooks struct {
	// Freeze must return once the application has stopped writing.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Freeze string `json:"freeze"`
	// Thaw lets it write again. It runs even if Freeze fails, and may run twice.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Thaw string `json:"thaw"`
	// Container runs the commands. It may be left out for a pod that has only one.
	// +kubebuilder:validation:MaxLength=63
	Container string `json:"container,omitempty"`
	// TimeoutSeconds is when the pod thaws by itself, counted from the start of Freeze. Default: 30.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=300
	TimeoutSeconds *int32 `json:"timeoutSeconds,omitempty"`
}

// BackupPolicyStatus lists the PVCs that follow the policy. Their BackupChains tell how each fares.
type BackupPolicyStatus struct {
	StandardStatus `json:",inline"`

	Phase       PolicyPhase `json:"phase,omitempty"`
	Message     string      `json:"message,omitempty"`
	ClusterUUID string      `json:"clusterUUID,omitempty"`
	// PolicyID is the backend policy that simplyblock's operator made, until Ballast has replaced it.
	PolicyID      string         `json:"policyID,omitempty"`
	AttachedLvols []AttachedLvol `json:"attachedLvols,omitempty"`
	// LastSet is the newest BackupSet in this namespace that has ended.
	LastSet *SetSummary `json:"lastSet,omitempty"`
}

// SetSummary tells how a BackupSet went.
type SetSummary struct {
	Name  string   `json:"name"`
	Phase SetPhase `json:"phase"`
	// +optional
	SetSnapshots `json:",inline"`
}

// AttachedLvol is a volume that follows a policy.
type AttachedLvol struct {
	PVCName      string `json:"pvcName"`
	PVCNamespace string `json:"pvcNamespace"`
	LvolID       string `json:"lvolID"`
}

// BackupPolicy backs up the PVCs that it selects, or that name it in an annotation. Their backups outlive it.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.clusterName`
// +kubebuilder:printcolumn:name="Schedule",type=string,JSONPath=`.spec.schedule`
// +kubebuilder:printcolumn:name="MaxVersions",type=integer,JSONPath=`.spec.maxVersions`
// +kubebuilder:printcolumn:name="MaxAge",type=string,JSONPath=`.spec.maxAge`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`,priority=1
type BackupPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec BackupPolicySpec `json:"spec"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status BackupPolicyStatus `json:"status,omitempty"`
}

// Standard returns the conditions and the observed generation.
func (o *BackupPolicy) Standard() *StandardStatus { return &o.Status.StandardStatus }

// BackupPolicyList is a list of BackupPolicy objects.
// +kubebuilder:object:root=true
type BackupPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []BackupPolicy `json:"items"`
}
