package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AnnotationEnforceLimits on a StoragePool, if "true", enforces the limits in status.unenforcedLimits.
const AnnotationEnforceLimits = "ballast.simplyblock.io/enforce-limits"

const (
	// EventPoolTied warns that a new pool with QoS depends on one storage node.
	EventPoolTied = "PoolTiedToOneNode"
	// ReasonCannotProvision is why a pool is not Ready while that node is not online.
	ReasonCannotProvision = "CannotProvision"
)

// ConditionRestricted is set on a StoragePool that admits only some workers. It is true while the
// storage nodes demand a listed host and the pool's DH-CHAP key for every volume.
const ConditionRestricted = "Restricted"

// The reasons of ConditionRestricted.
const (
	ReasonRestrictionEnforced = "Enforced"
	ReasonRestrictionLapsed   = "RestrictionLapsed"
)

// StoragePoolSpec describes a pool and its StorageClass.
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.dhchap) || has(self.dhchap)",message="dhchap cannot be removed once set",fieldPath=".dhchap"
type StoragePoolSpec struct {
	Decoding `json:"-"`

	// ClusterName names the StorageCluster, in the same namespace.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	ClusterName string `json:"clusterName"`
	// CapacityLimit bounds the sum of volume sizes, such as 10T or 500GiB. Default: unlimited.
	CapacityLimit string `json:"capacityLimit,omitempty"`
	// LogicalVolumeMaxSize bounds each volume. After creation it can be removed, but not set or changed.
	LogicalVolumeMaxSize string `json:"logicalVolumeMaxSize,omitempty"`
	// QoS limits the whole pool, and ties its new volumes to one node. Only a new pool can be given
	// QoS, and its limits can only be raised.
	QoS *PoolQoS `json:"qos,omitempty"`
	// DHCHAP makes hosts authenticate.
	// +kubebuilder:default=false
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	DHCHAP *bool `json:"dhchap,omitempty"`
	// AllowedNodes are the workers that may use the pool's volumes. It needs dhchap. A worker
	// that is taken off the list keeps its access until no pod there uses the pool.
	// +kubebuilder:validation:MaxItems=5000
	AllowedNodes []string `json:"allowedNodes,omitempty"`
	// StorageClassParameters apply to new volumes. Changing them replaces the StorageClass.
	// +kubebuilder:default={}
	StorageClassParameters *StorageClassParameters `json:"storageClassParameters,omitempty"`
	// DeletionPolicy Delete also deletes the backend's pool, if that is empty. Default: Retain.
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
	// Action is accepted for compatibility and has no effect.
	Action string `json:"action,omitempty"`
	// Status is accepted for compatibility and has no effect.
	Status string `json:"status,omitempty"`
}

// PoolQoS limits a pool's I/O. Zero means unlimited.
type PoolQoS struct {
	IOPS       int32       `json:"iops,omitempty"`
	Throughput *Throughput `json:"throughput,omitempty"`
}

// Throughput holds limits in megabytes a second.
type Throughput struct {
	ReadWrite int32 `json:"readWrite,omitempty"`
	Read      int32 `json:"read,omitempty"`
	Write     int32 `json:"write,omitempty"`
}

// StorageClassParameters are passed to the CSI driver. The QoS limits apply to each volume, and
// cannot be combined with the pool's own.
type StorageClassParameters struct {
	// QoSRWIOPS limits operations a second. 0 means unlimited, here and in the other limits.
	// +kubebuilder:default="0"
	QoSRWIOPS string `json:"qosRwIops,omitempty"`
	// QoSRWMBytes limits reads and writes together, in megabytes a second.
	// +kubebuilder:default="0"
	QoSRWMBytes string `json:"qosRwMbytes,omitempty"`
	// QoSRMBytes limits reads, in megabytes a second.
	// +kubebuilder:default="0"
	QoSRMBytes string `json:"qosRMbytes,omitempty"`
	// QoSWMBytes limits writes, in megabytes a second.
	// +kubebuilder:default="0"
	QoSWMBytes string `json:"qosWMbytes,omitempty"`
	// +kubebuilder:default="False"
	Compression string `json:"compression,omitempty"`
	// +kubebuilder:default=false
	Encryption *bool `json:"encryption,omitempty"`
	// +kubebuilder:default=false
	Replicate *bool `json:"replicate,omitempty"`
	// +kubebuilder:default="0"
	LvolPriorityClass string `json:"lvolPriorityClass,omitempty"`
	// Fabric is the NVMe-oF transport of new volumes. If the cluster lacks it, the cluster's is used.
	// +kubebuilder:default="tcp"
	Fabric string `json:"fabric,omitempty"`
	// MaxNamespacePerSubsys above 1 makes volumes share a subsystem, and so migrate together.
	// +kubebuilder:default="1"
	MaxNamespacePerSubsys string `json:"maxNamespacePerSubsys,omitempty"`
	// Tune2fsReservedBlocks is a percentage for ext4. Empty skips the tuning.
	Tune2fsReservedBlocks string `json:"tune2fsReservedBlocks,omitempty"`
	// Filesystem is what new volumes are formatted with.
	// +kubebuilder:default="xfs"
	// +kubebuilder:validation:Enum=ext4;xfs
	Filesystem string `json:"filesystem,omitempty"`
}

// StoragePoolStatus mirrors the backend's pool.
type StoragePoolStatus struct {
	StandardStatus `json:",inline"`

	UUID   string `json:"uuid,omitempty"`
	Status string `json:"status,omitempty"`
	// QoS holds the limits in force.
	QoS *PoolQoSStatus `json:"qos,omitempty"`
	// AllowedNodes are the workers that the backend admits.
	AllowedNodes []string `json:"allowedNodes,omitempty"`
	// UnenforcedLimits holds, by field, the spec's limits that the backend did not have when the pool
	// was adopted. Each waits for an edit, or for the annotation ballast.simplyblock.io/enforce-limits.
	UnenforcedLimits map[string]int64 `json:"unenforcedLimits,omitempty"`
	// Restriction is what the condition Restricted is worked out from.
	Restriction *PoolRestriction `json:"restriction,omitempty"`
}

// PoolRestriction records when the storage nodes were given a pool's hosts and keys. The backend
// does not tell whether they still have them.
type PoolRestriction struct {
	// AdmittedAt holds, by name, the workers that were admitted after some volume was made.
	AdmittedAt map[string]metav1.Time `json:"admittedAt,omitempty"`
	// Subsystems are the NVMe subsystems of the pool's volumes.
	Subsystems []RestrictedSubsystem `json:"subsystems,omitempty"`
}

// RestrictedSubsystem is an NVMe subsystem that should admit only a pool's hosts.
type RestrictedSubsystem struct {
	NQN string `json:"nqn"`
	// Nodes are the UUIDs of the storage nodes that served it when it was first seen.
	Nodes []string `json:"nodes,omitempty"`
	// CreatedAt is absent if the subsystem's age is not known.
	CreatedAt *metav1.Time `json:"createdAt,omitempty"`
	// Open means that some node may serve it to any host.
	Open bool `json:"open,omitempty"`
}

// PoolQoSStatus holds the limits that the backend enforces.
type PoolQoSStatus struct {
	PoolQoS `json:",inline"`

	// Host is the UUID of the storage node on which the backend makes all of the pool's volumes. It is known once the pool has had one.
	Host string `json:"host,omitempty"`
}

// StoragePool is a pool of volumes with its StorageClass.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.status`
// +kubebuilder:printcolumn:name="UUID",type=string,JSONPath=`.status.uuid`
// +kubebuilder:printcolumn:name="Capacity",type=string,JSONPath=`.spec.capacityLimit`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type StoragePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec StoragePoolSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status StoragePoolStatus `json:"status,omitempty"`
}

// Standard returns the conditions and the observed generation.
func (o *StoragePool) Standard() *StandardStatus { return &o.Status.StandardStatus }

// StoragePoolList is a list of StoragePool objects.
// +kubebuilder:object:root=true
type StoragePoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []StoragePool `json:"items"`
}
