package v1alpha1

// ConditionPathsListed is false on a StorageCluster while the backend tells the CSI driver of a
// removed node in place of some volume's standby. Otherwise it is absent.
const ConditionPathsListed = "PathsListed"

// ReasonRemovedStandby is that condition's reason.
const ReasonRemovedStandby = "RemovedStandby"

// EventRestartCSINode names the workers whose CSI node pods miscount a moved volume's paths.
const EventRestartCSINode = "RestartCSINode"
