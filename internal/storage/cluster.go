package storage

import "slices"

// ClusterStatus is the backend's word for a cluster's state.
type ClusterStatus string

// The cluster states that Ballast tells apart.
const (
	ClusterUnready      ClusterStatus = "unready"
	ClusterInActivation ClusterStatus = "in_activation"
	ClusterActive       ClusterStatus = "active"
	ClusterDegraded     ClusterStatus = "degraded"
	ClusterSuspended    ClusterStatus = "suspended"
	ClusterReadOnly     ClusterStatus = "read_only"
	ClusterInExpansion  ClusterStatus = "in_expansion"
)

// Cluster is the backend's record of a storage cluster.
type Cluster struct {
	ID, Name, NQN string
	Secret        Secret
	Status        ClusterStatus
	// Rebalancing is raised by resyncs and realignments, and also by running volume migrations.
	Rebalancing bool
	// Data and Parity are the chunks of the erasure coding scheme.
	Data, Parity               int
	MaxFaultTolerance          int
	HA                         bool
	NodeAffinity, AntiAffinity bool
	FailureDomains             bool
	Warning, Critical          Threshold
}

// Whole reports whether the status is the best that this cluster can show. Without parity the
// backend calls even a healthy cluster degraded.
func (c Cluster) Whole() bool {
	degradedByDesign := c.Status == ClusterDegraded && c.Parity == 0
	return c.Status == ClusterActive || degradedByDesign
}

// Activated reports whether the cluster has been activated, which takes nodes.
func (c Cluster) Activated() bool {
	return slices.Contains([]ClusterStatus{ClusterActive, ClusterDegraded, ClusterSuspended, ClusterReadOnly, ClusterInExpansion}, c.Status)
}

// Threshold holds percentages of a cluster's size.
type Threshold struct {
	Used, Provisioned int
}

// Capacity is a sample in bytes. Total is zero when there is none.
type Capacity struct {
	Total, Used int64
}

// Secret is a credential that stays out of logs. Convert it to a string to use it.
type Secret string

const redacted = "[redacted]"

// String hides the secret from fmt.
func (Secret) String() string { return redacted }

// GoString hides the secret from %#v.
func (Secret) GoString() string { return redacted }

// MarshalText hides the secret from structured loggers.
func (Secret) MarshalText() ([]byte, error) { return []byte(redacted), nil }
