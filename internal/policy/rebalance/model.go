package rebalance

// maxLoad keeps a predicted deviation finite.
const maxLoad = 1 - 1e-9

// loadAt converts a latency deviation to a load, by modelling the node as a queue whose latency is baseline / (1 -
// load). Unlike latency, load adds up, so a volume's share of it can be moved to another node.
func loadAt(deviation float64) float64 { return deviation / (100 + deviation) }

func deviationAt(load float64) float64 {
	load = min(max(load, 0), maxLoad)
	return 100 * load / (1 - load)
}

// forecast is a node's predicted load after the migrations planned so far.
type forecast struct {
	*Node

	load float64
	free int
	// score is the I/O that the node had when it was measured.
	score float64
	// left holds the indexes of the units that are planned to leave.
	left map[int]bool
}

func newForecast(node *Node) *forecast {
	f := &forecast{Node: node, load: loadAt(node.Deviation), free: node.Free}
	for i := range node.Units {
		f.score += node.Units[i].Score
	}
	return f
}

// cost is the load that so much I/O causes on this node.
func (f *forecast) cost(score float64) float64 {
	if f.score == 0 {
		return 0
	}
	return loadAt(f.Deviation) * score / f.score
}

// addedLoad returns the load that I/O from source would add to this node. If this node has proved slower than the
// source, its own cost applies, unless it has too little I/O to tell that from noise.
func (f *forecast) addedLoad(source *forecast, score float64) float64 {
	if f.score < score {
		return source.cost(score)
	}
	return max(source.cost(score), f.cost(score))
}
