package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// NodeAction is what a StorageNodeOps does.
// +kubebuilder:validation:Enum=shutdown;restart;suspend;resume;remove;migrate
type NodeAction string

// The actions on a node.
const (
	ActionShutdown NodeAction = "shutdown"
	ActionRestart  NodeAction = "restart"
	ActionSuspend  NodeAction = "suspend"
	ActionResume   NodeAction = "resume"
	ActionRemove   NodeAction = "remove"
	ActionMigrate  NodeAction = "migrate"
)

// OpsPhase is the state of a one-shot operation.
// +kubebuilder:validation:Enum=Pending;Running;Succeeded;Failed
type OpsPhase string

// The phases of an operation.
const (
	OpsPending   OpsPhase = "Pending"
	OpsRunning   OpsPhase = "Running"
	OpsSucceeded OpsPhase = "Succeeded"
	OpsFailed    OpsPhase = "Failed"
)

// Final reports whether the phase will never change again.
func (p OpsPhase) Final() bool { return p == OpsSucceeded || p == OpsFailed }

// SubPhase is a stage of remove or migrate.
// +kubebuilder:validation:Enum=Validating;Suspending;Migrating;Verifying;Removing;Preparing;Restarting;Promoting
type SubPhase string

// The sub-phases.
const (
	SubPhaseValidating SubPhase = "Validating"
	SubPhaseSuspending SubPhase = "Suspending"
	SubPhaseMigrating  SubPhase = "Migrating"
	SubPhaseVerifying  SubPhase = "Verifying"
	SubPhaseRemoving   SubPhase = "Removing"
	SubPhasePreparing  SubPhase = "Preparing"
	SubPhaseRestarting SubPhase = "Restarting"
	SubPhasePromoting  SubPhase = "Promoting"
)

// StorageNodeOpsSpec asks for one action on one node.
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.targetWorkerNode) || has(self.targetWorkerNode)",message="targetWorkerNode cannot be removed once set",fieldPath=".targetWorkerNode"
// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || self.action != 'migrate' || (has(self.targetWorkerNode) && size(self.targetWorkerNode) > 0)",optionalOldSelf=true,message="is required for action migrate",fieldPath=".targetWorkerNode"
type StorageNodeOpsSpec struct {
	// StorageNodeRef is the name of a StorageNode, or <set>-<worker>-s<socket>-n<index>.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable; create a new request instead"
	StorageNodeRef string `json:"storageNodeRef"`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable; create a new request instead"
	Action NodeAction `json:"action"`
	// Force sets the backend's force flag. It never skips the safety budget.
	Force *bool `json:"force,omitempty"`
	// ReattachVolume sets the backend's flag of that name, for restart and migrate.
	ReattachVolume *bool `json:"reattachVolume,omitempty"`
	// TargetWorkerNode is the worker that migrate moves the node to.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable; create a new request instead"
	TargetWorkerNode string `json:"targetWorkerNode,omitempty"`
	// NewSSDPCIe lists further devices to use on the target worker, such as 0000:01:00.0.
	// +kubebuilder:validation:items:Pattern=`^([0-9a-fA-F]{4,8}:)?[0-9a-fA-F]{2}:[01][0-9a-fA-F]\.[0-7]$`
	NewSSDPCIe []string `json:"newSsdPcie,omitempty"`
	// Drain tunes remove.
	Drain *DrainSettings `json:"drain,omitempty"`
	// ActiveDeadlineSeconds, counted from creation, ends the operation as Failed. Service is
	// restored first. Default: no deadline.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2147483647
	ActiveDeadlineSeconds *int64 `json:"activeDeadlineSeconds,omitempty"`
}

// DrainSettings tune how remove empties a node.
type DrainSettings struct {
	// SystemVolumeFilterRegex matches the names of volumes to delete instead of move. A volume
	// that has a PV is never deleted. Default: ^sb-fio-baseline-.*
	SystemVolumeFilterRegex string `json:"systemVolumeFilterRegex,omitempty"`
}

// Progress is what an operation records so that it can resume after a crash.
type Progress struct {
	// Step is the step under way.
	Step string `json:"step,omitempty"`
	// StepStartedAt is when that step began.
	StepStartedAt *metav1.MicroTime `json:"stepStartedAt,omitempty"`
	// Call is the step's request to the backend. It is recorded before it is sent.
	Call *Call `json:"call,omitempty"`
	// CallNode is the node that Call is about, in a step that covers several.
	CallNode string `json:"callNode,omitempty"`
	// Claim is the operation's standing request to the safety budget.
	Claim *Claim `json:"claim,omitempty"`
	// Disrupted lists the nodes that the operation may have stopped or suspended.
	Disrupted []string `json:"disrupted,omitempty"`
}

// Call is a request to the backend that may have been sent.
type Call struct {
	// FirstSentAt is the time of the first attempt.
	FirstSentAt metav1.MicroTime `json:"firstSentAt"`
	// SentAt is the time of the latest attempt.
	SentAt metav1.MicroTime `json:"sentAt"`
	// Accepted means that the backend acknowledged an attempt, which proves no effect.
	Accepted bool `json:"accepted,omitempty"`
	// Refused means that the backend turned the latest attempt down.
	Refused bool `json:"refused,omitempty"`
	// Refusals counts the attempts that the backend turned down.
	Refusals int32 `json:"refusals,omitempty"`
	// Error is the outcome of the latest attempt, if it failed.
	Error string `json:"error,omitempty"`
}

// Cancellation is an operation's way out: it restores service, then fails.
type Cancellation struct {
	// Cause becomes the final message.
	Cause string           `json:"cause"`
	Since metav1.MicroTime `json:"since"`
}

// StorageNodeOpsStatus is the progress and outcome of the action.
type StorageNodeOpsStatus struct {
	StandardStatus `json:",inline"`
	Progress       `json:",inline"`

	Phase    OpsPhase `json:"phase,omitempty"`
	SubPhase SubPhase `json:"subPhase,omitempty"`
	// Message says what the operation is doing or waits for.
	Message     string       `json:"message,omitempty"`
	StartedAt   *metav1.Time `json:"startedAt,omitempty"`
	CompletedAt *metav1.Time `json:"completedAt,omitempty"`
	// Triggered means that the current step's request may have been sent.
	Triggered       bool `json:"triggered,omitempty"`
	VolumesMigrated *int `json:"volumesMigrated,omitempty"`
	VolumesPending  *int `json:"volumesPending,omitempty"`

	// StorageNode is the name that storageNodeRef resolved to.
	StorageNode string `json:"storageNode,omitempty"`
	// NodeUUID is the backend's node.
	NodeUUID string `json:"nodeUUID,omitempty"`
	// WorkerNode is where the node ran when the operation began.
	WorkerNode string `json:"workerNode,omitempty"`
	// ClusterName is the node's StorageCluster.
	ClusterName string `json:"clusterName,omitempty"`
	// ClusterUUID lets the operation restore service even if the StorageCluster is deleted.
	ClusterUUID string `json:"clusterUUID,omitempty"`
	// CreationRevision orders requests that were created in the same second.
	CreationRevision string `json:"creationRevision,omitempty"`
	// Cancellation is set while the operation undoes its work.
	Cancellation *Cancellation `json:"cancellation,omitempty"`
	// Blockers name everything that the operation waits for, each with its remedy.
	Blockers []string `json:"blockers,omitempty"`
	// Warnings name risks that do not stop the operation.
	Warnings []string `json:"warnings,omitempty"`
}

// StorageNodeOps runs one action on one storage node, once.
// +kubebuilder:resource:path=storagenodeops,shortName=snops
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Node",type=string,JSONPath=`.spec.storageNodeRef`
// +kubebuilder:printcolumn:name="Action",type=string,JSONPath=`.spec.action`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="SubPhase",type=string,JSONPath=`.status.subPhase`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type StorageNodeOps struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec StorageNodeOpsSpec `json:"spec,omitempty"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status StorageNodeOpsStatus `json:"status,omitempty"`
}

// Standard returns the conditions and the observed generation.
func (o *StorageNodeOps) Standard() *StandardStatus { return &o.Status.StandardStatus }

// StorageNodeOpsList is a list of StorageNodeOps objects.
// +kubebuilder:object:root=true
type StorageNodeOpsList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []StorageNodeOps `json:"items"`
}
