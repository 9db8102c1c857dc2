package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Annotations in which Ballast notes who asked. Each is signed, so one that anybody else has written or copied does not count.
const (
	// AnnotationRequestedBy is on a request, and names who created it.
	AnnotationRequestedBy = "ballast.simplyblock.io/requested-by"
	// AnnotationEvictionBy is on a worker's Node, and names who made the latest attempt to evict a guarded pod.
	AnnotationEvictionBy = "ballast.simplyblock.io/eviction-by"
	// AnnotationReleaseBy is on a worker's Node, and names who set AnnotationRelease.
	AnnotationReleaseBy = "ballast.simplyblock.io/release-by"
	// AnnotationOverrideBy is on a worker's Node or on an operation, and names who set its override.
	AnnotationOverrideBy = "ballast.simplyblock.io/override-by"
)

// UnknownRequester stands in for a requester that admission has not vouched for.
const UnknownRequester = "unknown"

// The kinds of the entries that have no request of their own.
const (
	HistoryKindDrain    = "Node"
	HistoryKindOverride = "Override"
)

// The outcomes of an entry.
const (
	OutcomeSucceeded = "Succeeded"
	OutcomeFailed    = "Failed"
	// OutcomeCancelled means that the request was deleted or aborted before it was done, or that a drain was given up before its release.
	OutcomeCancelled = "Cancelled"
	// OutcomeDeleted means that the request or its cluster was gone before Ballast saw how the work ended.
	OutcomeDeleted = "Deleted"
	// OutcomeUsed is that of an override.
	OutcomeUsed = "Used"
)

// HistoryEntry is one piece of work: what was done, who asked for it, and how it went.
type HistoryEntry struct {
	// UID tells entries apart.
	UID types.UID `json:"uid"`
	// Kind, Namespace and Name are those of the request. A drain has the kind Node. An override has the kind Override, and the name of
	// its worker or operation.
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// What says in a few words what was done.
	What string `json:"what"`
	// Requester is the authenticated user, the drain or policy that caused it, or "unknown".
	Requester string `json:"requester"`
	// AskedAt is when the requester was last seen to ask. No later entry of that name is credited to a signature from before then.
	AskedAt   *metav1.MicroTime `json:"askedAt,omitempty"`
	StartedAt metav1.Time       `json:"startedAt"`
	// ReleasedAt is when a drain let its worker go.
	ReleasedAt *metav1.Time `json:"releasedAt,omitempty"`
	EndedAt    *metav1.Time `json:"endedAt,omitempty"`
	// Outcome is empty while the work goes on.
	Outcome string `json:"outcome,omitempty"`
	Message string `json:"message,omitempty"`

	// Cluster is the name of the StorageCluster, if the request led to one.
	Cluster string `json:"cluster,omitempty"`
	// Nodes are the storage nodes concerned.
	Nodes []HistoryNode `json:"nodes,omitempty"`
	// Workers are the workers concerned.
	Workers []string `json:"workers,omitempty"`
	// PVCs are the claims concerned, each as namespace/name.
	PVCs []string `json:"pvcs,omitempty"`
	// Waits say where the time went, oldest first. Of many, the longest are kept.
	Waits []HistoryWait `json:"waits,omitempty"`
}

// HistoryNode names a storage node, which may be gone by now.
type HistoryNode struct {
	// Name is that of its StorageNode.
	Name string `json:"name,omitempty"`
	UUID string `json:"uuid,omitempty"`
}

// HistoryWait is a stretch of time that work spent in one step, for one reason.
type HistoryWait struct {
	// Step is the step or phase.
	Step string `json:"step,omitempty"`
	// Reason is the last that the status said in that time.
	Reason    string      `json:"reason,omitempty"`
	StartedAt metav1.Time `json:"startedAt"`
	// Seconds is how long it took. It is unset while the wait lasts.
	Seconds *int64 `json:"seconds,omitempty"`
}

// StorageHistoryStatus holds the entries.
type StorageHistoryStatus struct {
	StandardStatus `json:",inline"`

	// Entries are in the order in which Ballast first saw them.
	Entries []HistoryEntry `json:"entries,omitempty"`
	// DroppedUntil is the latest end of an entry that had to make room. Up to then, the history may have gaps.
	DroppedUntil *metav1.Time `json:"droppedUntil,omitempty"`
}

// StorageHistory is one part of the history of a namespace's storage clusters. Ballast writes it, and `kubectl ballast history` shows it.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=storagehistories
// +kubebuilder:printcolumn:name="Dropped Until",type=string,JSONPath=`.status.droppedUntil`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type StorageHistory struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status StorageHistoryStatus `json:"status,omitempty"`
}

// Standard returns the conditions and the observed generation.
func (o *StorageHistory) Standard() *StandardStatus { return &o.Status.StandardStatus }

// StorageHistoryList is a list of StorageHistory objects.
// +kubebuilder:object:root=true
type StorageHistoryList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []StorageHistory `json:"items"`
}
