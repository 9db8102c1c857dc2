package cluster

import (
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/internal/storage"
)

// standbyDeadEnd explains an activation that has failed for good, or returns "". The backend hands out standbys in the order
// of the nodes' UUIDs and never takes one back. Where workers have several nodes, the last free one can be on the same worker
// as the node that needs it. Exchanging it with another node's standby resolves that, but the REST API has no call for it.
func standbyDeadEnd(state *storage.State) string {
	if !state.NeverActivated() {
		return "" // Standbys that hold data cannot be exchanged.
	}
	members := state.Members()
	free := slices.DeleteFunc(slices.Clone(members), func(candidate storage.Node) bool {
		return slices.ContainsFunc(members, func(n storage.Node) bool { return n.SecondaryID == candidate.ID })
	})
	for _, stuck := range members {
		elsewhere := func(n storage.Node) bool { return n.Host != stuck.Host }
		if stuck.SecondaryID != "" || len(free) == 0 || slices.ContainsFunc(free, elsewhere) {
			continue
		}
		for _, donor := range members {
			if standby, has := state.Node(donor.SecondaryID); has && elsewhere(donor) && elsewhere(standby) {
				const set = "`sbctl --dev storage-node set %s secondary_node_id %s`"
				return fmt.Sprintf("the backend's activation failed, because it left node %s no standby on another worker; "+
					"run "+set+" and "+set+" in the control plane, and then create a StorageClusterOps with action activate",
					stuck, stuck.ID, standby.ID, donor.ID, free[0].ID)
			}
		}
	}
	return ""
}
