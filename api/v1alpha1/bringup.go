package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Annotations on a StorageNode.
const (
	// AnnotationEnrollAgain makes a new node in place of a retired one. Ballast then removes it.
	AnnotationEnrollAgain = "ballast.simplyblock.io/enroll-again"
	// AnnotationWorkers lists every worker that the node has been on, separated by commas. Its
	// set enrols none of them anew.
	AnnotationWorkers = "ballast.simplyblock.io/workers"
	// AnnotationOverridesFromSet marks overrides that were copied from the set's nodeConfigs.
	AnnotationOverridesFromSet = "ballast.simplyblock.io/overrides-from-set"
)

// AnnotationAgentConfig identifies the configuration that a worker's agent started with.
const AnnotationAgentConfig = "ballast.simplyblock.io/agent-config"

// Reasons of the conditions and events of clusters, sets, nodes and pools.
const (
	ReasonFDBReady    = "FDBReady"
	ReasonFDBNotReady = "FDBNotReady"
	ReasonIgnored     = "Ignored"

	ReasonActive          = "Active"
	ReasonActivating      = "Activating"
	ReasonAwaitingNodes   = "AwaitingNodes"
	ReasonClusterImpaired = "ClusterImpaired"
	ReasonOutage          = "Outage"
	ReasonInvalidCluster  = "InvalidClusterReference"
	ReasonInvalidSet      = "InvalidSetReference"
	ReasonForbidden       = "Forbidden"
	ReasonConflict        = "Conflict"
	ReasonMissing         = "MissingInBackend"
	ReasonNotEmpty        = "NotEmpty"
	ReasonRetained        = "Retained"

	ReasonOnline               = "Online"
	ReasonNotOnline            = "NotOnline"
	ReasonRetired              = "Retired"
	ReasonAdding               = "Adding"
	ReasonCannotExpand         = "CannotExpand"
	ReasonDeviceLost           = "DeviceLost"
	ReasonRevived              = "Revived"
	ReasonAddFailed            = "AddFailed"
	ReasonAwaitingAgent        = "AwaitingAgent"
	ReasonAwaitingCertificate  = "AwaitingCertificate"
	ReasonExpandRequired       = "ExpandRequired"
	ReasonFailureDomainMissing = "FailureDomainMissing"
	ReasonWorkerNotFound       = "WorkerNotFound"
	ReasonWorkerMismatch       = "WorkerMismatch"
)

// AddRequest is recorded before the backend is asked to add a worker.
type AddRequest struct {
	RequestedAt metav1.MicroTime `json:"requestedAt"`
	// FirstRequestedAt is set once the request has been repeated.
	FirstRequestedAt *metav1.MicroTime `json:"firstRequestedAt,omitempty"`
	// Settings holds what the worker was added with, as field=value.
	Settings []string `json:"settings,omitempty"`
	// FailureDomain is the number that the worker was added with.
	FailureDomain *int32 `json:"failureDomain,omitempty"`
	// Expansion means that the cluster was active already.
	Expansion bool `json:"expansion,omitempty"`
	// Task is the UUID of the backend's task, once its reply has arrived.
	Task string `json:"task,omitempty"`
	// Trouble is the last sign that the request is not going well.
	Trouble string `json:"trouble,omitempty"`
	// Failed means that the request has ended without making the node.
	Failed bool `json:"failed,omitempty"`
}

// ActivationRequest is recorded before the backend is asked to activate a cluster.
type ActivationRequest struct {
	RequestedAt metav1.MicroTime `json:"requestedAt"`
	Attempts    int32            `json:"attempts"`
}

// ConditionAgentsAuthenticate is false on a StorageNodeSet whose storage-node pods take commands from anybody who reaches them.
const ConditionAgentsAuthenticate = "AgentsAuthenticate"

// Reasons of the condition AgentsAuthenticate.
const (
	ReasonMutualTLS = "MutualTLS"
	ReasonOpenPort  = "OpenPort"
)
