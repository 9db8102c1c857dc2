package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// MigrationPhase is the state of a VolumeMigration.
// +kubebuilder:validation:Enum=Pending;Validating;Running;Completed;Failed;Aborted
type MigrationPhase string

// The phases of a VolumeMigration.
const (
	MigrationPending    MigrationPhase = "Pending"
	MigrationValidating MigrationPhase = "Validating"
	MigrationRunning    MigrationPhase = "Running"
	MigrationCompleted  MigrationPhase = "Completed"
	MigrationFailed     MigrationPhase = "Failed"
	MigrationAborted    MigrationPhase = "Aborted"
)

// ConditionAbortable is set, to false, once a request to stop a migration has come too late.
const ConditionAbortable = "Abortable"

// Final reports whether the phase will never change again.
func (p MigrationPhase) Final() bool {
	return p == MigrationCompleted || p == MigrationFailed || p == MigrationAborted
}

// VolumeMigrationSpec asks to move one volume, with all that share its subsystem.
type VolumeMigrationSpec struct {
	// PVName names a PersistentVolume of simplyblock's CSI driver.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable; create a new request instead"
	PVName string `json:"pvName"`
	// TargetNodeUUID is the UUID of the storage node to move to.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable; create a new request instead"
	TargetNodeUUID string `json:"targetNodeUUID"`
	// Abort cancels a migration that is Pending or Validating. A Running one must finish.
	Abort bool `json:"abort,omitempty"`
}

// VolumeMigrationStatus is the progress and outcome of the move.
type VolumeMigrationStatus struct {
	StandardStatus `json:",inline"`

	Phase MigrationPhase `json:"phase,omitempty"`
	// Message says what the migration is doing or waits for.
	Message string `json:"message,omitempty"`
	// Blockers name everything that the migration waits for, each with its remedy.
	Blockers []string `json:"blockers,omitempty"`
	// ErrorMessage says why it failed.
	ErrorMessage string `json:"errorMessage,omitempty"`
	// Hopeless means that another attempt would fail the same way, whatever its target.
	Hopeless bool `json:"hopeless,omitempty"`
	// Progress reads <copied>/<total> snapshots, or the backend's phase where it counts none.
	Progress string `json:"progress,omitempty"`

	ClusterUUID    string `json:"clusterUUID,omitempty"`
	PoolUUID       string `json:"poolUUID,omitempty"`
	VolumeUUID     string `json:"volumeUUID,omitempty"`
	SourceNodeUUID string `json:"sourceNodeUUID,omitempty"`
	SubsystemNQN   string `json:"subsystemNQN,omitempty"`
	// MemberCount is the number of volumes that move together.
	MemberCount int `json:"memberCount,omitempty"`
	// MigrationUUID is the backend's migration.
	MigrationUUID string `json:"migrationUUID,omitempty"`
	// Connections are the paths that every consumer's worker needs before the cutover.
	Connections    []Connection    `json:"connections,omitempty"`
	ValidationJobs []ValidationJob `json:"validationJobs,omitempty"`

	StartedAt   *metav1.Time `json:"startedAt,omitempty"`
	CompletedAt *metav1.Time `json:"completedAt,omitempty"`
	// DeferredSince is when the backend first turned the migration down for the time being.
	DeferredSince *metav1.Time `json:"deferredSince,omitempty"`

	// CreationRevision orders requests that were created in the same second.
	CreationRevision string `json:"creationRevision,omitempty"`
	// Queued means that only the migration queue stands between this migration and the backend.
	Queued bool `json:"queued,omitempty"`
	// Prepare is the request that builds the target side.
	Prepare *Call `json:"prepare,omitempty"`
	// Continue is the request that starts the copy.
	Continue *Call `json:"continue,omitempty"`
	// Rollback is set while the target side and its paths are being removed.
	Rollback *Rollback `json:"rollback,omitempty"`
}

// Rollback says why a migration is being undone, and what follows.
type Rollback struct {
	// Then is Failed, Aborted, or Pending for another attempt.
	Then  MigrationPhase `json:"then"`
	Cause string         `json:"cause"`
}

// Connection is one NVMe-oF path. Times are in seconds.
type Connection struct {
	NQN            string `json:"nqn"`
	IP             string `json:"ip"`
	Port           int    `json:"port"`
	Transport      string `json:"transport"`
	NrIOQueues     int    `json:"nrIoQueues,omitempty"`
	ReconnectDelay int    `json:"reconnectDelay,omitempty"`
	CtrlLossTmo    int    `json:"ctrlLossTmo,omitempty"`
	FastIOFailTmo  int    `json:"fastIOFailTmo,omitempty"`
	KeepAliveTmo   int    `json:"keepAliveTmo,omitempty"`
}

// ValidationJob connects and checks the new paths on one worker.
type ValidationJob struct {
	Node      string `json:"node"`
	JobName   string `json:"jobName"`
	Succeeded bool   `json:"succeeded,omitempty"`
}

// VolumeMigration moves a volume to another storage node while it stays in use.
// +kubebuilder:resource:shortName=vmig
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="PV",type=string,JSONPath=`.spec.pvName`
// +kubebuilder:printcolumn:name="Target Node",type=string,JSONPath=`.spec.targetNodeUUID`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Volumes",type=integer,JSONPath=`.status.memberCount`,priority=1
// +kubebuilder:printcolumn:name="Progress",type=string,JSONPath=`.status.progress`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type VolumeMigration struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec VolumeMigrationSpec `json:"spec,omitempty"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status VolumeMigrationStatus `json:"status,omitempty"`
}

// Standard returns the conditions and the observed generation.
func (o *VolumeMigration) Standard() *StandardStatus { return &o.Status.StandardStatus }

// Evacuates reports whether the migration helps to empty a node for its removal.
func (o *VolumeMigration) Evacuates() bool { return o.Labels[LabelDrainNode] != "" }

// VolumeMigrationList is a list of VolumeMigration objects.
// +kubebuilder:object:root=true
type VolumeMigrationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []VolumeMigration `json:"items"`
}
