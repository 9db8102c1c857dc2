package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ClusterAction is what a StorageClusterOps does.
// +kubebuilder:validation:Enum=activate;expand;shutdown;start;restart;node-rolling-restart;upgrade
type ClusterAction string

// The actions on a cluster.
const (
	ClusterActivate       ClusterAction = "activate"
	ClusterExpand         ClusterAction = "expand"
	ClusterShutdown       ClusterAction = "shutdown"
	ClusterStart          ClusterAction = "start"
	ClusterRestart        ClusterAction = "restart"
	ClusterRollingRestart ClusterAction = "node-rolling-restart"
	ClusterUpgrade        ClusterAction = "upgrade"
)

// StorageClusterOpsSpec asks for one action on a whole cluster.
type StorageClusterOpsSpec struct {
	// ClusterRef names the StorageCluster, in the same namespace.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable; create a new request instead"
	ClusterRef string `json:"clusterRef"`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable; create a new request instead"
	Action ClusterAction `json:"action"`
	// NodeRollingRestart tunes node-rolling-restart.
	NodeRollingRestart *NodeRollingRestart `json:"nodeRollingRestart,omitempty"`
	// ActiveDeadlineSeconds, counted from creation, ends the operation as Failed. Service is
	// restored first. Default: no deadline.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2147483647
	ActiveDeadlineSeconds *int64 `json:"activeDeadlineSeconds,omitempty"`
}

// NodeRollingRestart tunes a rolling restart.
type NodeRollingRestart struct {
	// RefreshSNodeAPI replaces each worker's storage-node pod while its nodes are down.
	RefreshSNodeAPI bool `json:"refreshSNodeAPI,omitempty"`
}

// StorageClusterOpsStatus is the progress and outcome of the action.
type StorageClusterOpsStatus struct {
	StandardStatus `json:",inline"`
	OpsStatus      `json:",inline"`

	// StartedNodes are the UUIDs of the nodes that a start has seen come up. The backend stops and
	// starts them once more by itself.
	StartedNodes []string `json:"startedNodes,omitempty"`
	// BackendBusyAt is about when a start last saw the backend at work on a node.
	BackendBusyAt *metav1.MicroTime `json:"backendBusyAt,omitempty"`

	NodeRollingRestartStatus *NodeRollingRestartStatus `json:"nodeRollingRestartStatus,omitempty"`
	// EngineChanges are the images that an upgrade gives each node, as the sets named them when it began.
	EngineChanges []EngineChange `json:"engineChanges,omitempty"`
}

// NodeRollingRestartStatus is the progress of a rolling restart or an upgrade. Nodes are UUIDs.
type NodeRollingRestartStatus struct {
	// PendingNodes include the current ones.
	PendingNodes []string `json:"pendingNodes,omitempty"`
	// CurrentNodes go down together.
	CurrentNodes   []string `json:"currentNodes,omitempty"`
	ProcessedNodes []string `json:"processedNodes,omitempty"`
	// NodePhase is shutting-down, snode-refresh, restarting, verifying or rebalancing.
	NodePhase string `json:"nodePhase,omitempty"`
	// PhaseTriggered means that the phase's request may have been sent.
	PhaseTriggered bool `json:"phaseTriggered,omitempty"`
}

// StorageClusterOps runs one action on a whole cluster, once.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.status.phase`
// +kubebuilder:resource:path=storageclusterops,shortName=scops
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.clusterRef`
// +kubebuilder:printcolumn:name="Action",type=string,JSONPath=`.spec.action`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type StorageClusterOps struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec StorageClusterOpsSpec `json:"spec,omitempty"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status StorageClusterOpsStatus `json:"status,omitempty"`
}

// Standard returns the conditions and the observed generation.
func (o *StorageClusterOps) Standard() *StandardStatus { return &o.Status.StandardStatus }

// Ops returns what all one-shot operations have in their status.
func (o *StorageClusterOps) Ops() *OpsStatus { return &o.Status.OpsStatus }

// Action returns spec.action.
func (o *StorageClusterOps) Action() string { return string(o.Spec.Action) }

// TargetName returns the name of the StorageCluster that the operation acts on.
func (o *StorageClusterOps) TargetName() string { return o.Spec.ClusterRef }

// DeadlineSeconds returns spec.activeDeadlineSeconds.
func (o *StorageClusterOps) DeadlineSeconds() *int64 { return o.Spec.ActiveDeadlineSeconds }

// StorageClusterOpsList is a list of StorageClusterOps objects.
// +kubebuilder:object:root=true
type StorageClusterOpsList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []StorageClusterOps `json:"items"`
}
