package placement

// Binding is what Kubernetes knows of a volume.
type Binding struct {
	PV string
	// PVC is namespace/name, or empty.
	PVC  string
	Pins Pins
}

func (b Binding) String() string {
	if b.PVC == "" {
		return "PV " + b.PV
	}
	return "PVC " + b.PVC
}

// Pin is one annotation that ties a volume to a node.
type Pin struct {
	Key, Value string
}

// Pins are a PVC's pin annotations. A pin without a Key is absent.
type Pins struct {
	// Preferred is the one that counts.
	Preferred Pin
	// Directed is the pinned-volume annotation, which can also direct a volume off the node that
	// the preferred one names.
	Directed Pin
}
