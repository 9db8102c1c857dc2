package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Replacement moves storage nodes off workers that go away for good.
type Replacement struct {
	// WorkerSelector picks the workers that may take over. Each needs disks that pass the set's filters, and those are overwritten.
	// +kubebuilder:validation:XValidation:rule="(has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions) && size(self.matchExpressions) > 0)",message="is empty, which would let Ballast overwrite the disks of any worker; name a label that only storage machines have"
	WorkerSelector metav1.LabelSelector `json:"workerSelector"`
}

// ReplacementPhase is the stage of a worker's replacement.
type ReplacementPhase string

// The phases of a replacement. Its entry is dropped when it is over.
const (
	// ReplacementUnconfirmed waits for proof that the machine is off.
	ReplacementUnconfirmed ReplacementPhase = "Unconfirmed"
	// ReplacementQueued waits for another replacement, or for somebody's own relocation.
	ReplacementQueued ReplacementPhase = "Queued"
	// ReplacementAwaitingSpare waits for a worker that can take over.
	ReplacementAwaitingSpare ReplacementPhase = "AwaitingSpare"
	// ReplacementRunning has a StorageNodeOps at work.
	ReplacementRunning ReplacementPhase = "Running"
	// ReplacementFailed has been tried, and waits for another spare or for a person.
	ReplacementFailed ReplacementPhase = "Failed"
)

// WorkerReplacement is how the replacement of one worker stands.
type WorkerReplacement struct {
	Worker string           `json:"worker"`
	Phase  ReplacementPhase `json:"phase"`
	// Spare is the worker that takes over, once there is one.
	Spare string `json:"spare,omitempty"`
	// Message says what is happening, or what is awaited.
	Message string `json:"message"`
}

const (
	// LabelLeaving on a Node says that its machine is to go for good. Ballast sets it to one of the values below, and anybody may set
	// it to another.
	LabelLeaving = "ballast.simplyblock.io/leaving"
	// LeavingDeleted means that Cluster API or Karpenter is deleting the machine.
	LeavingDeleted = "machine-deleted"
	// LeavingDrifted means that Karpenter would replace the machine, if its storage did not hold it.
	LeavingDrifted = "machine-drifted"

	// LabelReplacement marks the StorageNodeOps that Ballast makes to replace a worker. It holds the cluster's name.
	LabelReplacement = "ballast.simplyblock.io/replacement"
	// AnnotationCause says why Ballast has made a request of its own.
	AnnotationCause = "ballast.simplyblock.io/cause"
)

// ConditionWorkersReplaced is false on a StorageCluster while a worker that has gone, or is going, has yet to be replaced.
const ConditionWorkersReplaced = "WorkersReplaced"

// ConditionMachinesHeld is false on a StorageCluster while Ballast cannot see the Machines or NodeClaims of its workers.
const ConditionMachinesHeld = "MachinesHeld"

// Reasons of the conditions and events of replacements.
const (
	ReasonReplaced           = "Replaced"
	ReasonReplacing          = "Replacing"
	ReasonMachinesHeld       = "Held"
	ReasonMachinesUnreadable = "Unreadable"
	EventReplacementStarted  = "ReplacementStarted"
	EventMachineHeld         = "MachineHeld"
	EventMachineReleased     = "MachineReleased"
)
