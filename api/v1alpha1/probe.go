package v1alpha1

// ConditionLatencyProbes is false on a StorageNode whose last probe failed, and on its cluster
// until every node is measured. It is absent while probes are off.
const ConditionLatencyProbes = "LatencyProbes"

// LabelProbeOf holds the UID of the StorageCluster that a Job probes a node of.
const LabelProbeOf = "ballast.simplyblock.io/probe-of"
