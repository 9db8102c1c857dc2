package v1alpha1

// ConditionKindsServed is false on a StorageCluster while its namespace holds objects of kinds that
// only simplyblock's operator serves. Otherwise it is absent.
const ConditionKindsServed = "KindsServed"

// Reasons of the events and conditions of a takeover from simplyblock's operator.
const (
	ReasonKindNotServed = "KindNotServed"
	EventTakenOver      = "TakenOver"
)
