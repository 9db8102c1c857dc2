package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The default bounds of the migration queue.
const (
	DefaultMaxConcurrentMigrations        = 16
	DefaultMaxConcurrentMigrationsPerNode = 8
)

// VolumeMigrationSettings govern a cluster's one migration queue.
type VolumeMigrationSettings struct {
	// Enabled false leaves new VolumeMigrations Pending. Default: true.
	Enabled *bool `json:"enabled,omitempty"`
	// MaxConcurrent is the number of migrations that may run in the cluster. Default: 16.
	// +kubebuilder:validation:Minimum=1
	MaxConcurrent *int32 `json:"maxConcurrent,omitempty"`
	// MaxConcurrentPerNode is the number that may have one node as source or target. Default: 8.
	// +kubebuilder:validation:Minimum=1
	MaxConcurrentPerNode *int32 `json:"maxConcurrentPerNode,omitempty"`
	// RebalancerImage names simplyblock's helper image. Ballast's Jobs run Ballast's own.
	RebalancerImage string           `json:"rebalancerImage,omitempty"`
	DataRealignment *DataRealignment `json:"dataRealignment,omitempty"`
}

// DataRealignment configures the backend's rebalance after volumes have moved.
type DataRealignment struct {
	// Enabled false stops all realignments, requested ones too. Default: true.
	Enabled *bool `json:"enabled,omitempty"`
	// Interval is the least time between two of them. Default: 10m.
	Interval string `json:"interval,omitempty"`
	// MinMoves is how many volume moves call for one. Default: 1.
	// +kubebuilder:validation:Minimum=1
	MinMoves *int32 `json:"minMoves,omitempty"`
}

// VolumeAutoPlacement configures moving volumes off overloaded nodes.
type VolumeAutoPlacement struct {
	// Enabled switches rebalancing on. It needs latencyBenchmarkEnabled. Default: false.
	Enabled *bool `json:"enabled,omitempty"`
	// MigrationEnabled false makes a dry run, which plans but moves nothing. Default: true.
	MigrationEnabled *bool `json:"migrationEnabled,omitempty"`
	// EvaluationInterval is the time between cycles. Default: 60s.
	EvaluationInterval string `json:"evaluationInterval,omitempty"`
	// ImbalanceThreshold is the percentage above its baseline latency at which a node is hot. Default: 80.
	ImbalanceThreshold *int32 `json:"imbalanceThreshold,omitempty"`
	// MinHotColdDifferencePct is how many points a target must be below the source. Default: 20.
	MinHotColdDifferencePct *int32 `json:"minHotColdDifferencePct,omitempty"`
	// MaxVolumeMigrationsPerCycle counts each volume of a shared subsystem. Default: 10.
	MaxVolumeMigrationsPerCycle *int32 `json:"maxVolumeMigrationsPerCycle,omitempty"`
	// StorageNodeCandidateCount is how many of the hottest nodes a cycle tries to relieve. Default: 3.
	StorageNodeCandidateCount *int32 `json:"storageNodeCandidateCount,omitempty"`
	// DefaultCoolDownSeconds is how long a volume stays after a migration. Default: 600.
	DefaultCoolDownSeconds *int32 `json:"defaultCoolDownSeconds,omitempty"`
	// MetricsBackend is where the volumes' I/O is read. Default: prometheus.
	// +kubebuilder:validation:Enum=controlplane;prometheus;uniform
	MetricsBackend string `json:"metricsBackend,omitempty"`
	// PrometheusURL is required for the prometheus backend.
	PrometheusURL string `json:"prometheusURL,omitempty"`
	// LatencyBenchmarkEnabled has each node's latency probed. Default: false.
	LatencyBenchmarkEnabled *bool `json:"latencyBenchmarkEnabled,omitempty"`
	// LatencyBenchmarkInterval is the time between a node's probes. Default: 5m.
	LatencyBenchmarkInterval string `json:"latencyBenchmarkInterval,omitempty"`
	// IOPSWeight is what one operation a second adds to a volume's score. Default: 1.
	IOPSWeight *float64 `json:"iopsWeight,omitempty"`
	// ThroughputWeight is what one MB a second adds to it. Default: 0.1.
	ThroughputWeight *float64 `json:"throughputWeight,omitempty"`
}

// RebalancingMetrics summarise the last evaluation of the nodes' load.
type RebalancingMetrics struct {
	AvgDeviationPct  float64      `json:"avgDeviationPct"`
	MaxDeviationPct  float64      `json:"maxDeviationPct"`
	ImbalancePercent float64      `json:"imbalancePercent"`
	HottestNodeUUID  string       `json:"hottestNodeUUID"`
	CoolestNodeUUID  string       `json:"coolestNodeUUID"`
	LastEvaluatedAt  *metav1.Time `json:"lastEvaluatedAt,omitempty"`
	LastMigrationAt  *metav1.Time `json:"lastMigrationAt,omitempty"`
	NodeMetrics      []NodeLoad   `json:"nodeMetrics,omitempty"`

	// Cycle is the reasoning of the last evaluation.
	Cycle *RebalancingCycle `json:"cycle,omitempty"`
	// RecentMoves are the migrations that ended lately, whoever asked for them. Cool-downs run from these.
	RecentMoves []RecentMove `json:"recentMoves,omitempty"`
}

// NodeLoad is one node's part of RebalancingMetrics.
type NodeLoad struct {
	NodeUUID            string      `json:"nodeUUID"`
	LatencyDeviationPct float64     `json:"latencyDeviationPct"`
	VolumeCount         int         `json:"volumeCount"`
	LastUpdated         metav1.Time `json:"lastUpdated"`
}
