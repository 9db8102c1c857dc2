package v1alpha1

// AnnotationReplicationPolicy on a PVC or its StorageClass asks simplyblock's operator to replicate
// the volume. Ballast does not, and says so.
const AnnotationReplicationPolicy = "storage.simplyblock.io/replication-policy"

// ConditionReplicated is false on a StorageCluster while one of its claims asks for replication.
// Otherwise it is absent.
const ConditionReplicated = "Replicated"

// ReasonNotReplicated is that condition's reason, and that of the event on each such claim.
const ReasonNotReplicated = "NotReplicated"
