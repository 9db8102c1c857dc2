package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// OpsPhase is the state of a one-shot operation.
// +kubebuilder:validation:Enum=Pending;Running;Succeeded;Failed
type OpsPhase string

// The phases of an operation.
const (
	OpsPending   OpsPhase = "Pending"
	OpsRunning   OpsPhase = "Running"
	OpsSucceeded OpsPhase = "Succeeded"
	OpsFailed    OpsPhase = "Failed"
)

// Final reports whether the phase will never change again.
func (p OpsPhase) Final() bool { return p == OpsSucceeded || p == OpsFailed }

// OpsStatus is what all one-shot operations have in their status.
type OpsStatus struct {
	Progress `json:",inline"`

	Phase OpsPhase `json:"phase,omitempty"`
	// Message says what the operation is doing or waits for.
	Message string `json:"message,omitempty"`
	// Blockers name everything that the operation waits for, each with its remedy.
	Blockers    []string     `json:"blockers,omitempty"`
	StartedAt   *metav1.Time `json:"startedAt,omitempty"`
	CompletedAt *metav1.Time `json:"completedAt,omitempty"`
	// Triggered means that the current step's request may have been sent.
	Triggered bool `json:"triggered,omitempty"`
	// ClusterName is the StorageCluster that the operation works on.
	ClusterName string `json:"clusterName,omitempty"`
	// ClusterUUID lets the operation restore service even if the StorageCluster is deleted.
	ClusterUUID string `json:"clusterUUID,omitempty"`
	// CreationRevision orders requests that were created in the same second.
	CreationRevision string `json:"creationRevision,omitempty"`
	// Cancellation is set while the operation undoes its work.
	Cancellation *Cancellation `json:"cancellation,omitempty"`
}

// Progress is what an operation records so that it can resume after a crash.
type Progress struct {
	// Step is the step under way.
	Step string `json:"step,omitempty"`
	// StepStartedAt is when that step began.
	StepStartedAt *metav1.MicroTime `json:"stepStartedAt,omitempty"`
	// Call is the step's request to the backend. It is recorded before it is sent.
	Call *Call `json:"call,omitempty"`
	// CallNode is the node that Call is about, in a step that covers several.
	CallNode string `json:"callNode,omitempty"`
	// Claim is the operation's standing request to the safety budget.
	Claim *Claim `json:"claim,omitempty"`
	// Disrupted lists the nodes that the operation may have stopped or suspended.
	Disrupted []string `json:"disrupted,omitempty"`
}

// Call is a request to the backend that may have been sent.
type Call struct {
	// FirstSentAt is the time of the first attempt.
	FirstSentAt metav1.MicroTime `json:"firstSentAt"`
	// SentAt is the time of the latest attempt.
	SentAt metav1.MicroTime `json:"sentAt"`
	// Deadline is set while the latest attempt has no answer. After it, that attempt is no longer sent or waited for.
	Deadline *metav1.MicroTime `json:"deadline,omitempty"`
	// Accepted means that the backend acknowledged an attempt, which proves no effect.
	Accepted bool `json:"accepted,omitempty"`
	// Refused means that the backend turned the latest attempt down.
	Refused bool `json:"refused,omitempty"`
	// Refusals counts the attempts that the backend turned down.
	Refusals int32 `json:"refusals,omitempty"`
	// Error is the outcome of the latest attempt, if it failed.
	Error string `json:"error,omitempty"`
}

// Cancellation is an operation's way out: it restores service, then fails.
type Cancellation struct {
	// Cause becomes the final message.
	Cause string           `json:"cause"`
	Since metav1.MicroTime `json:"since"`
}

// Inherited reports whether simplyblock's operator began a request that Ballast has yet to take over.
func (s *OpsStatus) Inherited() bool {
	return s.Phase == OpsRunning && s.CreationRevision == ""
}
