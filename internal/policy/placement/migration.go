package placement

import (
	"fmt"

	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

// CheckTarget says why a node can never take a volume, or returns nil.
func CheckTarget(state *storage.State, target string) error {
	switch node, ok := state.Node(target); {
	case !ok:
		return fmt.Errorf("%s is not a storage node of cluster %s; take a UUID from `kubectl get storagenodes`", target, state.Cluster.Name)
	case node.Status == storage.NodeRemoved:
		return fmt.Errorf("%s has been removed; choose another node", node)
	}
	return nil
}

// MigrationBlockers lists the reasons why a volume's subsystem cannot migrate to the target now.
func MigrationBlockers(state *storage.State, volume storage.Volume, targetID string) []string {
	var blockers []string
	block := func(format string, args ...any) { blockers = append(blockers, fmt.Sprintf(format, args...)) }

	source, _ := state.Node(volume.NodeID)
	target, _ := state.Node(targetID)
	if !source.Serving() {
		block("source %s is %s and not serving; restart it, or relocate it with action migrate", source, source.Status)
	}
	switch standby, _ := state.Node(target.SecondaryID); {
	case target.Status != storage.NodeOnline:
		block("target %s is %s; bring it online, or abort and choose another", target, target.Status)
	case !CanReceive(target):
		block("target %s has not joined the cluster yet; wait for its expansion", target)
	case standby.ID != source.ID && standby.Status != storage.NodeOnline && standby.Status != storage.NodeOffline:
		block("the copy would stall, since the target's secondary %s is %s; bring it online", standby, standby.Status)
	}
	if NewRoom(state).Free(target) == 0 {
		block("target %s already serves its limit of %d subsystems; move one away, or abort and choose another", target, target.MaxSubsystems)
	}
	if unready := state.VolumesWhere(func(v storage.Volume) bool { return v.NQN == volume.NQN && !v.Ready }); len(unready) > 0 {
		block("%s is being created, restored or deleted; wait for that", prose.Names(unready))
	}
	return blockers
}

// MigrationNeedsNode reports whether a migration from source to target would stall or fail if the node were suspended.
func MigrationNeedsNode(state *storage.State, source, targetID, node string) bool {
	target, _ := state.Node(targetID)
	tertiary := len(state.VolumesWhere(func(v storage.Volume) bool { return v.NodeID == targetID && v.TertiaryID == node })) > 0
	servesTarget := node == targetID || node == target.SecondaryID || tertiary
	return node != source && servesTarget
}
