package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConditionKindsServed is false on a StorageCluster while its namespace holds objects of kinds that
// only simplyblock's operator serves. Otherwise it is absent.
const ConditionKindsServed = "KindsServed"

// Reasons of the events and conditions of a takeover from simplyblock's operator.
const (
	ReasonKindNotServed = "KindNotServed"
	// ReasonActionInterrupted means that simplyblock's operator was stopped in the middle of spec.action.
	ReasonActionInterrupted = "ActionInterrupted"
	// ReasonUnsupportedVersion means that an object comes from a release whose API Ballast does not serve.
	ReasonUnsupportedVersion = "UnsupportedVersion"
	EventTakenOver           = "TakenOver"
)

// InheritedAction is the record of spec.action. It is kept whole, because simplyblock's operator
// would carry the action out again if it came back and found none.
type InheritedAction struct {
	Action string `json:"action,omitempty"`
	// State is running, success or failed.
	State              string       `json:"state,omitempty"`
	Message            string       `json:"message,omitempty"`
	ObservedGeneration int64        `json:"observedGeneration,omitempty"`
	Triggered          bool         `json:"triggered,omitempty"`
	UpdatedAt          *metav1.Time `json:"updatedAt,omitempty"`
	NodeUUID           string       `json:"nodeUUID,omitempty"`
	SubPhase           string       `json:"subPhase,omitempty"`
	VolumesMigrated    int          `json:"volumesMigrated,omitempty"`
	VolumesPending     int          `json:"volumesPending,omitempty"`
}
