package v1alpha1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NodeAction is what a StorageNodeOps does.
// +kubebuilder:validation:Enum=shutdown;restart;suspend;resume;remove;migrate;remove-device;replace-device
type NodeAction string

// The actions on a node.
const (
	ActionShutdown NodeAction = "shutdown"
	ActionRestart  NodeAction = "restart"
	ActionSuspend  NodeAction = "suspend"
	ActionResume   NodeAction = "resume"
	ActionRemove   NodeAction = "remove"
	ActionMigrate  NodeAction = "migrate"

	ActionRemoveDevice  NodeAction = "remove-device"
	ActionReplaceDevice NodeAction = "replace-device"
)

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
	// Device is a disk for remove-device or replace-device to take out even if it still works: its UUID, serial number or PCIe
	// address. Both actions also write off every disk of the node that has failed.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable; create a new request instead"
	Device string `json:"device,omitempty"`
	// NewSSDPCIe lists further devices to use after migrate or replace-device, such as 0000:01:00.0.
	// +kubebuilder:validation:items:Pattern=`^([0-9a-fA-F]{4,8}:)?[0-9a-fA-F]{2}:[01][0-9a-fA-F]\.[0-7]$`
	// +kubebuilder:validation:MaxItems=256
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

// StorageNodeOpsStatus is the progress and outcome of the action.
type StorageNodeOpsStatus struct {
	StandardStatus `json:",inline"`
	OpsStatus      `json:",inline"`

	SubPhase        SubPhase `json:"subPhase,omitempty"`
	VolumesMigrated *int     `json:"volumesMigrated,omitempty"`
	VolumesPending  *int     `json:"volumesPending,omitempty"`

	// StorageNode is the name that storageNodeRef resolved to.
	StorageNode string `json:"storageNode,omitempty"`
	// NodeUUID is the backend's node.
	NodeUUID string `json:"nodeUUID,omitempty"`
	// Relocation is set once the target of a migrate has passed its checks.
	Relocation *Relocation `json:"relocation,omitempty"`
	// DeviceChange is set once remove-device or replace-device has looked at the node's disks.
	DeviceChange *DeviceChange `json:"deviceChange,omitempty"`
	// WorkerNode is where the node ran when the operation began.
	WorkerNode string `json:"workerNode,omitempty"`
	// Warnings name risks that do not stop the operation.
	Warnings []string `json:"warnings,omitempty"`
}

// StorageNodeOps runs one action on one storage node, once.
// +kubebuilder:resource:path=storagenodeops,shortName=snops
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.status.phase`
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

// Ops returns what all one-shot operations have in their status.
func (o *StorageNodeOps) Ops() *OpsStatus { return &o.Status.OpsStatus }

// Action returns spec.action.
func (o *StorageNodeOps) Action() string { return string(o.Spec.Action) }

// TargetName returns the name of the StorageNode that the operation acts on, as far as it is resolved.
func (o *StorageNodeOps) TargetName() string {
	return cmp.Or(o.Status.StorageNode, o.Spec.StorageNodeRef)
}

// DeadlineSeconds returns spec.activeDeadlineSeconds.
func (o *StorageNodeOps) DeadlineSeconds() *int64 { return o.Spec.ActiveDeadlineSeconds }

// StorageNodeOpsList is a list of StorageNodeOps objects.
// +kubebuilder:object:root=true
type StorageNodeOpsList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []StorageNodeOps `json:"items"`
}
