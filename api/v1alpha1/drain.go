package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Annotations on a worker's Node.
const (
	// AnnotationRelease asks for the worker without an eviction, for as long as it is "true", or until the RFC 3339 time that it holds.
	AnnotationRelease = "ballast.simplyblock.io/release"
	// AnnotationStoppedNodes lists the nodes that a drain has stopped, so that they are started
	// again even if the StorageCluster is deleted and applied anew in between.
	AnnotationStoppedNodes = "ballast.simplyblock.io/stopped-nodes"
	// AnnotationEvictionAttempt is Ballast's record of the latest attempt to evict a guarded pod.
	AnnotationEvictionAttempt = "ballast.simplyblock.io/eviction-attempt"
)

// Annotations that override the safety budget, on a worker's Node or on an operation.
const (
	// AnnotationOverrideUntil is an RFC 3339 time, at most a day ahead.
	AnnotationOverrideUntil = "ballast.simplyblock.io/override-until"
	// AnnotationOverrideReason goes into the record.
	AnnotationOverrideReason = "ballast.simplyblock.io/override-reason"
	// AnnotationOverrideRejected is written by Ballast. It holds a time that was too far ahead, so that it does not count once it is near.
	AnnotationOverrideRejected = "ballast.simplyblock.io/override-rejected"
)

// AnnotationClosedAfter is on a worker's PodDisruptionBudget. It holds the start time of the last drain after which Ballast closed it.
const AnnotationClosedAfter = "ballast.simplyblock.io/closed-after-drain"

// AnnotationDeletable on an SPDK pod lets anybody delete it. Ballast sets it while the pod's worker is released or dead, and removes it
// while the worker is held.
const AnnotationDeletable = "ballast.simplyblock.io/deletable"

// ConditionWebhookReachable is false on a StorageCluster while the API server cannot call Ballast's webhooks, so that no drain is noticed.
const ConditionWebhookReachable = "WebhookReachable"

// Reasons of the condition WebhookReachable.
const (
	ReasonReachable   = "Reachable"
	ReasonUnreachable = "Unreachable"
)

// ConditionWorkersProtected is false on a StorageCluster while a PodDisruptionBudget would not
// hold a storage worker, or somebody else's would hold it for good.
const ConditionWorkersProtected = "WorkersProtected"

// EventLastPathResumed tells that Ballast has resumed a node to end an outage.
const EventLastPathResumed = "LastPathResumed"

// ConditionStorageInSync is on the Node of each storage worker. It is true while the worker's storage nodes serve and are in sync.
const ConditionStorageInSync = "StorageInSync"

// Reasons of the condition StorageInSync, besides ReasonBackendUnavailable.
const (
	ReasonInSync     = "InSync"
	ReasonNotServing = "NotServing"
	ReasonResyncing  = "Resyncing"
	ReasonDraining   = "Draining"
	ReasonUnmanaged  = "Unmanaged"
)

// Reasons of the events and conditions of drains.
const (
	EventDrainHeld         = "DrainHeld"
	EventDrainAbandoned    = "DrainAbandoned"
	EventDrainDeadlineNear = "DrainDeadlineNear"
	EventDrainDeadlinePast = "DrainDeadlinePassed"
	EventWorkerReleased    = "WorkerReleased"
	EventWorkerLost        = "WorkerLost"
	EventWorkerRestored    = "WorkerRestored"
	EventBudgetOverridden  = "BudgetOverridden"

	ReasonProtected         = "Protected"
	ReasonUnprotected       = "Unprotected"
	ReasonConflictingBudget = "ConflictingBudget"
)

// NodeManagerFeatures configure the Node Manager pods.
type NodeManagerFeatures struct {
	// NodeGuard, even if empty, runs a guard on each storage worker and releases a worker only
	// while volumes have replicas. Options: MINIMUM_REPLICAS=<n> (default 1) and
	// WATCH_ALL_VOLUMES=<true|false> (default false), separated by commas.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:XValidation:rule="self.split(',').all(o, o.matches('^ *(MINIMUM_REPLICAS *= *[0-9]{1,3}|WATCH_ALL_VOLUMES *= *(?i:true|false))? *$'))",messageExpression="'option \"' + self.split(',').filter(o, !o.matches('^ *(MINIMUM_REPLICAS *= *[0-9]{1,3}|WATCH_ALL_VOLUMES *= *(?i:true|false))? *$'))[0] + '\" is unknown or malformed; use MINIMUM_REPLICAS=<number> and WATCH_ALL_VOLUMES=<true|false>, separated by commas'"
	NodeGuard *string `json:"nodeGuard,omitempty"`
	// TerminationGracePeriodSeconds is how long a deleted guard may hold on. Default: one day.
	// +kubebuilder:validation:Minimum=1
	TerminationGracePeriodSeconds *int64 `json:"terminationGracePeriodSeconds,omitempty"`
}

// DrainPhase is the stage of a worker's drain.
// +kubebuilder:validation:Enum=detected;shutdown_called;draining;restart_called;complete;failed
type DrainPhase string

// The phases of a drain. Its entry is dropped when it is over.
const (
	// DrainDetected waits for the safety budget.
	DrainDetected DrainPhase = "detected"
	// DrainShutdownCalled stops the worker's nodes.
	DrainShutdownCalled DrainPhase = "shutdown_called"
	// DrainDraining means that the worker is released.
	DrainDraining DrainPhase = "draining"
	// DrainRestartCalled starts the nodes, and waits until they are in sync.
	DrainRestartCalled DrainPhase = "restart_called"
)

// WorkerDrain is the progress of one worker's drain.
type WorkerDrain struct {
	Progress `json:",inline"`

	Worker    string      `json:"worker"`
	Phase     DrainPhase  `json:"phase"`
	StartedAt metav1.Time `json:"startedAt"`
	Message   string      `json:"message,omitempty"`
	// Blockers name everything that the drain waits for, each with its remedy.
	Blockers []string `json:"blockers,omitempty"`
	// Warnings name risks that do not hold the drain.
	Warnings []string `json:"warnings,omitempty"`
	// Serving are the nodes that were up when the drain was asked for.
	Serving []string `json:"serving,omitempty"`
	// Suspended are the nodes to suspend again afterwards.
	Suspended []string `json:"suspended,omitempty"`
	// Cordoned means that the worker was last seen cordoned, so that an uncordon ends the request.
	Cordoned bool `json:"cordoned,omitempty"`
	// Annotated means that the worker was last seen with the release annotation, which keeps it released until that is removed.
	Annotated bool `json:"annotated,omitempty"`
	// Vanished means that the worker's Node has been deleted.
	Vanished bool `json:"vanished,omitempty"`
}
