package v1alpha1

// ConditionPathsListed is false on a StorageCluster while the backend tells the CSI driver of a
// removed node in place of some volume's standby. Otherwise it is absent.
const ConditionPathsListed = "PathsListed"

// ReasonRemovedStandby is that condition's reason.
const ReasonRemovedStandby = "RemovedStandby"

// EventRestartCSINode names a worker whose CSI node pod miscounts a moved volume's paths.
const EventRestartCSINode = "RestartCSINode"
