package backend

// Truth is what the backend knows, whatever its faults make the API say.
type Truth struct {
	// Nodes and Volumes are by UUID.
	Nodes   map[string]NodeTruth
	Volumes map[string]VolumeTruth
}

// NodeTruth is one storage node.
type NodeTruth struct {
	Worker, Status string
	// Serving can be false for a while before Status shows it.
	Serving bool
}

// VolumeTruth is one volume.
type VolumeTruth struct {
	// Node is the UUID of its primary.
	Node string
}

// Truth lets a test judge the operator's claims.
func (b *Backend) Truth() Truth {
	b.mu.Lock()
	defer b.unlock()
	truth := Truth{Nodes: map[string]NodeTruth{}, Volumes: map[string]VolumeTruth{}}
	for _, n := range b.allNodes() {
		truth.Nodes[n.id] = NodeTruth{Worker: n.worker, Status: string(n.status), Serving: n.serving}
	}
	for id, v := range b.volumes {
		truth.Volumes[id] = VolumeTruth{Node: v.subsystem.node.id}
	}
	return truth
}
