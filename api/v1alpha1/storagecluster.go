package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// StorageClusterSpec describes a simplyblock cluster. The backend takes most of it only at creation.
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.enableFailureDomains) || has(self.enableFailureDomains)",message="enableFailureDomains cannot be removed once set",fieldPath=".enableFailureDomains"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.enableNodeAffinity) || has(self.enableNodeAffinity)",message="enableNodeAffinity cannot be removed once set",fieldPath=".enableNodeAffinity"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.fabricType) || has(self.fabricType)",message="fabricType cannot be removed once set",fieldPath=".fabricType"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.hashicorpVaultSettings) || has(self.hashicorpVaultSettings)",message="hashicorpVaultSettings cannot be removed once set",fieldPath=".hashicorpVaultSettings"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.nvmfBasePort) || has(self.nvmfBasePort)",message="nvmfBasePort cannot be removed once set",fieldPath=".nvmfBasePort"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.rpcBasePort) || has(self.rpcBasePort)",message="rpcBasePort cannot be removed once set",fieldPath=".rpcBasePort"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.snodeApiPort) || has(self.snodeApiPort)",message="snodeApiPort cannot be removed once set",fieldPath=".snodeApiPort"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.stripe) || has(self.stripe)",message="stripe cannot be removed once set",fieldPath=".stripe"
type StorageClusterSpec struct {
	Decoding `json:"-"`

	// Stripe is the erasure coding scheme. Default: 1+1.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	Stripe *Stripe `json:"stripe,omitempty"`
	// VCPUCount is the number of SPDK cores of each node.
	// +kubebuilder:validation:Minimum=6
	VCPUCount int32 `json:"vcpuCount"`
	// MaxSubsystemCount is the number of NVMe-oF subsystems that each node can serve.
	// +kubebuilder:validation:Minimum=10
	// +kubebuilder:validation:Maximum=75
	MaxSubsystemCount int32 `json:"maxSubsystemCount"`
	// MaxHugePagesSize is the huge-page memory of each node, such as 16Gi. A bare number means GB.
	MaxHugePagesSize string `json:"maxHugePagesSize,omitempty"`
	// WarningThreshold is the usage at which the backend warns.
	WarningThreshold *CapacityThreshold `json:"warningThreshold,omitempty"`
	// CriticalThreshold is the usage at which the backend refuses writes or new volumes.
	CriticalThreshold *CapacityThreshold `json:"criticalThreshold,omitempty"`
	// EnableNodeAffinity keeps a volume's data near its node.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	EnableNodeAffinity *bool `json:"enableNodeAffinity,omitempty"`
	// EnableFailureDomains spreads data over failure domains. Every worker then needs one.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	EnableFailureDomains *bool `json:"enableFailureDomains,omitempty"`
	// FabricType is the NVMe-oF transport. Default: tcp.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	FabricType string `json:"fabricType,omitempty"`
	// ClientDataIfname is the interface that clients use for data.
	ClientDataIfname string `json:"clientDataIfname,omitempty"`
	// NVMfBasePort is the first port for NVMe-oF. Default: 4420.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	NVMfBasePort *int32 `json:"nvmfBasePort,omitempty"`
	// RPCBasePort is the first port for SPDK's RPC. Default: 8080.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	RPCBasePort *int32 `json:"rpcBasePort,omitempty"`
	// SNodeAPIPort is passed to the backend, but the storage-node pod listens on 5000 regardless. Default: 50001.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	SNodeAPIPort *int32 `json:"snodeApiPort,omitempty"`
	// Backup names the S3 store for backups.
	Backup *BackupSettings `json:"backup,omitempty"`
	// HashicorpVaultSettings names the Vault that keeps encryption keys.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	HashicorpVaultSettings *VaultSettings `json:"hashicorpVaultSettings,omitempty"`
	// MaxConcurrentWorkerRestarts is the number of workers that drains may have down or
	// resyncing at once. Default: 1. It never lifts what the safety budget allows.
	// +kubebuilder:validation:Minimum=1
	MaxConcurrentWorkerRestarts *int32 `json:"maxConcurrentWorkerRestarts,omitempty"`
	// DrainDeadlineSeconds is how long the platform waits for a drain before it fails the upgrade
	// or takes the worker anyway. Ballast warns before that, but does not give way.
	// +kubebuilder:validation:Minimum=1
	DrainDeadlineSeconds *int32 `json:"drainDeadlineSeconds,omitempty"`
	// NodeManagerFeatures switches Node Guard on.
	NodeManagerFeatures *NodeManagerFeatures `json:"nodeManagerFeatures,omitempty"`
	// VolumeMigrationSettings governs all VolumeMigrations of this cluster.
	VolumeMigrationSettings *VolumeMigrationSettings `json:"volumeMigrationSettings,omitempty"`
	// VolumeAutoPlacement configures automatic rebalancing.
	VolumeAutoPlacement *VolumeAutoPlacement `json:"volumeAutoPlacement,omitempty"`
	// DeletionPolicy Delete also deletes the backend's cluster, if that is empty. Default: Retain.
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
	// Action is how simplyblock's operator 26.3 takes a cluster action. Ballast keeps the field, but
	// acts only on a StorageClusterOps.
	// +kubebuilder:validation:Enum=activate;expand;shutdown;start;restart;node-recycle
	Action string `json:"action,omitempty"`
	// NodeRecycle belongs to Action, and has no effect either.
	NodeRecycle *NodeRollingRestart `json:"nodeRecycle,omitempty"`
}

// Stripe is an erasure coding scheme.
// +kubebuilder:validation:XValidation:rule="[has(self.dataChunks) ? self.dataChunks : 1, has(self.parityChunks) ? self.parityChunks : 1] in [[1,0],[1,1],[2,1],[4,1],[1,2],[2,2],[4,2]]",message="dataChunks+parityChunks must be one of 1+0, 1+1, 2+1, 4+1, 1+2, 2+2 and 4+2"
type Stripe struct {
	// DataChunks is the number of data chunks in a stripe. Default: 1.
	DataChunks *int32 `json:"dataChunks,omitempty"`
	// ParityChunks is the number of hosts that the cluster can lose at once.
	ParityChunks *int32 `json:"parityChunks,omitempty"`
}

// CapacityThreshold holds percentages of the cluster's size.
type CapacityThreshold struct {
	// Capacity applies to the bytes in use.
	Capacity *int32 `json:"capacity,omitempty"`
	// ProvisionedCapacity applies to the sum of volume sizes, and may exceed 100.
	ProvisionedCapacity *int32 `json:"provisionedCapacity,omitempty"`
}

// BackupSettings are passed to the backend when the cluster is created.
type BackupSettings struct {
	// CredentialsSecretRef names a Secret with the keys access_key_id and secret_access_key.
	CredentialsSecretRef SecretReference `json:"credentialsSecretRef"`
	// LocalEndpoint is the URL of the S3 store.
	// +kubebuilder:validation:Pattern=`^https?://[a-zA-Z0-9.-]+(:[0-9]{1,5})?(/.*)?$`
	LocalEndpoint string `json:"localEndpoint,omitempty"`
	// LocalTesting is passed on as local_testing.
	LocalTesting *bool `json:"localTesting,omitempty"`
	// SecondaryTarget is passed on as secondary_target.
	SecondaryTarget *int32 `json:"secondaryTarget,omitempty"`
	// SnapshotBackups is passed on as snapshot_backups.
	SnapshotBackups *bool `json:"snapshotBackups,omitempty"`
	// WithCompression is passed on as with_compression.
	WithCompression *bool `json:"withCompression,omitempty"`
}

// The conditions of a StorageCluster that makes backups, and their reasons.
const (
	// ConditionBackupKeysCurrent is false when the backup Secret no longer holds the keys that the backend uses.
	ConditionBackupKeysCurrent = "BackupKeysCurrent"
	// ConditionBackupsIndexed is false when the index in the bucket, which recovers a lost cluster, is not current.
	ConditionBackupsIndexed = "BackupsIndexed"

	ReasonBackupKeysChanged = "BackupKeysChanged"
	ReasonIndexNotWritten   = "BackupIndexNotWritten"
)

// AnnotationBackupKeys on a StorageCluster holds the fingerprint of S3 keys that a person has put into the backend.
const AnnotationBackupKeys = "ballast.simplyblock.io/backup-keys"

// SecretReference names a Secret in the same namespace.
type SecretReference struct {
	Name string `json:"name"`
}

// VaultSettings locate a HashiCorp Vault.
type VaultSettings struct {
	// BaseURL must use https; the backend refuses http.
	// +kubebuilder:validation:Pattern=`^https?://[a-zA-Z0-9.-]+(:[0-9]{1,5})?(/.*)?$`
	BaseURL string `json:"baseURL,omitempty"`
}

// StorageClusterStatus mirrors the backend's cluster and holds the safety budget's ledger.
type StorageClusterStatus struct {
	StandardStatus `json:",inline"`

	UUID        string `json:"uuid,omitempty"`
	NQN         string `json:"nqn,omitempty"`
	ClusterName string `json:"clusterName,omitempty"`
	// Status is the backend's word for the cluster, such as active or degraded.
	Status string `json:"status,omitempty"`
	// Phase is "creation" until the UUID is known.
	Phase string `json:"phase,omitempty"`
	// SubPhase is "creating" until the UUID is known.
	SubPhase    string `json:"subPhase,omitempty"`
	Configured  bool   `json:"configured,omitempty"`
	Rebalancing *bool  `json:"rebalancing,omitempty"`
	// ErasureCodingScheme reads <data>x<parity>.
	ErasureCodingScheme string `json:"erasureCodingScheme,omitempty"`
	MaxFaultTolerance   *int32 `json:"maxFaultTolerance,omitempty"`
	// MaxConcurrentWorkerRestarts is the limit in force.
	MaxConcurrentWorkerRestarts *int32 `json:"maxConcurrentWorkerRestarts,omitempty"`
	// ActiveOpsRef names the cluster-wide operation that is running.
	ActiveOpsRef string       `json:"activeOpsRef,omitempty"`
	MgmtNodes    *int32       `json:"mgmtNodes,omitempty"`
	StorageNodes *int32       `json:"storageNodes,omitempty"`
	Created      *metav1.Time `json:"created,omitempty"`
	LastUpdated  *metav1.Time `json:"lastUpdated,omitempty"`

	VolumeMoveGeneration  int64               `json:"volumeMoveGeneration,omitempty"`
	RealignedGeneration   int64               `json:"realignedGeneration,omitempty"`
	LastDataRealignmentAt *metav1.Time        `json:"lastDataRealignmentAt,omitempty"`
	RebalancingMetrics    *RebalancingMetrics `json:"rebalancingMetrics,omitempty"`

	// Realignment is the state of the next or latest data realignment.
	// +optional
	Realignment RealignmentStatus `json:"realignment,omitzero"`

	// CreatedWith holds, as field=value, the settings that the backend takes only at creation
	// and does not show, as they were when the cluster was created or adopted.
	CreatedWith []string `json:"createdWith,omitempty"`
	// Activation is set while Ballast waits for the first activation.
	Activation *ActivationRequest `json:"activation,omitempty"`
	// ActionStatus is what simplyblock's operator 26.3 recorded of spec.action. Ballast never changes it.
	ActionStatus *InheritedAction `json:"actionStatus,omitempty"`
	// NodeRecycleStatus is that operator's progress in a node-recycle.
	NodeRecycleStatus *NodeRollingRestartStatus `json:"nodeRecycleStatus,omitempty"`

	// BackupKeys is a fingerprint of the S3 keys that the backend holds.
	BackupKeys string `json:"backupKeys,omitempty"`
	// BackupSource is set while the cluster restores another cluster's backups.
	BackupSource *BackupSource `json:"backupSource,omitempty"`

	// PathsRechecked is the value of the annotation recheck-paths for which the confirmed paths were last discarded.
	PathsRechecked string `json:"pathsRechecked,omitempty"`

	// FulfilledRequests are the latest StorageClusterOps from Git that were carried out.
	FulfilledRequests []FulfilledRequest `json:"fulfilledRequests,omitempty"`
	// Drains are the workers that have been asked for, until they are back in sync.
	Drains []WorkerDrain `json:"drains,omitempty"`
	// Replacements are the workers that have gone or are going, and whose storage nodes have yet to move.
	Replacements []WorkerReplacement `json:"replacements,omitempty"`
	// Budget is the ledger of who may disrupt the cluster now, and who waits.
	// +optional
	Budget Budget `json:"budget,omitzero"`
}

// StorageCluster is a simplyblock storage cluster.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.status`
// +kubebuilder:printcolumn:name="UUID",type=string,JSONPath=`.status.uuid`
// +kubebuilder:printcolumn:name="Configured",type=boolean,JSONPath=`.status.configured`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type StorageCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec StorageClusterSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status StorageClusterStatus `json:"status,omitempty"`
}

// Standard returns the conditions and the observed generation.
func (o *StorageCluster) Standard() *StandardStatus { return &o.Status.StandardStatus }

// ActiveOps points at the name of the operation that holds the object's lock.
func (o *StorageCluster) ActiveOps() *string { return &o.Status.ActiveOpsRef }

// Fulfilled points at the operations from Git that have been carried out on the object.
func (o *StorageCluster) Fulfilled() *[]FulfilledRequest { return &o.Status.FulfilledRequests }

// StorageClusterList is a list of StorageCluster objects.
// +kubebuilder:object:root=true
type StorageClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []StorageCluster `json:"items"`
}
