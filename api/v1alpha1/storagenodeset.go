package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// StorageNodeSetSpec says which workers serve storage, and how.
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.enableJournalDevice) || has(self.enableJournalDevice)",message="enableJournalDevice cannot be removed once set",fieldPath=".enableJournalDevice"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.forceFormat4K) || has(self.forceFormat4K)",message="forceFormat4K cannot be removed once set",fieldPath=".forceFormat4K"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.mgmtIfname) || has(self.mgmtIfname)",message="mgmtIfname cannot be removed once set",fieldPath=".mgmtIfname"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.nodesPerSocket) || has(self.nodesPerSocket)",message="nodesPerSocket cannot be removed once set",fieldPath=".nodesPerSocket"
// +kubebuilder:validation:XValidation:rule="!has(self.nodeFailureDomains) || self.nodeFailureDomains.all(w, self.nodeFailureDomains[w] >= 0)",message="failure domains must be 0 or more",fieldPath=".nodeFailureDomains"
// +kubebuilder:validation:XValidation:rule="!has(self.nodeConfigs) || self.nodeConfigs.all(w, has(self.workerNodes) && w in self.workerNodes)",message="every key must be listed in workerNodes",fieldPath=".nodeConfigs"
type StorageNodeSetSpec struct {
	Decoding `json:"-"`

	// ClusterName names the StorageCluster, in the same namespace.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	ClusterName string `json:"clusterName"`
	// WorkerNodes are Kubernetes Node names. Dropping one never removes its storage nodes.
	// +kubebuilder:validation:MaxItems=200
	// +listType=set
	WorkerNodes []string `json:"workerNodes,omitempty"`
	// NodeConfigs override fields for single workers.
	// +kubebuilder:validation:MaxProperties=200
	NodeConfigs map[string]NodeOverrides `json:"nodeConfigs,omitempty"`
	// NodeFailureDomains maps workers to failure domains.
	// +kubebuilder:validation:MaxProperties=1024
	NodeFailureDomains map[string]int32 `json:"nodeFailureDomains,omitempty"`
	// FailureDomainLabel is the Node label whose values are the failure domains, such as topology.kubernetes.io/zone.
	// +kubebuilder:validation:MaxLength=317
	FailureDomainLabel string `json:"failureDomainLabel,omitempty"`
	// Replacement, if set, has Ballast move a storage node to a spare worker when its own is removed for good, or is gone.
	Replacement *Replacement `json:"replacement,omitempty"`
	// MaxParallelNodeAdds is the number of workers that are added at once.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	MaxParallelNodeAdds *int32 `json:"maxParallelNodeAdds,omitempty"`

	// ClusterImage is the storage-node image. Default: the ControlPlane's.
	ClusterImage string `json:"clusterImage,omitempty"`
	// ImagePullPolicy applies to the storage-node pods. Default: Always.
	// +kubebuilder:validation:Enum=Always;Never;IfNotPresent
	ImagePullPolicy corev1.PullPolicy `json:"imagePullPolicy,omitempty"`
	// Tolerations let the storage-node pods run on tainted workers.
	// +kubebuilder:validation:MaxItems=256
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// ContainerResources are the requests and limits of the storage-node pods' main container.
	// Empty means the defaults, as it does for the init containers.
	ContainerResources *corev1.ResourceRequirements `json:"containerResources,omitempty"`
	// InitContainerResources are those of their init containers.
	InitContainerResources *corev1.ResourceRequirements `json:"initContainerResources,omitempty"`

	// MgmtIfname is the interface for management traffic.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	MgmtIfname string `json:"mgmtIfname,omitempty"`
	// DataIfname lists the interfaces for storage traffic.
	// +kubebuilder:validation:MaxItems=64
	DataIfname []string `json:"dataIfname,omitempty"`
	// SocketsToUse lists NUMA sockets by number. Default: ["0"].
	// +kubebuilder:validation:MaxItems=64
	SocketsToUse []string `json:"socketsToUse,omitempty"`
	// NodesPerSocket is 1 (the default) or 2.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	NodesPerSocket *int32 `json:"nodesPerSocket,omitempty"`
	// EnableJournalDevice gives the smallest device to the journal, instead of a partition of each.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	EnableJournalDevice *bool `json:"enableJournalDevice,omitempty"`
	// ForceFormat4K reformats the devices with 4 KiB blocks, which erases them.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	ForceFormat4K *bool `json:"forceFormat4K,omitempty"`
	// OpenShiftCluster tells the storage-node pods that they run on OpenShift, and lets them change machine configs.
	OpenShiftCluster *bool `json:"openShiftCluster,omitempty"`
	// OpenShiftMachineConfigPool is passed to the storage-node pods as OPENSHIFT_MCP. It needs openShiftCluster.
	OpenShiftMachineConfigPool string `json:"openShiftMachineConfigPool,omitempty"`

	NodeSettings `json:",inline"`
}

// NodeSettings are the fields of a set that a single node can override.
type NodeSettings struct {
	// SPDKImage is the storage engine's image. Default: the backend's choice. A running node gets it from the cluster operation upgrade.
	SPDKImage string `json:"spdkImage,omitempty"`
	// SPDKProxyImage does the same for the SPDK pod's proxy, and needs a tag.
	SPDKProxyImage string `json:"spdkProxyImage,omitempty"`
	// SPDKSystemMemory is SPDK's huge-page memory, such as 4G.
	// +kubebuilder:validation:Pattern=`^[0-9]+(G|GI|GB|GiB|M|MI|MB|MiB|g|gi|gb|gib|m|mi|mb|mib)?$`
	SPDKSystemMemory string          `json:"spdkSystemMemory,omitempty"`
	JournalManager   *JournalManager `json:"journalManager,omitempty"`
	// PCIeAllowList names the only devices to use, such as 0000:01:00.0.
	// +kubebuilder:validation:MaxItems=1024
	PCIeAllowList []string `json:"pcieAllowList,omitempty"`
	// PCIeDenyList names devices to leave alone. It cannot be combined with any other filter.
	// +kubebuilder:validation:MaxItems=1024
	PCIeDenyList []string `json:"pcieDenyList,omitempty"`
	// PCIeModel selects devices by their exact model, even mounted or partitioned ones.
	PCIeModel string `json:"pcieModel,omitempty"`
	// DriveSizeRange selects devices by size, such as 100G-2T, even mounted or partitioned ones.
	DriveSizeRange string `json:"driveSizeRange,omitempty"`
	// DeviceNames selects devices by name, such as nvme0n1. It cannot be combined with a model or a size.
	// +kubebuilder:validation:MaxItems=1024
	DeviceNames []string `json:"deviceNames,omitempty"`
	// EnableCPUTopology is passed to the storage-node pod as CPU_TOPOLOGY_ENABLED.
	EnableCPUTopology *bool `json:"enableCpuTopology,omitempty"`
	// ReservedSystemCPU lists the CPUs kept for the system, such as 0,1.
	ReservedSystemCPU string `json:"reservedSystemCPU,omitempty"`
	// SkipKubeletConfiguration is passed to the storage-node pod as SKIP_KUBELET_CONFIGURATION.
	SkipKubeletConfiguration *bool `json:"skipKubeletConfiguration,omitempty"`
	// UbuntuHost is passed to the storage-node pod as UBUNTU_HOST.
	UbuntuHost *bool `json:"ubuntuHost,omitempty"`
	// Expand marks nodes that join a cluster which is already active.
	Expand *bool `json:"expand,omitempty"`
}

// NodeOverrides replace a set's settings for one worker. A list is replaced whole.
type NodeOverrides struct {
	NodeSettings `json:",inline"`

	// FailureDomain is required when the cluster has enableFailureDomains.
	// +kubebuilder:validation:Minimum=0
	FailureDomain *int32 `json:"failureDomain,omitempty"`
}

// JournalManager tunes the journal.
type JournalManager struct {
	// Count is the number of journal copies. Default: what the cluster's scheme needs.
	Count *int32 `json:"count,omitempty"`
	// PercentPerDevice is the journal's share of each device. Default: 3.
	PercentPerDevice *int32 `json:"percentPerDevice,omitempty"`
}

// StorageNodeSetStatus sums up the set's nodes.
type StorageNodeSetStatus struct {
	StandardStatus `json:",inline"`

	// +optional
	TotalNodes int `json:"totalNodes"`
	// +optional
	OnlineNodes int `json:"onlineNodes"`
	// +optional
	OfflineNodes int `json:"offlineNodes"`
	// +optional
	SuspendedNodes int `json:"suspendedNodes"`
	// +optional
	CreatingNodes int `json:"creatingNodes"`
	// +optional
	RemovedNodes int `json:"removedNodes"`
	// Nodes is also written by the control plane. Ballast bases no decision on it.
	Nodes                   []NodeSummary          `json:"nodes,omitempty"`
	DrainCoordination       []DrainCoordination    `json:"drainCoordination,omitempty"`
	LatencyMetrics          []LatencyMetrics       `json:"latencyMetrics,omitempty"`
	PendingNodeAdds         map[string]metav1.Time `json:"pendingNodeAdds,omitempty"`
	SchedulingFailedWorkers map[string]bool        `json:"schedulingFailedWorkers,omitempty"`
	// OutdatedWorkers have a node that does not run its spdkImage or spdkProxyImage yet.
	OutdatedWorkers []string `json:"outdatedWorkers,omitempty"`
	// AgentUpdate is set while storage-node pods run with outdated settings.
	AgentUpdate *AgentUpdate `json:"agentUpdate,omitempty"`
}

// AgentUpdate is the replacement of one worker's storage-node pod. The backend counts the worker's
// nodes as unreachable while that pod is away, so it needs a grant from the safety budget.
type AgentUpdate struct {
	Progress `json:",inline"`

	Worker string `json:"worker"`
	// PodUID identifies the outdated pod.
	PodUID string `json:"podUID"`
	// Message says what the replacement waits for.
	Message string `json:"message,omitempty"`
}

// NodeSummary is one storage node as its set lists it.
type NodeSummary struct {
	// Hostname is the worker's name.
	Hostname string `json:"hostname,omitempty"`
	UUID     string `json:"uuid,omitempty"`
	Status   string `json:"status,omitempty"`
	Health   *bool  `json:"health,omitempty"`
	MgmtIP   string `json:"mgmtIp,omitempty"`
	CPU      *int32 `json:"cpu,omitempty"`
	Memory   string `json:"memory,omitempty"`
	Volumes  *int32 `json:"volumes,omitempty"`
	// Devices reads <total>/<online>.
	Devices       string       `json:"devices,omitempty"`
	FailureDomain *int32       `json:"failureDomain,omitempty"`
	RPCPort       *int32       `json:"rpcPort,omitempty"`
	LvolPort      *int32       `json:"lvolPort,omitempty"`
	NVMfPort      *int32       `json:"nvmfPort,omitempty"`
	Uptime        string       `json:"uptime,omitempty"`
	PostedAt      *metav1.Time `json:"postedAt,omitempty"`
}

// DrainCoordination is the progress of one worker's drain.
type DrainCoordination struct {
	Hostname       string      `json:"hostname"`
	Phase          DrainPhase  `json:"phase"`
	StartedAt      metav1.Time `json:"startedAt"`
	Message        string      `json:"message,omitempty"`
	ActiveNodeUUID string      `json:"activeNodeUUID,omitempty"`
}

// LatencyMetrics is a node's write latency: its baseline, and on a StorageNode the latest probe.
type LatencyMetrics struct {
	NodeUUID           string       `json:"nodeUUID"`
	BaselineP50NS      int64        `json:"baselineP50NS,omitempty"`
	BaselineP99NS      int64        `json:"baselineP99NS,omitempty"`
	BaselineMeasuredAt *metav1.Time `json:"baselineMeasuredAt,omitempty"`
	P50NS              int64        `json:"p50NS,omitempty"`
	P99NS              int64        `json:"p99NS,omitempty"`
	// MeasuredAt is when the latest probe began.
	MeasuredAt *metav1.MicroTime `json:"measuredAt,omitempty"`
	// BaselineWorker is the worker that the baseline holds for.
	BaselineWorker string `json:"baselineWorker,omitempty"`
}

// StorageNodeSet enrols workers into a storage cluster.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Total",type=integer,JSONPath=`.status.totalNodes`
// +kubebuilder:printcolumn:name="Online",type=integer,JSONPath=`.status.onlineNodes`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Outdated",type=string,JSONPath=`.status.outdatedWorkers`,priority=1
// +kubebuilder:printcolumn:name="Offline",type=integer,JSONPath=`.status.offlineNodes`,priority=1
// +kubebuilder:printcolumn:name="Suspended",type=integer,JSONPath=`.status.suspendedNodes`,priority=1
// +kubebuilder:printcolumn:name="Creating",type=integer,JSONPath=`.status.creatingNodes`,priority=1
// +kubebuilder:printcolumn:name="Removed",type=integer,JSONPath=`.status.removedNodes`,priority=1
type StorageNodeSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec StorageNodeSetSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status StorageNodeSetStatus `json:"status,omitempty"`
}

// Standard returns the conditions and the observed generation.
func (o *StorageNodeSet) Standard() *StandardStatus { return &o.Status.StandardStatus }

// StorageNodeSetList is a list of StorageNodeSet objects.
// +kubebuilder:object:root=true
type StorageNodeSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []StorageNodeSet `json:"items"`
}
