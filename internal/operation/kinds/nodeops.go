package kinds

import (
	"cmp"

	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// Steps that several kinds have.
const (
	// Settling begins every undo. It waits until the last call has shown its effect, or can have none.
	Settling      = "Settling"
	StartingAgain = "StartingAgain"
)

// The steps of node operations. Most of those of remove and migrate are also shown as sub-phases.
const (
	Stopping      = "Stopping"
	Starting      = "Starting"
	Suspending    = string(v1alpha1.SubPhaseSuspending)
	Resuming      = "Resuming"
	ResumingAgain = "ResumingAgain"

	// Recovering has work only when a removal comes back to it, after a node has failed.
	Recovering = "Recovering"
	Validating = string(v1alpha1.SubPhaseValidating)
	Migrating  = string(v1alpha1.SubPhaseMigrating)
	Verifying  = string(v1alpha1.SubPhaseVerifying)
	Removing   = string(v1alpha1.SubPhaseRemoving)
	Recalling  = "Recalling"

	TakingOut       = "TakingOut"
	WritingOff      = "WritingOff"
	Rebuilding      = "Rebuilding"
	RefreshingAgent = "RefreshingAgent"
	Adopting        = "Adopting"
	Resyncing       = "Resyncing"

	Preparing        = string(v1alpha1.SubPhasePreparing)
	Restarting       = string(v1alpha1.SubPhaseRestarting)
	Promoting        = string(v1alpha1.SubPhasePromoting)
	Repointing       = "Repointing"
	Completing       = "Completing"
	RepointingAnyway = "RepointingAnyway"
	PromotingAnyway  = "PromotingAnyway"
	CompletingAnyway = "CompletingAnyway"
)

// NodeOps is StorageNodeOps.
var NodeOps = &Kind{
	Name:       "StorageNodeOps",
	Aliases:    []string{"storagenodeops", "snops"},
	Finalizer:  v1alpha1.FinalizerOperation,
	Object:     &v1alpha1.StorageNodeOps{},
	List:       &v1alpha1.StorageNodeOpsList{},
	TargetList: &v1alpha1.StorageNodeList{},
	TargetNoun: "node",
	Actions:    nodeActions,
	Summarize:  summarizeNodeOps,
}

var nodeActions = map[string]Action{
	string(v1alpha1.ActionShutdown): {Steps: []string{Stopping}, Undo: []string{Settling, StartingAgain}},
	// The backend's own restart only starts a node, unless it is forced past every safety check.
	string(v1alpha1.ActionRestart): {Steps: []string{Stopping, Starting}, Undo: []string{Settling, StartingAgain}},
	string(v1alpha1.ActionSuspend): {Steps: []string{Suspending}, Undo: []string{Settling, ResumingAgain}},
	string(v1alpha1.ActionResume):  {Steps: []string{Resuming}, Undo: []string{Settling}},
	string(v1alpha1.ActionRemove): {
		Steps: []string{Recovering, Validating, Suspending, Migrating, Verifying, Removing},
		Undo:  []string{Settling, Recalling, ResumingAgain},
	},
	string(v1alpha1.ActionRemoveDevice): {Steps: []string{TakingOut, WritingOff, Rebuilding}, Undo: []string{Settling}},
	string(v1alpha1.ActionReplaceDevice): {
		Steps: []string{TakingOut, WritingOff, Rebuilding, Stopping, RefreshingAgent, Starting, Adopting, Resyncing},
		Undo:  []string{Settling, StartingAgain},
	},
	string(v1alpha1.ActionMigrate): {
		Steps: []string{Preparing, Adopting, Migrating, Restarting, Promoting, Repointing, Completing},
		// The specs are pointed at the new worker first, so that they are true even if the node never starts.
		Undo: []string{Settling, RepointingAnyway, StartingAgain, PromotingAnyway, CompletingAnyway},
	},
}

func summarizeNodeOps(obj Operation) Summary {
	op, _ := obj.(*v1alpha1.StorageNodeOps)
	var part float64
	if op.Spec.Action == v1alpha1.ActionRemove && op.Status.SubPhase == v1alpha1.SubPhaseMigrating {
		migrated, pending := ptr.Deref(op.Status.VolumesMigrated, 0), ptr.Deref(op.Status.VolumesPending, 0)
		part = float64(migrated) / float64(max(migrated+pending, 1))
	}
	return Summary{
		Cluster: op.Status.ClusterName,
		What:    op.Action() + " " + cmp.Or(op.Status.WorkerNode, op.Spec.StorageNodeRef),
		Done:    nodeActions[op.Action()].share(op.Status.Step, part),
	}
}
