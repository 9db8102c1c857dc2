package backend

import "context"

// Platform is what the control plane needs from the world around it.
type Platform interface {
	// Agent dials the storage-node API at a node_address. It fails when the name does not resolve
	// or the agent is not up. It must be cheap, and must not call back into the Backend.
	Agent(address string) (Host, error)
	// StartSPDK creates the pod and returns once it runs.
	StartSPDK(ctx context.Context, pod SPDKPod) error
	// StopSPDK deletes the pod. A pod that is already gone is no error.
	StopSPDK(ctx context.Context, pod SPDKPod) error
	// IsAdmin says whether the bearer token belongs to a listed service account.
	IsAdmin(ctx context.Context, token string) bool
	// Report writes a status into one of the operator's resources, best effort. Calls come in
	// order, from one goroutine.
	Report(ctx context.Context, report Report)
}

// Host is a worker as its agent describes it.
type Host struct {
	Name string // the Kubernetes Node's name
	IP   string
	// Slots is how many storage nodes are configured on the worker.
	Slots    int
	Cordoned bool
}

// SPDKPod is the pod that one storage node runs in.
type SPDKPod struct {
	Namespace         string
	Name              string
	Worker            string
	RPCPort           int
	Image, ProxyImage string
}

// Resource is the object named by the cr_* fields of a request.
type Resource struct {
	Name      string `json:"cr_name"`
	Namespace string `json:"cr_namespace"`
	Plural    string `json:"cr_plural"`
}

// Report is one write to a resource's status. Exactly one of Cluster and Node is set.
type Report struct {
	Resource Resource
	Cluster  *ClusterReport
	Node     *NodeReport
}

// ClusterReport goes to status.status and status.rebalancing.
type ClusterReport struct {
	Status      string
	Rebalancing bool
}

// NodeReport goes to each entry of status.nodes whose uuid or mgmtIp matches.
type NodeReport struct {
	UUID    string
	MgmtIP  string
	Status  string
	Health  bool
	Devices string // "total/online"
}
