package v1alpha1

// Engine is the images of a storage node's SPDK pod.
type Engine struct {
	SPDKImage      string `json:"spdkImage,omitempty"`
	SPDKProxyImage string `json:"spdkProxyImage,omitempty"`
}

// Satisfies reports whether the engine has each image that wanted names.
func (e Engine) Satisfies(wanted Engine) bool {
	return (wanted.SPDKImage == "" || e.SPDKImage == wanted.SPDKImage) &&
		(wanted.SPDKProxyImage == "" || e.SPDKProxyImage == wanted.SPDKProxyImage)
}

// EngineChange is the upgrade of one node.
type EngineChange struct {
	// Node is a UUID.
	Node string `json:"node"`
	// From is empty if it was not known.
	From Engine `json:"from,omitzero"`
	To   Engine `json:"to"`
}
