package safety

import (
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

// RevivedBlockers names the removed nodes that the backend counts as members again.
func RevivedBlockers(state *storage.State) []string {
	var blockers []string
	for _, node := range state.NodesWhere(func(n storage.Node) bool { return n.RevivedAs != "" }) {
		blockers = append(blockers, Revived(node))
	}
	return blockers
}

// Revived explains a removed node that the backend counts as a member again. The REST API cannot
// remove it unless it is online, so the remedy is a command of the control plane's own.
func Revived(node storage.Node) string {
	return fmt.Sprintf("removed node %s is %s again, as after the backend's own cluster shutdown, and keeps the cluster "+
		"from becoming active; run `sbctl --dev storage-node set %s status removed` in the control plane",
		node, node.RevivedAs, node.ID)
}

// newcomerBlockers holds stops while an expansion is open, since no resync runs until it ends.
// The newcomers themselves hold no data, and may go.
func newcomerBlockers(state *storage.State, stopping []string) []string {
	newcomers := state.Newcomers()
	isMember := func(id string) bool {
		return !slices.ContainsFunc(newcomers, func(n storage.Node) bool { return n.ID == id })
	}
	if len(newcomers) == 0 || state.NeverActivated() || !slices.ContainsFunc(stopping, isMember) {
		return nil
	}
	return []string{fmt.Sprintf("the cluster has not taken in %s yet, and runs no resync until it has; "+
		"wait for it, or see its StorageNode", prose.Names(newcomers))}
}

// MayReactivate says why the backend would not activate the cluster again after a stop of all nodes.
func MayReactivate(state *storage.State) []string {
	if state.NeverActivated() {
		return nil
	}
	blockers := RevivedBlockers(state)
	if newcomers := state.Newcomers(); len(newcomers) > 0 {
		blockers = append(blockers, fmt.Sprintf("the backend activates no cluster with a node that it has not taken in (%s); "+
			"wait for it, or see its StorageNode", prose.Names(newcomers)))
	}
	if state.Cluster.Status == storage.ClusterInExpansion {
		blockers = append(blockers, "the cluster is in_expansion; wait for that to end")
	}
	devices := 0
	for _, node := range state.Members() {
		for _, device := range node.Devices {
			// A device of a node that is down comes back with it.
			if device.Working() || device.Status == storage.DeviceUnavailable {
				devices++
			}
		}
	}
	if need := state.Cluster.Data + state.Cluster.Parity + 1; devices < need {
		blockers = append(blockers, fmt.Sprintf("an activation needs %d devices, and the cluster has %d; add a node first", need, devices))
	}
	return blockers
}
