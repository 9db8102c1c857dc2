package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Question is what a StorageReview asks.
// +kubebuilder:validation:Enum=Overview;Volumes;Devices;Drain;Restart;Remove;Upgrade;EngineUpgrade
type Question string

// The questions. The last five are answered with a Plan.
const (
	AskOverview      Question = "Overview"
	AskVolumes       Question = "Volumes"
	AskDevices       Question = "Devices"
	AskDrain         Question = "Drain"
	AskRestart       Question = "Restart"
	AskRemove        Question = "Remove"
	AskUpgrade       Question = "Upgrade"
	AskEngineUpgrade Question = "EngineUpgrade"
)

// ReasonAnswered is the reason of a ready StorageReview.
const ReasonAnswered = "Answered"

// StorageReviewSpec is one question about one cluster.
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable; create a new review instead"
// +kubebuilder:validation:XValidation:rule="has(self.workers) == (self.question == 'Drain')",message="is required for Drain, and applies to nothing else",fieldPath=".workers"
// +kubebuilder:validation:XValidation:rule="has(self.nodes) == (self.question in ['Restart', 'Remove'])",message="is required for Restart and Remove, and applies to nothing else",fieldPath=".nodes"
// +kubebuilder:validation:XValidation:rule="self.question != 'Remove' || !has(self.nodes) || size(self.nodes) == 1",message="takes one node for Remove",fieldPath=".nodes"
// +kubebuilder:validation:XValidation:rule="!has(self.force) || self.question == 'Restart'",message="applies only to Restart",fieldPath=".force"
// +kubebuilder:validation:XValidation:rule="self.question == 'Volumes' || !has(self.volume) && !has(self.after)",message="volume and after apply only to Volumes"
// +kubebuilder:validation:XValidation:rule="!has(self.thorough) || self.question == 'Overview'",message="applies only to Overview",fieldPath=".thorough"
type StorageReviewSpec struct {
	// ClusterName names a StorageCluster in the same namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	ClusterName string   `json:"clusterName"`
	Question    Question `json:"question"`
	// Workers are to be drained at the same time.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=253
	// +listType=set
	Workers []string `json:"workers,omitempty"`
	// Nodes are the UUIDs of the nodes to restart at the same time, or of the one to remove.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=36
	// +listType=set
	Nodes []string `json:"nodes,omitempty"`
	// Force plans a restart that has spec.force.
	Force bool `json:"force,omitempty"`
	// Thorough has an overview read every disk anew, prove that the backend's answers are not stale, and call the webhook.
	Thorough bool `json:"thorough,omitempty"`
	// Volume narrows the list to the volume with this UUID.
	// +kubebuilder:validation:MaxLength=36
	Volume string `json:"volume,omitempty"`
	// After is status.next of the page before.
	// +kubebuilder:validation:MaxLength=36
	After string `json:"after,omitempty"`
}

// StorageReviewStatus is the answer. It is written once.
type StorageReviewStatus struct {
	StandardStatus `json:",inline"`

	// ReadAt is when the reading behind the answer began.
	ReadAt   *metav1.MicroTime `json:"readAt,omitempty"`
	Overview *Overview         `json:"overview,omitempty"`
	// Fitness comes with an overview.
	Fitness *Fitness `json:"fitness,omitempty"`
	// Volumes are one page, in the order of their UUIDs.
	Volumes []VolumeFacts `json:"volumes,omitempty"`
	// Next is set if another page follows.
	Next string `json:"next,omitempty"`
	// Devices are ordered by node.
	Devices []DeviceFacts `json:"devices,omitempty"`
	// UnlistedDevices names the nodes whose disks the backend does not list.
	UnlistedDevices []string `json:"unlistedDevices,omitempty"`
	Plan            *Plan    `json:"plan,omitempty"`
}

// Overview is a cluster's health.
type Overview struct {
	// Status is the backend's word for the cluster.
	Status      string `json:"status"`
	Rebalancing bool   `json:"rebalancing,omitempty"`
	// Scheme reads <data>+<parity>.
	Scheme string `json:"scheme"`
	// CanLose is how many more hosts may fail, whichever they are, without an outage. Hosts that
	// are granted to an operation count as lost. It is absent if it is not known.
	CanLose *int `json:"canLose,omitempty"`
	// Exposed names the volumes that survive fewer losses than that.
	Exposed Names       `json:"exposed,omitzero"`
	Volumes int         `json:"volumes"`
	Nodes   []NodeFacts `json:"nodes,omitempty"`
	// Outdated names the nodes that do not run their spdkImage yet.
	Outdated Names `json:"outdated,omitzero"`
	// OverdueBackups names the PVCs whose backups are overdue.
	OverdueBackups Names `json:"overdueBackups,omitzero"`
}

// Names is a list that may have been cut.
type Names struct {
	// +optional
	Count int      `json:"count"`
	First []string `json:"first,omitempty"`
}

// NodeFacts describe one storage node.
type NodeFacts struct {
	UUID string `json:"uuid"`
	// Name is the worker's, followed by the start of the UUID where a worker has several nodes.
	Name   string `json:"name"`
	Worker string `json:"worker,omitempty"`
	Domain *int   `json:"domain,omitempty"`
	// Zone is as in the StorageNode's status.
	Zone string `json:"zone,omitempty"`
	// Status is the backend's word for the node.
	Status    string `json:"status"`
	Healthy   bool   `json:"healthy"`
	Resyncing bool   `json:"resyncing,omitempty"`
	Volumes   int    `json:"volumes"`
	// Devices counts the disks in use, of which FailedDevices have failed and are not rebuilt yet.
	Devices       int `json:"devices,omitempty"`
	FailedDevices int `json:"failedDevices,omitempty"`
	// FreeSlots is the number of further subsystems that the node can serve.
	FreeSlots int `json:"freeSlots,omitempty"`
	// UsedBytes and TotalBytes are absent without a sample.
	UsedBytes  int64 `json:"usedBytes,omitempty"`
	TotalBytes int64 `json:"totalBytes,omitempty"`
}

// VolumeFacts describe one volume.
type VolumeFacts struct {
	UUID string `json:"uuid"`
	// Name is the backend's.
	Name string `json:"name"`
	// PVC is namespace/name, if one is bound to the volume.
	PVC       string `json:"pvc,omitempty"`
	Pool      string `json:"pool"`
	SizeBytes int64  `json:"sizeBytes"`
	// Node is the name of its primary, as in NodeFacts.
	Node     string `json:"node"`
	NodeUUID string `json:"nodeUUID"`
	// Paths are those that could carry I/O now, out of MaxPaths.
	Paths    int  `json:"paths"`
	MaxPaths int  `json:"maxPaths"`
	Moving   bool `json:"moving,omitempty"`
	// Pin is the name of the node that the PVC is pinned to, or "invalid".
	Pin           string       `json:"pin,omitempty"`
	LastBackup    *metav1.Time `json:"lastBackup,omitempty"`
	BackupOverdue bool         `json:"backupOverdue,omitempty"`
}

// StorageReview asks the operator about a cluster, and changes no storage. The operator answers
// from a fresh reading, and deletes the review soon after.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.clusterName`
// +kubebuilder:printcolumn:name="Question",type=string,JSONPath=`.spec.question`
// +kubebuilder:printcolumn:name="Verdict",type=string,JSONPath=`.status.plan.verdict`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type StorageReview struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec StorageReviewSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status StorageReviewStatus `json:"status,omitempty"`
}

// Standard returns the conditions and the observed generation.
func (o *StorageReview) Standard() *StandardStatus { return &o.Status.StandardStatus }

// StorageReviewList is a list of StorageReview objects.
// +kubebuilder:object:root=true
type StorageReviewList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []StorageReview `json:"items"`
}
