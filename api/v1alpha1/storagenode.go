package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// StorageNodeSpec places one storage node. Set, worker and socket index identify it; its name does not.
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.nodeIndex) || has(self.nodeIndex)",message="nodeIndex cannot be removed once set",fieldPath=".nodeIndex"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.socketId) || has(self.socketId)",message="socketId cannot be removed once set",fieldPath=".socketId"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.socketIndex) || has(self.socketIndex)",message="socketIndex cannot be removed once set",fieldPath=".socketIndex"
type StorageNodeSpec struct {
	Decoding `json:"-"`

	// StorageNodeSetRef names the StorageNodeSet, in the same namespace.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	StorageNodeSetRef string `json:"storageNodeSetRef"`
	// WorkerNode is the Kubernetes Node. Only the operator may change it.
	WorkerNode string `json:"workerNode"`
	// SocketID is the NUMA socket.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	SocketID string `json:"socketId,omitempty"`
	// NodeIndex counts the nodes of one socket.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	NodeIndex *int32 `json:"nodeIndex,omitempty"`
	// SocketIndex counts the nodes of one worker. Default: 0.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	SocketIndex *int32 `json:"socketIndex,omitempty"`
	// Overrides win over the set's settings.
	Overrides *NodeOverrides `json:"overrides,omitempty"`
}

// StorageNodeStatus mirrors the backend's node.
type StorageNodeStatus struct {
	StandardStatus `json:",inline"`

	UUID string `json:"uuid,omitempty"`
	// Status is the backend's word for the node, such as online or removed.
	Status string `json:"status,omitempty"`
	Health *bool  `json:"health,omitempty"`
	// Hostname is the backend's name for the node.
	Hostname      string `json:"hostname,omitempty"`
	FailureDomain *int32 `json:"failureDomain,omitempty"`
	Uptime        string `json:"uptime,omitempty"`
	// Zone is the value of the set's failureDomainLabel, or else of topology.kubernetes.io/zone, that the worker last had.
	Zone string `json:"zone,omitempty"`
	// DeviceLostAt is when the latest of its failed disks was first seen so.
	DeviceLostAt *metav1.MicroTime `json:"deviceLostAt,omitempty"`
	// RetiredDevices are the disks whose data was rebuilt, and that have not worked since. The backend can forget that.
	RetiredDevices []RetiredDevice `json:"retiredDevices,omitempty"`
	// Engine is what the node's SPDK pod last ran.
	Engine Engine `json:"engine,omitzero"`
	// PostedAt is when Ballast asked the backend to add the node.
	PostedAt       *metav1.Time    `json:"postedAt,omitempty"`
	Resources      *NodeResources  `json:"resources,omitempty"`
	Ports          *NodePorts      `json:"ports,omitempty"`
	LatencyMetrics *LatencyMetrics `json:"latencyMetrics,omitempty"`
	// Add is the last request to add the node's worker.
	Add *AddRequest `json:"add,omitempty"`
	// ExpansionRecorded means that the backend was asked to record this node, which joined by
	// expansion, as one that the cluster may be activated with after an outage.
	ExpansionRecorded bool `json:"expansionRecorded,omitempty"`
	// RecordRequestedAt is when the first of the two requests for that was sent.
	RecordRequestedAt *metav1.MicroTime `json:"recordRequestedAt,omitempty"`
	// FormerUUIDs are the worker's removed nodes, which this one was enrolled again to replace.
	FormerUUIDs []string `json:"formerUUIDs,omitempty"`
	// ActiveOpsRef names the StorageNodeOps that holds this node's lock.
	ActiveOpsRef string `json:"activeOpsRef,omitempty"`
	// FulfilledRequests are the latest operations from Git that were carried out on this node.
	// If a GitOps tool creates one of them again, it is not repeated.
	FulfilledRequests []FulfilledRequest `json:"fulfilledRequests,omitempty"`
}

// NodeResources are what a node has and holds.
type NodeResources struct {
	CPU     *int32 `json:"cpu,omitempty"`
	Memory  string `json:"memory,omitempty"`
	Volumes *int32 `json:"volumes,omitempty"`
	// Devices reads <total>/<online>.
	Devices string `json:"devices,omitempty"`
	// FailedDevices counts the disks that have failed or gone missing, and whose data has not been rebuilt.
	FailedDevices int32 `json:"failedDevices,omitempty"`
}

// NodePorts are where a node listens.
type NodePorts struct {
	// Management is an IP address.
	Management string `json:"management,omitempty"`
	NVMeOF     *int32 `json:"nvmeof,omitempty"`
	Lvol       *int32 `json:"lvol,omitempty"`
	RPC        *int32 `json:"rpc,omitempty"`
}

// FulfilledRequest remembers an operation beyond its deletion.
type FulfilledRequest struct {
	Name        string      `json:"name"`
	UID         types.UID   `json:"uid"`
	Action      string      `json:"action"`
	CompletedAt metav1.Time `json:"completedAt"`
}

// StorageNode is one storage node of the backend.
// +kubebuilder:resource:shortName=sn
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Worker",type=string,JSONPath=`.spec.workerNode`
// +kubebuilder:printcolumn:name="Socket",type=string,JSONPath=`.spec.socketId`
// +kubebuilder:printcolumn:name="NodeIdx",type=integer,JSONPath=`.spec.nodeIndex`
// +kubebuilder:printcolumn:name="FD",type=integer,JSONPath=`.status.failureDomain`,priority=1
// +kubebuilder:printcolumn:name="UUID",type=string,JSONPath=`.status.uuid`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.status`
// +kubebuilder:printcolumn:name="Health",type=boolean,JSONPath=`.status.health`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type StorageNode struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec StorageNodeSpec `json:"spec,omitempty"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status StorageNodeStatus `json:"status,omitempty"`
}

// Standard returns the conditions and the observed generation.
func (o *StorageNode) Standard() *StandardStatus { return &o.Status.StandardStatus }

// ActiveOps points at the name of the operation that holds the object's lock.
func (o *StorageNode) ActiveOps() *string { return &o.Status.ActiveOpsRef }

// Fulfilled points at the operations from Git that have been carried out on the object.
func (o *StorageNode) Fulfilled() *[]FulfilledRequest { return &o.Status.FulfilledRequests }

// StorageNodeList is a list of StorageNode objects.
// +kubebuilder:object:root=true
type StorageNodeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []StorageNode `json:"items"`
}

// RetiredDevice is a disk that holds no data.
type RetiredDevice struct {
	// UUID is the backend's.
	UUID string `json:"uuid"`
	// WorkingSince is set while the disk looks well again. If that lasts, it no longer counts as retired.
	WorkingSince *metav1.Time `json:"workingSince,omitempty"`
}
