package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// The values of metricsBackend.
const (
	MetricsPrometheus   = "prometheus"
	MetricsControlPlane = "controlplane"
	MetricsUniform      = "uniform"
)

// Reasons of the rebalancer's events on a StorageCluster.
const (
	EventRebalancingStarted  = "VolumeRebalancingStarted"
	EventRebalancingComplete = "VolumeRebalancingComplete"
	EventRebalancingDeferred = "VolumeRebalancingDeferred"
	EventRebalancingFailed   = "VolumeRebalancingFailed"
)

// CycleOutcome is what a cycle of the rebalancer came to.
// +kubebuilder:validation:Enum=Balanced;Migrating;DryRun;Deferred;Paused;Unmeasured;InvalidSpec
type CycleOutcome string

// The outcomes of a cycle.
const (
	// CycleBalanced found no hot node.
	CycleBalanced  CycleOutcome = "Balanced"
	CycleMigrating CycleOutcome = "Migrating"
	CycleDryRun    CycleOutcome = "DryRun"
	// CycleDeferred found a hot node, but no move that helps.
	CycleDeferred CycleOutcome = "Deferred"
	// CyclePaused stood still for maintenance, other migrations or the cluster's health.
	CyclePaused CycleOutcome = "Paused"
	// CycleUnmeasured stood still since a measurement is missing or stale.
	CycleUnmeasured  CycleOutcome = "Unmeasured"
	CycleInvalidSpec CycleOutcome = "InvalidSpec"
)

// RebalancingCycle is one evaluation.
type RebalancingCycle struct {
	// Number counts the cycles since rebalancing was switched on.
	Number int64            `json:"number"`
	At     metav1.MicroTime `json:"at"`
	// ObservedGeneration is that of the spec which the cycle followed.
	ObservedGeneration int64        `json:"observedGeneration"`
	Outcome            CycleOutcome `json:"outcome"`
	// Reasons say why nothing, or nothing more, moves.
	Reasons []string `json:"reasons,omitempty"`
	// Plan is the same in a dry run.
	Plan []PlannedMove `json:"plan,omitempty"`
}

// PlannedMove is one migration of a plan.
type PlannedMove struct {
	PVName string `json:"pvName"`
	// PVC reads namespace/name.
	PVC string `json:"pvc,omitempty"`
	// Volumes is the number that share the subsystem, and so move together.
	Volumes        int     `json:"volumes"`
	Score          float64 `json:"score"`
	SourceNodeUUID string  `json:"sourceNodeUUID"`
	TargetNodeUUID string  `json:"targetNodeUUID"`
	// SourceDeviationPct is predicted for when this move and those before it are done.
	SourceDeviationPct float64 `json:"sourceDeviationPct"`
	// TargetDeviationPct is predicted likewise.
	TargetDeviationPct float64 `json:"targetDeviationPct"`
}

// RecentMove remembers a VolumeMigration beyond its deletion.
type RecentMove struct {
	UID            types.UID   `json:"uid"`
	SubsystemNQN   string      `json:"subsystemNQN"`
	SourceNodeUUID string      `json:"sourceNodeUUID"`
	TargetNodeUUID string      `json:"targetNodeUUID"`
	EndedAt        metav1.Time `json:"endedAt"`
	// Rebalanced is true if the rebalancer asked for the move, and it completed.
	Rebalanced bool `json:"rebalanced,omitempty"`
}
