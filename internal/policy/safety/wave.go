package safety

import (
	"slices"

	"github.com/ballast-storage/ballast/internal/storage"
)

// NextWave picks the nodes to restart next, given each worker's. A worker with a node that is not
// online goes first and alone, since it would block the others. Further workers join the first,
// up to maxWorkers, if the cluster could lose them together once it is in sync.
func NextWave(state *storage.State, workers [][]string, maxWorkers int) []string {
	if len(workers) == 0 {
		return nil
	}
	for _, nodes := range workers {
		if away := state.NodesWhere(func(n storage.Node) bool { return n.Away() && slices.Contains(nodes, n.ID) }); len(away) > 0 {
			return nodes
		}
	}
	synced := *state
	synced.Cluster.Status, synced.Cluster.Rebalancing = storage.ClusterActive, false
	wave, size := workers[0], 1
	for _, nodes := range workers[1:] {
		larger := slices.Concat(wave, nodes)
		if size < maxWorkers && len(MayStop(&synced, Outage{Nodes: larger, ExcuseMigrations: true})) == 0 {
			wave, size = larger, size+1
		}
	}
	return wave
}

// NextUpgradeWave is NextWave for an upgrade. Until some node has proved the new image, only one node gets it. A node that is down or
// unhealthy goes first and alone, since it would hold up the others, and its image may be the cause.
func NextUpgradeWave(state *storage.State, workers [][]string, maxWorkers int, proved bool) []string {
	pending := slices.Concat(workers...)
	for _, troubled := range []func(storage.Node) bool{storage.Node.Away, func(n storage.Node) bool { return !n.Healthy }} {
		if first := state.NodesWhere(func(n storage.Node) bool { return troubled(n) && slices.Contains(pending, n.ID) }); len(first) > 0 {
			return []string{first[0].ID}
		}
	}
	wave := NextWave(state, workers, maxWorkers)
	if !proved && len(wave) > 0 {
		return wave[:1]
	}
	return wave
}
