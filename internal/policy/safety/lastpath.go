package safety

import (
	"slices"

	"github.com/ballast-storage/ballast/internal/storage"
)

// SuspendedLastPaths returns the suspended standbys that have become some volume's last path. The backend fails over to no
// suspended node.
func SuspendedLastPaths(state *storage.State) (standbys []storage.Node) {
	for _, volume := range state.Volumes {
		servers := state.Servers(volume)
		// A worker that is not Ready may still serve. But it is reason enough to resume.
		safe := slices.ContainsFunc(servers, func(n storage.Node) bool {
			return !n.WorkerDown && (n.ID == volume.NodeID || n.Status != storage.NodeSuspended)
		})
		for _, node := range servers {
			listed := slices.ContainsFunc(standbys, func(other storage.Node) bool { return other.ID == node.ID })
			if !safe && !listed && node.Status == storage.NodeSuspended && !node.WorkerDown {
				standbys = append(standbys, node)
			}
		}
	}
	return standbys
}
