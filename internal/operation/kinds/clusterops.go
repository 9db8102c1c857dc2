package kinds

import (
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// The steps of cluster operations.
const (
	ClusterActivating     = "activating"
	ClusterExpanding      = "expanding"
	ClusterRecordingNodes = "recording-nodes"
	ClusterStopping       = "shutting-down"
	ClusterStarting       = "starting"
	ClusterAwaitingStart  = "awaiting-start"
	ClusterAwaitingSync   = "awaiting-sync"

	ClusterAwaitingStop       = "AwaitingStop"
	ClusterAwaitingStartAgain = "AwaitingStart"

	WaveTakingOver = "taking-over"
	WaveStopping   = ClusterStopping
	WaveRefreshing = "snode-refresh"
	WaveStarting   = "restarting"
	WaveSyncing    = "rebalancing"

	UpgradePreparing      = "preparing"
	WaveVerifying         = "verifying"
	UpgradeEndingCommands = "EndingCommands"
)

// ClusterOps is StorageClusterOps.
var ClusterOps = &Kind{
	Name:       "StorageClusterOps",
	Aliases:    []string{"storageclusterops", "scops"},
	Finalizer:  v1alpha1.FinalizerClusterOps,
	Object:     &v1alpha1.StorageClusterOps{},
	List:       &v1alpha1.StorageClusterOpsList{},
	TargetList: &v1alpha1.StorageClusterList{},
	TargetNoun: "cluster",
	Actions: map[string]Action{
		string(v1alpha1.ClusterActivate): {Steps: []string{ClusterActivating}, Undo: []string{Settling}},
		string(v1alpha1.ClusterExpand):   {Steps: []string{ClusterExpanding}, Undo: []string{Settling}},
		string(v1alpha1.ClusterShutdown): {Steps: stopCluster, Undo: undoStopCluster},
		string(v1alpha1.ClusterStart):    {Steps: startCluster, Undo: []string{Settling}},
		string(v1alpha1.ClusterRestart):  {Steps: slices.Concat(stopCluster, startCluster), Undo: undoStopCluster},
		string(v1alpha1.ClusterUpgrade): {
			Steps: []string{UpgradePreparing, WaveStopping, WaveStarting, WaveVerifying},
			Undo:  []string{Settling, StartingAgain, UpgradeEndingCommands},
		},
		string(v1alpha1.ClusterRollingRestart): {
			Takeover: WaveTakingOver,
			Steps:    []string{WaveStopping, WaveRefreshing, WaveStarting, WaveSyncing},
			Undo:     []string{Settling, StartingAgain},
		},
	},
	Summarize: summarizeClusterOps,
}

var (
	stopCluster     = []string{ClusterRecordingNodes, ClusterStopping}
	startCluster    = []string{ClusterStarting, ClusterAwaitingStart, ClusterAwaitingSync}
	undoStopCluster = []string{Settling, ClusterAwaitingStop, StartingAgain, ClusterAwaitingStartAgain}
)

func summarizeClusterOps(obj Operation) Summary {
	op, _ := obj.(*v1alpha1.StorageClusterOps)
	summary := Summary{Cluster: op.Spec.ClusterRef, What: op.Action()}
	if rolling := op.Status.NodeRollingRestartStatus; rolling != nil {
		summary.Done = float64(len(rolling.ProcessedNodes)) / float64(max(len(rolling.ProcessedNodes)+len(rolling.PendingNodes), 1))
	}
	return summary
}
