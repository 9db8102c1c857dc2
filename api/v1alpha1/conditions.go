package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// StandardStatus is the part of every status that kubectl wait, Flux and Argo CD read.
type StandardStatus struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions always include Ready. Reconciling and Stalled are present only while true.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Condition types.
const (
	// ConditionReady is true when the object is what its spec asks for, or its work succeeded.
	ConditionReady = "Ready"
	// ConditionReconciling is true while Ballast is working towards Ready.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is true when work failed, needs a person, or has waited longer than expected.
	ConditionStalled = "Stalled"
	// ConditionSpecApplied is false when an accepted field has no effect. Its message says why.
	ConditionSpecApplied = "SpecApplied"
)

// Condition reasons that several kinds share.
const (
	ReasonSucceeded = "Succeeded"
	ReasonFailed    = "Failed"
	// ReasonNotRestored ends an operation that was cancelled or has failed, and could not put its nodes back in service.
	ReasonNotRestored        = "NotRestored"
	ReasonProgressing        = "Progressing"
	ReasonQueued             = "Queued"
	ReasonBlocked            = "Blocked"
	ReasonInvalidSpec        = "InvalidSpec"
	ReasonBackendUnavailable = "BackendUnavailable"
	ReasonBackendRefused     = "BackendRefused"
	ReasonApplied            = "Applied"
	ReasonNoEffect           = "NoEffect"
)

// DeletionPolicy says what becomes of the backend's object when a resource is deleted.
// +kubebuilder:validation:Enum=Retain;Delete
type DeletionPolicy string

// The deletion policies. Unset means Retain.
const (
	DeletionRetain DeletionPolicy = "Retain"
	DeletionDelete DeletionPolicy = "Delete"
)
