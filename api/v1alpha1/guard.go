package v1alpha1

// What the operator tells a Node Manager pod.
const (
	// PodConditionSafeToLose is the verdict on the pod's worker, and the pod's readiness gate.
	PodConditionSafeToLose = "ballast.simplyblock.io/safe-to-lose"
	// AnnotationGuardReleased lets the guard end, and says why. It is never taken back.
	AnnotationGuardReleased = "ballast.simplyblock.io/released"
)

// Reasons of PodConditionSafeToLose.
const (
	ReasonWorkerSafe     = "Safe"
	ReasonWorkerHeld     = "Held"
	ReasonWorkerReleased = "Released"
)

// ConditionNodeGuard is true on a StorageCluster while every storage worker has a running guard
// and the options can be met. It is absent while Node Guard is off.
const ConditionNodeGuard = "NodeGuard"

// Reasons of ConditionNodeGuard.
const (
	ReasonGuarding            = "Guarding"
	ReasonGuardsStarting      = "GuardsStarting"
	ReasonGuardsCannotRun     = "GuardsCannotRun"
	ReasonInvalidGuardOptions = "InvalidOptions"
	ReasonMinimumAboveParity  = "MinimumAboveParity"
)
